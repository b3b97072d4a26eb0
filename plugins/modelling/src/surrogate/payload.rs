//! This file is the stored form of the model that `model.fit` makes of a table.
//!
//! Users keep such files for years, so the stored names of the fields must stay as they are. Version 1 lacks
//! only the fields from `floors` on, and reads as it is.

use pozzolan_mixes::laws::Laws;
use pozzolan_mixes::{Ranges, Region};
use pozzolan_sdk::prelude::*;

use super::odd_mixes::OddTest;
use super::tested::Tests;
use crate::sample::Sample;
use crate::targets::number::interval::IntervalRule;

#[derive(Clone, Serialize, Deserialize)]
pub struct Payload {
    pub inputs: Vec<Column>,
    /// The formulas that lead from the inputs to the features.
    pub derive: IndexMap<String, FormulaText>,
    /// The learner's model, whose inputs are the features.
    pub inner: Model,
    /// The learner that fitted it. A shared model has none.
    pub learner: Option<Recipe>,
    /// The distinct rows of inputs that it was fitted on. A shared model has none.
    pub tested: Table,
    /// The inputs in which distances from the tested rows are taken.
    #[serde(rename = "recipe")]
    pub mix_columns: Vec<String>,
    /// See [`Region::spacing`](pozzolan_mixes::Region::spacing).
    pub spacing: f64,
    /// The share of the tests that the intervals should hold.
    pub coverage: f64,
    /// For each output, how its intervals are made, unless it had too few groups for any. A model of
    /// classes has no entries.
    #[serde(rename = "bands")]
    pub interval_rules: Vec<Option<IntervalRule>>,
    /// For each output, whether it is kept from going below zero. Version 1 does not say.
    pub floors: Option<Vec<bool>>,
    /// A shared model has these in place of the tested rows.
    pub ranges: Option<TestedRanges>,
    /// For each tested row, the mean of what was measured for each output. A shared model has none.
    pub measured: Option<Table>,
    /// The tests that it cannot explain, the furthest first. A shared model has none.
    #[serde(default)]
    pub odd_tests: Vec<OddTest>,
    /// The laws that the learner was told of.
    pub laws: Option<Laws>,
}

impl Payload {
    /// Returns that of a model without intervals, which keeps no results.
    pub fn new(
        sample: &Sample,
        tests: &Tests,
        signature: &Signature,
        inner: Model,
        learner: Recipe,
    ) -> Result<Self> {
        let mix_columns: Vec<String> =
            pozzolan_mixes::ageless_columns(&tests.tested).into_iter().map(|column| column.name).collect();
        Ok(Self {
            inputs: signature.inputs.clone(),
            derive: sample.columns.derive.clone(),
            inner,
            learner: Some(learner),
            tested: tests.tested.clone(),
            spacing: Region::new(&tests.tested, &mix_columns, None)?.spacing,
            mix_columns,
            coverage: 0.0,
            interval_rules: Vec::new(),
            floors: Some(Vec::new()),
            ranges: None,
            measured: None,
            odd_tests: Vec::new(),
            laws: Some(sample.laws.clone()),
        })
    }
}

/// What was tested of each column on its own. It is stored as a list of two.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "[Ranges; 2]", into = "[Ranges; 2]")]
pub struct TestedRanges {
    pub inputs: Ranges,
    pub derived: Ranges,
}

impl From<[Ranges; 2]> for TestedRanges {
    fn from([inputs, derived]: [Ranges; 2]) -> Self {
        Self { inputs, derived }
    }
}

impl From<TestedRanges> for [Ranges; 2] {
    fn from(ranges: TestedRanges) -> Self {
        [ranges.inputs, ranges.derived]
    }
}
