//! How well predicted numbers agree with measured ones. A score that is undefined is NaN.

use super::scale::Scale;
use super::summary::{mean, root_mean_square};

/// Predicted minus measured, for each row.
fn errors<'a>(measured: &'a [f64], predicted: &'a [f64]) -> impl Iterator<Item = f64> + Clone + 'a {
    measured.iter().zip(predicted).map(|(measured, predicted)| predicted - measured)
}

/// The root mean square error.
pub fn rmse(measured: &[f64], predicted: &[f64]) -> f64 {
    root_mean_square(errors(measured, predicted))
}

/// The mean absolute error.
pub fn mae(measured: &[f64], predicted: &[f64]) -> f64 {
    mean(errors(measured, predicted).map(f64::abs))
}

/// The mean of predicted minus measured.
pub fn bias(measured: &[f64], predicted: &[f64]) -> f64 {
    mean(errors(measured, predicted))
}

/// The coefficient of determination, 1 - SSE / SST. It is undefined if the measured values are all the same.
pub fn r2(measured: &[f64], predicted: &[f64]) -> f64 {
    let spread = Scale::of(measured).deviation;
    if spread > 0.0 { 1.0 - (rmse(measured, predicted) / spread).powi(2) } else { f64::NAN }
}

/// Willmott's index of agreement. For measured values `o` and predicted ones `p`, it is
/// `1 - sum (o - p)^2 / sum (|p - mean o| + |o - mean o|)^2`.
pub fn willmott(measured: &[f64], predicted: &[f64]) -> f64 {
    let middle = Scale::of(measured).mean;
    let pairs = measured.iter().zip(predicted);
    let potential_errors =
        pairs.map(|(measured, predicted)| (predicted - middle).abs() + (measured - middle).abs());
    1.0 - (rmse(measured, predicted) / root_mean_square(potential_errors)).powi(2)
}

/// The mean of the absolute errors as shares of the measured values. It is undefined if one of those is zero.
pub fn relative_error(measured: &[f64], predicted: &[f64]) -> f64 {
    if measured.contains(&0.0) {
        return f64::NAN;
    }
    mean(errors(measured, predicted).zip(measured).map(|(error, measured)| (error / measured).abs()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_magnitude_keeps_its_score_and_a_constant_has_none() {
        for size in [1e-200, 1.0, 1e200] {
            let score = r2(&[size, 3.0 * size], &[1.5 * size, 2.5 * size]);
            assert!((score - 0.75).abs() < 1e-12);
        }
        assert!(r2(&[0.1; 3], &[1.0, 2.0, 3.0]).is_nan());
    }
}
