//! `chart.violin`: distributions side by side.

use crate::figure::Color;

use super::boxes::five_numbers;
use crate::chart::prelude::*;
use crate::forms;
use crate::samples::{self, Sampling};

/// Draws violins: of the measured values beside each learner's predictions, or of any columns.
///
/// A violin's width is the kernel density of `chart.density`, and all are equally wide at their widest. Inside each
/// is its box plot.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Violin {
    #[serde(flatten)]
    sampling: Sampling,
}

impl Chart for Violin {
    const NAME: &str = "chart.violin";
    const INPUTS: &[Port] = samples::INPUTS;
    const EXAMPLE: &str = "uses: chart.violin\nin: { data: scores.predictions }";

    fn check(&self, check: &mut Check) {
        self.sampling.check(check);
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let sheets = self.sampling.sheets(data, self.sampling.shows_errors(data, false))?;
        let numbers = ["value", "density", "q1", "median", "q3"];
        let (mut panels, mut ledger) = (Vec::new(), Ledger::new(["panel", "series", "quantity"], numbers));
        for sheet in &sheets {
            let mut panel =
                Panel::new(&sheet.heading, Axis::numbers(&sheet.label), forms::rows(sheet.names())?);
            for ((name, values), y) in sheet.samples.iter().zip((0..).map(f64::from)) {
                let (curve, five) = (samples::density(values), five_numbers(values));
                curve.iter().for_each(|&(x, own)| {
                    ledger.add([&sheet.heading, name, &sheet.label], [x, own, five[1], five[2], five[3]])
                });
                let scale = 0.45 / curve.iter().map(|at| at.1).fold(0.0, f64::max);
                let ends: Vec<_> =
                    curve.iter().map(|&(x, own)| (x, y - scale * own, y + scale * own)).collect();
                panel.add(Mark::band(&ends, SERIES[usize::from(*name == data.name("measured"))], 0.5));
                forms::whiskered(&mut panel, five, y, 0.18, Color::WHITE);
            }
            panels.push(panel);
        }
        let rows = sheets.iter().map(|sheet| sheet.samples.len()).max().unwrap_or(0);
        Ok(Drawing::new(
            "Violin plots: kernel densities round the median and the quartiles.",
            panels,
            ledger.table(),
        )
        .in_rows(rows, 26.0))
    }
}
