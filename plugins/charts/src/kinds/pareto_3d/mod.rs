//! `chart.pareto_3d` shows a front of three objectives as points in space.
//!
//! This file chooses the columns and the points, and `scene` draws them.

mod scene;

use self::scene::{Scene, SceneAxis, ScenePoint};
use crate::coloring::Coloring;
use crate::drawing::MEDIUM;
use crate::figure::thinning;
use crate::objectives::Objectives;
use crate::prelude::*;

/// All panels together show at most so many points. The number was chosen by trial: more hide each other.
const MOST_POINTS: usize = 3000;
/// A panel is this share of its width high.
const PANEL_RATIO: f64 = 0.95;

/// Draws designs in a box of three columns, each with its shadow on the floor.
///
/// By default the first objective is the height and the colour, and the next two span the floor.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Pareto3d {
    /// The column along the floor's left edge.
    x: Option<ColumnName>,
    /// The column along its right edge.
    y: Option<ColumnName>,
    /// The column that gives the height.
    z: Option<ColumnName>,
    /// The column that colours the points: numbers, or up to seven different texts.
    color: Option<ColumnName>,
    /// The quarter turns by which the box is seen from another side.
    #[serde(default)]
    #[schemars(range(max = 3))]
    turns: usize,
}

impl Chart for Pareto3d {
    const NAME: &str = "chart.pareto_3d";
    const INPUTS: &[Port] =
        &[Port::table("data", "The designs of `design.search`, or any table if `x`, `y` and `z` are set.")];
    const EXAMPLE: &str = "uses: chart.pareto_3d\nin: { data: front }";
    const EXAMPLE_RESULT: &str = "caption\n\"The designs in three dimensions, with their shadows in grey.\"";

    fn check(&self, check: &mut Check) {
        check.require_numbers("x", self.x.as_slice());
        check.require_numbers("y", self.y.as_slice());
        check.require_numbers("z", self.z.as_slice());
        check.require_columns("color", self.color.as_slice());
        check.require_ok(self.columns(&check.layout));
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let columns = self.columns(&data.table.layout())?;
        let [x, y, z] = columns.each_ref().map(String::as_str);
        let data = data.complete_rows(&[x, y, z])?;
        let color = self.color.as_deref().unwrap_or(z);
        let coloring = Coloring::by(&data, color)?;
        let parts = data.panels(&[], &[color.into()])?;
        let most_points = MOST_POINTS / parts.len();
        // Each quarter turn reverses one of the floor's two axes.
        let axes = [
            scene_axis(&data, x, matches!(self.turns, 0 | 3))?,
            scene_axis(&data, y, matches!(self.turns, 0 | 1))?,
            scene_axis(&data, z, false)?,
        ];

        let mut panels = Vec::new();
        for part in &parts {
            let points = scene_points(part, [x, y, z], &coloring, most_points)?;
            let scene = Scene { axes: axes.clone(), points };
            let mut panel = Panel::new(&part.heading, Axis::hidden(), Axis::hidden());
            panel.add(Mark::custom(move |canvas, viewport| scene.draw(canvas, viewport.area)));
            // By default the colour repeats the height, whose axis is key enough.
            if self.color.is_some() {
                panel.color_bar.clone_from(&coloring.bar);
            }
            panels.push(panel);
        }

        let caption = "The designs in three dimensions, with their shadows in grey.";
        let mut drawing = Drawing {
            columns: 2,
            proportion: Proportion::Ratio(PANEL_RATIO),
            legend: coloring.legend,
            ..Drawing::new(caption, panels, data.plotted(&[x, y, z, color])?)
        };
        if self.color.is_some() {
            drawing.width = drawing.width.max(MEDIUM);
        }
        if parts.iter().any(|part| part.rows() > most_points) {
            let count = data.rows();
            let note = format!("Of {count} points, {most_points} evenly chosen ones are drawn in a panel.");
            drawing.footnotes.push(note);
        }
        Ok(drawing)
    }
}

impl Pareto3d {
    /// Gives the columns for `x`, `y` and `z`. Those that are not set take the objectives that are left, with
    /// the height first.
    fn columns(&self, layout: &Layout) -> Result<[String; 3]> {
        let x = self.x.as_deref().map(|name| as_spelled_in(layout, name));
        let y = self.y.as_deref().map(|name| as_spelled_in(layout, name));
        let z = self.z.as_deref().map(|name| as_spelled_in(layout, name));
        let mut objectives = Objectives::of(layout)?.names;
        objectives.retain(|name| ![x, y, z].contains(&Some(name)));

        let mut unused = objectives.iter().map(String::as_str);
        let z = z.or_else(|| unused.next());
        let x = x.or_else(|| unused.next());
        let y = y.or_else(|| unused.next());
        match (x, y, z) {
            (Some(x), Some(y), Some(z)) => Ok([x.into(), y.into(), z.into()]),
            _ => Err(Error::new("the table does not have three objectives").help("set `x`, `y` and `z`")),
        }
    }
}

/// Gives a column's name as the table spells it, so that it compares with the objectives.
fn as_spelled_in<'a>(layout: &'a Layout, name: &'a str) -> &'a str {
    layout.get(name).map_or(name, |column| &column.name)
}

/// All panels share the range of the whole table.
fn scene_axis(data: &Part, column: &str, is_reversed: bool) -> Result<SceneAxis> {
    Ok(SceneAxis { span: Span::of(data.numbers(column)?).padded(), label: data.label(column)?, is_reversed })
}

/// Gives the points of at most `most_points` evenly chosen rows.
fn scene_points(
    part: &Part,
    [x, y, z]: [&str; 3],
    coloring: &Coloring,
    most_points: usize,
) -> Result<Vec<ScenePoint>> {
    let x = part.numbers(x)?;
    let y = part.numbers(y)?;
    let z = part.numbers(z)?;
    let colors = coloring.colors(part)?;
    let rows = thinning::even_ranks(part.rows(), most_points);
    Ok(rows
        .into_iter()
        .map(|row| ScenePoint { values: [x[row], y[row], z[row]], color: colors[row] })
        .collect())
}
