//! Finds the operators that `new`, `inspect`, `predict` and `share` need, by the actions that plugins
//! declare.
//!
//! The commands name no operator, so a reader from any plugin works with them just as a standard one does.

use std::fs;
use std::path::Path;

use pozzolan_pipeline::{Failure, Operator, Registry};
use pozzolan_sdk::action::{Action, Subject};
use pozzolan_sdk::{Error, names};

/// An operator, with the action by which it offers to do a part of a command's work.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub operator: &'a Operator,
    pub action: &'a Action,
}

/// Finds the operator that does `name` with a saved model: `load`, `predict`, `describe` or `share`.
pub fn model_step<'a>(registry: &'a Registry, name: &str) -> Result<Step<'a>, Failure> {
    let found = first_step(registry, |action| action.subject == Subject::SavedModel && action.name == name);
    found.ok_or_else(|| missing(format!("no operator declares the step `{name}` for a saved model")))
}

/// Finds the operator that drafts a study for the user's data.
pub fn drafter(registry: &Registry) -> Result<Step<'_>, Failure> {
    let found = first_step(registry, |action| action.subject == Subject::NewStudy);
    found.ok_or_else(|| missing("no operator drafts a study for data".into()))
}

/// Finds the operator that reads these files or folders. One that lists their extensions wins over one that
/// lists none.
pub fn reader<'a>(registry: &'a Registry, paths: &[String]) -> Result<Step<'a>, Failure> {
    let by_extension = first_step(registry, |action| match &action.subject {
        Subject::File { extensions } if !extensions.is_empty() => {
            paths.iter().all(|path| is_or_holds_file_with(extensions, path.as_ref()))
        }
        _ => false,
    });
    let takes_any_file = Subject::File { extensions: Vec::new() };
    let found = by_extension.or_else(|| first_step(registry, |action| action.subject == takes_any_file));
    found.ok_or_else(|| missing(format!("no operator reads {}", names::list(paths))))
}

/// Of the operators with an action that fits, a standard one wins, so that installing a plugin does not take
/// over what already works. Among the rest, the first by name wins.
fn first_step(registry: &Registry, fits: impl Fn(&Action) -> bool) -> Option<Step<'_>> {
    let mut steps = Vec::new();
    for operator in registry.operators() {
        if let Some(action) = operator.description.actions.iter().find(|action| fits(action)) {
            steps.push(Step { operator, action });
        }
    }
    let standard = steps.iter().find(|step| step.operator.plugin.library.path.is_none());
    standard.or(steps.first()).copied()
}

fn missing(message: String) -> Failure {
    Error::new(message).help("`pozzolan plugin list` shows the plugins that were found").into()
}

fn is_or_holds_file_with(extensions: &[String], path: &Path) -> bool {
    if has_one_of(extensions, path) {
        return true;
    }
    let Ok(entries) = fs::read_dir(path) else { return false };
    entries.flatten().any(|entry| has_one_of(extensions, &entry.path()))
}

fn has_one_of(extensions: &[String], path: &Path) -> bool {
    let Some(extension) = path.extension() else { return false };
    extensions.iter().any(|listed| extension.eq_ignore_ascii_case(listed))
}
