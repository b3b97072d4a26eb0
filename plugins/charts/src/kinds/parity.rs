//! `chart.parity`: predicted against measured values.

use std::collections::HashSet;

use crate::figure::{Point, crowd};
use pozzolan_sdk::statistics::{r2, rmse};

use crate::chart::prelude::*;
use crate::compared::{self, Compared};
use crate::part::amount;
use crate::samples::density;
use crate::trend::{Fit, Trend};

/// Beyond so many points, a figure counts them in cells.
const MOST_POINTS: usize = 10_000;
const MOST_CELLS: usize = 12_000;
/// The height of a marginal density, in points.
const RIM: f64 = 14.0;

/// Draws predicted against measured values, with the line on which they are equal.
///
/// Each learner and target gets a square panel, and panels of one target share their range. Above each stand R²
/// (1 − SSE/SST), the root mean square error and the number of tests, over all its rows together. By default a line
/// is fitted through the points. Beyond 10,000, the figure shows how many fall in each cell of a fine grid.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Parity {
    #[serde(flatten)]
    columns: Compared,
    #[serde(flatten)]
    trend: Trend,
    /// Whether the densities of both are drawn along the edges.
    #[serde(default = "pozzolan_sdk::setting::yes")]
    marginals: bool,
}

impl Chart for Parity {
    const NAME: &str = "chart.parity";
    const INPUTS: &[Port] = compared::INPUTS;
    const EXAMPLE: &str = "uses: chart.parity\nin: { data: scores.predictions }\nwith: { title: Held-out predictions, fit: power }";

    fn check(&self, check: &mut Check) {
        self.columns.check(check);
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let (data, names) = (self.columns.rows(data)?, self.columns.names());
        let (parts, count) = (data.panels(&["learner", "target"], &[])?, data.table.rows());
        let most = parts.iter().map(|part| part.table.rows()).max().unwrap_or(0);
        let cells = (count > MOST_POINTS).then(|| Cells {
            across: (MOST_CELLS / parts.len()).isqrt().min(80),
            decades: (most / 10).max(10).ilog10(),
        });
        let (mut panels, mut legend) = (Vec::new(), Legend::default());
        legend.add("1:1", Swatch::Line(REFERENCE));
        for part in &parts {
            let [x, y] = names.map(|name| self.columns.label(part, &part.name(name)).map(Axis::numbers));
            let (mut panel, pairs) = (Panel::new(&part.heading, x?, y?), part.pairs(names[0], names[1])?);
            let (measured, predicted): (Vec<f64>, Vec<f64>) = pairs.iter().copied().unzip();
            let fit = Some(r2(&measured, &predicted)).filter(|r2| r2.is_finite());
            let fit = fit.map_or("undefined".into(), |r2| format!("= {}", number::fixed(r2, 3)));
            let error = amount(rmse(&measured, &predicted), part.unit(names[1])?.as_deref());
            let rows = part.table.texts("row").ok().filter(|_| part.has("repeat"));
            let tests = rows.map_or(pairs.len(), |rows| rows.iter().collect::<HashSet<_>>().len());
            let repeated =
                if tests < pairs.len() { format!(" ({} predictions)", pairs.len()) } else { String::new() };
            panel.say(&format!("R² {fit}, RMSE = {error}, n = {tests}{repeated}"));
            for axis in [&mut panel.x, &mut panel.y] {
                axis.include(measured.iter().chain(&predicted).copied());
            }
            panel.bar = cells.map(Cells::bar);
            panel.add(
                cells.map_or_else(|| Mark::dots(pairs.clone(), SERIES[0]), |cells| cells.mark(pairs.clone())),
            );
            self.trend.add(Fit::Line, &pairs, tests, &mut panel, &mut legend);
            panel.add(Mark::drawn(|canvas, frame| {
                let [low, high] = [frame.x.span.low(), frame.x.span.high()];
                canvas.line(frame.at(low, low), frame.at(high, high), REFERENCE);
            }));
            if self.marginals {
                panel.rim = RIM;
                panel.add(marginals([&measured, &predicted].map(|values| density(values))));
            }
            panels.push(panel);
        }
        Panel::align(&mut panels, |panel| &mut panel.x);
        Panel::align(&mut panels, |panel| &mut panel.y);
        let drawing = Drawing::new(
            "Predicted against measured values.",
            panels,
            data.plotted(["row", names[0], names[1]])?,
        );
        let counted = cells
            .map(|_| format!("The {count} points are counted in cells. The scores are those of all points."));
        Ok(Drawing { proportion: Proportion::Square, ..drawing }.keyed(legend).noted(counted))
    }
}

/// The first density above the panel, and the second to its right, on one scale.
fn marginals(densities: [Vec<Xy>; 2]) -> Mark {
    let highest = densities.iter().flatten().map(|at| at.1).fold(0.0, f64::max);
    Mark::drawn(move |canvas, frame| {
        for (side, curve) in densities.iter().enumerate().filter(|(_, curve)| !curve.is_empty()) {
            let place = |&(value, height): &Xy| match (side, height / highest * (RIM - 2.0)) {
                (0, height) => Point { x: frame.x.at(value), y: frame.area.top - height },
                (_, height) => Point { x: frame.area.right() + height, y: frame.y.at(value) },
            };
            let feet = [(curve[curve.len() - 1].0, 0.0), (curve[0].0, 0.0)];
            canvas.area(&curve.iter().chain(&feet).map(place).collect::<Vec<_>>(), SERIES[0], 0.35);
        }
    })
}

/// Counts in cells, on one logarithmic colour scale for all panels.
#[derive(Clone, Copy)]
struct Cells {
    across: usize,
    /// The scale ends at ten to this power.
    decades: u32,
}

impl Cells {
    fn bar(self) -> ColorBar {
        let mark = |decade: u32| {
            let bound = if decade == self.decades { "≥" } else { "" };
            (f64::from(decade) / f64::from(self.decades), format!("{bound}{}", 10u64.pow(decade)))
        };
        ColorBar::marked("points in a cell", (0..=self.decades).map(mark))
    }

    fn mark(self, pairs: Vec<Xy>) -> Mark {
        Mark::drawn(move |canvas, frame| {
            let cells = crowd::cells(pairs.iter().map(|&(x, y)| frame.at(x, y)), frame.area, self.across);
            let color = |count: usize| Ramp::Rising.at((count as f64).log10() / f64::from(self.decades));
            canvas.tiles(cells.into_iter().map(|(cell, count)| (cell, color(count))));
        })
    }
}
