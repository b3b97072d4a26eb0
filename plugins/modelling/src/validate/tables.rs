//! The tables of a validation.

use pozzolan_sdk::prelude::*;

use super::Validate;
use super::outcome::Outcome;
use super::scheme::Splits;
use crate::scores::{self, Comparison, Scores, Units};
use crate::splits::HeldOut;

/// What the tables are made from. With no outcomes, they have only their columns.
pub struct Tables<'a> {
    pub settings: &'a Validate,
    pub outcomes: &'a [Outcome],
    pub splits: &'a Splits,
    /// For each row of the sample: its position in the dataset, and its group.
    pub rows: &'a [usize],
    pub groups: &'a [u32],
    pub features: usize,
    pub units: Units,
}

fn distinct_rows(held: &HeldOut) -> usize {
    held.rows.chunk_by(PartialEq::eq).count()
}

fn each(outcomes: &[Outcome], value: impl Fn(&Outcome) -> f64) -> Vec<f64> {
    outcomes.iter().map(value).collect()
}

impl Tables<'_> {
    pub fn all(&self) -> [Table; 5] {
        let training = self.compare(self.outcomes, |own| &own.training);
        let training = training
            .rest(training.main(training.targets(Table::new(self.outcomes.len())), ""), &self.settings.pass);
        [self.scores(), self.predictions(), self.folds(), training, Table::new(0)]
    }

    fn compare<'a>(&'a self, outcomes: &'a [Outcome], side: fn(&Outcome) -> &HeldOut) -> Scores<'a> {
        let comparison = |own: &'a Outcome| Comparison {
            target: &own.target,
            measured: &side(own).measured,
            predicted: &side(own).predicted,
            rows: distinct_rows(side(own)),
            features: Some(self.features),
        };
        Scores { rows: outcomes.iter().map(comparison).collect(), units: &self.units }
    }

    /// What both the whole and each fold have.
    fn with_scores(&self, table: Table, outcomes: &[Outcome]) -> Table {
        let scores = self.compare(outcomes, |own| &own.held);
        let table = scores
            .main(scores.targets(table), "")
            .with(self.units.column("baseline_rmse"), each(outcomes, Outcome::baseline_rmse));
        self.compare(outcomes, |own| &own.training)
            .main(table, "training_")
            .with(
                "coverage",
                each(outcomes, |own| {
                    own.over_intervals(|y, lower, upper| f64::from(lower <= y && y <= upper))
                }),
            )
            .with("rows", outcomes.iter().map(|own| distinct_rows(&own.held) as i64).collect::<Vec<_>>())
    }

    fn scores(&self) -> Table {
        let groups = |own: &Outcome| pozzolan_recipes::count(&own.held.groups(self.groups)) as i64;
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
        let table =
            self.with_scores(self.with_folds(Table::new(splits.len()), splits.into_iter()), &outcomes);
        self.compare(&outcomes, |own| &own.held).rest(table, &self.settings.pass)
    }
}
