//! What a task tells the user beside its result.

use serde::{Deserialize, Serialize};

/// Something that a task tells the user. It is kept with the result, and shown again when that is reused.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Notice {
    /// What kind of notice it is.
    pub level: Level,
    /// The words for the user. Names stand in backticks.
    pub text: String,
}

/// The kinds of notice, which decide where one is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// A sentence for the report's account of the methods.
    Method,
    /// A sentence for the report's answer.
    Finding,
    /// A reason to doubt the result.
    Warning,
    /// Something to know of the result, such as what was converted.
    Note,
}
