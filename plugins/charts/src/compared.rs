//! The two columns of a chart that compares predictions with measurements.

use pozzolan_sdk::Column;

use crate::chart::prelude::*;

pub const INPUTS: &[Port] =
    &[Port::table("data", "Measured and predicted values, such as the `predictions` of `model.validate`.")];

// A doc comment here would become part of each chart's reference page.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Compared {
    /// The column of measured values. The default is `measured`.
    measured: Option<ColumnName>,
    /// The column of predictions, which are converted to the measured unit. The default is `predicted`.
    predicted: Option<ColumnName>,
}

impl Compared {
    /// The measured column and the predicted one.
    pub fn names(&self) -> [&str; 2] {
        [self.measured.as_deref().unwrap_or("measured"), self.predicted.as_deref().unwrap_or("predicted")]
    }

    pub fn check(&self, check: &mut Check) {
        let find = |setting: &str, name: &Option<ColumnName>| match name {
            Some(name) => check.layout.number(name).cloned().map_err(|error| error.at(at!(setting))),
            None => check.layout.number(setting).cloned().map_err(|error| {
                error.help(format!(
                    "connect the `predictions` of `model.validate`, or name a column in `{setting}`"
                ))
            }),
        };
        match [find("measured", &self.measured), find("predicted", &self.predicted)] {
            [Ok(measured), Ok(predicted)] => check.holds(predicted.conversion_to(&measured)),
            found => check.holds(Error::all(found.into_iter().filter_map(Result::err))),
        }
    }

    /// The rows that have both, in one unit.
    pub fn rows<'a>(&self, data: &Part<'a>) -> Result<Part<'a>> {
        let [measured, predicted] = self.names().map(|name| data.table.column(name));
        let (measured, predicted) = (measured?, predicted?);
        let common = Column::number(&predicted.name, measured.unit.or(predicted.unit));
        data.with(data.table.clone().beside(&data.table.conform(&[common], data.host)?)).known(&self.names())
    }

    /// The label of an axis that shows `what` of the part's target.
    pub fn label(&self, part: &Part, what: &str) -> Result<String> {
        let text = part.subject("target").map_or(what.into(), |target| format!("{what} {target}"));
        part.label_as(&text, self.names()[1])
    }
}
