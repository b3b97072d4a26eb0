//! An axis knows what it shows and which values it must reach. Once its length is known, it sets its text.

use super::axis_text::{AxisText, TickText};
use super::geometry::Rect;
use super::scale::{Scale, Span, drawable};
use super::theme::{LABEL, PADDING, SMALL};

// These lengths, in points, were chosen by trial. Larger ones give fewer ticks.
const LEAST_TICK_SPACING: f64 = 14.0;
const GAP_BETWEEN_NUMBERS: f64 = 6.0;

// A name that stands upright under a panel may be so long, in one line and in two. The lengths were chosen by
// trial: larger ones shorten fewer names, and leave less room for the panel.
const TALLEST_NAME_IN_ONE_LINE: f64 = 90.0;
const TALLEST_NAME_IN_TWO_LINES: f64 = 68.0;

/// Names are not broken to be narrower than so many points, so that a short one stays in one line.
const NARROWEST_NAME: usize = 40;

const MOST_LABEL_LINES: usize = 3;
const MOST_NAME_LINES: usize = 4;

/// Each name has a slot of width 1. Unless the axis is tight, it goes on by this much beyond the outer slots.
const NAME_PADDING: f64 = 0.1;

#[derive(Clone, Debug)]
pub struct Axis {
    pub label: String,
    /// This tells apart the quantities that have one label, such as the `value` of different targets.
    subject: String,
    kind: AxisKind,
    /// These are the least and the greatest value that it must show. Both are NaN until there is one.
    reach: [f64; 2],
    ends: Ends,
}

#[derive(Clone, Debug, PartialEq)]
enum AxisKind {
    Numbers,
    WholeNumbers,
    Logarithmic,
    Names(Vec<String>),
    Hidden,
}

/// This says where an axis ends.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Ends {
    /// It ends a little beyond the marks, so that none touches the frame.
    Padded,
    /// It is padded, except at an end that is zero.
    PaddedExceptAtZero,
    /// It ends where the marks do.
    Tight,
}

/// This says how the labels of an axis lie to each other, and so whether their width limits their number.
#[derive(Clone, Copy)]
pub(super) enum LabelFlow {
    SideBySide,
    /// They stand above each other, and no name may be wider than this.
    Stacked {
        widest_name: f64,
    },
}

impl Axis {
    fn new(label: String, kind: AxisKind) -> Self {
        Self { label, subject: String::new(), kind, reach: [f64::NAN; 2], ends: Ends::Padded }
    }

    pub fn numbers(label: impl Into<String>) -> Self {
        Self::new(label.into(), AxisKind::Numbers)
    }

    /// Makes an axis that has ticks at whole numbers only.
    pub fn whole_numbers(label: impl Into<String>) -> Self {
        Self::new(label.into(), AxisKind::WholeNumbers)
    }

    /// The marks on such an axis must lie above zero.
    pub fn logarithmic(label: impl Into<String>) -> Self {
        Self::new(label.into(), AxisKind::Logarithmic)
    }

    /// Name `i`, counted from the top or the left, lies at the value `i`.
    pub fn names(label: impl Into<String>, names: Vec<String>) -> Self {
        Self::new(label.into(), AxisKind::Names(names))
    }

    /// Nothing is drawn for such an axis. A panel with two of them has no frame.
    pub fn hidden() -> Self {
        Self::new(String::new(), AxisKind::Hidden)
    }

    /// Makes it include zero, and end there unless it passes it, so that bars stand on the frame.
    pub fn starting_at_zero(mut self) -> Self {
        self.include([0.0]);
        Self { ends: Ends::PaddedExceptAtZero, ..self }
    }

    /// Makes it end where its marks do.
    pub fn tight(self) -> Self {
        Self { ends: Ends::Tight, ..self }
    }

    /// Makes it share its range only with the axes that are about the same.
    pub fn about(self, subject: impl Into<String>) -> Self {
        Self { subject: subject.into(), ..self }
    }

    /// Changes its label, but not which axes it shares its range with.
    pub fn relabel(&mut self, label: String) {
        self.subject += &std::mem::replace(&mut self.label, label);
    }

    /// Widens it to the range of another axis, if both show the same quantity. A tight one is drawn to a
    /// scale of its own.
    pub(super) fn share_range_of(&mut self, other: &Self) {
        let is_free = |axis: &Self| !axis.has_names() && !axis.is_hidden() && axis.ends != Ends::Tight;
        if is_free(self) && is_free(other) && self.label == other.label && self.subject == other.subject {
            self.include(other.reach);
            if self.kind == AxisKind::WholeNumbers && other.kind == AxisKind::Numbers {
                self.kind = AxisKind::Numbers;
            }
        }
    }

    /// Widens it to show these values too.
    pub fn include(&mut self, values: impl IntoIterator<Item = f64>) {
        for value in values {
            if drawable(value) {
                let [low, high] = self.reach;
                self.reach = [low.min(value), high.max(value)];
            }
        }
    }

    /// Gives the least and the greatest value that it must show.
    pub fn reach(&self) -> [f64; 2] {
        self.reach
    }

    pub(super) fn is_hidden(&self) -> bool {
        self.kind == AxisKind::Hidden
    }

    pub(super) fn has_names(&self) -> bool {
        matches!(self.kind, AxisKind::Names(_))
    }

    /// Gives the values at its two ends.
    fn span(&self) -> Span {
        let marks = match &self.kind {
            AxisKind::Names(names) => {
                let beyond = if self.ends == Ends::Tight { 0.5 } else { 0.5 + NAME_PADDING };
                return Span::of([-beyond, names.len() as f64 - 1.0 + beyond]);
            }
            AxisKind::Logarithmic => Span::of(self.reach.map(f64::log10)),
            _ => Span::of(self.reach),
        };
        let padded = marks.padded();
        let [low, high] = self.reach;
        match self.ends {
            Ends::Tight => marks,
            Ends::PaddedExceptAtZero if low == 0.0 => Span::of([0.0, padded.high()]),
            Ends::PaddedExceptAtZero if high == 0.0 => Span::of([padded.low(), 0.0]),
            _ => padded,
        }
    }

    /// Gives the least height at which its names do not collide when they are stacked.
    pub(super) fn least_height(&self) -> f64 {
        match &self.kind {
            AxisKind::Names(names) => (names.len() as f64 + 2.0 * NAME_PADDING) * LABEL.size,
            _ => 0.0,
        }
    }

    fn scale(&self, from: f64, to: f64) -> Scale {
        Scale { span: self.span(), is_logarithmic: self.kind == AxisKind::Logarithmic, from, to }
    }

    pub(super) fn horizontal_scale(&self, area: Rect) -> Scale {
        self.scale(area.left, area.right())
    }

    /// Numbers grow upwards, while names are read from the top.
    pub(super) fn vertical_scale(&self, area: Rect) -> Scale {
        if self.has_names() {
            self.scale(area.top, area.bottom())
        } else {
            self.scale(area.bottom(), area.top)
        }
    }

    /// Chooses the ticks and breaks all text into lines, for an axis of that length.
    pub(super) fn set_text(&self, length: f64, flow: LabelFlow) -> AxisText {
        let mut text = AxisText {
            label: LABEL.wrap(&self.label, length, MOST_LABEL_LINES),
            ticks: Vec::new(),
            is_upright: false,
            has_names: self.has_names(),
            length,
        };
        let span = self.span();
        if let AxisKind::Names(names) = &self.kind {
            let slot = length / span.width();
            let is_side_by_side = matches!(flow, LabelFlow::SideBySide);
            text.is_upright = is_side_by_side && !names.iter().all(|name| fits_across(name, slot));
            let (mut width, most_lines) = room_for_name(slot, flow, text.is_upright);
            // The cells of a heat map are square, so they gain from each point that the names give up.
            if self.ends == Ends::Tight && most_lines == 2 {
                width = narrowest_for_two_lines(names, width);
            }
            for (i, name) in names.iter().enumerate() {
                let block = LABEL.wrap(name, width, most_lines);
                text.ticks.push(TickText { share: span.share(i as f64), block });
            }
        } else {
            text.ticks = self.numbered_ticks(span, length, flow);
        }
        text
    }

    fn numbered_ticks(&self, span: Span, length: f64, flow: LabelFlow) -> Vec<TickText> {
        let room = |label: &str| match flow {
            LabelFlow::SideBySide => (SMALL.width(label) + GAP_BETWEEN_NUMBERS).max(LEAST_TICK_SPACING),
            LabelFlow::Stacked { .. } => LEAST_TICK_SPACING,
        };
        let ticks = match self.kind {
            AxisKind::Numbers => span.ticks(length, &room),
            AxisKind::WholeNumbers => span.whole_ticks(length, &room),
            AxisKind::Logarithmic => span.logarithmic_ticks(length, &room),
            AxisKind::Names(_) | AxisKind::Hidden => Vec::new(),
        };
        ticks
            .iter()
            .map(|tick| TickText { share: span.share(tick.value), block: SMALL.line(&tick.label) })
            .collect()
    }
}

/// Tells whether a name can lie across its slot in about two lines, without breaking any word.
fn fits_across(name: &str, slot: f64) -> bool {
    words(name).all(|word| LABEL.width(word) <= slot - PADDING) && LABEL.width(name) <= 2.0 * slot
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split_inclusive([' ', '_']).map(str::trim).filter(|word| !word.is_empty())
}

/// Gives the width and the number of lines that a name may take. `slot` is the length of axis that it has.
fn room_for_name(slot: f64, flow: LabelFlow, is_upright: bool) -> (f64, usize) {
    let holds_two_lines = slot >= 2.0 * LABEL.line_height();
    match flow {
        LabelFlow::Stacked { widest_name } if holds_two_lines => (widest_name, 2),
        LabelFlow::Stacked { widest_name } => (widest_name, 1),
        LabelFlow::SideBySide if !is_upright => (slot - PADDING, MOST_NAME_LINES),
        LabelFlow::SideBySide if holds_two_lines => (TALLEST_NAME_IN_TWO_LINES, 2),
        LabelFlow::SideBySide => (TALLEST_NAME_IN_ONE_LINE, 1),
    }
}

/// Gives the least width, up to `widest`, at which two lines hold each name with all its words whole.
fn narrowest_for_two_lines(names: &[String], widest: f64) -> f64 {
    let holds = |name: &str, width: f64| {
        let block = LABEL.wrap(name, width, 2);
        block.lines.iter().flat_map(|line| words(line)).eq(words(name))
    };
    let mut widths = (NARROWEST_NAME..widest as usize).map(|width| width as f64);
    widths.find(|&width| names.iter().all(|name| holds(name, width))).unwrap_or(widest)
}
