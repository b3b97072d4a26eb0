//! A law is short because it takes only the variables that help it. This file chooses those by stepwise
//! regression: a variable is added while that helps, and dropped again once it no longer does.

use pozzolan_numerics::dot;

use super::fitting::{self, FittedLaw};
use super::law::{Form, Law, Variable};

/// A term must take this share off the squared error that is left. It is a rule of thumb: a larger share
/// gives shorter laws, which follow the model less closely.
const LEAST_GAIN_OF_TERM: f64 = 0.02;
/// A gain below this share of the targets' squares is a rounding error. Without this limit, a law that is
/// already exact would go on taking terms.
const ROUNDING: f64 = 1e-22;

/// Returns the best law of a form with at most that many terms, or `None` if the form cannot fit the targets.
pub fn select_law(form: Form, variables: &[Variable], targets: &[f64], most_terms: usize) -> Option<Law> {
    let selection = Selection { form, variables, targets };
    let mut current = fitting::fit(form, variables, &[], targets)?;
    while current.law.terms.len() < most_terms {
        let Some(longer) = selection.best_with_one_more(&current.law) else { break };
        if !selection.is_clearly_better(&longer, &current) {
            break;
        }
        // The new variable may make an earlier one needless, and then takes its place.
        current = match selection.without_needless_term(&longer) {
            Some(exchanged) if selection.is_clearly_better(&exchanged, &current) => exchanged,
            _ => longer,
        };
    }
    while let Some(shorter) = selection.without_needless_term(&current) {
        current = shorter;
    }
    Some(current.law)
}

struct Selection<'a> {
    form: Form,
    variables: &'a [Variable],
    targets: &'a [f64],
}

impl Selection<'_> {
    fn is_clearly_better(&self, fit: &FittedLaw, other: &FittedLaw) -> bool {
        let rounding = ROUNDING * dot(self.targets, self.targets);
        fit.squared_error < (1.0 - LEAST_GAIN_OF_TERM) * other.squared_error - rounding
    }

    fn best_with_one_more(&self, law: &Law) -> Option<FittedLaw> {
        let used = variables_of(law);
        let mut candidates = Vec::new();
        for added in 0..self.variables.len() {
            if !used.contains(&added) {
                let mut chosen = used.clone();
                chosen.push(added);
                chosen.sort_unstable();
                candidates.push(chosen);
            }
        }
        self.best_of(&candidates)
    }

    /// Returns the law without its least useful term, unless it is clearly better with that term.
    fn without_needless_term(&self, fit: &FittedLaw) -> Option<FittedLaw> {
        let used = variables_of(&fit.law);
        let mut candidates = Vec::new();
        for dropped in 0..used.len() {
            let mut chosen = used.clone();
            chosen.remove(dropped);
            candidates.push(chosen);
        }
        self.best_of(&candidates).filter(|shorter| !self.is_clearly_better(fit, shorter))
    }

    /// Fits a law to each set of variables, and returns the one with the least error.
    fn best_of(&self, candidates: &[Vec<usize>]) -> Option<FittedLaw> {
        candidates
            .iter()
            .filter_map(|chosen| fitting::fit(self.form, self.variables, chosen, self.targets))
            .min_by(|first, second| first.squared_error.total_cmp(&second.squared_error))
    }
}

fn variables_of(law: &Law) -> Vec<usize> {
    law.terms.iter().map(|term| term.variable).collect()
}
