//! `learn.evolved` fits a small network whose weights an optimizer searches.
//!
//! Optimizers work in the unit cube, so each weight is one coordinate, which runs from `-bound` to `bound`.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random;

use crate::architecture::{Architecture, Convolution};
use crate::backend::Activation;
use crate::fitting::Fitting;
use crate::layer::{self, Layer};
use crate::network::Network;

/// A search without gradients gets nowhere with more weights than this.
const MOST_WEIGHTS: usize = 20_000;
/// How many random networks the optimizer is offered to start from. It should cover a usual population.
const STARTS: usize = 100;
/// How many networks one thread scores at a time.
const NETWORKS_PER_CHUNK: usize = 32;

/// Fits a small network by letting any optimizer search its weights, with no gradients.
///
/// The features and the target are standardised, and the optimizer minimises the RMSE on the training rows.
/// It starts from networks with the small random weights that training by gradients starts from. Some groups
/// are held out inside the fit, and the weights that are kept are the best of the generation that predicted
/// those best. The model's history has both errors by generation.
///
/// Keep the network small: a search copes with some hundred weights. `learn.mlp` is quicker, and usually
/// better.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Evolved {
    /// The kind of network.
    network: Kind,
    /// The units in each dense layer.
    #[schemars(inner(range(min = 1, max = 4096)), length(max = 20))]
    layers: Vec<usize>,
    /// For `cnn`, the number of filters.
    #[schemars(range(min = 1, max = 4096))]
    filters: usize,
    /// For `cnn`, how many neighbouring features each filter sees.
    #[schemars(range(min = 1, max = 100))]
    kernel: usize,
    /// What each hidden unit applies to its sum.
    activation: Activation,
    /// Each weight lies between minus this and this.
    #[schemars(range(min = 0.01, max = 100))]
    bound: f64,
    /// The share of the rows, in whole groups, that is held out to choose the generation.
    #[schemars(range(min = 0, max = 0.5))]
    validation_share: f64,
    /// How many networks an optimizer tries, unless it has a budget of its own.
    #[schemars(range(min = 4, max = 100_000_000))]
    evaluations: usize,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    /// Dense layers.
    Mlp,
    /// A one-dimensional convolution before them.
    Cnn,
}

impl Default for Evolved {
    fn default() -> Self {
        Self {
            network: Kind::Mlp,
            layers: vec![6],
            filters: 2,
            kernel: 2,
            activation: Activation::Tanh,
            bound: 1.0,
            validation_share: 0.15,
            evaluations: 30_000,
        }
    }
}

impl Evolved {
    fn architecture(&self) -> Architecture {
        let convolution = match self.network {
            Kind::Mlp => None,
            Kind::Cnn => Some(Convolution { filters: self.filters, kernel: self.kernel, pool: 1 }),
        };
        Architecture {
            convolution,
            dense: self.layers.clone(),
            activation: self.activation,
            ..Architecture::default()
        }
    }

    /// The weights that a point of the unit cube stands for.
    fn weights_at(&self, point: &[f64]) -> Vec<f32> {
        point.iter().map(|coordinate| ((2.0 * coordinate - 1.0) * self.bound) as f32).collect()
    }

    /// Random networks as points of the unit cube, one in each row.
    fn starting_points(&self, layers: &[Layer], seed: u64) -> Matrix {
        let mut random = random::seeded(seed);
        let mut coordinates = Vec::new();
        for _ in 0..STARTS {
            for weight in layer::initial_weights(layers, &mut random) {
                coordinates.push((0.5 + 0.5 * f64::from(weight) / self.bound).clamp(0.0, 1.0));
            }
        }
        Matrix::new(STARTS, layer::weight_count(layers), coordinates)
    }

    /// The training error of the network at each point. It is always finite, as optimizers need.
    fn errors_at(&self, points: &Matrix, fitting: &Fitting, host: Host) -> Result<Vec<f64>> {
        let error_at = |point: &[f64]| fitting.rmse(&fitting.training, &self.weights_at(point)).min(f64::MAX);
        points.in_chunks(NETWORKS_PER_CHUNK, host, |chunk| Ok(chunk.iter_rows().map(error_at).collect()))
    }
}

impl Regressor for Evolved {
    const NAME: &str = "learn.evolved";
    const PHRASE: &str =
        "a network ({network})[ with layers of {layers} units], whose weights {optimizer} searches";
    const INPUTS: &[Port] =
        &[Port::optimizer("optimizer", "What searches the weights.").or("optimize.rapso")];
    const EXAMPLE: &str =
        "uses: learn.evolved\nin: { optimizer: optimize.mvo }\nwith: { network: cnn, layers: [4] }";
    const CITATIONS: &[&str] =
        &["Yao (1999). Evolving artificial neural networks. Proceedings of the IEEE 87(9), 1423-1447."];
    type Fitted = Network;

    fn fit(&self, samples: &Samples, task: &Task) -> Result<Network> {
        let mut fitting = Fitting::new(self.architecture(), samples, self.validation_share, task.seed)?;
        let dimensions = layer::weight_count(&fitting.layers);
        if dimensions > MOST_WEIGHTS {
            let message =
                format!("the network has {dimensions} weights, and a search takes at most {MOST_WEIGHTS}");
            return Err(Error::new(message).help("make `layers` smaller, or use `learn.mlp`"));
        }
        let space = Space {
            dimensions,
            objectives: 1,
            start: self.starting_points(&fitting.layers, task.seed),
            evaluations: Some(self.evaluations),
            ..Space::default()
        };

        // With all weights at zero the network predicts the mean, which the search must beat.
        let mut best_weights = vec![0.0; dimensions];
        let mut least_error = fitting.record(0, &best_weights).training_error;
        let mut search = task.input::<Recipe>("optimizer")?.start(space, task.seed, task.host)?;
        search.run(dimensions, |points, generation| {
            let errors = self.errors_at(&points, &fitting, task.host)?;
            for (point, &error) in points.iter_rows().zip(&errors) {
                if error < least_error {
                    best_weights = self.weights_at(point);
                    least_error = error;
                }
            }
            fitting.record(generation as u32, &best_weights);
            Ok(Evaluated {
                violations: vec![0.0; errors.len()],
                objectives: Matrix::new(errors.len(), 1, errors),
                points,
            })
        })?;
        Ok(fitting.finish())
    }
}
