//! The values of a table that cannot be taken as they stand, what becomes of them, and how the user is told.

use std::collections::HashMap;

use pozzolan_sdk::origins::Origins;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{IntoArray, names};

use super::places;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fate {
    /// The cell counts as empty.
    Emptied,
    /// So does the cell, and the row is neither fitted nor scored.
    RowLeftOut,
    /// It may well be right, so it is used.
    Kept,
}

#[derive(Debug)]
pub struct Doubt {
    pub row: usize,
    /// `None` where it concerns the whole row.
    pub column: Option<Column>,
    /// What follows the value in a sentence, such as `which stands for a missing value`.
    pub reason: String,
    pub fate: Fate,
}

/// The doubts about a table as it was measured.
pub struct Doubts<'a> {
    measured: &'a Table,
    all: Vec<Doubt>,
}

impl Fate {
    fn in_words(self) -> &'static str {
        match self {
            Self::Emptied => "counted as empty",
            Self::RowLeftOut => "left out of fits and scores",
            Self::Kept => "used as it stands",
        }
    }
}

impl<'a> Doubts<'a> {
    pub fn new(measured: &'a Table, all: Vec<Doubt>) -> Self {
        Self { measured, all }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// The table with the doubtful cells emptied.
    pub fn cleaned(&self) -> Result<Table> {
        let mut emptied: IndexMap<String, Vec<usize>> = IndexMap::new();
        for doubt in self.all.iter().filter(|doubt| doubt.fate != Fate::Kept) {
            if let Some(column) = &doubt.column {
                emptied.entry(column.name.clone()).or_default().push(doubt.row);
            }
        }
        let mut table = self.measured.clone();
        for (name, rows) in emptied {
            table = without_values(table, &name, &rows)?;
        }
        Ok(table)
    }

    /// Empties the targets of the rows that are left out, which every operator then passes over.
    pub fn leave_rows_out(&self, mut data: Table, targets: &[String]) -> Result<Table> {
        let left_out = self.all.iter().filter(|doubt| doubt.fate == Fate::RowLeftOut);
        let rows: Vec<usize> = left_out.map(|doubt| doubt.row).collect();
        if !rows.is_empty() {
            for target in targets {
                data = without_values(data, target, &rows)?;
            }
        }
        Ok(data)
    }

    /// For each row, what is doubtful in it and what became of that.
    pub fn reasons(&self) -> Result<Vec<Option<String>>> {
        let mut reasons: Vec<Option<String>> = vec![None; self.measured.rows()];
        for (doubt, value) in self.all.iter().zip(self.values()?) {
            let subject = match &doubt.column {
                Some(column) => format!("{} was {}, ", column.name, column.amount(value)),
                None => String::new(),
            };
            let reason = format!("{subject}{}: {}", doubt.reason, doubt.fate.in_words());
            let cell = &mut reasons[doubt.row];
            *cell = Some(cell.take().map_or(reason.clone(), |earlier| format!("{earlier}; {reason}")));
        }
        Ok(reasons)
    }

    /// Gives one warning for each column and reason, with the files and rows.
    pub fn warn(&self, origins: &Origins, host: Host) -> Result<()> {
        let values = self.values()?;
        let mut alike: IndexMap<(&str, &str, Fate), Vec<usize>> = IndexMap::new();
        for (position, doubt) in self.all.iter().enumerate() {
            if let Some(column) = &doubt.column {
                alike.entry((&column.name, &doubt.reason, doubt.fate)).or_default().push(position);
            }
        }
        for ((name, reason, fate), positions) in alike {
            let rows: Vec<usize> = positions.iter().map(|&position| self.all[position].row).collect();
            let [least, greatest] =
                pozzolan_sdk::statistics::ends(positions.iter().map(|&position| values[position]));
            let mut amount = self.measured.column(name)?.amount(greatest);
            if least < greatest {
                amount = format!("{} to {amount}", names::round(least));
            }
            host.warn(format!(
                "{}: `{name}` is {amount}, {reason}. It is {}. Correct the file, or if it is right, add `keep_unusual: [{}]`",
                places::describe(origins, &rows),
                fate.in_words(),
                names::in_yaml(name),
            ));
        }
        Ok(())
    }

    /// The value that each doubt is about.
    fn values(&self) -> Result<Vec<f64>> {
        let mut columns: HashMap<&str, Vec<f64>> = HashMap::new();
        for column in self.all.iter().filter_map(|doubt| doubt.column.as_ref()) {
            if !columns.contains_key(column.name.as_str()) {
                columns.insert(&column.name, self.measured.numbers(&column.name)?);
            }
        }
        let value = |doubt: &Doubt| {
            doubt.column.as_ref().map_or(f64::NAN, |column| columns[column.name.as_str()][doubt.row])
        };
        Ok(self.all.iter().map(value).collect())
    }
}

fn without_values(table: Table, name: &str, rows: &[usize]) -> Result<Table> {
    let mut values = table.numbers(name)?;
    for &row in rows {
        values[row] = f64::NAN;
    }
    let column = table.column(name)?;
    Ok(table.with(column, values.into_array()))
}
