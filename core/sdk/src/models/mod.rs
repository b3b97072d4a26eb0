//! Models: what one is, how any operator uses one, and the traits by which a plugin provides its own.

mod call;
mod classes;
mod encoder;
mod learner;
mod model;
mod offer;
pub mod offers;
mod predicting;
mod predictor;
mod regressor;
mod regressor_adapter;
mod signature;
mod target;
mod training;

pub use classes::{ClassLabels, ClassSamples, ClassScores, Link, softmax};
pub use encoder::Encoder;
pub use learner::Learner;
pub use model::Model;
pub(crate) use offer::Offer;
pub use predictor::Predictor;
pub use regressor::{Regression, Regressor, Samples};
pub use signature::Signature;
pub use target::TargetKind;
pub use training::Training;
