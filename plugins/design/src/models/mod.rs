//! This layer asks the models for their predictions, for the inputs that were tested, and for how unsure they
//! are. It knows nothing of any one kind of model.

mod hosted;
mod normal;
mod surrogate;
mod tested;

pub use hosted::HostedModel;
pub use normal::{NORMAL_SAMPLE, NORMAL_SAMPLE_SIZE};
pub use surrogate::{DATA_EDGE, Surrogate};
pub use tested::{MOST_TESTED_ROWS, Range, TestedInputs, evenly_spaced_rows, numbers_for, unit_suffix};
