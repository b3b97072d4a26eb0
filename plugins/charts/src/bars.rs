//! These are the pieces of the charts that have a named row for each thing: the axis of names, the bars with
//! their values beside them, and the boxes with whiskers.

use pozzolan_sdk::{Error, Result};

use crate::error_bars;
use crate::figure::theme::{INK, SERIES};
use crate::figure::{Axis, Color, Fill, Mark, Panel, Stroke, drawable, number};

/// More rows than this would fill more than a poster.
pub const MOST_ROWS: usize = 200;

/// Rows lie 1 apart, and a box plot that has its row to itself is this thick.
pub const BOX_THICKNESS: f64 = 0.55;
/// The colour of a box lies this share of the way to white, so that the median shows on it.
const BOX_PALENESS: f64 = 0.55;

pub const WHISKER: Stroke = Stroke::solid(INK, 0.6);
const MEDIAN: Stroke = Stroke::solid(INK, 1.2);
/// This lies under an error bar, so that it also shows on a dark bar.
const ERROR_CASING: Stroke = Stroke::solid(Color::WHITE, 1.7);

/// Makes a vertical axis with a row for each name. Row `i` lies at `y = i`.
pub fn row_axis(names: Vec<String>) -> Result<Axis> {
    if names.len() > MOST_ROWS {
        let message = format!("the figure would have {} rows, and at most {MOST_ROWS} fit", names.len());
        return Err(Error::new(message).help("group or filter the table first"));
    }
    Ok(Axis::names("", names))
}

/// This is a horizontal bar from zero, with its value as text beside it.
pub struct ValueBar {
    pub value: f64,
    /// An error bar reaches this far either way, unless it is NaN.
    pub error: f64,
    pub y: f64,
    pub thickness: f64,
    pub fill: Fill,
    /// These follow the value, as those of Tukey's test do.
    pub letters: Option<String>,
}

impl ValueBar {
    /// A missing value leaves its row empty.
    pub fn add_to(self, panel: &mut Panel) {
        let Self { value, error, y, thickness, fill, letters } = self;
        if !drawable(value) {
            return;
        }
        panel.add(Mark::filled_bar(0.0, value, y, thickness, fill));
        if drawable(error) {
            for stroke in [ERROR_CASING, error_bars::STROKE] {
                panel.add(Mark::ErrorBar([(value - error, y), (value + error, y)], stroke));
            }
        }
        let right_end = value.max(value + error).max(0.0);
        let letters = letters.map(|letters| format!(" {letters}")).unwrap_or_default();
        panel.add(Mark::Note((right_end, y), number::significant(value, 3) + &letters));
    }
}

pub fn box_color() -> Color {
    SERIES[0].towards(Color::WHITE, BOX_PALENESS)
}

/// These are the five numbers of a box plot.
#[derive(Clone, Copy)]
pub struct BoxPlot {
    pub lower_whisker: f64,
    pub lower_quartile: f64,
    pub median: f64,
    pub upper_quartile: f64,
    pub upper_whisker: f64,
}

impl BoxPlot {
    /// Draws it lying in the row at `y`.
    pub fn add_to(self, panel: &mut Panel, y: f64, thickness: f64, color: Color) {
        let left = self.lower_quartile;
        let right = self.upper_quartile;
        let half = thickness / 2.0;
        let crossbar = |x: f64, reach: f64| vec![(x, y - reach), (x, y + reach)];
        let outline =
            vec![(left, y - half), (right, y - half), (right, y + half), (left, y + half), (left, y - half)];

        panel.add(Mark::Line(vec![(self.lower_whisker, y), (self.upper_whisker, y)], WHISKER));
        panel.add(Mark::bar(left, right, y, thickness, color));
        panel.add(Mark::Line(outline, WHISKER));
        panel.add(Mark::Line(crossbar(self.lower_whisker, half / 2.0), WHISKER));
        panel.add(Mark::Line(crossbar(self.upper_whisker, half / 2.0), WHISKER));
        panel.add(Mark::Line(crossbar(self.median, half), MEDIAN));
    }
}
