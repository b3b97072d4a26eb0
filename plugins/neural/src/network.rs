//! A fitted network, and what training by gradients and by an optimizer share: the scaling, the rows that are held
//! out, and the weights that did best on those.

use pozzolan_sdk::Scale;
use pozzolan_sdk::offers::{Holding, Trace};
use pozzolan_sdk::prelude::*;

use crate::architecture::Architecture;
use crate::backend::Layer;
use crate::lanes::{Batches, LANES};

/// Multiplications that are worth a thread.
const CHUNK: usize = 10_000_000;
const MOST_FOLLOWED: usize = 256;
/// With fewer groups than this to hold out, their error says too little to stop by.
const FEWEST_HELD_OUT: f64 = 3.0;

#[derive(Serialize, Deserialize)]
pub struct Network {
    architecture: Architecture,
    features: Vec<Scale>,
    target: Scale,
    /// One row, with the layers one after the other.
    weights: Matrix,
    history: Vec<Trace>,
}

impl Regression for Network {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, x: &Matrix, host: Host) -> Result<Vec<f64>> {
        let layers = self.architecture.layers(self.features.len())?;
        let weights: Vec<f32> = self.weights.values().iter().map(|&weight| weight as f32).collect();
        if layers.iter().map(|layer| layer.size()).sum::<usize>() != weights.len() {
            bail!("the model is damaged: its weights do not fit its layers");
        }
        x.in_chunks((CHUNK / weights.len()).max(1).next_multiple_of(LANES), host, |x| {
            let outputs = Batches::new(&Scale::apply_all(&self.features, x)?).predict(
                &self.architecture,
                &layers,
                &weights,
            );
            Ok(outputs.into_iter().map(|output| self.target.undo(output.into())).collect())
        })
    }

    fn history(&self) -> Vec<Trace> {
        self.history.clone()
    }
}

/// Standardised rows.
pub struct Rows {
    pub z: Matrix,
    pub y: Vec<f32>,
    batches: Batches,
}

/// A fit that is under way.
pub struct Lesson {
    network: Network,
    pub layers: Vec<Layer>,
    pub training: Rows,
    /// What the training curve follows, where that is not all the training rows.
    sample: Option<Rows>,
    held_out: Option<Rows>,
    /// The step that did best on the held-out rows, and its error.
    best: Option<(u32, f64)>,
}

impl Lesson {
    /// Holds out about that share of the rows, in whole groups.
    pub fn new(
        architecture: Architecture,
        &Samples { x, y, groups }: &Samples,
        share: f64,
        seed: u64,
    ) -> Result<Self> {
        let (layers, features, target) =
            (architecture.layers(x.columns())?, Scale::of_columns(x), Scale::of(y));
        let rows = |rows: &[usize]| -> Result<Rows> {
            let z = Scale::apply_all(&features, &x.take(rows))?;
            Ok(Rows {
                batches: Batches::new(&z),
                z,
                y: rows.iter().map(|&row| target.apply(y[row]) as f32).collect(),
            })
        };
        let is_enough = share * pozzolan_mixes::count(groups) as f64 >= FEWEST_HELD_OUT;
        let is_held =
            if is_enough { pozzolan_mixes::hold_out(groups, share, seed) } else { vec![false; y.len()] };
        let (held, kept): (Vec<usize>, Vec<usize>) = (0..y.len()).partition(|&row| is_held[row]);
        let (training, held_out) = (rows(&kept)?, is_enough.then(|| rows(&held)).transpose()?);
        let trace = |metric: &str| Trace { metric: metric.into(), steps: Vec::new(), values: Vec::new() };
        let history = ["training RMSE", "validation RMSE"][..=usize::from(is_enough)]
            .iter()
            .map(|metric| trace(metric))
            .collect();
        let network = Network { architecture, features, target, weights: Matrix::default(), history };
        Ok(Self { network, layers, training, sample: None, held_out, best: None })
    }

    /// Lets the training curve follow an even sample. Predicting every row would add a third to each epoch.
    pub fn sampled(self) -> Self {
        let rows = Vec::from_iter(
            (0..self.training.y.len()).step_by(self.training.y.len().div_ceil(MOST_FOLLOWED).max(1)),
        );
        let (z, y) = (self.training.z.take(&rows), rows.iter().map(|&row| self.training.y[row]).collect());
        Self { sample: Some(Rows { batches: Batches::new(&z), z, y }), ..self }
    }

    pub fn architecture(&self) -> &Architecture {
        &self.network.architecture
    }

    /// The RMSE, in standard deviations of the target.
    pub fn error(&self, rows: &Rows, weights: &[f32]) -> f64 {
        let outputs = rows.batches.predict(self.architecture(), &self.layers, weights);
        let squares = outputs.iter().zip(&rows.y).map(|(output, y)| f64::from(output - y).powi(2));
        (squares.sum::<f64>() / outputs.len() as f64).sqrt()
    }

    /// Notes the weights after a step, and returns their training error and the steps since the best.
    pub fn record(&mut self, step: u32, weights: &[f32]) -> (f64, u32) {
        let all = std::iter::once(self.sample.as_ref().unwrap_or(&self.training)).chain(&self.held_out);
        let errors: Vec<f64> = all.map(|rows| self.error(rows, weights)).collect();
        for (trace, error) in
            self.network.history.iter_mut().zip(&errors).filter(|(_, error)| error.is_finite())
        {
            trace.steps.push(step);
            trace.values.push(error * self.network.target.deviation);
        }
        let error = errors[errors.len() - 1];
        if self.held_out.is_none() || self.best.is_none_or(|(_, least)| error < least) {
            self.best = Some((step, error));
            self.network.weights =
                Matrix::new(1, weights.len(), weights.iter().map(|&weight| weight.into()).collect());
        }
        (errors[0], self.best.map_or(0, |(best, _)| step - best))
    }

    pub fn finish(self) -> Network {
        self.network
    }
}
