//! The parts of a formula whose meaning depends on a unit that the files disagree on, and how to rewrite
//! them.

use std::ops::Range;

use super::term_unit::TermUnit;
use crate::units::Disagreement;
use crate::{Result, Unit};

/// How a part of a formula can be made to say its unit.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Remedy {
    /// `50` becomes `50 MPa`.
    GiveUnit,
    /// `age` becomes `age / 1 d`.
    Divide,
    /// `age` becomes `(age / 1 d)`.
    DivideInBrackets,
    /// The formula cannot be mended. The column must be given one unit where it is read.
    SettleColumn,
}

/// One part of a formula whose meaning is unclear.
struct Part {
    span: Range<usize>,
    disagreement: Disagreement,
    /// The units that may have been meant. There are none where the part cannot be rewritten.
    candidates: Vec<Unit>,
    remedy: Remedy,
}

/// All such parts of one formula, so that a single line can settle them together.
#[derive(Default)]
pub(super) struct Unsettled(Vec<Part>);

impl Unsettled {
    /// Notes the part at `span`, if the files disagree on `unit`.
    pub fn add(&mut self, span: &Range<usize>, unit: &TermUnit, remedy: Remedy) {
        let Some(disagreement) = unit.disagreement() else { return };
        // The middle of a chain of comparisons is bound twice.
        if self.0.iter().any(|known| known.span == *span) {
            return;
        }
        let candidates = match &unit.known {
            Some(unit) if remedy != Remedy::SettleColumn => {
                disagreement.candidates(unit).into_iter().cloned().collect()
            }
            _ => Vec::new(),
        };
        self.0.push(Part { span: span.clone(), disagreement: disagreement.clone(), candidates, remedy });
    }

    /// Fails if any part has been noted in the formula `text`.
    pub fn check(&self, text: &str) -> Result<()> {
        // The formula can be rewritten only with as many candidates as every part has.
        let Some(part) = self.0.iter().min_by_key(|part| part.candidates.len()) else { return Ok(()) };
        let rewritten: Vec<String> =
            (0..part.candidates.len()).map(|candidate| self.rewrite(text, candidate)).collect();
        let subject = format!("the unit of `{}`", &text[part.span.clone()]);
        Err(part.disagreement.error(&subject, &rewritten).span(part.span.clone()))
    }

    /// The formula with each part in its candidate unit of that position.
    fn rewrite(&self, text: &str, candidate: usize) -> String {
        let mut insertions: Vec<(usize, String)> = Vec::new();
        for part in &self.0 {
            let (before, after) = part.wrapping(&text[part.span.clone()], &part.candidates[candidate]);
            // Inner parts are noted first, so an outer one opens before them and closes after them.
            insertions.insert(0, (part.span.start, before));
            insertions.push((part.span.end, after));
        }
        insertions.sort_by_key(|(position, _)| *position);
        let mut rewritten = text.to_string();
        // Going backwards keeps the positions that are still to come valid.
        for (position, insertion) in insertions.iter().rev() {
            rewritten.insert_str(*position, insertion);
        }
        rewritten
    }
}

impl Part {
    /// What must be written before and after its text, `typed`, to say that it is in `unit`.
    fn wrapping(&self, typed: &str, unit: &Unit) -> (String, String) {
        if self.remedy == Remedy::GiveUnit && typed.parse::<f64>().is_ok() {
            return (String::new(), format!(" {unit}"));
        }
        let is_name = typed.chars().all(|character| character.is_alphanumeric() || character == '_');
        let open = if is_name { "" } else { "(" };
        let close = if is_name { "" } else { ")" };
        match self.remedy {
            Remedy::GiveUnit => (open.into(), format!("{close} * 1 {unit}")),
            Remedy::DivideInBrackets => (format!("({open}"), format!("{close} / 1 {unit})")),
            Remedy::Divide | Remedy::SettleColumn => (open.into(), format!("{close} / 1 {unit}")),
        }
    }
}
