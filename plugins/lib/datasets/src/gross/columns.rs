//! This file holds the columns while they are searched for gross values.
//!
//! A value that is doubted becomes NaN here, whatever becomes of it in the dataset, so no later search sees
//! it.

use pozzolan_mixes::vocabulary;
use pozzolan_sdk::Groups;
use pozzolan_sdk::prelude::*;

use crate::doubts::{Doubt, Treatment};

/// Before this age in days, a cold or slow mix may have a tenth of the others' strength, or none.
pub const SET_AFTER_DAYS: f64 = 3.0;

/// One measured column of numbers that a feature or a target comes from.
pub struct ScreenedColumn {
    pub column: Column,
    /// The values that are still believed, with NaN for the others.
    pub values: Vec<f64>,
    pub is_target: bool,
    pub is_age: bool,
}

impl ScreenedColumn {
    pub fn is_target_strength(&self) -> bool {
        self.is_target && vocabulary::is_strength(&self.column)
    }

    pub fn rows_where(&self, test: impl Fn(f64) -> bool) -> Vec<usize> {
        (0..self.values.len()).filter(|&row| test(self.values[row])).collect()
    }
}

pub struct ScreenedTable {
    pub columns: Vec<ScreenedColumn>,
    /// For each column of text, the rows of each of its labels.
    pub labels: Vec<Groups>,
    pub is_of_mixes: bool,
    /// What has been found so far.
    pub doubts: Vec<Doubt>,
}

impl ScreenedTable {
    /// Takes the columns that the features and the targets come from. One that feeds both counts as an input.
    pub fn new(measured: &Table, inputs: &[String], targets: &[String]) -> Result<Self> {
        let input_columns = measured.select(inputs)?.layout().columns;
        let target_columns = measured.select(targets)?.layout().columns;
        let age = vocabulary::test_age(&input_columns);
        let mut columns = Vec::new();
        let mut labels = Vec::new();
        for name in inputs.iter().chain(targets.iter().filter(|target| !inputs.contains(target))) {
            let column = measured.column(name)?;
            match column.kind {
                ColumnKind::Number => columns.push(ScreenedColumn {
                    values: measured.numbers(name)?,
                    is_target: !inputs.contains(name),
                    is_age: age.is_some_and(|age| age.name == column.name),
                    column,
                }),
                ColumnKind::Text => labels.push(measured.groups(&[name])?),
                _ => {}
            }
        }
        let is_of_mixes = vocabulary::is_of_mixes(&input_columns, &target_columns);
        Ok(Self { columns, labels, is_of_mixes, doubts: Vec::new() })
    }

    pub fn inputs(&self) -> impl Iterator<Item = &ScreenedColumn> {
        self.columns.iter().filter(|screened| !screened.is_target)
    }

    /// Returns each row's age in days, if the table has an age. One with no unit is in days.
    pub fn ages_in_days(&self) -> Option<Vec<f64>> {
        let age = self.columns.iter().find(|screened| screened.is_age)?;
        match age.column.conversion_to(&Column::number("", Unit::parse("d"))) {
            Ok(Some(conversion)) => Some(conversion.apply_all(age.values.clone())),
            _ => Some(age.values.clone()),
        }
    }

    /// Records a doubt about some rows of the column in that position, and stops believing their values.
    pub fn doubt(&mut self, position: usize, rows: &[usize], reason: &str, mut treatment: Treatment) {
        let screened = &mut self.columns[position];
        // The other targets of a row stand, whatever is wrong with this one.
        if screened.is_target && treatment == Treatment::RowLeftOut {
            treatment = Treatment::Emptied;
        }
        for &row in rows {
            screened.values[row] = f64::NAN;
            let column = Some(screened.column.clone());
            self.doubts.push(Doubt { row, column, reason: reason.into(), treatment });
        }
    }
}
