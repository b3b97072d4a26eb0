//! A colour bar gives each value its colour, and stands to the right of a panel as the key to those colours.

use super::canvas::{Anchor, Canvas, UPWARDS};
use super::color::{Color, Ramp};
use super::geometry::{Point, Rect};
use super::scale::{Span, drawable};
use super::text::TextBlock;
use super::theme::{FRAME, LABEL, MISSING, PADDING, SMALL, TICK_LENGTH};
use super::ticks::Tick;

// These lengths, in points, were chosen by trial.
const THICKNESS: f64 = 6.0;
const GAP_TO_PANEL: f64 = 6.0;
/// Beside a taller panel, the bar keeps this length and stands in the middle.
const LONGEST: f64 = 170.0;
/// A larger spacing gives fewer ticks.
const LEAST_TICK_SPACING: f64 = 18.0;

const MOST_LABEL_LINES: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub struct ColorBar {
    label: String,
    ramp: Ramp,
    span: Span,
    /// Without these, it gets ticks at round values.
    fixed_ticks: Option<Vec<Tick>>,
}

/// This is the text of a bar, set for one height.
struct ColorBarText {
    ticks: Vec<Tick>,
    label: TextBlock,
    /// The label starts this far to the right of the panel.
    label_indent: f64,
}

impl ColorBar {
    pub fn numbers(label: impl Into<String>, span: Span, ramp: Ramp) -> Self {
        Self { label: label.into(), ramp, span, fixed_ticks: None }
    }

    /// Makes a bar that goes from 0 to 1, and has just these ticks.
    pub fn with_ticks(label: &str, ticks: Vec<Tick>) -> Self {
        Self { fixed_ticks: Some(ticks), ..Self::numbers(label, Span::of([0.0, 1.0]), Ramp::Rising) }
    }

    /// Gives the colour of a value, which is grey if the value is missing.
    pub fn color(&self, value: f64) -> Color {
        if drawable(value) { self.ramp.at(self.span.share(value)) } else { MISSING }
    }

    /// Gives the ticks that it has beside a panel of that height.
    pub fn ticks(&self, panel_height: f64) -> Vec<Tick> {
        match &self.fixed_ticks {
            Some(ticks) => ticks.clone(),
            None => self.span.ticks(panel_height.min(LONGEST), &|_| LEAST_TICK_SPACING),
        }
    }

    fn set_text(&self, panel_height: f64) -> ColorBarText {
        let ticks = self.ticks(panel_height);
        let widest = SMALL.widest(ticks.iter().map(|tick| tick.label.as_str()));
        ColorBarText {
            ticks,
            label: LABEL.wrap(&self.label, panel_height, MOST_LABEL_LINES),
            label_indent: GAP_TO_PANEL + THICKNESS + TICK_LENGTH + PADDING + widest + PADDING,
        }
    }

    /// Gives the width that it needs beside a panel of that height.
    pub(super) fn width(&self, panel_height: f64) -> f64 {
        let text = self.set_text(panel_height);
        text.label_indent + text.label.height()
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, panel: Rect) {
        let height = panel.height.min(LONGEST);
        let middle = panel.top + panel.height / 2.0;
        let left = panel.right() + GAP_TO_PANEL;
        let bar = Rect { left, top: middle - height / 2.0, width: THICKNESS, height };
        self.fill(canvas, bar);
        canvas.frame(bar);

        let text = self.set_text(panel.height);
        for tick in &text.ticks {
            let foot = Point { x: bar.right(), y: bar.bottom() - self.span.share(tick.value) * height };
            let tip = foot.moved(TICK_LENGTH, 0.0);
            canvas.line(foot, tip, FRAME);
            canvas.label(&SMALL.line(&tick.label), tip.moved(PADDING, 0.0), Anchor::Start);
        }
        let x = panel.right() + text.label_indent + text.label.height() / 2.0;
        canvas.turned_label(&text.label, Point { x, y: middle }, UPWARDS, Anchor::Middle);
    }

    /// Each band of colour reaches the top and the next covers it, so that no seam shows at any resolution.
    fn fill(&self, canvas: &mut Canvas, bar: Rect) {
        let step = bar.height / Ramp::LEVELS as f64;
        for level in 0..Ramp::LEVELS {
            let band = Rect { height: bar.height - level as f64 * step, ..bar };
            let color = self.ramp.at(level as f64 / (Ramp::LEVELS - 1) as f64);
            canvas.tiles(&[(band, color)]);
        }
    }
}
