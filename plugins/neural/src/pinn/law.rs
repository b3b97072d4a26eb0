//! The network that gives a mix's stress at each of some fixed strains, the knots. Between them the law is
//! straight.
//!
//! The network's output is the logarithm of the stress over that of a rough law. So the stress is zero at
//! zero strain and has the strain's sign, whatever the weights are, and training starts from a plausible
//! curve.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Encoder, Scale};
use pozzolan_section::Laws;

use crate::architecture::Architecture;
use crate::backend::Activation;
use crate::lanes::Batches;
use crate::layer::{self, Layer};

/// The usual compressive strain at a concrete's peak stress.
pub const PEAK_STRAIN: f64 = 0.002;
/// About the tensile strain at which concrete cracks.
const CRACKING_STRAIN: f64 = 1e-4;

/// The knots in compression are evenly spaced. One at zero follows them.
pub const COMPRESSIVE_KNOTS: usize = 60;
/// The knots in tension grow apart, since the concrete cracks close to zero and carries little after that.
const TENSILE_KNOTS: i32 = 27;
const FIRST_TENSILE_KNOT: f64 = 2.5e-5;
/// Each gap between knots in tension is wider than the one before by this share.
const TENSILE_GROWTH: f64 = 0.35;

/// How fast the rough law softens in tension. Above 1, its stress falls after cracking. The value was chosen
/// by trial.
const TENSILE_SOFTENING: f64 = 1.3;
/// The standardised mix is divided by this, so that the law starts out linear in the mix, and stays so unless
/// the data say otherwise. It was chosen by trial: a smaller one lets the law bend more between tested mixes.
const MIX_DIVISOR: f64 = 6.0;
/// The network's first inputs say how far a knot is into compression and into tension. The mix follows.
const STRAIN_INPUTS: usize = 2;

#[derive(Serialize, Deserialize)]
pub struct LawNetwork {
    /// The columns on which the law depends.
    pub mix: Vec<Column>,
    encoder: Encoder,
    scales: Vec<Scale>,
    /// The strain at each knot, in ascending order.
    #[serde(rename = "strains")]
    pub knots: Vec<f64>,
    /// The least and the greatest strain that the tests reached.
    pub reached: [f64; 2],
    /// The rough law's peak stress in compression, in MPa.
    pub strength: f64,
    pub architecture: Architecture,
    pub weights: Matrix,
}

/// How far a strain is into compression, in usual peak strains.
fn compression(strain: f64) -> f64 {
    (-strain).max(0.0) / PEAK_STRAIN
}

/// How far a strain is into tension, on a logarithmic scale.
fn tension(strain: f64) -> f64 {
    (strain.max(0.0) / CRACKING_STRAIN).ln_1p()
}

/// The knots cover the tests' compression, and at least three times the usual peak strain.
fn knots(least_strain: f64) -> Vec<f64> {
    let spacing = (-least_strain).max(3.0 * PEAK_STRAIN) / COMPRESSIVE_KNOTS as f64;
    // Subtracting from zero makes the last of these 0, where a negation would make it -0.
    let compressive = (0..=COMPRESSIVE_KNOTS).rev().map(|i| 0.0 - spacing * i as f64);
    // The compiler rounds a power of constants otherwise than the running program does. The base is hidden
    // from it, so that the knots, and with them the fit, do not depend on how far this was optimised.
    let growth = std::hint::black_box(1.0 + TENSILE_GROWTH);
    let tensile = (1..=TENSILE_KNOTS).map(|i| FIRST_TENSILE_KNOT * (growth.powi(i) - 1.0) / TENSILE_GROWTH);
    compressive.chain(tensile).collect()
}

impl LawNetwork {
    /// A network that has no weights yet, and a strength of 1.
    pub fn new(mixes: &Table, reached: [f64; 2], hidden_layers: &[usize]) -> Result<Self> {
        let encoder = Encoder::fit(mixes)?;
        let scales = Scale::of_columns(&encoder.encode(mixes)?.x);
        let architecture = Architecture {
            dense: hidden_layers.into(),
            activation: Activation::Tanh,
            ..Architecture::default()
        };
        Ok(Self {
            mix: mixes.layout().columns,
            encoder,
            scales,
            knots: knots(reached[0]),
            reached,
            strength: 1.0,
            architecture,
            weights: Matrix::default(),
        })
    }

    pub fn layers(&self) -> Result<Vec<Layer>> {
        self.architecture.layers(STRAIN_INPUTS + self.scales.len())
    }

    /// The distinct mixes, standardised, and which of them each row is.
    pub fn distinct_mixes(&self, rows: &Table) -> Result<(Matrix, Vec<usize>)> {
        let encoded = self.encoder.encode(&rows.conform(&self.mix, Host::NONE)?)?;
        Ok(Scale::apply_all(&self.scales, &encoded.x)?.distinct())
    }

    /// The network's inputs, with a row for each knot of each mix.
    pub fn inputs(&self, mixes: &Matrix) -> Matrix {
        // These are shifted and scaled to be of the order of 1.
        let strain_inputs: Vec<[f64; STRAIN_INPUTS]> =
            self.knots.iter().map(|&strain| [compression(strain) - 1.0, tension(strain) / 2.0]).collect();
        let count = self.knots.len();
        Matrix::from_fn(mixes.rows() * count, STRAIN_INPUTS + mixes.columns(), |row, column| {
            if column < STRAIN_INPUTS {
                strain_inputs[row % count][column]
            } else {
                mixes.row(row / count)[column - STRAIN_INPUTS] / MIX_DIVISOR
            }
        })
    }

    /// The stress at each knot, with a row for each mix, from the outputs for the [`inputs`](Self::inputs).
    pub fn stresses(&self, outputs: &[f32]) -> Matrix {
        // A damaged model may have no knots.
        let count = self.knots.len().max(1);
        Matrix::from_fn(outputs.len() / count, self.knots.len(), |mix, knot| {
            let strain = self.knots[knot];
            let output = f64::from(outputs[mix * count + knot]);
            let rough_exponent = 0.5 - 0.5 * compression(strain) - TENSILE_SOFTENING * tension(strain);
            self.strength * strain / PEAK_STRAIN * (rough_exponent + output).exp()
        })
    }

    /// The stress at each knot where the network's output is zero.
    pub fn rough_law(&self) -> Vec<f64> {
        self.stresses(&vec![0.0; self.knots.len()]).row(0).to_vec()
    }

    /// The law of each row's mix.
    pub fn laws(&self, rows: &Table) -> Result<Laws> {
        let (mixes, mix_of_row) = self.distinct_mixes(rows)?;
        let layers = self.layers()?;
        let weights = layer::stored_weights(&layers, &self.weights)?;
        let outputs = Batches::new(&self.inputs(&mixes)).predict(&self.architecture, &layers, &weights);
        Ok(Laws {
            strains: self.knots.clone(),
            stresses: self.stresses(&outputs).take(&mix_of_row),
            reached: self.reached,
        })
    }
}
