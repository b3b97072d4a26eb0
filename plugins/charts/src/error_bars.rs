//! An error bar may show a deviation, a standard error or an interval, so a figure that has any says which.

use pozzolan_contracts::agreed_columns::DEVIATION;
use pozzolan_sdk::names;

use crate::figure::script;
use crate::prelude::*;

pub const STROKE: Stroke = Stroke::solid(INK, 0.7);
pub const OF_DEVIATION: &str = "± one standard deviation";

// A doc comment here would become part of each chart's reference page.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ErrorBars {
    /// For each drawn column in turn, the column of its error bars, such as a standard deviation.
    pub error: OneOrMany<ColumnName>,
    /// What the legend says of them, or of a band, such as `95 % interval`. A standard deviation from
    /// `table.group`, `table.anova` or `model.validate` is named by itself, and anything else by its column.
    error_label: Option<String>,
}

impl ErrorBars {
    /// Gives the errors of the drawn column that has this position and name, in its unit. They are NaN if it
    /// has none.
    pub fn of(&self, part: &Part, position: usize, column: &str) -> Result<Vec<f64>> {
        let Some(error) = self.error.get(position) else { return Ok(vec![f64::NAN; part.rows()]) };
        let wanted = part.table.column(column)?.renamed(error.to_string());
        part.table.conform(&[wanted], part.host)?.numbers(error)
    }

    pub fn label(&self) -> Option<String> {
        self.error_label.as_deref().map(script::from_label)
    }

    /// Says what they are in the legend and the caption, if there are any.
    pub fn describe_in(&self, drawing: &mut Drawing, data: &Part) -> Result<()> {
        let mut meanings = Vec::new();
        for name in self.error.iter() {
            let is_deviation = data.table.column(name)?.role == Some(DEVIATION.role());
            let meaning =
                if is_deviation { OF_DEVIATION.into() } else { format!("± {}", data.printed(name)) };
            let meaning = self.label().unwrap_or(meaning);
            if !meanings.contains(&meaning) {
                meanings.push(meaning);
            }
        }
        if !meanings.is_empty() {
            describe(drawing, &names::joined(meanings));
        }
        Ok(())
    }
}

pub fn describe(drawing: &mut Drawing, meaning: &str) {
    drawing.legend.add(meaning, Swatch::ErrorBar(STROKE));
    drawing.caption += &format!(" Error bars: {meaning}.");
}
