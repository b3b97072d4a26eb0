//! Checks that the two backends agree, that the LSTM is the standard one, and how training behaves.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, Random, RngExt};
use serde_json::json;

use crate::architecture::{Architecture, Convolution};
use crate::backend::Activation;
use crate::lanes::Batches;
use crate::layer;
use crate::mlp::Mlp;
use crate::network::Network;
use crate::tape::Tape;

fn predict(architecture: &Architecture, weights: &[f32], features: &Matrix) -> Vec<f32> {
    let layers = architecture.layers(features.columns()).unwrap();
    Batches::new(features).predict(architecture, &layers, weights)
}

/// Compares burn's outputs with the predicted ones, and its gradient of their sum with finite differences.
fn assert_backends_agree(architecture: &Architecture, feature_count: usize, random: &mut Random) {
    let layers = architecture.layers(feature_count).unwrap();
    let features = Matrix::from_fn(3, feature_count, |_, _| random::normal(random));
    let weights: Vec<f32> =
        (0..layer::weight_count(&layers)).map(|_| random.random_range(-1.0..1.0)).collect();

    let output_gradient = |outputs: Vec<f32>| {
        for (output, predicted) in outputs.iter().zip(predict(architecture, &weights, &features)) {
            assert!((output - predicted).abs() < 1e-5);
        }
        vec![1.0; outputs.len()]
    };
    let tape = Tape::new(&layers, &weights, 0.0, random);
    let gradient = tape.gradient(architecture, &features, output_gradient).unwrap();

    assert_eq!(gradient.len(), weights.len());
    for (i, derivative) in gradient.into_iter().enumerate() {
        let sum_after = |change: f32| {
            let mut weights = weights.clone();
            weights[i] += change;
            predict(architecture, &weights, &features).iter().sum::<f32>()
        };
        let expected = (sum_after(1e-3) - sum_after(-1e-3)) / 2e-3;
        assert!((derivative - expected).abs() < 5e-3, "{i}: {derivative}");
    }
}

#[test]
fn burns_outputs_and_gradient_are_those_of_the_predicting_code() {
    let convolution = Some(Convolution { filters: 3, kernel: 2, pool: 2 });
    let dense = |activation| Architecture { dense: vec![4], activation, ..Architecture::default() };
    let architectures = [
        dense(Activation::Relu),
        Architecture { wide: true, ..dense(Activation::Silu) },
        Architecture { recurrent: vec![3, 2], ..dense(Activation::Sigmoid) },
        Architecture { convolution, ..dense(Activation::Tanh) },
        Architecture { convolution, recurrent: vec![3], ..dense(Activation::Silu) },
    ];
    let mut random = random::seeded(3);
    for feature_count in [1, 4] {
        for architecture in &architectures {
            assert_backends_agree(architecture, feature_count, &mut random);
        }
    }
}

#[test]
fn the_cell_is_the_standard_lstm() {
    let architecture = Architecture { recurrent: vec![1], ..Architecture::default() };
    let input = [0.1_f32, 0.2, 0.3, 0.4];
    let recurrent = [0.5, -0.6, 0.7, -0.8];
    let biases = [0.0; 4];
    let output_layer = [2.0, 1.0];
    let weights = [&input[..], &biases, &input, &biases, &recurrent, &biases, &output_layer].concat();

    let sigmoid = |x: f32| 1.0 / (1.0 + (-x).exp());
    let mut output = 0.0;
    let mut cell = 0.0;
    for feature in [1.0, -2.0] {
        let gate = |i: usize| input[i] * feature + recurrent[i] * output;
        cell = sigmoid(gate(0)) * cell + sigmoid(gate(1)) * gate(3).tanh();
        output = sigmoid(gate(2)) * cell.tanh();
    }

    let predicted = predict(&architecture, &weights, &Matrix::new(1, 2, vec![1.0, -2.0]))[0];
    assert!((predicted - (2.0 * output + 1.0)).abs() < 1e-6);
}

/// 200 rows that are scattered over a square.
fn scattered_rows() -> Matrix {
    Matrix::from_fn(200, 2, |row, column| ((row * [37, 11][column]) % 200) as f64 / 100.0)
}

/// Fits `learn.mlp` on the scattered rows. `target` is given each row's number and features.
fn fit(settings: serde_json::Value, target: impl Fn(usize, &[f64]) -> f64) -> Result<Network> {
    let x = scattered_rows();
    let y: Vec<f64> = x.iter_rows().enumerate().map(|(i, row)| target(i, row)).collect();
    let groups: Vec<u32> = (0..x.rows() as u32).collect();
    let learner: Mlp = serde_json::from_value(settings)?;
    Regressor::fit(&learner, &Samples { x: &x, y: &y, groups: &groups }, &Task::new(Host::NONE, 0))
}

#[test]
fn the_absolute_loss_ignores_outliers_and_a_row_is_predicted_alike_in_any_batch() {
    let settings = json!({ "layers": [], "loss": "mae", "validation_share": 0, "rate": 0.02 });
    let network = fit(settings, |i, row| 3.0 * row[0] + if i % 10 == 0 { 10.0 } else { 0.0 }).unwrap();
    let x = scattered_rows();
    let predicted = network.predict(&x, Host::NONE).unwrap();
    assert!(predicted.iter().zip(x.iter_rows()).all(|(y, row)| (y - 3.0 * row[0]).abs() < 0.3));
    assert_eq!(network.predict(&x.take(&[77]), Host::NONE).unwrap(), [predicted[77]]);
}

#[test]
fn training_on_noise_stops_early() {
    let noise = |i: usize, _: &[f64]| random::normal(&mut random::seeded(i as u64));
    let network = fit(json!({ "patience": 5 }), noise).unwrap();
    let errors = &network.history[1].values;
    let best = (0..errors.len()).min_by(|&i, &j| errors[i].total_cmp(&errors[j])).unwrap();
    assert_eq!(errors.len() - 1, best + 5);
}

#[test]
fn a_wild_rate_is_an_error() {
    for rate in [3e3, 1e30] {
        let outcome = fit(json!({ "rate": rate }), |_, row| row[0]);
        assert!(outcome.err().is_some_and(|error| error.to_string().contains("lower `rate`")), "{rate}");
    }
}
