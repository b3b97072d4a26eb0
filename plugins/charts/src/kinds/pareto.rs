//! `chart.pareto` shows the trade-offs among the designs on a front, with a panel for each pair of objectives
//! that is worth one.

use pozzolan_sdk::Place;
use pozzolan_sdk::indexmap::IndexSet;

use crate::coloring::Coloring;
use crate::objectives::Objectives;
use crate::palette::Palette;
use crate::prelude::*;

// With this many objectives, every pair gets a panel. Of fewer, the colour can show the one that a panel
// lacks, and more would have too many pairs.
const FEWEST_PAIRED: usize = 4;
const MOST_PAIRED: usize = 5;

/// A panel is this share of its width high.
const PANEL_RATIO: f64 = 0.9;
/// In a panel of fewer points than this, the markers of a front merge.
const WIDTH_FOR_MARKERS: f64 = 100.0;
/// The tested mixes are rings of this colour, so that they differ from the palest designs in grey too.
const TESTED: Color = Color(0x999999);

/// Draws the trade-offs among the designs that a search found, beside the tested mixes if those are
/// connected.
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
/// A search's `generations`, and the stacked fronts of several searches, get a marker each. With `x` and `y`,
/// it draws any table.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Pareto {
    /// The column on the horizontal axis. By default each objective but `y` gets a panel.
    x: Option<ColumnName>,
    /// The column on the vertical axis. The default is the first objective that is not `x`.
    y: Option<ColumnName>,
    /// The column that colours the points: numbers, or up to seven different texts.
    color: Option<ColumnName>,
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
    const EXAMPLE: &str = "uses: chart.pareto\nin: { data: front, tested: front.tested }\n\
                           with: { x: co2, y: strength, color: slag }";
    const EXAMPLE_RESULT: &str = "caption\nThe trade-offs among the designs.";

    fn check(&self, check: &mut Check) {
        check.require_columns("color", self.color.as_slice());
        let views = self.views(&check.layout);
        if let Ok(views) = &views
            && let Some(tested) = check.plan.layout("tested")
        {
            let columns: Vec<_> =
                axis_columns(views).into_iter().filter_map(|name| check.layout.get(name).cloned()).collect();
            check.plan.check(Place::port("tested"), tested.supplies(&columns));
        }
        check.require_ok(views);
    }

    fn draw(&self, data: &Part, task: &Task) -> Result<Drawing> {
        let views = self.views(&data.table.layout())?;
        let objectives = Objectives::of(&data.table.layout())?;
        let axis_columns = axis_columns(&views);
        let data = data.complete_rows(&axis_columns)?;
        let tested = TestedMixes::of(task, &data, &axis_columns)?;
        // The user's colours take the place of those that tell several fronts apart.
        let series_columns = if self.color.is_some() { Vec::new() } else { objectives.series_columns(&data) };
        let within_panels = match &self.color {
            Some(color) => vec![color.to_string()],
            None => series_columns.clone(),
        };

        let mut panels = Vec::new();
        let mut palette = Palette::default();
        let mut legend = Legend::default();
        for part in data.panels(&[], &within_panels)? {
            let fronts = part.split(&series_columns)?;
            for view in &views {
                let mut panel = view.empty_panel(&part, &objectives)?;
                if let Some(tested) = &tested {
                    panel.add(Mark::markers(&view.places(&tested.part)?, TESTED, MarkerShape::Ring));
                    legend.add(tested.name, Swatch::Marker(TESTED, MarkerShape::Ring));
                }
                if fronts.len() > 1 {
                    for front in &fronts {
                        panel.add(Mark::series_markers(&view.places(front)?, palette.marker(&front.heading)));
                    }
                } else {
                    let coloring = match self.color.as_deref().or(view.color.as_deref()) {
                        Some(color) => Coloring::labelled(&data, color, &|| objectives.label(&part, color))?,
                        None => Coloring::default(),
                    };
                    coloring.add_dots(&mut panel, &part, &view.places(&part)?)?;
                    legend.append(&coloring.legend);
                    panel.color_bar = coloring.bar;
                }
                panels.push(panel);
            }
        }

        let mut drawn: Vec<&str> = series_columns.iter().map(String::as_str).collect();
        drawn.extend(axis_columns);
        if let Some(color) = &self.color {
            drawn.push(color);
        }
        let mut plotted = data.plotted(&drawn)?;
        if let Some(tested) = &tested {
            plotted = tested.appended_to(&plotted)?;
        }
        let mut drawing = Drawing::new("The trade-offs among the designs.", panels, plotted);
        drawing.proportion = Proportion::Ratio(PANEL_RATIO);
        drawing.comfortable_width = WIDTH_FOR_MARKERS;
        drawing.legend = legend;
        palette.name_series_in(&mut drawing);
        Ok(drawing)
    }
}

impl Pareto {
    /// Chooses the columns of each panel, as the operator's documentation lists them.
    fn views(&self, layout: &Layout) -> Result<Vec<View>> {
        let objectives = Objectives::of(layout)?.names;
        let x = given_column(layout, "x", self.x.as_deref())?;
        let y = given_column(layout, "y", self.y.as_deref())?;
        if objectives.is_empty() && (x.is_none() || y.is_none()) {
            let error = Error::new("the table does not say which of its columns are objectives");
            return Err(error.help("connect the designs of `design.search`, or set `x` and `y`"));
        }
        if x.is_none() && y.is_none() && (FEWEST_PAIRED..=MOST_PAIRED).contains(&objectives.len()) {
            return Ok(every_pair(&objectives));
        }
        let Some(y) = y.or_else(|| objectives.iter().find(|&name| Some(name) != x)) else {
            let error = Error::new("`x` is the only objective, which leaves none for the vertical axis");
            return Err(error.help("set `y`"));
        };
        let others: Vec<&String> = objectives.iter().filter(|&name| name != y).collect();
        if x.is_some() || others.is_empty() {
            return Ok(vec![View::new(x, y, &objectives)]);
        }
        Ok(others.into_iter().map(|x| View::new(Some(x), y, &objectives)).collect())
    }
}

/// Gives the column that a setting names as the table spells it, so that it compares with the objectives.
fn given_column<'a>(layout: &'a Layout, setting: &str, name: Option<&str>) -> Result<Option<&'a String>> {
    let Some(name) = name else { return Ok(None) };
    let column = layout.number(name).map_err(|error| error.at(at!(setting)))?;
    Ok(Some(&column.name))
}

fn every_pair(objectives: &[String]) -> Vec<View> {
    let mut views = Vec::new();
    for (i, y) in objectives.iter().enumerate() {
        for x in &objectives[i + 1..] {
            views.push(View { x: Some(x.clone()), y: y.clone(), color: Some(objectives[0].clone()) });
        }
    }
    views
}

/// A view names the columns of one panel.
struct View {
    /// Without one, the designs are drawn by their number.
    x: Option<String>,
    y: String,
    color: Option<String>,
}

impl View {
    /// If just one objective is on neither axis, that gives the colour.
    fn new(x: Option<&String>, y: &String, objectives: &[String]) -> Self {
        let remaining: Vec<&String> =
            objectives.iter().filter(|&name| name != y && Some(name) != x).collect();
        let color = if let [only] = remaining[..] { Some(only.clone()) } else { None };
        Self { x: x.cloned(), y: y.clone(), color }
    }

    fn empty_panel(&self, part: &Part, objectives: &Objectives) -> Result<Panel> {
        let x_axis = match &self.x {
            Some(x) => Axis::numbers(objectives.label(part, x)?),
            None => Axis::whole_numbers("design"),
        };
        Ok(Panel::new(&part.heading, x_axis, Axis::numbers(objectives.label(part, &self.y)?)))
    }

    fn places(&self, part: &Part) -> Result<Vec<Xy>> {
        match &self.x {
            Some(x) => part.pairs(x, &self.y),
            None => Ok((1..).map(f64::from).zip(part.numbers(&self.y)?).collect()),
        }
    }
}

/// Gives each column that is on any axis, once.
fn axis_columns(views: &[View]) -> Vec<&str> {
    let mut columns = IndexSet::new();
    for view in views {
        columns.insert(view.y.as_str());
        if let Some(x) = &view.x {
            columns.insert(x.as_str());
        }
    }
    columns.into_iter().collect()
}

/// These are the mixes on the port `tested`.
struct TestedMixes<'a> {
    /// It has the columns on the axes, in the units of the designs.
    part: Part<'a>,
    /// The legend calls them this.
    name: &'static str,
}

impl<'a> TestedMixes<'a> {
    fn of(task: &Task, designs: &Part<'a>, axis_columns: &[&str]) -> Result<Option<Self>> {
        let Some(table) = task.optional::<Table>("tested")? else { return Ok(None) };
        // Those that a search hands on have its annotation, and hold its model's predictions.
        let are_measured = Objectives::of(&table.layout())?.names.is_empty();
        let name = if are_measured { "tested mixes" } else { "tested mixes, as predicted" };
        let wanted = designs.table.select(axis_columns)?.layout().columns;
        Ok(Some(Self { part: designs.with_table(table.conform(&wanted, designs.host)?), name }))
    }

    /// Gives the designs and then these mixes in one table, in which a column `tested` tells them apart.
    fn appended_to(&self, designs: &Table) -> Result<Table> {
        let added_rows = self.part.rows();
        let mut table = Table::new(designs.rows() + added_rows);
        for column in designs.layout().columns {
            if column.kind.is_numeric() {
                let mut values = designs.numbers(&column.name)?;
                values.extend(self.part.numbers(&column.name).unwrap_or(vec![f64::NAN; added_rows]));
                table = table.with(column, values);
            } else {
                let mut cells = designs.texts(&column.name)?;
                cells.extend(vec![None; added_rows]);
                table = table.with(column, cells);
            }
        }
        let is_tested: Vec<bool> = (0..table.rows()).map(|row| row >= designs.rows()).collect();
        Ok(table.with(designs.layout().free_name("tested").as_str(), is_tested))
    }
}
