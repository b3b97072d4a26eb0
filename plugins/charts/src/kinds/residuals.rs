//! `chart.residuals`: each prediction's error.

use crate::chart::prelude::*;
use crate::compared::{self, Compared};
use crate::part::amount;

/// Draws each error, predicted minus measured, against the prediction or any other column.
///
/// A slope or a bend shows where a model is off, and a funnel that its error grows. Each learner and target gets a
/// panel, with its mean error and the errors' standard deviation above it.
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
    const EXAMPLE: &str = "uses: chart.residuals\nin: { data: scores.predictions }";

    fn check(&self, check: &mut Check) {
        self.columns.check(check);
        check.numbers("x", &self.x);
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let [measured, predicted] = self.columns.names();
        let x = self.x.as_deref().unwrap_or(predicted);
        let data = self.columns.rows(data)?.known(&[x])?;
        let errors = |part: &Part| {
            Ok::<Vec<f64>, Error>(part.pairs(measured, predicted)?.iter().map(|(o, p)| p - o).collect())
        };
        let mut panels = Vec::new();
        for part in data.panels(&["learner", "target"], &[])? {
            let across =
                if self.x.is_some() { part.label(x)? } else { self.columns.label(&part, &part.name(x))? };
            let up = part.label_as("predicted − measured", predicted)?;
            let (mut panel, errors) =
                (Panel::new(&part.heading, Axis::numbers(across), Axis::numbers(up)), errors(&part)?);
            let (unit, spread) = (part.unit(predicted)?, pozzolan_sdk::statistics::deviation(&errors));
            let spread = if spread.is_finite() {
                format!(", SD = {}", amount(spread, unit.as_deref()))
            } else {
                String::new()
            };
            panel.say(&format!(
                "mean = {}{spread}",
                amount(pozzolan_sdk::statistics::mean(errors.iter().copied()), unit.as_deref())
            ));
            panel.y.include(errors.iter().map(|error| -error));
            panel.add(Mark::dots(part.numbers(x)?.into_iter().zip(errors), SERIES[0]));
            panel.add(Mark::Level(0.0, REFERENCE));
            panels.push(panel);
        }
        Panel::align(&mut panels, |panel| &mut panel.x);
        Panel::align(&mut panels, |panel| &mut panel.y);
        let plotted = data.plotted(["row", x, measured, predicted])?;
        let residual = data.table.column(predicted)?.renamed(plotted.layout().free_name("residual"));
        Ok(Drawing::new("The error of each prediction.", panels, plotted.with(residual, errors(&data)?)))
    }
}
