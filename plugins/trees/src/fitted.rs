//! What both learners save: their trees, and how the error fell as those were added.

use pozzolan_sdk::offers::{Call, Holding, Trace};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::trees::{Ensemble, Trees};

/// More points than this would swell the saved model, and show nothing more in a figure.
const MOST_POINTS: usize = 1000;

#[derive(Serialize, Deserialize)]
pub struct Fitted {
    pub ensemble: Ensemble,
    pub history: Vec<Trace>,
}

impl Fitted {
    /// `errors` has the `metric` after each tree, and NaN where it is not known.
    pub fn new(ensemble: Ensemble, metric: &str, errors: &[f64]) -> Self {
        let stride = errors.len().div_ceil(MOST_POINTS);
        let kept = |&(trees, error): &(u32, f64)| {
            error.is_finite() && (errors.len() - trees as usize).is_multiple_of(stride)
        };
        let (steps, values): (Vec<_>, _) = (1..).zip(errors.iter().copied()).filter(kept).unzip();
        let trace = (!steps.is_empty()).then(|| Trace { metric: metric.into(), steps, values });
        Self { ensemble, history: trace.into_iter().collect() }
    }
}

impl Regression for Fitted {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, x: &Matrix, host: Host) -> Result<Vec<f64>> {
        self.ensemble.predict(x, host)
    }

    fn history(&self) -> Vec<Trace> {
        self.history.clone()
    }

    fn offer(outputs: &[Self], call: &mut Call) -> Result<()> {
        call.answer::<Trees>(|()| Ok(outputs.iter().map(|output| output.ensemble.clone()).collect()))
    }
}
