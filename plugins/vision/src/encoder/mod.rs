//! `learn.encoder` trains a convolutional network on patches of strain, and may fit another learner on the
//! latent features that it finds.

mod inputs;
mod model;
mod network;
mod settings;

use burn::tensor::Tensor;
use pozzolan_sdk::Scale;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::Random;

use self::inputs::Scaling;
use self::model::EncoderModel;
pub use self::settings::Encoder;
use crate::pass::Pass;
use crate::schedule::{Schedule, Trained};

impl Learner for Encoder {
    const NAME: &str = "learn.encoder";
    const PHRASE: &str = "a convolutional encoder of strain patches, with blocks of {filters} filters and \
        {latent} latent features[, on which {learner} is fitted]";
    const INPUTS: &[Port] =
        &[Port::learner("learner", "What predicts from the latent features, in place of the head.")
            .optional()];
    const EXAMPLE: &str = "uses: learn.encoder\nin: { learner: pinn }\nwith: { latent: 2 }";
    const CITATIONS: &[&str] = &[pozzolan_numerics::descent::ADAM_CITATION];
    const TARGETS: &[TargetKind] = &[TargetKind::Number];
    type Fitted = EncoderModel;

    fn fit(&self, data: &Training, task: &Task) -> Result<EncoderModel> {
        let scaling = Scaling::fit(&data.features)?;
        let targets = Matrix::from_table(&data.targets)?;
        let target_scales = scales_of_known(&targets);
        let inputs = scaling.apply(&data.features)?;
        let targets = Scale::apply_all(&target_scales, &targets)?;

        let loss = |pass: &mut Pass, rows: &[usize], _: &mut Random| {
            let outputs = network::forward(self, pass, &inputs, rows, targets.columns());
            squared_error(pass, outputs.predictions, &targets.take(rows))
        };
        let steps = self.epochs * data.rows().div_ceil(self.batch);
        let schedule = Schedule { steps, batch: self.batch, shard: self.batch, rate: self.rate };
        let Trained { weights, history } = schedule.train(data.rows(), loss, task)?;

        let weights = weights.into();
        let mut model =
            EncoderModel { settings: self.clone(), scaling, target_scales, weights, history, inner: None };
        if let Some(learner) = task.optional::<Recipe>("learner")? {
            let features = model.with_latent_features(&data.features, task.host)?;
            model.inner = Some(learner.fit(&Training { features, ..data.clone() }, task.seed, task.host)?);
        }
        Ok(model)
    }
}

/// The scale of each column, from the values that it has.
fn scales_of_known(targets: &Matrix) -> Vec<Scale> {
    let mut scales = Vec::new();
    for column in 0..targets.columns() {
        let mut values = targets.column(column);
        values.retain(|value| value.is_finite());
        scales.push(Scale::of(&values));
    }
    scales
}

/// The mean squared error, in which a missing target counts as no error.
fn squared_error(pass: &Pass, predictions: Tensor<2>, targets: &Matrix) -> Tensor<1> {
    let shape = predictions.dims();
    let values = targets.values();
    let filled = values.iter().map(|&value| if value.is_finite() { value as f32 } else { 0.0 }).collect();
    let is_known = values.iter().map(|value| f32::from(value.is_finite())).collect();
    let errors = (predictions - pass.tensor(filled, shape)) * pass.tensor(is_known, shape);
    (errors.clone() * errors).mean()
}
