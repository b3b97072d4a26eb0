//! Finds a column that is the target times, or over, a product or a weighted sum of several inputs.
//!
//! The shear stress `V / (b d)` and the CO2 for each MPa are such columns. Neither they nor the target follow from the
//! inputs, but their ratio or their product does.

use pozzolan_numerics::dot;
use pozzolan_sdk::statistics;

use super::pairs::{Pairs, usual_spread};

/// So many rows show such a relation, and more only cost time.
const MOST_ROWS: usize = 500;
const MOST_TERMS: usize = 10;
/// Each term needs this many different values, or it would fit by chance.
const VALUES_FOR_EACH_TERM: usize = 4;
/// Rounding leaves no more than this share of the ratio unexplained.
const ROUNDING: f64 = 0.02;
/// That is no more than this part of what is left of either column alone.
const MOST_OF_EITHER: f64 = 0.15;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// Powers of the inputs are multiplied.
    Product,
    /// Multiples of the inputs are added.
    Sum,
}

/// Whether the ratio or the product of the two in `pairs` follows from the `inputs`, which have the same rows.
pub fn is_computed_with(pairs: &Pairs, inputs: &[Vec<f64>]) -> bool {
    let mut rows: Vec<usize> = (0..pairs.rows.len()).collect();
    rows.retain(|&row| pairs.feature[row] > 0.0 && pairs.target[row] > 0.0);
    let rows: Vec<usize> = rows.iter().copied().step_by(rows.len().div_ceil(MOST_ROWS).max(1)).collect();
    let most_terms = (pairs.distinct.min(rows.len()) / VALUES_FOR_EACH_TERM).min(MOST_TERMS);
    if most_terms < 2 {
        return false;
    }

    [Form::Product, Form::Sum].into_iter().any(|form| {
        let transformed = |value: f64| if form == Form::Product { value.ln() } else { value };
        let mut terms: Vec<Vec<f64>> = Vec::new();
        for input in inputs {
            terms.push(rows.iter().map(|&row| transformed(input[row])).collect());
        }
        terms.retain(|term| term.iter().all(|value| value.is_finite()));
        let share_left = |combine: fn(f64, f64) -> f64| {
            let values: Vec<f64> =
                rows.iter().map(|&row| transformed(combine(pairs.feature[row], pairs.target[row]))).collect();
            let size = if form == Form::Product { 1.0 } else { statistics::median(values.iter().copied()) };
            unexplained(&values, &terms, most_terms) / size
        };
        let combined = share_left(|feature, target| feature * target)
            .min(share_left(|feature, target| feature / target))
            .min(share_left(|feature, target| target / feature));
        combined < ROUNDING
            && combined < MOST_OF_EITHER * share_left(|feature, _| feature)
            && combined < MOST_OF_EITHER * share_left(|_, target| target)
            // A column that follows from the inputs alone leaves only the errors of arithmetic.
            && share_left(|feature, _| feature) > ROUNDING
    })
}

/// The spread that a least-squares fit of the best few terms leaves. A few wrong cells do not count.
fn unexplained(values: &[f64], terms: &[Vec<f64>], most_terms: usize) -> f64 {
    let first = residuals(values, terms.to_vec(), most_terms);
    let mut rows: Vec<usize> = (0..values.len()).collect();
    rows.sort_by(|&a, &b| first[a].abs().total_cmp(&first[b].abs()));
    rows.truncate(values.len() - values.len() / 10);
    let kept = |column: &[f64]| -> Vec<f64> { rows.iter().map(|&row| column[row]).collect() };
    usual_spread(&residuals(&kept(values), terms.iter().map(|term| kept(term)).collect(), most_terms))
}

/// What is left of the values after a constant and, one by one, the terms that explain most.
fn residuals(values: &[f64], mut terms: Vec<Vec<f64>>, most_terms: usize) -> Vec<f64> {
    let mut left = values.to_vec();
    let sizes: Vec<f64> = terms.iter().map(|term| dot(term, term)).collect();
    let mut taken = vec![1.0; values.len()];
    for _ in 0..=most_terms {
        for column in terms.iter_mut().chain([&mut left]) {
            let multiple = dot(column, &taken) / dot(&taken, &taken);
            column.iter_mut().zip(&taken).for_each(|(value, part)| *value -= multiple * part);
        }
        let gain = |term: &Vec<f64>| dot(term, &left).powi(2) / dot(term, term);
        let unused = terms.iter().zip(&sizes).filter(|(term, size)| dot(term, term) > 1e-12 * **size);
        match unused.max_by(|a, b| gain(a.0).total_cmp(&gain(b.0))) {
            Some((best, _)) => taken = best.clone(),
            None => break,
        }
    }
    left
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::Table;
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;

    /// Whether a column is found that is given each of forty beams' shear, width, depth, and some noise.
    fn is_found(value: fn(f64, f64, f64, f64) -> f64) -> bool {
        let mut random = random::seeded(2);
        let mut draw = |low: f64, high: f64| Vec::from_iter((0..40).map(|_| random.random_range(low..high)));
        let [width, depth, stress, noise] =
            [draw(100.0, 300.0), draw(200.0, 600.0), draw(1.0, 3.0), draw(1.0, 2.0)];
        let shear: Vec<f64> = (0..40).map(|row| width[row] * depth[row] * stress[row] / 1000.0).collect();
        let mut column: Vec<f64> =
            (0..40).map(|row| value(shear[row], width[row], depth[row], noise[row])).collect();
        column[7] *= 10.0;
        let table = Table::new(40).with("shear", shear).with("x", column);
        is_computed_with(&Pairs::of(&table, "x", "shear").unwrap(), &[width, depth])
    }

    #[test]
    fn the_target_over_a_product_or_under_a_sum_is_found_despite_a_slip() {
        assert!(is_found(|shear, width, depth, _| shear / width / depth.sqrt()));
        assert!(is_found(|shear, width, depth, _| (3.0 * width + 0.4 * depth) / shear));
    }

    #[test]
    fn what_follows_from_the_inputs_alone_or_from_nothing_is_not() {
        assert!(!is_found(|_, width, depth, _| width * depth));
        assert!(!is_found(|_, width, _, noise| width * noise));
    }
}
