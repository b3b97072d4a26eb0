use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, RngExt};
use serde_json::json;

use crate::architecture::{Architecture, Convolution};
use crate::backend::Activation;
use crate::lanes::Batches;
use crate::mlp::Mlp;
use crate::network::Network;
use crate::tape::Tape;

fn predict(architecture: &Architecture, weights: &[f32], z: &Matrix) -> Vec<f32> {
    Batches::new(z).predict(architecture, &architecture.layers(z.columns()).unwrap(), weights)
}

#[test]
fn burns_outputs_and_gradient_are_those_of_the_predicting_code() {
    let convolution = Some(Convolution { filters: 3, kernel: 2, pool: 2 });
    let of = |convolution, recurrent: &[usize], wide, activation| Architecture {
        convolution,
        recurrent: recurrent.into(),
        dense: vec![4],
        wide,
        activation,
    };
    let mut random = random::seeded(3);
    for features in [1, 4] {
        for architecture in [
            of(None, &[], false, Activation::Relu),
            of(None, &[], true, Activation::Silu),
            of(None, &[3, 2], false, Activation::Sigmoid),
            of(convolution, &[], false, Activation::Tanh),
            of(convolution, &[3], false, Activation::Silu),
        ] {
            let (layers, z) = (
                architecture.layers(features).unwrap(),
                Matrix::from_fn(3, features, |_, _| random::normal(&mut random)),
            );
            let weights: Vec<f32> = layers
                .iter()
                .flat_map(|layer| 0..layer.size())
                .map(|_| random.random_range(-1.0..1.0))
                .collect();
            let compare = |outputs: Vec<f32>| {
                assert!(
                    outputs
                        .iter()
                        .zip(predict(&architecture, &weights, &z))
                        .all(|(a, b)| (a - b).abs() < 1e-5)
                );
                vec![1.0; 3]
            };
            let gradient =
                Tape::new(&layers, &weights, 0.0, &mut random).gradient(&architecture, &z, compare).unwrap();
            assert_eq!(gradient.len(), weights.len());
            for (i, slope) in gradient.into_iter().enumerate() {
                let moved = |by: f32| {
                    let mut weights = weights.clone();
                    weights[i] += by;
                    predict(&architecture, &weights, &z).iter().sum::<f32>()
                };
                assert!((slope - (moved(1e-3) - moved(-1e-3)) / 2e-3).abs() < 5e-3, "{i}: {slope}");
            }
        }
    }
}

#[test]
fn the_cell_is_the_standard_lstm() {
    let architecture = Architecture { recurrent: vec![1], ..Architecture::default() };
    let (input, recurrent) = ([0.1_f32, 0.2, 0.3, 0.4], [0.5, -0.6, 0.7, -0.8]);
    let weights = [&input[..], &[0.0; 4], &input, &[0.0; 4], &recurrent, &[0.0; 4], &[2.0, 1.0]].concat();
    let (sigmoid, mut output, mut cell) = (|x: f32| 1.0 / (1.0 + (-x).exp()), 0.0, 0.0);
    for x in [1.0, -2.0] {
        let gate = |i: usize| input[i] * x + recurrent[i] * output;
        cell = sigmoid(gate(0)) * cell + sigmoid(gate(1)) * gate(3).tanh();
        output = sigmoid(gate(2)) * cell.tanh();
    }
    let found = predict(&architecture, &weights, &Matrix::new(1, 2, vec![1.0, -2.0]))[0];
    assert!((found - (2.0 * output + 1.0)).abs() < 1e-6);
}

fn fit(settings: serde_json::Value, y: impl Fn(usize, &[f64]) -> f64) -> Result<(Network, Matrix)> {
    let x = Matrix::from_fn(200, 2, |row, i| ((row * [37, 11][i]) % 200) as f64 / 100.0);
    let (y, groups): (Vec<f64>, Vec<u32>) =
        x.iter_rows().enumerate().map(|(i, row)| (y(i, row), i as u32)).unzip();
    let learner: Mlp = serde_json::from_value(settings)?;
    Ok((Regressor::fit(&learner, &Samples { x: &x, y: &y, groups: &groups }, &Task::new(Host::NONE, 0))?, x))
}

#[test]
fn the_absolute_loss_ignores_outliers_and_a_row_is_predicted_alike_in_any_batch() {
    let settings = json!({ "layers": [], "loss": "mae", "validation_share": 0, "rate": 0.02 });
    let (network, x) = fit(settings, |i, row| 3.0 * row[0] + if i % 10 == 0 { 10.0 } else { 0.0 }).unwrap();
    let all = network.predict(&x, Host::NONE).unwrap();
    assert!(all.iter().zip(x.iter_rows()).all(|(y, row)| (y - 3.0 * row[0]).abs() < 0.3));
    assert_eq!(network.predict(&x.take(&[77]), Host::NONE).unwrap(), [all[77]]);
}

#[test]
fn training_on_noise_stops_early_and_a_wild_rate_is_an_error() {
    let noise = |i: usize, _: &[f64]| random::normal(&mut random::seeded(i as u64));
    let history = fit(json!({ "patience": 5 }), noise).unwrap().0.history();
    let best =
        (0..history[1].values.len()).min_by(|&a, &b| history[1].values[a].total_cmp(&history[1].values[b]));
    assert_eq!(best.unwrap() + 6, history[1].values.len());
    for rate in [3e3, 1e30] {
        let outcome = fit(json!({ "rate": rate }), |_, row| row[0]);
        assert!(outcome.err().is_some_and(|error| error.to_string().contains("lower `rate`")), "{rate}");
    }
}
