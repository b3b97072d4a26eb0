//! These functions sum up how some values are distributed: as a density, a box plot, or the range of most.

use std::f64::consts::TAU;

use pozzolan_sdk::{quantile, statistics};

use crate::bars::BoxPlot;
use crate::figure::{Span, Xy};
use crate::order;

/// A density is drawn in so many straight pieces. More would look no smoother, and take longer.
const DENSITY_STEPS: usize = 80;
/// A whisker reaches at most so many interquartile ranges beyond its box.
const WHISKER_REACH: f64 = 1.5;

/// Gives a Gaussian kernel density with Scott's bandwidth, as `(value, density)` from the least value to the
/// greatest. Values that are all equal have none.
pub fn density(values: &[f64]) -> Vec<Xy> {
    let count = values.len() as f64;
    let bandwidth = statistics::deviation(values) * count.powf(-0.2);
    if bandwidth.is_nan() || bandwidth <= 0.0 {
        return Vec::new();
    }
    let mut curve = Vec::new();
    for x in Span::of(values.iter().copied()).steps(DENSITY_STEPS) {
        let kernels = values.iter().map(|value| (-0.5 * ((x - value) / bandwidth).powi(2)).exp());
        curve.push((x, kernels.sum::<f64>() / count / bandwidth / TAU.sqrt()));
    }
    curve
}

/// Gives the greatest height of a [`density`].
pub fn peak(density: &[Xy]) -> f64 {
    density.iter().map(|&(_, height)| height).fold(0.0, f64::max)
}

/// Gives the quartiles of sorted values, with whiskers to the furthest values that are no outliers.
pub fn box_plot(sorted: &[f64]) -> BoxPlot {
    let lower_quartile = quantile(sorted, 0.25);
    let upper_quartile = quantile(sorted, 0.75);
    let reach = WHISKER_REACH * (upper_quartile - lower_quartile);
    let fences = lower_quartile - reach..=upper_quartile + reach;
    let within_fences = sorted.iter().copied().filter(|value| fences.contains(value));
    BoxPlot {
        lower_whisker: within_fences.clone().fold(lower_quartile, f64::min),
        lower_quartile,
        median: quantile(sorted, 0.5),
        upper_quartile,
        upper_whisker: within_fences.fold(upper_quartile, f64::max),
    }
}

/// Gives the range that is left when one value in so many is cut off at each end, so that outliers do not
/// wash out the colours of the rest. Where the rest are all equal, as for a rare admixture, nothing is cut.
pub fn span_without_tails(values: &[f64], one_in: usize) -> Span {
    let sorted = order::sorted_drawable(values.to_vec());
    let tail = sorted.len() / one_in;
    match sorted[tail..sorted.len() - tail] {
        [low, .., high] if low < high => Span::of([low, high]),
        _ => Span::of(sorted),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outlier_does_not_set_the_span() {
        let mut values: Vec<f64> = (0..99).map(f64::from).collect();
        values.push(1e9);
        assert_eq!(span_without_tails(&values, 20), Span::of([5.0, 94.0]));
    }

    #[test]
    fn a_rare_value_sets_the_span_where_all_others_are_equal() {
        let mut values = vec![0.0; 99];
        values.push(8.0);
        assert_eq!(span_without_tails(&values, 20), Span::of([0.0, 8.0]));
    }
}
