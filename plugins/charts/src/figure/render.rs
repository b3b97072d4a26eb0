//! A figure puts a title, a legend, a grid of panels and footnotes under each other, and draws them as SVG.
//!
//! It also decides how much of the data is drawn, and says so in a footnote where that is not all.

use std::fmt;

use super::canvas::{Anchor, Canvas};
use super::geometry::{Point, Rect};
use super::grid::{Grid, GridRequest, Proportion};
use super::legend::Legend;
use super::mark::Detail;
use super::panel::Panel;
use super::text::TextBlock;
use super::theme::{FOOTNOTE, GAP, MARGIN, PADDING, TITLE};

// These limits were chosen by trial. Larger ones keep more detail, most of which other marks would hide, and
// make a larger file.
const MOST_POINTS: usize = 10_000;
/// A figure that has more than [`MOST_POINTS`] is thinned to so many.
const THINNED_POINTS: usize = 5_000;
/// All lines together may have so many corners.
const MOST_CORNERS: usize = 16_000;
/// Each line may have so many corners, however many lines there are.
const FEWEST_CORNERS_PER_LINE: usize = 100;

const MOST_TITLE_LINES: usize = 3;
const MOST_FOOTNOTE_LINES: usize = 12;
/// This lies between the panels and the title or the footnotes.
const TEXT_GAP: f64 = 2.0 * PADDING;

/// All its lengths are in points.
pub struct Figure {
    /// The title is printed above the panels, unless it is empty.
    pub title: String,
    /// Screen readers call the picture by this where it has no title.
    pub description: String,
    pub width: f64,
    /// Without a height, the figure is as high as its panels ask.
    pub height: Option<f64>,
    /// A row has at most so many panels. With a given height, it has the number that makes them largest.
    pub columns: usize,
    /// A row has fewer where they would be narrower than this.
    pub comfortable_width: f64,
    pub proportion: Proportion,
    pub panels: Vec<Panel>,
    /// Whether the axes that show one quantity have one range.
    pub shares_axes: bool,
    /// Whether several panels are lettered.
    pub has_letters: bool,
    pub legend: Legend,
    /// These sentences are printed below the panels.
    pub footnotes: Vec<String>,
}

/// The panels and their text do not fit in the figure's size.
#[derive(Debug)]
pub struct TooSmall;

impl fmt::Display for TooSmall {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("the figure is too small for its panels and their labels")
    }
}

impl std::error::Error for TooSmall {}

impl Figure {
    /// Gives its footnotes, followed by what it says of itself where it has to be thinned.
    pub fn all_footnotes(&self) -> Vec<String> {
        let mut footnotes = self.footnotes.clone();
        let points = self.point_count();
        if points > MOST_POINTS {
            footnotes
                .push(format!("Of {points} points, one is drawn for each group that lies close together."));
        }
        let corners_per_line = self.corners_per_line();
        if self.panels.iter().flat_map(Panel::line_lengths).any(|length| length > corners_per_line) {
            footnotes
                .push("Long lines are drawn with fewer points and cycles, and keep their extremes.".into());
        }
        footnotes
    }

    fn point_count(&self) -> usize {
        self.panels.iter().map(Panel::point_count).sum()
    }

    fn share_of_points(&self) -> f64 {
        let points = self.point_count();
        if points > MOST_POINTS { THINNED_POINTS as f64 / points as f64 } else { 1.0 }
    }

    /// The lines share the corners equally, and none gets more than half of them.
    fn corners_per_line(&self) -> usize {
        let lines = self.panels.iter().flat_map(Panel::line_lengths).count();
        (MOST_CORNERS / lines.max(2)).max(FEWEST_CORNERS_PER_LINE)
    }

    fn inner_width(&self) -> f64 {
        self.width - 2.0 * MARGIN
    }

    pub fn svg(mut self) -> Result<String, TooSmall> {
        let inner_width = self.inner_width();
        let title = TITLE.wrap(&self.title, inner_width, MOST_TITLE_LINES);
        let footnotes = FOOTNOTE.wrap(&self.all_footnotes().join(" "), inner_width, MOST_FOOTNOTE_LINES);
        let legend_top = MARGIN + height_with_gap(&title);
        let above_grid = legend_top + self.legend.height(inner_width);
        let below_grid = height_with_gap(&footnotes) + MARGIN;

        let height = self.height.map(|height| height - above_grid - below_grid);
        let mut grid = self.grid(height)?;
        if self.panels.iter().any(Panel::has_notes) {
            for panel in &mut self.panels {
                panel.make_room_for_notes(grid.plot.width);
            }
            grid = self.grid(height)?;
        }
        let used_height = grid.height();
        let room = height.unwrap_or(used_height);

        let name = if self.title.is_empty() { &self.description } else { &self.title };
        let mut canvas = Canvas::new(self.width, above_grid + room + below_grid, name);
        canvas.text(&title, Point { x: MARGIN, y: MARGIN }, Anchor::Start);
        self.legend.draw(&mut canvas, Point { x: MARGIN, y: legend_top }, inner_width);
        canvas.text(&footnotes, Point { x: MARGIN, y: above_grid + room + TEXT_GAP }, Anchor::Start);
        self.draw_panels(&mut canvas, &grid, above_grid + (room - used_height) / 2.0);
        Ok(canvas.finish())
    }

    /// Arranges the panels, all rows together in that height if there is one.
    fn grid(&mut self, height: Option<f64>) -> Result<Grid, TooSmall> {
        if self.shares_axes {
            Panel::share_ranges(&mut self.panels);
        }
        let request = GridRequest {
            panels: &self.panels,
            has_letters: self.has_letters,
            comfortable_width: self.comfortable_width,
            proportion: self.proportion,
            figure_width: self.width,
            height,
        };
        request.best_grid(self.columns).ok_or(TooSmall)
    }

    /// Draws the panels row by row, centred between the margins.
    fn draw_panels(&self, canvas: &mut Canvas, grid: &Grid, grid_top: f64) {
        let used_width = grid.columns as f64 * column_pitch(grid) - GAP + grid.insets.row_end;
        let first_left = MARGIN + (self.inner_width() - used_width) / 2.0 + grid.insets.left;
        let first_top = grid_top + grid.insets.top;
        let share_of_points = self.share_of_points();
        let corners_per_line = self.corners_per_line();
        for (i, (panel, text)) in self.panels.iter().zip(&grid.texts).enumerate() {
            let row = i / grid.columns;
            let column = i % grid.columns;
            let area = Rect {
                left: first_left + column as f64 * column_pitch(grid),
                top: first_top + row as f64 * grid.row_pitch(),
                width: grid.plot.width,
                height: grid.plot.height,
            };
            let detail = Detail { share_of_points, points_in_panel: panel.point_count(), corners_per_line };
            panel.draw(canvas, text, area, detail);

            let ends_row = column + 1 == grid.columns || i + 1 == self.panels.len();
            if let Some(color_bar) = &panel.color_bar
                && (ends_row || !grid.shares_color_bar)
            {
                color_bar.draw(canvas, Rect { width: area.width + panel.margin, ..area });
            }
        }
    }
}

/// Gives the distance from one panel's left edge to that of the next.
fn column_pitch(grid: &Grid) -> f64 {
    grid.insets.left + grid.plot.width + grid.insets.right + GAP
}

fn height_with_gap(block: &TextBlock) -> f64 {
    if block.lines.is_empty() { 0.0 } else { block.height() + TEXT_GAP }
}
