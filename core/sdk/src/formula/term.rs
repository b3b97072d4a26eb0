//! A part of a formula while it is being bound.

use std::ops::Range;

use super::bind::Step;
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
    pub fn new(step: Step, kind: ColumnKind, unit: Option<Unit>) -> Self {
        Self { step, kind, unit: TermUnit::of(unit), span: 0..0 }
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.step, Step::Number(_))
    }

    /// Whether it is a number with a unit.
    pub fn is_amount(&self) -> bool {
        self.is_constant() && self.unit.unit.is_some()
    }

    pub fn bare_number(&self) -> Option<f64> {
        match self.step {
            Step::Number(value) if self.unit.unit.is_none() => Some(value),
            _ => None,
        }
    }

    pub fn is_angle(&self) -> bool {
        self.unit.unit == Unit::parse("deg")
    }

    /// Its unit as a factor of a product, in which a bare number or a condition has none.
    pub fn factor(&self) -> TermUnit {
        match self.bare_number() {
            Some(value) => TermUnit::number(value),
            None if self.kind == ColumnKind::Boolean => TermUnit::of(Some(Unit::ONE)),
            None => self.unit.clone(),
        }
    }

    /// See [`TermUnit::yielding_to`].
    pub fn yielding_to(self, wanted: &Unit) -> Self {
        Self { unit: self.unit.yielding_to(wanted), ..self }
    }
}
