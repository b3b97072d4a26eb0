//! This plugin holds the operators that say why a model predicts what it does.
//!
//! They know no model. They ask for predictions, and use what else a model offers where that is quicker or
//! more honest, such as its trees or its learner.

mod chosen_outputs;
mod closed_form;
mod dependence;
mod explained_model;
mod long_table;
mod one_at_a_time;
mod permutation;
mod relative_sensitivity;
mod response;
mod scope;
mod shap;
mod shapley;
mod unpredicted;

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
