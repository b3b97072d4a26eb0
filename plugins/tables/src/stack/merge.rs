//! Decides which columns of several tables are the same, and what each becomes once their rows are stacked.

use std::collections::HashMap;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{names, units};

use crate::lineage::Renames;

/// A column of the result, with the columns of the inputs that fill it.
pub struct MergedColumn {
    pub column: Column,
    pub members: Vec<Member>,
}

/// A column as one of the inputs has it.
pub struct Member {
    /// The position of that input.
    pub table: usize,
    pub column: Column,
}

/// The columns of the result, in the order in which they first appear. It fails with every conflict of kinds
/// or units.
pub fn merge_columns(layouts: &[Layout]) -> Result<Vec<MergedColumn>> {
    let mut merged = Vec::new();
    let mut errors = Vec::new();
    for table in 0..layouts.len() {
        add_table(&mut merged, table, layouts, &mut errors);
    }
    Error::all(errors)?;
    Error::all(merged.iter_mut().filter_map(|merged| merged.choose_unit(layouts).err()))?;
    let renames = renames_by_table(&merged, layouts.len());
    for merged in &mut merged {
        merged.keep_shared_meaning(&renames);
    }
    Ok(merged)
}

/// For each input, the names that its columns have in the result.
pub fn renames_by_table(merged: &[MergedColumn], table_count: usize) -> Vec<Renames> {
    let mut renames = vec![Renames::default(); table_count];
    for MergedColumn { column, members } in merged {
        for member in members {
            renames[member.table].insert(&member.column.name, &column.name);
        }
    }
    renames
}

/// Adds each column of one table to the merged column of its name, or starts a new one.
fn add_table(merged: &mut Vec<MergedColumn>, table: usize, layouts: &[Layout], errors: &mut Vec<Error>) {
    let layout = &layouts[table];
    let mut by_loose_name: HashMap<String, Vec<usize>> = HashMap::new();
    for (position, known) in merged.iter().enumerate() {
        by_loose_name.entry(names::fold(&known.column.name)).or_default().push(position);
    }
    for column in &layout.columns {
        let similar = by_loose_name.get(&names::fold(&column.name)).map(Vec::as_slice).unwrap_or_default();
        let position = match *similar {
            // `X` and `x` may be two columns of one table, so a loose match must be clear from both sides.
            [only] if layout.get(&merged[only].column.name) == Some(column) => Some(only),
            _ => similar.iter().copied().find(|&position| merged[position].column.name == column.name),
        };
        let member = Member { table, column: column.clone() };
        let Some(position) = position else {
            merged.push(MergedColumn { column: column.clone(), members: vec![member] });
            continue;
        };
        if let Err(error) = merged[position].add(member, layouts) {
            errors.push(error);
        }
    }
}

impl Member {
    fn has_values(&self) -> bool {
        self.column.kind != ColumnKind::Empty
    }
}

impl MergedColumn {
    /// Whether each of so many tables has this column, and in the unit of the result.
    pub fn is_same_in_all(&self, table_count: usize) -> bool {
        self.members.len() == table_count
            && self.members.iter().all(|member| member.column.unit == self.column.unit)
    }

    /// Adds another table's column, unless its kind or its unit conflicts with that of an earlier one.
    fn add(&mut self, new: Member, layouts: &[Layout]) -> Result<()> {
        let name = &self.column.name;
        let here = layouts[new.table].called();
        if new.has_values()
            && let Some(first) = self.members.iter().find(|member| member.has_values())
            && first.column.kind != new.column.kind
        {
            let there = layouts[first.table].called();
            let expected = first.column.kind.contents();
            bail!(
                "column `{name}` holds {expected} in {there}, but {} in {here}",
                new.column.kind.contents()
            );
        }
        if let Some(unit) = &new.column.unit
            && let Some(first) = self.members.iter().find(|member| member.column.unit.is_some())
            && let Some(first_unit) = &first.column.unit
            && !unit.converts_to(first_unit)
        {
            let there = layouts[first.table].called();
            bail!("column `{name}` is in {first_unit} in {there}, but in {unit} in {here}");
        }
        if self.column.kind == ColumnKind::Empty {
            self.column.kind = new.column.kind;
        }
        self.members.push(new);
        Ok(())
    }

    fn choose_unit(&mut self, layouts: &[Layout]) -> Result<()> {
        let labels: Vec<String> = layouts.iter().map(Layout::called).collect();
        let members = self.members.iter().map(|member| (labels[member.table].as_str(), &member.column));
        self.column.unit = units::common_unit(&self.column.name, members)?;
        Ok(())
    }

    /// Keeps a role or row units only if they hold for all the values. A table without any there has no say.
    fn keep_shared_meaning(&mut self, renames: &[Renames]) {
        let has_values = self.column.kind != ColumnKind::Empty;
        let deciding = self.members.iter().filter(|member| member.has_values() || !has_values);
        let columns: Vec<Column> =
            deciding.map(|member| renames[member.table].follow(&member.column)).collect();
        self.column.role = unanimous(columns.iter().map(|column| &column.role));
        self.column.row_units = unanimous(columns.iter().map(|column| &column.row_units));
        // Each dataset numbers its groups in its own way, so one number may now stand for several groups.
        if self.column.role == Some(ColumnRole::Group) && renames.len() > 1 {
            self.column.role = None;
        }
    }
}

/// The value that all of these have, if they have the same.
fn unanimous<'a, T: Clone + PartialEq + 'a>(mut values: impl Iterator<Item = &'a Option<T>>) -> Option<T> {
    let first = values.next()?;
    if values.all(|value| value == first) { first.clone() } else { None }
}
