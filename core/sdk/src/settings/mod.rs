//! An operator's settings: the trait of their struct, and types for those that mean more than their JSON
//! says.

mod quantity;
pub mod setting;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A struct of settings. Its doc comment documents the operator, and those of its fields the settings.
pub trait Settings: Serialize + DeserializeOwned + JsonSchema + Sync + 'static {}

impl<T: Serialize + DeserializeOwned + JsonSchema + Sync + 'static> Settings for T {}

/// Settings as they are sent and stored: each value by its name.
pub type SettingsJson = serde_json::Map<String, serde_json::Value>;
