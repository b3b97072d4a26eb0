//! Trains a network by gradients: AdamW on shuffled batches, with early stopping.
//!
//! [`Schedule`] holds the settings of that, which every learner that trains this way includes among its
//! settings.

use pozzolan_numerics::descent::Adam;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, Random, SliceRandom};

use crate::architecture::Architecture;
use crate::fitting::Fitting;
use crate::layer;
use crate::network::Network;
use crate::tape::Tape;

/// Training has diverged if it ends with an error above this many standard deviations of the target. Merely
/// predicting the mean gives 1, so a poor fit stays well below it.
const DIVERGED_ERROR: f64 = 3.0;
/// Where the Huber loss turns from a square into a line, in standard deviations of the target.
const HUBER_KNEE: f32 = 0.3;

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

impl Loss {
    /// The derivative of one row's loss by its error.
    fn derivative(self, error: f32) -> f32 {
        match self {
            Self::Mse => error,
            Self::Mae => error.signum(),
            Self::Huber => error.clamp(-HUBER_KNEE, HUBER_KNEE),
        }
    }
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
    #[schemars(extend("exclusiveMinimum" = 0))]
    rate: f64,
    /// What training minimises.
    loss: Loss,
    /// The share of the hidden units that each step leaves out.
    #[schemars(range(min = 0, max = 0.9))]
    dropout: f64,
    /// The share of each weight, times the rate, that a step takes off.
    #[schemars(range(min = 0, max = 100))]
    weight_decay: f64,
    /// The share of the rows, in whole groups, that is held out to choose the epoch. With 0, or too few
    /// groups to hold out three, all epochs are run.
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
        let mut fitting = Fitting::new(architecture, samples, self.validation_share, task.seed)?;
        fitting.sample_training_curve();
        pozzolan_autodiff::on_one_thread(|| self.run_epochs(fitting, task))
    }

    fn run_epochs(&self, mut fitting: Fitting, task: &Task) -> Result<Network> {
        let mut random = random::seeded(task.seed);
        let mut adam = Adam::new(layer::initial_weights(&fitting.layers, &mut random));
        let mut order: Vec<usize> = (0..fitting.training.targets.len()).collect();
        // The batches are of even size, since a last one of two rows would jolt the weights.
        let batch_count = order.len().div_ceil(self.batch);
        let batch_size = order.len().div_ceil(batch_count);

        let mut progress = fitting.record(0, &adam.average);
        for epoch in 1..=self.epochs {
            order.shuffle(&mut random);
            for rows in order.chunks(batch_size) {
                task.host.proceed()?;
                let gradient = self.batch_gradient(&fitting, rows, &adam.weights, &mut random)?;
                adam.step(&gradient, self.rate as f32, self.weight_decay as f32);
            }
            progress = fitting.record(epoch, &adam.average);
            if progress.steps_since_best >= self.patience || !progress.training_error.is_finite() {
                break;
            }
        }

        let error = progress.training_error;
        if error > DIVERGED_ERROR || error.is_nan() || adam.average.iter().any(|weight| !weight.is_finite()) {
            let help = format!("lower `rate`, which is {}", self.rate);
            return Err(Error::new("the training diverged").help(help));
        }
        Ok(fitting.finish())
    }

    /// The gradient of the mean loss of some training rows.
    fn batch_gradient(
        &self,
        fitting: &Fitting,
        rows: &[usize],
        weights: &[f32],
        random: &mut Random,
    ) -> Result<Vec<f32>> {
        let training = &fitting.training;
        let output_gradient = |outputs: Vec<f32>| {
            let errors = outputs.into_iter().zip(rows).map(|(output, &row)| output - training.targets[row]);
            errors.map(|error| self.loss.derivative(error) / rows.len() as f32).collect()
        };
        let tape = Tape::new(&fitting.layers, weights, self.dropout as f32, random);
        tape.gradient(fitting.architecture(), &training.features.take(rows), output_gradient)
    }
}
