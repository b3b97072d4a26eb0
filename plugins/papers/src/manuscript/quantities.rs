//! This file picks what a manuscript's table shows. A *quantity* is a column of numbers, with the deviations
//! and the letters that go with it, or a column of text.

use pozzolan_contracts::agreed_columns::{DEVIATION, LETTERS, P_VALUE};
use pozzolan_sdk::Groups;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::{deviation, mean};

use super::digits::{Digits, Estimate};
use super::printed::Cell;
use super::results::{self, Convention};

/// A column that labels the rows is written exactly, with up to so many decimals.
const MOST_LABEL_DECIMALS: usize = 6;

pub struct Quantity {
    pub column: Column,
    /// A column of text has no numbers.
    numbers: Vec<f64>,
    /// These two are empty, or have an entry for each row.
    pub deviations: Vec<f64>,
    pub letters: Vec<Option<String>>,
    texts: Vec<Option<String>>,
    /// For means, this has the number of values in each.
    pub counts: Vec<usize>,
    /// Only a statistic of ours has this.
    pub convention: Option<Convention>,
    /// If the convention is to follow each row's error, this has an entry for each row.
    estimates: Vec<Estimate>,
}

impl Quantity {
    pub fn plain(data: &Table, name: &str) -> Result<Self> {
        let column = data.column(name)?;
        let is_number = column.kind == ColumnKind::Number;
        let convention = results::convention(&data.layout(), &column);
        let follows_error = convention.is_some_and(|convention| convention.digits == Some(Digits::ByError));
        Ok(Self {
            convention,
            estimates: follows_error.then(|| results::estimates(data)).flatten().unwrap_or_default(),
            numbers: if is_number { data.numbers(name)? } else { Vec::new() },
            texts: if is_number { Vec::new() } else { data.texts(name)? },
            column,
            deviations: Vec::new(),
            letters: Vec::new(),
            counts: Vec::new(),
        })
    }

    /// Takes a column with its deviations, which are converted to its unit, and with Tukey's letters if the
    /// table has those.
    pub fn with_deviations(data: &Table, name: &str, deviations: &str, host: Host) -> Result<Self> {
        let wanted = data.column(name)?.renamed(deviations);
        let letters = data.layout().with_role(&LETTERS.role()).map(|letters| data.texts(&letters.name));
        Ok(Self {
            deviations: data.conform(&[wanted], host)?.numbers(deviations)?,
            letters: letters.transpose()?.unwrap_or_default(),
            ..Self::plain(data, name)?
        })
    }

    /// Takes the mean and the standard deviation of a column in each group.
    pub fn of_groups(data: &Table, name: &str, groups: &Groups) -> Result<Self> {
        let all = Self::plain(data, name)?;
        let known = |rows: Vec<usize>| {
            Vec::from_iter(rows.into_iter().map(|row| all.numbers[row]).filter(|value| value.is_finite()))
        };
        let samples: Vec<Vec<f64>> = groups.rows().into_iter().map(known).collect();
        let mean_of = |sample: &Vec<f64>| mean(sample.iter().copied());
        // What is the same for all specimens of each group, such as its w/c, was not measured on them.
        let is_measured = samples.iter().any(|sample| sample.iter().any(|value| *value != sample[0]));
        let measured = if is_measured { &samples[..] } else { &[] };
        Ok(Self {
            numbers: samples.iter().map(mean_of).collect(),
            deviations: measured.iter().map(|sample| deviation(sample)).collect(),
            counts: measured.iter().map(Vec::len).collect(),
            estimates: Vec::new(),
            ..all
        })
    }

    pub fn holds_numbers(&self) -> bool {
        self.column.kind == ColumnKind::Number
    }

    pub fn digits(&self) -> Digits {
        match &self.column.role {
            Some(ColumnRole::Label) => Digits::of_labels(&self.numbers, MOST_LABEL_DECIMALS),
            Some(role) if *role == P_VALUE.role() => Digits::Probability,
            _ => match self.convention.and_then(|convention| convention.digits) {
                Some(digits) if self.deviations.is_empty() => digits,
                _ => Digits::of_means(&self.numbers, &self.deviations),
            },
        }
    }

    /// `label` gives the cell for a text.
    pub fn cell(&self, row: usize, digits: Digits, label: impl Fn(&str) -> Cell) -> Cell {
        if !self.holds_numbers() {
            return self.texts[row].as_deref().map(label).unwrap_or_default();
        }
        let digits = match self.estimates.get(row) {
            Some(estimate) if digits == Digits::ByError => estimate.digits(),
            _ => digits,
        };
        let cell = match self.deviations.get(row) {
            Some(&deviation) => Cell::mean(digits.write_mean(self.numbers[row], deviation)),
            None => Cell::number(digits.write(self.numbers[row])),
        };
        match self.letters.get(row) {
            Some(Some(letters)) => cell.with_letters(letters),
            _ => cell,
        }
    }
}

/// Returns the columns of deviations whose means are plain to see, by the names of those. One may say what it
/// belongs to, as that of a cell such as `35.2 ± 1.1` does. Else it must be the only one in its unit, as must
/// its mean.
pub fn evident_deviations(layout: &Layout) -> IndexMap<String, String> {
    let mut found = IndexMap::new();
    for column in &layout.columns {
        match &column.role {
            Some(ColumnRole::Custom { name, of: Some(of) }) if name == "spread" => {
                found.insert(of.clone(), column.name.clone());
            }
            Some(role) if *role == DEVIATION.role() => {
                let is_alike = |other: &&Column| {
                    other.kind == ColumnKind::Number
                        && other.unit == column.unit
                        && other.role != Some(ColumnRole::Label)
                };
                let alike = Vec::from_iter(layout.columns.iter().filter(is_alike));
                let has_letters = layout.with_role(&LETTERS.role()).is_some();
                if let [mean, second, rest @ ..] = &alike[..]
                    && *second == column
                    && (rest.is_empty() || has_letters)
                {
                    found.insert(mean.name.clone(), column.name.clone());
                }
            }
            _ => {}
        }
    }
    found
}
