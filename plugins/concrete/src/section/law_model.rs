//! This file asks a fitted model for its stress-strain law.
//!
//! The model comes from another plugin, so it is reached only through the offers of [`pozzolan_section`].

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, offers};
use pozzolan_section::{LawInputs, Laws, StressStrain};

pub const MODEL_PORT: Port = Port::model("model", "A model that `learn.pinn` has fitted.");
const NO_LAW: &str = "the model has no stress-strain law";

/// A model that has a stress-strain law.
pub struct LawModel {
    pub model: Model,
    /// The columns of a mix on which the law depends.
    pub mix_columns: Vec<Column>,
}

impl LawModel {
    /// Takes the model at [`MODEL_PORT`]. `model.fit` wraps the learner's model, which has the law.
    pub fn of(task: &Task) -> Result<Self> {
        let given: Model = task.input("model")?;
        let model = given.ask::<offers::Inner>(&(), task.host)?.unwrap_or(given);
        let Some(mix_columns) = model.ask::<LawInputs>(&(), task.host)? else {
            return Err(Error::new(NO_LAW).help("fit it with `learn.pinn` alone").at(Place::port("model")));
        };
        Ok(Self { model, mix_columns })
    }
}

/// Returns the law of each row of `mixes`, which has the model's [`mix_columns`](LawModel::mix_columns).
pub fn laws(model: &Model, mixes: &Table, host: Host) -> Result<Laws> {
    model.ask::<StressStrain>(mixes, host)?.ok_or_else(|| Error::new(NO_LAW))
}
