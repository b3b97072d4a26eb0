//! `chart.surface` shows a prediction over two inputs, as a coloured map with contours.

mod lattice;

use pozzolan_sdk::ColumnRole;

use self::lattice::Lattice;
use crate::figure::{Canvas, Point, Viewport};
use crate::page;
use crate::prelude::*;

// All panels together show at most so many nodes, and their colours change in at most about so many steps
// along a side. Both were chosen by trial: more give a smoother map and a larger file.
const MOST_DRAWN_NODES: usize = 10_000;
const MOST_COLOR_STEPS: usize = 50;

/// A node is pale where more than this share of the mixes behind it lie outside the model's data.
const MOST_OUTSIDE: f64 = 0.95;
/// The colour of such a node lies this share of the way to white.
const PALENESS: f64 = 0.6;

const CONTOUR: Stroke = Stroke::solid(INK, 0.45);
/// This lies under a contour, so that it also shows where the map is dark.
const CONTOUR_CASING: Stroke = Stroke::solid(Color::WHITE, 1.1);
/// The contours are chosen before the layout, at the ticks of a colour bar that is so many points high.
const USUAL_PANEL_HEIGHT: f64 = 140.0;
/// Contours of fewer segments than this are drawn however small the lattice is.
const FEW_SEGMENTS: usize = 400;

/// A panel is this share of its width high.
const PANEL_RATIO: f64 = 0.95;

/// Draws a response surface as a coloured map, with a contour at each tick of its key.
///
/// It is pale where nearly all the mixes behind it lie outside the model's data. With `x`, `y` and `z`, it
/// draws any table that has a row for each combination of the first two.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Surface {
    /// The column on the horizontal axis.
    x: Option<ColumnName>,
    /// The column on the vertical axis.
    y: Option<ColumnName>,
    /// The column that gives the colour.
    z: Option<ColumnName>,
}

impl Chart for Surface {
    const NAME: &str = "chart.surface";
    const INPUTS: &[Port] = &[Port::table(
        "data",
        "The `surfaces` of `explain.dependence`, or any grid. The columns `unit`, `other_unit` and \
         `output_unit` may give each row's unit of `value`, `other_value` and `prediction`.",
    )];
    const UNIT_COLUMNS: &[UnitColumn] = &[
        UnitColumn { name: "unit", serves: &["value"] },
        UnitColumn { name: "other_unit", serves: &["other_value"] },
        UnitColumn { name: "output_unit", serves: &["prediction"] },
    ];
    const EXAMPLE: &str = "uses: chart.surface\nin: { data: explain_dependence.surfaces }";
    const EXAMPLE_RESULT: &str = "caption\n\"Response surface, with contours.\"";

    fn check(&self, check: &mut Check) {
        if self.x.is_some() && self.y.is_some() && self.z.is_some() {
            check.require_numbers("x", self.x.as_slice());
            check.require_numbers("y", self.y.as_slice());
            check.require_numbers("z", self.z.as_slice());
        } else {
            let source = "the `surfaces` of `explain.dependence`, or set `x`, `y` and `z`";
            check.require_output_of(source, &self.columns());
        }
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        if data.rows() == 0 && self.x.is_none() {
            let error = Error::new("there is no surface to draw");
            return Err(error.help("give `explain.dependence` some `pairs`"));
        }
        let [x, y, z] = self.columns();
        let data = data.complete_rows(&[x, y, z])?;
        let surfaces = self.split_into_surfaces(&data)?;
        page::check_panel_count(surfaces.len())?;
        let most_levels = (MOST_DRAWN_NODES / surfaces.len()).isqrt();
        let mut panels = Vec::new();
        let mut legend = Legend::default();
        let mut is_thinned = false;
        for surface in &surfaces {
            let whole = Lattice::of(&surface.pairs(x, y)?)?;
            let lattice = whole.thinned(most_levels);
            is_thinned |= lattice.node_count() < whole.node_count();
            panels.push(self.panel(surface, &lattice, most_levels.min(MOST_COLOR_STEPS), &mut legend)?);
        }

        let outside = outside_column(&data);
        let mut drawn = vec!["feature", x, "other", y, "other_unit", z];
        if let Some(outside) = &outside {
            drawn.push(outside);
        }
        let mut drawing = Drawing {
            columns: 2,
            proportion: Proportion::Ratio(PANEL_RATIO),
            legend,
            ..Drawing::new("Response surface, with contours.", panels, data.plotted(&drawn)?)
        };
        if is_thinned {
            let note = format!("At most {most_levels} evenly chosen values are drawn along each axis.");
            drawing.footnotes.push(note);
        }
        Ok(drawing)
    }
}

impl Surface {
    /// Gives the columns for `x`, `y` and `z`. By default they are those of `explain.dependence`.
    fn columns(&self) -> [&str; 3] {
        [
            self.x.as_deref().unwrap_or("value"),
            self.y.as_deref().unwrap_or("other_value"),
            self.z.as_deref().unwrap_or("prediction"),
        ]
    }

    /// Tells whether the table lists pairs of features, whose names stand in `feature` and `other`.
    fn lists_pairs(&self, data: &Part) -> bool {
        self.x.is_none() && data.has("feature") && data.has("other")
    }

    /// Gives a part for each panel. The axes name a pair of features, so its heading does not.
    fn split_into_surfaces<'a>(&self, data: &Part<'a>) -> Result<Vec<Part<'a>>> {
        let parts = data.panels(&["output"], &[])?;
        if !self.lists_pairs(data) {
            return Ok(parts);
        }
        let mut surfaces = Vec::new();
        for part in parts {
            for pair in part.split(&["feature".into(), "other".into()])? {
                surfaces.push(part.with_table(pair.table));
            }
        }
        Ok(surfaces)
    }

    /// Labels a column. In a table of pairs, its name would say nothing, so `name_in_pair` is used instead.
    fn label(&self, surface: &Part, column: &str, name_in_pair: Option<String>) -> Result<String> {
        match name_in_pair {
            Some(name) if self.lists_pairs(surface) => surface.label_as(&name, column),
            _ => surface.label(column),
        }
    }

    fn panel(
        &self,
        surface: &Part,
        lattice: &Lattice,
        color_steps: usize,
        legend: &mut Legend,
    ) -> Result<Panel> {
        let [x, y, z] = self.columns();
        let values = surface.numbers(z)?;
        let z_label = self.label(surface, z, surface.output().map(|output| format!("predicted {output}")))?;
        let color_bar = ColorBar::numbers(z_label, Span::of(values.iter().copied()), Ramp::Rising);
        let x_axis = Axis::numbers(self.label(surface, x, surface.common_text("feature"))?).tight();
        let y_axis = Axis::numbers(self.label(surface, y, surface.common_text("other"))?).tight();
        let mut panel = Panel::new(&surface.heading, x_axis, y_axis);

        let is_outside = rows_outside_data(surface);
        if is_outside.contains(&true) {
            let swatch = Swatch::Patch { color: Ramp::Rising.at(0.5), opacity: 1.0 - PALENESS };
            legend.add("pale: outside the data", swatch);
        }
        let color_of = |row: usize, value: f64| {
            let color = color_bar.color(value);
            if is_outside[row] { color.towards(Color::WHITE, PALENESS) } else { color }
        };
        panel.add(Mark::Tiles(lattice.tiles(&values, color_steps, color_of)));

        let mut segments = Vec::new();
        for tick in color_bar.ticks(USUAL_PANEL_HEIGHT) {
            segments.extend(lattice.contour(&values, tick.value));
        }
        // A surface that is only noise has a contour in every cell, and those would bury its colours.
        if segments.len() < lattice.node_count().max(FEW_SEGMENTS) {
            panel.add(Mark::custom(move |canvas, viewport| draw_contours(canvas, viewport, &segments)));
        }
        panel.color_bar = Some(color_bar);
        Ok(panel)
    }
}

/// Names the column that gives the share of the mixes behind each row which lie outside the model's data.
fn outside_column(data: &Part) -> Option<String> {
    data.table.layout().with_role(&ColumnRole::Outside).map(|column| column.name.clone())
}

fn rows_outside_data(surface: &Part) -> Vec<bool> {
    match outside_column(surface).and_then(|column| surface.numbers(&column).ok()) {
        Some(shares) => shares.iter().map(|&share| share > MOST_OUTSIDE).collect(),
        None => vec![false; surface.rows()],
    }
}

fn draw_contours(canvas: &mut Canvas, viewport: &Viewport, segments: &[[Xy; 2]]) {
    let runs: Vec<Vec<Point>> =
        segments.iter().map(|ends| ends.map(|(x, y)| viewport.at(x, y)).to_vec()).collect();
    canvas.polylines(&runs, CONTOUR_CASING);
    canvas.polylines(&runs, CONTOUR);
}
