//! Numbers the rows that agree exactly on some columns.
//!
//! The cells of a row are written one after the other into a key of bytes, and equal keys are one group.

use std::collections::HashMap;
use std::hash::Hash;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, BooleanArray, Float64Array, Int64Array, StringArray};
use arrow_schema::DataType;

use crate::{Matrix, Result, Table};

/// What a key has in place of a cell's length where the cell is empty.
const EMPTY_CELL: u32 = u32::MAX;

/// Groups, numbered from 0 as they first appear, over any number of parts. Empty cells agree with each other.
#[derive(Default)]
pub struct Grouping {
    group_of_key: HashMap<Vec<u8>, usize>,
}

/// The groups of the rows of one part.
pub struct Groups {
    /// The number of each row's group.
    pub of_row: Vec<usize>,
    /// The first row of each group that no earlier part had.
    pub firsts: Vec<usize>,
}

/// One of the columns that rows are grouped by.
enum KeyColumn<'a> {
    Floats(&'a Float64Array),
    Integers(&'a Int64Array),
    Booleans(&'a BooleanArray),
    Strings(&'a StringArray),
    /// Any other type is compared by its text.
    Formatted(Vec<Option<String>>),
}

impl<'a> KeyColumn<'a> {
    fn of(table: &'a Table, name: &str) -> Result<Self> {
        let array = table.array(name)?;
        Ok(match array.data_type() {
            DataType::Float64 => Self::Floats(array.as_primitive::<Float64Type>()),
            DataType::Int64 => Self::Integers(array.as_primitive::<Int64Type>()),
            DataType::Boolean => Self::Booleans(array.as_boolean()),
            DataType::Utf8 => Self::Strings(array.as_string()),
            // In a table of its own, an image is plain bytes. In `table` every image has the same text.
            _ => Self::Formatted(Table::new(array.len()).with(name, array.clone()).texts_at(0)?),
        })
    }

    fn append_cell(&self, row: usize, key: &mut Vec<u8>) {
        match self {
            Self::Floats(array) if array.is_valid(row) && !array.value(row).is_nan() => {
                // Adding zero makes -0 and 0 one key.
                append_bytes(key, &(array.value(row) + 0.0).to_le_bytes());
            }
            Self::Integers(array) if array.is_valid(row) => {
                append_bytes(key, &array.value(row).to_le_bytes())
            }
            Self::Booleans(array) if array.is_valid(row) => {
                append_bytes(key, if array.value(row) { b"true" } else { b"false" });
            }
            Self::Strings(array) if array.is_valid(row) => append_bytes(key, array.value(row).as_bytes()),
            Self::Formatted(texts) if let Some(text) = &texts[row] => append_bytes(key, text.as_bytes()),
            _ => key.extend(EMPTY_CELL.to_le_bytes()),
        }
    }
}

/// Each cell starts with its length, so that the cells `a` and `bc` do not give the key of `ab` and `c`.
#[inline]
fn append_bytes(key: &mut Vec<u8>, cell: &[u8]) {
    key.extend((cell.len() as u32).to_le_bytes());
    key.extend(cell);
}

impl Grouping {
    /// The number of groups so far.
    pub fn count(&self) -> usize {
        self.group_of_key.len()
    }

    /// Groups the rows of a further part by these columns. A group keeps the number that an earlier part gave
    /// it.
    pub fn add(&mut self, part: &Table, by: &[impl AsRef<str>]) -> Result<Groups> {
        let names: Vec<&str> = by.iter().map(AsRef::as_ref).collect();
        self.add_by_names(part, &names)
    }

    #[inline(never)]
    fn add_by_names(&mut self, part: &Table, names: &[&str]) -> Result<Groups> {
        let columns: Vec<KeyColumn> =
            names.iter().map(|name| KeyColumn::of(part, name)).collect::<Result<_>>()?;
        let mut of_row = Vec::with_capacity(part.rows());
        let mut firsts = Vec::new();
        let mut key = Vec::new();
        let mut previous_key = Vec::new();
        for row in 0..part.rows() {
            key.clear();
            for column in &columns {
                column.append_cell(row, &mut key);
            }
            // A machine's record has long runs of one specimen, which need no hashing.
            let group = if row > 0 && key == previous_key {
                of_row[row - 1]
            } else if let Some(&known_group) = self.group_of_key.get(&key) {
                known_group
            } else {
                let new_group = self.count();
                self.group_of_key.insert(key.clone(), new_group);
                firsts.push(row);
                new_group
            };
            of_row.push(group);
            std::mem::swap(&mut key, &mut previous_key);
        }
        Ok(Groups { of_row, firsts })
    }
}

impl Groups {
    /// The groups of rows that have these keys.
    pub fn of<K: Eq + Hash>(keys: impl IntoIterator<Item = K>) -> Self {
        let keys = keys.into_iter();
        let mut group_of_key = HashMap::new();
        let mut of_row = Vec::with_capacity(keys.size_hint().0);
        let mut firsts = Vec::new();
        for (row, key) in keys.enumerate() {
            let next_group = firsts.len();
            let group = *group_of_key.entry(key).or_insert(next_group);
            if group == next_group {
                firsts.push(row);
            }
            of_row.push(group);
        }
        Self { of_row, firsts }
    }

    /// Each row's group, as [`Training`](crate::Training) holds it.
    pub fn numbers(&self) -> Vec<u32> {
        self.of_row.iter().map(|&group| group as u32).collect()
    }

    /// The rows of each group of a whole table.
    pub fn rows(&self) -> Vec<Vec<usize>> {
        let mut rows = vec![Vec::new(); self.firsts.len()];
        for (row, &group) in self.of_row.iter().enumerate() {
            rows[group].push(row);
        }
        rows
    }
}

impl Table {
    /// The rows that agree on these columns, in the order of their first. [`Grouping`] does this over many
    /// parts.
    pub fn groups(&self, by: &[impl AsRef<str>]) -> Result<Groups> {
        Grouping::default().add(self, by)
    }

    /// The rows that agree on every column.
    pub fn repeats(&self) -> Result<Groups> {
        let layout = self.layout();
        let names: Vec<&str> = layout.names().collect();
        self.groups(&names)
    }
}

impl Matrix {
    /// The distinct rows, and for each row its position among them.
    pub fn distinct(&self) -> (Self, Vec<usize>) {
        let bits_of = |row: &[f64]| -> Vec<u64> { row.iter().map(|number| number.to_bits()).collect() };
        let groups = Groups::of(self.iter_rows().map(bits_of));
        (self.take(&groups.firsts), groups.of_row)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_agree_on_every_column_and_empty_cells_with_each_other() {
        let table = Table::new(6)
            .with("mix", vec!["a", "ab", "a", "a", "a", "a"])
            .with("age", vec![0.0, 0.0, f64::NAN, -0.0, f64::NAN, 7.0])
            .with("cured", vec![Some(true), None, Some(false), Some(true), None, Some(false)]);
        assert_eq!(table.groups(&["mix", "age"]).unwrap().rows(), [vec![0, 3], vec![1], vec![2, 4], vec![5]]);
        assert_eq!(table.groups(&["cured"]).unwrap().of_row, [0, 1, 2, 0, 1, 2]);
        assert_eq!(table.groups(&[""; 0]).unwrap().firsts, [0]);
    }
}
