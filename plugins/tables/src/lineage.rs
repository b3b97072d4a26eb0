//! Carries what is known of a table's columns into an operator's result, as far as it still holds there.
//!
//! Roles and annotations refer to columns by name, so they must follow a rename, and go when their column
//! goes. Annotations on single columns, such as what one was derived from, hold whatever becomes of the rows.
//! Those on the whole table, such as that it is a dataset, hold only while its rows stay what they were.

use std::collections::{BTreeSet, HashMap};

use pozzolan_contracts::DatasetColumns;
use pozzolan_sdk::annotations::{Choices, Derived, Front};
use pozzolan_sdk::prelude::*;

/// The name in the result of each column of an input that lives on.
#[derive(Clone, Default)]
pub struct Renames(HashMap<String, String>);

impl Renames {
    /// These columns live on under their names, and all others are gone.
    pub fn keeping(columns: &[Column]) -> Self {
        Self(columns.iter().map(|column| (column.name.clone(), column.name.clone())).collect())
    }

    pub fn insert(&mut self, old: &str, new: &str) {
        self.0.insert(old.into(), new.into());
    }

    pub fn new_name(&self, old: &str) -> Option<String> {
        self.0.get(old).cloned()
    }

    /// The column, with its role and its row units pointing at the new names. Its own name is left as it is.
    pub fn follow(&self, column: &Column) -> Column {
        column.following(|old| self.new_name(old))
    }

    pub fn follow_all(&self, columns: &[Column]) -> Vec<Column> {
        columns.iter().map(|column| self.follow(column)).collect()
    }
}

/// The layout of `columns`, which hold the rows of `source`, with every annotation that still holds.
pub fn with_same_rows(columns: Vec<Column>, source: &Layout, renames: &Renames) -> Result<Layout> {
    let mut layout = Layout { metadata: source.metadata.clone(), ..Layout::new(columns) };
    // These name columns, so they are written anew below.
    for key in [Derived::KEY, Choices::KEY, Front::KEY] {
        layout.metadata.remove(key);
    }
    // A dataset's formulas are written in its columns' names and units, so it survives no change of those.
    let unit_in = |layout: &Layout, name: &str| layout.get(name).map(|column| column.unit.clone());
    let is_intact = |name: &String| {
        renames.new_name(name).as_ref() == Some(name) && unit_in(&layout, name) == unit_in(source, name)
    };
    if !columns_that_dataset_needs(source)?.iter().all(is_intact) {
        layout.metadata.remove(DatasetColumns::KEY);
    }
    if let Some(front) = source.read_annotation::<Front>()?
        && let Some(front) = renamed_front(&front, renames)
    {
        layout = layout.with_annotation(&front);
    }
    inherit(layout, source, renames)
}

/// The columns without which a table is no longer the dataset that it is. A plain table has none.
pub fn columns_that_dataset_needs(layout: &Layout) -> Result<Vec<String>> {
    let Some(dataset) = layout.read_annotation::<DatasetColumns>()? else { return Ok(Vec::new()) };
    let mut names = [dataset.targets, dataset.features, dataset.inputs].concat();
    names.push(dataset.group);
    if let Some(folds) = dataset.folds {
        names.push(folds);
    }
    Ok(names)
}

/// A table of designs stays a Pareto front without some of its variables, but not without an objective.
fn renamed_front(front: &Front, renames: &Renames) -> Option<Front> {
    let all_renamed =
        |names: &[String]| names.iter().map(|name| renames.new_name(name)).collect::<Option<_>>();
    Some(Front {
        variables: front.variables.iter().filter_map(|name| renames.new_name(name)).collect(),
        series: front.series.as_ref().and_then(|name| renames.new_name(name)),
        maximize: all_renamed(&front.maximize)?,
        minimize: all_renamed(&front.minimize)?,
    })
}

/// Adds the annotations of `source` on single columns: which tell stacked results apart, and which are
/// derived.
pub fn inherit(mut layout: Layout, source: &Layout, renames: &Renames) -> Result<Layout> {
    let mut choices = choice_columns(&layout)?;
    for choice in choice_columns(source)?.iter().filter_map(|old| renames.new_name(old)) {
        if !choices.contains(&choice) {
            choices.push(choice);
        }
    }
    if !choices.is_empty() {
        layout = layout.with_annotation(&Choices(choices));
    }
    let derived: Derived = source.read_annotation()?.unwrap_or_default();
    for old in derived.0.keys() {
        if let Some(new) = renames.new_name(old) {
            layout = record_sources(layout, &new, surviving_sources(&derived, old, renames))?;
        }
    }
    Ok(layout)
}

/// The columns that tell a table's stacked results apart, as far as it still has them.
fn choice_columns(layout: &Layout) -> Result<Vec<String>> {
    let Choices(mut choices) = layout.read_annotation()?.unwrap_or_default();
    choices.retain(|choice| layout.names().any(|name| name == choice));
    Ok(choices)
}

/// Records that a column is computed from others, besides those that it is already known to come from.
pub fn record_sources(layout: Layout, column: &str, mut sources: BTreeSet<String>) -> Result<Layout> {
    if sources.iter().all(|source| source == column) {
        return Ok(layout);
    }
    let mut derived: Derived = layout.read_annotation()?.unwrap_or_default();
    sources.extend(derived.0.remove(column).unwrap_or_default());
    sources.remove(column);
    derived.0.insert(column.into(), sources.into_iter().collect());
    Ok(layout.with_annotation(&derived))
}

/// The new names of a column's sources. A source that is gone gives way to its own sources, so that dropping
/// a step in between does not hide that a feature comes from the target.
fn surviving_sources(derived: &Derived, column: &str, renames: &Renames) -> BTreeSet<String> {
    let mut surviving = BTreeSet::new();
    let mut visited = BTreeSet::new();
    let mut to_visit = vec![column];
    while let Some(name) = to_visit.pop() {
        let Some(sources) = derived.0.get(name) else { continue };
        for source in sources {
            if !visited.insert(source) {
                continue;
            }
            if let Some(new) = renames.new_name(source) {
                surviving.insert(new);
            } else {
                to_visit.push(source);
            }
        }
    }
    surviving
}

pub fn is_dataset(layout: &Layout) -> bool {
    layout.metadata.contains_key(DatasetColumns::KEY)
}

/// Tells the user if a dataset has become a plain table.
pub fn note_lost_dataset(before: &Layout, after: &Layout, host: Host) {
    if is_dataset(before) && !is_dataset(after) {
        host.note("the result is a plain table, as the dataset's roles and groups no longer hold for it");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sources_follow_a_rename_and_reach_past_a_dropped_step() {
        let steps = [("twice", "strength"), ("copy", "twice")];
        let derived = Derived(steps.map(|(name, source)| (name.into(), vec![source.into()])).into());
        let source = Layout::new(["strength", "twice", "copy"].map(Column::text))
            .with_annotation(&derived)
            .with_annotation(&Choices(vec!["strength".into(), "twice".into()]));
        let mut renames = Renames::default();
        renames.insert("strength", "fc");
        renames.insert("copy", "feature");

        let layout = with_same_rows(["fc", "feature"].map(Column::text).into(), &source, &renames).unwrap();
        assert!(layout.read_annotation::<Derived>().unwrap().unwrap().depends("feature", "fc"));
        assert_eq!(choice_columns(&layout).unwrap(), ["fc"]);
    }

    #[test]
    fn a_damaged_annotation_is_an_error() {
        for key in [Derived::KEY, Choices::KEY, Front::KEY, DatasetColumns::KEY] {
            let mut source = Layout::default();
            source.metadata.insert(key.into(), "7".into());
            assert!(with_same_rows(Vec::new(), &source, &Renames::default()).is_err(), "{key}");
        }
    }
}
