//! `chart.pareto`: the trade-offs among the designs on a front.

use crate::chart::prelude::*;
use crate::front::Objectives;

/// The most objectives of which every pair gets a panel.
const MOST_PAIRED: usize = 5;

/// Draws the trade-offs among the designs that a search found, beside the tested mixes if those are connected.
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
/// A search's `generations`, and the stacked fronts of several searches, get a marker each. With `x` and `y`, it
/// draws any table.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Pareto {
    /// The column on the horizontal axis. By default each objective but `y` gets a panel.
    x: Option<ColumnName>,
    /// The column on the vertical axis. The default is the first objective that is not `x`.
    y: Option<ColumnName>,
    /// The column that colours the points: numbers, or up to seven different texts.
    color: Option<ColumnName>,
}

/// The columns of one panel. Without an `x`, designs are drawn by their number.
struct View {
    x: Option<String>,
    y: String,
    color: Option<String>,
}

impl View {
    fn places(&self, part: &Part) -> Result<Vec<Xy>> {
        match &self.x {
            Some(x) => part.pairs(x, &self.y),
            None => Ok((1..).map(f64::from).zip(part.numbers(&self.y)?).collect()),
        }
    }
}

impl Chart for Pareto {
    const NAME: &str = "chart.pareto";
    const INPUTS: &[Port] = &[
        Port::table("data", "The designs of `design.search`, or any table if `x` and `y` are set."),
        Port::table(
            "tested",
            "Mixes to draw in grey: the search's `tested`, or measured ones with the same columns.",
        )
        .optional(),
    ];
    const EXAMPLE: &str = "uses: chart.pareto\nin: { data: front, tested: front.tested }\nwith: { x: co2, y: strength, color: slag }";

    fn check(&self, check: &mut Check) {
        check.columns("color", &self.color);
        let views = self.views(&check.layout);
        if let (Ok(views), Some(tested)) = (&views, check.plan.layout("tested")) {
            let columns: Vec<_> =
                drawn(views).into_iter().filter_map(|name| check.layout.get(name).cloned()).collect();
            check.plan.check(pozzolan_sdk::Place::port("tested"), tested.supplies(&columns));
        }
        check.holds(views);
    }

    fn draw(&self, data: &Part, task: &Task) -> Result<Drawing> {
        let (views, objectives) = (self.views(&data.table.layout())?, Objectives::of(&data.table.layout()));
        let (data, shown) = (data.known(&drawn(&views))?, data.table.select(drawn(&views))?.layout().columns);
        let series = Some(objectives.series(&data)).filter(|_| self.color.is_none()).unwrap_or_default();
        let (tested, mut palette) = (task.optional::<Table>("tested")?, Palette::default());
        let is_predicted =
            tested.as_ref().is_some_and(|table| !Objectives::of(&table.layout()).names.is_empty());
        let tested =
            tested.map(|table| table.conform(&shown, data.host).map(|table| data.with(table))).transpose()?;
        let (mut panels, mut legend) = (Vec::new(), Legend::default());
        for part in data.panels(
            &[],
            &[series.clone(), Vec::from_iter(self.color.as_deref().map(String::from))].concat(),
        )? {
            let fronts = part.split(&series)?;
            for view in &views {
                let label = |name: &str| objectives.label(&part, name);
                let across =
                    view.x.as_deref().map(label).transpose()?.map_or(Axis::counts("design"), Axis::numbers);
                let mut panel = Panel::new(&part.heading, across, Axis::numbers(label(&view.y)?));
                if let Some(tested) = &tested {
                    panel.add(Mark::dots(view.places(tested)?, MISSING));
                    legend.add(
                        if is_predicted { "tested mixes, as predicted" } else { "tested mixes" },
                        Swatch::Marker(MISSING, Shape::Circle),
                    );
                }
                if fronts.len() > 1 {
                    for own in &fronts {
                        let style = palette.marker(&own.heading);
                        panel.add(Mark::Points(
                            view.places(own)?.into_iter().map(|at| (at, style.color)).collect(),
                            style.shape,
                        ));
                    }
                } else {
                    let paint = Paint::by(&data, self.color.as_deref().or(view.color.as_deref()), label)?;
                    panel.add(paint.dots(&part, view.places(&part)?)?);
                    (panel.bar, legend) = (paint.bar, legend.followed_by(paint.legend));
                }
                panels.push(panel);
            }
        }
        let mut plotted = data
            .plotted(series.iter().map(String::as_str).chain(drawn(&views)).chain(self.color.as_deref()))?;
        if let Some(tested) = tested {
            plotted = with_tested(&plotted, &tested.table)?;
        }
        let drawing = Drawing::new("The trade-offs among the designs.", panels, plotted);
        Ok(palette.key(Drawing { proportion: Proportion::Ratio(0.9), ..drawing }.keyed(legend)))
    }
}

/// The columns on any axis.
fn drawn(views: &[View]) -> Vec<&str> {
    let all = views.iter().flat_map(|view| [&view.y].into_iter().chain(&view.x)).map(String::as_str);
    all.collect::<pozzolan_sdk::indexmap::IndexSet<_>>().into_iter().collect()
}

/// The designs and then the tested mixes, which a column `tested` tells apart.
fn with_tested(designs: &Table, tested: &Table) -> Result<Table> {
    let rows = designs.rows() + tested.rows();
    let mut all = Table::new(rows);
    for (column, _) in designs.columns() {
        all = match designs.numbers(&column.name) {
            Ok(own) => all.with(
                &column,
                [own, tested.numbers(&column.name).unwrap_or(vec![f64::NAN; tested.rows()])].concat(),
            ),
            Err(_) => all.with(&column, [designs.texts(&column.name)?, vec![None; tested.rows()]].concat()),
        };
    }
    Ok(all.with(
        designs.layout().free_name("tested").as_str(),
        (0..rows).map(|row| row >= designs.rows()).collect::<Vec<_>>(),
    ))
}

impl Pareto {
    fn views(&self, layout: &Layout) -> Result<Vec<View>> {
        let objectives = Objectives::of(layout).names;
        let named = |name: &Option<ColumnName>, setting: &str| {
            name.as_ref()
                .map(|name| layout.number(name).map(|column| &column.name))
                .transpose()
                .map_err(|error| error.at(at!(setting)))
        };
        let (x, y) = (named(&self.x, "x")?, named(&self.y, "y")?);
        if objectives.is_empty() && (x.is_none() || y.is_none()) {
            return Err(Error::new("the table does not say which of its columns are objectives")
                .help("connect the designs of `design.search`, or set `x` and `y`"));
        }
        let view = |x: Option<&String>, y: &String| {
            let remaining: Vec<_> = objectives.iter().filter(|&name| name != y && Some(name) != x).collect();
            let color = if let [only] = remaining[..] { Some(only.clone()) } else { None };
            View { x: x.cloned(), y: y.clone(), color }
        };
        if x.is_none() && y.is_none() && (4..=MOST_PAIRED).contains(&objectives.len()) {
            let pairs = (0..objectives.len()).flat_map(|i| (i + 1..objectives.len()).map(move |j| (i, j)));
            let paired = |(i, j): (usize, usize)| View {
                color: Some(objectives[0].clone()),
                ..view(Some(&objectives[j]), &objectives[i])
            };
            return Ok(pairs.map(paired).collect());
        }
        let Some(y) = y.or_else(|| objectives.iter().find(|&name| Some(name) != x)) else {
            return Err(Error::new("`x` is the only objective, which leaves none for the vertical axis")
                .help("set `y`"));
        };
        let others: Vec<View> =
            objectives.iter().filter(|&name| name != y).map(|x| view(Some(x), y)).collect();
        Ok(if x.is_some() || others.is_empty() { vec![view(x, y)] } else { others })
    }
}
