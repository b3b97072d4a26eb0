//! Formulas and inventories were not fitted on data. These are the mistakes of asking for a tested range, for
//! tested labels or for a distance from the data where no model has any.
//!
//! A run learns that from the models themselves, and a check from their signatures. Both use these messages.

use pozzolan_contracts::variables::Wanted;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use crate::problem::{Assignment, ModelInfo, Problem};

pub fn no_range(name: &str) -> Error {
    Error::new(format!("`{name}` has no range, since no model was fitted on it"))
        .help(format!("write `vary` as a map, with `{}: [low, high]`", names::in_yaml(name)))
}

pub fn no_labels(name: &str) -> Error {
    Error::new(format!("no labels of `{name}` are known from the models' data"))
        .help("list them as `{ choice: [a, b] }`")
}

pub fn no_distance(distance: &Column) -> Error {
    Error::new(format!("there is no `{}`: no model was fitted on data", distance.name))
}

pub fn nothing_to_learn() -> Error {
    Error::new("no model was fitted on data, so a test would teach nothing")
        .help("`design.search` finds the best designs of formulas")
}

/// Fails for each open range that no model's data can fill, and for a goal on the distance from no data.
pub fn check_signatures(problem: &Problem) -> Result<()> {
    let mut errors = Vec::new();
    for input in &problem.inputs {
        let Assignment::Varied(Wanted::Range(ends, _)) = &input.assignment else { continue };
        let name = &input.column.name;
        if ends.contains(&None) && !problem.models.iter().any(|model| may_have_data_for(name, model)) {
            let error = if input.column.kind == ColumnKind::Text { no_labels(name) } else { no_range(name) };
            errors.push(error.at(input.place.clone()));
        }
    }

    let distance = &problem.columns.distance;
    if problem.goals.reads(distance) && !problem.models.iter().any(ModelInfo::may_have_data) {
        errors.push(no_distance(distance));
    }
    Error::all(errors)
}

fn may_have_data_for(input: &str, model: &ModelInfo) -> bool {
    model.may_have_data() && (model.takes(input) || !model.has_known_inputs())
}
