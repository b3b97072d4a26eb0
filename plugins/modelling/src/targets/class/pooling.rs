//! This file turns the probabilities of one learner, or of several, into ones that hold for new groups.
//!
//! A learner's *evidence* for a class is the logarithm of its probability over that class's frequency. The
//! pooled probability is the frequency, times a bias, times the exponential of a weighted sum of the
//! evidence. For one learner that is temperature scaling (Guo and others, 2017) about the frequencies: a
//! weight below 1 tames one that is too sure, and 0 leaves the frequencies alone.

use pozzolan_numerics::descent::{self, Stop};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::softmax;

/// No learner is believed that a class is rarer than this share of its frequency. A forest often says 0.
const LEAST_SHARE: f64 = 0.03;
/// These are the precisions of normal priors: on each weight about an equal share of 1, and on the logarithm
/// of each bias about 0. They keep a few rows from giving extreme values. The first is multiplied by the
/// number of learners. These three constants were chosen by trial, on seven public tables.
const WEIGHT_PRECISION: f64 = 2.0;
const BIAS_PRECISION: f64 = 30.0;
const STOP: Stop = Stop { steps: 100, least_improvement: 1e-9 };

/// Returns the share of each class among some rows. One that has no row counts as half a row.
pub fn frequencies(classes: impl Iterator<Item = usize>, class_count: usize) -> Vec<f64> {
    let mut counts = vec![0.5_f64; class_count];
    for class in classes {
        counts[class] = counts[class].floor() + 1.0;
    }
    let total: f64 = counts.iter().sum();
    counts.iter().map(|count| count / total).collect()
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Pooling {
    frequencies: Vec<f64>,
    /// There is one for each learner.
    pub weights: Vec<f64>,
    /// For each class, the logarithm of its bias.
    biases: Vec<f64>,
    /// This share of the result is the frequencies, since no number of tests makes a class certain.
    doubt: f64,
}

impl Pooling {
    /// Minimises the log loss of held-out rows. `learners` has each one's probabilities for those rows, whose
    /// classes are `measured` and whose groups are `groups`.
    pub fn fit(learners: &[&Matrix], measured: &[usize], groups: &[u32], frequencies: Vec<f64>) -> Self {
        // The rows of one group are alike, so they count as fewer than they are, and as more than one.
        let rows = measured.len().max(1) as f64;
        let worth = (rows * pozzolan_mixes::count_groups(groups) as f64).sqrt().max(1.0);
        let equal_weight = 1.0 / learners.len() as f64;
        let weight_precision = WEIGHT_PRECISION * learners.len() as f64;
        let evidence = evidence(learners, &frequencies);
        // The parameters are the logarithms of the weights, and then those of the biases.
        let with = |parameters: &[f64]| Self {
            frequencies: frequencies.clone(),
            weights: parameters[..learners.len()].iter().map(|logarithm| logarithm.exp()).collect(),
            biases: parameters[learners.len()..].to_vec(),
            doubt: 0.5 / (worth + 1.0),
        };
        let cost = |parameters: &[f64]| {
            let pooling = with(parameters);
            let (mut cost, mut gradient) = pooling.mean_loss(&evidence, measured);
            let (of_weights, of_biases) = gradient.split_at_mut(learners.len());
            for (slope, weight) in of_weights.iter_mut().zip(&pooling.weights) {
                cost += weight_precision / worth * (weight - equal_weight).powi(2) / 2.0;
                *slope = weight * (*slope + weight_precision / worth * (weight - equal_weight));
            }
            for (slope, bias) in of_biases.iter_mut().zip(&pooling.biases) {
                cost += BIAS_PRECISION / worth * bias * bias / 2.0;
                *slope += BIAS_PRECISION / worth * bias;
            }
            cost.is_finite().then_some((cost, gradient))
        };
        let start = [vec![equal_weight.ln(); learners.len()], vec![0.0; frequencies.len()]].concat();
        let Ok(parameters) = descent::minimise(start, cost, STOP, || Ok::<_, std::convert::Infallible>(()));
        with(&parameters)
    }

    /// Fails if a stored one does not have these sizes.
    pub fn check(&self, learners: usize, classes: usize) -> Result<()> {
        if [self.weights.len(), self.frequencies.len(), self.biases.len()] != [learners, classes, classes] {
            bail!("the model is damaged: its calibration does not fit its classes");
        }
        Ok(())
    }

    pub fn apply(&self, learners: &[&Matrix]) -> Matrix {
        let pooled = self.pool(&evidence(learners, &self.frequencies));
        Matrix::from_fn(pooled.rows(), pooled.columns(), |row, class| {
            (1.0 - self.doubt) * pooled.row(row)[class] + self.doubt * self.frequencies[class]
        })
    }

    fn pool(&self, evidence: &[Matrix]) -> Matrix {
        let offsets =
            Vec::from_iter(self.frequencies.iter().zip(&self.biases).map(|(share, bias)| share.ln() + bias));
        let mut pooled = Matrix::from_fn(evidence[0].rows(), offsets.len(), |row, class| {
            let weighted = evidence.iter().zip(&self.weights).map(|(of, weight)| weight * of.row(row)[class]);
            offsets[class] + weighted.sum::<f64>()
        });
        for row in 0..pooled.rows() {
            softmax(pooled.row_mut(row));
        }
        pooled
    }

    /// Returns the log loss, and its derivatives by the weights and then by the biases.
    fn mean_loss(&self, evidence: &[Matrix], measured: &[usize]) -> (f64, Vec<f64>) {
        let share = 1.0 / measured.len() as f64;
        let mut loss = 0.0;
        let mut gradient = vec![0.0; self.weights.len() + self.biases.len()];
        for (row, (probabilities, &measured)) in self.pool(evidence).iter_rows().zip(measured).enumerate() {
            loss -= share * probabilities[measured].ln();
            for (class, probability) in probabilities.iter().enumerate() {
                let error = share * (probability - f64::from(class == measured));
                for (slope, of_learner) in gradient.iter_mut().zip(evidence) {
                    *slope += error * of_learner.row(row)[class];
                }
                gradient[evidence.len() + class] += error;
            }
        }
        (loss, gradient)
    }
}

fn evidence(learners: &[&Matrix], frequencies: &[f64]) -> Vec<Matrix> {
    let of_learner = |probabilities: &&Matrix| {
        Matrix::from_fn(probabilities.rows(), frequencies.len(), |row, class| {
            ((1.0 - LEAST_SHARE) * probabilities.row(row)[class] / frequencies[class] + LEAST_SHARE).ln()
        })
    };
    learners.iter().map(of_learner).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A learner says 99 % for the one class or the other, and is right in this share of 2,000 rows.
    fn calibrated_confidence(share_right: f64) -> f64 {
        let said = |row: usize| row % 2;
        let raw = Matrix::from_fn(2000, 2, |row, class| if class == said(row) { 0.99 } else { 0.01 });
        let is_right = |row: usize| (row as f64) < share_right * 2000.0;
        let measured =
            Vec::from_iter((0..2000).map(|row| if is_right(row) { said(row) } else { 1 - said(row) }));
        let pooling = Pooling::fit(&[&raw], &measured, &Vec::from_iter(0..2000), vec![0.5, 0.5]);
        pooling.apply(&[&raw]).row(0)[0]
    }

    #[test]
    fn a_learner_is_as_sure_as_it_is_right_and_never_turned_round() {
        for (share_right, expected) in [(0.9, 0.9), (0.7, 0.7), (0.5, 0.5), (0.2, 0.5)] {
            let found = calibrated_confidence(share_right);
            assert!((found - expected).abs() < 0.003, "{share_right} gives {found}");
        }
        assert!((0.99..0.9999).contains(&calibrated_confidence(1.0)));
    }

    #[test]
    fn a_class_without_rows_counts_as_half_a_row() {
        assert_eq!(frequencies([0, 0, 2].into_iter(), 3), [2.0 / 3.5, 0.5 / 3.5, 1.0 / 3.5]);
    }
}
