//! The parts of a table may differ in their columns, their kinds and their units. This finds the one layout
//! that holds them all, and says what was converted or assumed on the way.
//!
//! It needs only the parts' layouts. So a check and a run both use it, and always agree.

use std::collections::HashMap;

use indexmap::IndexMap;
use pozzolan_sdk::annotations::Choices;
use pozzolan_sdk::protocol::{Level, Notice};
use pozzolan_sdk::{Column, ColumnKind, Error, Layout, Result, Unit, bail, names, units};

use crate::choice::Choice;

/// The layout that one or more parts have.
#[derive(Clone, Copy)]
pub struct PartLayout<'a> {
    /// Messages call the first such part by this name, which is usually that of its file.
    pub origin: &'a str,
    pub layout: &'a Layout,
}

/// The columns of a stack.
pub struct Reconciled {
    /// A column for each choice comes first in the stack. The key is the choice's name, which differs from
    /// the column's if the parts have such a column already.
    pub choices: IndexMap<String, Column>,
    /// These are the parts' columns, and the stack's metadata.
    pub data: Layout,
    pub notices: Vec<Notice>,
}

impl Reconciled {
    pub fn into_layout(self) -> Layout {
        let columns = self.choices.into_values().chain(self.data.columns).collect();
        Layout { columns, ..self.data }
    }
}

/// One of the stack's columns, as one part has it.
#[derive(Clone, Copy)]
struct PartColumn<'a> {
    origin: &'a str,
    column: &'a Column,
}

/// A part that lacks units, and the part whose units it is taken to have.
#[derive(PartialEq, Eq, Hash)]
struct UnitLoan<'a> {
    without_unit: &'a str,
    with_unit: &'a str,
}

/// What the user is to be told of a stack.
#[derive(Default)]
struct Remarks<'a> {
    notices: Vec<Notice>,
    /// The headings that were assumed. They are gathered so that a file gets one warning for all its columns.
    assumed_units: IndexMap<UnitLoan<'a>, Vec<String>>,
}

impl Remarks<'_> {
    fn add(&mut self, level: Level, text: String) {
        self.notices.push(Notice { level, text });
    }

    fn into_notices(mut self) -> Vec<Notice> {
        for (UnitLoan { without_unit, with_unit }, headings) in self.assumed_units {
            let headings = names::list(headings);
            let text =
                format!("{without_unit} has no unit for what is taken as {headings}, as in {with_unit}");
            self.notices.push(Notice { level: Level::Warning, text });
        }
        self.notices
    }
}

/// Gives each column of a part its position among the `stacked` columns. That is the position of its exact
/// name, or else that of the only name which differs in case or spacing alone.
pub(crate) fn positions_in_stack(part: &Layout, stacked: &[Column]) -> Vec<Option<usize>> {
    let by_exact_name: HashMap<&str, usize> =
        stacked.iter().enumerate().map(|(position, column)| (column.name.as_str(), position)).collect();
    let by_similar_name = |column: &Column| {
        let position = names::position(&column.name, stacked.iter().map(|column| column.name.as_str()))?;
        // The part may have another column that fits the stacked name better.
        let best_fit = part.get(&stacked[position].name)?;
        if best_fit == column { Some(position) } else { None }
    };
    part.columns
        .iter()
        .map(|column| by_exact_name.get(column.name.as_str()).copied().or_else(|| by_similar_name(column)))
        .collect()
}

/// Finds the columns that hold all `parts`. `choices` has those of every part, one after the other.
pub fn reconcile<'a>(parts: &[PartLayout], choices: impl Iterator<Item = &'a Choice>) -> Result<Reconciled> {
    let choices: Vec<&Choice> = choices.collect();
    let mut data = names_and_metadata(parts);
    let columns_of_parts = find_in_parts(&data.columns, parts)?;

    // Files should all have the same columns, but the results of different settings or datasets need not.
    let are_files = choices.iter().all(|choice| choice.is_from_path);
    let gap_level = if are_files { Level::Warning } else { Level::Note };
    let mut remarks = Remarks::default();
    let mut errors = Vec::new();
    for (column, in_parts) in data.columns.iter_mut().zip(&columns_of_parts) {
        let lacks_it = |part: &&PartLayout| in_parts.iter().all(|found| found.origin != part.origin);
        if let Some(lacking) = parts.iter().find(lacks_it) {
            let text = format!(
                "{} has no column `{}`, which {} has; it is left empty",
                lacking.origin, column.name, in_parts[0].origin
            );
            remarks.add(gap_level, text);
        }
        if let Err(error) = merge(column, in_parts, &mut remarks) {
            errors.push(error);
        }
    }
    Error::all(errors)?;

    let mut reconciled = Reconciled { choices: IndexMap::new(), data, notices: remarks.into_notices() };
    add_choice_columns(&mut reconciled, &choices)?;
    Ok(reconciled)
}

/// Lists the columns of all parts by name alone, in the order in which they first appear.
fn names_and_metadata(parts: &[PartLayout]) -> Layout {
    let Some(first) = parts.first() else { return Layout::default() };
    let mut stacked = Layout { columns: Vec::new(), ..first.layout.clone() };
    // What holds for only some of the parts does not hold for the stack.
    stacked
        .metadata
        .retain(|key, value| parts.iter().all(|part| part.layout.metadata.get(key) == Some(value)));
    for part in parts {
        let positions = positions_in_stack(part.layout, &stacked.columns);
        for (column, position) in part.layout.columns.iter().zip(positions) {
            if position.is_none() {
                stacked.columns.push(Column::new(&column.name, ColumnKind::Empty));
            }
        }
    }
    stacked
}

/// Finds each of the `stacked` columns in the parts that have it, of which there is at least one.
fn find_in_parts<'a>(stacked: &[Column], parts: &[PartLayout<'a>]) -> Result<Vec<Vec<PartColumn<'a>>>> {
    let mut found = vec![Vec::new(); stacked.len()];
    for part in parts {
        for (column, position) in part.layout.columns.iter().zip(positions_in_stack(part.layout, stacked)) {
            if let Some(position) = position {
                found[position].push(PartColumn { origin: part.origin, column });
            }
        }
    }
    // A column is found in no part only if another of the same name hides it.
    if let Some(hidden) = found.iter().position(Vec::is_empty) {
        bail!("it gave two columns that are called `{}`", stacked[hidden].name);
    }
    Ok(found)
}

/// Gives a stacked column the kind and the unit that hold its values in all parts, and what they say it
/// means.
fn merge<'a>(stacked: &mut Column, in_parts: &[PartColumn<'a>], remarks: &mut Remarks<'a>) -> Result<()> {
    stacked.role = agreed(in_parts.iter().filter_map(|part| part.column.role.as_ref()));
    stacked.row_units = agreed(in_parts.iter().filter_map(|part| part.column.row_units.as_ref()));

    let filled: Vec<PartColumn> =
        in_parts.iter().filter(|part| part.column.kind != ColumnKind::Empty).copied().collect();
    if let Some(first) = filled.first() {
        stacked.kind = first.column.kind;
        if let Some(other) = filled.iter().find(|part| part.column.kind != stacked.kind) {
            let conflict = format!(
                "column `{}` holds {} in {}, but {} in {}",
                stacked.name,
                first.column.kind.contents(),
                first.origin,
                other.column.kind.contents(),
                other.origin
            );
            if !filled.iter().all(|part| may_hold_labels(part.column)) {
                bail!("{conflict}");
            }
            remarks.add(Level::Warning, format!("{conflict}, so all of it is text"));
            stacked.kind = ColumnKind::Text;
            return Ok(());
        }
    }
    merge_unit(stacked, in_parts, remarks)
}

/// The one thing that all `declared` say. It is `None` if they differ, or if there are none.
fn agreed<'a, T: Clone + PartialEq + 'a>(mut declared: impl Iterator<Item = &'a T>) -> Option<T> {
    let first = declared.next()?;
    if declared.all(|other| other == first) { Some(first.clone()) } else { None }
}

/// Labels such as `7` and `7b` are text, but they look like numbers in a file that has only the first kind.
fn may_hold_labels(column: &Column) -> bool {
    column.kind == ColumnKind::Number || (column.kind == ColumnKind::Text && column.unit.is_none())
}

fn merge_unit<'a>(
    stacked: &mut Column,
    in_parts: &[PartColumn<'a>],
    remarks: &mut Remarks<'a>,
) -> Result<()> {
    let name = &stacked.name;
    let Some(unit) = units::common_unit(name, in_parts.iter().map(|part| (part.origin, part.column)))? else {
        return Ok(());
    };
    let with_unit = in_parts.iter().find(|part| part.column.unit.is_some()).map_or("", |part| part.origin);
    for &PartColumn { origin, column } in in_parts.iter().filter(|part| part.column.kind != ColumnKind::Empty)
    {
        match &column.unit {
            Some(given) if given.to(&unit)?.is_some() => {
                let text = format!(
                    "`{name}` in {origin} was converted from {} to {}",
                    given.called(),
                    unit.called()
                );
                remarks.add(Level::Note, text);
            }
            None if unit != Unit::ONE => {
                let loan = UnitLoan { without_unit: origin, with_unit };
                remarks.assumed_units.entry(loan).or_default().push(format!("{name} [{unit}]"));
            }
            _ => {}
        }
    }
    stacked.unit = Some(unit);
    Ok(())
}

/// Adds a column for each choice, and lists those that are not part of the data in the [`Choices`]
/// annotation.
fn add_choice_columns(reconciled: &mut Reconciled, choices: &[&Choice]) -> Result<()> {
    // The parts may themselves be made of stacked results. Their columns of choices stay such.
    let Choices(mut listed) = reconciled.data.read_annotation()?.unwrap_or_default();
    listed.retain(|choice| reconciled.data.names().any(|name| name == choice));

    for Choice { name, value, is_from_path } in choices {
        if !reconciled.choices.contains_key(name) {
            let column_name = reconciled.data.free_name(name);
            if column_name != *name {
                let text = format!(
                    "the table has a column `{name}` of its own, so the added one is `{column_name}`"
                );
                reconciled.notices.push(Notice { level: Level::Note, text });
            }
            if !is_from_path {
                listed.push(column_name.clone());
            }
            reconciled.choices.insert(name.clone(), Column::number(column_name, None));
        }
        if !value.is_number() && !value.is_null() {
            reconciled.choices[name].kind = ColumnKind::Text;
        }
    }
    if !listed.is_empty() {
        reconciled.data = std::mem::take(&mut reconciled.data).with_annotation(&Choices(listed));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::{Annotation, ColumnRole};

    use super::*;

    /// Stacks parts that have one column each.
    fn stacked(columns: &[Column]) -> Column {
        let layouts: Vec<Layout> = columns.iter().map(|column| Layout::new([column.clone()])).collect();
        let parts: Vec<PartLayout> =
            layouts.iter().map(|layout| PartLayout { origin: "a", layout }).collect();
        reconcile(&parts, std::iter::empty()).unwrap().into_layout().columns.remove(0)
    }

    #[test]
    fn a_role_and_row_units_stay_unless_the_parts_disagree() {
        let plain = Column::number("error", None);
        let declared = plain.clone().in_role(ColumnRole::Label).with_units_in("unit");
        let differing = plain.clone().in_role(ColumnRole::Group).with_units_in("other_unit");
        assert_eq!(stacked(&[declared.clone(), declared.clone()]), declared);
        assert_eq!(stacked(&[plain.clone(), declared.clone()]), declared);
        assert_eq!(stacked(&[declared, plain.clone(), differing]), plain);
    }

    #[test]
    fn labels_that_become_text_keep_their_role() {
        let numbers = Column::number("specimen", None).in_role(ColumnRole::Label);
        let texts = Column::text("specimen").in_role(ColumnRole::Label);
        assert_eq!(stacked(&[numbers, texts.clone()]), texts);
    }

    #[test]
    fn a_damaged_list_of_choices_is_an_error() {
        let mut layout = Layout::new([Column::text("learner")]);
        layout.metadata.insert(Choices::KEY.into(), "[\"learner".into());
        let error = reconcile(&[PartLayout { origin: "a", layout: &layout }], std::iter::empty()).err();
        assert!(error.unwrap().to_string().contains("is damaged"));
    }
}
