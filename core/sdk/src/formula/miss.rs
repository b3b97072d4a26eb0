//! Measures by how much each row fails a condition, so that a search can move towards meeting it.

use super::evaluate::Values;
use super::function::{Comparison, Function};
use super::step::Step;
use crate::{Result, Table};

/// By how much a row fails a condition. Both numbers are zero where it holds, and infinite where it is
/// undefined.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Miss {
    /// The miss in the unit of the things compared.
    pub amount: f64,
    /// The miss as a share of the larger of them, which makes different conditions comparable.
    pub relative: f64,
}

impl Miss {
    /// `holds` is 1, 0 or NaN. `size` is that of the larger of the things compared.
    fn new(holds: f64, amount: f64, size: f64) -> Self {
        match holds {
            1.0 => Self::default(),
            // A strict comparison of equal numbers fails by nothing, but it fails.
            0.0 => Self { amount, relative: (amount / size).max(f64::EPSILON) },
            _ => Self { amount: f64::INFINITY, relative: f64::INFINITY },
        }
    }

    fn of_comparison(comparison: Comparison, left: f64, right: f64) -> Self {
        Self::new(comparison.holds_between(left, right), (left - right).abs(), left.abs().max(right.abs()))
    }

    /// Both conditions must be met, so their shares add up.
    fn and(self, other: Self) -> Self {
        Self { amount: self.amount.max(other.amount), relative: self.relative + other.relative }
    }

    /// Either condition will do, so the nearer one counts.
    fn or(self, other: Self) -> Self {
        if self.relative < other.relative { self } else { other }
    }
}

impl Step {
    pub fn misses(&self, table: &Table) -> Result<Vec<Miss>> {
        match self {
            Self::Apply(Function::And, sides) => joined_misses(sides, table, Miss::and),
            Self::Apply(Function::Or, sides) => joined_misses(sides, table, Miss::or),
            Self::Apply(Function::Compare(comparison), sides) => {
                let left = sides[0].values(table)?;
                let right = sides[1].values(table)?;
                let (Values::Numbers(left), Values::Numbers(right)) = (left, right) else {
                    return self.whole_misses(table);
                };
                let pairs = left.into_iter().zip(right);
                Ok(pairs.map(|(left, right)| Miss::of_comparison(*comparison, left, right)).collect())
            }
            _ => self.whole_misses(table),
        }
    }

    /// A condition that compares no numbers cannot be nearly met, so it fails by 1.
    fn whole_misses(&self, table: &Table) -> Result<Vec<Miss>> {
        Ok(self.numbers(table)?.into_iter().map(|holds| Miss::new(holds, 1.0, 1.0)).collect())
    }
}

fn joined_misses(sides: &[Step], table: &Table, join: impl Fn(Miss, Miss) -> Miss) -> Result<Vec<Miss>> {
    let left = sides[0].misses(table)?;
    let right = sides[1].misses(table)?;
    Ok(left.into_iter().zip(right).map(|(left, right)| join(left, right)).collect())
}
