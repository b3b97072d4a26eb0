//! What the colours mean: a bar for values, and a legend for names.

use crate::canvas::Anchor;
use crate::scale::Tick;
use crate::text::Block;
use crate::theme::{FRAME, GAP, LABEL, PAD, SMALL, TICK};
use crate::{Canvas, Color, Dot, Point, Rect, Span};

const THICKNESS: f64 = 6.0;
/// Between a panel and its bar.
const OFFSET: f64 = 6.0;
const LONGEST: f64 = 170.0;

/// The key to [`Color::ramp`], to the right of a panel.
#[derive(Clone, Debug, PartialEq)]
pub struct ColorBar {
    label: String,
    span: Span,
    ticks: Option<Vec<Tick>>,
}

impl ColorBar {
    pub fn numbers(label: impl Into<String>, span: Span) -> Self {
        Self { label: label.into(), span, ticks: None }
    }

    /// A bar with these texts, each at its share of the way up.
    pub fn marked(label: impl Into<String>, marks: impl IntoIterator<Item = (f64, String)>) -> Self {
        let ticks = marks.into_iter().map(|(value, label)| Tick { value, label }).collect();
        Self { label: label.into(), span: Span::of([0.0, 1.0]), ticks: Some(ticks) }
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
        let step = height / Color::LEVELS as f64;
        // Each band reaches the top and the next covers it, so that no seam shows at any resolution.
        for level in 0..Color::LEVELS {
            let band = Rect { height: height - level as f64 * step, ..bar };
            canvas.tiles([(band, Color::ramp(level as f64 / (Color::LEVELS - 1) as f64))]);
        }
        canvas.outline(bar);
        for tick in ticks {
            let y = bar.bottom() - self.span.share(tick.value) * height;
            canvas.line(Point { x: bar.right(), y }, Point { x: bar.right() + TICK, y }, FRAME);
            let at = Point { x: bar.right() + TICK + PAD, y: y - SMALL.leading() / 2.0 };
            canvas.text(&SMALL.line(&tick.label), at, Anchor::Start);
        }
        canvas.upright_text(&label, Point { x: panel.right() + indent, y: middle });
    }
}

/// Names with their colours, in rows above the panels, where they can hide no mark.
#[derive(Clone, Debug, Default)]
pub struct Legend(pub Vec<(String, Color)>);

impl Legend {
    const SWATCH: f64 = 8.0;

    /// Each entry with its place from the legend's top left.
    fn set(&self, width: f64) -> Vec<(Point, Block, Color)> {
        let mut next = Point { x: 0.0, y: 0.0 };
        let place = |(name, color): &(String, Color)| {
            let text = LABEL.wrap(name, width - Self::SWATCH, 1);
            let needed = Self::SWATCH + text.width();
            let at = if next.x > 0.0 && next.x + needed > width {
                Point { x: 0.0, y: next.y + LABEL.leading() }
            } else {
                next
            };
            next = Point { x: at.x + needed + GAP, ..at };
            (at, text, *color)
        };
        self.0.iter().map(place).collect()
    }

    pub(crate) fn height(&self, width: f64) -> f64 {
        self.set(width).last().map_or(0.0, |(at, ..)| at.y + LABEL.leading() + PAD)
    }

    pub(crate) fn draw(&self, canvas: &mut Canvas, corner: Point, width: f64) {
        for (at, text, color) in self.set(width) {
            let (x, y) = (corner.x + at.x, corner.y + at.y);
            canvas.circles(
                &[Dot { at: Point { x: x + 2.6, y: y + LABEL.leading() / 2.0 }, color }],
                2.6,
                1.0,
            );
            canvas.text(&text, Point { x: x + Self::SWATCH, y }, Anchor::Start);
        }
    }
}
