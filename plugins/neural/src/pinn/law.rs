//! The network that gives a mix's stress at each of some fixed strains, between which the law is straight.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Encoder, Scale};
use pozzolan_section::Laws;

use crate::architecture::Architecture;
use crate::backend::{Activation, Layer};
use crate::lanes::Batches;

/// The knots in compression, which are evenly spaced. Those in tension grow apart, as all happens near zero there.
pub const COMPRESSIVE: usize = 60;
const TENSILE: i32 = 27;
/// The usual strain at the peak.
pub const PEAK: f64 = 0.002;

/// Its output is the logarithm of the stress over that of a rough law.
#[derive(Serialize, Deserialize)]
pub struct Network {
    pub mix: Vec<Column>,
    encoder: Encoder,
    scales: Vec<Scale>,
    pub strains: Vec<f64>,
    pub reached: [f64; 2],
    /// About the rough law's peak, in MPa.
    pub strength: f64,
    pub architecture: Architecture,
    pub weights: Matrix,
}

/// How far a strain is into compression, and into tension.
fn progress(strain: f64) -> [f64; 2] {
    [(-strain).max(0.0) / PEAK, (strain.max(0.0) / 1e-4).ln_1p()]
}

impl Network {
    pub fn new(mixes: &Table, reached: [f64; 2], layers: &[usize]) -> Result<Self> {
        let (encoder, step) = (Encoder::fit(mixes)?, (-reached[0]).max(3.0 * PEAK) / COMPRESSIVE as f64);
        let compressive = (0..=COMPRESSIVE).rev().map(|i| 0.0 - step * i as f64);
        Ok(Self {
            mix: mixes.layout().columns,
            scales: Scale::of_columns(&encoder.encode(mixes)?.x),
            encoder,
            strains: compressive
                .chain((1..=TENSILE).map(|i| 2.5e-5 * (1.35_f64.powi(i) - 1.0) / 0.35))
                .collect(),
            reached,
            strength: 1.0,
            architecture: Architecture {
                dense: layers.into(),
                activation: Activation::Tanh,
                ..Architecture::default()
            },
            weights: Matrix::default(),
        })
    }

    pub fn layers(&self) -> Result<Vec<Layer>> {
        self.architecture.layers(2 + self.scales.len())
    }

    /// The distinct mixes in standard deviations, and which of them each row is.
    pub fn distinct(&self, rows: &Table) -> Result<(Matrix, Vec<usize>)> {
        let z =
            Scale::apply_all(&self.scales, &self.encoder.encode(&rows.conform(&self.mix, Host::NONE)?)?.x)?;
        Ok(z.distinct())
    }

    /// A row for each mix and knot.
    pub fn inputs(&self, mixes: &Matrix) -> Matrix {
        let knots: Vec<[f64; 2]> = self.strains.iter().copied().map(progress).collect();
        Matrix::from_fn(mixes.rows() * knots.len(), 2 + mixes.columns(), |row, i| match i {
            0 => knots[row % knots.len()][0] - 1.0,
            1 => knots[row % knots.len()][1] / 2.0,
            // Small, so that the law starts out linear in the mix, and stays so unless the data say otherwise.
            _ => mixes.row(row / knots.len())[i - 2] / 6.0,
        })
    }

    /// A row for each mix, from the outputs for its [`inputs`](Self::inputs).
    pub fn stresses(&self, outputs: &[f32]) -> Matrix {
        let count = self.strains.len().max(1);
        Matrix::from_fn(outputs.len() / count, self.strains.len(), |mix, knot| {
            let (strain, output) = (self.strains[knot], f64::from(outputs[mix * count + knot]));
            let [compression, tension] = progress(strain);
            self.strength * strain / PEAK * (0.5 - 0.5 * compression - 1.3 * tension + output).exp()
        })
    }

    pub fn laws(&self, rows: &Table) -> Result<Laws> {
        let ((mixes, which), layers) = (self.distinct(rows)?, self.layers()?);
        let weights: Vec<f32> = self.weights.values().iter().map(|&weight| weight as f32).collect();
        if layers.iter().map(|layer| layer.size()).sum::<usize>() != weights.len() {
            bail!("the model is damaged: its weights do not fit its layers");
        }
        let outputs = Batches::new(&self.inputs(&mixes)).predict(&self.architecture, &layers, &weights);
        Ok(Laws {
            strains: self.strains.clone(),
            stresses: self.stresses(&outputs).take(&which),
            reached: self.reached,
        })
    }
}
