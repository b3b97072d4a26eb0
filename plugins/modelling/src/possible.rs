//! What a model of a mix cannot be asked, and cannot answer.

use pozzolan_mixes::materials::{Role, has_word};
use pozzolan_mixes::{Ranges, vocabulary};
use pozzolan_sdk::prelude::*;

/// Whether a target that was never measured below zero cannot be negative at all. A strength cannot. Nor can whatever
/// else is measured on a mix, unless it is a temperature, a strain, or a logarithm or a difference.
pub fn has_floor(target: &Column, inputs: &[Column]) -> bool {
    let may_be_signed = vocabulary::names_a_function(&target.name)
        || vocabulary::is_in(target, &["K"])
        || has_word(&target.name, "temperature strain shrinkage expansion stress");
    vocabulary::is_strength(target) || (vocabulary::describes_mix(inputs) && !may_be_signed)
}

/// Whether an input of a mix is a share, or has a name that says nothing else, as `C` and `W` do. `T` is a temperature.
fn may_be_material(input: &Column) -> bool {
    let is_signed = has_word(&input.name, "t ln log delta change diff* z std scaled norm* coded");
    matches!(Role::of(input), Role::Unclear | Role::Share(None)) && !is_signed
}

/// The inputs of a model that have a least possible value.
pub struct Limits {
    materials: Vec<String>,
    age: Option<String>,
}

impl Limits {
    /// What the tests themselves had is possible, such as the coded level -1, or the time 0 of a fresh mix.
    pub fn new(inputs: &[Column], outputs: &[Column], tested: &Ranges) -> Self {
        let least = |column: &Column| tested.least(&column.name).unwrap_or(0.0);
        let is_mix = vocabulary::is_of_mixes(inputs, outputs);
        let is_amount = |input: &Column| vocabulary::is_material(input) || (is_mix && may_be_material(input));
        let materials = inputs.iter().filter(|input| is_amount(input) && least(input) >= 0.0);
        let is_of_concrete = vocabulary::describes_mix(inputs) || outputs.iter().any(vocabulary::is_strength);
        let age = vocabulary::test_age(inputs).filter(|age| is_of_concrete && least(age) > 0.0);
        Self {
            materials: materials.map(|material| material.name.clone()).collect(),
            age: age.map(|age| age.name.clone()),
        }
    }

    /// The rows that describe no mix, each with the reason. A row may be there more than once.
    pub fn breaches(&self, rows: &Table) -> Result<Vec<(usize, String)>> {
        let mut found = Vec::new();
        for name in &self.materials {
            for (row, _) in rows.numbers(name)?.into_iter().enumerate().filter(|(_, amount)| *amount < 0.0) {
                found.push((row, format!("`{name}` cannot be negative")));
            }
        }
        if let Some(name) = &self.age {
            for (row, _) in rows.numbers(name)?.into_iter().enumerate().filter(|(_, age)| *age <= 0.0) {
                found.push((row, format!("`{name}` must be above 0")));
            }
        }
        Ok(found)
    }
}
