//! These modules keep what a watched study has told the page. The watch writes it, and requests read it.

mod live;
mod node;
mod state;

pub use live::LiveStudy;
pub use node::{NamedOutput, NodeState};
pub use state::StudyState;
