//! This file finds a column that is the target times, or over, a product or a weighted sum of several inputs.
//!
//! The shear stress `V / (b d)` and the CO2 for each MPa are such columns. Neither they nor the target follow
//! from the inputs, but their ratio or their product does. A least-squares fit on the best few inputs shows
//! that.
//!
//! The limits here were chosen by trial. Looser ones find more leaks, and more relations that are chance.

use pozzolan_numerics::dot;
use pozzolan_sdk::statistics;

use crate::pairs::{Pairs, robust_deviation};

/// So many rows show such a relation, and more only cost time.
const MOST_ROWS: usize = 500;
const MOST_TERMS: usize = 10;
/// Each term needs this many different values, or it would fit by chance.
const VALUES_FOR_EACH_TERM: usize = 4;
/// Rounding leaves no more than this share of the ratio unexplained.
const ROUNDING: f64 = 0.02;
/// That is no more than this part of what is left unexplained of either column alone.
const MOST_OF_EITHER: f64 = 0.15;
/// A term of whose squared length only this share is left is a sum of those that have been taken.
const COLLINEAR: f64 = 1e-12;

/// Says whether the ratio or the product of the two in `pairs` follows from `inputs`, which have the same
/// rows.
pub fn is_computed_with(pairs: &Pairs, inputs: &[Vec<f64>]) -> bool {
    let mut positive: Vec<usize> = (0..pairs.rows.len()).collect();
    positive.retain(|&row| pairs.feature[row] > 0.0 && pairs.target[row] > 0.0);
    let stride = positive.len().div_ceil(MOST_ROWS).max(1);
    let rows: Vec<usize> = positive.into_iter().step_by(stride).collect();
    let most_terms = (pairs.distinct.min(rows.len()) / VALUES_FOR_EACH_TERM).min(MOST_TERMS);
    if most_terms < 2 {
        return false;
    }
    for form in [Form::Product, Form::Sum] {
        let mut terms: Vec<Vec<f64>> = Vec::new();
        for input in inputs {
            terms.push(rows.iter().map(|&row| form.linearised(input[row])).collect());
        }
        terms.retain(|term| term.iter().all(|value| value.is_finite()));
        if (StepwiseFit { pairs, rows: &rows, form, terms, most_terms }).shows_leak() {
            return true;
        }
    }
    false
}

#[derive(Clone, Copy)]
enum Form {
    /// Powers of the inputs are multiplied.
    Product,
    /// Multiples of the inputs are added.
    Sum,
}

impl Form {
    /// Returns a value on the scale on which this form is a weighted sum.
    fn linearised(self, value: f64) -> f64 {
        match self {
            Self::Product => value.ln(),
            Self::Sum => value,
        }
    }
}

/// Fits of one form to combinations of a feature and a target.
struct StepwiseFit<'a> {
    pairs: &'a Pairs,
    /// The positions, among the pairs, of those that are fitted.
    rows: &'a [usize],
    form: Form,
    /// The linearised inputs in those rows.
    terms: Vec<Vec<f64>>,
    most_terms: usize,
}

impl StepwiseFit<'_> {
    fn shows_leak(&self) -> bool {
        let of_combination = self
            .share_unexplained(|feature, target| feature * target)
            .min(self.share_unexplained(|feature, target| feature / target))
            .min(self.share_unexplained(|feature, target| target / feature));
        if of_combination >= ROUNDING {
            return false;
        }
        let of_feature = self.share_unexplained(|feature, _| feature);
        let of_target = self.share_unexplained(|_, target| target);
        // A feature that follows from the inputs alone leaves only the errors of arithmetic, and is no leak.
        of_feature > ROUNDING
            && of_combination < MOST_OF_EITHER * of_feature
            && of_combination < MOST_OF_EITHER * of_target
    }

    /// Returns the scatter round the fit of some combination of the feature and the target, as a share of it.
    fn share_unexplained(&self, combine: fn(f64, f64) -> f64) -> f64 {
        let combined = self.rows.iter().map(|&row| combine(self.pairs.feature[row], self.pairs.target[row]));
        let values: Vec<f64> = combined.map(|value| self.form.linearised(value)).collect();
        match self.form {
            // A difference of logarithms is a share already.
            Form::Product => self.scatter(&values),
            Form::Sum => self.scatter(&values) / statistics::median(values.iter().copied()),
        }
    }

    /// Returns the scatter round a second fit, which leaves out the tenth of the rows that fitted worst. So a
    /// few wrong cells do not count.
    fn scatter(&self, values: &[f64]) -> f64 {
        let first = residuals(values, self.terms.clone(), self.most_terms);
        let mut best_rows: Vec<usize> = (0..values.len()).collect();
        best_rows.sort_by(|&i, &j| first[i].abs().total_cmp(&first[j].abs()));
        best_rows.truncate(values.len() - values.len() / 10);
        let trimmed = |column: &[f64]| -> Vec<f64> { best_rows.iter().map(|&row| column[row]).collect() };
        let terms = self.terms.iter().map(|term| trimmed(term)).collect();
        robust_deviation(&residuals(&trimmed(values), terms, self.most_terms))
    }
}

/// Returns what is left of the values after a constant and, one by one, the terms that explain most. Each
/// term that is taken is projected out of the others too, as in the method of Gram and Schmidt.
fn residuals(values: &[f64], mut terms: Vec<Vec<f64>>, most_terms: usize) -> Vec<f64> {
    let mut left = values.to_vec();
    let first_lengths: Vec<f64> = terms.iter().map(|term| dot(term, term)).collect();
    let mut taken = vec![1.0; values.len()];
    for _ in 0..=most_terms {
        for term in &mut terms {
            project_out(term, &taken);
        }
        project_out(&mut left, &taken);
        let gain = |i: usize| dot(&terms[i], &left).powi(2) / dot(&terms[i], &terms[i]);
        let unused = (0..terms.len()).filter(|&i| dot(&terms[i], &terms[i]) > COLLINEAR * first_lengths[i]);
        let Some(best) = unused.max_by(|&i, &j| gain(i).total_cmp(&gain(j))) else { break };
        taken = terms[best].clone();
    }
    left
}

fn project_out(column: &mut [f64], direction: &[f64]) {
    let multiple = dot(column, direction) / dot(direction, direction);
    for (value, part) in column.iter_mut().zip(direction) {
        *value -= multiple * part;
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::Table;
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;

    /// One made-up beam, with some noise from 1 to 2.
    struct Beam {
        shear: f64,
        width: f64,
        depth: f64,
        noise: f64,
    }

    /// Says whether a column is found that has this value for each of forty beams, and one slip.
    fn is_found(value: fn(Beam) -> f64) -> bool {
        let mut random = random::seeded(2);
        let mut draw = |low: f64, high: f64| Vec::from_iter((0..40).map(|_| random.random_range(low..high)));
        let width = draw(100.0, 300.0);
        let depth = draw(200.0, 600.0);
        let stress = draw(1.0, 3.0);
        let noise = draw(1.0, 2.0);
        let shear: Vec<f64> = (0..40).map(|i| width[i] * depth[i] * stress[i] / 1000.0).collect();
        let beams =
            (0..40).map(|i| Beam { shear: shear[i], width: width[i], depth: depth[i], noise: noise[i] });
        let mut column: Vec<f64> = beams.map(value).collect();
        column[7] *= 10.0;
        let table = Table::new(40).with("shear", shear).with("x", column);
        is_computed_with(&Pairs::of(&table, "x", "shear").unwrap(), &[width, depth])
    }

    #[test]
    fn the_target_over_a_product_or_under_a_sum_is_found_despite_a_slip() {
        assert!(is_found(|beam| beam.shear / beam.width / beam.depth.sqrt()));
        assert!(is_found(|beam| (3.0 * beam.width + 0.4 * beam.depth) / beam.shear));
    }

    #[test]
    fn what_follows_from_the_inputs_alone_or_from_nothing_is_not() {
        assert!(!is_found(|beam| beam.width * beam.depth));
        assert!(!is_found(|beam| beam.width * beam.noise));
    }
}
