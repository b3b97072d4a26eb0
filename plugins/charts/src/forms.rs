//! Panels and marks that several kinds of figure are made of.

use crate::figure::theme::SMALL;
use crate::figure::{Anchor, Color};

use crate::chart::prelude::*;
use crate::page;

/// More rows than this would fill more than a poster.
pub const MOST_ROWS: usize = 200;

/// A vertical axis with a row for each name.
pub fn rows(names: Vec<String>) -> Result<Axis> {
    if names.len() > MOST_ROWS {
        let error =
            Error::new(format!("the figure would have {} rows, and at most {MOST_ROWS} fit", names.len()));
        return Err(error.help("group or filter the table first"));
    }
    Ok(Axis::names("", names))
}

/// A level bar from zero, with its error either way if that is known, and its value as text.
pub fn bar(panel: &mut Panel, (value, error): (f64, f64), y: f64, thickness: f64, color: Color) {
    if !drawable(value) {
        return;
    }
    panel.add(Mark::bar(0.0, value, y, thickness, color));
    if drawable(error) {
        panel.add(Mark::Line(vec![(value - error, y), (value + error, y)], Stroke::solid(INK, 0.7)));
    }
    let end = value.max(value + error).max(0.0);
    panel.add(Mark::Note((end, y), number::significant(value, 3)));
}

/// Widens a panel to the right, for the notes beside its bars.
pub fn make_room_for_notes(panel: &mut Panel) {
    let [low, high] = panel.x.reach();
    panel.x.include([high + 0.15 * (high - low)]);
}

/// A level box from the second to the fourth of five numbers, with a line at the third and whiskers to the ends.
pub fn whiskered(
    panel: &mut Panel,
    [least, low, middle, high, most]: [f64; 5],
    y: f64,
    thickness: f64,
    color: Color,
) {
    let (ink, reach) = (Stroke::solid(INK, 0.6), thickness / 2.0);
    let across = |x: f64, reach: f64| vec![(x, y - reach), (x, y + reach)];
    panel.add(Mark::Line(vec![(least, y), (most, y)], ink));
    panel.add(Mark::bar(low, high, y, thickness, color));
    let outline = [(low, -1.0), (high, -1.0), (high, 1.0), (low, 1.0), (low, -1.0)];
    panel.add(Mark::Line(outline.map(|(x, side)| (x, y + side * reach)).into(), ink));
    [least, most].into_iter().for_each(|end| panel.add(Mark::Line(across(end, reach / 2.0), ink)));
    panel.add(Mark::Line(across(middle, reach), Stroke::solid(INK, 1.2)));
}

/// A square of coloured cells, in each of which its value is printed if all of them fit.
pub fn heat_map(
    heading: &str,
    names: Vec<String>,
    values: Vec<Vec<f64>>,
    bar: ColorBar,
    text: fn(f64) -> String,
) -> Result<Panel> {
    let mut panel = Panel::new(heading, Axis::names("", names.clone()).tight(), rows(names)?.tight());
    let cells = values
        .iter()
        .zip(0..)
        .flat_map(|(row, y)| row.iter().zip(0..).map(move |(value, x)| (f64::from(x), f64::from(y), *value)));
    let cells: Vec<_> =
        cells.map(|(x, y, value)| (x, y, bar.color(value), drawable(value).then(|| text(value)))).collect();
    panel.add(Mark::Tiles(
        cells.iter().map(|&(x, y, color, _)| ((x - 0.5, y - 0.5), (x + 0.5, y + 0.5), color)).collect(),
    ));
    panel.add(Mark::drawn(move |canvas, frame| {
        let room = frame.x.at(1.0) - frame.x.at(0.0) - 1.5;
        let texts =
            || cells.iter().filter_map(|(x, y, color, text)| Some((frame.at(*x, *y), color, text.as_ref()?)));
        if texts().all(|(.., text)| SMALL.width(text) <= room) {
            for (at, color, text) in texts() {
                let font = crate::figure::theme::Font {
                    color: if color.is_dark() { Color::WHITE } else { INK },
                    ..SMALL
                };
                canvas.label(&font.line(text), at, Anchor::Middle);
            }
        }
    }));
    panel.bar = Some(bar);
    Ok(panel)
}

/// Lays out heat maps that have up to so many names on a side.
pub fn in_squares(drawing: Drawing, names: usize) -> Drawing {
    let width = match (drawing.panels.len(), names) {
        (1, ..=4) => page::NARROW,
        (1, ..=12) => page::MEDIUM,
        _ => page::WIDE.max(names as f64 * 3.0 + 62.0),
    };
    Drawing { width, columns: if names > 6 { 1 } else { 2 }, proportion: Proportion::Square, ..drawing }
}
