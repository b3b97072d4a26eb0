//! Training by gradients: AdamW on shuffled batches, with early stopping.

use pozzolan_numerics::descent::Adam;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, SliceRandom};

use crate::architecture::Architecture;
use crate::network::{Lesson, Network};
use crate::tape::Tape;

/// A training error of this many standard deviations of the target is no passing stumble.
const DIVERGED: f64 = 3.0;

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Loss {
    /// The squared error.
    Mse,
    /// The absolute error, which minds outliers least.
    Mae,
    /// The squared error up to 0.3 standard deviations of the target, and the absolute one beyond.
    Huber,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Schedule {
    /// The most passes over the training rows.
    #[schemars(range(min = 1, max = 100_000))]
    epochs: u32,
    /// The rows in one step.
    #[schemars(range(min = 1, max = 100_000))]
    batch: usize,
    /// Adam's learning rate.
    #[schemars(range(min = 0))]
    rate: f64,
    /// What training minimises.
    loss: Loss,
    /// The share of the hidden units that each step leaves out.
    #[schemars(range(min = 0, max = 0.9))]
    dropout: f64,
    /// The share of each weight, times the rate, that a step takes off.
    #[schemars(range(min = 0, max = 100))]
    weight_decay: f64,
    /// The share of the rows, in whole groups, that is held out to choose the epoch. With 0, or too few groups to
    /// hold out three, all epochs are run.
    #[schemars(range(min = 0, max = 0.5))]
    validation_share: f64,
    /// Training stops once this many epochs have not improved on the best, whose weights are kept.
    #[schemars(range(min = 1))]
    patience: u32,
}

impl Default for Schedule {
    fn default() -> Self {
        Self {
            epochs: 300,
            batch: 64,
            rate: 0.005,
            loss: Loss::Mse,
            dropout: 0.1,
            weight_decay: 0.05,
            validation_share: 0.15,
            patience: 30,
        }
    }
}

impl Schedule {
    pub fn train(&self, architecture: Architecture, samples: &Samples, task: &Task) -> Result<Network> {
        let lesson = Lesson::new(architecture, samples, self.validation_share, task.seed)?.sampled();
        pozzolan_autodiff::on_one_thread(|| self.learn(lesson, task))
    }

    fn learn(&self, mut lesson: Lesson, task: &Task) -> Result<Network> {
        let mut random = random::seeded(task.seed);
        let weights: Vec<f32> = lesson.layers.iter().flat_map(|layer| layer.initial(&mut random)).collect();
        let mut adam = Adam::new(weights);
        let mut order: Vec<usize> = (0..lesson.training.y.len()).collect();
        let (mut error, _) = lesson.record(0, &adam.average);
        for epoch in 1..=self.epochs {
            order.shuffle(&mut random);
            // Even batches, since a last one of two rows would jolt the weights.
            for rows in order.chunks(order.len().div_ceil(order.len().div_ceil(self.batch.max(1)))) {
                task.host.proceed()?;
                let slope = |(output, &row): (f32, &usize)| {
                    let error = output - lesson.training.y[row];
                    let slope = match self.loss {
                        Loss::Mse => error,
                        Loss::Mae => error.signum(),
                        Loss::Huber => error.clamp(-0.3, 0.3),
                    };
                    slope / rows.len() as f32
                };
                let tape = Tape::new(&lesson.layers, &adam.weights, self.dropout as f32, &mut random);
                let slopes = |outputs: Vec<f32>| outputs.into_iter().zip(rows).map(slope).collect();
                adam.step(
                    &tape.gradient(lesson.architecture(), &lesson.training.z.take(rows), slopes)?,
                    self.rate as f32,
                    self.weight_decay as f32,
                );
            }
            let idle;
            (error, idle) = lesson.record(epoch, &adam.average);
            if idle >= self.patience || !error.is_finite() {
                break;
            }
        }
        if error > DIVERGED || error.is_nan() || adam.average.iter().any(|weight| !weight.is_finite()) {
            return Err(
                Error::new("the training diverged").help(format!("lower `rate`, which is {}", self.rate))
            );
        }
        Ok(lesson.finish())
    }
}
