//! How well predictions tell the cases that pass from those that fail.

pub struct Passing {
    /// Of those predicted to pass, the share that did.
    pub precision: f64,
    /// Of those that passed, the share that was predicted to.
    pub recall: f64,
    pub f1: f64,
    /// The chance that a case which passed has a higher score than one which failed. Ties count half.
    pub roc_auc: f64,
}

impl Passing {
    /// Each case says whether it passed, and has a score. One of `threshold` or more predicts a pass.
    pub fn of(mut cases: Vec<(bool, f64)>, threshold: f64) -> Self {
        let count = |cases: &[(bool, f64)], test: &dyn Fn(bool, bool) -> bool| {
            cases.iter().filter(|(passed, score)| test(*passed, *score >= threshold)).count() as f64
        };
        let [passed, predicted, both] =
            [count(&cases, &|o, _| o), count(&cases, &|_, p| p), count(&cases, &|o, p| o && p)];
        cases.sort_by(|a, b| a.1.total_cmp(&b.1));
        let (mut failed, mut wins) = (0.0, 0.0);
        for tied in cases.chunk_by(|a, b| a.1 == b.1) {
            let passes = count(tied, &|o, _| o);
            let failures = tied.len() as f64 - passes;
            wins += passes * (failed + failures / 2.0);
            failed += failures;
        }
        Self {
            precision: both / predicted,
            recall: both / passed,
            f1: 2.0 * both / (passed + predicted),
            roc_auc: wins / (passed * failed),
        }
    }
}
