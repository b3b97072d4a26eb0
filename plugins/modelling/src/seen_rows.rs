//! A model is flattered by a score on the rows that it was fitted on. This file finds those.

use pozzolan_sdk::names;
use pozzolan_sdk::offers::Tested;
use pozzolan_sdk::prelude::*;

/// Marks the rows that a model was fitted on, and warns of them. The list is empty if the model cannot tell.
pub fn find(model: &Model, data: &Table, host: Host) -> Result<Vec<bool>> {
    let Some(tested) = model.ask::<Tested>(&(), host)? else { return Ok(Vec::new()) };
    let is_seen = pozzolan_mixes::among(&model.inputs_of(data, host)?, &tested)?;
    let seen = is_seen.iter().filter(|is_seen| **is_seen).count();
    if seen > 0 {
        host.warn(format!(
            "the model was fitted on {seen} of these {}, which flatters it: `model.validate` holds rows out",
            names::count(data.rows(), "row")
        ));
    }
    Ok(is_seen)
}
