//! These settings say what a design is and what is wanted of it. `design.search` and `design.suggest` share
//! them, so that one problem can be given to either.

use pozzolan_contracts::variables::Written;
use pozzolan_sdk::formula::Formula;
use pozzolan_sdk::prelude::*;

use super::fixed_value::FixedValue;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ProblemSettings {
    /// The inputs to vary: a list, to use their ranges in the training data, or a map. That gives each
    /// `[low, high]`, `{ integer: [low, high] }`, `{ log: [low, high] }` or `{ choice: [a, b] }`. What is
    /// null is the data's.
    pub vary: Vary,
    /// The inputs to hold, as in `{ age: 28 d }`. A bare number is in the models' unit.
    pub fix: IndexMap<String, FixedValue>,
    /// Sets of fixed inputs in each of which every design is evaluated, as
    /// `{ early: { age: 1 }, late: { age: 28 } }`. An output that depends on them is then written
    /// `late.strength`.
    pub cases: IndexMap<String, IndexMap<String, FixedValue>>,
    /// The outputs, variables or formulas to make as high as possible.
    pub maximize: OneOrMany<FormulaText>,
    /// The outputs, variables or formulas to make as low as possible.
    pub minimize: OneOrMany<FormulaText>,
    /// Conditions that every design must meet, such as `strength >= 40` or `volume == 1`.
    pub subject_to: OneOrMany<FormulaText>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Vary {
    Ranges(IndexMap<String, Option<Written>>),
    Names(OneOrMany<ColumnName>),
}

impl Default for Vary {
    fn default() -> Self {
        Self::Names(OneOrMany::default())
    }
}

impl ProblemSettings {
    /// Returns every name in the objectives and constraints. A formula that cannot be parsed is passed over
    /// here, since its mistake is reported when the goals are read.
    pub fn names_in_formulas(&self) -> Vec<String> {
        let mut names = Vec::new();
        for text in self.maximize.iter().chain(self.minimize.iter()).chain(self.subject_to.iter()) {
            if let Ok(formula) = Formula::parse(text) {
                names.extend(formula.names().into_iter().map(String::from));
            }
        }
        names
    }
}
