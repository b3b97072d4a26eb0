//! This module fits, validates, scores and tunes for a target that is a mask, which marks the cracks in a
//! photo.

mod overlaps;
mod scores;

use pozzolan_contracts::DatasetColumns;
use pozzolan_sdk::Place;
use pozzolan_sdk::prelude::*;

use self::overlaps::Overlaps;
use super::interface::{
    Fitted, Loss, MaskWeights, ScoreTables, ScoringSettings, Target, ValidationSettings, ValidationTables,
};
use super::photos::{self, MOST_TRAINING_ROWS_SCORED};
use super::scored_columns::ScoredColumns;
use crate::resampling::{self, SplitLabel, Splits};
use crate::sample::{PlannedDataset, Sample};
use crate::seen_photos;
use crate::splits::CrossFit;

pub struct Masks;

impl Target for Masks {
    fn signature(&self, layout: &Layout, columns: &DatasetColumns) -> Option<Signature> {
        Some(photos::signature(layout, columns, Vec::new()))
    }

    fn fit(&self, learner: &Recipe, sample: &Sample, _coverage: f64, task: &Task) -> Result<Fitted> {
        photos::fit(learner, sample, Vec::new(), task)
    }

    fn plan_validation(
        &self,
        dataset: &PlannedDataset,
        _: &ValidationSettings,
        _: &mut Plan,
    ) -> Option<ValidationTables> {
        let target = &dataset.columns.targets[0];
        Some(validation_tables(target, &[], &Overlaps::none(target), &[], &[]))
    }

    fn validate(
        &self,
        fits: CrossFit,
        splits: &Splits,
        sample: &Sample,
        _: &ValidationSettings,
    ) -> Result<ValidationTables> {
        let host = fits.task.host;
        let target = &sample.columns.targets[0];
        let data = fits.data.features.clone().beside(&fits.data.targets);
        let by_split = fits.run(|split, model| {
            let seen = fits.some_training_rows(split, MOST_TRAINING_ROWS_SCORED);
            let held_out = Overlaps::of_model(model, &data, target, &fits.splits[split], host)?;
            Ok((held_out, Overlaps::of_model(model, &data, target, &seen, host)?))
        })?;
        let (held_out, seen): (Vec<_>, Vec<_>) = by_split.into_iter().unzip();
        Overlaps::pooled(target, &held_out).tell_user(host);
        Ok(validation_tables(
            target,
            &held_out,
            &Overlaps::pooled(target, &seen),
            &splits.labels,
            &sample.rows,
        ))
    }

    fn plan_scoring(
        &self,
        data: &Layout,
        model: Option<&Signature>,
        settings: &ScoringSettings,
        plan: &mut Plan,
    ) -> Option<ScoreTables> {
        let columns = plan.check(Place::port("data"), ScoredColumns::find(data, model, settings))?;
        Some(score_tables(&Overlaps::none(&columns.target)))
    }

    fn score(
        &self,
        data: &Table,
        model: Option<&Model>,
        settings: &ScoringSettings,
        task: &Task,
    ) -> Result<ScoreTables> {
        let ScoredColumns { target, measured, predicted } =
            ScoredColumns::find(&data.layout(), model.map(|model| &model.signature), settings)?;
        let all_rows: Vec<usize> = (0..data.rows()).collect();
        let overlaps = match model {
            Some(model) => Overlaps::of_model(model, data, &measured, &all_rows, task.host)?,
            None => Overlaps::of_columns(&target, data, &measured, &predicted, task.host)?,
        };
        if overlaps.rows.is_empty() {
            bail!("no row has both a measured value and a prediction");
        }
        if let Some(model) = model {
            seen_photos::warn(model, data, task.host)?;
        }
        overlaps.tell_user(task.host);
        Ok(score_tables(&overlaps))
    }

    fn tuning_metric(&self) -> &'static str {
        "tuning error"
    }

    fn tuning_loss(&self, fits: CrossFit, weights: MaskWeights) -> Result<Loss> {
        let target = fits.data.targets.layout().columns.remove(0).name;
        let data = fits.data.features.clone().beside(&fits.data.targets);
        let held_out = fits.run(|split, model| {
            Overlaps::of_model(model, &data, &target, &fits.splits[split], fits.task.host)
        })?;
        let total = scores::loss(&Overlaps::pooled(&target, &held_out).each, weights);
        Ok(Loss { total, by_target: vec![total] })
    }
}

/// `held_out` has the rows of each split, and `labels` its label. `dataset_rows` leads from the sample's rows
/// to those of the dataset.
fn validation_tables(
    target: &str,
    held_out: &[Overlaps],
    seen: &Overlaps,
    labels: &[SplitLabel],
    dataset_rows: &[usize],
) -> ValidationTables {
    let mut label_of_row = Vec::new();
    for (split, label) in held_out.iter().zip(labels) {
        label_of_row.extend(std::iter::repeat_n(*label, split.rows.len()));
    }
    let pooled = Overlaps::pooled(target, held_out);
    ValidationTables {
        scores: pooled.scores(),
        predictions: resampling::with_labels(pooled.predictions(|row| dataset_rows[row]), &label_of_row),
        folds: Overlaps::with_scores(
            resampling::with_labels(Table::new(labels.len()), labels),
            target,
            held_out,
        ),
        training: seen.scores(),
        confusion: pooled.confusion(),
        by_age: Table::new(0),
    }
}

fn score_tables(overlaps: &Overlaps) -> ScoreTables {
    ScoreTables {
        scores: overlaps.scores(),
        predictions: overlaps.predictions(|row| row),
        confusion: overlaps.confusion(),
    }
}
