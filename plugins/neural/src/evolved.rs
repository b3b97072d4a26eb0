//! `learn.evolved`: a small network whose weights an optimizer searches.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random;

use crate::architecture::{Architecture, Convolution};
use crate::backend::Activation;
use crate::network::{Lesson, Network};

/// A search without gradients gets nowhere with more.
const MOST_WEIGHTS: usize = 20_000;
const STARTS: usize = 100;

/// Fits a small network by letting any optimizer search its weights, with no gradients.
///
/// The features and the target are standardised, and the optimizer minimises the RMSE on the training rows. It
/// starts from networks with the small random weights that training by gradients starts from. Some groups are held
/// out inside the fit, and the weights that are kept are the best of the generation that predicted those best. The
/// model's history has both errors by generation.
///
/// Keep the network small: a search copes with some hundred weights. `learn.mlp` is quicker, and usually better.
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

#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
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
        let Self { filters, kernel, activation, bound, .. } = *self;
        let convolution = (self.network == Kind::Cnn).then_some(Convolution { filters, kernel, pool: 1 });
        let architecture =
            Architecture { convolution, dense: self.layers.clone(), activation, ..Architecture::default() };
        let mut lesson = Lesson::new(architecture, samples, self.validation_share, task.seed)?;
        let dimensions = lesson.layers.iter().map(|layer| layer.size()).sum();
        if dimensions > MOST_WEIGHTS {
            let error = Error::new(format!(
                "the network has {dimensions} weights, and a search takes at most {MOST_WEIGHTS}"
            ));
            return Err(error.help("make `layers` smaller, or use `learn.mlp`"));
        }
        let mut random = random::seeded(task.seed);
        let initial = (0..STARTS).flat_map(|_| &lesson.layers).flat_map(|layer| layer.initial(&mut random));
        let start = initial.map(|weight| (0.5 + 0.5 * f64::from(weight) / bound).clamp(0.0, 1.0)).collect();
        let space = Space {
            dimensions,
            objectives: 1,
            start: Matrix::new(STARTS, dimensions, start),
            evaluations: Some(self.evaluations),
            ..Space::default()
        };
        let weights =
            |point: &[f64]| point.iter().map(|x| ((2.0 * x - 1.0) * bound) as f32).collect::<Vec<_>>();
        // With no weights at all it predicts the mean, which a search must beat.
        let mut best = vec![0.0; dimensions];
        let (mut least, _) = lesson.record(0, &best);
        let mut search = task.input::<Recipe>("optimizer")?.start(space, task.seed, task.host)?;
        search.run(dimensions, |points, generation| {
            let error = |point: &[f64]| lesson.error(&lesson.training, &weights(point)).min(f64::MAX);
            let errors =
                points.in_chunks(32, task.host, |points| Ok(points.iter_rows().map(error).collect()))?;
            for (point, &error) in points.iter_rows().zip(&errors) {
                if error < least {
                    (best, least) = (weights(point), error);
                }
            }
            lesson.record(generation as u32, &best);
            Ok(Evaluated {
                violations: vec![0.0; errors.len()],
                objectives: Matrix::new(errors.len(), 1, errors),
                points,
            })
        })?;
        Ok(lesson.finish())
    }
}
