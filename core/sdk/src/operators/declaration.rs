//! What a learner or an optimizer declares, together with those that are nested in it.
//!
//! An operator that takes a learner uses this to refuse a target or a setting before anything is fitted.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::value::nested_settings;
use crate::description::{Description, Role};
use crate::settings::SettingsJson;
use crate::{Host, Recipe, Result, TargetKind, Value, schema};

/// The kinds of target and the settings that a learner or an optimizer takes, with those nested in it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Declaration {
    /// The outermost learner and each one nested in it, with the kinds of target that it takes.
    learners: Vec<(String, Vec<TargetKind>)>,
    /// The JSON Schema of each setting, under the name that [`Recipe::all_settings`] gives it.
    schemas: SettingsJson,
}

impl Declaration {
    /// The declaration of the operator that has this description.
    ///
    /// `nested` has those of the learners and optimizers on each of its ports.
    pub fn new(description: &Description, nested: IndexMap<String, Vec<Declaration>>) -> Self {
        let mut learners = Vec::new();
        if description.role == Role::Learner {
            learners.push((description.name.clone(), description.targets.clone()));
        }
        let mut schemas = description.settings["properties"].as_object().cloned().unwrap_or_default();
        for (port, declarations) in nested {
            let count = declarations.len();
            for (position, declaration) in declarations.into_iter().enumerate() {
                learners.extend(declaration.learners);
                schemas.extend(nested_settings(&port, position, count, declaration.schemas));
            }
        }
        Self { learners, schemas }
    }

    /// Fails unless the learner, and every learner nested in it, takes this kind of target.
    pub fn check_target(&self, kind: TargetKind) -> Result<()> {
        for (learner, taken) in &self.learners {
            kind.check_taken_by(learner, taken)?;
        }
        Ok(())
    }

    /// Fails if a setting may not have this value. A setting that has no schema may have any.
    pub fn check_setting(&self, name: &str, value: &Json) -> Result<()> {
        match self.schemas.get(name) {
            Some(setting) => schema::check_value(name, setting, value),
            None => Ok(()),
        }
    }

    /// Whether a setting takes only whole numbers. `None` means that its schema does not say that it takes
    /// numbers.
    pub fn is_whole(&self, name: &str) -> Option<bool> {
        schema::takes_only_whole_numbers(self.schemas.get(name)?)
    }
}

impl Recipe {
    /// What this learner or optimizer declares. In a plan, use
    /// [`Plan::declaration`](crate::Plan::declaration).
    pub fn declaration(&self, host: Host) -> Result<Declaration> {
        let mut nested: IndexMap<String, Vec<Declaration>> = IndexMap::new();
        for (port, values) in &self.inputs {
            for value in values {
                if let Value::Learner(recipe) | Value::Optimizer(recipe) = value {
                    nested.entry(port.clone()).or_default().push(recipe.declaration(host)?);
                }
            }
        }
        let description: Description = host.request(c"describe", &self.operator)?;
        Ok(Declaration::new(&description, nested))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn tuned_network() -> Declaration {
        let network = json!({ "name": "learn.net", "role": "learner", "settings": { "properties": {
            "dropout": { "type": "number", "exclusiveMaximum": 1 },
            "epochs": { "type": ["integer", "null"] },
        } } });
        let wrapper = json!({ "name": "learn.wrapper", "role": "learner", "targets": ["number", "class"] });
        let network = Declaration::new(&serde_json::from_value(network).unwrap(), IndexMap::new());
        Declaration::new(
            &serde_json::from_value(wrapper).unwrap(),
            [("learner".into(), vec![network])].into(),
        )
    }

    #[test]
    fn a_nested_learner_that_declares_nothing_takes_only_numbers() {
        assert!(tuned_network().check_target(TargetKind::Number).is_ok());
        let refusal = tuned_network().check_target(TargetKind::Class).unwrap_err().to_string();
        assert!(refusal.starts_with("`learn.net` predicts numbers, not classes"), "{refusal}");
    }

    #[test]
    fn the_limits_of_a_nested_setting_hold() {
        let declaration = tuned_network();
        assert!(declaration.check_setting("learner.dropout", &json!(0.5)).is_ok());
        assert!(declaration.check_setting("learner.dropout", &json!(1.1)).is_err());
        assert_eq!(declaration.is_whole("learner.dropout"), Some(false));
        assert_eq!(declaration.is_whole("learner.epochs"), Some(true));
        assert_eq!(declaration.is_whole("other"), None);
    }
}
