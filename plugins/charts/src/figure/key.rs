//! What the colours mean: a bar for values, and a legend for names.

use crate::figure::scale::Tick;
use crate::figure::text::Block;
use crate::figure::theme::{FRAME, GAP, LABEL, MISSING, PAD, SMALL, TICK};
use crate::figure::{Anchor, Canvas, Color, Dot, Point, Ramp, Rect, Shape, Span, Stroke};

const THICKNESS: f64 = 6.0;
/// Between a panel and its bar.
const OFFSET: f64 = 6.0;
const LONGEST: f64 = 170.0;

/// The key to a [`Ramp`], to the right of a panel.
#[derive(Clone, Debug, PartialEq)]
pub struct ColorBar {
    label: String,
    ramp: Ramp,
    span: Span,
    ticks: Option<Vec<Tick>>,
}

impl ColorBar {
    pub fn numbers(label: impl Into<String>, span: Span, ramp: Ramp) -> Self {
        Self { label: label.into(), ramp, span, ticks: None }
    }

    /// The colour of a value, which is grey if that is missing.
    pub fn color(&self, value: f64) -> Color {
        if crate::figure::drawable(value) { self.ramp.at(self.span.share(value)) } else { MISSING }
    }

    /// A bar with these texts, each at its share of the way up.
    pub fn marked(label: impl Into<String>, marks: impl IntoIterator<Item = (f64, String)>) -> Self {
        let ticks = marks.into_iter().map(|(value, label)| Tick { value, label }).collect();
        Self { label: label.into(), ramp: Ramp::Rising, span: Span::of([0.0, 1.0]), ticks: Some(ticks) }
    }

    fn set(&self, height: f64) -> (Vec<Tick>, f64, Block) {
        let ticks =
            self.ticks.clone().unwrap_or_else(|| self.span.ticks(height.min(LONGEST), false, |_| 18.0));
        let widest = ticks.iter().map(|tick| SMALL.width(&tick.label)).fold(0.0, f64::max);
        (ticks, OFFSET + THICKNESS + TICK + PAD + widest + PAD, LABEL.wrap(&self.label, height, 3))
    }

    /// The width that it needs beside a panel of that height.
    pub(crate) fn room(&self, height: f64) -> f64 {
        let (_, indent, label) = self.set(height);
        indent + label.height()
    }

    pub(crate) fn draw(&self, canvas: &mut Canvas, panel: Rect) {
        let (ticks, indent, label) = self.set(panel.height);
        let (height, middle) = (panel.height.min(LONGEST), panel.top + panel.height / 2.0);
        let bar = Rect { left: panel.right() + OFFSET, top: middle - height / 2.0, width: THICKNESS, height };
        let step = height / Ramp::LEVELS as f64;
        // Each band reaches the top and the next covers it, so that no seam shows at any resolution.
        for level in 0..Ramp::LEVELS {
            let band = Rect { height: height - level as f64 * step, ..bar };
            canvas.tiles([(band, self.ramp.at(level as f64 / (Ramp::LEVELS - 1) as f64))]);
        }
        canvas.outline(bar);
        for tick in ticks {
            let y = bar.bottom() - self.span.share(tick.value) * height;
            canvas.line(Point { x: bar.right(), y }, Point { x: bar.right() + TICK, y }, FRAME);
            let at = Point { x: bar.right() + TICK + PAD, y: y - SMALL.leading() / 2.0 };
            canvas.text(&SMALL.line(&tick.label), at, Anchor::Start);
        }
        let at = Point { x: panel.right() + indent + label.height() / 2.0, y: middle };
        canvas.turned_text(&label, at, -90.0, Anchor::Middle);
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Swatch {
    Marker(Color, Shape),
    Line(Stroke),
    /// A colour with its opacity.
    Patch(Color, f64),
}

/// Names with their looks, in rows above the panels, where they can hide no mark.
#[derive(Clone, Debug, Default)]
pub struct Legend(Vec<(String, Swatch)>);

impl Legend {
    /// The room for a swatch and the gap after it.
    const SWATCH: f64 = 15.0;

    /// Adds an entry, unless it is there already.
    pub fn add(&mut self, name: impl Into<String>, swatch: Swatch) {
        let entry = (name.into(), swatch);
        if !self.0.contains(&entry) {
            self.0.push(entry);
        }
    }

    pub fn followed_by(mut self, other: Self) -> Self {
        other.0.into_iter().for_each(|(name, swatch)| self.add(name, swatch));
        self
    }

    /// Each entry with its place from the legend's top left.
    fn set(&self, width: f64) -> Vec<(Point, Block, Swatch)> {
        let mut next = Point { x: 0.0, y: 0.0 };
        let place = |(name, swatch): &(String, Swatch)| {
            let text = LABEL.wrap(name, width - Self::SWATCH, 1);
            let needed = Self::SWATCH + text.width();
            let at = if next.x > 0.0 && next.x + needed > width {
                Point { x: 0.0, y: next.y + LABEL.leading() }
            } else {
                next
            };
            next = Point { x: at.x + needed + GAP, ..at };
            (at, text, *swatch)
        };
        self.0.iter().map(place).collect()
    }

    pub(crate) fn height(&self, width: f64) -> f64 {
        self.set(width).last().map_or(0.0, |(at, ..)| at.y + LABEL.leading() + PAD)
    }

    pub(crate) fn draw(&self, canvas: &mut Canvas, corner: Point, width: f64) {
        for (at, text, swatch) in self.set(width) {
            let left = corner.moved(at.x, at.y + LABEL.leading() / 2.0);
            match swatch {
                Swatch::Marker(color, shape) => {
                    canvas.markers(&[Dot { at: left.moved(8.0, 0.0), color }], shape, 2.6, 1.0)
                }
                Swatch::Line(stroke) => canvas.line(left, left.moved(12.0, 0.0), stroke),
                Swatch::Patch(color, opacity) => {
                    let corners = [(2.0, -3.0), (12.0, -3.0), (12.0, 3.0), (2.0, 3.0)];
                    canvas.area(&corners.map(|(x, y)| left.moved(x, y)), color, opacity);
                }
            }
            canvas.label(&text, left.moved(Self::SWATCH, 0.0), Anchor::Start);
        }
    }
}
