//! This file says what every kind of target must provide, with the requests and results that go with it.

use pozzolan_contracts::DatasetColumns;
use pozzolan_sdk::offers::{Choices, History, Trace};
use pozzolan_sdk::prelude::*;

use super::columns::PREDICTED;
use super::number::threshold::Thresholds;
use super::number::unexplained::Unexplained;
use crate::resampling::{Resampling, Splits};
use crate::sample::{PlannedDataset, Sample};
use crate::splits::CrossFit;

/// What `model.fit`, `model.validate`, `model.score` and `learn.tuned` do for one kind of target.
pub trait Target: Sync {
    /// Returns the signature of the model that [`fit`](Self::fit) makes of such a dataset, if that is known.
    fn signature(&self, layout: &Layout, columns: &DatasetColumns) -> Option<Signature>;

    /// Fits a learner on a whole sample, and calibrates its model as far as this kind can be.
    fn fit(&self, learner: &Recipe, sample: &Sample, coverage: f64, task: &Task) -> Result<Fitted>;

    /// Notes the problems in the settings, and returns the tables of a validation without any rows.
    fn plan_validation(
        &self,
        dataset: &PlannedDataset,
        settings: &ValidationSettings,
        plan: &mut Plan,
    ) -> Option<ValidationTables>;

    /// Runs the `fits`, which hold out the `splits` of the `sample`, and scores them.
    fn validate(
        &self,
        fits: CrossFit,
        splits: &Splits,
        sample: &Sample,
        settings: &ValidationSettings,
    ) -> Result<ValidationTables>;

    /// Notes the problems in the settings and the inputs, and returns the tables of scores without any rows.
    fn plan_scoring(
        &self,
        data: &Layout,
        model: Option<&Signature>,
        settings: &ScoringSettings,
        plan: &mut Plan,
    ) -> Option<ScoreTables>;

    /// Scores a model on a table, or without one a column of that table. The task may have a port `training`.
    fn score(
        &self,
        data: &Table,
        model: Option<&Model>,
        settings: &ScoringSettings,
        task: &Task,
    ) -> Result<ScoreTables>;

    /// Returns what the history of a tuning calls [`Loss::by_target`].
    fn tuning_metric(&self) -> &'static str;

    /// Runs the `fits`, and returns what a tuning minimises.
    fn tuning_loss(&self, fits: CrossFit, weights: MaskWeights) -> Result<Loss>;
}

/// A finished model, with what its learner reports of the fit.
pub struct Fitted {
    pub model: Model,
    /// For each output, the quantities that were followed during the fit.
    pub history: Vec<Vec<Trace>>,
    /// What the learner settled on by itself, as names with their values.
    pub choices: Vec<(String, String)>,
    /// The tests that the other groups do not explain. Only numbers have any.
    pub unexplained: Vec<Unexplained>,
}

impl Fitted {
    /// `learners_model` is the one inside `model`, or that model itself.
    pub fn new(model: Model, learners_model: &Model, host: Host) -> Result<Self> {
        let history = learners_model.ask::<History>(&(), host)?.unwrap_or_default();
        let choices = learners_model.ask::<Choices>(&(), host)?.unwrap_or_default();
        Ok(Self { model, history, choices, unexplained: Vec::new() })
    }
}

/// The settings of `model.validate`, which documents them.
pub struct ValidationSettings<'a> {
    pub resampling: Resampling<'a>,
    pub coverage: f64,
    pub random_split: bool,
    pub thresholds: &'a Thresholds,
}

/// The outputs of `model.validate`. One that does not apply to a kind of target has no columns.
pub struct ValidationTables {
    pub scores: Table,
    pub predictions: Table,
    pub folds: Table,
    pub training: Table,
    pub confusion: Table,
    pub by_age: Table,
}

impl ValidationTables {
    pub fn in_port_order(self) -> [Table; 6] {
        [self.scores, self.predictions, self.folds, self.training, self.confusion, self.by_age]
    }
}

/// The settings of `model.score`, which documents them.
pub struct ScoringSettings<'a> {
    pub measured: Option<&'a str>,
    pub predicted: Option<&'a str>,
    pub features: Option<usize>,
    pub thresholds: &'a Thresholds,
}

impl ScoringSettings<'_> {
    /// Returns the column of predictions in a table that is scored without a model. By default that is the
    /// one which `model.validate` writes, or else the mask which `model.predict` does.
    pub fn predicted_column<'a>(&self, data: &'a Layout) -> Option<&'a Column> {
        match self.predicted {
            Some(name) => data.get(name),
            None => data.get(PREDICTED).or(data.get("mask")),
        }
    }
}

/// The outputs of `model.score`. One that does not apply to a kind of target has no columns.
pub struct ScoreTables {
    pub scores: Table,
    pub predictions: Table,
    pub confusion: Table,
}

impl ScoreTables {
    pub fn in_port_order(self) -> [Table; 3] {
        [self.scores, self.predictions, self.confusion]
    }
}

/// How badly a learner with some settings predicts held-out rows.
pub struct Loss {
    /// What is minimised.
    pub total: f64,
    /// The error for each target, in the terms in which the user is shown it.
    pub by_target: Vec<f64>,
}

/// The weights of the two terms in the loss of masks. The other kinds of target have no use for them.
#[derive(Clone, Copy)]
pub struct MaskWeights {
    /// The weight of the share of wrong pixels.
    pub wrong_pixels: f64,
    /// The weight of one less the IoU.
    pub lacking_overlap: f64,
}
