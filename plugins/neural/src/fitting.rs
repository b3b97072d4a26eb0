//! What training by gradients and training by an optimizer share: the scaling, the rows that are held out,
//! the training curves, and the weights that have done best so far.

use pozzolan_sdk::Scale;
use pozzolan_sdk::offers::Trace;
use pozzolan_sdk::prelude::*;

use crate::architecture::Architecture;
use crate::lanes::Batches;
use crate::layer::Layer;
use crate::network::Network;

/// A sampled training curve follows at most this many rows.
const MOST_SAMPLED_ROWS: usize = 256;
/// With fewer groups than this to hold out, their error says too little to stop by.
const FEWEST_HELD_OUT_GROUPS: f64 = 3.0;

/// Rows whose features and targets are standardised.
pub struct Rows {
    pub features: Matrix,
    pub targets: Vec<f32>,
    /// The features again, laid out once for the many predictions of a fit.
    batches: Batches,
}

impl Rows {
    fn new(features: Matrix, targets: Vec<f32>) -> Self {
        Self { batches: Batches::new(&features), features, targets }
    }
}

/// The step whose weights are kept.
#[derive(Clone, Copy)]
struct BestStep {
    step: u32,
    error: f64,
}

/// How a fit stands after a step.
pub struct Progress {
    /// The RMSE on the training rows, in standard deviations of the target.
    pub training_error: f64,
    pub steps_since_best: u32,
}

/// A fit that is under way.
pub struct Fitting {
    /// It has the best weights so far.
    network: Network,
    pub layers: Vec<Layer>,
    pub training: Rows,
    /// What the training curve follows, where that is not all the training rows.
    training_sample: Option<Rows>,
    held_out: Option<Rows>,
    best: Option<BestStep>,
}

impl Fitting {
    /// Holds out about that share of the rows, in whole groups, if there are enough groups.
    pub fn new(
        architecture: Architecture,
        samples: &Samples,
        validation_share: f64,
        seed: u64,
    ) -> Result<Self> {
        let Samples { x, y, groups } = *samples;
        let layers = architecture.layers(x.columns())?;
        let feature_scales = Scale::of_columns(x);
        let target_scale = Scale::of(y);
        let standardised = |rows: &[usize]| -> Result<Rows> {
            let features = Scale::apply_all(&feature_scales, &x.take(rows))?;
            let targets = rows.iter().map(|&row| target_scale.apply(y[row]) as f32).collect();
            Ok(Rows::new(features, targets))
        };

        let mut training_rows: Vec<usize> = (0..y.len()).collect();
        let mut held_out = None;
        let mut history = vec![empty_trace("training RMSE")];
        if validation_share * pozzolan_mixes::count_groups(groups) as f64 >= FEWEST_HELD_OUT_GROUPS {
            let is_held_out = pozzolan_mixes::hold_out(groups, validation_share, seed);
            let held_out_rows: Vec<usize> = (0..y.len()).filter(|&row| is_held_out[row]).collect();
            training_rows.retain(|&row| !is_held_out[row]);
            held_out = Some(standardised(&held_out_rows)?);
            history.push(empty_trace("validation RMSE"));
        }
        let training = standardised(&training_rows)?;

        let network =
            Network { architecture, feature_scales, target_scale, weights: Matrix::default(), history };
        Ok(Self { network, layers, training, training_sample: None, held_out, best: None })
    }

    /// Lets the training curve follow an even sample. Predicting every row would add a third to each epoch.
    pub fn sample_training_curve(&mut self) {
        let count = self.training.targets.len();
        let stride = count.div_ceil(MOST_SAMPLED_ROWS).max(1);
        let rows: Vec<usize> = (0..count).step_by(stride).collect();
        let targets = rows.iter().map(|&row| self.training.targets[row]).collect();
        self.training_sample = Some(Rows::new(self.training.features.take(&rows), targets));
    }

    pub fn architecture(&self) -> &Architecture {
        &self.network.architecture
    }

    /// The error of some weights, in standard deviations of the target.
    pub fn rmse(&self, rows: &Rows, weights: &[f32]) -> f64 {
        let outputs = rows.batches.predict(self.architecture(), &self.layers, weights);
        let squares =
            outputs.iter().zip(&rows.targets).map(|(output, target)| f64::from(output - target).powi(2));
        (squares.sum::<f64>() / outputs.len() as f64).sqrt()
    }

    /// Adds a step to the curves, and keeps its weights if they predict the held-out rows best so far. Where
    /// no rows are held out, the latest weights are kept.
    pub fn record(&mut self, step: u32, weights: &[f32]) -> Progress {
        let training_error = self.rmse(self.training_sample.as_ref().unwrap_or(&self.training), weights);
        let validation_error = self.held_out.as_ref().map(|rows| self.rmse(rows, weights));
        for (trace, error) in self.network.history.iter_mut().zip([Some(training_error), validation_error]) {
            if let Some(error) = error
                && error.is_finite()
            {
                trace.steps.push(step);
                trace.values.push(error * self.network.target_scale.deviation);
            }
        }

        let is_best = match (validation_error, self.best) {
            (Some(error), Some(best)) => error < best.error,
            _ => true,
        };
        if is_best {
            self.best = Some(BestStep { step, error: validation_error.unwrap_or(training_error) });
            self.network.weights =
                Matrix::new(1, weights.len(), weights.iter().copied().map(f64::from).collect());
        }
        Progress { training_error, steps_since_best: self.best.map_or(0, |best| step - best.step) }
    }

    pub fn finish(self) -> Network {
        self.network
    }
}

pub fn empty_trace(metric: &str) -> Trace {
    Trace { metric: metric.into(), steps: Vec::new(), values: Vec::new() }
}
