//! This file lays out the scores of a validation of numbers: over all held-out rows, for each fold, for the
//! training rows and for each age. Each table has a row for each outcome that it is given.

use pozzolan_contracts::agreed_columns::DEVIATION;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics;

use super::outcome::{Outcome, Validation};
use super::predictions;
use crate::targets::interface::ValidationTables;
use crate::targets::number::held_out::HeldOut;
use crate::targets::number::scores::{self, ScoreColumns, Scored};

/// Returns all tables, given the outcome for each target. With no outcomes, they have only their columns.
pub fn all(validation: &Validation, outcomes: &[Outcome]) -> Result<ValidationTables> {
    Ok(ValidationTables {
        scores: scores(validation, outcomes),
        predictions: predictions::table(validation, outcomes)?,
        folds: folds(validation, outcomes),
        training: training(validation, outcomes),
        confusion: score_columns(validation, outcomes, |outcome| &outcome.held_out)
            .confusion(validation.settings.thresholds),
        by_age: by_age(validation, outcomes),
    })
}

fn scores(validation: &Validation, outcomes: &[Outcome]) -> Table {
    let units = &validation.units;
    let groups =
        |outcome: &Outcome| pozzolan_mixes::count_groups(&outcome.held_out.groups(validation.groups)) as i64;
    let mut table = with_main_scores(Table::new(outcomes.len()), validation, outcomes)
        .with("groups", each(outcomes, groups))
        .with(units.column("interval_width"), each(outcomes, Outcome::mean_interval_width))
        .with(units.column("rmse_std").in_role(DEVIATION.role()), each(outcomes, Outcome::rmse_deviation));
    if validation.settings.random_split {
        table = score_columns(validation, outcomes, |outcome| &outcome.random).add_main(table, "random_");
    }
    let held_out = score_columns(validation, outcomes, |outcome| &outcome.held_out);
    scores::with_headline(held_out.add_rest(table, validation.settings.thresholds), true)
}

fn folds(validation: &Validation, outcomes: &[Outcome]) -> Table {
    let (splits, parts): (Vec<usize>, Vec<Outcome>) = outcomes.iter().flat_map(Outcome::by_split).unzip();
    let labels = validation.with_split_labels(Table::new(splits.len()), &splits);
    let table = with_main_scores(labels, validation, &parts);
    score_columns(validation, &parts, |part| &part.held_out).add_rest(table, validation.settings.thresholds)
}

fn training(validation: &Validation, outcomes: &[Outcome]) -> Table {
    let training = score_columns(validation, outcomes, |outcome| &outcome.training);
    let table = training.add_targets_and_main(Table::new(outcomes.len()));
    training.add_rest(table, validation.settings.thresholds)
}

fn by_age(validation: &Validation, outcomes: &[Outcome]) -> Table {
    let Some(age) = age_column(validation) else { return Table::new(0) };
    let (ages, parts): (Vec<f64>, Vec<Outcome>) =
        outcomes.iter().flat_map(|outcome| outcome.by_age(&validation.ages)).unzip();
    let held_out = score_columns(validation, &parts, |part| &part.held_out);
    let labels = held_out.add_targets(Table::new(ages.len())).with(Column::number("age", age.unit), ages);
    held_out
        .add_main(labels, "")
        .with(validation.units.column("baseline_rmse"), each(&parts, Outcome::age_baseline_rmse))
        .with(validation.units.column("bias"), held_out.each(statistics::bias))
        .with("coverage", each(&parts, Outcome::coverage))
        .with("rows", each(&parts, row_count))
}

/// Adds the columns that both the scores of the whole and those of each fold start with.
fn with_main_scores(mut table: Table, validation: &Validation, outcomes: &[Outcome]) -> Table {
    let units = &validation.units;
    table = score_columns(validation, outcomes, |outcome| &outcome.held_out).add_targets_and_main(table);
    table = table.with(units.column("baseline_rmse"), each(outcomes, Outcome::baseline_rmse));
    if age_column(validation).is_some() {
        table = table.with(units.column("age_baseline_rmse"), each(outcomes, Outcome::age_baseline_rmse));
    }
    table = score_columns(validation, outcomes, |outcome| &outcome.training).add_main(table, "training_");
    table.with("coverage", each(outcomes, Outcome::coverage)).with("rows", each(outcomes, row_count))
}

/// Prepares the scores of those predictions that `select` takes from each outcome.
fn score_columns<'a>(
    validation: &'a Validation,
    outcomes: &'a [Outcome],
    select: fn(&Outcome) -> &HeldOut,
) -> ScoreColumns<'a> {
    let mut rows = Vec::new();
    for outcome in outcomes {
        let predictions = select(outcome);
        rows.push(Scored {
            target: &outcome.target,
            measured: &predictions.measured,
            predicted: &predictions.predicted,
            tests: predictions.distinct_rows(),
            features: Some(validation.columns.features.len()),
        });
    }
    ScoreColumns { rows, units: &validation.units }
}

fn age_column(validation: &Validation) -> Option<Column> {
    validation.columns.age(&validation.sample.layout()).cloned()
}

fn row_count(outcome: &Outcome) -> i64 {
    outcome.held_out.distinct_rows() as i64
}

fn each<T>(outcomes: &[Outcome], value: impl Fn(&Outcome) -> T) -> Vec<T> {
    outcomes.iter().map(value).collect()
}
