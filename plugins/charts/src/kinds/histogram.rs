//! `chart.histogram`: how many values fall in each interval.

use pozzolan_sdk::quantile;

use crate::chart::prelude::*;
use crate::samples::{self, Sampling};

/// Counts values in bins of equal width: each learner's errors, or any columns.
///
/// Each gets a panel, and the groups of one quantity share their bins. A bin holds its lower end.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Histogram {
    #[serde(flatten)]
    sampling: Sampling,
    /// About how many bins there are. Their width is a round number. The default is Freedman and Diaconis's, from 5
    /// to 40.
    #[schemars(range(min = 1, max = 500))]
    bins: Option<usize>,
}

impl Chart for Histogram {
    const NAME: &str = "chart.histogram";
    const INPUTS: &[Port] = samples::INPUTS;
    const EXAMPLE: &str = "uses: chart.histogram\nin: { data: scores.predictions }\nwith: { bins: 20 }";

    fn check(&self, check: &mut Check) {
        self.sampling.check(check);
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let errors = self.sampling.shows_errors(data, true);
        let (mut panels, mut ledger) =
            (Vec::new(), Ledger::new(["panel", "quantity"], ["from", "to", "count"]));
        for sheet in self.sampling.sheets(data, errors)? {
            let span =
                Span::of(sheet.samples.iter().flat_map(|(_, values)| [values[0], values[values.len() - 1]]));
            let width = self.width(&sheet.samples[0].1, span);
            for (name, values) in &sheet.samples {
                let heading = [sheet.heading.as_str(), name]
                    .into_iter()
                    .filter(|text| !text.is_empty())
                    .collect::<Vec<_>>()
                    .join(", ");
                let mut panel =
                    Panel::new(&heading, Axis::numbers(&sheet.label), Axis::counts("count").grounded());
                let bin = |value: &f64| (value / width + 1e-9).floor();
                for own in values.chunk_by(|a, b| bin(a) == bin(b)) {
                    let (from, count) = (bin(&own[0]) * width, own.len() as f64);
                    panel.add(Mark::Tiles(vec![(
                        (from + 0.04 * width, 0.0),
                        (from + 0.96 * width, count),
                        SERIES[0],
                    )]));
                    ledger.add([&heading, &sheet.label], [from, from + width, count]);
                }
                if errors {
                    panel.add(Mark::Upright(0.0, REFERENCE));
                }
                panels.push(panel);
            }
        }
        Panel::align(&mut panels, |panel| &mut panel.x);
        if errors {
            Panel::align(&mut panels, |panel| &mut panel.y);
        }
        Ok(Drawing::new(
            if errors { "Histogram of the errors." } else { "Histogram of the values." },
            panels,
            ledger.table(),
        ))
    }
}

impl Histogram {
    fn width(&self, sorted: &[f64], span: Span) -> f64 {
        let range = span.high() - span.low();
        let natural = 2.0 * (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / (sorted.len() as f64).cbrt();
        let wanted = range / self.bins.map_or((range / natural).clamp(5.0, 40.0), |bins| bins as f64);
        let round = [1.0, 2.0, 2.5, 5.0, 10.0].map(|factor| factor * 10f64.powf(wanted.log10().floor()));
        round
            .into_iter()
            .min_by(|a, b| (a / wanted).ln().abs().total_cmp(&(b / wanted).ln().abs()))
            .unwrap_or(wanted)
    }
}
