//! `chart.box` shows the quartiles, the whiskers and the outliers of each sample, in a row of its own.

use crate::prelude::*;
use crate::samples::{self, Sampling};
use crate::{bars, compared, distribution};

/// The boxes lie so many points apart.
const ROW_PITCH: f64 = 17.0;

/// Draws box plots: of the measured values beside each learner's predictions, or of any columns.
///
/// A box spans the quartiles, with a line at the median. Its whiskers reach the furthest values within 1.5
/// interquartile ranges of it, and those beyond are dots.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Boxes {
    #[serde(flatten)]
    sampling: Sampling,
}

impl Chart for Boxes {
    const NAME: &str = "chart.box";
    const INPUTS: &[Port] = samples::INPUTS;
    const UNIT_COLUMNS: &[UnitColumn] = compared::UNIT_COLUMNS;
    const EXAMPLE: &str = "uses: chart.box\nin: { data: tests }\nwith: { columns: strength, group: age }";
    const EXAMPLE_RESULT: &str = "\
        caption\n\
        \"Box plots: the median, the quartiles, and whiskers of up to 1.5 interquartile ranges.\"";

    fn check(&self, check: &mut Check) {
        self.sampling.check(check);
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let sets = self.sampling.sets(data)?;
        let mut panels = Vec::new();
        let mut plotted = ComputedTable::new(
            ["panel", "series", "quantity"],
            ["lower_whisker", "q1", "median", "q3", "upper_whisker", "values", "outliers"],
        );
        for set in &sets {
            let mut panel = Panel::new(&set.heading, Axis::numbers(&set.label), bars::row_axis(set.names())?);
            for (row, sample) in set.samples.iter().enumerate() {
                let y = row as f64;
                let box_plot = distribution::box_plot(&sample.sorted);
                let is_outlier = |x: &f64| *x < box_plot.lower_whisker || *x > box_plot.upper_whisker;
                let mut outliers: Vec<Xy> =
                    sample.sorted.iter().copied().filter(is_outlier).map(|x| (x, y)).collect();
                plotted.add_row(
                    [&set.heading, &sample.name, &set.label],
                    [
                        box_plot.lower_whisker,
                        box_plot.lower_quartile,
                        box_plot.median,
                        box_plot.upper_quartile,
                        box_plot.upper_whisker,
                        sample.sorted.len() as f64,
                        outliers.len() as f64,
                    ],
                );
                box_plot.add_to(&mut panel, y, bars::BOX_THICKNESS, bars::box_color());
                // Equal outliers are all counted, and would hide each other.
                outliers.dedup();
                panel.add(Mark::dots(&outliers, SERIES[0]));
            }
            panels.push(panel);
        }
        let caption = "Box plots: the median, the quartiles, and whiskers of up to 1.5 interquartile ranges.";
        let mut drawing = Drawing::new(caption, panels, plotted.finish());
        drawing.size_for_rows(samples::most_samples(&sets), ROW_PITCH);
        Ok(drawing)
    }
}
