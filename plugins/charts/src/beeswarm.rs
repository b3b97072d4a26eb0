//! `chart.beeswarm`: how each feature moves the predictions.

use pozzolan_figure::theme::{MISSING, REFERENCE};
use pozzolan_figure::{
    Axis, Canvas, Color, ColorBar, Dot, Frame, Legend, Panel, Point, Proportion, Span, crowd, drawable,
};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

use crate::facets::{self, BLANK};
use crate::page::{self, Contents, Page};

/// The most dots in a figure, and in one swarm, where more would only hide each other.
const MOST_DOTS: usize = 20_000;
const MOST_IN_SWARM: usize = 2_000;

/// Draws each feature's SHAP values as a swarm of dots, one for each row that was explained.
///
/// Features are ordered by their mean absolute SHAP value. A swarm is thickest where most rows lie. A dot's
/// colour shows the feature's value in that row, from its 5th percentile to its 95th, so that outliers do not
/// wash out the rest. Text and missing values are grey. Each output of the model gets a panel.
///
/// Beyond 2,000 dots in a swarm or 20,000 in all, the figure shows dots at even ranks, which keeps each
/// swarm's shape and extremes, and says so. The order always comes from all rows.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Beeswarm {
    /// How many features get a swarm of their own. The others are summed in a last one.
    #[serde(default = "fifteen")]
    #[schemars(range(min = 1, max = 100))]
    features: usize,
    /// The columns whose values each get a panel. The default is `output`, and any column that tells stacked
    /// results apart.
    by: Option<OneOrMany<ColumnName>>,
    #[serde(flatten)]
    page: Page,
}

fn fifteen() -> usize {
    15
}

impl Operator for Beeswarm {
    const NAME: &str = "chart.beeswarm";
    const INPUTS: &[Port] =
        &[Port::table("data", "The table of `explain.shap`, with `row`, `feature`, `value` and `shap`.")];
    const OUTPUTS: &[Port] = page::FIGURE;
    const EXAMPLE: &str = "
uses: chart.beeswarm
in: { data: drivers }
with: { features: 6, width: 90 }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        if let Some(layout) = plan.layout("data") {
            let columns = [
                layout.number("shap"),
                layout.number("value"),
                layout.column("feature"),
                layout.column("row"),
            ];
            if let Some(error) = columns.into_iter().find_map(Result::err) {
                plan.problem(Place::port("data"), error.help("connect the table of `explain.shap`"));
            }
            facets::check(plan, &layout, self.by.as_ref());
        }
        page::shapes()
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let table: Table = task.input("data")?;
        let explained = Explained {
            row: table.texts("row")?,
            feature: table.texts("feature")?,
            value: table.numbers("value")?,
            shap: table.numbers("shap")?,
        };
        let rows = page::drawable_rows(&[("shap", &explained.shap)], task.host)?;
        let by = match &self.by {
            Some(by) => by.iter().map(ToString::to_string).collect(),
            None => facets::choices(&table, &["output"]),
        };
        let facets = facets::split(&table, &by, &rows)?;
        let shap = table.column("shap")?;
        let outputs = facets::subjects(&table, "output", &facets);
        let swarms: Vec<Vec<Swarm>> =
            facets.iter().map(|facet| explained.swarms(&facet.rows, self.features)).collect();

        let all = || swarms.iter().flatten();
        let most = (MOST_DOTS / all().count()).clamp(2, MOST_IN_SWARM);
        let largest = all().map(|swarm| swarm.bees.len()).max().unwrap_or(0);
        let colors = || all().flat_map(|swarm| &swarm.bees).map(|bee| bee.color);
        let bar = colors()
            .any(|color| color != MISSING)
            .then(|| ColorBar::marked("feature value", [(0.0, "low".into()), (1.0, "high".into())]));
        let grey = all().any(|swarm| !swarm.summed && swarm.bees.iter().any(|bee| bee.color == MISSING));
        let panel = |i: usize| {
            let label =
                outputs[i].as_ref().map_or("SHAP value".into(), |output| format!("SHAP value for {output}"));
            let span =
                Span::of(swarms[i].iter().flat_map(|swarm| &swarm.bees).map(|bee| bee.shap).chain([0.0]));
            Panel {
                heading: facets[i].heading.clone(),
                caption: String::new(),
                x: Axis::numbers(self.page.x_label(shap.renamed(label).heading()), span),
                y: Axis::rows(
                    self.page.y_label(String::new()),
                    swarms[i].iter().map(|swarm| swarm.name.clone()).collect(),
                ),
                bar: bar.clone(),
            }
        };
        let lines = swarms.iter().map(Vec::len).max().unwrap_or(0) as f64;
        let contents = Contents {
            description: "SHAP values of each feature".into(),
            width: if facets.len() == 1 { page::MEDIUM } else { page::WIDE },
            columns: 2,
            proportion: Proportion::Height((lines * 20.0).clamp(60.0, (lines * 13.0).max(340.0))),
            panels: (0..facets.len()).map(panel).collect(),
            legend: Legend(grey.then(|| ("text or missing value".into(), MISSING)).into_iter().collect()),
            reduction: (largest > most)
                .then(|| format!("Each swarm shows {most} of up to {largest} rows, at even ranks.")),
        };
        let (mut canvas, frames) = self.page.lay_out(contents, task.host)?;
        for (frame, swarms) in frames.iter().zip(&swarms) {
            draw(&mut canvas, frame, swarms, most);
        }
        page::outputs(canvas)
    }
}

/// The columns of `explain.shap`.
struct Explained {
    row: Vec<Option<String>>,
    feature: Vec<Option<String>>,
    value: Vec<f64>,
    shap: Vec<f64>,
}

struct Swarm {
    name: String,
    /// Whether it stands for several features.
    summed: bool,
    /// In ascending order.
    bees: Vec<Bee>,
}

#[derive(Clone, Copy)]
struct Bee {
    shap: f64,
    color: Color,
}

impl Explained {
    /// The swarms of the `limit` strongest features among `rows`, and one for the rest.
    fn swarms(&self, rows: &[usize], limit: usize) -> Vec<Swarm> {
        let mut features: IndexMap<&str, Vec<usize>> = IndexMap::new();
        for &row in rows {
            features.entry(self.feature[row].as_deref().unwrap_or(BLANK)).or_default().push(row);
        }
        let strength =
            |rows: &[usize]| rows.iter().map(|&row| self.shap[row].abs() / rows.len() as f64).sum::<f64>();
        let mut ranked: Vec<_> =
            features.into_iter().map(|(name, rows)| (strength(&rows), name, rows)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        // A sum of one feature would take the same room as the feature, and say less.
        let (own, rest) =
            ranked.split_at(if ranked.len() > limit.saturating_add(1) { limit } else { ranked.len() });

        let mut swarms = Vec::new();
        for (_, name, rows) in own {
            let span = bulk(rows.iter().map(|&row| self.value[row]));
            let color = |value| if drawable(value) { Color::ramp(span.share(value)) } else { MISSING };
            let bees =
                rows.iter().map(|&row| Bee { shap: self.shap[row], color: color(self.value[row]) }).collect();
            swarms.push(Swarm { name: name.to_string(), summed: false, bees });
        }
        if !rest.is_empty() {
            let mut sums: IndexMap<&Option<String>, f64> = IndexMap::new();
            for &row in rest.iter().flat_map(|(_, _, rows)| rows) {
                *sums.entry(&self.row[row]).or_default() += self.shap[row];
            }
            let bees = sums
                .into_values()
                .filter(|&sum| drawable(sum))
                .map(|shap| Bee { shap, color: MISSING })
                .collect();
            swarms.push(Swarm {
                name: format!("sum of {}", names::count(rest.len(), "other")),
                summed: true,
                bees,
            });
        }
        for swarm in &mut swarms {
            swarm.bees.sort_by(|a, b| a.shap.total_cmp(&b.shap));
        }
        swarms
    }
}

/// From the 5th to the 95th percentile, or the whole range where those are equal, as for a rare admixture.
fn bulk(values: impl Iterator<Item = f64>) -> Span {
    let mut values: Vec<f64> = values.filter(|&value| drawable(value)).collect();
    values.sort_unstable_by(f64::total_cmp);
    let tail = values.len() / 20;
    match values[tail..values.len() - tail] {
        [low, .., high] if low < high => Span::of([low, high]),
        _ => Span::of(values),
    }
}

fn draw(canvas: &mut Canvas, frame: &Frame, swarms: &[Swarm], most: usize) {
    let zero = |y| Point { x: frame.x.at(0.0), y };
    canvas.line(zero(frame.area.top), zero(frame.area.bottom()), REFERENCE);
    let pitch = frame.y.at(1.0) - frame.y.at(0.0);
    let largest = swarms.iter().map(|swarm| swarm.bees.len().min(most)).max().unwrap_or(0);
    let radius = (0.35 * (frame.area.width * pitch / largest as f64).sqrt()).clamp(0.8, 2.0);
    let mut dots = Vec::new();
    for (line, swarm) in swarms.iter().enumerate() {
        let bees = crowd::even_ranks(&swarm.bees, most);
        let positions: Vec<f64> = bees.iter().map(|bee| frame.x.at(bee.shap)).collect();
        let offsets = crowd::swarm(&positions, 2.0 * radius, 0.46 * pitch - radius);
        let middle = frame.y.at(line as f64);
        let dot =
            |i: usize| Dot { at: Point { x: positions[i], y: middle + offsets[i] }, color: bees[i].color };
        dots.extend((0..bees.len()).map(dot));
    }
    canvas.specks(&dots, radius);
}

#[cfg(test)]
mod tests;
