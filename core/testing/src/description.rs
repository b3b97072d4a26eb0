//! Checks that an operator's description is whole, and agrees with its own example.

use pozzolan_sdk::description::{Description, Role};
use pozzolan_sdk::{Error, Result};

use crate::actions::faults_in_action;
use crate::example::Example;

/// Fails with every fault at once, so that an author can mend them all in one go.
pub fn check_description(description: &Description, example: &Example) -> Result<()> {
    let mut faults = faults_in_documentation(description);
    faults.extend(faults_in_example(description, example));
    for action in &description.actions {
        faults.extend(faults_in_action(description, action));
    }
    Error::all(faults.into_iter().map(Error::new))
}

fn faults_in_documentation(description: &Description) -> Vec<String> {
    let mut faults = Vec::new();
    if !description.name.contains('.') || !description.name.split('.').all(is_plain_word) {
        faults.push("its name is not of the form `family.name`".into());
    }
    if description.documentation.is_empty() {
        faults.push("its struct has no doc comment".into());
    }
    if description.role == Role::Operator && description.outputs.is_empty() {
        faults.push("it has no output".into());
    }
    if description.settings.get("additionalProperties").is_none() {
        faults.push("it passes over a misspelled setting: add `#[serde(deny_unknown_fields)]`".into());
    }
    if let Some(settings) = description.settings["properties"].as_object() {
        for (setting, schema) in settings {
            if !schema["description"].is_string() {
                faults.push(format!("the setting `{setting}` has no doc comment"));
            }
        }
    }
    for port in description.inputs.iter().chain(&description.outputs) {
        if !is_plain_word(&port.name) || port.documentation.is_empty() {
            faults.push(format!("the port `{}` needs a plain name and documentation", port.name));
        }
    }
    faults
}

fn faults_in_example(description: &Description, example: &Example) -> Vec<String> {
    let mut faults = Vec::new();
    if example.uses != description.name {
        faults.push(format!("its example uses `{}`", example.uses));
    }
    for port in &description.inputs {
        let is_needed = !port.optional && port.default.is_none();
        if is_needed && !example.inputs.contains_key(port.name.as_ref()) {
            faults.push(format!("its example leaves out the input `{}`", port.name));
        }
    }
    for connected in example.inputs.keys() {
        if description.inputs.iter().all(|port| port.name != *connected) {
            faults.push(format!("its example has an unknown input `{connected}`"));
        }
    }
    faults
}

fn is_plain_word(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|character| character.is_alphanumeric() || character == '_')
}
