//! `optimize.random` is random search: after the first generation, every point is drawn evenly from the whole
//! unit cube.

use pozzolan_sdk::prelude::*;

use crate::budget::Budget;
use crate::member::Member;
use crate::single_objective::{SearchState, SingleObjectiveSearch, Strategy, random_point};

/// Tries `population` × `generations` points at random, and keeps the best.
///
/// It learns nothing from what it has tried. That makes it the baseline for the other optimizers, and a sound
/// choice for tuning a few settings.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RandomSearch {
    #[serde(flatten)]
    budget: Budget,
}

impl Optimizer for RandomSearch {
    const NAME: &str = "optimize.random";
    const PHRASE: &str = "a random search";
    const EXAMPLE: &str = "uses: optimize.random\nwith: { population: 20, generations: 3 }";
    const EXAMPLE_RESULT: &str = "objective\n1.01";
    const CITATIONS: &[&str] =
        &["Bergstra and Bengio (2012). Random search for hyper-parameter optimization. Journal of \
         Machine Learning Research 13, 281-305."];
    type Search = SingleObjectiveSearch<Self>;

    fn start(&self, space: Space, task: &Task) -> Result<Self::Search> {
        SingleObjectiveSearch::new(self.clone(), self.budget, space, task)
    }
}

impl Strategy for RandomSearch {
    fn next_generation(&mut self, members: Vec<Member>, state: SearchState) -> Vec<Vec<f64>> {
        members.iter().map(|member| random_point(member.point.len(), state.random)).collect()
    }
}
