//! The one look of all figures. Sizes are those that journals ask for at the printed size.

use crate::{Color, Stroke};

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

/// A line to compare the marks with, such as zero or 1:1.
pub const REFERENCE: Stroke = Stroke { color: INK, width: 0.6, dashed: true };
pub(crate) const FRAME: Stroke = Stroke { color: INK, width: 0.5, dashed: false };
pub(crate) const GRID: Stroke = Stroke { color: Color(0xebebeb), width: 0.4, dashed: false };

/// All three have the widths that the layout measures with.
pub(crate) const FAMILY: &str = "Helvetica, Arial, 'Liberation Sans', sans-serif";
pub(crate) const TITLE: Font = Font { size: 10.0, bold: true, color: INK };
pub(crate) const HEADING: Font = Font { size: 8.0, bold: true, color: INK };
pub(crate) const LABEL: Font = Font { size: 8.0, bold: false, color: INK };
pub(crate) const SMALL: Font = Font { size: 7.0, bold: false, color: INK };
pub(crate) const FOOTNOTE: Font = Font { size: 7.0, bold: false, color: MUTED };

/// The length of a tick.
pub(crate) const TICK: f64 = 2.5;
/// Between a text and what it labels.
pub(crate) const PAD: f64 = 2.5;
/// Between panels.
pub(crate) const GAP: f64 = 9.0;
/// Around the whole figure.
pub(crate) const MARGIN: f64 = 4.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Font {
    pub size: f64,
    pub bold: bool,
    pub color: Color,
}
