//! How well predictions match measurements. A score that is undefined is NaN.

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len();
    values.sum::<f64>() / count as f64
}

pub fn rmse(measured: &[f64], predicted: &[f64]) -> f64 {
    mean(measured.iter().zip(predicted).map(|(o, p)| (o - p).powi(2))).sqrt()
}

pub fn mae(measured: &[f64], predicted: &[f64]) -> f64 {
    mean(measured.iter().zip(predicted).map(|(o, p)| (o - p).abs()))
}

/// The mean of predicted minus measured.
pub fn bias(measured: &[f64], predicted: &[f64]) -> f64 {
    mean(measured.iter().zip(predicted).map(|(o, p)| p - o))
}

/// 1 - SSE / SST.
pub fn r2(measured: &[f64], predicted: &[f64]) -> f64 {
    if measured.iter().all(|o| *o == measured[0]) {
        return f64::NAN;
    }
    1.0 - rmse(measured, predicted).powi(2) / covariance(measured, measured)
}

/// Pearson's r.
pub fn correlation(x: &[f64], y: &[f64]) -> f64 {
    covariance(x, y) / (covariance(x, x) * covariance(y, y)).sqrt()
}

pub fn dot(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

pub fn covariance(x: &[f64], y: &[f64]) -> f64 {
    let (mean_x, mean_y) = (mean(x.iter().copied()), mean(y.iter().copied()));
    mean(x.iter().zip(y).map(|(x, y)| (x - mean_x) * (y - mean_y)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_match_the_examples_in_scikit_learns_documentation() {
        let (measured, predicted) = ([3.0, -0.5, 2.0, 7.0], [2.5, 0.0, 2.0, 8.0]);
        assert_eq!(rmse(&measured, &predicted), 0.375f64.sqrt());
        assert_eq!(mae(&measured, &predicted), 0.5);
        assert_eq!(bias(&measured, &predicted), 0.25);
        assert!((r2(&measured, &predicted) - 0.948_608_137).abs() < 1e-9);
        assert!(r2(&[0.1; 3], &[0.2; 3]).is_nan());
    }
}
