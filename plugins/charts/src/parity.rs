//! `chart.parity`: predicted against measured values.

use pozzolan_figure::theme::{REFERENCE, SERIES};
use pozzolan_figure::{
    Axis, Canvas, Color, ColorBar, Dot, Frame, Legend, Panel, Proportion, Span, crowd, number,
};
use pozzolan_sdk::Place;
use pozzolan_sdk::prelude::*;

use crate::facets;
use crate::page::{self, Contents, Page};

/// Beyond so many points, a figure counts them in cells.
const MOST_POINTS: usize = 10_000;
const MOST_CELLS: usize = 16_000;

/// Draws predicted against measured values, with the line on which they are equal.
///
/// Each learner and target gets a square panel with equal axes, and panels of one target share their range.
/// Above each stand R² (1 − SSE/SST), the root mean square error and the number of points. They are taken over
/// all the panel's rows together, not averaged over folds.
///
/// Beyond 10,000 points, the figure shows how many fall in each cell of a fine grid, and says so.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Parity {
    /// The column of measured values, on the horizontal axis. The default is `measured`.
    measured: Option<ColumnName>,
    /// The column of predictions, which are converted to the measured unit. The default is `predicted`.
    predicted: Option<ColumnName>,
    /// The columns whose values each get a panel. The default is `learner` and `target`, where the table has
    /// them, and any column that tells stacked results apart. `[]` gives one panel.
    by: Option<OneOrMany<ColumnName>>,
    #[serde(flatten)]
    page: Page,
}

impl Operator for Parity {
    const NAME: &str = "chart.parity";
    const INPUTS: &[Port] = &[Port::table(
        "data",
        "Measured and predicted values, such as the `predictions` of `model.validate`.",
    )];
    const OUTPUTS: &[Port] = page::FIGURE;
    const EXAMPLE: &str = "
uses: chart.parity
in: { data: scores.predictions }
with: { title: Held-out predictions, width: 140 }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        if let Some(layout) = plan.layout("data") {
            let mut find = |setting: &str, name: &Option<ColumnName>| match name {
                Some(name) => plan.check(at!(setting), layout.number(name)),
                None => {
                    let help = format!(
                        "connect the `predictions` of `model.validate`, or name a column in `{setting}`"
                    );
                    plan.check(Place::port("data"), layout.number(setting).map_err(|error| error.help(help)))
                }
            };
            if let (Some(measured), Some(predicted)) =
                (find("measured", &self.measured), find("predicted", &self.predicted))
            {
                let place = if self.predicted.is_some() { at!("predicted") } else { Place::port("data") };
                plan.check(place, predicted.conversion_to(measured));
            }
            facets::check(plan, &layout, self.by.as_ref());
        }
        page::shapes()
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let table: Table = task.input("data")?;
        let measured = table.column(self.measured.as_deref().unwrap_or("measured"))?;
        let predicted = table.column(self.predicted.as_deref().unwrap_or("predicted"))?;
        let common = Column::number(&predicted.name, measured.unit.clone().or(predicted.unit));
        let x = table.numbers(&measured.name)?;
        let y = table.conform(std::slice::from_ref(&common), task.host)?.numbers(&common.name)?;
        let rows = page::drawable_rows(&[(&measured.name, &x), (&common.name, &y)], task.host)?;
        let by = match &self.by {
            Some(by) => by.iter().map(ToString::to_string).collect(),
            None => facets::choices(&table, &["learner", "target"]),
        };
        let facets = facets::split(&table, &by, &rows)?;
        let columns = facets::with_units(&table, &common, &facets)?;
        let targets = facets::subjects(&table, "target", &facets);
        let pairs: Vec<Vec<(f64, f64)>> =
            facets.iter().map(|facet| facet.rows.iter().map(|&row| (x[row], y[row])).collect()).collect();

        let crowded = rows.len() > MOST_POINTS;
        let density = crowded.then(|| Density::new(&pairs));
        let panel = |i: usize| {
            let alike = (0..pairs.len()).filter(|&j| targets[j] == targets[i] && columns[j] == columns[i]);
            let span = Span::of(alike.flat_map(|j| &pairs[j]).flat_map(|&(x, y)| [x, y]));
            let label = |name: &str| match &targets[i] {
                Some(target) => columns[i].renamed(format!("{name} {target}")).heading(),
                None => columns[i].renamed(name).heading(),
            };
            Panel {
                heading: facets[i].heading.clone(),
                caption: Agreement::of(&pairs[i]).caption(columns[i].unit.as_ref()),
                x: Axis::numbers(self.page.x_label(label(&measured.name)), span),
                y: Axis::numbers(self.page.y_label(label(&common.name)), span),
                bar: density.as_ref().map(Density::bar),
            }
        };
        let (width, columns) = page::arrangement(facets.len());
        let contents = Contents {
            description: "Predicted against measured values".into(),
            width,
            columns,
            proportion: Proportion::Square,
            panels: (0..facets.len()).map(panel).collect(),
            legend: Legend::default(),
            reduction: crowded.then(|| {
                format!("The {} points are counted in cells. The scores are those of all points.", rows.len())
            }),
        };
        let (mut canvas, frames) = self.page.lay_out(contents, task.host)?;
        for (frame, pairs) in frames.iter().zip(&pairs) {
            match &density {
                Some(density) => density.draw(&mut canvas, frame, pairs),
                None => scatter(&mut canvas, frame, pairs),
            }
            let (low, high) = (frame.x.span.low(), frame.x.span.high());
            canvas.line(frame.at(low, low), frame.at(high, high), REFERENCE);
        }
        page::outputs(canvas)
    }
}

/// The more points share the area, the smaller and fainter they are.
fn scatter(canvas: &mut Canvas, frame: &Frame, pairs: &[(f64, f64)]) {
    let dots: Vec<Dot> = pairs.iter().map(|&(x, y)| Dot { at: frame.at(x, y), color: SERIES[0] }).collect();
    let spacing = frame.area.width / (dots.len() as f64).sqrt();
    canvas.circles(&dots, (0.8 + spacing / 12.0).min(2.2), (0.2 + spacing / 30.0).min(0.85));
}

/// Counts in cells, on one logarithmic colour scale for all panels.
struct Density {
    across: usize,
    /// The scale ends at ten to this power.
    decades: u32,
}

impl Density {
    fn new(panels: &[Vec<(f64, f64)>]) -> Self {
        let most = panels.iter().map(Vec::len).max().unwrap_or(0);
        Self { across: (MOST_CELLS / panels.len()).isqrt().min(80), decades: (most / 10).max(10).ilog10() }
    }

    fn bar(&self) -> ColorBar {
        let mark = |decade: u32| {
            let bound = if decade == self.decades { "≥" } else { "" };
            (f64::from(decade) / f64::from(self.decades), format!("{bound}{}", 10u64.pow(decade)))
        };
        ColorBar::marked("points in a cell", (0..=self.decades).map(mark))
    }

    fn draw(&self, canvas: &mut Canvas, frame: &Frame, pairs: &[(f64, f64)]) {
        let cells = crowd::cells(pairs.iter().map(|&(x, y)| frame.at(x, y)), frame.area, self.across);
        let color = |count: usize| Color::ramp((count as f64).log10() / f64::from(self.decades));
        canvas.tiles(cells.into_iter().map(|(cell, count)| (cell, color(count))));
    }
}

struct Agreement {
    /// Undefined where the measured values do not vary.
    r2: Option<f64>,
    rmse: f64,
    count: usize,
}

impl Agreement {
    fn of(pairs: &[(f64, f64)]) -> Self {
        let mean: f64 = pairs.iter().map(|&(measured, _)| measured / pairs.len() as f64).sum();
        let rmse = root_mean_square(pairs.iter().map(|(measured, predicted)| predicted - measured));
        let spread = root_mean_square(pairs.iter().map(|(measured, _)| measured - mean));
        let varies = pairs.iter().any(|pair| pair.0 != pairs[0].0);
        let r2 = Some(1.0 - (rmse / spread).powi(2)).filter(|r2| varies && r2.is_finite());
        Self { r2, rmse, count: pairs.len() }
    }

    fn caption(&self, unit: Option<&Unit>) -> String {
        let r2 = self.r2.map_or("undefined".into(), |r2| format!("= {}", number::fixed(r2, 3)));
        let unit = unit.map(|unit| format!(" {unit}")).unwrap_or_default();
        format!("R² {r2}, RMSE = {}{unit}, n = {}", number::significant(self.rmse, 3), self.count)
    }
}

/// Scaled by the largest value, so that no square overflows or vanishes.
fn root_mean_square(values: impl ExactSizeIterator<Item = f64> + Clone) -> f64 {
    let (count, largest) =
        (values.len() as f64, values.clone().map(f64::abs).fold(f64::MIN_POSITIVE, f64::max));
    largest * (values.map(|value| (value / largest).powi(2)).sum::<f64>() / count).sqrt()
}

#[cfg(test)]
mod tests;
