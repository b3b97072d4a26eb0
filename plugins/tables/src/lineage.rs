//! Carries a table's annotations through a change of its columns, as far as they still hold.

use std::collections::{BTreeSet, HashMap};

use pozzolan_sdk::annotations::{Derived, Front};
use pozzolan_sdk::prelude::*;

/// The columns that a dataset's annotation names.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Roles {
    targets: Vec<String>,
    features: Vec<String>,
    inputs: Vec<String>,
    folds: Option<String>,
    /// The column that numbers the groups.
    pub group: String,
    /// What a group is, in words.
    pub grouping: String,
}

impl Roles {
    pub fn of(layout: &Layout) -> Option<Self> {
        layout.annotation(Layout::DATASET)
    }

    pub fn columns(&self) -> impl Iterator<Item = &String> {
        self.targets.iter().chain(&self.features).chain(&self.inputs).chain(&self.folds).chain([&self.group])
    }
}

/// The new name of each column that lives on.
pub type Renames = HashMap<String, String>;

/// The renames of columns that keep their names.
pub fn unchanged(columns: &[Column]) -> Renames {
    columns.iter().map(|column| (column.name.clone(), column.name.clone())).collect()
}

/// `columns`, which hold the rows of `source`, with every annotation that still holds.
pub fn same_rows(columns: Vec<Column>, source: &Layout, renames: &Renames) -> Layout {
    let mut layout = Layout { metadata: source.metadata.clone(), ..Layout::new(columns) };
    for key in [Derived::KEY, Layout::CHOICES, Front::KEY] {
        layout.metadata.remove(key);
    }
    // A dataset's formulas are written in its own names and units.
    let is_intact = |name: &String| {
        let unit = |layout: &Layout| layout.get(name).map(|column| column.unit.clone());
        renames.get(name) == Some(name) && unit(&layout) == unit(source)
    };
    if Roles::of(source).is_some_and(|roles| !roles.columns().all(is_intact)) {
        layout.metadata.remove(Layout::DATASET);
    }
    let renamed =
        |names: &[String]| names.iter().map(|name| renames.get(name).cloned()).collect::<Option<_>>();
    let front = source.annotation::<Front>(Front::KEY).and_then(|front| {
        let variables = front.variables.iter().filter_map(|name| renames.get(name).cloned()).collect();
        let series = front.series.and_then(|name| renames.get(&name).cloned());
        Some(Front {
            variables,
            series,
            maximize: renamed(&front.maximize)?,
            minimize: renamed(&front.minimize)?,
        })
    });
    if let Some(front) = front {
        layout = layout.annotated(Front::KEY, &front);
    }
    inherit(layout, source, renames)
}

/// Adds what `source` says of single columns, which holds whatever has become of the rows.
pub fn inherit(mut layout: Layout, source: &Layout, renames: &Renames) -> Layout {
    let mut choices = layout.choices();
    for choice in source.choices().iter().filter_map(|choice| renames.get(choice)) {
        if !choices.contains(choice) {
            choices.push(choice.clone());
        }
    }
    if !choices.is_empty() {
        layout = layout.annotated(Layout::CHOICES, &choices);
    }
    let before: Derived = source.annotation(Derived::KEY).unwrap_or_default();
    for (old, new) in before.0.keys().filter_map(|old| Some((old, renames.get(old)?))) {
        layout = computed(layout, new, surviving_sources(&before, old, renames));
    }
    layout
}

/// Records that a column is computed from others.
pub fn computed(layout: Layout, column: &str, sources: BTreeSet<String>) -> Layout {
    if sources.iter().all(|source| source == column) {
        return layout;
    }
    let mut derived: Derived = layout.annotation(Derived::KEY).unwrap_or_default();
    let known = derived.0.entry(column.into()).or_default();
    let all: BTreeSet<String> = known.drain(..).chain(sources).filter(|source| source != column).collect();
    known.extend(all);
    layout.annotated(Derived::KEY, &derived)
}

/// A source that is gone gives way to its own sources, so that dropping a step hides no leak.
fn surviving_sources(derived: &Derived, column: &str, renames: &Renames) -> BTreeSet<String> {
    let (mut found, mut seen, mut open) = (BTreeSet::new(), BTreeSet::new(), vec![column]);
    while let Some(name) = open.pop() {
        for source in derived.0.get(name).into_iter().flatten().filter(|source| seen.insert(*source)) {
            match renames.get(source) {
                Some(new) => _ = found.insert(new.clone()),
                None => open.push(source),
            }
        }
    }
    found
}

/// Tells the user where a dataset has become a plain table.
pub fn report(before: &Layout, after: &Layout, host: Host) {
    if before.metadata.contains_key(Layout::DATASET) && !after.metadata.contains_key(Layout::DATASET) {
        host.note("the result is a plain table, as the dataset's roles and groups no longer hold for it");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sources_follow_a_rename_and_reach_past_a_dropped_step() {
        let derived = [("b", "a"), ("c", "b")].map(|(name, source)| (name.into(), vec![source.into()]));
        let source = Layout::new(["a", "b", "c"].map(Column::text))
            .annotated(Derived::KEY, &Derived(derived.into()))
            .annotated(Layout::CHOICES, &["a", "b"]);
        let renames = [("a", "x"), ("c", "z")].map(|(old, new)| (old.into(), new.into())).into();
        let layout = same_rows(["x", "z"].map(Column::text).into(), &source, &renames);
        assert!(layout.annotation::<Derived>(Derived::KEY).unwrap().depends("z", "x"));
        assert_eq!(layout.choices(), ["x"]);
    }
}
