//! This module fits, validates, scores and tunes for a target that is a class.
//!
//! All of that starts from held-out `predictions`. A `pooling` calibrates their probabilities, and the
//! `scores` are taken over those. The classes of photos are not calibrated.

pub mod pooling;
pub mod predictions;
mod scores;
mod scoring;

use pozzolan_contracts::{DatasetColumns, dataset};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, Value};

use self::predictions::Predictions;
use self::scores::Scores;
use super::columns::{self, PREDICTED};
use super::interface::{
    Fitted, Loss, MaskWeights, ScoreTables, ScoringSettings, Target, ValidationSettings, ValidationTables,
};
use super::photos;
use super::row_labels::inputs_and_labels;
use super::scored_columns::ScoredColumns;
use crate::resampling::{self, SplitLabel, Splits};
use crate::sample::{PlannedDataset, Sample, no_rows};
use crate::splits::{CrossFit, Progress};
use crate::surrogate::{self, Payload, Surrogate, Tests};
use crate::{seen_photos, seen_rows};

/// This learner calibrates the one that is nested in it.
pub const CALIBRATED: &str = "learn.calibrated";
/// This learner stands for a model that is scored as it is, such as a code's formula.
pub const GIVEN: &str = "learn.given";
/// Of each fit's training rows, so many are scored too. More would only cost time.
const MOST_TRAINING_ROWS_SCORED: usize = 5000;
/// In the tuning loss of photos, the log loss weighs so little that it only decides between settings which
/// get equally many rows wrong.
const WEIGHT_OF_LOG_LOSS: f64 = 1e-5;

pub struct Classes;

/// Returns the columns that follow a predicted class: its probability, and that of each of the `classes`.
pub fn probability_columns(output: &Column, classes: &[String]) -> Vec<Column> {
    let of_each = classes.iter().map(|class| output.probability_of(class));
    [Column::number("probability", None)].into_iter().chain(of_each).collect()
}

fn signature_with(layout: &Layout, columns: &DatasetColumns, classes: &[String]) -> Signature {
    let output = Column::text(&columns.targets[0]);
    Signature {
        inputs: dataset::columns(layout, &columns.inputs),
        features: dataset::columns(layout, &columns.features),
        extras: [probability_columns(&output, classes), surrogate::extras(&[])].concat(),
        outputs: vec![output],
    }
}

/// A second calibration would only add noise to that of these learners.
fn calibrates_itself(learner: &Recipe) -> bool {
    [CALIBRATED, "learn.auto"].contains(&learner.operator.as_str())
}

fn has_photos(data: &Training) -> bool {
    photos::are_among(&data.features.layout().columns)
}

fn extras_of_photos() -> Vec<Column> {
    probability_columns(&Column::text(PREDICTED), &[])
}

impl Target for Classes {
    fn signature(&self, layout: &Layout, columns: &DatasetColumns) -> Option<Signature> {
        if photos::are_among(&dataset::columns(layout, &columns.features)) {
            return Some(photos::signature(layout, columns, extras_of_photos()));
        }
        // Only the values tell which classes there are.
        (!columns.classes.is_empty()).then(|| signature_with(layout, columns, &columns.classes))
    }

    fn fit(&self, learner: &Recipe, sample: &Sample, _coverage: f64, task: &Task) -> Result<Fitted> {
        if has_photos(&sample.training) {
            return photos::fit(learner, sample, extras_of_photos(), task);
        }
        let mut calibrated = learner.clone();
        if !calibrates_itself(learner) {
            calibrated = Recipe::new(CALIBRATED);
            calibrated.inputs.insert("learner".into(), vec![Value::Learner(learner.clone())]);
        }
        let inner = calibrated.fit(&sample.training, task.seed, task.host)?;
        let classes = surrogate::classes_of(&inner.signature);
        let signature = signature_with(&sample.table.layout(), &sample.columns, &classes);
        let payload =
            Payload::new(sample, &Tests::of(sample, &signature)?, &signature, inner.clone(), calibrated)?;
        let model = Model::new(surrogate::OPERATOR, signature, &Surrogate::try_from(payload)?)?;

        let [rows, groups] = [sample.rows.len(), sample.group_count()];
        task.host.note(format!("fitted by `{}` on {rows} rows in {groups} groups", learner.operator));
        task.host.method(format!(
            "The model {{node}} was fitted with {{learner}} on all {rows} rows, and its probabilities were \
             calibrated on held-out groups."
        ));
        Fitted::new(model, &inner, task.host)
    }

    fn plan_validation(
        &self,
        dataset: &PlannedDataset,
        settings: &ValidationSettings,
        plan: &mut Plan,
    ) -> Option<ValidationTables> {
        settings.thresholds.refuse_for_classes(plan);
        let none = Predictions { names: dataset.columns.classes.clone(), ..Predictions::default() };
        let validation = Validation {
            columns: &dataset.columns,
            sample: &no_rows(&dataset.layout),
            dataset_rows: &[],
            labels: &[],
            random: settings.random_split.then(|| none.clone()),
        };
        validation.tables(none.clone(), &none).ok()
    }

    fn validate(
        &self,
        fits: CrossFit,
        splits: &Splits,
        sample: &Sample,
        settings: &ValidationSettings,
    ) -> Result<ValidationTables> {
        let task = fits.task;
        let (held_out, seen) = predict_splits(fits, splits)?;
        scores::tell_user(&sample.columns.targets[0], &held_out, task.host);
        let mut random = None;
        if settings.random_split {
            let ungrouped = Training { groups: (0..fits.data.rows() as u32).collect(), ..fits.data.clone() };
            let splits = settings.resampling.draw(sample, &ungrouped, task.seed)?;
            random =
                Some(predict_splits(CrossFit { data: &ungrouped, splits: &splits.held, ..fits }, &splits)?.0);
        }
        let Sample { columns, table, rows, .. } = sample;
        Validation { columns, sample: table, dataset_rows: rows, labels: &splits.labels, random }
            .tables(held_out, &seen)
    }

    fn plan_scoring(
        &self,
        data: &Layout,
        model: Option<&Signature>,
        settings: &ScoringSettings,
        plan: &mut Plan,
    ) -> Option<ScoreTables> {
        settings.thresholds.refuse_for_classes(plan);
        let columns = plan.check(Place::port("data"), ScoredColumns::find(data, model, settings))?;
        Some(score_tables(&columns.target, &Predictions::default()))
    }

    fn score(
        &self,
        data: &Table,
        model: Option<&Model>,
        settings: &ScoringSettings,
        task: &Task,
    ) -> Result<ScoreTables> {
        let columns = ScoredColumns::find(&data.layout(), model.map(|model| &model.signature), settings)?;
        let training = task.optional::<Table>("training")?;
        let predictions = scoring::predictions(data, model, training.as_ref(), &columns, task.host)?;
        if predictions.entries.is_empty() {
            bail!("no row has both a measured value and a prediction");
        }
        if let Some(model) = model {
            seen_photos::warn(model, data, task.host)?;
            seen_rows::find(model, data, task.host)?;
        }
        scores::tell_user(&columns.target, &predictions, task.host);
        Ok(score_tables(&columns.target, &predictions))
    }

    fn tuning_metric(&self) -> &'static str {
        "tuning error"
    }

    /// The loss is the log loss after a calibration, or for photos the share of wrong rows.
    fn tuning_loss(&self, fits: CrossFit, _: MaskWeights) -> Result<Loss> {
        let held_out = Predictions::held_out(fits)?;
        let total = if has_photos(fits.data) {
            let Scores { accuracy, log_loss, .. } = Scores::of(&held_out);
            // The greater of NaN and zero is zero, so a model without probabilities adds nothing.
            1.0 - accuracy + WEIGHT_OF_LOG_LOSS * log_loss.max(0.0)
        } else {
            let one_repeat = vec![1; fits.splits.len()];
            Scores::of(&held_out.cross_calibrated(&fits.data.groups, &one_repeat, fits.task.host)?).log_loss
        };
        Ok(Loss { total, by_target: vec![total] })
    }
}

/// Returns the predictions for the held-out rows, and the learner's own for rows that it has seen.
fn predict_splits(fits: CrossFit, splits: &Splits) -> Result<(Predictions, Predictions)> {
    let host = fits.task.host;
    let has_photos = has_photos(fits.data);
    let progress =
        if has_photos { Progress::hidden() } else { Progress::new(host, splits.held.len(), "folds") };
    let most_seen = if has_photos { photos::MOST_TRAINING_ROWS_SCORED } else { MOST_TRAINING_ROWS_SCORED };
    let (held_out, seen) = Predictions::both_sides(fits, most_seen, &|| progress.advance())?;
    if has_photos || calibrates_itself(fits.learner) || fits.learner.operator == GIVEN {
        return Ok((held_out, seen));
    }
    host.method("The probabilities of each fold were calibrated on the other folds.");
    let repeats = Vec::from_iter(splits.labels.iter().map(|label| label.repeat));
    Ok((held_out.cross_calibrated(&fits.data.groups, &repeats, host)?, seen))
}

/// What the tables of a validation show beside the predictions. In a plan, it has no rows.
struct Validation<'a> {
    columns: &'a DatasetColumns,
    /// The rows of the sample, with all the dataset's columns.
    sample: &'a Table,
    /// For each row of the sample, its position in the dataset.
    dataset_rows: &'a [usize],
    /// There is one for each split.
    labels: &'a [SplitLabel],
    /// The same learner's predictions in splits that ignore the groups, if those were asked for.
    random: Option<Predictions>,
}

impl Validation<'_> {
    fn tables(&self, mut held_out: Predictions, seen: &Predictions) -> Result<ValidationTables> {
        let target = &self.columns.targets[0];
        held_out.entries.sort_by_key(|entry| (self.dataset_rows[entry.row], entry.split));
        let rows = Vec::from_iter(held_out.entries.iter().map(|entry| entry.row));
        let label_of_row = Vec::from_iter(held_out.entries.iter().map(|entry| self.labels[entry.split]));
        let numbered = columns::numbered_rows(rows.iter().map(|&row| self.dataset_rows[row]));
        let predictions =
            with_classes(resampling::with_labels(numbered, &label_of_row), &held_out, &self.columns.classes)
                .beside(&inputs_and_labels(self.sample, self.columns)?.take(&rows)?);

        let mut scores = scores::table(target, &held_out, true);
        if let Some(random) = self.random.as_ref().map(Scores::of) {
            scores = scores
                .with("random_accuracy", vec![random.accuracy])
                .with("random_log_loss", vec![random.log_loss]);
        }
        let by_split =
            Vec::from_iter((0..self.labels.len()).map(|split| held_out.only(|entry| entry.split == split)));
        Ok(ValidationTables {
            scores,
            predictions,
            folds: scores::with_scores(
                resampling::with_labels(Table::new(self.labels.len()), self.labels),
                target,
                &by_split,
            ),
            training: scores::table(target, seen, false),
            confusion: scores::confusion(&held_out),
            by_age: Table::new(0),
        })
    }
}

/// Adds each entry's measured and predicted class, the probability of that, and those of the `classes`.
fn with_classes(table: Table, predictions: &Predictions, classes: &[String]) -> Table {
    let Predictions { names, entries, has_probabilities, .. } = predictions;
    let predicted = Column::text(PREDICTED);
    let mut table = table
        .with(
            columns::measured(&predicted),
            Vec::from_iter(entries.iter().map(|entry| names[entry.measured].as_str())),
        )
        .with(&predicted, Vec::from_iter(entries.iter().map(|entry| names[entry.predicted()].as_str())));
    for column in probability_columns(&predicted, classes) {
        let position = column.class().map(|class| names.iter().position(|name| name == class));
        let probability = |entry: &predictions::Entry| match position.unwrap_or(Some(entry.predicted())) {
            Some(class) if *has_probabilities => entry.probabilities[class],
            _ => f64::NAN,
        };
        let probabilities = Vec::from_iter(entries.iter().map(probability));
        table = table.with(column, probabilities);
    }
    table
}

fn score_tables(target: &str, predictions: &Predictions) -> ScoreTables {
    let rows = columns::numbered_rows(predictions.entries.iter().map(|entry| entry.row));
    ScoreTables {
        scores: scores::table(target, predictions, false),
        predictions: with_classes(rows, predictions, &[]),
        confusion: scores::confusion(predictions),
    }
}
