//! Whether a description is whole, and agrees with its own example.

use indexmap::IndexMap;
use serde::Deserialize;

use crate::description::{Description, Role};
use crate::protocol::SettingsJson;
use crate::{Error, Result};

#[derive(Deserialize)]
struct Example {
    uses: String,
    #[serde(default, rename = "in")]
    inputs: IndexMap<String, serde::de::IgnoredAny>,
    #[serde(default)]
    with: SettingsJson,
}

/// Returns the settings of the example.
pub fn check(description: &Description) -> Result<SettingsJson> {
    let Description { name, role, documentation, inputs, outputs, settings, example, .. } = description;
    let example: Example = serde_yaml::from_str(example)
        .map_err(|error| Error::from(error).context("its example is no node"))?;
    let mut faults = Vec::new();
    let mut require = |holds: bool, fault: String| faults.extend((!holds).then(|| Error::new(fault)));
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || c == '_');
    require(
        name.contains('.') && name.split('.').all(is_word),
        "its name is not of the form `family.name`".into(),
    );
    require(!documentation.is_empty(), "its struct has no doc comment".into());
    require(*role != Role::Operator || !outputs.is_empty(), "it has no output".into());
    require(example.uses == *name, format!("its example uses `{}`", example.uses));
    require(
        settings.get("additionalProperties").is_some(),
        "it passes over a misspelled setting: add `#[serde(deny_unknown_fields)]`".into(),
    );
    for (setting, schema) in settings["properties"].as_object().into_iter().flatten() {
        require(schema["description"].is_string(), format!("the setting `{setting}` has no doc comment"));
    }
    for port in inputs.iter().chain(outputs) {
        require(
            is_word(&port.name) && !port.documentation.is_empty(),
            format!("the port `{}` needs a plain name and documentation", port.name),
        );
    }
    for port in inputs.iter().filter(|port| !port.optional && port.default.is_none()) {
        require(
            example.inputs.contains_key(port.name.as_ref()),
            format!("its example leaves out the input `{}`", port.name),
        );
    }
    for typed in example.inputs.keys() {
        require(
            inputs.iter().any(|port| port.name == *typed),
            format!("its example has an unknown input `{typed}`"),
        );
    }
    Error::all(faults).map(|()| example.with)
}
