//! The operators that put a learned stress-strain law to use.

pub mod law;
pub mod response;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, offers};
use pozzolan_section::LawInputs;

const MODEL: Port = Port::model("model", "A model that `learn.pinn` has fitted.");

/// The model that has the law, and the columns on which that depends.
fn lawful(task: &Task) -> Result<(Model, Vec<Column>)> {
    let model: Model = task.input("model")?;
    let model = model.ask::<offers::Inner>(&(), task.host)?.unwrap_or(model);
    let lacking = || {
        Error::new("the model has no stress-strain law")
            .help("fit it with `learn.pinn` alone")
            .at(Place::port("model"))
    };
    let inputs = model.ask::<LawInputs>(&(), task.host)?.ok_or_else(lacking)?;
    Ok((model, inputs))
}

fn laws(model: &Model, mixes: &Table, host: Host) -> Result<pozzolan_section::Laws> {
    model
        .ask::<pozzolan_section::StressStrain>(mixes, host)?
        .ok_or_else(|| Error::new("the model has no stress-strain law"))
}
