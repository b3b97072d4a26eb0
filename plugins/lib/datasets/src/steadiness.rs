//! This file measures whether the amounts of a mix stay the same among the rows that share a label.
//!
//! If they do, the label names the mix. If they do not, it may name a paper or a lab, which has many mixes.
//! The different values of a column are called its *levels*.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Scale, statistics};

/// An amount is steady within a level if its standard deviation there is within this share of its size or of
/// its range. The share was chosen by trial. A larger one takes more columns for names of mixes.
const GREATEST_DEVIATION: f64 = 0.04;
/// An amount tells the levels apart if it varies this many times as much in the table as within them. This
/// was chosen by trial too, and a smaller one has the same effect.
const LEAST_CONTRAST: f64 = 3.0;

/// Returns the rows of each level of a column. Empty cells belong to none.
pub fn rows_by_level(data: &Table, name: &str) -> Result<Vec<Vec<usize>>> {
    let mut levels = data.groups(&[name])?.rows();
    if let Some(gaps) = data.array(name)?.logical_nulls() {
        levels.retain(|rows| gaps.is_valid(rows[0]));
    }
    Ok(levels)
}

pub fn first_rows(levels: &[Vec<usize>]) -> Vec<usize> {
    levels.iter().map(|rows| rows[0]).collect()
}

#[derive(Default)]
pub struct Steadiness {
    /// The number of amounts that vary in the table.
    varying: usize,
    /// The number of those that stay the same among the rows of each level.
    steady: usize,
    /// Whether some amount differs far more between the levels than within them.
    tells_apart: bool,
}

impl Steadiness {
    pub fn of(levels: &[Vec<usize>], amounts: &Table) -> Result<Self> {
        let mut steadiness = Self::default();
        for (column, _) in amounts.columns() {
            if column.kind == ColumnKind::Number {
                steadiness.add_amount(&amounts.numbers(&column.name)?, levels);
            }
        }
        Ok(steadiness)
    }

    fn add_amount(&mut self, values: &[f64], levels: &[Vec<usize>]) {
        let known = statistics::sorted(values.iter().copied());
        let &[low, .., high] = known.as_slice() else { return };
        let mut deviations = Vec::new();
        let mut unsteady_levels = 0;
        for rows in levels.iter().filter(|rows| rows.len() > 1) {
            let within = Scale::of(&statistics::sorted(rows.iter().map(|&row| values[row])));
            deviations.push(within.deviation);
            if within.deviation > GREATEST_DEVIATION * within.mean.abs().max(high - low) {
                unsteady_levels += 1;
            }
        }
        if low == high || deviations.is_empty() {
            return;
        }
        self.varying += 1;
        // One mix in ten may have a slip, or a name that was used twice.
        if 10 * unsteady_levels <= deviations.len() {
            self.steady += 1;
        }
        if LEAST_CONTRAST * statistics::known_mean(deviations) < Scale::of(&known).deviation {
            self.tells_apart = true;
        }
    }

    /// Says whether each level is one mix.
    pub fn is_total(&self) -> bool {
        self.steady == self.varying && self.tells_apart
    }

    /// Says whether at least half of the amounts are steady. The others may say how a mix was cured or
    /// tested.
    pub fn is_usual(&self) -> bool {
        2 * self.steady >= self.varying
    }
}
