//! Which rows each of a validation's fits is kept from.

use std::collections::HashMap;

use pozzolan_mixes::strata;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Groups, names, random};

use super::Validate;
use crate::sample::Sample;
use crate::splits;

/// More fits than this are a mistake, and not a plan.
const MOST_SPLITS: usize = 1000;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scheme {
    /// Each of `folds` is predicted from the others.
    Folds,
    /// One part, of about `test_share`, is predicted from the rest.
    Holdout,
    /// Each group is predicted from all the others. That is a fit for each, up to 1,000.
    LeaveOneGroupOut,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Stratify {
    Target(bool),
    Column(ColumnName),
}

#[derive(Default)]
pub struct Splits {
    pub held: Vec<Vec<usize>>,
    /// For each split: its repeat, from 1, and what the user calls its fold.
    pub labels: Vec<(usize, f64)>,
}

impl Splits {
    fn add(&mut self, repeat: usize, folds: Vec<Vec<usize>>) {
        self.labels.extend((1..=folds.len()).map(|fold| (repeat, fold as f64)));
        self.held.extend(folds);
    }
}

impl Validate {
    /// The column that a holdout is stratified by, as the sample has it.
    fn strata<'a>(&'a self, sample: &'a Sample) -> Option<(&'a Table, &'a str)> {
        match &self.stratify {
            Stratify::Target(is_wanted) => {
                is_wanted.then(|| (&sample.training.targets, sample.roles.targets[0].as_str()))
            }
            Stratify::Column(name) => Some((&sample.table, name)),
        }
    }

    /// The splits of a sample that keep these groups whole.
    pub(super) fn dealt(&self, sample: &Sample, groups: &[u32], seed: u64) -> Result<Splits> {
        let (count, mut splits) = (pozzolan_mixes::count(groups), Splits::default());
        for repeat in 0..self.repeats {
            let seed = if repeat == 0 { seed } else { random::branch(seed, repeat as u64) };
            let folds = match (self.scheme, self.strata(sample)) {
                (Scheme::Folds, _) => splits::grouped(groups, self.folds, seed),
                (Scheme::LeaveOneGroupOut, _) => splits::grouped(groups, count, seed),
                (Scheme::Holdout, Some(column)) => vec![stratified(groups, column, self.test_share, seed)?],
                (Scheme::Holdout, None) => {
                    let is_held = pozzolan_mixes::hold_out(groups, self.test_share, seed);
                    vec![(0..groups.len()).filter(|&row| is_held[row]).collect()]
                }
            };
            splits.add(repeat + 1, folds);
            if splits.held.len() > MOST_SPLITS {
                return Err(Error::new(format!("that would take more than {MOST_SPLITS} fits"))
                    .help("use fewer folds or repeats"));
            }
        }
        Ok(splits)
    }

    /// The splits to score on, of which the user is told.
    pub(super) fn splits(&self, sample: &Sample, task: &Task) -> Result<Splits> {
        let (groups, grouping) = (&sample.training.groups, &sample.roles.grouping);
        let rows = names::count(groups.len(), "row");
        if let Some(column) = sample.roles.folds.as_ref().filter(|_| self.scheme == Scheme::Folds) {
            return given(sample, column, task.host);
        }
        if sample.groups() < 2 {
            let error = Error::new(format!(
                "the data is one group of {rows} ({grouping}), so nothing can be held out"
            ));
            return Err(error.help("test more recipes, or give the dataset a `group_by`"));
        }
        let splits = self.dealt(sample, groups, task.seed)?;
        let strata =
            self.strata(sample).map_or(String::new(), |(_, name)| format!(", stratified by `{name}`"));
        let what = match self.scheme {
            Scheme::Holdout => format!("{} held out", splits.held[0].len()),
            _ => format!("{} folds", splits.held.len() / self.repeats),
        };
        let times = if self.repeats > 1 { format!(", {} times over", self.repeats) } else { String::new() };
        let what = format!("{what} of {rows} in {} groups ({grouping}){strata}{times}", sample.groups());
        task.host.method(format!("The scores of {{learner}} are for held-out groups, with {what}."));
        task.host.note(what);
        if let Some(source) = &sample.roles.source {
            task.host.finding(format!(
                "The scores are for a paper, lab or plant that the model has not seen: each `{source}` was held out whole."
            ));
        }
        Ok(splits)
    }
}

/// The rows of a holdout that gets its share of each stratum of a column.
fn stratified(groups: &[u32], (table, name): (&Table, &str), share: f64, seed: u64) -> Result<Vec<usize>> {
    let (groups, mut random) = (Groups::of(groups), random::seeded(seed));
    let sizes: Vec<usize> = groups.rows().iter().map(Vec::len).collect();
    let strata = strata::by_column(table, name, &groups, 10, &mut random)?;
    let sides = strata::deal(strata, &sizes, &[1.0 - share, share], &mut random);
    Ok((0..table.rows()).filter(|&row| sides[groups.of_row[row]] == 1).collect())
}

/// The folds in a column of the dataset.
fn given(sample: &Sample, column: &str, host: Host) -> Result<Splits> {
    if let Some(gap) = sample.table.texts(column)?.iter().position(Option::is_none) {
        bail!("row {} has no fold in `{column}`", sample.rows[gap] + 1);
    }
    let folds = sample.table.groups(&[column])?.of_row;
    let mut splits = Splits::default();
    splits.add(1, splits::rows_by_fold(&folds));
    let count = splits.held.len();
    if !(2..=MOST_SPLITS).contains(&count) {
        bail!("`{column}` must have from 2 to {MOST_SPLITS} different values, not {count}");
    }
    let what =
        format!("{count} folds of {}, as the column `{column}` gives them", names::count(folds.len(), "row"));
    host.method(format!("The scores of {{learner}} are for held-out rows, with {what}."));
    host.note(what);
    let (mut first, groups) = (HashMap::new(), sample.training.groups.iter().zip(&folds));
    let split: Vec<u32> = groups
        .filter(|(group, fold)| first.entry(**group).or_insert(*fold) != fold)
        .map(|(g, _)| *g)
        .collect();
    if !split.is_empty() {
        let (split, grouping) = (pozzolan_mixes::count(&split), &sample.roles.grouping);
        host.warn(format!(
            "`{column}` splits {split} of the {} groups ({grouping}), which flatters the scores",
            sample.groups()
        ));
    }
    if let Ok(numbers) = sample.table.numbers(column) {
        splits.labels = splits.held.iter().map(|rows| (1, numbers[rows[0]])).collect();
    }
    Ok(splits)
}
