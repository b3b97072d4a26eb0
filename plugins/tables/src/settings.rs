//! Finds the columns that an operator's settings name.
//!
//! Each operator has one method, `resolve`, that turns its settings and its inputs' layouts into what it will
//! do. It serves both the plan and the run, so the two cannot disagree about the result's columns.

use pozzolan_contracts::DatasetColumns;
use pozzolan_sdk::Place;
use pozzolan_sdk::prelude::*;

/// Resolves the settings against a task's real inputs. This must come before the inputs are taken.
pub fn resolve_for_task<T>(task: &Task, resolve: impl FnOnce(&mut Plan) -> Option<T>) -> Result<T> {
    let mut plan = task.plan();
    let resolved = resolve(&mut plan);
    plan.verdict()?;
    resolved.ok_or_else(|| Error::new("an input is not connected"))
}

/// The columns that a setting lists, or `None` once every mistake in it is noted. `find` looks one up, and is
/// usually [`any_column`], [`numeric_column`] or [`key_column`].
pub fn listed_columns(
    names: &OneOrMany<ColumnName>,
    setting: Place,
    layout: &Layout,
    find: fn(&Layout, &str) -> Result<Column>,
    plan: &mut Plan,
) -> Option<Vec<Column>> {
    let mut columns: Vec<Column> = Vec::new();
    for (place, name) in names.placed(setting) {
        let Some(column) = plan.check(place.clone(), find(layout, name)) else { continue };
        if columns.contains(&column) {
            plan.problem(place, listed_twice(name));
        } else {
            columns.push(column);
        }
    }
    if columns.len() == names.len() { Some(columns) } else { None }
}

pub fn listed_twice(name: &str) -> Error {
    Error::new(format!("`{name}` is listed twice"))
}

pub fn any_column(layout: &Layout, name: &str) -> Result<Column> {
    layout.column(name).cloned()
}

pub fn numeric_column(layout: &Layout, name: &str) -> Result<Column> {
    layout.number(name).cloned()
}

/// Finds a column whose values can be compared with each other, so that rows can be grouped or matched by it.
pub fn key_column(layout: &Layout, name: &str) -> Result<Column> {
    let column = layout.column(name)?;
    if matches!(column.kind, ColumnKind::Image | ColumnKind::Other) {
        let contents = column.kind.contents();
        bail!("column `{}` holds {contents}, by which rows cannot be told apart", column.name);
    }
    Ok(column.clone())
}

/// The default for a setting that lists columns of numbers: all of them, but for the numbers of a dataset's
/// groups.
pub fn measurement_columns(layout: &Layout) -> Result<Vec<Column>> {
    let dataset = layout.read_annotation::<DatasetColumns>()?;
    let group = dataset.map(|dataset| dataset.group);
    let numeric = layout.columns.iter().filter(|column| column.kind == ColumnKind::Number);
    Ok(numeric.filter(|column| Some(&column.name) != group.as_ref()).cloned().collect())
}

pub fn names_of(columns: &[Column]) -> Vec<String> {
    columns.iter().map(|column| column.name.clone()).collect()
}

/// The layout on a port, for an operator with two inputs. While a task runs the nodes' names are not known,
/// so messages then call each table by its port.
pub fn labelled_layout(plan: &Plan, port: &str) -> Option<Layout> {
    let mut layout = plan.layout(port)?;
    layout.label.get_or_insert_with(|| port.into());
    Some(layout)
}
