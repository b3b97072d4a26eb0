//! Lists: the columns that a setting names, and the examples that a message gives.

use pozzolan_sdk::Place;
use pozzolan_sdk::prelude::*;

/// How many examples a message gives.
pub const EXAMPLES: usize = 5;

/// The columns that a setting names, or `None` once every mistake in it is noted.
pub fn columns(
    names: &OneOrMany<ColumnName>,
    setting: Place,
    plan: &mut Plan,
    find: impl Fn(&str) -> Result<Column>,
) -> Option<Vec<Column>> {
    let mut found: Vec<Column> = Vec::new();
    for (place, name) in names.placed(setting) {
        match plan.check(place.clone(), find(name)) {
            Some(column) if found.contains(&column) => {
                plan.problem(place, Error::new(format!("`{name}` is listed twice")));
            }
            column => found.extend(column),
        }
    }
    (found.len() == names.len()).then_some(found)
}

/// Finds a column whose values can be compared with each other.
pub fn comparable(layout: &Layout, name: &str) -> Result<Column> {
    let column = layout.column(name)?;
    if matches!(column.kind, ColumnKind::Image | ColumnKind::Other) {
        bail!(
            "column `{}` holds {}, by which rows cannot be told apart",
            column.name,
            column.kind.contents()
        );
    }
    Ok(column.clone())
}

pub fn names(columns: &[Column]) -> Vec<String> {
    columns.iter().map(|column| column.name.clone()).collect()
}

/// The first few of `total` things, and how many more there are.
pub fn examples(things: impl IntoIterator<Item = String>, total: usize) -> String {
    let shown = things.into_iter().take(EXAMPLES).collect::<Vec<_>>().join("; ");
    match total.saturating_sub(EXAMPLES) {
        0 => shown,
        more => format!("{shown}; and {more} more"),
    }
}

/// What `plan` worked out from the real columns. It has found no problem by the time that a task runs.
pub fn resolved<T>(task: &Task, resolve: impl FnOnce(&mut Plan) -> Option<T>) -> Result<T> {
    let mut plan = task.plan();
    let resolved = resolve(&mut plan);
    plan.verdict()?;
    resolved.ok_or_else(|| Error::new("an input is not connected"))
}
