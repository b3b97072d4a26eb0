//! The mistakes that follow from asking for data where no model has any.
//!
//! A run learns that from the models themselves. A check has only their signatures.

use pozzolan_contracts::variables::Wanted;
use pozzolan_sdk::prelude::*;

use crate::inputs::Rule;
use crate::problem::Problem;
use crate::scope::Source;

pub fn no_range(name: &str) -> Error {
    Error::new(format!("`{name}` has no range, since no model was fitted on it"))
        .help(format!("write `vary` as a map, with `{name}: [low, high]`"))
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

/// Fails for each open range that no model's data can fill, and for a distance from no data.
pub fn foresee(problem: &Problem) -> Result<()> {
    let mut errors = Vec::new();
    for input in &problem.inputs {
        let name = &input.column.name;
        let is_open = matches!(&input.rule, Rule::Varied(Wanted::Range(ends, _)) if ends.contains(&None));
        let may_fill =
            |source: &Source| source.may_have_data() && (source.takes(name) || !source.has_known_inputs());
        if is_open && !problem.sources.iter().any(may_fill) {
            let error = if input.column.kind == ColumnKind::Text { no_labels(name) } else { no_range(name) };
            errors.push(error.at(input.place.clone()));
        }
    }
    let distance = &problem.scope.distance;
    if problem.goals.reads(distance) && !problem.sources.iter().any(Source::may_have_data) {
        errors.push(no_distance(distance));
    }
    Error::all(errors)
}
