//! A network for photos takes long to fit and to predict with. So its model is saved as the learner gives it,
//! without the further fits of a calibration, and few of its training rows are scored.

use pozzolan_contracts::{DatasetColumns, dataset};
use pozzolan_sdk::offers::Assess;
use pozzolan_sdk::prelude::*;

use super::interface::Fitted;
use crate::sample::Sample;

/// So many photos are predicted at once, which bounds the memory for them and their masks.
pub const CHUNK: usize = 32;
/// Only so many of each fit's training photos are scored.
pub const MOST_TRAINING_ROWS_SCORED: usize = 32;

pub fn are_among(features: &[Column]) -> bool {
    features.iter().any(|feature| feature.kind == ColumnKind::Image)
}

/// `extras` are the columns that usually come with a prediction.
pub fn signature(layout: &Layout, columns: &DatasetColumns, extras: Vec<Column>) -> Signature {
    let targets = dataset::columns(layout, &columns.targets);
    let outputs = targets.into_iter().map(|target| Column::new(target.name, target.kind)).collect();
    Signature { extras, ..Signature::new(dataset::columns(layout, &columns.features), outputs) }
}

pub fn fit(learner: &Recipe, sample: &Sample, extras: Vec<Column>, task: &Task) -> Result<Fitted> {
    let host = task.host;
    let mut model = learner.fit(&sample.training, task.seed, host)?;
    let mut signature = signature(&sample.table.layout(), &sample.columns, extras);
    // A plan expects the usual extras. A learner may declare others, or have none at all.
    if !model.signature.extras.is_empty() {
        signature.extras = model.signature.extras.clone();
    } else if model.ask::<Assess>(&sample.training.features.head(0), host)?.is_none() {
        signature.extras.clear();
    }
    model.signature = signature;

    let noun = if are_among(&model.signature.inputs) { "images" } else { "rows" };
    host.method(format!(
        "The model {{node}} was fitted with {{learner}} on all {} {noun}.",
        sample.rows.len()
    ));
    Fitted::new(model.clone(), &model, host)
}
