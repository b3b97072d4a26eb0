//! `chart.box`: quartiles, whiskers and outliers.

use crate::figure::Color;
use pozzolan_sdk::quantile;

use crate::chart::prelude::*;
use crate::forms;
use crate::samples::{self, Sampling};

/// Draws box plots: of the measured values beside each learner's predictions, or of any columns.
///
/// A box spans the quartiles, with a line at the median. Its whiskers reach the furthest values within 1.5
/// interquartile ranges of it, and those beyond are dots.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Boxes {
    #[serde(flatten)]
    sampling: Sampling,
}

/// The lower whisker's end, the three quartiles, and the upper whisker's end.
pub fn five_numbers(sorted: &[f64]) -> [f64; 5] {
    let [low, middle, high] = [0.25, 0.5, 0.75].map(|share| quantile(sorted, share));
    let within = || {
        sorted
            .iter()
            .copied()
            .filter(|value| (low - 1.5 * (high - low)..=high + 1.5 * (high - low)).contains(value))
    };
    [within().fold(low, f64::min), low, middle, high, within().fold(high, f64::max)]
}

impl Chart for Boxes {
    const NAME: &str = "chart.box";
    const INPUTS: &[Port] = samples::INPUTS;
    const EXAMPLE: &str = "uses: chart.box\nin: { data: tests }\nwith: { columns: strength, group: age }";

    fn check(&self, check: &mut Check) {
        self.sampling.check(check);
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let sheets = self.sampling.sheets(data, self.sampling.shows_errors(data, false))?;
        let numbers = ["lower_whisker", "q1", "median", "q3", "upper_whisker", "values", "outliers"];
        let (mut panels, mut ledger) = (Vec::new(), Ledger::new(["panel", "series", "quantity"], numbers));
        for sheet in &sheets {
            let mut panel =
                Panel::new(&sheet.heading, Axis::numbers(&sheet.label), forms::rows(sheet.names())?);
            for ((name, values), y) in sheet.samples.iter().zip((0..).map(f64::from)) {
                let five @ [least, low, middle, high, most] = five_numbers(values);
                let mut beyond: Vec<Xy> =
                    values.iter().filter(|&&x| x < least || x > most).map(|&x| (x, y)).collect();
                let counts = [values.len() as f64, beyond.len() as f64];
                ledger.add(
                    [&sheet.heading, name, &sheet.label],
                    [least, low, middle, high, most, counts[0], counts[1]],
                );
                forms::whiskered(&mut panel, five, y, 0.55, SERIES[0].towards(Color::WHITE, 0.55));
                beyond.dedup();
                panel.add(Mark::dots(beyond, SERIES[0]));
            }
            panels.push(panel);
        }
        let rows = sheets.iter().map(|sheet| sheet.samples.len()).max().unwrap_or(0);
        let caption = "Box plots: the median, the quartiles, and whiskers of up to 1.5 interquartile ranges.";
        Ok(Drawing::new(caption, panels, ledger.table()).in_rows(rows, 17.0))
    }
}
