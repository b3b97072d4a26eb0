//! `model.validate`: how well a learner predicts groups that it has not seen.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{IntoArray, names};

use crate::metrics;
use crate::roles::{self, Roles};
use crate::sample::{HeldOut, Sample, fold_count};

/// More folds than this are a mistaken column, and not a plan.
const MOST_FOLDS: usize = 1000;

/// Scores a learner by cross-validation, with each group of the dataset kept in one fold.
///
/// Each fold is predicted by a fit on the others, and the scores are taken over all those predictions together.
/// `r2` is 1 - SSE / SST, and `bias` the mean of predicted minus measured. `baseline_rmse` is the score of
/// predicting the mean of the other folds: a learner that does not beat it has learned nothing. Every learner
/// gets the same folds.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Validate {
    /// The number of folds, unless the dataset has a column of them.
    #[schemars(range(min = 2, max = 1000))]
    folds: usize,
}

impl Default for Validate {
    fn default() -> Self {
        Self { folds: 5 }
    }
}

impl Operator for Validate {
    const NAME: &str = "model.validate";
    const INPUTS: &[Port] = &[
        Port::table("data", "A dataset."),
        Port::learner("learner", "The learner, or a list to compare.").labelled(),
    ];
    const OUTPUTS: &[Port] = &[
        Port::table("scores", "The scores on held-out groups, a row for each learner and target.")
            .tagged(Tag::Scores),
        Port::table(
            "predictions",
            "Each row's measured value, and its prediction by a fit that had not seen its group.",
        ),
    ];
    const EXAMPLE: &str =
        "uses: model.validate\nin: { data: dataset, learner: [linear, boosting] }\nwith: { folds: 10 }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let (layout, roles) = Roles::plan(plan)?;
        let units = Units::of(&roles::columns(&layout, &roles.targets));
        Some(vec![
            scores(&[], &[], 0, &units).layout().into(),
            predictions(&[], &[], &[], &[], &units).layout().into(),
        ])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (sample, learner, host) =
            (Sample::new(&task.input("data")?)?, task.input::<Recipe>("learner")?, task.host);
        let (folds, labels) = self.split(&sample, task)?;
        let (count, done) = (fold_count(&folds), AtomicUsize::new(0));
        let by_fold = host.map(count, |fold| {
            let predicted = sample.predict_fold(&learner, &folds, fold, task)?;
            host.progress(done.fetch_add(1, Relaxed) + 1, count, "folds").map(|()| predicted)
        })?;
        let held_out = sample.gather(&folds, &by_fold)?;
        let baselines: Vec<f64> =
            held_out.iter().map(|held| metrics::rmse(&held.measured, &baseline(held, &folds))).collect();
        for (held, baseline) in held_out.iter().zip(&baselines) {
            if metrics::r2(&held.measured, &held.predicted).is_nan() {
                host.warn(format!("`{}` is the same in every row, so `r2` is undefined", held.target.name));
            } else if metrics::rmse(&held.measured, &held.predicted) >= *baseline {
                host.warn(format!("`{}` is predicted no better than by its mean", held.target.name));
            }
        }
        let units = Units::of(&sample.training.targets.layout().columns);
        let predictions = predictions(&held_out, &sample.rows, &sample.training.groups, &labels, &units);
        Ok(vec![scores(&held_out, &baselines, sample.groups(), &units).into(), predictions.into()])
    }
}

impl Validate {
    /// Each row's fold from 0, and what the user calls it.
    fn split(&self, sample: &Sample, task: &Task) -> Result<(Vec<usize>, Vec<f64>)> {
        let (groups, grouping) = (&sample.training.groups, &sample.roles.grouping);
        let rows = names::count(groups.len(), "row");
        let Some(column) = &sample.roles.folds else {
            if sample.groups() < 2 {
                let error = Error::new(format!(
                    "the data is one group of {rows} ({grouping}), so nothing can be held out"
                ));
                return Err(error.help("test more recipes, or give the dataset a `group_by`"));
            }
            let folds = pozzolan_recipes::deal(groups, self.folds, task.seed);
            task.host.note(format!(
                "{} folds of {rows} in {} groups ({grouping})",
                fold_count(&folds),
                sample.groups()
            ));
            let labels = folds.iter().map(|fold| *fold as f64 + 1.0).collect();
            return Ok((folds, labels));
        };
        if let Some(gap) = sample.table.texts(column)?.iter().position(Option::is_none) {
            bail!("row {} has no fold in `{column}`", sample.rows[gap] + 1);
        }
        let folds: Vec<usize> = pozzolan_recipes::by_columns(&sample.table.select([column])?)?
            .into_iter()
            .map(|f| f as usize)
            .collect();
        if !(2..=MOST_FOLDS).contains(&fold_count(&folds)) {
            bail!("`{column}` must have from 2 to {MOST_FOLDS} different values, not {}", fold_count(&folds));
        }
        task.host
            .note(format!("{} folds of {rows}, as the column `{column}` gives them", fold_count(&folds)));
        let mut first = HashMap::new();
        let split: Vec<u32> = groups
            .iter()
            .zip(&folds)
            .filter(|(group, fold)| first.entry(**group).or_insert(*fold) != fold)
            .map(|(g, _)| *g)
            .collect();
        if !split.is_empty() {
            let split = pozzolan_recipes::count(&split);
            task.host.warn(format!(
                "`{column}` splits {split} of the {} groups ({grouping}), which flatters the scores",
                sample.groups()
            ));
        }
        let labels = sample
            .table
            .numbers(column)
            .unwrap_or_else(|_| folds.iter().map(|fold| *fold as f64 + 1.0).collect());
        Ok((folds, labels))
    }
}

/// For each row, the mean of the other folds.
fn baseline(held: &HeldOut, folds: &[usize]) -> Vec<f64> {
    let mut own = vec![(0.0, 0.0); fold_count(folds)];
    for (&row, measured) in held.rows.iter().zip(&held.measured) {
        own[folds[row]] = (own[folds[row]].0 + measured, own[folds[row]].1 + 1.0);
    }
    let (sum, count) = (held.measured.iter().sum::<f64>(), held.measured.len() as f64);
    held.rows.iter().map(|&row| (sum - own[folds[row]].0) / (count - own[folds[row]].1)).collect()
}

/// Where the targets' units go.
enum Units {
    /// In the headings, since all targets have this one.
    Shared(Option<Unit>),
    /// In a column of their own.
    Mixed,
}

impl Units {
    fn of(targets: &[Column]) -> Self {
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

fn scores(held_out: &[HeldOut], baselines: &[f64], groups: usize, units: &Units) -> Table {
    let each = |score: fn(&[f64], &[f64]) -> f64| {
        held_out.iter().map(|h| score(&h.measured, &h.predicted)).collect::<Vec<_>>()
    };
    units
        .name(Table::new(held_out.len()), held_out.iter().map(|held| &held.target))
        .with(units.column("rmse"), each(metrics::rmse))
        .with(units.column("mae"), each(metrics::mae))
        .with("r2", each(metrics::r2))
        .with(units.column("bias"), each(metrics::bias))
        .with(units.column("baseline_rmse"), baselines.to_vec())
        .with("rows", held_out.iter().map(|held| held.rows.len() as i64).collect::<Vec<_>>())
        .with("groups", vec![groups as i64; held_out.len()])
}

fn predictions(held_out: &[HeldOut], rows: &[usize], groups: &[u32], folds: &[f64], units: &Units) -> Table {
    let all = || held_out.iter().flat_map(|held| held.rows.iter().map(move |&row| (held, row)));
    let joined = |values: fn(&HeldOut) -> &Vec<f64>| {
        held_out.iter().flat_map(values).copied().collect::<Vec<_>>().into_array()
    };
    let table = Table::new(all().count())
        .with("row", all().map(|(_, row)| rows[row] as i64 + 1).collect::<Vec<_>>())
        .with("group", all().map(|(_, row)| i64::from(groups[row])).collect::<Vec<_>>())
        .with("fold", all().map(|(_, row)| folds[row]).collect::<Vec<_>>());
    units
        .name(table, all().map(|(held, _)| &held.target))
        .with(units.column("measured"), joined(|held| &held.measured))
        .with(units.column("predicted"), joined(|held| &held.predicted))
}
