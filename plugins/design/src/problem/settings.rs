//! These settings say what a design is and what is wanted of it. `design.search` and `design.suggest` share
//! them, so that one problem can be given to either.

use pozzolan_contracts::variables::Written;
use pozzolan_sdk::formula::Formula;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;

use super::fixed_value::FixedValue;

#[derive(Serialize, Deserialize, JsonSchema)]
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
    /// A strength class for the 5 % fractile, as `{ name: C30/37, specimen: cube, margin: 2 MPa }`. A
    /// suggestion is asked for a mean of 4 MPa more instead.
    pub class: Option<StrengthClass>,
    /// Exposure classes such as `[XC4, XF1]`, whose limits on the ratio of water to cement and on the cement
    /// must be kept. Their demands on the strength, the air and the kind of cement are not checked.
    pub exposure: OneOrMany<String>,
    /// For those limits, how much cement a kilogram of an addition counts as. The defaults are those of EN
    /// 206: 0.4 for fly ash, 2 for silica fume and 0.6 for slag, up to 33 %, 11 % and 100 % of the cement.
    /// Silica fume counts 1 for XC and XF, where the ratio may exceed 0.45.
    pub efficiency: IndexMap<String, f64>,
    /// The air in a cubic metre of a mix, such as `2 %`. By default, what the tested mixes leave of one.
    pub air: Option<Quantity>,
    /// Whether a mix must be one that can be cast: see above.
    pub castable: bool,
    /// Whether a mix's strength is corrected for the errors that a search seeks out.
    pub corrected: bool,
    /// A first round needs no objective, and may vary what no model takes yet.
    #[serde(skip)]
    pub is_first_round: bool,
}

impl Default for ProblemSettings {
    fn default() -> Self {
        Self {
            vary: Vary::default(),
            fix: IndexMap::new(),
            cases: IndexMap::new(),
            maximize: OneOrMany::default(),
            minimize: OneOrMany::default(),
            subject_to: OneOrMany::default(),
            class: None,
            exposure: OneOrMany::default(),
            efficiency: IndexMap::new(),
            air: None,
            castable: true,
            corrected: true,
            is_first_round: false,
        }
    }
}

/// What the designs are for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Building,
    Experiments,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StrengthClass {
    /// Such as `C30/37`, with the strengths of cylinders and of cubes, or `M40`, with one.
    pub name: String,
    /// What the model's tests were made on.
    pub specimen: Specimen,
    /// What the plant adds for its own scatter. The default is none.
    pub margin: Option<Quantity>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Specimen {
    Cube,
    Cylinder,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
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
