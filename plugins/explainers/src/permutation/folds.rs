//! Permutation importance must be measured on rows that the model has not seen, or it would rank what the
//! model has memorised. This file finds such rows, and fits the model's learner again if there are too few.

use pozzolan_contracts::DatasetColumns;
use pozzolan_sdk::offers::{Features, FittedBy};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{names, random};

use crate::chosen_outputs::Predictions;
use crate::explained_model::ExplainedModel;

/// The learner is fitted this many times, each without one part of the groups.
const FOLD_COUNT: usize = 5;

/// This holds some rows of the data, and the model that is to predict them.
pub struct Fold {
    pub rows: Vec<usize>,
    /// This is the learner's model, fitted without these rows. Where there is none, the explained model
    /// serves.
    refitted: Option<Model>,
}

impl Fold {
    /// Returns one fold of all the rows, which the explained model predicts whether it has seen them or not.
    pub fn of_all_rows(explained: &ExplainedModel) -> Self {
        Self { rows: (0..explained.rows.rows()).collect(), refitted: None }
    }

    /// Predicts rows of the explained model's inputs.
    pub fn predict(&self, explained: &ExplainedModel, rows: &Table) -> Result<Predictions> {
        let Some(refitted) = &self.refitted else { return explained.predict(rows) };
        let features = features_of(explained, rows)?;
        let mut predictions = explained.outputs.predict(refitted, &features, explained.host)?;

        // A shuffle can leave a derived feature undefined, such as a ratio to a mass of zero. The learner
        // would fill that in, so the explained model decides whether such a row has a prediction.
        let doubtful_rows = rows_with_gaps(&features);
        if !doubtful_rows.is_empty() {
            let by_explained_model = explained.predict(&rows.take(&doubtful_rows)?)?;
            for (output, of_doubtful_rows) in predictions.iter_mut().zip(by_explained_model) {
                for (&row, prediction) in doubtful_rows.iter().zip(of_doubtful_rows) {
                    if !prediction.is_finite() {
                        output[row] = f64::NAN;
                    }
                }
            }
        }
        Ok(predictions)
    }
}

/// Divides the rows of `data` into folds whose models have not seen them, as far as that can be done.
pub fn held_out(explained: &ExplainedModel, data: &Table) -> Result<Vec<Fold>> {
    let host = explained.host;
    let Some(tested) = &explained.tested else { return Ok(vec![Fold::of_all_rows(explained)]) };
    let is_seen = pozzolan_mixes::among(&explained.rows, tested)?;
    let unseen_rows: Vec<usize> = (0..data.rows()).filter(|&row| !is_seen[row]).collect();
    let seen_count = data.rows() - unseen_rows.len();
    let seen = names::count(seen_count, "row");
    if unseen_rows.len() >= seen_count {
        if seen_count > 0 {
            host.note(format!("left out {seen} that the model was fitted on"));
        }
        return Ok(vec![Fold { rows: unseen_rows, refitted: None }]);
    }

    let groups = groups_of_rows(&explained.rows, data)?;
    match explained.model.ask::<FittedBy>(&(), host)? {
        Some(learner) if pozzolan_mixes::count_groups(&groups) > 1 => {
            refit(&learner, explained, data, groups)
        }
        _ => {
            host.warn(format!("the model was fitted on {seen} of these, and cannot be fitted without them"));
            Ok(vec![Fold::of_all_rows(explained)])
        }
    }
}

/// Returns each row's group: the one that a dataset gives it, or else that of the rows with the same mix.
fn groups_of_rows(inputs: &Table, data: &Table) -> Result<Vec<u32>> {
    match data.layout().read_annotation::<DatasetColumns>()? {
        Some(dataset) => Ok(data.groups(&[dataset.group])?.numbers()),
        None => pozzolan_mixes::by_mix(&inputs.select(pozzolan_mixes::mix_columns(inputs)?)?),
    }
}

/// Deals the groups into folds, and fits the learner without each fold in turn.
fn refit(learner: &Recipe, explained: &ExplainedModel, data: &Table, groups: Vec<u32>) -> Result<Vec<Fold>> {
    let host = explained.host;
    let fold_of_row = pozzolan_mixes::deal(&groups, FOLD_COUNT, explained.seed);
    // There are fewer folds than were asked for if there are fewer groups.
    let fold_count = fold_of_row.iter().max().map_or(0, |last| last + 1);
    let training = Training {
        features: features_of(explained, &explained.rows)?,
        targets: data.conform(
            explained.class.as_ref().map_or(&explained.outputs.columns[..], std::slice::from_ref),
            host,
        )?,
        groups,
    };
    host.map(fold_count, |fold| {
        let (rows, mut other_rows): (Vec<usize>, Vec<usize>) =
            (0..fold_of_row.len()).partition(|&row| fold_of_row[row] == fold);
        if let Some(class) = &explained.class {
            let labels = training.targets.array(&class.name)?;
            other_rows.retain(|&row| labels.is_valid(row));
        }
        let seed = random::branch(explained.seed, fold as u64);
        let refitted = learner.fit(&training.take(&other_rows)?, seed, host)?.in_numbers(host)?;
        Ok(Fold { rows, refitted: Some(refitted) })
    })
}

/// Returns what the model's learner sees of these rows of inputs.
fn features_of(explained: &ExplainedModel, rows: &Table) -> Result<Table> {
    let features = explained.model.ask::<Features>(rows, explained.host)?;
    Ok(features.unwrap_or_else(|| rows.clone()))
}

fn rows_with_gaps(table: &Table) -> Vec<usize> {
    let gaps: Vec<_> = table.columns().filter_map(|(_, cells)| cells.logical_nulls()).collect();
    (0..table.rows()).filter(|&row| gaps.iter().any(|column| column.is_null(row))).collect()
}
