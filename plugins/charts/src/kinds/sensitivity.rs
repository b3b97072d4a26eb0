//! `chart.sensitivity`: the percentiles of each input's relative sensitivity.

use crate::figure::Color;
use crate::figure::theme::HIGHER;

use crate::chart::prelude::*;
use crate::forms;

const PERCENTILES: [&str; 5] = ["p10", "p25", "p50", "p75", "p90"];

/// Draws each input's relative sensitivity: a box from its 25th to its 75th percentile with a line at the median,
/// whiskers to the 10th and the 90th, and a diamond at the mean.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Sensitivity {}

impl Chart for Sensitivity {
    const NAME: &str = "chart.sensitivity";
    const INPUTS: &[Port] = &[Port::table("data", "The table of `explain.relative_sensitivity`.")];
    const EXAMPLE: &str = "uses: chart.sensitivity\nin: { data: explain_relative_sensitivity }";

    fn check(&self, check: &mut Check) {
        check.comes_from(
            "the table of `explain.relative_sensitivity`",
            &[&PERCENTILES[..], &["mean", "feature"]].concat(),
        );
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let (data, fill) = (data.known(&["mean"])?, SERIES[0].towards(Color::WHITE, 0.55));
        let (mut panels, mut most, mut legend) = (Vec::new(), 0, Legend::default());
        for part in data.panels(&["output"], &[])? {
            let label = part
                .output()
                .map_or("relative sensitivity".into(), |output| format!("relative sensitivity of {output}"));
            let mut panel = Panel::new(
                &part.heading,
                Axis::numbers(label + " [% per %]"),
                forms::rows(part.names("feature")?)?,
            );
            let numbers = pozzolan_sdk::Matrix::from_table(&part.table.select(PERCENTILES)?)?;
            panel.add(Mark::Upright(0.0, REFERENCE));
            for (five, y) in numbers.values().as_chunks().0.iter().zip(0..) {
                forms::whiskered(&mut panel, *five, y.into(), 0.55, fill);
            }
            let means =
                part.numbers("mean")?.into_iter().zip(0..).map(|(mean, y)| ((mean, f64::from(y)), HIGHER));
            panel.add(Mark::Points(means.collect(), Shape::Diamond));
            panels.push(panel);
            most = most.max(part.table.rows());
        }
        legend.add("mean", Swatch::Marker(HIGHER, Shape::Diamond));
        legend.add("25th to 75th percentile", Swatch::Patch(fill, 1.0));
        legend.add("10th to 90th", Swatch::Line(Stroke::solid(INK, 0.6)));
        let plotted = data.plotted(["feature", "mean"].into_iter().chain(PERCENTILES))?;
        Ok(Drawing::new(
            "The percent by which the prediction changes for each percent of an input.",
            panels,
            plotted,
        )
        .in_rows(most, 18.0)
        .keyed(legend))
    }
}
