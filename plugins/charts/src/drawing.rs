//! A drawing is what a chart makes of its table: panels, a caption, and the size that suits them.
//!
//! The user's settings, such as `width` and `title`, are applied to it afterwards, in `page`.

use pozzolan_sdk::Table;

use crate::figure::{COMFORTABLE_WIDTH, Legend, Panel, Proportion};

// These are the widths in millimetres of a journal's column, of one and a half, and of two.
pub const NARROW: f64 = 90.0;
pub const MEDIUM: f64 = 140.0;
pub const WIDE: f64 = 180.0;

/// A panel is usually this share of its width high. It was chosen by trial.
const USUAL_RATIO: f64 = 0.78;

// A panel of named rows is at least so many points high. Beyond the tall height its rows move closer, down to
// a share of their pitch. These were chosen by trial, so that many rows still fit on a page.
const LEAST_ROWS_HEIGHT: f64 = 30.0;
const TALL_ROWS_HEIGHT: f64 = 340.0;
const LEAST_PITCH_SHARE: f64 = 0.7;

pub struct Drawing {
    /// This says what the figure shows, as a paper's caption would.
    pub caption: String,
    pub panels: Vec<Panel>,
    /// These are the numbers behind the marks.
    pub plotted: Table,
    pub legend: Legend,
    /// The width is in millimetres, and holds unless the user gives another.
    pub width: f64,
    /// A row has at most so many panels.
    pub columns: usize,
    /// A row has fewer where they would be narrower than so many points.
    pub comfortable_width: f64,
    pub proportion: Proportion,
    /// These say how the data was reduced to fit. They stand under the figure, and in the run's notes.
    pub footnotes: Vec<String>,
}

impl Drawing {
    /// Starts with a width and a number of columns that suit so many panels of about equal sides.
    pub fn new(caption: &str, panels: Vec<Panel>, plotted: Table) -> Self {
        let columns = match panels.len() {
            0 | 1 => 1,
            2 | 4 => 2,
            3 | 5 | 6 | 9 => 3,
            _ => 4,
        };
        Self {
            caption: caption.into(),
            panels,
            plotted,
            legend: Legend::default(),
            width: if columns == 1 { NARROW } else { WIDE },
            columns,
            comfortable_width: COMFORTABLE_WIDTH,
            proportion: Proportion::Ratio(USUAL_RATIO),
            footnotes: Vec::new(),
        }
    }

    /// Sizes it for panels that have up to so many named rows, which lie about `pitch` points apart.
    pub fn size_for_rows(&mut self, rows: usize, pitch: f64) {
        self.width = if self.panels.len() == 1 { MEDIUM } else { WIDE };
        // Panels of a single row are narrow enough for three abreast, but four look better as a square.
        self.columns = if rows < 2 && self.panels.len() != 4 { 3 } else { 2 };
        let natural_height = rows as f64 * pitch;
        let greatest_height = (natural_height * LEAST_PITCH_SHARE).max(TALL_ROWS_HEIGHT);
        self.proportion = Proportion::Height(natural_height.clamp(LEAST_ROWS_HEIGHT, greatest_height));
    }
}
