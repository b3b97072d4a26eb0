//! Statistics of one column of numbers: its middle, its spread and its ends. One that is undefined is NaN.

use super::scale::Scale;

/// The arithmetic mean. It is NaN if any value is.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut sum = 0.0;
    let mut count = 0.0;
    for value in values {
        sum += value;
        count += 1.0;
    }
    sum / count
}

/// The mean of the values that are not missing.
pub fn known_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    mean(values.into_iter().filter(|value| value.is_finite()))
}

/// The least and the greatest, without any NaN. Of no values, they are infinite and the wrong way round.
pub fn ends(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let mut least = f64::INFINITY;
    let mut greatest = f64::NEG_INFINITY;
    for value in values {
        least = least.min(value);
        greatest = greatest.max(value);
    }
    [least, greatest]
}

/// The values that are not missing, in rising order.
pub fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    sorted_without_gaps(values.into_iter().collect())
}

/// A sort is a lot of code, so it is kept out of the generic function.
#[inline(never)]
fn sorted_without_gaps(mut values: Vec<f64>) -> Vec<f64> {
    values.retain(|value| value.is_finite());
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// The median of the values that are not missing.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(&sorted(values), 0.5)
}

/// The quantile of sorted numbers, by linear interpolation between the two nearest. `share` is from 0 to 1.
pub fn quantile(sorted: &[f64], share: f64) -> f64 {
    let Some(last) = sorted.len().checked_sub(1) else { return f64::NAN };
    let position = share * last as f64;
    let below = sorted[position.floor() as usize];
    let above = sorted[position.ceil() as usize];
    below + position.fract() * (above - below)
}

/// The root of the mean of the squares.
pub fn root_mean_square(values: impl Iterator<Item = f64> + Clone) -> f64 {
    // Working in shares of the largest value keeps the squares from overflowing or vanishing.
    let largest = values.clone().map(f64::abs).fold(f64::MIN_POSITIVE, f64::max);
    largest * mean(values.map(|value| (value / largest).powi(2))).sqrt()
}

/// The standard deviation of a sample, which divides by one less than the number of values.
pub fn deviation(values: &[f64]) -> f64 {
    let count = values.len() as f64;
    Scale::of(values).deviation * (count / (count - 1.0)).sqrt()
}
