//! Reads the node that an operator gives as its example.

use pozzolan_sdk::description::Description;
use pozzolan_sdk::indexmap::IndexMap;
use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::setting::OneOrMany;
use pozzolan_sdk::{Error, Result};
use serde::Deserialize;

/// The node in an operator's `EXAMPLE`.
#[derive(Clone, Debug, Deserialize)]
pub struct Example {
    /// The operator that it uses.
    pub uses: String,
    /// What it connects to each port: nodes, outputs such as `scores.predictions`, or operators.
    #[serde(default, rename = "in")]
    pub inputs: IndexMap<String, OneOrMany<String>>,
    /// What it has under `with`.
    #[serde(default, rename = "with")]
    pub settings: SettingsJson,
}

impl Example {
    /// The example of the operator that has this description.
    pub fn of(description: &Description) -> Result<Self> {
        serde_yaml::from_str(&description.example)
            .map_err(|error| Error::from(error).context("its example is no node"))
    }
}
