//! This layer asks the models for their predictions, for the inputs that were tested, and for how unsure they
//! are. It knows nothing of any one learner.

mod cautious;
mod hosted;
mod normal;
mod surrogate;
mod tested;

pub use cautious::{Caution, CautiousModel, corrected_outputs, with_own_values};
pub use normal::{NORMAL_SAMPLE, NORMAL_SAMPLE_SIZE};
pub use surrogate::{DATA_EDGE, Surrogate};
pub use tested::{MOST_TESTED_ROWS, Range, TestedInputs, evenly_spaced_rows, numbers_for, unit_suffix};
