//! What the standard operators tell each other in the metadata of their tables.
//!
//! Each struct is kept as JSON under its `KEY`. It is saved with results, so a field may be added only with a
//! default.

use serde::{Deserialize, Serialize};

/// On a table of designs: which of its columns the search varied, and which it optimised.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Front {
    pub variables: Vec<String>,
    pub maximize: Vec<String>,
    pub minimize: Vec<String>,
}

impl Front {
    pub const KEY: &str = "pozzolan:front";
}
