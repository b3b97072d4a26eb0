//! Numbers the rows of one table that agree exactly on some columns. `matching` compares two tables.

use std::collections::HashMap;

use pozzolan_sdk::arrow_array::cast::AsArray;
use pozzolan_sdk::arrow_array::types::{Float64Type, Int64Type};
use pozzolan_sdk::arrow_array::{Array, ArrayRef, Float64Array, Int64Array, StringArray};
use pozzolan_sdk::prelude::*;

use crate::cells;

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

    pub fn add(&mut self, part: &Table, by: &[String]) -> Result<Groups> {
        let columns = by.iter().map(|name| Values::of(part, name)).collect::<Result<Vec<_>>>()?;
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

/// The groups of a whole table.
pub fn groups(table: &Table, by: &[String]) -> Result<Groups> {
    Grouping::default().add(table, by)
}

/// The keys of these rows for a reader, each as `mix = A, age = 7`.
pub fn labels(table: &Table, by: &[String], rows: &[usize]) -> Result<Vec<String>> {
    let mut labels = vec![String::new(); rows.len()];
    for (i, name) in by.iter().enumerate() {
        let values = cells::gather(table.array(name)?, rows.iter().copied().map(Some))?;
        let texts = Table::new(rows.len()).with(name.as_str(), values).texts_at(0)?;
        for (label, text) in labels.iter_mut().zip(texts) {
            let separator = if i > 0 { ", " } else { "" };
            label.push_str(&format!("{separator}{name} = {}", text.as_deref().unwrap_or("(empty)")));
        }
    }
    Ok(labels)
}

/// Warns of labels that differ only in case or surrounding spaces, which are most likely one mistyped.
pub fn warn_of_near_labels(keys: &Table, host: Host) -> Result<()> {
    for (column, _) in keys.columns().filter(|(column, _)| column.kind == ColumnKind::Text) {
        let (texts, mut seen) = (keys.texts(&column.name)?, HashMap::new());
        let near = texts.iter().flatten().find_map(|text| {
            let first = *seen.entry(text.trim().to_lowercase()).or_insert(text);
            (first != text).then_some((first, text))
        });
        if let Some((first, second)) = near {
            host.warn(format!("`{}` has both `{first}` and `{second}`, which are kept apart", column.name));
        }
    }
    Ok(())
}
