//! `chart.density`: distributions as smooth curves.

use crate::chart::prelude::*;
use crate::samples::{self, Sampling};

/// Draws distributions as curves: the measured values beside each learner's predictions, or any columns.
///
/// Each is a Gaussian kernel density with Scott's bandwidth, as in SciPy, and ends at its least and greatest value.
/// Values that are all equal show as an upright line.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Density {
    #[serde(flatten)]
    sampling: Sampling,
}

impl Chart for Density {
    const NAME: &str = "chart.density";
    const INPUTS: &[Port] = samples::INPUTS;
    const EXAMPLE: &str =
        "uses: chart.density\nin: { data: tests }\nwith: { columns: [cement, water, strength] }";

    fn check(&self, check: &mut Check) {
        self.sampling.check(check);
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let (mut panels, mut palette) = (Vec::new(), Palette::default());
        let mut ledger = Ledger::new(["panel", "series", "quantity"], ["value", "density"]);
        for sheet in self.sampling.sheets(data, self.sampling.shows_errors(data, false))? {
            let mut panel =
                Panel::new(&sheet.heading, Axis::numbers(&sheet.label), Axis::numbers("density").grounded());
            for (name, values) in &sheet.samples {
                let (curve, style) = (samples::density(values), palette.line(name));
                curve.iter().for_each(|&(x, y)| ledger.add([&sheet.heading, name, &sheet.label], [x, y]));
                if sheet.samples.len() <= 2 {
                    panel.add(Mark::band(
                        &curve.iter().map(|&(x, y)| (x, 0.0, y)).collect::<Vec<_>>(),
                        style.color,
                        0.15,
                    ));
                }
                panel.add(if curve.is_empty() {
                    Mark::Upright(values[0], style.stroke)
                } else {
                    Mark::Line(curve, style.stroke)
                });
            }
            panels.push(panel);
        }
        Ok(palette.key(Drawing::new("Kernel densities of the values.", panels, ledger.table())))
    }
}
