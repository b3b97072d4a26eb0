//! `chart.residuals` shows each prediction's error, against the prediction or any other column.

use pozzolan_sdk::statistics;

use crate::compared::{self, Compared};
use crate::prelude::*;
use crate::units::amount;

/// Draws each error, predicted minus measured, against the prediction or any other column.
///
/// A slope or a bend shows where a model is off, and a funnel that its error grows. Each learner and target
/// gets a panel, with its mean error and the errors' standard deviation above it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Residuals {
    #[serde(flatten)]
    columns: Compared,
    /// The column on the horizontal axis. The default is the prediction.
    x: Option<ColumnName>,
}

impl Chart for Residuals {
    const NAME: &str = "chart.residuals";
    const INPUTS: &[Port] = compared::INPUTS;
    const UNIT_COLUMNS: &[UnitColumn] = compared::UNIT_COLUMNS;
    const EXAMPLE: &str = "uses: chart.residuals\nin: { data: scores.predictions }";
    const EXAMPLE_RESULT: &str = "caption\nThe error of each prediction.";

    fn check(&self, check: &mut Check) {
        self.columns.check(check);
        check.require_numbers("x", self.x.as_slice());
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let predicted = self.columns.predicted();
        let x = self.x.as_deref().unwrap_or(predicted);
        let data = self.columns.complete_rows(data)?.complete_rows(&[x])?;
        let mut panels = Vec::new();
        for part in data.panels(&["learner", "target"], &[])? {
            panels.push(self.panel(&part, x)?);
        }

        let plotted = data.plotted(&["row", x, self.columns.measured(), predicted])?;
        let residual = data.table.column(predicted)?.renamed(plotted.layout().free_name("residual"));
        let plotted = plotted.with(residual, self.columns.errors(&data)?);
        Ok(Drawing::new("The error of each prediction.", panels, plotted))
    }
}

impl Residuals {
    fn panel(&self, part: &Part, x: &str) -> Result<Panel> {
        let predicted = self.columns.predicted();
        let x_label = if self.x.is_some() { part.label(x)? } else { self.columns.label(part, x)? };
        let y_label = part.label_as("predicted − measured", predicted)?;
        let mut panel = Panel::new(&part.heading, Axis::numbers(x_label), Axis::numbers(y_label));

        let errors = self.columns.errors(part)?;
        panel.caption.push(summary(&errors, part.unit(predicted)?.as_deref()));
        // The axis reaches as far below zero as above it, so that a bias shows at once.
        panel.y.include(errors.iter().map(|error| -error));
        let places: Vec<Xy> = part.numbers(x)?.into_iter().zip(errors).collect();
        panel.add(Mark::dots(&places, SERIES[0]));
        panel.add(Mark::HorizontalLine(0.0, REFERENCE));
        Ok(panel)
    }
}

/// Gives the errors' mean, and their standard deviation if there are enough of them.
fn summary(errors: &[f64], unit: Option<&str>) -> String {
    let mean = amount(statistics::mean(errors.iter().copied()), unit);
    let deviation = statistics::deviation(errors);
    if deviation.is_finite() {
        format!("mean = {mean}, SD = {}", amount(deviation, unit))
    } else {
        format!("mean = {mean}")
    }
}
