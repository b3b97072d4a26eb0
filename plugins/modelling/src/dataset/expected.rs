//! What the other tests lead one to expect of each strength, to find the few that are off by a factor of ten.
//!
//! The expectation is a median polish of the logarithms: a typical value, times one factor for each input. It is rough,
//! but one wrong value does not move it.

use pozzolan_sdk::statistics::{median, sorted};
use pozzolan_sdk::{Groups, quantile};

/// A slip lies at least this factor from what is expected, and this factor beyond every other test's departure.
const LEAST_DEPARTURE: f64 = 5.0;
const LEAST_ISOLATION: f64 = 1.8;
/// A median of fewer tests would follow the slip itself.
const FEWEST_IN_CLASS: usize = 5;
const MOST_CLASSES: usize = 12;
const SWEEPS: usize = 3;
/// With fewer tests, the expectation is too rough to leave one out by it.
const FEWEST_FOR_CERTAINTY: usize = 24;

pub struct Departure {
    pub row: usize,
    pub expected: f64,
    /// Whether its inputs are ordinary, and a factor of ten puts it right.
    pub is_certain: bool,
}

/// The rows whose target is far from what their `inputs` and `labels` lead one to expect.
pub fn departures<'a>(
    target: &[f64],
    inputs: impl Iterator<Item = &'a [f64]>,
    labels: &[Groups],
) -> Vec<Departure> {
    let rows: Vec<usize> = (0..target.len()).filter(|&row| target[row] > 0.0).collect();
    if rows.len() < FEWEST_IN_CLASS {
        return Vec::new();
    }
    let mut is_at_an_edge = vec![false; rows.len()];
    let mut factors = vec![vec![Vec::from_iter(0..rows.len())]];
    for input in inputs {
        let values: Vec<f64> = rows.iter().map(|&row| input[row]).collect();
        mark_rare_ends(&values, &mut is_at_an_edge);
        factors.push(classes(&values).rows());
    }
    for label in labels {
        factors.push(Groups::of(rows.iter().map(|&row| label.of_row[row])).rows());
    }
    let residuals = polish(rows.iter().map(|&row| target[row].ln()).collect(), &factors);

    let sizes = sorted(residuals.iter().map(|residual| residual.abs()));
    let most_slips = (rows.len() / 50).max(1);
    let is_first_slip = |&position: &usize| {
        sizes[position] >= LEAST_DEPARTURE.ln()
            && sizes[position] - sizes[position - 1] >= LEAST_ISOLATION.ln()
    };
    let Some(first_slip) = (rows.len() - most_slips..rows.len()).find(is_first_slip) else {
        return Vec::new();
    };
    let usual = quantile(&sizes, 0.99).min(sizes[first_slip - 1]);

    let mut found = Vec::new();
    for (position, residual) in
        residuals.iter().enumerate().filter(|(_, residual)| residual.abs() >= sizes[first_slip])
    {
        let powers_of_ten = residual.abs() / 10_f64.ln();
        let left_after_mending = (powers_of_ten - powers_of_ten.round()).abs() * 10_f64.ln();
        let is_mended = left_after_mending <= usual.max(0.3);
        if is_mended || !is_at_an_edge[position] {
            found.push(Departure {
                row: rows[position],
                expected: target[rows[position]] / residual.exp(),
                is_certain: is_mended && !is_at_an_edge[position] && rows.len() >= FEWEST_FOR_CERTAINTY,
            });
        }
    }
    found
}

/// Marks the rows at either end of an input that too few others share, such as the only two tests at one day.
fn mark_rare_ends(values: &[f64], marks: &mut [bool]) {
    let known = sorted(values.iter().copied());
    if known.len() < FEWEST_IN_CLASS {
        return;
    }
    let low = known[FEWEST_IN_CLASS - 1];
    let high = known[known.len() - FEWEST_IN_CLASS];
    // Every input has a least and a greatest value. They matter only if they are far from the next ones.
    let is_far = |value: f64, next: f64| (value - next).abs() > 0.3 * value.abs().max(next.abs());
    for (mark, &value) in marks.iter_mut().zip(values) {
        *mark |= (value < low && is_far(value, low)) || (value > high && is_far(value, high));
    }
}

/// Cuts an input into classes of about equal size. Equal values share one.
fn classes(values: &[f64]) -> Groups {
    let known = sorted(values.iter().copied());
    let size = known.len().div_ceil(MOST_CLASSES).max(FEWEST_IN_CLASS);
    let mut levels = known.chunk_by(|a, b| a == b);
    let has_few_levels = levels.clone().count() <= 2 * MOST_CLASSES;
    let mut upper_ends = Vec::new();
    let mut filled = 0;
    for level in levels.by_ref() {
        filled += level.len();
        if filled >= if has_few_levels { FEWEST_IN_CLASS } else { size } {
            upper_ends.push(level[0]);
            filled = 0;
        }
    }
    // What is left over joins the last class.
    upper_ends.pop();
    Groups::of(
        values.iter().map(|value| value.is_finite().then(|| upper_ends.partition_point(|end| end < value))),
    )
}

/// Takes the median of each class of each factor out of the values, several times over.
fn polish(mut residuals: Vec<f64>, factors: &[Vec<Vec<usize>>]) -> Vec<f64> {
    for _ in 0..SWEEPS {
        for class in factors.iter().flatten().filter(|class| class.len() >= FEWEST_IN_CLASS) {
            let effect = median(class.iter().map(|&row| residuals[row]));
            for &row in class {
                residuals[row] -= effect;
            }
        }
    }
    residuals
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tenth_of_a_late_strength_is_found_though_early_ones_are_as_low() {
        let ages = [1.0, 7.0, 28.0].repeat(20);
        let cement: Vec<f64> = (0..60).map(|row| 250.0 + 10.0 * f64::from(row / 3)).collect();
        let mut strength: Vec<f64> =
            ages.iter().zip(&cement).map(|(age, cement)| cement / 8.0 * age / (9.0 + age)).collect();
        let found = |strength: &[f64]| departures(strength, [ages.as_slice(), &cement].into_iter(), &[]);
        assert!(found(&strength).is_empty());

        let right = strength[32];
        strength[32] /= 10.0;
        let [Departure { row: 32, expected, is_certain: true }] = found(&strength)[..] else {
            panic!("not found")
        };
        assert!((expected / right - 1.0).abs() < 0.1, "{expected} for {right}");
    }
}
