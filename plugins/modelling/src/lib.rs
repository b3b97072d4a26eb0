//! This plugin makes datasets, and fits, validates, scores, saves and uses models with any plugin's learner.
//!
//! Each operator has a module of its name, but `model.dataset`, which is the library `pozzolan_datasets`.
//! What depends on whether a number, a class or a mask is predicted is in `targets`, and the learners that
//! are made of other learners are in `learn`.

mod contents;
mod describe;
mod fit;
mod formula;
mod learn;
mod load;
mod nearest;
mod predict;
mod resampling;
mod rival;
mod sample;
mod score;
mod seen_photos;
mod seen_rows;
mod share;
mod splits;
mod surrogate;
mod targets;
mod validate;

// Linking this crate is what makes it the allocator.
use pozzolan_allocator as _;
use pozzolan_sdk::{Entry, plugin};

plugin!(
    "modelling",
    [
        Entry::operator::<pozzolan_datasets::Dataset>().quick(),
        Entry::operator::<describe::Describe>().quick(),
        Entry::model::<fit::Fit, surrogate::Surrogate>(),
        Entry::model::<formula::Formulas, formula::FormulaModel>().quick(),
        Entry::operator::<load::Load>().quick(),
        Entry::operator::<nearest::Nearest>().quick(),
        Entry::operator::<predict::Predict>(),
        Entry::operator::<score::Score>().quick(),
        Entry::operator::<share::Share>().quick(),
        Entry::operator::<validate::Validate>(),
        Entry::learner::<learn::auto::Auto>(),
        Entry::learner::<learn::blend::Blend>(),
        Entry::learner::<learn::calibrated::Calibrated>(),
        Entry::learner::<learn::given::Given>(),
        Entry::learner::<learn::prepare::Prepare>(),
        Entry::learner::<learn::tuned::Tuned>(),
    ]
);
