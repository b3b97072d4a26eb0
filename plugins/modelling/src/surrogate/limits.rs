//! A learner gives a number for any inputs, even for a negative mass, and may predict a negative strength.
//! This file says which inputs and which outputs of a model cannot go below zero.
//!
//! It goes by names and units, and by the tests themselves: whatever those had is possible.

use pozzolan_mixes::materials::{Role, has_word};
use pozzolan_mixes::{Ranges, vocabulary};
use pozzolan_sdk::prelude::*;

use crate::sample::Sample;

/// Says for each target of a sample whether it has a *floor*, so that no prediction of it may be negative.
pub fn floors(sample: &Sample) -> Result<Vec<bool>> {
    let inputs = sample.table.select(&sample.columns.inputs)?.layout().columns;
    let targets = &sample.training.targets;
    let mut floors = Vec::new();
    for (target, _) in targets.columns() {
        let is_ever_negative = targets.numbers(&target.name)?.iter().any(|value| *value < 0.0);
        floors.push(!is_ever_negative && cannot_be_negative(&target, &inputs));
    }
    Ok(floors)
}

/// Says whether a target that was never measured below zero cannot be negative at all. A strength cannot. Nor
/// can whatever else is measured on a mix, unless it is a temperature, a strain, a logarithm or a difference.
pub fn cannot_be_negative(target: &Column, inputs: &[Column]) -> bool {
    let may_be_signed = vocabulary::names_a_function(&target.name)
        || vocabulary::is_in(target, &["K"])
        || has_word(&target.name, "temperature strain shrinkage expansion stress");
    vocabulary::is_strength(target) || (vocabulary::describes_mix(inputs) && !may_be_signed)
}

/// Says whether an input of a mix is a share, or has a name that says nothing else, as `C` and `W` do. `T` is
/// a temperature.
fn may_be_material(input: &Column) -> bool {
    let is_signed = has_word(&input.name, "t ln log delta change diff* z std scaled norm* coded");
    matches!(Role::of(input), Role::Unclear | Role::Share(None)) && !is_signed
}

/// A row that gets no number.
pub struct Refusal {
    pub row: usize,
    pub reason: String,
}

/// The inputs of a model that have a least possible value.
pub struct InputLimits {
    /// These cannot be negative.
    materials: Vec<String>,
    /// This must be above zero.
    age: Option<String>,
}

impl InputLimits {
    /// An input has no limit if the tests went below it, as with the coded level -1 or the time 0 of a fresh
    /// mix.
    pub fn new(inputs: &[Column], outputs: &[Column], tested: &Ranges) -> Self {
        let least_tested = |column: &Column| tested.least(&column.name).unwrap_or(0.0);
        let is_of_mixes = vocabulary::is_of_mixes(inputs, outputs);
        let mut limits = Self { materials: Vec::new(), age: None };
        for input in inputs {
            let is_amount = vocabulary::is_material(input) || (is_of_mixes && may_be_material(input));
            if is_amount && least_tested(input) >= 0.0 {
                limits.materials.push(input.name.clone());
            }
        }
        let is_of_concrete = vocabulary::describes_mix(inputs) || outputs.iter().any(vocabulary::is_strength);
        if is_of_concrete
            && let Some(age) = vocabulary::test_age(inputs)
            && least_tested(age) > 0.0
        {
            limits.age = Some(age.name.clone());
        }
        limits
    }

    /// Returns the rows that describe no mix. A row is there once for each limit that it breaks.
    pub fn refusals(&self, rows: &Table) -> Result<Vec<Refusal>> {
        let mut refusals = Vec::new();
        for name in &self.materials {
            for (row, amount) in rows.numbers(name)?.into_iter().enumerate() {
                if amount < 0.0 {
                    refusals.push(Refusal { row, reason: format!("`{name}` cannot be negative") });
                }
            }
        }
        if let Some(name) = &self.age {
            for (row, age) in rows.numbers(name)?.into_iter().enumerate() {
                if age <= 0.0 {
                    refusals.push(Refusal { row, reason: format!("`{name}` must be above 0") });
                }
            }
        }
        Ok(refusals)
    }
}
