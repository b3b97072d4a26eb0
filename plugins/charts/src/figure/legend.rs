//! A legend says what the markers, lines and areas stand for.
//!
//! It is set in rows above the panels, where it can hide no mark.

use super::canvas::{Anchor, Canvas};
use super::color::Color;
use super::geometry::{Point, Rect};
use super::style::{Dot, Fill, MarkerShape, Stroke};
use super::text::TextBlock;
use super::theme::{GAP, LABEL, PADDING};

// These lengths, in points, were chosen by trial. They count from the middle of an entry's left edge.
const SWATCH_WIDTH: f64 = 12.0;
const TEXT_GAP: f64 = 3.0;
const MARKER_INDENT: f64 = 8.0;
const MARKER_RADIUS: f64 = 2.6;
const LINE_LENGTH: f64 = 24.0;
const PATCH_CORNERS: [(f64, f64); 4] = [(2.0, -3.0), (12.0, -3.0), (12.0, 3.0), (2.0, 3.0)];

/// A swatch is the small sample of a mark that stands before its name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Swatch {
    Marker(Color, MarkerShape),
    Line(Stroke),
    MarkedLine(Stroke, MarkerShape),
    Bar(Fill),
    /// This is a line with a short stroke across each end.
    ErrorBar(Stroke),
    Patch {
        color: Color,
        opacity: f64,
    },
}

impl Swatch {
    pub fn circle(color: Color) -> Self {
        Self::Marker(color, MarkerShape::Circle)
    }

    pub fn opaque_patch(color: Color) -> Self {
        Self::Patch { color, opacity: 1.0 }
    }

    /// Its name starts this far from its left edge. A line is long enough to show its dashes.
    fn text_indent(self) -> f64 {
        TEXT_GAP
            + if matches!(self, Self::Line(_) | Self::MarkedLine(..)) { LINE_LENGTH } else { SWATCH_WIDTH }
    }

    fn draw(self, canvas: &mut Canvas, left: Point) {
        match self {
            Self::Marker(color, shape) => {
                let dot = Dot { at: left.moved(MARKER_INDENT, 0.0), color };
                canvas.markers(&[dot], shape, MARKER_RADIUS, 1.0);
            }
            Self::Line(stroke) => canvas.line(left, left.moved(LINE_LENGTH, 0.0), stroke),
            Self::MarkedLine(stroke, shape) => {
                Self::Line(stroke).draw(canvas, left);
                Self::Marker(stroke.color, shape)
                    .draw(canvas, left.moved(LINE_LENGTH / 2.0 - MARKER_INDENT, 0.0));
            }
            Self::Bar(fill) => {
                let [from, _, to, _] = PATCH_CORNERS.map(|(x, y)| left.moved(x, y));
                canvas.fill(Rect::between(from, to), fill);
            }
            Self::ErrorBar(stroke) => {
                canvas.error_bar(left.moved(PATCH_CORNERS[0].0, 0.0), left.moved(SWATCH_WIDTH, 0.0), stroke)
            }
            Self::Patch { color, opacity } => {
                canvas.polygon(&PATCH_CORNERS.map(|(x, y)| left.moved(x, y)), color, opacity);
            }
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Legend {
    entries: Vec<(String, Swatch)>,
}

struct PlacedEntry {
    /// This is its top left corner, from that of the legend.
    offset: Point,
    name: TextBlock,
    swatch: Swatch,
}

impl Legend {
    /// Adds an entry, unless it is there already.
    pub fn add(&mut self, name: &str, swatch: Swatch) {
        let entry = (name.to_string(), swatch);
        if !self.entries.contains(&entry) {
            self.entries.push(entry);
        }
    }

    /// Adds the entries of another legend after these.
    pub fn append(&mut self, other: &Self) {
        for (name, swatch) in &other.entries {
            self.add(name, *swatch);
        }
    }

    /// Puts the entries side by side, and starts a new row where `width` is used up.
    fn place_entries(&self, width: f64) -> Vec<PlacedEntry> {
        let mut placed = Vec::new();
        let mut offset = Point { x: 0.0, y: 0.0 };
        for (name, swatch) in &self.entries {
            let name = LABEL.wrap(name, width - swatch.text_indent(), 1);
            let needed = swatch.text_indent() + name.width();
            if offset.x > 0.0 && offset.x + needed > width {
                offset = Point { x: 0.0, y: offset.y + LABEL.line_height() };
            }
            placed.push(PlacedEntry { offset, name, swatch: *swatch });
            offset.x = offset.x + needed + GAP;
        }
        placed
    }

    pub(super) fn height(&self, width: f64) -> f64 {
        match self.place_entries(width).last() {
            Some(last) => last.offset.y + LABEL.line_height() + PADDING,
            None => 0.0,
        }
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, top_left: Point, width: f64) {
        for entry in self.place_entries(width) {
            let left = top_left.moved(entry.offset.x, entry.offset.y + LABEL.line_height() / 2.0);
            entry.swatch.draw(canvas, left);
            canvas.label(&entry.name, left.moved(entry.swatch.text_indent(), 0.0), Anchor::Start);
        }
    }
}
