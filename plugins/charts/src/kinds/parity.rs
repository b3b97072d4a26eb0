//! `chart.parity` draws predicted against measured values, with their scores, a fitted curve and the
//! densities of both.

use std::collections::HashSet;

use pozzolan_sdk::statistics;

use crate::compared::{self, Compared};
use crate::distribution;
use crate::figure::{Canvas, Point, Rect, Tick, Viewport, thinning};
use crate::prelude::*;
use crate::trend::{Fit, Trend};
use crate::units::amount;

/// Beyond so many points, a figure counts them in cells, since they would hide each other.
const MOST_POINTS: usize = 10_000;

// All panels together have at most so many cells, and one has so many along a side. Both were chosen by
// trial: more cells show finer detail, with fewer points in each, and make a larger file.
const MOST_CELLS: usize = 12_000;
const MOST_CELLS_PER_SIDE: usize = 80;

// The densities get so many points of room along the edges, and the higher one peaks at so many.
const DENSITY_ROOM: f64 = 14.0;
const DENSITY_HEIGHT: f64 = 12.0;
const DENSITY_OPACITY: f64 = 0.35;

/// Draws predicted against measured values, with the line on which they are equal.
///
/// Each learner and target gets a square panel, and panels of one target share their range. Above each stand
/// R² (1 − SSE/SST), the root mean square error and the number of tests, over all its rows together. By
/// default a line is fitted through the points. Beyond 10,000, the figure shows how many fall in each cell of
/// a fine grid.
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
    const UNIT_COLUMNS: &[UnitColumn] = compared::UNIT_COLUMNS;
    const EXAMPLE: &str = "uses: chart.parity\nin: { data: scores.predictions }\n\
                           with: { title: Held-out predictions, fit: power }";
    const EXAMPLE_RESULT: &str = "caption\nPredicted against measured values.";

    fn check(&self, check: &mut Check) {
        self.columns.check(check);
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let data = self.columns.complete_rows(data)?;
        let parts = data.panels(&["learner", "target"], &[])?;
        let cells = if data.rows() > MOST_POINTS { Some(CellGrid::for_panels(&parts)) } else { None };
        let mut legend = Legend::default();
        legend.add("1:1", Swatch::Line(REFERENCE));
        let mut panels = Vec::new();
        for part in &parts {
            panels.push(self.panel(part, cells, &mut legend)?);
        }

        let plotted = data.plotted(&["row", self.columns.measured(), self.columns.predicted()])?;
        let mut drawing = Drawing::new("Predicted against measured values.", panels, plotted);
        drawing.proportion = Proportion::Square;
        drawing.legend = legend;
        if cells.is_some() {
            let count = data.rows();
            let note =
                format!("The {count} points are counted in cells. The scores are those of all points.");
            drawing.footnotes.push(note);
        }
        Ok(drawing)
    }
}

impl Parity {
    fn panel(&self, part: &Part, cells: Option<CellGrid>, legend: &mut Legend) -> Result<Panel> {
        let x_axis = Axis::numbers(self.columns.label(part, self.columns.measured())?);
        let y_axis = Axis::numbers(self.columns.label(part, self.columns.predicted())?);
        let mut panel = Panel::new(&part.heading, x_axis, y_axis);
        let places = part.pairs(self.columns.measured(), self.columns.predicted())?;
        let (measured, predicted): (Vec<f64>, Vec<f64>) = places.iter().copied().unzip();
        // Both axes get the same range, so that the line of equality is the diagonal.
        for axis in [&mut panel.x, &mut panel.y] {
            axis.include(measured.iter().chain(&predicted).copied());
        }

        let tests = count_tests(part);
        let unit = part.unit(self.columns.predicted())?;
        panel.caption.push(scores(&measured, &predicted, unit.as_deref(), tests));
        if let Some(cells) = cells {
            panel.color_bar = Some(cells.color_bar());
            let places = places.clone();
            panel.add(Mark::custom(move |canvas, viewport| cells.draw(canvas, viewport, &places)));
        } else {
            panel.add(Mark::dots(&places, SERIES[0]));
        }
        self.trend.add(Fit::Line, &places, tests, &mut panel, legend);
        panel.add(Mark::custom(draw_diagonal));
        if self.marginals {
            let marginals = Marginals {
                measured: distribution::density(&measured),
                predicted: distribution::density(&predicted),
            };
            panel.margin = DENSITY_ROOM;
            panel.add(Mark::custom(move |canvas, viewport| marginals.draw(canvas, viewport)));
        }
        Ok(panel)
    }
}

/// A repeated validation predicts each test several times, and each test still counts once.
fn count_tests(part: &Part) -> usize {
    match part.table.texts("row") {
        Ok(rows) if part.has("repeat") => rows.iter().collect::<HashSet<_>>().len(),
        _ => part.rows(),
    }
}

fn scores(measured: &[f64], predicted: &[f64], unit: Option<&str>, tests: usize) -> String {
    let r2 = statistics::r2(measured, predicted);
    let r2 = if r2.is_finite() { format!("R² = {}", number::fixed(r2, 3)) } else { "R² undefined".into() };
    let rmse = amount(statistics::rmse(measured, predicted), unit);
    let mut text = format!("{r2}, RMSE = {rmse}, n = {tests}");
    if tests < predicted.len() {
        text += &format!(" ({} predictions)", predicted.len());
    }
    text
}

fn draw_diagonal(canvas: &mut Canvas, viewport: &Viewport) {
    let low = viewport.x.span.low();
    let high = viewport.x.span.high();
    canvas.line(viewport.at(low, low), viewport.at(high, high), REFERENCE);
}

/// These are the densities that are drawn along a panel's edges, on one scale.
struct Marginals {
    measured: Vec<Xy>,
    predicted: Vec<Xy>,
}

impl Marginals {
    fn draw(&self, canvas: &mut Canvas, viewport: &Viewport) {
        let area = viewport.area;
        let peak = distribution::peak(&self.measured).max(distribution::peak(&self.predicted));
        let height = |density: f64| density / peak * DENSITY_HEIGHT;
        let above = |(value, density): Xy| Point { x: viewport.x.at(value), y: area.top - height(density) };
        let beside =
            |(value, density): Xy| Point { x: area.right() + height(density), y: viewport.y.at(value) };
        fill_density(canvas, &self.measured, &above);
        fill_density(canvas, &self.predicted, &beside);
    }
}

/// Fills the area between a density and zero. `place` puts a point of the density on the page.
fn fill_density(canvas: &mut Canvas, density: &[Xy], place: &dyn Fn(Xy) -> Point) {
    let (Some(&(least, _)), Some(&(greatest, _))) = (density.first(), density.last()) else { return };
    let outline = density.iter().copied().chain([(greatest, 0.0), (least, 0.0)]);
    let corners: Vec<Point> = outline.map(place).collect();
    canvas.polygon(&corners, SERIES[0], DENSITY_OPACITY);
}

/// This counts points in cells, and colours those on one logarithmic scale for all panels.
#[derive(Clone, Copy)]
struct CellGrid {
    cells_per_side: usize,
    /// The colour scale ends at ten to this power.
    decades: u32,
}

impl CellGrid {
    /// Few cells hold more than a tenth of a panel's points, so the colour scale ends there or below.
    fn for_panels(parts: &[Part]) -> Self {
        let most_points = parts.iter().map(Part::rows).max().unwrap_or(0);
        Self {
            cells_per_side: (MOST_CELLS / parts.len()).isqrt().min(MOST_CELLS_PER_SIDE),
            decades: (most_points / 10).max(10).ilog10(),
        }
    }

    fn color_bar(self) -> ColorBar {
        let mut ticks = Vec::new();
        for decade in 0..=self.decades {
            let sign = if decade == self.decades { "≥" } else { "" };
            let label = format!("{sign}{}", 10u64.pow(decade));
            ticks.push(Tick { value: f64::from(decade) / f64::from(self.decades), label });
        }
        ColorBar::with_ticks("points in a cell", ticks)
    }

    fn draw(self, canvas: &mut Canvas, viewport: &Viewport, places: &[Xy]) {
        let points: Vec<Point> = places.iter().map(|&(x, y)| viewport.at(x, y)).collect();
        let cells = thinning::count_in_cells(&points, viewport.area, self.cells_per_side);
        let color = |count: usize| Ramp::Rising.at((count as f64).log10() / f64::from(self.decades));
        let tiles: Vec<(Rect, Color)> = cells.into_iter().map(|(cell, count)| (cell, color(count))).collect();
        canvas.tiles(&tiles);
    }
}
