//! Operators that say why a model predicts what it does.

mod shap;
mod shapley;

use pozzolan_sdk::prelude::*;

plugin!("explainers", [Entry::operator::<shap::Shap>()]);
