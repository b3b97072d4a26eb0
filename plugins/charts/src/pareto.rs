//! `chart.pareto`: the trade-offs among the designs on a front.

use pozzolan_annotations::Front;
use pozzolan_figure::theme::{MISSING, SERIES};
use pozzolan_figure::{Axis, Color, ColorBar, Dot, Legend, Panel, Proportion, Span, crowd, drawable};
use pozzolan_sdk::Place;
use pozzolan_sdk::indexmap::IndexSet;
use pozzolan_sdk::prelude::*;

use crate::facets::BLANK;
use crate::page::{self, Contents, Page};

/// The most points in all panels together.
const MOST_POINTS: usize = 9_000;
/// The most objectives of which every pair gets a panel.
const MOST_PAIRED: usize = 5;

/// Draws the trade-offs among the designs that a search found.
///
/// Each axis says which way is better. The panels depend on the number of objectives, of which the maximised
/// ones come first:
///
/// - One: its value for each design.
/// - Two: the first against the second.
/// - Three: the first against each of the others, coloured by the remaining one.
/// - Four or five: every pair, coloured by the first.
/// - More: the first against each of the others.
///
/// The stacked fronts of several searches get a colour each. With `x` and `y`, it draws any table. Beyond
/// 9,000 points, those that lie on top of others are left out, and the figure says so.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Pareto {
    /// The column on the horizontal axis. By default each objective but `y` gets a panel.
    x: Option<ColumnName>,
    /// The column on the vertical axis. The default is the first objective that is not `x`.
    y: Option<ColumnName>,
    /// The column that colours the points: numbers, or up to seven different texts.
    color: Option<ColumnName>,
    #[serde(flatten)]
    page: Page,
}

/// The columns of one panel. Without an `x`, designs are drawn by their number.
struct View {
    x: Option<String>,
    y: String,
    color: Option<String>,
}

impl Operator for Pareto {
    const NAME: &str = "chart.pareto";
    const INPUTS: &[Port] =
        &[Port::table("data", "The designs of `design.search`, or any table if `x` and `y` are set.")];
    const OUTPUTS: &[Port] = page::FIGURE;
    const EXAMPLE: &str = "
uses: chart.pareto
in: { data: front }
with: { x: co2, y: strength, color: slag }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        if let Some(layout) = plan.layout("data") {
            let mut found = true;
            for (setting, name) in [("x", &self.x), ("y", &self.y)] {
                found &=
                    name.as_ref().is_none_or(|name| plan.check(at!(setting), layout.number(name)).is_some());
            }
            if let Some(name) = &self.color {
                plan.check(at!("color"), layout.column(name));
            }
            if found {
                plan.check(Place::port("data"), self.views(&layout));
            }
        }
        page::shapes()
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let table: Table = task.input("data")?;
        let layout = table.layout();
        let front: Front = layout.annotation(Front::KEY).unwrap_or_default();
        let views = self.views(&layout)?;
        let mut values: IndexMap<&str, Vec<f64>> = IndexMap::new();
        for name in views.iter().flat_map(|view| view.x.iter().chain([&view.y])) {
            values.insert(name, table.numbers(name)?);
        }
        let columns: Vec<(&str, &[f64])> = values.iter().map(|(&name, values)| (name, &values[..])).collect();
        let rows = page::drawable_rows(&columns, task.host)?;
        let chosen = self.color.as_ref().map(ToString::to_string).or_else(|| stacked_by(&table, &front));

        let (mut panels, mut marks, mut legend) = (Vec::new(), Vec::new(), Legend::default());
        for view in &views {
            let pick = |name: &str| rows.iter().map(|&row| values[name][row]).collect::<Vec<_>>();
            let x =
                view.x.as_deref().map_or_else(|| rows.iter().map(|&row| row as f64 + 1.0).collect(), pick);
            let y = pick(&view.y);
            let paint = match chosen.as_ref().or(view.color.as_ref()) {
                Some(name) => Paint::by(&table, name, &rows, &front)?,
                None => Paint { colors: vec![SERIES[0]; rows.len()], bar: None, legend: Legend::default() },
            };
            let (across, up) = (Span::of(x.iter().copied()), Span::of(y.iter().copied()));
            panels.push(Panel {
                heading: String::new(),
                caption: String::new(),
                x: match &view.x {
                    Some(name) => {
                        Axis::numbers(self.page.x_label(label(layout.column(name)?, &front)), across)
                    }
                    None => Axis::counts(self.page.x_label("design".into()), across),
                },
                y: Axis::numbers(self.page.y_label(label(layout.column(&view.y)?, &front)), up),
                bar: paint.bar,
            });
            if !paint.legend.0.is_empty() {
                legend = paint.legend;
            }
            marks.push((x, y, paint.colors));
        }

        let most = MOST_POINTS / views.len();
        let (width, columns) = page::arrangement(views.len());
        let contents = Contents {
            description: "Trade-offs among the designs".into(),
            width,
            columns,
            proportion: Proportion::Ratio(0.9),
            panels,
            legend,
            reduction: (rows.len() > most).then(|| {
                format!("Of {} points, one is drawn for each group that lies close together.", rows.len())
            }),
        };
        let (mut canvas, frames) = self.page.lay_out(contents, task.host)?;
        for (frame, (x, y, colors)) in frames.iter().zip(marks) {
            let dots = (0..rows.len()).map(|i| Dot { at: frame.at(x[i], y[i]), color: colors[i] }).collect();
            let dots = crowd::spread(dots, most);
            canvas.circles(&dots, (1.2 + frame.area.width / (dots.len() as f64).sqrt() / 14.0).min(2.6), 1.0);
        }
        page::outputs(canvas)
    }
}

impl Pareto {
    fn views(&self, layout: &Layout) -> Result<Vec<View>> {
        let front: Front = layout.annotation(Front::KEY).unwrap_or_default();
        // A table may have lost some of its objectives since the search.
        let objectives =
            front.maximize.iter().chain(&front.minimize).filter_map(|name| layout.number(name).ok());
        let objectives: IndexSet<&String> = objectives.map(|column| &column.name).collect();
        let named = |name: &Option<ColumnName>| {
            name.as_ref().map(|name| layout.number(name).map(|column| &column.name)).transpose()
        };
        let (x, y) = (named(&self.x)?, named(&self.y)?);
        if objectives.is_empty() && (x.is_none() || y.is_none()) {
            return Err(Error::new("the table does not say which of its columns are objectives")
                .help("connect the designs of `design.search`, or set `x` and `y`"));
        }
        let view = |x: Option<&String>, y: &String| {
            let remaining: Vec<_> = objectives.iter().filter(|&&name| name != y && Some(name) != x).collect();
            let color = if let [&only] = remaining[..] { Some(only.clone()) } else { None };
            View { x: x.cloned(), y: y.clone(), color }
        };
        if x.is_none() && y.is_none() && (4..=MOST_PAIRED).contains(&objectives.len()) {
            let pairs = (0..objectives.len()).flat_map(|i| (i + 1..objectives.len()).map(move |j| (i, j)));
            let paired = |(i, j): (usize, usize)| View {
                color: Some(objectives[0].clone()),
                ..view(Some(objectives[j]), objectives[i])
            };
            return Ok(pairs.map(paired).collect());
        }
        let Some(y) = y.or_else(|| objectives.iter().copied().find(|&name| Some(name) != x)) else {
            return Err(Error::new("`x` is the only objective, which leaves none for the vertical axis")
                .help("set `y`"));
        };
        let others: Vec<View> =
            objectives.iter().filter(|&&name| name != y).map(|&x| view(Some(x), y)).collect();
        Ok(if x.is_some() || others.is_empty() { vec![view(x, y)] } else { others })
    }
}

fn label(column: &Column, front: &Front) -> String {
    let direction = match (front.maximize.contains(&column.name), front.minimize.contains(&column.name)) {
        (true, _) => " (higher is better)",
        (_, true) => " (lower is better)",
        _ => "",
    };
    column.heading() + direction
}

/// The column that tells stacked fronts apart: text that the search did not vary, with a few values.
fn stacked_by(table: &Table, front: &Front) -> Option<String> {
    let few = |name: &str| {
        table
            .texts(name)
            .is_ok_and(|texts| (2..=SERIES.len()).contains(&texts.iter().collect::<IndexSet<_>>().len()))
    };
    let texts = table.columns().map(|(column, _)| column).filter(|column| column.kind == ColumnKind::Text);
    texts
        .map(|column| column.name)
        .find(|name| !front.variables.is_empty() && !front.variables.contains(name) && few(name))
}

/// A colour for each design, and their key.
struct Paint {
    colors: Vec<Color>,
    bar: Option<ColorBar>,
    legend: Legend,
}

impl Paint {
    fn by(table: &Table, name: &str, rows: &[usize], front: &Front) -> Result<Self> {
        let (column, table) = (table.column(name)?, table.select([name])?.take(rows)?);
        if matches!(column.kind, ColumnKind::Number | ColumnKind::Empty) {
            let values = table.numbers(name)?;
            let span = Span::of(values.iter().copied());
            let color = |&value: &f64| if drawable(value) { Color::ramp(span.share(value)) } else { MISSING };
            let colors: Vec<Color> = values.iter().map(color).collect();
            let grey = colors.contains(&MISSING).then(|| (format!("no {}", column.name), MISSING));
            let bar = colors
                .iter()
                .any(|&color| color != MISSING)
                .then(|| ColorBar::numbers(label(&column, front), span));
            return Ok(Self { colors, bar, legend: Legend(grey.into_iter().collect()) });
        }
        let (texts, mut names) = (table.texts(name)?, IndexSet::new());
        let series: Vec<usize> =
            texts.iter().map(|text| names.insert_full(text.as_deref().unwrap_or(BLANK)).0).collect();
        if names.len() > SERIES.len() {
            let message = format!(
                "`{name}` has {} different values, and only {} colours can be told apart",
                names.len(),
                SERIES.len()
            );
            return Err(Error::new(message)
                .help("colour by a column of numbers, or one with fewer values")
                .at(at!("color")));
        }
        let legend = names.into_iter().map(|value| format!("{}: {value}", column.name)).zip(SERIES).collect();
        Ok(Self {
            colors: series.into_iter().map(|i| SERIES[i]).collect(),
            bar: None,
            legend: Legend(legend),
        })
    }
}

#[cfg(test)]
mod tests;
