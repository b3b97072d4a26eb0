//! A part of a formula while it is being bound: how to compute it, and what is known of its result.

use std::ops::Range;

use super::step::Step;
use super::term_unit::TermUnit;
use crate::{ColumnKind, Unit};

pub(super) struct Term {
    pub step: Step,
    pub kind: ColumnKind,
    pub unit: TermUnit,
    /// Where it stands in the formula's text.
    pub span: Range<usize>,
}

impl Term {
    /// A term whose span is yet to be set.
    pub fn new(step: Step, kind: ColumnKind, unit: TermUnit) -> Self {
        Self { step, kind, unit, span: 0..0 }
    }

    /// The unit of its numbers, if it has one, whether or not that is sure.
    pub fn known_unit(&self) -> Option<&Unit> {
        self.unit.known.as_ref()
    }

    /// Whether it is the same number in every row.
    pub fn is_constant(&self) -> bool {
        matches!(self.step, Step::Number(_))
    }

    /// Whether it is a number with a unit.
    pub fn is_amount(&self) -> bool {
        self.is_constant() && self.known_unit().is_some()
    }

    /// Its value, if it is a number with no unit.
    pub fn bare_number(&self) -> Option<f64> {
        match self.step {
            Step::Number(value) if self.known_unit().is_none() => Some(value),
            _ => None,
        }
    }

    pub fn is_in_degrees(&self) -> bool {
        self.unit.known == Unit::parse("deg")
    }

    /// Its unit as a factor of a product, in which a bare number or a condition is a plain number.
    pub fn unit_as_factor(&self) -> TermUnit {
        match self.bare_number() {
            Some(value) => TermUnit::of_bare_factor(value),
            None if self.kind == ColumnKind::Boolean => TermUnit::of(&Unit::ONE),
            None => self.unit.clone(),
        }
    }

    /// See [`TermUnit::yielding_to`].
    pub fn yielding_to(self, wanted: &Unit) -> Self {
        Self { unit: self.unit.yielding_to(wanted), ..self }
    }
}
