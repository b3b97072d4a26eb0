//! The tables of a validation.

use pozzolan_sdk::prelude::*;

use super::outcome::Outcome;
use super::scheme::Splits;
use crate::metrics;

/// Where the targets' units go.
pub enum Units {
    /// In the headings, since all targets have this one.
    Shared(Option<Unit>),
    /// In a column of their own.
    Mixed,
}

impl Units {
    pub fn of(targets: &[Column]) -> Self {
        let first = targets.first().and_then(|target| target.unit.clone());
        if targets.iter().all(|target| target.unit == first) { Self::Shared(first) } else { Self::Mixed }
    }

    fn column(&self, name: &str) -> Column {
        Column::number(name, if let Self::Shared(unit) = self { unit.clone() } else { None })
    }

    /// Adds the name of each row's target, and its unit if that is not in the headings.
    fn name<'a>(&self, table: Table, targets: impl Iterator<Item = &'a Column> + Clone) -> Table {
        let table =
            table.with("target", targets.clone().map(|target| target.name.as_str()).collect::<Vec<_>>());
        match self {
            Self::Shared(_) => table,
            Self::Mixed => table.with(
                "unit",
                targets.map(|target| target.unit.as_ref().map(Unit::to_string)).collect::<Vec<_>>(),
            ),
        }
    }
}

/// What the tables are made from. With no outcomes, they have only their columns.
pub struct Tables<'a> {
    pub outcomes: &'a [Outcome],
    pub splits: &'a Splits,
    /// For each row of the sample: its position in the dataset, and its group.
    pub rows: &'a [usize],
    pub groups: &'a [u32],
    pub units: Units,
    pub has_repeats: bool,
    pub has_random: bool,
}

impl Tables<'_> {
    pub fn all(&self) -> [Table; 3] {
        [self.scores(), self.predictions(), self.folds()]
    }

    fn with_scores(&self, table: Table, outcomes: &[&Outcome]) -> Table {
        let each =
            |value: &dyn Fn(&Outcome) -> f64| outcomes.iter().map(|own| value(own)).collect::<Vec<_>>();
        let score =
            |score: fn(&[f64], &[f64]) -> f64| each(&|own| score(&own.held.measured, &own.held.predicted));
        let units = &self.units;
        units
            .name(table, outcomes.iter().map(|own| &own.target))
            .with(units.column("rmse"), score(metrics::rmse))
            .with(units.column("mae"), score(metrics::mae))
            .with("r2", score(metrics::r2))
            .with(units.column("bias"), score(metrics::bias))
            .with(units.column("baseline_rmse"), each(&Outcome::baseline_rmse))
            .with(
                "coverage",
                each(&|own| own.over_intervals(|y, lower, upper| f64::from(lower <= y && y <= upper))),
            )
    }

    fn scores(&self) -> Table {
        let each = |value: &dyn Fn(&Outcome) -> f64| self.outcomes.iter().map(value).collect::<Vec<_>>();
        let mut table = self
            .with_scores(Table::new(self.outcomes.len()), &Vec::from_iter(self.outcomes))
            .with(
                self.units.column("interval_width"),
                each(&|own| own.over_intervals(|_, lower, upper| upper - lower)),
            )
            .with(self.units.column("rmse_std"), each(&Outcome::spread));
        if self.has_random {
            let score = |score: fn(&[f64], &[f64]) -> f64| {
                each(&|own| {
                    own.random.as_ref().map_or(f64::NAN, |held| score(&held.measured, &held.predicted))
                })
            };
            table = table
                .with(self.units.column("random_rmse"), score(metrics::rmse))
                .with("random_r2", score(metrics::r2));
        }
        let count = |count: &dyn Fn(&Outcome) -> usize| {
            self.outcomes.iter().map(|own| count(own) as i64).collect::<Vec<_>>()
        };
        table
            .with("rows", count(&|own| own.held.rows.chunk_by(PartialEq::eq).count()))
            .with("groups", count(&|own| pozzolan_recipes::count(&own.held.groups(self.groups))))
    }

    fn with_folds(&self, mut table: Table, splits: impl Iterator<Item = usize> + Clone) -> Table {
        let labels = splits.map(|split| self.splits.labels[split]);
        if self.has_repeats {
            table = table.with("repeat", labels.clone().map(|(repeat, _)| repeat as i64).collect::<Vec<_>>());
        }
        table.with("fold", labels.map(|(_, fold)| fold).collect::<Vec<_>>())
    }

    fn predictions(&self) -> Table {
        let all = || self.outcomes.iter().flat_map(|own| (0..own.ends.len()).map(move |i| (own, i)));
        let each =
            |value: fn(&Outcome, usize) -> f64| all().map(|(own, i)| value(own, i)).collect::<Vec<_>>();
        let rows = || all().map(|(own, i)| own.held.rows[i]);
        let table = Table::new(all().count())
            .with("row", rows().map(|row| self.rows[row] as i64 + 1).collect::<Vec<_>>())
            .with("group", rows().map(|row| i64::from(self.groups[row])).collect::<Vec<_>>());
        self.units
            .name(
                self.with_folds(table, all().map(|(own, i)| own.held.splits[i])),
                all().map(|(own, _)| &own.target),
            )
            .with(self.units.column("measured"), each(|own, i| own.held.measured[i]))
            .with(self.units.column("predicted"), each(|own, i| own.held.predicted[i]))
            .with(self.units.column("lower"), each(|own, i| own.ends[i].0))
            .with(self.units.column("upper"), each(|own, i| own.ends[i].1))
    }

    fn folds(&self) -> Table {
        let (splits, outcomes): (Vec<usize>, Vec<Outcome>) =
            self.outcomes.iter().flat_map(Outcome::by_split).unzip();
        self.with_scores(
            self.with_folds(Table::new(splits.len()), splits.into_iter()),
            &Vec::from_iter(&outcomes),
        )
        .with("rows", outcomes.iter().map(|own| own.ends.len() as i64).collect::<Vec<_>>())
    }
}
