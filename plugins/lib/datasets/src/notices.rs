//! This file tells the user which columns a dataset uses, which it has left out, and where values are
//! missing.

use pozzolan_contracts::DatasetColumns;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{names, units};

use super::selection::Selection;

/// Lists the features and the columns that are none, and says in the report's methods what is modelled.
pub fn tell_of_features(selection: &Selection, columns: &DatasetColumns, rows: usize, host: Host) {
    if !selection.has_photos {
        let features: Vec<String> = columns.features.iter().map(|name| format!("`{name}`")).collect();
        host.note(format!("the features are {}", features.join(", ")));
    }
    if !selection.labels.is_empty() {
        host.note(format!("not taken as features: {}", names::list(&selection.labels)));
    }
    if let Some(first) = selection.other_results.first() {
        host.note(format!(
            "left out as other results of the same tests: {}. To use one that is known in time, add \
             `allow: {}`",
            names::list(&selection.other_results),
            names::yaml_list(selection.allowed.iter().chain([first])),
        ));
    }
    if !columns.targets.is_empty() {
        host.method(format!(
            "The dataset {{node}} has {}, with {} modelled from {}.",
            names::count(rows, "row"),
            names::joined(columns.targets.iter().map(|name| format!("`{name}`"))),
            names::joined(columns.features.iter().map(|name| with_formula(name, columns))),
        ));
    }
}

/// Quotes a feature's name, followed by its formula if it is derived.
fn with_formula(name: &str, columns: &DatasetColumns) -> String {
    for (heading, formula) in &columns.derive {
        let (derived, _) = units::split_heading(heading);
        if derived == name {
            return format!("`{name}` (`{formula}`)");
        }
    }
    format!("`{name}`")
}

/// Warns of each target and each input that has empty cells, and says what becomes of those.
pub fn warn_of_gaps(data: &Table, columns: &DatasetColumns, host: Host) -> Result<()> {
    for target in &columns.targets {
        warn_if_any_is_empty(data, target, "which no fit or score uses", host)?;
    }
    for input in &columns.inputs {
        warn_if_any_is_empty(data, input, "which the learner fills in", host)?;
    }
    Ok(())
}

fn warn_if_any_is_empty(data: &Table, name: &str, consequence: &str, host: Host) -> Result<()> {
    let gaps = data.array(name)?.logical_null_count();
    if gaps > 0 {
        let gaps = names::count(gaps, "row");
        host.warn(format!("`{name}` is empty in {gaps} of {}, {consequence}", data.rows()));
    }
    Ok(())
}
