//! Multinomial logistic regression with a ridge penalty, by L-BFGS.

use pozzolan_numerics::descent::{self, Stop};
use pozzolan_numerics::dot;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{ClassSamples, softmax};

/// Where a line parts the classes, the weights would grow without end. This much penalty stops that.
const LEAST_PENALTY: f64 = 1e-6;
/// The cost is that of one row on average.
const STOP: Stop = Stop { steps: 500, least_improvement: 1e-11 };

/// Returns a row for each scored class, with its intercept and then its weights.
pub fn fit(samples: &ClassSamples, penalty: f64, host: Host) -> Result<Matrix> {
    let scored = samples.scored_classes();
    let width = 1 + samples.x.columns();
    let rows = samples.classes.len() as f64;
    let penalty = penalty.max(LEAST_PENALTY);
    let cost = |parameters: &[f64]| {
        let mut cost = 0.0;
        let mut gradient = vec![0.0; parameters.len()];
        let mut probabilities = vec![0.0; samples.class_count];
        for (features, &measured) in samples.x.iter_rows().zip(samples.classes) {
            probabilities[0] = 0.0;
            for (score, line) in probabilities[scored.start..].iter_mut().zip(parameters.chunks(width)) {
                *score = line[0] + dot(&line[1..], features);
            }
            softmax(&mut probabilities);
            cost -= probabilities[measured].ln();
            for (class, slopes) in scored.clone().zip(gradient.chunks_mut(width)) {
                let error = probabilities[class] - f64::from(class == measured);
                slopes[0] += error;
                for (slope, feature) in slopes[1..].iter_mut().zip(features) {
                    *slope += error * feature;
                }
            }
        }
        for (position, (slope, weight)) in gradient.iter_mut().zip(parameters).enumerate() {
            if position % width > 0 {
                cost += penalty * weight * weight / 2.0;
                *slope += penalty * weight;
            }
            *slope /= rows;
        }
        cost.is_finite().then_some((cost / rows, gradient))
    };
    let parameters = descent::minimise(vec![0.0; scored.len() * width], cost, STOP, || host.proceed())?;
    Ok(Matrix::new(scored.len(), width, parameters))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With one feature of two levels and no penalty, each level gets the frequencies of its own rows.
    #[test]
    fn two_levels_get_their_frequencies() {
        let x = Matrix::from_fn(14, 1, |row, _| f64::from(row >= 7));
        let classes = [0, 0, 0, 0, 1, 1, 2, 0, 1, 1, 2, 2, 2, 2];
        let samples = ClassSamples { x: &x, classes: &classes, class_count: 3, groups: &[] };
        let lines = fit(&samples, 0.0, Host::NONE).unwrap();
        for (level, counts) in [(0.0, [4.0, 2.0, 1.0]), (1.0, [1.0, 2.0, 4.0])] {
            let mut found: Vec<f64> = lines.iter_rows().map(|line| line[0] + level * line[1]).collect();
            softmax(&mut found);
            assert!(found.iter().zip(counts).all(|(found, count)| (found - count / 7.0).abs() < 1e-5));
        }
    }
}
