//! All figures take their colours, lines, fonts and distances from here, so that they look alike.
//!
//! Lengths are in points. The fonts have the sizes that journals ask for at the printed size.

use super::color::Color;
use super::style::{Fill, MarkerShape, Stroke};
use super::text::Font;

pub const POINTS_PER_MM: f64 = 72.0 / 25.4;
/// The width and the height of a sheet of A4.
pub const A4: [f64; 2] = [210.0 * POINTS_PER_MM, 297.0 * POINTS_PER_MM];

/// Text and axes have this colour, which is nearly black.
pub const INK: Color = Color(0x1a1a1a);
const MUTED: Color = Color(0x555555);
/// A mark is grey where its colour would show a value that is missing.
pub const MISSING: Color = Color(0xb4b4b4);
/// These are Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
pub const SERIES: [Color; 7] = [
    Color(0x0072b2),
    Color(0xe69f00),
    Color(0x009e73),
    Color(0xcc79a7),
    Color(0x56b4e9),
    Color(0xd55e00),
    Color(0x000000),
];

/// What is lowered, or lowers a prediction, is blue.
pub const LOWER: Color = SERIES[0];
/// What is raised, or raises a prediction, is red.
pub const HIGHER: Color = SERIES[5];

/// This draws a line to compare the marks with, such as zero or 1:1.
pub const REFERENCE: Stroke = Stroke { color: INK, width: 0.6, dashes: "3 2" };
/// This draws the axes and their ticks.
pub const FRAME: Stroke = Stroke::solid(INK, 0.5);
pub const GRID: Stroke = Stroke::solid(Color(0xebebeb), 0.4);
/// This draws lines that are only there to lead the eye.
pub const FAINT: Stroke = Stroke::solid(MISSING, 0.35);

/// All three typefaces have the widths that the layout measures with.
pub(super) const FONT_FAMILY: &str = "Helvetica, Arial, 'Liberation Sans', sans-serif";
pub const TITLE: Font = Font { size: 10.0, bold: true, color: INK };
pub const HEADING: Font = Font { size: 8.0, bold: true, color: INK };
pub const LABEL: Font = Font { size: 8.0, bold: false, color: INK };
pub const SMALL: Font = Font { size: 7.0, bold: false, color: INK };
pub const FOOTNOTE: Font = Font { size: 7.0, bold: false, color: MUTED };

pub const TICK_LENGTH: f64 = 2.5;
/// This much room lies between a text and what it labels.
pub const PADDING: f64 = 2.5;
/// This much room lies between panels, and between the entries of a legend.
pub(super) const GAP: f64 = 9.0;
/// This much room lies around the whole figure.
pub const MARGIN: f64 = 4.0;

const SERIES_SHAPES: [MarkerShape; SERIES.len()] = [
    MarkerShape::Circle,
    MarkerShape::Square,
    MarkerShape::Triangle,
    MarkerShape::Diamond,
    MarkerShape::HangingTriangle,
    MarkerShape::Plus,
    MarkerShape::Hourglass,
];
const SERIES_DASHES: [&str; SERIES.len()] =
    ["", "4 2", "1 1.5", "5 1.5 1 1.5", "9 2.5", "4 1.2 1 1.2 1 1.2", "2 3.5"];
const SERIES_HATCHINGS: [&[f64]; SERIES.len()] =
    [&[], &[-1.0], &[1.0], &[-1.0, 1.0], &[0.0], &[-3.0], &[-3.0, 3.0]];

/// This is the look of one of several series. Its shape, dashes and hatching tell it apart in grey too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SeriesStyle {
    pub color: Color,
    pub shape: MarkerShape,
    pub stroke: Stroke,
    pub fill: Fill,
}

impl SeriesStyle {
    /// So many series can be told apart in colour.
    pub const COUNT: usize = 4 * SERIES.len();

    /// Each time that the colours start again, the shapes and the patterns are paired with others.
    pub fn nth(index: usize) -> Self {
        let shifted = |steps: usize| (index + steps * (index / SERIES.len())) % SERIES.len();
        let color = SERIES[shifted(0)];
        Self {
            color,
            shape: SERIES_SHAPES[shifted(2)],
            stroke: Stroke { color, width: 1.0, dashes: SERIES_DASHES[shifted(1)] },
            fill: Fill { color, hatching: SERIES_HATCHINGS[shifted(1)] },
        }
    }
}
