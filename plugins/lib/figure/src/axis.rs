//! An axis: what it shows, the room that it needs, and how it is drawn.

use crate::canvas::Anchor;
use crate::text::Block;
use crate::theme::{FRAME, GRID, LABEL, PAD, SMALL, TICK};
use crate::{Canvas, Point, Rect, Scale, Span};

#[derive(Clone, Debug)]
pub struct Axis {
    label: String,
    span: Span,
    marks: Marks,
}

#[derive(Clone, Debug)]
enum Marks {
    Numbers { whole: bool },
    Names(Vec<String>),
}

impl Axis {
    /// A linear axis, a little wider than `span`.
    pub fn numbers(label: impl Into<String>, span: Span) -> Self {
        Self { label: label.into(), span: span.padded(), marks: Marks::Numbers { whole: false } }
    }

    /// Like [`numbers`](Self::numbers), with ticks at whole numbers only.
    pub fn counts(label: impl Into<String>, span: Span) -> Self {
        Self { marks: Marks::Numbers { whole: true }, ..Self::numbers(label, span) }
    }

    /// A vertical axis with a row for each name. Row `i`, counted from the top, lies at the value `i`.
    pub fn rows(label: impl Into<String>, names: Vec<String>) -> Self {
        Self {
            label: label.into(),
            span: Span::of([-0.6, names.len() as f64 - 0.4]),
            marks: Marks::Names(names),
        }
    }

    /// The least length at which the rows' names do not collide.
    pub(crate) fn shortest(&self) -> f64 {
        match &self.marks {
            Marks::Numbers { .. } => 0.0,
            Marks::Names(names) => (names.len() as f64 + 0.2) * LABEL.size,
        }
    }

    pub(crate) fn across(&self, area: Rect) -> Scale {
        Scale { span: self.span, from: area.left, to: area.right() }
    }

    pub(crate) fn upward(&self, area: Rect) -> Scale {
        match self.marks {
            Marks::Numbers { .. } => Scale { span: self.span, from: area.bottom(), to: area.top },
            Marks::Names(_) => Scale { span: self.span, from: area.top, to: area.bottom() },
        }
    }

    /// Sets the text for an axis of that length. `level` spaces the ticks for labels that stand side by side,
    /// and no name may be wider than `widest`.
    pub(crate) fn set(&self, length: f64, level: bool, widest: f64) -> Ruler {
        let ticks = match &self.marks {
            Marks::Numbers { whole } => {
                let room = |label: &str| if level { (SMALL.width(label) + 6.0).max(14.0) } else { 14.0 };
                let ticks = self.span.ticks(length, *whole, room);
                ticks.into_iter().map(|tick| (tick.value, SMALL.line(&tick.label))).collect()
            }
            Marks::Names(names) => {
                let lines = if length / names.len() as f64 >= 2.0 * LABEL.leading() { 2 } else { 1 };
                names
                    .iter()
                    .enumerate()
                    .map(|(i, name)| (i as f64, LABEL.wrap(name, widest, lines)))
                    .collect()
            }
        };
        Ruler { label: LABEL.wrap(&self.label, length, 3), ticks, span: self.span, length }
    }
}

/// An axis whose text is set.
pub(crate) struct Ruler {
    label: Block,
    ticks: Vec<(f64, Block)>,
    span: Span,
    length: f64,
}

impl Ruler {
    pub fn room_below(&self) -> f64 {
        TICK + 1.0 + SMALL.leading() + PAD + self.label.height()
    }

    pub fn room_beside(&self) -> f64 {
        let widest = self.ticks.iter().map(|(_, text)| text.width()).fold(0.0, f64::max);
        TICK + PAD + widest + PAD + self.label.height()
    }

    /// How far the labels of a level axis reach beyond either of its ends.
    pub fn overhang(&self) -> f64 {
        let reach = |(value, text): &(f64, Block)| {
            let share = self.span.share(*value);
            text.width() / 2.0 - share.min(1.0 - share) * self.length
        };
        self.ticks.iter().map(reach).fold(0.0, f64::max)
    }

    /// Whether the labels of a level axis run into each other.
    pub fn collides(&self) -> bool {
        self.ticks.windows(2).any(|pair| {
            let spacing = (self.span.share(pair[1].0) - self.span.share(pair[0].0)) * self.length;
            spacing < (pair[0].1.width() + pair[1].1.width()) / 2.0 + 1.0
        })
    }

    pub fn draw_below(&self, canvas: &mut Canvas, area: Rect, scale: Scale) {
        for (value, text) in &self.ticks {
            let at = |y| Point { x: scale.at(*value), y };
            canvas.line(at(area.top), at(area.bottom()), GRID);
            canvas.line(at(area.bottom()), at(area.bottom() + TICK), FRAME);
            canvas.text(text, at(area.bottom() + TICK + 1.0), Anchor::Middle);
        }
        let y = area.bottom() + self.room_below() - self.label.height();
        canvas.text(&self.label, Point { x: area.left + area.width / 2.0, y }, Anchor::Middle);
    }

    pub fn draw_beside(&self, canvas: &mut Canvas, area: Rect, scale: Scale) {
        for (value, text) in &self.ticks {
            let y = scale.at(*value);
            let at = |x| Point { x, y };
            canvas.line(at(area.left), at(area.right()), GRID);
            canvas.line(at(area.left - TICK), at(area.left), FRAME);
            canvas.text(text, Point { x: area.left - TICK - PAD, y: y - text.height() / 2.0 }, Anchor::End);
        }
        canvas.upright_text(
            &self.label,
            Point { x: area.left - self.room_beside(), y: area.top + area.height / 2.0 },
        );
    }
}
