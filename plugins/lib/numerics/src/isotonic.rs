//! Isotonic regression finds the sequence that never falls and is nearest to a given one, in least squares.
//!
//! It keeps the order of sequences: if one lies nowhere above another, the same holds for their results. So
//! a table that is made monotone along its rows, and then along its columns, is monotone along both.

/// Replaces each stretch in which the values fall by its weighted mean, until none falls. This is the method
/// of pooling adjacent violators. `weight_at` gives the weight of a position, which must be above zero.
pub fn make_rising(values: &mut [f64], weight_at: impl Fn(usize) -> f64) {
    for last in 1..values.len() {
        let mut first = last;
        let mut mean = values[last];
        let mut weight = weight_at(last);
        let mut sum = weight * mean;
        while first > 0 && values[first - 1] > mean {
            first -= 1;
            weight += weight_at(first);
            sum += weight_at(first) * values[first];
            mean = sum / weight;
        }
        values[first..=last].fill(mean);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_result_is_that_of_the_closed_form() {
        let values: Vec<f64> = (0..40).map(|i| f64::from(i * 37 % 23) + 0.4 * f64::from(i)).collect();
        let mut rising = values.clone();
        let weight_at = |i: usize| (1 + i * 7 % 5) as f64;
        make_rising(&mut rising, weight_at);

        // Each value is the greatest, over where a stretch starts, of the least mean over where it ends.
        let mean = |first: usize, last: usize| {
            let sum: f64 = (first..=last).map(|i| weight_at(i) * values[i]).sum();
            sum / (first..=last).map(weight_at).sum::<f64>()
        };
        for (i, found) in rising.iter().enumerate() {
            let least_from = |first| (i..values.len()).map(|last| mean(first, last)).fold(f64::MAX, f64::min);
            let expected = (0..=i).map(least_from).fold(f64::MIN, f64::max);
            assert!((found - expected).abs() < 1e-12, "{i}");
        }
    }
}
