//! The tables of a validation.

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use super::Validate;
use super::ages::Ages;
use super::outcome::Outcome;
use super::scheme::Splits;
use crate::scores::{self, Comparison, Scores, Units};
use crate::splits::HeldOut;
use pozzolan_contracts::dataset::DatasetColumns;

/// What the tables are made from. With no outcomes, they have only their columns.
pub struct Tables<'a> {
    pub settings: &'a Validate,
    pub outcomes: &'a [Outcome],
    pub splits: &'a Splits,
    pub roles: &'a DatasetColumns,
    /// The rows of the sample, with all the dataset's columns.
    pub sample: &'a Table,
    /// For each row of the sample: its position in the dataset, and its group.
    pub rows: &'a [usize],
    pub groups: &'a [u32],
    pub ages: &'a Ages,
    pub units: Units,
}

/// The columns of `predictions` itself, and those by which charts tell its rows apart. A column of the dataset with
/// one of these names gets `_input` after it.
const RESERVED: [&str; 13] = [
    "row",
    "group",
    "repeat",
    "fold",
    "target",
    "unit",
    "measured",
    "predicted",
    "lower",
    "upper",
    "learner",
    "output",
    "output_unit",
];

fn distinct_rows(held: &HeldOut) -> usize {
    held.rows.chunk_by(PartialEq::eq).count()
}

fn each(outcomes: &[Outcome], value: impl Fn(&Outcome) -> f64) -> Vec<f64> {
    outcomes.iter().map(value).collect()
}

impl Tables<'_> {
    pub fn all(&self) -> Result<[Table; 6]> {
        let training = self.compare(self.outcomes, |outcome| &outcome.training);
        let training = training
            .rest(training.main(training.targets(Table::new(self.outcomes.len())), ""), &self.settings.pass);
        Ok([self.scores(), self.predictions()?, self.folds(), training, Table::new(0), self.by_age()])
    }

    fn age(&self) -> Option<Column> {
        self.roles.age(&self.sample.layout()).cloned()
    }

    fn compare<'a>(&'a self, outcomes: &'a [Outcome], side: fn(&Outcome) -> &HeldOut) -> Scores<'a> {
        let comparison = |own: &'a Outcome| Comparison {
            target: &own.target,
            measured: &side(own).measured,
            predicted: &side(own).predicted,
            rows: distinct_rows(side(own)),
            features: Some(self.roles.features.len()),
        };
        Scores { rows: outcomes.iter().map(comparison).collect(), units: &self.units }
    }

    /// What both the whole and each fold have.
    fn with_scores(&self, table: Table, outcomes: &[Outcome]) -> Table {
        let scores = self.compare(outcomes, |own| &own.held);
        let mut table = scores
            .main(scores.targets(table), "")
            .with(self.units.column("baseline_rmse"), each(outcomes, Outcome::baseline_rmse));
        if self.age().is_some() {
            table = table
                .with(self.units.column("age_baseline_rmse"), each(outcomes, Outcome::age_baseline_rmse));
        }
        self.compare(outcomes, |own| &own.training)
            .main(table, "training_")
            .with("coverage", each(outcomes, Outcome::coverage))
            .with("rows", outcomes.iter().map(|own| distinct_rows(&own.held) as i64).collect::<Vec<_>>())
    }

    fn scores(&self) -> Table {
        let groups = |own: &Outcome| pozzolan_mixes::count(&own.held.groups(self.groups)) as i64;
        let width = |own: &Outcome| own.over_intervals(|_, lower, upper| upper - lower);
        let mut table = self
            .with_scores(Table::new(self.outcomes.len()), self.outcomes)
            .with("groups", self.outcomes.iter().map(groups).collect::<Vec<_>>())
            .with(self.units.column("interval_width"), each(self.outcomes, width))
            .with(self.units.column("rmse_std"), each(self.outcomes, Outcome::spread));
        if self.settings.random_split {
            table = self.compare(self.outcomes, |own| &own.random).main(table, "random_");
        }
        scores::with_headline(
            self.compare(self.outcomes, |own| &own.held).rest(table, &self.settings.pass),
            true,
        )
    }

    fn with_folds(&self, mut table: Table, splits: impl Iterator<Item = usize> + Clone) -> Table {
        let labels = splits.map(|split| self.splits.labels[split]);
        if self.settings.repeats > 1 {
            table = table.with("repeat", labels.clone().map(|(repeat, _)| repeat as i64).collect::<Vec<_>>());
        }
        table.with("fold", labels.map(|(_, fold)| fold).collect::<Vec<_>>())
    }

    fn predictions(&self) -> Result<Table> {
        let mut entries: Vec<(&Outcome, usize)> = Vec::new();
        for outcome in self.outcomes {
            let mut order: Vec<usize> = (0..outcome.ends.len()).collect();
            order.sort_by_key(|&entry| self.rows[outcome.held.rows[entry]]);
            entries.extend(order.into_iter().map(|entry| (outcome, entry)));
        }
        let each = |value: fn(&Outcome, usize) -> f64| -> Vec<f64> {
            entries.iter().map(|&(outcome, entry)| value(outcome, entry)).collect()
        };
        let rows: Vec<usize> = entries.iter().map(|&(outcome, entry)| outcome.held.rows[entry]).collect();
        let table = Table::new(rows.len())
            .with("row", rows.iter().map(|&row| self.rows[row] as i64 + 1).collect::<Vec<_>>())
            .with("group", rows.iter().map(|&row| i64::from(self.groups[row])).collect::<Vec<_>>());
        let table =
            self.with_folds(table, entries.iter().map(|&(outcome, entry)| outcome.held.splits[entry]));
        let table = self
            .units
            .name(table, entries.iter().map(|(outcome, _)| &outcome.target))
            .with(self.units.column("measured"), each(|outcome, entry| outcome.held.measured[entry]))
            .with(self.units.column("predicted"), each(|outcome, entry| outcome.held.predicted[entry]))
            .with(self.units.column("lower"), each(|outcome, entry| outcome.ends[entry].0))
            .with(self.units.column("upper"), each(|outcome, entry| outcome.ends[entry].1));
        Ok(table.beside(&self.inputs_and_labels()?.take(&rows)?))
    }

    /// The sample's columns that describe or label a row, under names that `predictions` has free.
    fn inputs_and_labels(&self) -> Result<Table> {
        let DatasetColumns { targets, group, folds, order, .. } = self.roles;
        let mut carried = Table::new(self.sample.rows());
        for (column, values) in self.sample.columns() {
            let name = &column.name;
            // A dataset that is made from another has that one's `group` too.
            let is_group =
                name == group || name.trim_end_matches('_') == "group" && column.kind == ColumnKind::Number;
            let is_bookkeeping = is_group || [folds, order].into_iter().flatten().any(|other| other == name);
            if is_bookkeeping
                || targets.contains(name)
                || matches!(column.kind, ColumnKind::Image | ColumnKind::Other)
            {
                continue;
            }
            let is_reserved = RESERVED.iter().any(|reserved| names::fold(reserved) == names::fold(name));
            let column = if is_reserved { column.renamed(format!("{name}_input")) } else { column };
            carried = carried.with(column, values.clone());
        }
        Ok(carried)
    }

    fn by_age(&self) -> Table {
        let Some(age) = self.age() else { return Table::new(0) };
        let (ages, outcomes): (Vec<f64>, Vec<Outcome>) =
            self.outcomes.iter().flat_map(|outcome| outcome.by_age(self.ages)).unzip();
        let scores = self.compare(&outcomes, |outcome| &outcome.held);
        let bias = |outcome: &Outcome| {
            pozzolan_sdk::statistics::bias(&outcome.held.measured, &outcome.held.predicted)
        };
        scores
            .main(scores.targets(Table::new(ages.len())).with(Column::number("age", age.unit), ages), "")
            .with(self.units.column("baseline_rmse"), each(&outcomes, Outcome::age_baseline_rmse))
            .with(self.units.column("bias"), each(&outcomes, bias))
            .with("coverage", each(&outcomes, Outcome::coverage))
            .with(
                "rows",
                outcomes.iter().map(|outcome| distinct_rows(&outcome.held) as i64).collect::<Vec<_>>(),
            )
    }

    fn folds(&self) -> Table {
        let (splits, outcomes): (Vec<usize>, Vec<Outcome>) =
            self.outcomes.iter().flat_map(Outcome::by_split).unzip();
        let table =
            self.with_scores(self.with_folds(Table::new(splits.len()), splits.into_iter()), &outcomes);
        self.compare(&outcomes, |own| &own.held).rest(table, &self.settings.pass)
    }
}
