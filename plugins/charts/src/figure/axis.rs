//! An axis: what it shows, the room that it needs, and how it is drawn.

use crate::figure::text::Block;
use crate::figure::theme::{FRAME, GRID, LABEL, PAD, SMALL, TICK};
use crate::figure::{Anchor, Canvas, Point, Rect, Scale, Span, drawable};

/// The most room for a name that stands upright under a panel, in one line and in two.
const TALLEST_NAME: [f64; 2] = [90.0, 68.0];

#[derive(Clone, Debug)]
pub struct Axis {
    pub label: String,
    kind: Kind,
    /// The least and the greatest value that it must show, or NaN.
    reach: [f64; 2],
    ends: Ends,
}

#[derive(Clone, Debug, PartialEq)]
enum Kind {
    Numbers { whole: bool },
    Logarithmic,
    Names(Vec<String>),
    Hidden,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Ends {
    /// A little beyond the marks, so that none touches the frame.
    Padded,
    /// The same, but for an end at zero.
    Grounded,
    Tight,
}

impl Axis {
    fn new(label: impl Into<String>, kind: Kind) -> Self {
        Self { label: label.into(), kind, reach: [f64::NAN; 2], ends: Ends::Padded }
    }

    pub fn numbers(label: impl Into<String>) -> Self {
        Self::new(label, Kind::Numbers { whole: false })
    }

    /// With ticks at whole numbers only.
    pub fn counts(label: impl Into<String>) -> Self {
        Self::new(label, Kind::Numbers { whole: true })
    }

    /// Its marks must lie above zero.
    pub fn logarithmic(label: impl Into<String>) -> Self {
        Self::new(label, Kind::Logarithmic)
    }

    /// Name `i`, counted from the top or the left, lies at the value `i`.
    pub fn names(label: impl Into<String>, names: Vec<String>) -> Self {
        Self::new(label, Kind::Names(names))
    }

    /// Nothing is drawn for it. A panel with two such has no frame.
    pub fn hidden() -> Self {
        Self::new("", Kind::Hidden)
    }

    /// Widens it to show these values too.
    pub fn include(&mut self, values: impl IntoIterator<Item = f64>) {
        for value in values.into_iter().filter(|&value| drawable(value)) {
            self.reach = [self.reach[0].min(value), self.reach[1].max(value)];
        }
    }

    pub fn reach(&self) -> [f64; 2] {
        self.reach
    }

    /// It includes zero, and ends there unless it passes it, so that bars stand on the frame.
    pub fn grounded(mut self) -> Self {
        self.include([0.0]);
        Self { ends: Ends::Grounded, ..self }
    }

    /// It ends where its marks do.
    pub fn tight(self) -> Self {
        Self { ends: Ends::Tight, ..self }
    }

    pub(crate) fn is_hidden(&self) -> bool {
        self.kind == Kind::Hidden
    }

    fn span(&self) -> Span {
        let span = match &self.kind {
            Kind::Names(names) => {
                let beyond = if self.ends == Ends::Tight { 0.5 } else { 0.6 };
                return Span::of([-beyond, names.len() as f64 - 1.0 + beyond]);
            }
            Kind::Logarithmic => Span::of(self.reach.map(f64::log10)),
            _ => Span::of(self.reach),
        };
        let padded = span.padded();
        match (self.ends, self.reach.map(|end| end == 0.0)) {
            (Ends::Tight, _) => span,
            (Ends::Grounded, [true, _]) => Span::of([0.0, padded.high()]),
            (Ends::Grounded, [false, true]) => Span::of([padded.low(), 0.0]),
            _ => padded,
        }
    }

    /// The least length at which its names do not collide.
    pub(crate) fn shortest(&self) -> f64 {
        if let Kind::Names(names) = &self.kind { (names.len() as f64 + 0.2) * LABEL.size } else { 0.0 }
    }

    fn scale(&self, from: f64, to: f64) -> Scale {
        Scale { span: self.span(), logarithmic: self.kind == Kind::Logarithmic, from, to }
    }

    pub(crate) fn across(&self, area: Rect) -> Scale {
        self.scale(area.left, area.right())
    }

    pub(crate) fn upward(&self, area: Rect) -> Scale {
        match self.kind {
            Kind::Names(_) => self.scale(area.top, area.bottom()),
            _ => self.scale(area.bottom(), area.top),
        }
    }

    /// Sets the text for an axis of that length. `level` spaces the ticks for labels that stand side by side,
    /// and no name beside a panel may be wider than `widest`.
    pub(crate) fn set(&self, length: f64, level: bool, widest: f64) -> Ruler {
        let (span, mut upright) = (self.span(), false);
        let room = |label: &str| if level { (SMALL.width(label) + 6.0).max(14.0) } else { 14.0 };
        let numbered = |ticks: Vec<crate::figure::scale::Tick>| {
            ticks.into_iter().map(|tick| (span.share(tick.value), SMALL.line(&tick.label))).collect()
        };
        let ticks = match &self.kind {
            Kind::Hidden => Vec::new(),
            Kind::Numbers { whole } => numbered(span.ticks(length, *whole, room)),
            Kind::Logarithmic => numbered(span.logarithmic_ticks(length, room)),
            Kind::Names(names) => {
                let slot = length / (span.high() - span.low());
                let fits = |name: &String| {
                    name.split_inclusive([' ', '_']).all(|word| LABEL.width(word.trim()) <= slot - PAD)
                        && LABEL.width(name) <= 2.0 * slot
                };
                upright = level && !names.iter().all(fits);
                let lines = if slot >= 2.0 * LABEL.leading() { 2 } else { 1 };
                let set = |name: &String| match (level, upright) {
                    (true, false) => LABEL.wrap(name, slot - PAD, 4),
                    (true, true) => LABEL.wrap(name, TALLEST_NAME[lines - 1], lines),
                    (false, _) => LABEL.wrap(name, widest, lines),
                };
                names.iter().enumerate().map(|(i, name)| (span.share(i as f64), set(name))).collect()
            }
        };
        let is_named = matches!(self.kind, Kind::Names(_));
        Ruler { label: LABEL.wrap(&self.label, length, 3), ticks, upright, is_named, length }
    }
}

/// An axis whose text is set.
pub(crate) struct Ruler {
    label: Block,
    /// Each with its share of the way along.
    ticks: Vec<(f64, Block)>,
    /// Whether the ticks' text under a panel reads upwards.
    upright: bool,
    is_named: bool,
    length: f64,
}

impl Ruler {
    fn room(&self, extent: fn(&Block) -> f64) -> f64 {
        let ticks = self.ticks.iter().map(|(_, text)| TICK + PAD + extent(text)).fold(0.0, f64::max);
        ticks + if self.label.lines.is_empty() { 0.0 } else { PAD + self.label.height() }
    }

    pub fn room_below(&self) -> f64 {
        self.room(if self.upright { Block::width } else { Block::height })
    }

    pub fn room_beside(&self) -> f64 {
        self.room(Block::width)
    }

    /// The room that a tick's text takes along a level axis.
    fn breadth(&self, text: &Block) -> f64 {
        if self.upright { text.lines.len() as f64 * text.font.size - 1.0 } else { text.width() }
    }

    /// How far the labels of a level axis reach beyond either of its ends.
    pub fn overhang(&self) -> f64 {
        let reach =
            |(share, text): &(f64, Block)| self.breadth(text) / 2.0 - share.min(1.0 - share) * self.length;
        self.ticks.iter().map(reach).fold(0.0, f64::max)
    }

    /// Whether the labels of a level axis run into each other.
    pub fn collides(&self) -> bool {
        self.ticks.windows(2).any(|pair| {
            (pair[1].0 - pair[0].0) * self.length
                < (self.breadth(&pair[0].1) + self.breadth(&pair[1].1)) / 2.0 + 1.0
        })
    }

    pub fn draw_below(&self, canvas: &mut Canvas, area: Rect, scale: Scale) {
        for (share, text) in &self.ticks {
            let at = |y| Point { x: scale.along(*share), y };
            if !self.is_named {
                canvas.line(at(area.top), at(area.bottom()), GRID);
            }
            canvas.line(at(area.bottom()), at(area.bottom() + TICK), FRAME);
            match self.upright {
                true => canvas.turned_text(text, at(area.bottom() + TICK + PAD), -90.0, Anchor::End),
                false => canvas.text(text, at(area.bottom() + TICK + 1.0), Anchor::Middle),
            }
        }
        let y = area.bottom() + self.room_below() - self.label.height();
        canvas.text(&self.label, Point { x: area.left + area.width / 2.0, y }, Anchor::Middle);
    }

    pub fn draw_beside(&self, canvas: &mut Canvas, area: Rect, scale: Scale) {
        for (share, text) in &self.ticks {
            let at = |x| Point { x, y: scale.along(*share) };
            canvas.line(at(area.left), at(area.right()), GRID);
            canvas.line(at(area.left - TICK), at(area.left), FRAME);
            canvas.label(text, at(area.left - TICK - PAD), Anchor::End);
        }
        let x = area.left - self.room_beside() + self.label.height() / 2.0;
        canvas.turned_text(&self.label, Point { x, y: area.top + area.height / 2.0 }, -90.0, Anchor::Middle);
    }
}
