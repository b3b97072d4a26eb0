//! This file finds the tests that a model cannot explain: those that lie far from what the other mixes
//! predict for them.
//!
//! Such a test is a bad batch, a slip in the sheet, or a discovery. A search is drawn to a high one, so the
//! user should see it before trusting a design near it.

use std::collections::BTreeSet;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{names, statistics};
use statrs::distribution::{ContinuousCDF, Normal};

use super::held_out::HeldOut;
use super::units::TargetUnits;
use crate::sample::Sample;
use crate::targets::columns::{self, PREDICTED};
use crate::targets::row_labels::inputs_and_labels;

/// If the errors were normal, this share of all tables would have an unexplained test by chance.
const SHARE_BY_CHANCE: f64 = 0.05;
/// Errors grow with the result, though less than in proportion: with the result plus this share of the mean.
const LEVEL_PART: f64 = 0.25;
/// The median of a normal error's size is this share of its standard deviation.
const MEDIAN_OF_NORMAL: f64 = 0.6745;
/// Where a model is nearly exact, a test must also be off by this share of the mean result.
const LEAST_SHARE_OF_MEAN: f64 = 0.1;
/// The report names so many.
const MOST_NAMED: usize = 3;

pub struct Unexplained {
    /// This is the position of the test in the sample.
    pub row: usize,
    pub target: Column,
    pub measured: f64,
    /// This comes from fits that have not seen the test's group.
    pub predicted: f64,
}

/// Returns the unexplained tests of one target, the furthest first.
pub fn find(target: &Column, held_out: &HeldOut) -> Vec<Unexplained> {
    let entries: Vec<usize> = (0..held_out.rows.len()).collect();
    let mut tests = Vec::new();
    for of_row in entries.chunk_by(|&first, &second| held_out.rows[first] == held_out.rows[second]) {
        tests.push(Unexplained {
            row: held_out.rows[of_row[0]],
            target: target.clone(),
            measured: held_out.measured[of_row[0]],
            predicted: statistics::mean(of_row.iter().map(|&entry| held_out.predicted[entry])),
        });
    }
    let mean = statistics::mean(tests.iter().map(|test| test.measured.abs()));
    let error = |test: &Unexplained| (test.measured - test.predicted).abs();
    let relative_error = |test: &Unexplained| {
        error(test) / (test.predicted.abs().midpoint(test.measured.abs()) + LEVEL_PART * mean)
    };
    let deviation = statistics::median(tests.iter().map(relative_error)) / MEDIAN_OF_NORMAL;
    // Replicates have one prediction, and count once.
    let distinct = BTreeSet::from_iter(tests.iter().map(|test| test.predicted.to_bits())).len().max(1);
    let telling = -Normal::standard().inverse_cdf(SHARE_BY_CHANCE / 2.0 / distinct as f64);
    tests.retain(|test| {
        relative_error(test) > telling * deviation && error(test) > LEAST_SHARE_OF_MEAN * mean
    });
    tests.sort_by(|first, second| error(second).total_cmp(&error(first)));
    tests
}

/// Returns a row for each test: its `row` in the dataset, its `target`, what was `measured` and `predicted`,
/// and then its labels and inputs.
pub fn table(tests: &[Unexplained], sample: &Sample) -> Result<Table> {
    let units = TargetUnits::of(&sample.training.targets.layout().columns);
    let rows: Vec<usize> = tests.iter().map(|test| test.row).collect();
    let table = columns::numbered_rows(rows.iter().map(|&row| sample.rows[row]));
    let predicted = units.column(PREDICTED);
    let table = units
        .with_targets(table, &Vec::from_iter(tests.iter().map(|test| &test.target)))
        .with(columns::measured(&predicted), Vec::from_iter(tests.iter().map(|test| test.measured)))
        .with(predicted, Vec::from_iter(tests.iter().map(|test| test.predicted)));
    Ok(table.beside(&inputs_and_labels(&sample.table, &sample.columns)?.take(&rows)?))
}

/// Names the furthest tests in the report.
pub fn tell(tests: &[Unexplained], sample: &Sample, host: Host) {
    if tests.is_empty() {
        return;
    }
    let furthest = tests.iter().take(MOST_NAMED).map(|Unexplained { row, target, measured, predicted }| {
        format!(
            "row {} ({} against {})",
            sample.rows[*row] + 1,
            target.amount(*measured),
            names::round(*predicted)
        )
    });
    let among = if tests.len() > MOST_NAMED { ", above all" } else { ":" };
    host.finding(format!(
        "The other mixes do not explain {}{among} {}. Check those before you trust a design near them. The \
         output `unexplained` has their mixes.",
        names::count(tests.len(), "test"),
        names::joined(furthest)
    ));
}
