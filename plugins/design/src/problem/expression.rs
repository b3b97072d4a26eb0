//! An expression is an objective's or a constraint's formula, ready to be evaluated on a table of designs.
//!
//! It adds two things to the SDK's formulas: longer names for columns, and a tolerance for equations.

use pozzolan_sdk::formula::{Bound, Miss};
use pozzolan_sdk::prelude::*;

/// An equation such as `volume == 1` counts as met to nine digits.
pub const EQUATION_TOLERANCE: f64 = 1e-9;
/// A mix whose amounts are rounded for weighing meets one to within this share.
pub const WEIGHING_TOLERANCE: f64 = 0.003;

/// Says whether the sides of an equation differ by no more than the share `tolerance` of their size.
pub fn sides_agree([left, right]: [f64; 2], tolerance: f64) -> bool {
    (left - right).abs() <= tolerance * size_of_sides([left, right])
}

/// Returns the larger side's size. Nothing is within a share of zero, so against zero it is 1.
pub fn size_of_sides([left, right]: [f64; 2]) -> f64 {
    if left == 0.0 || right == 0.0 { 1.0 } else { left.abs().max(right.abs()) }
}

/// A formula may write `inventory.cost` for a column that the table of designs calls just `cost`.
pub struct Alias {
    /// This is the column under the formula's name for it.
    pub column: Column,
    /// This is its name in the table of designs.
    pub stands_for: String,
}

pub struct Expression {
    formula: Bound,
    aliases: Vec<Alias>,
}

impl Expression {
    pub fn new(formula: Bound, aliases: Vec<Alias>) -> Self {
        Self { formula, aliases }
    }

    /// Returns a column for the formula's values, with their kind and unit.
    pub fn column(&self, name: &str) -> Column {
        self.formula.column(name)
    }

    pub fn kind(&self) -> ColumnKind {
        self.formula.kind()
    }

    pub fn is_equation(&self) -> bool {
        self.formula.is_equation()
    }

    pub fn reads(&self, column: &Column) -> bool {
        self.formula.columns().contains(&column.name)
            || self.aliases.iter().any(|alias| alias.stands_for == column.name)
    }

    /// Returns its value for each design, with NaN where it is undefined.
    pub fn numbers(&self, designs: &Table) -> Result<Vec<f64>> {
        self.formula.numbers(&self.with_aliases(designs)?)
    }

    /// Returns by how much each design fails this condition. An equation is met to within the `tolerance`.
    pub fn misses(&self, designs: &Table, tolerance: f64) -> Result<Vec<Miss>> {
        let mut misses = self.formula.misses(&self.with_aliases(designs)?)?;
        if self.is_equation() {
            for (miss, sides) in misses.iter_mut().zip(self.sides(designs)?) {
                if sides_agree(sides, tolerance) {
                    *miss = Miss::default();
                }
            }
        }
        Ok(misses)
    }

    /// Returns the left and the right side of this equation for each design.
    pub fn sides(&self, designs: &Table) -> Result<Vec<[f64; 2]>> {
        self.formula.sides(&self.with_aliases(designs)?)
    }

    fn with_aliases(&self, designs: &Table) -> Result<Table> {
        let mut table = designs.clone();
        for alias in &self.aliases {
            table = table.with(&alias.column, designs.array(&alias.stands_for)?.clone());
        }
        Ok(table)
    }
}
