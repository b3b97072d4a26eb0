//! The one look of all figures. Sizes are those that journals ask for at the printed size.

use crate::figure::{Color, Shape, Stroke};

/// Points in a millimetre.
pub const MM: f64 = 72.0 / 25.4;

pub const INK: Color = Color(0x1a1a1a);
pub const MUTED: Color = Color(0x555555);
/// For a mark whose colour would show a value that is missing.
pub const MISSING: Color = Color(0xb4b4b4);
/// Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
pub const SERIES: [Color; 7] = [
    Color(0x0072b2),
    Color(0xe69f00),
    Color(0x009e73),
    Color(0xcc79a7),
    Color(0x56b4e9),
    Color(0xd55e00),
    Color(0x000000),
];

/// For what lowers a prediction, and what raises it.
pub const LOWER: Color = SERIES[0];
pub const HIGHER: Color = SERIES[5];

/// A line to compare the marks with, such as zero or 1:1.
pub const REFERENCE: Stroke = Stroke { color: INK, width: 0.6, dashes: "3 2" };
pub const FRAME: Stroke = Stroke::solid(INK, 0.5);
pub const GRID: Stroke = Stroke::solid(Color(0xebebeb), 0.4);
/// For lines that are only there to lead the eye.
pub const FAINT: Stroke = Stroke::solid(MISSING, 0.35);

/// The look of one of several series. Past the colours, shapes and dashes tell them apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Style {
    pub color: Color,
    pub shape: Shape,
    pub stroke: Stroke,
}

impl Style {
    /// So many can be told apart.
    pub const COUNT: usize = 4 * SERIES.len();

    pub fn of(series: usize) -> Self {
        let color = SERIES[series % SERIES.len()];
        let shape = [Shape::Circle, Shape::Square, Shape::Triangle, Shape::Diamond][series % 4];
        let dashes = ["", "4 2", "1 1.5", "5 1.5 1 1.5"][series / SERIES.len() % 4];
        Self { color, shape, stroke: Stroke { color, width: 1.0, dashes } }
    }
}

/// All three have the widths that the layout measures with.
pub(crate) const FAMILY: &str = "Helvetica, Arial, 'Liberation Sans', sans-serif";
pub(crate) const TITLE: Font = Font { size: 10.0, bold: true, color: INK };
pub(crate) const HEADING: Font = Font { size: 8.0, bold: true, color: INK };
pub const LABEL: Font = Font { size: 8.0, bold: false, color: INK };
pub const SMALL: Font = Font { size: 7.0, bold: false, color: INK };
pub const FOOTNOTE: Font = Font { size: 7.0, bold: false, color: MUTED };

/// The length of a tick.
pub const TICK: f64 = 2.5;
/// Between a text and what it labels.
pub const PAD: f64 = 2.5;
/// Between panels.
pub(crate) const GAP: f64 = 9.0;
/// Around the whole figure.
pub(crate) const MARGIN: f64 = 4.0;

#[derive(Clone, Copy, Debug)]
pub struct Font {
    pub size: f64,
    pub bold: bool,
    pub color: Color,
}
