//! A *doubt* is a value or a row of a table that cannot be taken as it stands.
//!
//! This file applies the doubts that the screening has found: it empties cells, leaves rows out, and tells
//! the user of each. No row is removed, so the rows of the dataset still match those of the lab's files.

use std::collections::HashMap;

use pozzolan_sdk::origins::Origins;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{names, statistics};

/// Returns the setting that keeps the values of one more column, beside those that are `trusted` already.
pub fn keeping_too(name: &str, trusted: &[String]) -> String {
    format!("keep_unusual: {}", names::yaml_list(trusted.iter().map(String::as_str).chain([name])))
}

/// What is done about a doubt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Treatment {
    /// The cell counts as empty.
    Emptied,
    /// The cell counts as empty, and the row is neither fitted nor scored.
    RowLeftOut,
    /// The value may well be right, so it is used.
    Kept,
}

impl Treatment {
    fn in_words(self) -> &'static str {
        match self {
            Self::Emptied => "counted as empty",
            Self::RowLeftOut => "left out of fits and scores",
            Self::Kept => "used as it stands",
        }
    }
}

#[derive(Debug)]
pub struct Doubt {
    pub row: usize,
    /// This is `None` where the doubt concerns the whole row.
    pub column: Option<Column>,
    /// The words that follow the value in a sentence, such as `which stands for a missing value`.
    pub reason: String,
    pub treatment: Treatment,
}

/// The doubts about a table as it was measured.
pub struct Doubts<'a> {
    measured: &'a Table,
    all: Vec<Doubt>,
}

/// What the doubts have in common that share one warning.
#[derive(PartialEq, Eq, Hash)]
struct WarningKey<'a> {
    name: &'a str,
    reason: &'a str,
    treatment: Treatment,
}

impl<'a> Doubts<'a> {
    pub fn new(measured: &'a Table, all: Vec<Doubt>) -> Self {
        Self { measured, all }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Returns the table with the doubtful cells emptied.
    pub fn cleaned(&self) -> Result<Table> {
        let mut rows_by_column: IndexMap<&str, Vec<usize>> = IndexMap::new();
        for doubt in &self.all {
            if doubt.treatment != Treatment::Kept
                && let Some(column) = &doubt.column
            {
                rows_by_column.entry(&column.name).or_default().push(doubt.row);
            }
        }
        let mut table = self.measured.clone();
        for (name, rows) in rows_by_column {
            table = with_cells_emptied(table, name, &rows)?;
        }
        Ok(table)
    }

    /// Empties the targets of the rows that are left out, which every operator then passes over.
    pub fn leave_rows_out(&self, mut data: Table, targets: &[String]) -> Result<Table> {
        let left_out = self.all.iter().filter(|doubt| doubt.treatment == Treatment::RowLeftOut);
        let rows: Vec<usize> = left_out.map(|doubt| doubt.row).collect();
        if !rows.is_empty() {
            for target in targets {
                data = with_cells_emptied(data, target, &rows)?;
            }
        }
        Ok(data)
    }

    /// Says for each row what is doubtful in it, and what became of that.
    pub fn reasons(&self) -> Result<Vec<Option<String>>> {
        let mut reasons: Vec<Option<String>> = vec![None; self.measured.rows()];
        for (doubt, value) in self.all.iter().zip(self.values()?) {
            let subject = match &doubt.column {
                Some(column) => format!("{} was {}, ", column.name, column.amount(value)),
                None => String::new(),
            };
            let reason = format!("{subject}{}: {}", doubt.reason, doubt.treatment.in_words());
            reasons[doubt.row] = match &reasons[doubt.row] {
                Some(earlier) => Some(format!("{earlier}; {reason}")),
                None => Some(reason),
            };
        }
        Ok(reasons)
    }

    /// Gives one warning for each column and reason, with the files and rows.
    pub fn warn(&self, origins: &Origins, trusted: &[String], host: Host) -> Result<()> {
        let values = self.values()?;
        let mut alike: IndexMap<WarningKey, Vec<usize>> = IndexMap::new();
        for (position, doubt) in self.all.iter().enumerate() {
            if let Some(column) = &doubt.column {
                let key =
                    WarningKey { name: &column.name, reason: &doubt.reason, treatment: doubt.treatment };
                alike.entry(key).or_default().push(position);
            }
        }
        for (WarningKey { name, reason, treatment }, positions) in alike {
            let rows: Vec<usize> = positions.iter().map(|&position| self.all[position].row).collect();
            let [least, greatest] = statistics::ends(positions.iter().map(|&position| values[position]));
            let mut amount = self.measured.column(name)?.amount(greatest);
            if least < greatest {
                amount = format!("{} to {amount}", names::round(least));
            }
            host.warn(format!(
                "{}: `{name}` is {amount}, {reason}. It is {}. Correct the file, or if it is right, add \
                 `{}`",
                origins.describe(&rows),
                treatment.in_words(),
                keeping_too(name, trusted),
            ));
        }
        Ok(())
    }

    /// Returns the value that each doubt is about, or NaN for one about a whole row.
    fn values(&self) -> Result<Vec<f64>> {
        let mut columns: HashMap<&str, Vec<f64>> = HashMap::new();
        let mut values = Vec::new();
        for doubt in &self.all {
            let Some(Column { name, .. }) = &doubt.column else {
                values.push(f64::NAN);
                continue;
            };
            if !columns.contains_key(name.as_str()) {
                columns.insert(name, self.measured.numbers(name)?);
            }
            values.push(columns[name.as_str()][doubt.row]);
        }
        Ok(values)
    }
}

/// Empties some rows of a column of numbers or of classes.
fn with_cells_emptied(table: Table, name: &str, rows: &[usize]) -> Result<Table> {
    let column = table.column(name)?;
    if column.kind == ColumnKind::Text {
        let mut classes = table.texts(name)?;
        for &row in rows {
            classes[row] = None;
        }
        return Ok(table.with(column, classes));
    }
    let mut numbers = table.numbers(name)?;
    for &row in rows {
        numbers[row] = f64::NAN;
    }
    Ok(table.with(column, numbers))
}
