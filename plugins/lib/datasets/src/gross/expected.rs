//! This file works out what the other tests lead one to expect of each strength, to find the few that are off
//! by a factor of ten.
//!
//! The expectation is a median polish of the logarithms: a typical value, times one factor for each input. It
//! is rough, but one wrong value does not move it. For the polish, each input is cut into *classes* of rows.
//!
//! The limits here were chosen by trial. Lower ones find more slips, and doubt more real tests.

use pozzolan_sdk::statistics::{median, sorted};
use pozzolan_sdk::{Groups, quantile};

/// A slip lies at least this factor from what is expected.
const LEAST_DEPARTURE: f64 = 5.0;
/// It also departs by this factor more than every other test does.
const LEAST_ISOLATION: f64 = 1.8;
/// No more than one test in so many is a slip.
const TESTS_FOR_EACH_SLIP: usize = 50;
/// A corrected value may lie this far from what is expected, as a logarithm, even where all others lie
/// nearer.
const LEAST_USUAL_DEPARTURE: f64 = 0.3;
/// A median of fewer tests would follow the slip itself.
const FEWEST_IN_CLASS: usize = 5;
/// An input is cut into about so many classes, unless it has no more than twice as many different values.
const MOST_CLASSES: usize = 12;
/// The polish goes over all inputs so many times.
const SWEEPS: usize = 3;
/// With fewer tests, the expectation is too rough to leave one out by it.
const FEWEST_FOR_CERTAINTY: usize = 24;
/// An input's least or greatest value is unusual if it differs from the next ones by this share.
const FAR_FROM_NEXT: f64 = 0.3;

/// A row whose target is far from what was expected.
pub struct Departure {
    pub row: usize,
    pub expected: f64,
    /// Whether its inputs are ordinary, and a power of ten puts it right.
    pub is_certain: bool,
}

/// Returns the rows whose target is far from what their `inputs` and `labels` lead one to expect.
pub fn departures<'a>(
    target: &[f64],
    inputs: impl Iterator<Item = &'a [f64]>,
    labels: &[Groups],
) -> Vec<Departure> {
    let rows: Vec<usize> = (0..target.len()).filter(|&row| target[row] > 0.0).collect();
    if rows.len() < FEWEST_IN_CLASS {
        return Vec::new();
    }
    let mut has_rare_input = vec![false; rows.len()];
    // The first class has all rows, and takes out the typical value.
    let mut classes = vec![Vec::from_iter(0..rows.len())];
    for input in inputs {
        let values: Vec<f64> = rows.iter().map(|&row| input[row]).collect();
        mark_rare_ends(&values, &mut has_rare_input);
        classes.extend(cut_into_classes(&values).rows());
    }
    for label in labels {
        classes.extend(Groups::of(rows.iter().map(|&row| label.of_row[row])).rows());
    }
    let residuals = median_polish(rows.iter().map(|&row| target[row].ln()).collect(), &classes);

    let sizes = sorted(residuals.iter().map(|residual| residual.abs()));
    let Some(first_slip) = first_slip(&sizes) else { return Vec::new() };
    let usual_size = quantile(&sizes, 0.99).min(sizes[first_slip - 1]).max(LEAST_USUAL_DEPARTURE);
    let mut found = Vec::new();
    for (position, (&row, residual)) in rows.iter().zip(residuals).enumerate() {
        if residual.abs() < sizes[first_slip] {
            continue;
        }
        let can_be_corrected = distance_from_power_of_ten(residual) <= usual_size;
        let has_ordinary_inputs = !has_rare_input[position];
        if can_be_corrected || has_ordinary_inputs {
            found.push(Departure {
                row,
                expected: target[row] / residual.exp(),
                is_certain: can_be_corrected && has_ordinary_inputs && rows.len() >= FEWEST_FOR_CERTAINTY,
            });
        }
    }
    found
}

/// Given the sorted sizes of the residuals, returns the position from which they are large and stand apart.
fn first_slip(sizes: &[f64]) -> Option<usize> {
    let most_slips = (sizes.len() / TESTS_FOR_EACH_SLIP).max(1);
    (sizes.len() - most_slips..sizes.len())
        .find(|&i| sizes[i] >= LEAST_DEPARTURE.ln() && sizes[i] - sizes[i - 1] >= LEAST_ISOLATION.ln())
}

/// Returns the size that a logarithmic residual would have with the decimal point in its best place.
fn distance_from_power_of_ten(residual: f64) -> f64 {
    let powers_of_ten = residual.abs() / 10_f64.ln();
    (powers_of_ten - powers_of_ten.round()).abs() * 10_f64.ln()
}

/// Marks the rows at either end of an input that too few others share, such as the only two tests at one day.
fn mark_rare_ends(values: &[f64], marks: &mut [bool]) {
    let known = sorted(values.iter().copied());
    if known.len() < FEWEST_IN_CLASS {
        return;
    }
    let low = known[FEWEST_IN_CLASS - 1];
    let high = known[known.len() - FEWEST_IN_CLASS];
    let is_far = |value: f64, next: f64| (value - next).abs() > FAR_FROM_NEXT * value.abs().max(next.abs());
    for (mark, &value) in marks.iter_mut().zip(values) {
        *mark |= (value < low && is_far(value, low)) || (value > high && is_far(value, high));
    }
}

/// Cuts an input into classes of about equal size. Equal values share one, and so do the missing ones.
fn cut_into_classes(values: &[f64]) -> Groups {
    let known = sorted(values.iter().copied());
    let levels: Vec<&[f64]> = known.chunk_by(PartialEq::eq).collect();
    let class_size = if levels.len() <= 2 * MOST_CLASSES {
        FEWEST_IN_CLASS
    } else {
        known.len().div_ceil(MOST_CLASSES).max(FEWEST_IN_CLASS)
    };
    let mut upper_ends = Vec::new();
    let mut filled = 0;
    for level in levels {
        filled += level.len();
        if filled >= class_size {
            upper_ends.push(level[0]);
            filled = 0;
        }
    }
    // What is left over joins the last class.
    upper_ends.pop();
    let class_of = |value: &f64| {
        if value.is_finite() { Some(upper_ends.partition_point(|end| end < value)) } else { None }
    };
    Groups::of(values.iter().map(class_of))
}

/// Takes the median of each class out of its values, several times over, and returns what is left.
fn median_polish(mut residuals: Vec<f64>, classes: &[Vec<usize>]) -> Vec<f64> {
    for _ in 0..SWEEPS {
        for class in classes.iter().filter(|class| class.len() >= FEWEST_IN_CLASS) {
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
            panic!("the slip was not found")
        };
        assert!((expected / right - 1.0).abs() < 0.1, "{expected} for {right}");
    }
}
