//! A panel is one pair of axes with its marks, its heading and its caption. A figure has one or several.

use super::axis::Axis;
use super::axis_text::AxisText;
use super::canvas::{Anchor, Canvas};
use super::color_bar::ColorBar;
use super::geometry::{Point, Rect};
use super::mark::{Detail, Mark};
use super::scale::Viewport;
use super::text::TextBlock;
use super::theme::{PADDING, SMALL};

pub struct Panel {
    /// Where there are several panels, a letter is put before the heading.
    pub heading: String,
    /// These lines of small text stand between the heading and the plotting area.
    pub caption: Vec<String>,
    pub x: Axis,
    pub y: Axis,
    /// A bar that all panels have alike is drawn once in each row.
    pub color_bar: Option<ColorBar>,
    /// So many points are kept free above the plotting area and to its right, for marks that lie outside it.
    pub margin: f64,
    marks: Vec<Mark>,
}

/// This is all the text of a panel, set for one size.
pub(super) struct PanelText {
    pub heading: TextBlock,
    /// Whether the heading starts with the panel's letter.
    pub has_letter: bool,
    pub caption: TextBlock,
    pub x: AxisText,
    pub y: AxisText,
}

impl Panel {
    pub fn new(heading: &str, x: Axis, y: Axis) -> Self {
        Self {
            heading: heading.into(),
            caption: Vec::new(),
            x,
            y,
            color_bar: None,
            margin: 0.0,
            marks: Vec::new(),
        }
    }

    /// Puts a mark on top of the others, and widens the axes to show it.
    pub fn add(&mut self, mark: Mark) {
        let places = mark.places();
        self.x.include(places.iter().map(|&(x, _)| x));
        self.y.include(places.iter().map(|&(_, y)| y));
        self.marks.push(mark);
    }

    /// Puts a mark under the others. It does not widen the axes.
    pub fn add_behind(&mut self, mark: Mark) {
        self.marks.insert(0, mark);
    }

    /// Gives the same range to the axes that show the same quantity, so that the panels compare.
    pub fn share_ranges(panels: &mut [Self]) {
        share_ranges(panels.iter_mut().map(|panel| &mut panel.x).collect());
        share_ranges(panels.iter_mut().map(|panel| &mut panel.y).collect());
    }

    pub(super) fn has_notes(&self) -> bool {
        self.marks.iter().any(|mark| matches!(mark, Mark::Note(..)))
    }

    /// Widens the horizontal axis so that the notes fit in a plotting area of that width. One that would take
    /// over half of it is left out.
    pub(super) fn make_room_for_notes(&mut self, width: f64) {
        let [low, _] = self.x.reach();
        for mark in &self.marks {
            if let Mark::Note((x, _), text) = mark {
                let share = (SMALL.width(text) + 2.0 * PADDING) / width;
                if share < 0.5 {
                    self.x.include([low + (x - low) / (1.0 - share)]);
                }
            }
        }
    }

    /// Counts the markers in all its marks.
    pub(super) fn point_count(&self) -> usize {
        let mut count = 0;
        for mark in &self.marks {
            if let Mark::Points(points, _) = mark {
                count += points.len();
            }
        }
        count
    }

    /// Gives the number of corners of each of its lines.
    pub(super) fn line_lengths(&self) -> impl Iterator<Item = usize> {
        self.marks.iter().filter_map(|mark| match mark {
            Mark::Line(places, _) => Some(places.len()),
            _ => None,
        })
    }

    /// Draws all but the colour bar, with the plotting area at `area`.
    pub(super) fn draw(&self, canvas: &mut Canvas, text: &PanelText, area: Rect, detail: Detail) {
        let caption_top = area.top - self.margin - PADDING - text.caption.height();
        let heading_top = caption_top - text.heading.height();
        let heading_start = Point { x: area.left, y: heading_top };
        if text.has_letter {
            canvas.lettered_text(&text.heading, heading_start);
        } else {
            canvas.text(&text.heading, heading_start, Anchor::Start);
        }
        canvas.text(&text.caption, Point { x: area.left, y: caption_top }, Anchor::Start);

        let viewport = Viewport { area, x: self.x.horizontal_scale(area), y: self.y.vertical_scale(area) };
        text.x.draw_below(canvas, &viewport);
        text.y.draw_beside(canvas, &viewport);
        for mark in &self.marks {
            mark.draw(canvas, &viewport, detail);
        }
        if !(self.x.is_hidden() && self.y.is_hidden()) {
            canvas.frame(area);
        }
    }
}

fn share_ranges(mut axes: Vec<&mut Axis>) {
    for i in 0..axes.len() {
        for j in 0..axes.len() {
            let other = axes[j].clone();
            axes[i].share_range_of(&other);
        }
    }
}
