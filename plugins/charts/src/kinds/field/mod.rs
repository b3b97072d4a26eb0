//! `chart.field` draws a field of displacements or strains as a coloured map, to scale.
//!
//! A field can have far more points than an SVG should hold, so each map is a PNG inside the figure.

mod cracks;
mod frames;
mod photos;
mod pictures;
mod to_scale;

use pozzolan_fields::FieldQuantity;
use pozzolan_sdk::setting::Quantity;
use pozzolan_sdk::{Host, Parts};

pub use self::cracks::Cracks;
use self::pictures::{Picture, position_columns};
use self::to_scale::size_to_scale;
use crate::distribution;
use crate::prelude::*;

/// All panels' maps together have so many pixels, and so do their photos. The number was chosen by trial:
/// more give a sharper picture and a larger file.
const PIXELS: f64 = 500_000.0;
/// A map has this opacity, out of 255, where a photo shows through it.
const OPACITY_OVER_PHOTO: u8 = 180;

/// The colour scale leaves out one value in so many at each end, and so goes from the 1st percentile to the
/// 99th.
const COLOR_TAIL: usize = 100;
/// A field gets colours for both signs if it reaches at least this share as far to its shorter side of zero
/// as to its longer one. It was chosen by trial: with less, noise below zero would take half of the colours.
const LEAST_SHORTER_SIDE: f64 = 0.25;

const CRACK: Stroke = Stroke::solid(INK, 0.45);
/// This lies under a crack, so that it shows on dark colours too.
const CRACK_HALO: Stroke = Stroke::solid(Color::WHITE, 0.9);

/// Draws a field as a coloured map to scale, with a panel for each frame, over its photo if that is
/// connected.
///
/// Lost points are left blank. Panels share one colour scale, which ends at the 1st and 99th percentile
/// unless `range` is set. Of more than 12 frames, only each specimen's last is drawn, for up to 48:
/// `table.filter` chooses others. The map is a picture inside the figure, while all text and lines stay
/// sharp.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Field {
    /// The column that gives the colour. The default is `e1`, or else `exx`, or else `v`.
    value: Option<ColumnName>,
    /// The values at the two ends of the colour scale, such as `[0, 0.002]` or `[0, 2 ‰]`.
    range: Option<[Quantity; 2]>,
}

impl Chart for Field {
    const NAME: &str = "chart.field";
    const INPUTS: &[Port] = &[
        Port::table("data", "A field, from `dic.read`, `dic.correlate` or `dic.strain`."),
        Port::table(
            "photo",
            "The reference of `dic.correlate` to draw it over, or its images to draw it deformed.",
        )
        .optional(),
        Port::table("cracks", "The `paths` of `dic.cracks`, to draw on it.").optional(),
    ];
    const EXAMPLE: &str =
        "uses: chart.field\nin: { data: strains, photo: reference }\nwith: { value: exx, range: [0, 0.01] }";
    const EXAMPLE_RESULT: &str = "caption\nThe field of exx.";

    fn check(&self, check: &mut Check) {
        let layout = check.layout.clone();
        check.require_output_of("`dic.read` or `dic.correlate`", &position_columns(&layout));
        match self.value_column(&check.layout) {
            Ok(column) => {
                check.plan.check(at!("range"), self.given_span(&check.layout, &column));
            }
            Err(error) if self.value.is_some() => check.plan.problem(at!("value"), error),
            Err(error) => check.problem(error),
        }
    }

    fn gather(&self, data: Parts, host: Host) -> Result<Table> {
        frames::gather(data, host)
    }

    fn draw(&self, data: &Part, task: &Task) -> Result<Drawing> {
        let layout = data.table.layout();
        let value_column = self.value_column(&layout)?;
        let labels = frames::label_columns(&layout);
        let labels: Vec<&str> = labels.iter().map(String::as_str).collect();
        let [x, y] = position_columns(&layout);
        let parts = data.complete_rows(&[x, y])?.panels(&labels, &[])?;
        let cracks = crack_paths(task, data, &labels)?;
        let color_bar = self.color_bar(data, &parts, &value_column)?;
        let pixels = PIXELS / parts.len() as f64;
        let backdrops = match task.optional::<Parts>("photo")? {
            Some(photos) => photos::choose(photos, &parts)?,
            None => Vec::new(),
        };
        let opacity = if backdrops.is_empty() { u8::MAX } else { OPACITY_OVER_PHOTO };

        let mut panels = Vec::new();
        let mut legend = Legend::default();
        let mut plotted = Vec::new();
        for (position, part) in parts.iter().enumerate() {
            let x_axis = Axis::numbers(part.label(x)?).tight();
            let y_axis = Axis::numbers(part.label(y)?).tight();
            let mut panel = Panel::new(&part.heading, x_axis, y_axis);
            let backdrop = backdrops.get(position);
            if let Some(backdrop) = backdrop {
                Picture::of_photo(&backdrop.photo, &layout, pixels)?.add_to(&mut panel);
            }
            let is_under_load = backdrop.is_some_and(|backdrop| backdrop.is_own) && photos::has_moved(part);
            let moved = if is_under_load { Some(photos::moved(part)?) } else { None };
            Picture::of_field(moved.as_ref().unwrap_or(part), &value_column, &color_bar, opacity, pixels)?
                .add_to(&mut panel);
            for crack in &cracks {
                if labels.iter().all(|label| crack.common_text(label) == part.common_text(label)) {
                    let path_layout = crack.table.layout();
                    let [path_x, path_y] = position_columns(&path_layout);
                    let mut path = crack.pairs(path_x, path_y)?;
                    if is_under_load {
                        path = photos::moved_places(part, path)?;
                    }
                    panel.add(Mark::Line(path.clone(), CRACK_HALO));
                    panel.add(Mark::Line(path, CRACK));
                    legend.add("crack", Swatch::Line(CRACK));
                }
            }
            panel.color_bar = Some(color_bar.clone());
            panels.push(panel);
            plotted.push(part.plotted(&[&labels[..], &[x, y, &value_column]].concat())?);
        }

        let caption = format!("The field of {}.", data.printed(&value_column));
        let plotted = Table::concat(plotted[0].batch().schema_ref(), &plotted)?;
        let mut drawing = Drawing { legend, ..Drawing::new(&caption, panels, plotted) };
        size_to_scale(&mut drawing);
        Ok(drawing)
    }
}

impl Field {
    /// Gives the name of the column that gives the colour.
    fn value_column(&self, layout: &Layout) -> Result<String> {
        let strain = FieldQuantity::E1.find(layout).or(FieldQuantity::Exx.find(layout));
        let usual = strain.map_or(FieldQuantity::V.name_in(layout), |column| &column.name);
        Ok(layout.number(self.value.as_deref().unwrap_or(usual))?.name.clone())
    }

    /// Gives the `range`, if it is set, in the unit of the column that gives the colour.
    fn given_span(&self, layout: &Layout, value_column: &str) -> Result<Option<Span>> {
        let Some([low, high]) = &self.range else { return Ok(None) };
        let column = layout.column(value_column)?;
        let low = low.in_unit_of(column)?;
        let high = high.in_unit_of(column)?;
        if low >= high {
            bail!("a range goes from low to high");
        }
        Ok(Some(Span::of([low, high])))
    }

    /// Makes the one colour scale of all panels. For a field of both signs, it has grey at zero.
    fn color_bar(&self, data: &Part, parts: &[Part], value_column: &str) -> Result<ColorBar> {
        let label = data.label(value_column)?;
        if let Some(span) = self.given_span(&data.table.layout(), value_column)? {
            return Ok(ColorBar::numbers(label, span, Ramp::Rising));
        }
        let mut values = Vec::new();
        for part in parts {
            values.extend(part.numbers(value_column)?);
        }
        let span = distribution::span_without_tails(&values, COLOR_TAIL);
        let shorter_side = span.low().abs().min(span.high());
        let longer_side = span.low().abs().max(span.high());
        if span.low() < 0.0 && shorter_side > LEAST_SHORTER_SIDE * longer_side {
            Ok(ColorBar::numbers(label, Span::of([-longer_side, longer_side]), Ramp::Signed))
        } else {
            Ok(ColorBar::numbers(label, span, Ramp::Rising))
        }
    }
}

/// Gives a part for each branch of each crack in each frame, if any cracks are connected.
fn crack_paths<'a>(task: &Task, data: &Part<'a>, frame_labels: &[&str]) -> Result<Vec<Part<'a>>> {
    let Some(paths) = task.optional::<Table>("cracks")? else { return Ok(Vec::new()) };
    let by: Vec<String> = frame_labels.iter().chain(&["crack", "branch"]).map(ToString::to_string).collect();
    data.with_table(paths).split(&by)
}
