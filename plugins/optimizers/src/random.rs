//! `optimize.random`: random search.

use pozzolan_sdk::prelude::*;

use crate::budget::Budget;
use crate::population::Member;
use crate::single::{Method, Single, Stage, anywhere};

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
    const CITATIONS: &[&str] =
        &["Bergstra and Bengio (2012). Random search for hyper-parameter optimization. Journal of \
         Machine Learning Research 13, 281-305."];
    type Search = Single<Self>;

    fn start(&self, space: Space, task: &Task) -> Result<Self::Search> {
        Single::new(self.clone(), self.budget, space, task)
    }
}

impl Method for RandomSearch {
    fn next(&mut self, told: Vec<Member>, Stage { best, random, .. }: Stage) -> Vec<Vec<f64>> {
        told.iter().map(|_| anywhere(best.point.len(), random)).collect()
    }
}
