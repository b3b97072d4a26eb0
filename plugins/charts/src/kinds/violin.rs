//! `chart.violin` shows distributions one under the other, each as a mirrored density round its box plot.

use crate::figure::BandSection;
use crate::prelude::*;
use crate::samples::{self, Sampling};
use crate::{bars, compared, distribution};

/// The violins lie so many points apart.
const ROW_PITCH: f64 = 26.0;
/// At its widest, a violin reaches this share of the way to the next one's middle, so the two never touch.
const VIOLIN_REACH: f64 = 0.45;
const VIOLIN_OPACITY: f64 = 0.5;
/// The box inside a violin fills this share of its row.
const BOX_THICKNESS: f64 = 0.18;

/// Draws violins: of the measured values beside each learner's predictions, or of any columns.
///
/// A violin's width is the kernel density of `chart.density`, and all are equally wide at their widest.
/// Inside each is its box plot.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Violin {
    #[serde(flatten)]
    sampling: Sampling,
}

impl Chart for Violin {
    const NAME: &str = "chart.violin";
    const INPUTS: &[Port] = samples::INPUTS;
    const UNIT_COLUMNS: &[UnitColumn] = compared::UNIT_COLUMNS;
    const EXAMPLE: &str = "uses: chart.violin\nin: { data: scores.predictions }";
    const EXAMPLE_RESULT: &str = "\
        caption\n\
        Violin plots: kernel densities round the median and the quartiles.";

    fn check(&self, check: &mut Check) {
        self.sampling.check(check);
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let sets = self.sampling.sets(data)?;
        let mut panels = Vec::new();
        let mut plotted =
            ComputedTable::new(["panel", "series", "quantity"], ["value", "density", "q1", "median", "q3"]);
        for set in &sets {
            let mut panel = Panel::new(&set.heading, Axis::numbers(&set.label), bars::row_axis(set.names())?);
            for (row, sample) in set.samples.iter().enumerate() {
                let y = row as f64;
                let curve = distribution::density(&sample.sorted);
                let box_plot = distribution::box_plot(&sample.sorted);
                for &(value, density) in &curve {
                    plotted.add_row(
                        [&set.heading, &sample.name, &set.label],
                        [value, density, box_plot.lower_quartile, box_plot.median, box_plot.upper_quartile],
                    );
                }
                // The measured values stand out, since all predictions are compared with them.
                let color = if sample.name == data.printed("measured") { SERIES[1] } else { SERIES[0] };
                panel.add(violin(&curve, y, color));
                box_plot.add_to(&mut panel, y, BOX_THICKNESS, Color::WHITE);
            }
            panels.push(panel);
        }
        let caption = "Violin plots: kernel densities round the median and the quartiles.";
        let mut drawing = Drawing::new(caption, panels, plotted.finish());
        drawing.size_for_rows(samples::most_samples(&sets), ROW_PITCH);
        Ok(drawing)
    }
}

/// Mirrors a density about the row at `y`.
fn violin(curve: &[Xy], y: f64, color: Color) -> Mark {
    let scale = VIOLIN_REACH / distribution::peak(curve);
    let sections: Vec<BandSection> = curve
        .iter()
        .map(|&(x, density)| BandSection { x, lower: y - scale * density, upper: y + scale * density })
        .collect();
    Mark::band(&sections, color, VIOLIN_OPACITY)
}
