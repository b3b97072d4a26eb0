//! `chart.confusion` draws how often each measured class got each prediction.

use pozzolan_sdk::indexmap::IndexSet;

use crate::bars;
use crate::heat_map::{self, HeatMap};
use crate::prelude::*;

/// Draws a confusion table, with a row for each measured class and a column for each predicted one.
///
/// A cell shows its count, and is shaded by its share of its row, so that a rare class shows as well as a
/// common one.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Confusion {}

impl Chart for Confusion {
    const NAME: &str = "chart.confusion";
    const INPUTS: &[Port] = &[Port::table("data", "The `confusion` of `model.validate` or `model.score`.")];
    const EXAMPLE: &str = "uses: chart.confusion\nin: { data: model_score.confusion }";
    const EXAMPLE_RESULT: &str = "caption\nHow often each measured class got each prediction.";

    fn check(&self, check: &mut Check) {
        let source =
            "the `confusion` of `model.validate` or `model.score`, for classes or with a `threshold`";
        check.require_output_of(source, &["measured", "predicted", "count"]);
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let data = data.complete_rows(&["count"])?;
        let mut panels = Vec::new();
        let mut most_names = 0;
        for part in data.panels(&["target"], &[])? {
            let heat_map = heat_map(&part)?;
            most_names = most_names.max(heat_map.names.len());
            let mut panel = heat_map.panel(&part.heading)?;
            panel.x.label = part.printed("predicted");
            panel.y.label = part.printed("measured");
            panels.push(panel);
        }
        let plotted = data.plotted(&["measured", "predicted", "count"])?;
        let mut drawing = Drawing::new("How often each measured class got each prediction.", panels, plotted);
        heat_map::size_for_names(&mut drawing, most_names);
        Ok(drawing)
    }
}

fn heat_map(part: &Part) -> Result<HeatMap> {
    let [measured, predicted] = [part.printed_cells("measured")?, part.printed_cells("predicted")?];
    let names: IndexSet<&String> = measured.iter().chain(&predicted).collect();
    let names = Vec::from_iter(names.into_iter().cloned());
    // This refuses too many names before any memory is spent on their pairs.
    bars::row_axis(names.clone())?;
    let position = |name: &String| names.iter().position(|other| other == name).unwrap_or(0);
    let mut counts = vec![vec![0.0; names.len()]; names.len()];
    for ((measured, predicted), count) in measured.iter().zip(&predicted).zip(part.numbers("count")?) {
        counts[position(measured)][position(predicted)] += count;
    }
    let shares = |row: &Vec<f64>| {
        let total = row.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        row.iter().map(|count| 100.0 * count / total).collect()
    };
    Ok(HeatMap {
        values: counts.iter().map(shares).collect(),
        color_bar: ColorBar::numbers("share of the row [%]", Span::of([0.0, 100.0]), Ramp::Shade),
        format: Box::new(move |[row, column], _| match counts[row][column] {
            count @ 0.0..1e6 => format!("{count:.0}"),
            count => number::significant(count, 2),
        }),
        names,
    })
}
