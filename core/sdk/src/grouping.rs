//! Numbers the rows that agree exactly on some columns.

use std::collections::HashMap;
use std::hash::Hash;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, Float64Array, Int64Array, StringArray};

use crate::{Matrix, Result, Table};

/// Groups, numbered from 0 as they first appear, over any number of parts. Empty cells agree with each other.
#[derive(Default)]
pub struct Grouping {
    numbers: HashMap<Vec<u8>, usize>,
}

/// The groups of the rows of one part.
pub struct Groups {
    pub of_row: Vec<usize>,
    /// The first row of each group that no earlier part had.
    pub firsts: Vec<usize>,
}

enum Values<'a> {
    Floats(&'a Float64Array),
    Integers(&'a Int64Array),
    Strings(&'a StringArray),
    Spelled(Vec<Option<String>>),
}

impl<'a> Values<'a> {
    fn of(table: &'a Table, name: &str) -> Result<Self> {
        let array: &ArrayRef = table.array(name)?;
        let direct = (array.as_primitive_opt::<Float64Type>().map(Self::Floats))
            .or_else(|| array.as_primitive_opt::<Int64Type>().map(Self::Integers))
            .or_else(|| array.as_string_opt().map(Self::Strings));
        match direct {
            Some(values) => Ok(values),
            // Without its mark, an image is spelled by its bytes.
            None => Table::new(array.len()).with(name, array.clone()).texts_at(0).map(Self::Spelled),
        }
    }

    fn write(&self, row: usize, key: &mut Vec<u8>) {
        let mut put = |bytes: Option<&[u8]>| {
            key.extend(bytes.map_or(u32::MAX, |bytes| bytes.len() as u32).to_le_bytes());
            key.extend(bytes.unwrap_or_default());
        };
        match self {
            // Adding zero makes -0 and 0 one key.
            Self::Floats(array) if array.is_valid(row) && !array.value(row).is_nan() => {
                put(Some(&(array.value(row) + 0.0).to_le_bytes()));
            }
            Self::Integers(array) if array.is_valid(row) => put(Some(&array.value(row).to_le_bytes())),
            Self::Strings(array) if array.is_valid(row) => put(Some(array.value(row).as_bytes())),
            Self::Spelled(texts) => put(texts[row].as_deref().map(str::as_bytes)),
            _ => put(None),
        }
    }
}

impl Grouping {
    pub fn count(&self) -> usize {
        self.numbers.len()
    }

    pub fn add(&mut self, part: &Table, by: &[impl AsRef<str>]) -> Result<Groups> {
        let columns = by.iter().map(|name| Values::of(part, name.as_ref())).collect::<Result<Vec<_>>>()?;
        let (mut of_row, mut firsts) = (Vec::with_capacity(part.rows()), Vec::new());
        let (mut key, mut previous) = (Vec::new(), Vec::new());
        for row in 0..part.rows() {
            key.clear();
            columns.iter().for_each(|column| column.write(row, &mut key));
            // A machine's record has long runs of one specimen, which need no hashing.
            let known = of_row.last().filter(|_| key == previous).or_else(|| self.numbers.get(&key)).copied();
            of_row.push(known.unwrap_or_else(|| {
                let group = self.numbers.len();
                self.numbers.insert(key.clone(), group);
                firsts.push(row);
                group
            }));
            std::mem::swap(&mut key, &mut previous);
        }
        Ok(Groups { of_row, firsts })
    }
}

impl Groups {
    /// The groups of rows that have these keys.
    pub fn of<K: Eq + Hash>(keys: impl IntoIterator<Item = K>) -> Self {
        let (mut known, mut firsts) = (HashMap::new(), Vec::new());
        let number = |(row, key)| {
            *known.entry(key).or_insert_with(|| {
                firsts.push(row);
                firsts.len() - 1
            })
        };
        Self { of_row: keys.into_iter().enumerate().map(number).collect(), firsts }
    }

    /// Each row's group, as [`Training`](crate::Training) holds it.
    pub fn numbers(&self) -> Vec<u32> {
        self.of_row.iter().map(|&group| group as u32).collect()
    }

    /// The rows of each group of a whole table.
    pub fn rows(&self) -> Vec<Vec<usize>> {
        let mut rows = vec![Vec::new(); self.firsts.len()];
        self.of_row.iter().enumerate().for_each(|(row, &group)| rows[group].push(row));
        rows
    }
}

impl Table {
    /// The rows that agree on these columns, in the order of their first. [`Grouping`] does this over many parts.
    pub fn groups(&self, by: &[impl AsRef<str>]) -> Result<Groups> {
        Grouping::default().add(self, by)
    }

    /// The rows that agree on every column.
    pub fn repeats(&self) -> Result<Groups> {
        self.groups(&Vec::from_iter(self.layout().names()))
    }
}

impl Matrix {
    /// The distinct rows, and for each row its position among them.
    pub fn distinct(&self) -> (Self, Vec<usize>) {
        let groups = Groups::of(
            (0..self.rows()).map(|row| self.row(row).iter().map(|x| x.to_bits()).collect::<Vec<_>>()),
        );
        (self.take(&groups.firsts), groups.of_row)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_agree_on_every_column_and_empty_cells_with_each_other() {
        let texts = ["a", "ab", "a", "a", "a", "a"].map(|text| Some(text.to_string())).to_vec();
        let table =
            Table::new(6).with("mix", texts).with("age", vec![0.0, 0.0, f64::NAN, -0.0, f64::NAN, 7.0]);
        assert_eq!(table.groups(&["mix", "age"]).unwrap().rows(), [vec![0, 3], vec![1], vec![2, 4], vec![5]]);
        assert_eq!(table.groups(&[""; 0]).unwrap().firsts, [0]);
    }
}
