//! This file decides which rows each fit of `model.validate` is kept from, and tells the user.
//!
//! The splits depend only on the dataset, the settings and the seed, so every learner gets the same ones.

use std::collections::{HashMap, HashSet};

use pozzolan_mixes::strata;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Groups, names, random};

use crate::sample::Sample;
use crate::splits;

/// More fits than this are a mistake, and not a plan.
const MOST_SPLITS: usize = 1000;
/// A holdout that is stratified by numbers gets its share of each tenth of them.
const STRATA: usize = 10;

// A doc comment on these two types would become part of the reference page of `model.validate`.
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

/// The splits of a validation, over all its repeats.
#[derive(Default)]
pub struct Splits {
    /// For each split, the rows of the sample that are held out.
    pub held: Vec<Vec<usize>>,
    pub labels: Vec<SplitLabel>,
}

/// What the tables call a split.
#[derive(Clone, Copy)]
pub struct SplitLabel {
    /// The repeats count from 1.
    pub repeat: usize,
    /// The folds count from 1 too, unless the user's column gives them other numbers.
    pub fold: f64,
}

impl Splits {
    fn add_repeat(&mut self, repeat: usize, folds: Vec<Vec<usize>>) {
        self.labels.extend((1..=folds.len()).map(|fold| SplitLabel { repeat, fold: fold as f64 }));
        self.held.extend(folds);
    }
}

/// Adds the column `repeat` to a table that has a row for each of these labels.
pub fn with_repeats(table: Table, labels: &[SplitLabel]) -> Table {
    let repeats: Vec<i64> = labels.iter().map(|label| label.repeat as i64).collect();
    table.with(Column::number("repeat", None).in_role(ColumnRole::Label), repeats)
}

/// Adds both the columns `repeat` and `fold`.
pub fn with_labels(table: Table, labels: &[SplitLabel]) -> Table {
    with_folds(with_repeats(table, labels), labels)
}

/// Adds the column `fold` to a table that has a row for each of these labels.
pub fn with_folds(table: Table, labels: &[SplitLabel]) -> Table {
    let folds: Vec<f64> = labels.iter().map(|label| label.fold).collect();
    table.with(Column::number("fold", None).in_role(ColumnRole::Label), folds)
}

/// The settings of `model.validate` that make the splits.
pub struct Resampling<'a> {
    pub scheme: Scheme,
    pub folds: usize,
    pub test_share: f64,
    pub stratify: &'a Stratify,
    pub repeats: usize,
}

/// The column that a holdout is stratified by.
struct StratifyingColumn<'a> {
    table: &'a Table,
    name: &'a str,
}

impl Resampling<'_> {
    /// Returns the splits to score on, and tells the user of them.
    pub fn splits(&self, sample: &Sample, task: &Task) -> Result<Splits> {
        if self.scheme == Scheme::Folds
            && let Some(column) = &sample.columns.folds
        {
            return folds_from_column(sample, column, task.host);
        }
        if sample.group_count() < 2 {
            let rows = names::count(sample.rows.len(), "row");
            let grouping = &sample.columns.grouping;
            let message = format!("the data is one group of {rows} ({grouping}), so nothing can be held out");
            return Err(Error::new(message).help("test more recipes, or give the dataset a `group_by`"));
        }
        let splits = self.draw(sample, &sample.training, task.seed)?;
        let description = self.describe(&splits, sample);
        task.host.method(format!("The scores of {{learner}} are for held-out groups, with {description}."));
        task.host.note(description);
        if let Some(source) = &sample.columns.source {
            task.host.finding(format!(
                "The scores are for a paper, lab or plant that the model has not seen: each `{source}` was \
                 held out whole."
            ));
        }
        Ok(splits)
    }

    /// Draws splits of a sample that keep the groups of `data` whole.
    pub fn draw(&self, sample: &Sample, data: &Training, seed: u64) -> Result<Splits> {
        let groups = &data.groups;
        let mut splits = Splits::default();
        for repeat in 0..self.repeats {
            let seed = if repeat == 0 { seed } else { random::branch(seed, repeat as u64) };
            let folds = match self.scheme {
                Scheme::Folds => splits::grouped_folds(data, self.folds, seed)?,
                Scheme::LeaveOneGroupOut => splits::rows_by_fold(&pozzolan_mixes::deal(
                    groups,
                    pozzolan_mixes::count_groups(groups),
                    seed,
                )),
                Scheme::Holdout => vec![self.holdout(sample, groups, seed)?],
            };
            splits.add_repeat(repeat + 1, folds);
            if splits.held.len() > MOST_SPLITS {
                let error = Error::new(format!("that would take more than {MOST_SPLITS} fits"));
                return Err(error.help("use fewer folds or repeats"));
            }
        }
        Ok(splits)
    }

    fn holdout(&self, sample: &Sample, groups: &[u32], seed: u64) -> Result<Vec<usize>> {
        let is_held = match self.stratifying_column(sample) {
            Some(column) => column.hold_out(groups, self.test_share, seed)?,
            None => pozzolan_mixes::hold_out(groups, self.test_share, seed),
        };
        Ok((0..groups.len()).filter(|&row| is_held[row]).collect())
    }

    fn stratifying_column<'a>(&'a self, sample: &'a Sample) -> Option<StratifyingColumn<'a>> {
        match self.stratify {
            Stratify::Target(false) if sample.target_kind != TargetKind::Class => None,
            Stratify::Target(_) => {
                Some(StratifyingColumn { table: &sample.training.targets, name: &sample.columns.targets[0] })
            }
            Stratify::Column(name) => Some(StratifyingColumn { table: &sample.table, name }),
        }
    }

    /// Puts the splits in words, as in `5 folds of 90 rows in 30 groups (…)`.
    fn describe(&self, splits: &Splits, sample: &Sample) -> String {
        let mut description = match self.scheme {
            Scheme::Holdout => format!("{} held out", splits.held[0].len()),
            Scheme::Folds | Scheme::LeaveOneGroupOut => format!("{} folds", splits.held.len() / self.repeats),
        };
        let rows = names::count(sample.rows.len(), "row");
        description +=
            &format!(" of {rows} in {} groups ({})", sample.group_count(), sample.columns.grouping);
        if let Some(column) = self.stratifying_column(sample)
            && self.scheme != Scheme::LeaveOneGroupOut
        {
            description += &format!(", stratified by `{}`", column.name);
        }
        if self.repeats > 1 {
            description += &format!(", {} times over", self.repeats);
        }
        description
    }
}

impl StratifyingColumn<'_> {
    /// Marks the rows of a holdout of whole groups that gets its share of each stratum.
    fn hold_out(&self, groups: &[u32], share: f64, seed: u64) -> Result<Vec<bool>> {
        let groups = Groups::of(groups);
        let mut random = random::seeded(seed);
        let sizes: Vec<usize> = groups.rows().iter().map(Vec::len).collect();
        let strata = strata::by_column(self.table, self.name, &groups, STRATA, &mut random)?;
        let side_of_group = strata::deal(strata, &sizes, &[1.0 - share, share], &mut random);
        Ok(groups.of_row.iter().map(|&group| side_of_group[group] == 1).collect())
    }
}

/// Returns the folds that a column of the dataset gives, and tells the user of them.
fn folds_from_column(sample: &Sample, column: &str, host: Host) -> Result<Splits> {
    if let Some(gap) = sample.table.texts(column)?.iter().position(Option::is_none) {
        bail!("row {} has no fold in `{column}`", sample.rows[gap] + 1);
    }
    let fold_of_row = sample.table.groups(&[column])?.of_row;
    let mut splits = Splits::default();
    splits.add_repeat(1, splits::rows_by_fold(&fold_of_row));
    let count = splits.held.len();
    if !(2..=MOST_SPLITS).contains(&count) {
        bail!("`{column}` must have from 2 to {MOST_SPLITS} different values, not {count}");
    }
    if let Ok(numbers) = sample.table.numbers(column) {
        for (label, rows) in splits.labels.iter_mut().zip(&splits.held) {
            label.fold = numbers[rows[0]];
        }
    }

    let rows = names::count(fold_of_row.len(), "row");
    let description = format!("{count} folds of {rows}, as the column `{column}` gives them");
    host.method(format!("The scores of {{learner}} are for held-out rows, with {description}."));
    host.note(description);
    let parted = count_parted_groups(&sample.training.groups, &fold_of_row);
    if parted > 0 {
        host.warn(format!(
            "`{column}` splits {parted} of the {} groups ({}), which flatters the scores",
            sample.group_count(),
            sample.columns.grouping
        ));
    }
    Ok(splits)
}

/// Counts the groups that have rows in more than one fold.
fn count_parted_groups(group_of_row: &[u32], fold_of_row: &[usize]) -> usize {
    let mut first_fold_of_group = HashMap::new();
    let mut parted = HashSet::new();
    for (&group, &fold) in group_of_row.iter().zip(fold_of_row) {
        if *first_fold_of_group.entry(group).or_insert(fold) != fold {
            parted.insert(group);
        }
    }
    parted.len()
}
