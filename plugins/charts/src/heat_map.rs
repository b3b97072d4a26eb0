//! A heat map shows a value for each pair of names as a square of coloured cells.
//!
//! The values are also printed in the cells, but only if all of them fit. Otherwise the negative ones get a
//! sign, since their colour does not show that in grey.

use pozzolan_sdk::Result;

use crate::bars;
use crate::drawing::{Drawing, MEDIUM, NARROW, WIDE};
use crate::figure::theme::{INK, SMALL};
use crate::figure::{
    Anchor, Axis, Canvas, Color, ColorBar, Fill, Font, Mark, Panel, Proportion, Tile, Viewport, drawable,
};

const MINUS: &str = "−";
/// A value must be so many points narrower than its cell.
const CELL_PADDING: f64 = 1.5;

// A large map gets so many millimetres for each name, and so many for its labels and its colour bar. Both
// were chosen by trial. With less, the names collide and the figure is refused.
const WIDTH_PER_NAME: f64 = 3.0;
const WIDTH_OF_LABELS: f64 = 62.0;

/// Two maps stand side by side only if they have at most so many names.
const MOST_NAMES_SIDE_BY_SIDE: usize = 6;

pub struct HeatMap {
    /// These name both the rows and the columns.
    pub names: Vec<String>,
    /// The values are listed row by row. A missing one is grey, and hatched.
    pub values: Vec<Vec<f64>>,
    pub color_bar: ColorBar,
    /// This writes the text of the cell in a row and a column, given its value.
    pub format: Box<dyn Fn([usize; 2], f64) -> String>,
}

struct CellText {
    x: f64,
    y: f64,
    text: String,
    color: Color,
}

impl HeatMap {
    pub fn panel(self, heading: &str) -> Result<Panel> {
        let mut tiles = Vec::new();
        let mut texts = Vec::new();
        let mut gaps = Vec::new();
        for (row, values) in self.values.iter().enumerate() {
            for (column, &value) in values.iter().enumerate() {
                let x = column as f64;
                let y = row as f64;
                let fill = self.color_bar.color(value);
                tiles.push(Tile { from: (x - 0.5, y - 0.5), to: (x + 0.5, y + 0.5), color: fill });
                if drawable(value) {
                    let color = if fill.is_dark() { Color::WHITE } else { INK };
                    texts.push(CellText { x, y, text: (self.format)([row, column], value), color });
                } else {
                    gaps.push(Mark::filled_bar(
                        x - 0.5,
                        x + 0.5,
                        y,
                        1.0,
                        Fill { color: fill, hatching: &[-1.0] },
                    ));
                }
            }
        }
        let x_axis = Axis::names("", self.names.clone()).tight();
        let y_axis = bars::row_axis(self.names)?.tight();
        let mut panel = Panel::new(heading, x_axis, y_axis);
        panel.add(Mark::Tiles(tiles));
        for gap in gaps {
            panel.add(gap);
        }
        panel.add(Mark::custom(move |canvas, viewport| draw_texts(canvas, viewport, &texts)));
        panel.color_bar = Some(self.color_bar);
        Ok(panel)
    }
}

fn draw_texts(canvas: &mut Canvas, viewport: &Viewport, cells: &[CellText]) {
    let room = viewport.x.pitch() - CELL_PADDING;
    let all_fit = cells.iter().all(|cell| SMALL.width(&cell.text) <= room);
    for cell in cells.iter().filter(|cell| all_fit || cell.text.starts_with(MINUS)) {
        let font = Font { color: cell.color, ..SMALL };
        canvas.label(
            &font.line(if all_fit { &cell.text } else { MINUS }),
            viewport.at(cell.x, cell.y),
            Anchor::Middle,
        );
    }
}

/// Sizes a drawing of heat maps that have up to so many names on a side.
pub fn size_for_names(drawing: &mut Drawing, names: usize) {
    drawing.width = match (drawing.panels.len(), names) {
        (1, ..=4) => NARROW,
        (1, ..=12) => MEDIUM,
        _ => WIDE.max(names as f64 * WIDTH_PER_NAME + WIDTH_OF_LABELS),
    };
    drawing.columns = if names > MOST_NAMES_SIDE_BY_SIDE { 1 } else { 2 };
    drawing.proportion = Proportion::Square;
}
