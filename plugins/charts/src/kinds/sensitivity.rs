//! `chart.sensitivity` draws the percentiles of each input's relative sensitivity as a box plot.

use pozzolan_sdk::Matrix;

use crate::bars::{self, BoxPlot};
use crate::figure::theme::HIGHER;
use crate::prelude::*;

/// These columns give the five numbers of a box, from its lower whisker to its upper one.
const PERCENTILES: [&str; 5] = ["p10", "p25", "p50", "p75", "p90"];
/// The boxes lie so many points apart.
const ROW_PITCH: f64 = 18.0;

/// Draws each input's relative sensitivity: a box from its 25th to its 75th percentile with a line at the
/// median, whiskers to the 10th and the 90th, and a diamond at the mean.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Sensitivity {}

impl Chart for Sensitivity {
    const NAME: &str = "chart.sensitivity";
    const INPUTS: &[Port] = &[Port::table("data", "The table of `explain.relative_sensitivity`.")];
    const EXAMPLE: &str = "uses: chart.sensitivity\nin: { data: explain_relative_sensitivity }";
    const EXAMPLE_RESULT: &str = "\
        caption\n\
        The percent by which the prediction changes for each percent of an input.";

    fn check(&self, check: &mut Check) {
        let needed = [&PERCENTILES[..], &["mean", "feature"]].concat();
        check.require_output_of("the table of `explain.relative_sensitivity`", &needed);
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let data = data.complete_rows(&["mean"])?;
        let mut panels = Vec::new();
        let mut most_rows = 0;
        for part in data.panels(&["output"], &[])? {
            panels.push(panel(&part)?);
            most_rows = most_rows.max(part.rows());
        }
        let caption = "The percent by which the prediction changes for each percent of an input.";
        let drawn = [&["feature", "mean"], &PERCENTILES[..]].concat();
        let mut drawing = Drawing::new(caption, panels, data.plotted(&drawn)?);
        drawing.size_for_rows(most_rows, ROW_PITCH);
        drawing.legend.add("mean", Swatch::Marker(HIGHER, MarkerShape::Diamond));
        drawing.legend.add("25th to 75th percentile", Swatch::opaque_patch(bars::box_color()));
        drawing.legend.add("10th to 90th", Swatch::Line(bars::WHISKER));
        Ok(drawing)
    }
}

fn panel(part: &Part) -> Result<Panel> {
    let label = match part.output() {
        Some(output) => format!("relative sensitivity of {output} [% per %]"),
        None => "relative sensitivity [% per %]".into(),
    };
    let y_axis = bars::row_axis(part.printed_cells("feature")?)?;
    let mut panel = Panel::new(&part.heading, Axis::numbers(label), y_axis);
    panel.add(Mark::VerticalLine(0.0, REFERENCE));

    let percentiles = Matrix::from_table(&part.table.select(PERCENTILES)?)?;
    let (rows, _) = percentiles.values().as_chunks();
    for (row, &[lower_whisker, lower_quartile, median, upper_quartile, upper_whisker]) in
        rows.iter().enumerate()
    {
        let box_plot = BoxPlot { lower_whisker, lower_quartile, median, upper_quartile, upper_whisker };
        box_plot.add_to(&mut panel, row as f64, bars::BOX_THICKNESS, bars::box_color());
    }
    let means: Vec<Xy> =
        part.numbers("mean")?.iter().enumerate().map(|(row, &mean)| (mean, row as f64)).collect();
    panel.add(Mark::markers(&means, HIGHER, MarkerShape::Diamond));
    Ok(panel)
}
