//! `chart.histogram` shows how many values fall in each of some equal intervals, in a panel for each sample.

use pozzolan_sdk::quantile;

use crate::compared;
use crate::figure::Tile;
use crate::part::join_headings;
use crate::prelude::*;
use crate::samples::{self, SampleSet, Sampling};

// Unless the user sets their number, there are about this many bins.
const FEWEST_BINS: f64 = 5.0;
const MOST_BINS: f64 = 40.0;
/// The width of a bin is one of these times a power of ten.
const ROUND_FACTORS: [f64; 5] = [1.0, 2.0, 2.5, 5.0, 10.0];
/// A value that rounding has put this share of a bin below the bin's lower end still belongs to it.
const ROUNDING_SLACK: f64 = 1e-9;

// A bar goes from this share of its bin to that one, so that a thin gap parts it from its neighbours.
const BAR_START: f64 = 0.04;
const BAR_END: f64 = 0.96;

/// Counts values in bins of equal width: each learner's errors, or any columns.
///
/// Each gets a panel, and the groups of one quantity share their bins. A bin holds its lower end.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Histogram {
    #[serde(flatten)]
    sampling: Sampling,
    /// About how many bins there are. Their width is a round number. The default is Freedman and Diaconis's,
    /// from 5 to 40.
    #[schemars(range(min = 1, max = 500))]
    bins: Option<usize>,
}

impl Chart for Histogram {
    const NAME: &str = "chart.histogram";
    const INPUTS: &[Port] = samples::INPUTS;
    const UNIT_COLUMNS: &[UnitColumn] = compared::UNIT_COLUMNS;
    const EXAMPLE: &str = "uses: chart.histogram\nin: { data: scores.predictions }\nwith: { bins: 20 }";
    const EXAMPLE_RESULT: &str = "caption\nHistogram of the errors.";

    fn check(&self, check: &mut Check) {
        self.sampling.check(check);
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let shows_errors = self.sampling.prefers_errors(data);
        let mut panels = Vec::new();
        let mut plotted = ComputedTable::new(["panel", "quantity"], ["from", "to", "count"]);
        for set in self.sampling.sets_showing(data, shows_errors)? {
            let width = self.bin_width(&set);
            for sample in &set.samples {
                let heading = join_headings(&set.heading, &sample.name);
                let y_axis = Axis::whole_numbers("count").about(&set.label).starting_at_zero();
                let mut panel = Panel::new(&heading, Axis::numbers(&set.label), y_axis);
                for Bin { start, count } in filled_bins(&sample.sorted, width) {
                    let from = (start + BAR_START * width, 0.0);
                    let to = (start + BAR_END * width, count);
                    panel.add(Mark::Tiles(vec![Tile { from, to, color: SERIES[0] }]));
                    plotted.add_row([&heading, &set.label], [start, start + width, count]);
                }
                if shows_errors {
                    panel.add(Mark::VerticalLine(0.0, REFERENCE));
                }
                panels.push(panel);
            }
        }
        let caption = if shows_errors { "Histogram of the errors." } else { "Histogram of the values." };
        Ok(Drawing::new(caption, panels, plotted.finish()))
    }
}

impl Histogram {
    /// Gives the width of the bins that all samples of a set share.
    fn bin_width(&self, set: &SampleSet) -> f64 {
        let range = Span::of(set.samples.iter().flat_map(|sample| sample.sorted.iter().copied())).width();
        let bins = match self.bins {
            Some(bins) => bins as f64,
            None => (range / freedman_diaconis_width(&set.samples[0].sorted)).clamp(FEWEST_BINS, MOST_BINS),
        };
        nearest_round_number(range / bins)
    }
}

fn freedman_diaconis_width(sorted: &[f64]) -> f64 {
    let interquartile_range = quantile(sorted, 0.75) - quantile(sorted, 0.25);
    2.0 * interquartile_range / (sorted.len() as f64).cbrt()
}

/// Gives the round number whose ratio to `wanted` is nearest to 1.
fn nearest_round_number(wanted: f64) -> f64 {
    let power_of_ten = 10f64.powf(wanted.log10().floor());
    let distance = |candidate: &f64| (candidate / wanted).ln().abs();
    let candidates = ROUND_FACTORS.iter().map(|factor| factor * power_of_ten);
    candidates.min_by(|one, other| distance(one).total_cmp(&distance(other))).unwrap_or(wanted)
}

struct Bin {
    start: f64,
    count: f64,
}

/// Gives the bins that hold any values. Each starts at a multiple of `width`.
fn filled_bins(sorted: &[f64], width: f64) -> Vec<Bin> {
    let bin_number = |value: &f64| (value / width + ROUNDING_SLACK).floor();
    sorted
        .chunk_by(|value, next| bin_number(value) == bin_number(next))
        .map(|values| Bin { start: bin_number(&values[0]) * width, count: values.len() as f64 })
        .collect()
}
