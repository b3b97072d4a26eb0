//! Operators that say why a model predicts what it does.

mod closed_form;
mod dependence;
mod levels;
mod one_at_a_time;
mod permutation;
mod probe;
mod relative_sensitivity;
mod shap;
mod shapley;
mod slider;

use pozzolan_sdk::prelude::*;

plugin!(
    "explainers",
    [
        Entry::operator::<closed_form::ClosedForm>(),
        Entry::operator::<dependence::Dependence>(),
        Entry::operator::<one_at_a_time::OneAtATime>(),
        Entry::operator::<permutation::Permutation>(),
        Entry::operator::<relative_sensitivity::RelativeSensitivity>(),
        Entry::operator::<shap::Shap>(),
    ]
);
