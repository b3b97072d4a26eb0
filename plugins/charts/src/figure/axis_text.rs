//! The text of an axis, once it is set for one length, says how much room it needs and draws itself.

use super::canvas::{Anchor, Canvas, UPWARDS};
use super::geometry::Point;
use super::scale::Viewport;
use super::text::TextBlock;
use super::theme::{FRAME, GRID, PADDING, TICK_LENGTH};

/// The labels of two ticks must be at least so many points apart.
const LEAST_GAP: f64 = 1.0;
/// Horizontal text starts so many points under its tick. Its line already has some room above the letters.
const GAP_UNDER_TICK: f64 = 1.0;
/// Upright text counts as so many points narrower than its font's size, which the letters do not fill.
const UNFILLED_SIZE: f64 = 1.0;

pub struct TickText {
    /// The tick lies this share of the way along the axis.
    pub share: f64,
    pub block: TextBlock,
}

pub struct AxisText {
    pub label: TextBlock,
    pub ticks: Vec<TickText>,
    /// If this is set, the ticks' text under a panel reads upwards.
    pub is_upright: bool,
    pub has_names: bool,
    pub length: f64,
}

impl AxisText {
    /// Gives the height that a horizontal axis needs under its panel.
    pub fn room_below(&self) -> f64 {
        if self.is_upright { self.room(TextBlock::width) } else { self.room(TextBlock::height) }
    }

    /// Gives the width that a vertical axis needs to the left of its panel.
    pub fn room_beside(&self) -> f64 {
        self.room(TextBlock::width) + self.label.subscript_depth()
    }

    /// `depth` measures how far a tick's text reaches away from the panel.
    fn room(&self, depth: fn(&TextBlock) -> f64) -> f64 {
        let depths = self.ticks.iter().map(|tick| TICK_LENGTH + PADDING + depth(&tick.block));
        let for_ticks = depths.fold(0.0, f64::max);
        let for_label = if self.label.lines.is_empty() { 0.0 } else { PADDING + self.label.height() };
        for_ticks + for_label
    }

    /// Gives the room that a tick's text takes along a horizontal axis.
    fn breadth(&self, tick: &TickText) -> f64 {
        if self.is_upright {
            tick.block.lines.len() as f64 * tick.block.font.size - UNFILLED_SIZE
        } else {
            tick.block.width()
        }
    }

    /// Says how far the labels of a horizontal axis reach beyond either of its ends.
    pub fn overhang(&self) -> f64 {
        let mut overhang: f64 = 0.0;
        for tick in &self.ticks {
            let to_nearer_end = tick.share.min(1.0 - tick.share) * self.length;
            overhang = overhang.max(self.breadth(tick) / 2.0 - to_nearer_end);
        }
        overhang
    }

    /// Tells whether the labels of a horizontal axis run into each other.
    pub fn collides(&self) -> bool {
        self.ticks.array_windows().any(|[left, right]| {
            let distance = (right.share - left.share) * self.length;
            distance < (self.breadth(left) + self.breadth(right)) / 2.0 + LEAST_GAP
        })
    }

    /// Draws it as the horizontal axis, with grid lines if it shows numbers.
    pub fn draw_below(&self, canvas: &mut Canvas, viewport: &Viewport) {
        let area = viewport.area;
        for tick in &self.ticks {
            let foot = Point { x: viewport.x.at_share(tick.share), y: area.bottom() };
            let tip = foot.moved(0.0, TICK_LENGTH);
            if !self.has_names {
                canvas.line(Point { y: area.top, ..foot }, foot, GRID);
            }
            canvas.line(foot, tip, FRAME);
            if self.is_upright {
                canvas.turned_label(&tick.block, tip.moved(0.0, PADDING), UPWARDS, Anchor::End);
            } else {
                canvas.text(&tick.block, tip.moved(0.0, GAP_UNDER_TICK), Anchor::Middle);
            }
        }
        let x = area.left + area.width / 2.0;
        let y = area.bottom() + self.room_below() - self.label.height();
        canvas.text(&self.label, Point { x, y }, Anchor::Middle);
    }

    /// Draws it as the vertical axis, with grid lines.
    pub fn draw_beside(&self, canvas: &mut Canvas, viewport: &Viewport) {
        let area = viewport.area;
        for tick in &self.ticks {
            let foot = Point { x: area.left, y: viewport.y.at_share(tick.share) };
            let tip = foot.moved(-TICK_LENGTH, 0.0);
            canvas.line(foot, Point { x: area.right(), ..foot }, GRID);
            canvas.line(tip, foot, FRAME);
            canvas.label(&tick.block, tip.moved(-PADDING, 0.0), Anchor::End);
        }
        let x = area.left - self.room_beside() + self.label.height() / 2.0;
        let y = area.top + area.height / 2.0;
        canvas.turned_label(&self.label, Point { x, y }, UPWARDS, Anchor::Middle);
    }
}
