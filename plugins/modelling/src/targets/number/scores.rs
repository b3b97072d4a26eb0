//! This file adds the columns of scores that `model.validate` and `model.score` share.
//!
//! A score that is undefined is left empty, and the last column says why. The manual's page on learning has
//! the formulas.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::{self, Passing, PowerLaw};
use pozzolan_sdk::{Headline, Scale};

use super::threshold::{PASSING_SCORES, PassingScore, Thresholds};
use super::units::TargetUnits;
use crate::targets::columns;

/// A reader is shown these columns first, as far as a table has them.
const HEADLINE: [&str; 19] = [
    "target",
    "unit",
    "rmse",
    "mae",
    "r2",
    "baseline_rmse",
    "age_baseline_rmse",
    "training_rmse",
    "random_rmse",
    "coverage",
    "ratio_mean",
    "ratio_cov",
    "accuracy",
    "baseline_accuracy",
    "f1",
    "baseline_f1",
    "rows",
    "seen",
    "groups",
];

/// Marks the few scores that a reader is shown first. Only those of held-out rows can name a winner.
pub fn with_headline(table: Table, is_held_out: bool) -> Table {
    let least = if is_held_out { Some("rmse".into()) } else { None };
    table.with_annotation(&Headline { columns: HEADLINE.map(String::from).into(), least })
}

/// What one row of scores is taken over: a target's measured values, and what was predicted for them.
#[derive(Clone, Copy)]
pub struct Scored<'a> {
    pub target: &'a Column,
    pub measured: &'a [f64],
    pub predicted: &'a [f64],
    /// The number of tests that adjusted R² counts. It is less than that of the values where splits repeat.
    pub tests: usize,
    /// The number of features that adjusted R² counts, if it is known.
    pub features: Option<usize>,
}

impl Scored<'_> {
    fn adjusted_r2(&self) -> f64 {
        let Some(features) = self.features else { return f64::NAN };
        let degrees_of_freedom = self.tests.saturating_sub(features).saturating_sub(1);
        if degrees_of_freedom == 0 {
            return f64::NAN;
        }
        let unexplained = 1.0 - statistics::r2(self.measured, self.predicted);
        1.0 - unexplained * (self.tests - 1) as f64 / degrees_of_freedom as f64
    }

    /// Says why the score in the column of that name is undefined.
    fn why_undefined(&self, score: &str, thresholds: &Thresholds) -> &'static str {
        let is_constant = |values: &[f64]| Scale::of(values).deviation == 0.0;
        let needs_threshold =
            PASSING_SCORES.iter().any(|passing| passing.name == score.trim_start_matches("baseline_"));
        match score {
            _ if self.measured.is_empty() => "no row has both values",
            "coverage" | "interval_width" => "too few groups for an interval",
            "rmse_std" => "there is one fold",
            "mape" | "mare" => "a measured value is zero",
            _ if needs_threshold && thresholds.of(self.target).is_none() => "this target has no threshold",
            "precision" => "no test is predicted to pass",
            "recall" | "f1" => "no test passes",
            "ratio_mean" | "ratio_cov" if !have_one_sign(self.measured, self.predicted) => {
                "the values reach zero, or differ in sign"
            }
            "ratio_cov" => "there is one row",
            "roc_auc" | "balanced_accuracy" => "all tests pass, or none",
            "training_rmse" | "training_mae" | "training_r2" => "the measured values do not vary",
            _ if is_constant(self.measured) => "the measured values do not vary",
            "adjusted_r2" if self.features.is_none() => "the number of features is not known",
            "adjusted_r2" => "too few rows for so many features",
            "pearson" => "the predictions do not vary",
            "power_r2" if is_constant(self.predicted) => "the predictions do not vary",
            "power_factor" | "power_exponent" | "power_r2" => "a value is not above zero",
            _ => "it is too large to be written",
        }
    }
}

/// Adds columns to a table that has a row for each of `rows`.
pub struct ScoreColumns<'a> {
    pub rows: Vec<Scored<'a>>,
    pub units: &'a TargetUnits,
}

impl ScoreColumns<'_> {
    /// Returns a score for each row, given the function that takes it of measured and predicted values.
    pub fn each(&self, score: impl Fn(&[f64], &[f64]) -> f64) -> Vec<f64> {
        self.rows.iter().map(|row| score(row.measured, row.predicted)).collect()
    }

    /// Adds each row's target, followed by its `rmse`, `mae` and `r2`.
    pub fn add_targets_and_main(&self, table: Table) -> Table {
        self.add_main(self.add_targets(table), "")
    }

    pub fn add_targets(&self, table: Table) -> Table {
        let targets: Vec<&Column> = self.rows.iter().map(|row| row.target).collect();
        self.units.with_targets(table, &targets)
    }

    /// Adds `rmse`, `mae` and `r2`, each with the prefix before its name.
    pub fn add_main(&self, table: Table, prefix: &str) -> Table {
        table
            .with(self.units.column(&format!("{prefix}rmse")), self.each(statistics::rmse))
            .with(self.units.column(&format!("{prefix}mae")), self.each(statistics::mae))
            .with(format!("{prefix}r2").as_str(), self.each(statistics::r2))
    }

    /// Adds all other scores, and last the reasons for those in the whole table that are empty.
    pub fn add_rest(&self, mut table: Table, thresholds: &Thresholds) -> Table {
        let squared_error = self.each(|measured, predicted| statistics::rmse(measured, predicted).powi(2));
        let relative_error = self.each(statistics::relative_error);
        let percentage_error: Vec<f64> = relative_error.iter().map(|error| 100.0 * error).collect();
        let laws: Vec<Option<PowerLaw>> =
            self.rows.iter().map(|row| PowerLaw::through(row.measured, row.predicted)).collect();
        table = table
            .with(self.units.column("bias"), self.each(statistics::bias))
            .with(self.units.squared_column("mse"), squared_error)
            .with("adjusted_r2", self.rows.iter().map(Scored::adjusted_r2).collect::<Vec<_>>())
            .with("pearson", self.each(statistics::pearson))
            .with("willmott", self.each(statistics::willmott))
            .with(Column::number("mape", Unit::parse("%")), percentage_error)
            .with("mare", relative_error)
            .with(
                "ratio_mean",
                self.each(|measured, predicted| statistics::mean(ratios(measured, predicted))),
            )
            .with(Column::number("ratio_cov", Unit::parse("%")), self.each(variation_of_ratios))
            .with("power_factor", or_empty(&laws, PowerLaw::factor))
            .with("power_exponent", or_empty(&laws, PowerLaw::exponent))
            .with("power_r2", or_empty(&laws, |law| law.r2));
        if thresholds.are_given() {
            let passing = self.passing(thresholds);
            for PassingScore { name, of, baseline } in PASSING_SCORES {
                let baselines = or_empty(&passing, |scores| baseline(scores.share_passed()));
                table = table
                    .with(name, or_empty(&passing, of))
                    .with(format!("baseline_{name}").as_str(), baselines);
            }
        }
        let reasons: Vec<Option<String>> =
            (0..self.rows.len()).map(|row| self.reasons_for_gaps(&table, row, thresholds)).collect();
        table.with(Column::text("undefined").in_role(ColumnRole::Reason), reasons)
    }

    fn passing(&self, thresholds: &Thresholds) -> Vec<Option<Passing>> {
        self.rows.iter().map(|row| thresholds.passing(row.target, row.measured, row.predicted)).collect()
    }

    /// Counts the tests of each target by whether they pass, and whether they were predicted to.
    pub fn confusion(&self, thresholds: &Thresholds) -> Table {
        if !thresholds.are_given() {
            return Table::new(0);
        }
        let mut tables = Vec::new();
        let of_target = |target: &str, counts: Table| {
            Table::new(counts.rows()).with("target", vec![target; counts.rows()]).beside(&counts)
        };
        for (row, passing) in self.rows.iter().zip(self.passing(thresholds)) {
            if let Some(Passing { counts, .. }) = passing {
                let counts = columns::confusion(&["fails", "passes"], |measured, predicted| {
                    counts[measured][predicted]
                });
                tables.push(of_target(&row.target.name, counts));
            }
        }
        let none = of_target("", columns::confusion(&[], |_, _| 0.0));
        Table::concat(none.batch().schema_ref(), &tables).unwrap_or(none)
    }

    /// Lists a row's empty scores by their reasons, as in `mape, mare: a measured value is zero`.
    fn reasons_for_gaps(&self, table: &Table, row: usize, thresholds: &Thresholds) -> Option<String> {
        let mut scores_by_reason: IndexMap<&str, Vec<String>> = IndexMap::new();
        for (column, cells) in table.columns() {
            if column.kind == ColumnKind::Number && cells.is_null(row) {
                let reason = self.rows[row].why_undefined(&column.name, thresholds);
                scores_by_reason.entry(reason).or_default().push(column.name);
            }
        }
        if scores_by_reason.is_empty() {
            return None;
        }
        let listed =
            scores_by_reason.iter().map(|(reason, scores)| format!("{}: {reason}", scores.join(", ")));
        Some(listed.collect::<Vec<_>>().join("; "))
    }
}

fn have_one_sign(measured: &[f64], predicted: &[f64]) -> bool {
    measured.iter().zip(predicted).all(|(measured, predicted)| measured * predicted > 0.0)
}

/// Ratios say nothing of a quantity that reaches zero, so they are then NaN.
fn ratios(measured: &[f64], predicted: &[f64]) -> Vec<f64> {
    if !have_one_sign(measured, predicted) {
        return vec![f64::NAN];
    }
    measured.iter().zip(predicted).map(|(measured, predicted)| measured / predicted).collect()
}

/// Returns the coefficient of variation of measured over predicted, in percent.
fn variation_of_ratios(measured: &[f64], predicted: &[f64]) -> f64 {
    let ratios = ratios(measured, predicted);
    100.0 * statistics::deviation(&ratios) / statistics::mean(ratios).abs()
}

/// Returns a number for each row that has a result, and NaN for the others.
fn or_empty<T>(results: &[Option<T>], number: impl Fn(&T) -> f64) -> Vec<f64> {
    results.iter().map(|result| result.as_ref().map_or(f64::NAN, &number)).collect()
}
