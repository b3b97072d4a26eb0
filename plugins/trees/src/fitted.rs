//! Forests and boosted trees save the same model: their trees, and how the error fell as those were added.

use pozzolan_sdk::offers::{Call, Holding, Trace};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::trees::{Ensemble, Trees};

/// This is the limit of the setting `trees` of both learners.
pub const MOST_TREES: usize = 100_000;
/// A longer history would swell the saved model, and show nothing more in a figure.
const MOST_HISTORY_POINTS: usize = 1000;

#[derive(Serialize, Deserialize)]
pub struct FittedTrees {
    pub ensemble: Ensemble,
    /// This holds one trace, or none if no error is known.
    pub history: Vec<Trace>,
    /// Below this value, the sum of the trees is bent so that it nears zero and never gets there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bend: Option<f64>,
}

impl FittedTrees {
    pub fn without_history(ensemble: Ensemble) -> Self {
        Self { ensemble, history: Vec::new(), bend: None }
    }

    /// `errors` holds the `metric` after each tree, and NaN where that is not known.
    pub fn new(ensemble: Ensemble, metric: &str, errors: &[f64]) -> Self {
        let stride = errors.len().div_ceil(MOST_HISTORY_POINTS);
        let mut trace = Trace { metric: metric.into(), steps: Vec::new(), values: Vec::new() };
        for (tree_count, &error) in (1..).zip(errors) {
            // The stride counts back from the end, so that the error of the whole model is always kept.
            let later_trees = errors.len() - tree_count as usize;
            if error.is_finite() && later_trees.is_multiple_of(stride) {
                trace.steps.push(tree_count);
                trace.values.push(error);
            }
        }
        let history = if trace.steps.is_empty() { Vec::new() } else { vec![trace] };
        Self { ensemble, history, bend: None }
    }
}

impl Regression for FittedTrees {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, features: &Matrix, host: Host) -> Result<Vec<f64>> {
        let mut sums = self.ensemble.predict(features, host)?;
        if let Some(bend) = self.bend {
            // This curve meets the straight line at the bend, and with its slope.
            for sum in sums.iter_mut().filter(|sum| **sum < bend) {
                *sum = bend / (2.0 - *sum / bend);
            }
        }
        Ok(sums)
    }

    fn history(&self) -> Vec<Trace> {
        self.history.clone()
    }

    fn offer(outputs: &[Self], call: &mut Call) -> Result<()> {
        call.answer::<Trees>(|()| Ok(outputs.iter().map(|output| output.ensemble.clone()).collect()))
    }
}
