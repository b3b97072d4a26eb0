//! `chart.density` shows distributions as smooth curves, all those of one quantity in one panel.

use crate::figure::BandSection;
use crate::palette::Palette;
use crate::prelude::*;
use crate::samples::{self, Sampling};
use crate::{compared, distribution};

/// The areas under the curves are shaded only if there are at most so many. More shades would run together.
const MOST_SHADED: usize = 2;
const SHADE_OPACITY: f64 = 0.15;

/// Draws distributions as curves: the measured values beside each learner's predictions, or any columns.
///
/// Each is a Gaussian kernel density with Scott's bandwidth, as in SciPy, and ends at its least and greatest
/// value. Values that are all equal show as an upright line.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Density {
    #[serde(flatten)]
    sampling: Sampling,
}

impl Chart for Density {
    const NAME: &str = "chart.density";
    const INPUTS: &[Port] = samples::INPUTS;
    const UNIT_COLUMNS: &[UnitColumn] = compared::UNIT_COLUMNS;
    const EXAMPLE: &str =
        "uses: chart.density\nin: { data: tests }\nwith: { columns: [cement, water, strength] }";
    const EXAMPLE_RESULT: &str = "caption\nKernel densities of the values.";

    fn check(&self, check: &mut Check) {
        self.sampling.check(check);
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let mut panels = Vec::new();
        let mut palette = Palette::default();
        let mut plotted = ComputedTable::new(["panel", "series", "quantity"], ["value", "density"]);
        for set in self.sampling.sets(data)? {
            let y_axis = Axis::numbers("density").about(&set.label).starting_at_zero();
            let mut panel = Panel::new(&set.heading, Axis::numbers(&set.label), y_axis);
            for sample in &set.samples {
                let curve = distribution::density(&sample.sorted);
                let style = palette.line(&sample.name);
                for &(value, density) in &curve {
                    plotted.add_row([&set.heading, &sample.name, &set.label], [value, density]);
                }
                if set.samples.len() <= MOST_SHADED {
                    panel.add(shade_under(&curve, style.color));
                }
                if curve.is_empty() {
                    panel.add(Mark::VerticalLine(sample.sorted[0], style.stroke));
                } else {
                    panel.add(Mark::Line(curve, style.stroke));
                }
            }
            panels.push(panel);
        }
        let mut drawing = Drawing::new("Kernel densities of the values.", panels, plotted.finish());
        palette.name_series_in(&mut drawing);
        Ok(drawing)
    }
}

fn shade_under(curve: &[Xy], color: Color) -> Mark {
    let sections: Vec<BandSection> =
        curve.iter().map(|&(x, density)| BandSection { x, lower: 0.0, upper: density }).collect();
    Mark::band(&sections, color, SHADE_OPACITY)
}
