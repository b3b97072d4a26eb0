//! Statistics of numbers, which must all be finite unless it is said otherwise. One that is undefined is NaN.

mod line;
mod passing;
mod scale;

pub use line::{Line, PowerLaw};
pub use passing::Passing;
pub use scale::{Scale, quantile};

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// The mean of those that are not missing.
pub fn known_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    mean(values.into_iter().filter(|value| value.is_finite()))
}

/// The least and the greatest, without any NaN. Of no values, they are infinite and the wrong way round.
pub fn ends(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    values.into_iter().fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], x| [low.min(x), high.max(x)])
}

/// Those that are not missing, rising.
pub fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut known: Vec<f64> = values.into_iter().filter(|value| value.is_finite()).collect();
    known.sort_unstable_by(f64::total_cmp);
    known
}

/// Of those that are not missing.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(&sorted(values), 0.5)
}

/// Scaled by the largest value, so that no square overflows or vanishes.
pub fn root_mean_square(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let largest = values.clone().map(f64::abs).fold(f64::MIN_POSITIVE, f64::max);
    largest * mean(values.map(|value| (value / largest).powi(2))).sqrt()
}

/// The standard deviation of a sample.
pub fn deviation(values: &[f64]) -> f64 {
    Scale::of(values).deviation * (values.len() as f64 / (values.len() as f64 - 1.0)).sqrt()
}

/// Pearson's r.
pub fn pearson(x: &[f64], y: &[f64]) -> f64 {
    let (of_x, of_y) = (Scale::of(x), Scale::of(y));
    let standard = || x.iter().zip(y).map(|(x, y)| (of_x.apply(*x), of_y.apply(*y)));
    let (xy, xx, yy) =
        standard().fold((0.0, 0.0, 0.0), |(xy, xx, yy), (x, y)| (xy + x * y, xx + x * x, yy + y * y));
    // In this order, a column's correlation with itself is exactly 1.
    (xy / xx * (xx / yy).sqrt()).clamp(-1.0, 1.0)
}

/// Ranks from 1, with the mean rank for equal values and NaN for missing ones.
pub fn ranks(values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..values.len()).filter(|&row| values[row].is_finite()).collect();
    order.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));
    let mut ranks = vec![f64::NAN; values.len()];
    let mut below = 0;
    for equal in order.chunk_by(|&a, &b| values[a] == values[b]) {
        for &row in equal {
            ranks[row] = below as f64 + (equal.len() + 1) as f64 / 2.0;
        }
        below += equal.len();
    }
    ranks
}

/// Predicted minus measured.
fn errors<'a>(measured: &'a [f64], predicted: &'a [f64]) -> impl Iterator<Item = f64> + Clone + 'a {
    measured.iter().zip(predicted).map(|(o, p)| p - o)
}

pub fn rmse(measured: &[f64], predicted: &[f64]) -> f64 {
    root_mean_square(errors(measured, predicted))
}

pub fn mae(measured: &[f64], predicted: &[f64]) -> f64 {
    mean(errors(measured, predicted).map(f64::abs))
}

/// The mean of predicted minus measured.
pub fn bias(measured: &[f64], predicted: &[f64]) -> f64 {
    mean(errors(measured, predicted))
}

/// 1 - SSE / SST.
pub fn r2(measured: &[f64], predicted: &[f64]) -> f64 {
    let spread = Scale::of(measured).deviation;
    if spread > 0.0 { 1.0 - (rmse(measured, predicted) / spread).powi(2) } else { f64::NAN }
}

/// Willmott's index of agreement: 1 - sum (o - p)^2 / sum (|p - mean o| + |o - mean o|)^2.
pub fn willmott(measured: &[f64], predicted: &[f64]) -> f64 {
    let middle = Scale::of(measured).mean;
    let potential = measured.iter().zip(predicted).map(|(o, p)| (p - middle).abs() + (o - middle).abs());
    1.0 - (rmse(measured, predicted) / root_mean_square(potential)).powi(2)
}

/// The mean of |p - o| / |o|.
pub fn relative_error(measured: &[f64], predicted: &[f64]) -> f64 {
    match measured.contains(&0.0) {
        true => f64::NAN,
        false => mean(errors(measured, predicted).zip(measured).map(|(error, o)| (error / o).abs())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_magnitude_keeps_its_scores_and_a_constant_has_none() {
        for size in [1e-200, 1.0, 1e200] {
            let (measured, predicted) = ([size, 3.0 * size], [1.5 * size, 2.5 * size]);
            assert!(
                (r2(&measured, &predicted) - 0.75).abs() < 1e-12
                    && pearson(&measured, &predicted) > 0.999_999
            );
        }
        let (constant, rising) = ([0.1; 3], [1.0, 2.0, 3.0]);
        assert!(
            [r2(&constant, &rising), pearson(&rising, &constant), pearson(&[], &[])]
                .iter()
                .all(|x| x.is_nan())
        );
    }
}
