//! This file finds the strengths that lie within the table's range, but are a tenth or ten times what their
//! mix and age give.
//!
//! The table as a whole points out the candidates: see `expected`. Each is then compared with the other tests
//! of its own mix, since concrete gains strength with age. The two limits were chosen by trial, and lower
//! ones doubt more tests.

use pozzolan_mixes::vocabulary;
use pozzolan_sdk::Groups;

use super::columns::{SET_AFTER_DAYS, ScreenedTable};
use super::expected::{self, Departure};
use crate::doubts::Treatment;

/// A mix is not this many times as strong as it is at the same or a later age.
const IMPOSSIBLE_FALL: f64 = 3.0;
/// With fewer mixes, the table says too little of what another mix may give.
const MANY_MIXES: usize = 20;

/// Searches the column in that position, if it is a target that is or may be a strength.
pub fn find_unlike_their_mix(table: &mut ScreenedTable, position: usize) {
    let screened = &table.columns[position];
    let is_strength = vocabulary::is_strength(&screened.column);
    let is_unnamed_result = table.is_of_mixes && !vocabulary::is_mix_result(&screened.column);
    if !screened.is_target || !(is_strength || is_unnamed_result) {
        return;
    }
    let inputs = table.inputs().map(|input| input.values.as_slice());
    let departures = expected::departures(&screened.values, inputs, &table.labels);
    if departures.is_empty() {
        return;
    }
    let series = Series {
        mixes: Groups::of((0..screened.values.len()).map(|row| mix_key(table, row))),
        days: table.ages_in_days(),
        strengths: screened.values.clone(),
    };
    for Departure { row, expected, is_certain } in departures {
        let treatment = match series.explain(row, expected) {
            Explanation::Ordinary => continue,
            Explanation::TooFewToTell if !is_strength => continue,
            Explanation::Slip if is_certain => Treatment::Emptied,
            Explanation::Slip | Explanation::TooFewToTell => Treatment::Kept,
        };
        let expected = table.columns[position].column.amount(expected);
        let reason = format!(
            "where the other tests lead one to expect about {expected}, as if a decimal point had slipped"
        );
        table.doubt(position, &[row], &reason, treatment);
    }
}

/// Returns a key that is equal for the rows which agree exactly on every label, and every input but the age.
fn mix_key(table: &ScreenedTable, row: usize) -> Vec<u64> {
    let amounts = table.inputs().filter(|input| !input.is_age).map(|input| input.values[row].to_bits());
    let labels = table.labels.iter().map(|labels| labels.of_row[row] as u64);
    amounts.chain(labels).collect()
}

/// The tests of a table, by mix and age.
struct Series {
    mixes: Groups,
    days: Option<Vec<f64>>,
    strengths: Vec<f64>,
}

/// Why a strength is far from what was expected.
#[derive(Debug, PartialEq)]
enum Explanation {
    Slip,
    /// A real test may well give it.
    Ordinary,
    TooFewToTell,
}

impl Series {
    fn explain(&self, row: usize, expected: f64) -> Explanation {
        let mix_of = &self.mixes.of_row;
        let mut same_mix: Vec<usize> = (0..self.strengths.len()).collect();
        same_mix.retain(|&other| other != row && mix_of[other] == mix_of[row]);
        let is_contradicted = if self.strengths[row] < expected {
            same_mix.iter().any(|&other| self.falls_impossibly(other, row))
        } else {
            same_mix.iter().any(|&other| self.falls_impossibly(row, other))
        };
        if is_contradicted {
            Explanation::Slip
        } else if self.age(row) < SET_AFTER_DAYS {
            Explanation::Ordinary
        } else if self.mixes.firsts.len() >= MANY_MIXES {
            Explanation::Slip
        } else if same_mix.is_empty() {
            Explanation::TooFewToTell
        } else {
            Explanation::Ordinary
        }
    }

    /// Says whether the test `to` is no younger than the test `from`, and yet far weaker.
    fn falls_impossibly(&self, from: usize, to: usize) -> bool {
        self.age(from) <= self.age(to) && self.strengths[from] > IMPOSSIBLE_FALL * self.strengths[to]
    }

    /// In a table without ages, all tests count as equally old and as hardened.
    fn age(&self, row: usize) -> f64 {
        self.days.as_ref().map_or(f64::INFINITY, |days| days[row])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_weak_first_day_is_ordinary_and_a_fall_with_age_is_a_slip() {
        let series = Series {
            mixes: Groups::of([0, 0, 0, 1]),
            days: Some(vec![1.0, 7.0, 28.0, 28.0]),
            strengths: vec![1.3, 23.0, 4.1, 3.9],
        };
        assert_eq!(series.explain(0, 12.0), Explanation::Ordinary);
        assert_eq!(series.explain(2, 40.0), Explanation::Slip);
        assert_eq!(series.explain(3, 40.0), Explanation::TooFewToTell);
    }
}
