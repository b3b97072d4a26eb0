//! This module fits, validates, scores and tunes for targets that are numbers.
//!
//! All of that starts from `held_out` predictions. The `interval` of a prediction is calibrated on them, and
//! the `scores` are taken over them.

mod fitting;
pub mod held_out;
pub mod interval;
mod lawfulness;
mod scores;
mod scoring;
pub mod threshold;
pub mod unexplained;
mod units;
mod validation;

use pozzolan_contracts::DatasetColumns;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Scale, statistics};

use super::interface::{
    Fitted, Loss, MaskWeights, ScoreTables, ScoringSettings, Target, ValidationSettings, ValidationTables,
};
use crate::resampling::Splits;
use crate::sample::{PlannedDataset, Sample};
use crate::splits::{CrossFit, Progress};

/// An optimizer needs a finite loss, also for a target that does not vary and yet is missed.
const GREATEST_LOSS: f64 = 1e100;

pub struct Numbers;

impl Target for Numbers {
    fn signature(&self, layout: &Layout, columns: &DatasetColumns) -> Option<Signature> {
        Some(fitting::signature(layout, columns))
    }

    fn fit(&self, learner: &Recipe, sample: &Sample, coverage: f64, task: &Task) -> Result<Fitted> {
        fitting::fit(learner, sample, coverage, task)
    }

    fn plan_validation(
        &self,
        dataset: &PlannedDataset,
        settings: &ValidationSettings,
        plan: &mut Plan,
    ) -> Option<ValidationTables> {
        validation::plan(dataset, settings, plan)
    }

    fn validate(
        &self,
        fits: CrossFit,
        splits: &Splits,
        sample: &Sample,
        settings: &ValidationSettings,
    ) -> Result<ValidationTables> {
        validation::run(fits, splits, sample, settings)
    }

    fn plan_scoring(
        &self,
        data: &Layout,
        model: Option<&Signature>,
        settings: &ScoringSettings,
        plan: &mut Plan,
    ) -> Option<ScoreTables> {
        scoring::plan(data, model, settings, plan)
    }

    fn score(
        &self,
        data: &Table,
        model: Option<&Model>,
        settings: &ScoringSettings,
        task: &Task,
    ) -> Result<ScoreTables> {
        scoring::run(data, model, settings, task)
    }

    fn tuning_metric(&self) -> &'static str {
        "tuning RMSE"
    }

    /// The loss adds up each target's RMSE in its standard deviations, so that their units do not matter.
    fn tuning_loss(&self, fits: CrossFit, _: MaskWeights) -> Result<Loss> {
        let mut loss = Loss { total: 0.0, by_target: Vec::new() };
        for held_out in held_out::cross_predict(fits, &Progress::hidden())? {
            let rmse = statistics::rmse(&held_out.measured, &held_out.predicted);
            let in_deviations = rmse / Scale::of(&held_out.measured).deviation;
            if !in_deviations.is_nan() {
                loss.total += in_deviations.min(GREATEST_LOSS);
            }
            loss.by_target.push(rmse);
        }
        Ok(loss)
    }
}
