//! How well predictions tell the cases that pass, such as mixes that reach a strength, from those that fail.

/// The usual scores of a test that says pass or fail. One that is undefined is NaN.
pub struct Passing {
    /// Of those predicted to pass, the share that did.
    pub precision: f64,
    /// Of those that passed, the share that was predicted to.
    pub recall: f64,
    /// The harmonic mean of the precision and the recall.
    pub f1: f64,
    /// The chance that a case which passed has a higher score than one which failed. Ties count half.
    pub roc_auc: f64,
    /// Of the cases that failed and of those that passed: how many were predicted to fail, and to pass.
    pub counts: [[f64; 2]; 2],
}

impl Passing {
    /// Each case says whether it passed, and has a score. One of `threshold` or more predicts a pass.
    pub fn of(cases: Vec<(bool, f64)>, threshold: f64) -> Self {
        let mut counts = [[0.0; 2]; 2];
        for &(has_passed, score) in &cases {
            counts[usize::from(has_passed)][usize::from(score >= threshold)] += 1.0;
        }
        let [[_, wrongly_predicted_passes], [missed_passes, rightly_predicted_passes]] = counts;
        let passes = missed_passes + rightly_predicted_passes;
        let predicted_passes = wrongly_predicted_passes + rightly_predicted_passes;
        Self {
            precision: rightly_predicted_passes / predicted_passes,
            recall: rightly_predicted_passes / passes,
            f1: 2.0 * rightly_predicted_passes / (passes + predicted_passes),
            roc_auc: roc_auc(cases, passes),
            counts,
        }
    }

    /// The share of the cases that passed.
    pub fn share_passed(&self) -> f64 {
        self.counts[1].iter().sum::<f64>() / self.counts.as_flattened().iter().sum::<f64>()
    }

    /// The share of the cases that were predicted rightly.
    pub fn accuracy(&self) -> f64 {
        (self.counts[0][0] + self.counts[1][1]) / self.counts.as_flattened().iter().sum::<f64>()
    }

    /// The mean of that share among the failures and among the passes.
    pub fn balanced_accuracy(&self) -> f64 {
        (self.counts[0][0] / self.counts[0].iter().sum::<f64>()).midpoint(self.recall)
    }
}

/// Goes through the cases by rising score, and counts for each pass the failures that lie below it.
fn roc_auc(mut cases: Vec<(bool, f64)>, passes: f64) -> f64 {
    cases.sort_by(|(_, left), (_, right)| left.total_cmp(right));
    let mut failures = 0.0;
    let mut rightly_ordered_pairs = 0.0;
    for tied in cases.chunk_by(|(_, left), (_, right)| left == right) {
        let tied_passes = tied.iter().filter(|(has_passed, _)| *has_passed).count() as f64;
        let tied_failures = tied.len() as f64 - tied_passes;
        rightly_ordered_pairs += tied_passes * (failures + tied_failures / 2.0);
        failures += tied_failures;
    }
    rightly_ordered_pairs / (passes * failures)
}
