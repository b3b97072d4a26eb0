//! Datasets and models: fitting, validating, predicting and loading, with any plugin's learner.

mod dataset;
mod describe;
mod fit;
mod formula;
mod interval;
mod learn;
mod load;
mod possible;
mod predict;
mod recognition;
mod sample;
mod score;
mod scores;
mod share;
mod splits;
mod surrogate;
mod validate;

use pozzolan_allocator as _;
use pozzolan_sdk::{Entry, plugin};

plugin!(
    "modelling",
    [
        Entry::operator::<dataset::Dataset>().quick(),
        Entry::operator::<describe::Describe>().quick(),
        Entry::model::<fit::Fit, surrogate::Surrogate>(),
        Entry::model::<formula::Formulas, formula::FormulaModel>().quick(),
        Entry::operator::<load::Load>().quick(),
        Entry::operator::<predict::Predict>(),
        Entry::operator::<score::Score>().quick(),
        Entry::operator::<share::Share>().quick(),
        Entry::operator::<validate::Validate>(),
        Entry::learner::<learn::auto::Auto>(),
        Entry::learner::<learn::blend::Blend>(),
        Entry::learner::<learn::prepare::Prepare>(),
        Entry::learner::<learn::tuned::Tuned>(),
    ]
);
