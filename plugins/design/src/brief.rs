//! The settings that say what a design is and what is wanted of it, which a search and a suggestion share.

use pozzolan_sdk::formula::Formula;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::protocol::Planned;

use crate::dataless;
use crate::inputs::{Fixed, Vary};
use crate::problem::Problem;
use crate::scope::{self, Source};
use crate::surrogate::{Hosted, Surrogate};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Brief {
    /// The inputs to vary: a list, to use their ranges in the training data, or a map. That gives each
    /// `[low, high]`, `{ integer: [low, high] }`, `{ log: [low, high] }` or `{ choice: [a, b] }`. What is null is the
    /// data's.
    pub vary: Vary,
    /// The inputs to hold, as in `{ age: 28 d }`. A bare number is in the models' unit.
    pub fix: IndexMap<String, Fixed>,
    /// Sets of fixed inputs in each of which every design is evaluated, as `{ early: { age: 1 }, late: { age: 28 } }`.
    /// An output that depends on them is then written `late.strength`.
    pub cases: IndexMap<String, IndexMap<String, Fixed>>,
    /// The outputs, variables or formulas to make as high as possible.
    pub maximize: OneOrMany<FormulaText>,
    /// The outputs, variables or formulas to make as low as possible.
    pub minimize: OneOrMany<FormulaText>,
    /// Conditions that every design must meet, such as `strength >= 40` or `volume == 1`.
    pub subject_to: OneOrMany<FormulaText>,
}

impl Brief {
    /// Every name in the objectives and constraints.
    pub fn mentioned(&self) -> Vec<String> {
        let texts = self.maximize.iter().chain(self.minimize.iter()).chain(self.subject_to.iter());
        let formulas: Vec<Formula> = texts.filter_map(|text| Formula::parse(text).ok()).collect();
        formulas.iter().flat_map(Formula::names).map(String::from).collect()
    }

    fn lacks_labels(&self, sources: &[Source], listed: Option<&Layout>) -> bool {
        sources.iter().any(|source| source.label.is_empty()) && scope::needs_labels(self, sources, listed)
    }

    /// The problem for the models on the port `models`, as far as they are known. `listed` has the columns of a
    /// table of candidates.
    pub fn plan(&self, listed: Option<&Layout>, plan: &mut Plan) -> Option<Problem> {
        let source = |input: &Planned| Source {
            label: input.label.clone(),
            signature: if let Shape::Model(signature) = &input.shape {
                Some(signature.clone())
            } else {
                None
            },
        };
        let sources: Vec<Source> = plan.inputs("models").iter().map(source).collect();
        if self.lacks_labels(&sources, listed) {
            // The run asks the host for them, and makes the same checks.
            return None;
        }
        let problem = plan.check(at!(), Problem::new(self, &sources, listed))?;
        plan.check(at!(), dataless::foresee(&problem))?;
        Some(problem)
    }

    pub fn problem(&self, listed: Option<&Layout>, task: &Task) -> Result<(Problem, Vec<Hosted>)> {
        let models: Vec<Hosted> =
            task.list("models")?.into_iter().map(|model| Hosted::new(model, task.host)).collect();
        let source =
            |hosted: &Hosted| Source { label: String::new(), signature: Some(hosted.signature().clone()) };
        let mut sources: Vec<Source> = models.iter().map(source).collect();
        if self.lacks_labels(&sources, listed) {
            sources
                .iter_mut()
                .zip(task.host.labels("models")?)
                .for_each(|(source, label)| source.label = label);
        }
        Ok((Problem::new(self, &sources, listed)?, models))
    }
}
