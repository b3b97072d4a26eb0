//! Parity plots, residual plots and Taylor diagrams compare predictions with measurements. This file holds
//! the two settings that name those columns, and brings both into one unit.

use pozzolan_sdk::prelude::*;

use crate::check::Check;
use crate::part::Part;
use crate::units::UnitColumn;

pub const INPUTS: &[Port] = &[Port::table(
    "data",
    "Measured and predicted values, such as the `predictions` of `model.validate`. A column `unit` may give \
     each row's unit of `measured` and `predicted`.",
)];
pub const UNIT_COLUMNS: &[UnitColumn] = &[UnitColumn { name: "unit", serves: &["measured", "predicted"] }];

// A doc comment here would become part of each chart's reference page.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Compared {
    /// The column of measured values. The default is `measured`.
    measured: Option<ColumnName>,
    /// The column of predictions, which are converted to the measured unit. The default is `predicted`.
    predicted: Option<ColumnName>,
}

impl Compared {
    pub fn measured(&self) -> &str {
        self.measured.as_deref().unwrap_or("measured")
    }

    pub fn predicted(&self) -> &str {
        self.predicted.as_deref().unwrap_or("predicted")
    }

    pub fn check(&self, check: &mut Check) {
        let measured = find_column(&check.layout, "measured", self.measured.as_deref());
        let predicted = find_column(&check.layout, "predicted", self.predicted.as_deref());
        if let (Ok(measured), Ok(predicted)) = (&measured, &predicted) {
            check.require_ok(predicted.conversion_to(measured));
        }
        check.require_ok(measured);
        check.require_ok(predicted);
    }

    /// Gives the rows that have both values, with the predictions in the measured unit.
    pub fn complete_rows<'a>(&self, data: &Part<'a>) -> Result<Part<'a>> {
        let measured = data.table.column(self.measured())?;
        let predicted = data.table.column(self.predicted())?;
        let converted = Column {
            row_units: predicted.row_units.or(measured.row_units),
            ..Column::number(predicted.name, measured.unit.or(predicted.unit))
        };
        let table = data.table.clone().beside(&data.table.conform(&[converted], data.host)?);
        data.with_table(table).complete_rows(&[self.measured(), self.predicted()])
    }

    /// Gives each row's error, which is predicted minus measured.
    pub fn errors(&self, part: &Part) -> Result<Vec<f64>> {
        let pairs = part.pairs(self.measured(), self.predicted())?;
        Ok(pairs.iter().map(|(measured, predicted)| predicted - measured).collect())
    }

    /// Labels the axis of one of the two columns with the part's target, such as `measured strength [MPa]`.
    pub fn label(&self, part: &Part, column: &str) -> Result<String> {
        let name = part.printed(column);
        match part.common_text("target") {
            Some(target) => part.label_as(&format!("{name} {target}"), self.predicted()),
            None => part.label_as(&name, self.predicted()),
        }
    }
}

/// Finds the column that a setting names. By default, that is the one which is called as the setting is.
fn find_column(layout: &Layout, setting: &str, given: Option<&str>) -> Result<Column> {
    match layout.number(given.unwrap_or(setting)) {
        Ok(column) => Ok(column.clone()),
        Err(error) if given.is_some() => Err(error.at(at!(setting))),
        Err(error) => {
            let help =
                format!("connect the `predictions` of `model.validate`, or name a column in `{setting}`");
            Err(error.help(help))
        }
    }
}
