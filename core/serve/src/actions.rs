//! This finds the plugins' actions that the page offers, and turns a visitor's answers into their settings.
//!
//! An action is one use of an operator, which its plugin declares. See [`pozzolan_sdk::action`].

use indexmap::IndexMap;
use pozzolan_pipeline::Registry;
use pozzolan_sdk::action::{Action, Subject};
use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::{Error, Result, Table, bail};
use pozzolan_worker::protocol::Setup;
use serde_json::{Value as Json, json};

use crate::controls::names_file_or_code;
use crate::typed;

/// A call of an action has these arguments beside the answers, so no question can have one of their names.
pub const DESIGN_ARGUMENTS: &[&str] = &["output", "value", "hash", "row"];
const PREDICTION_ARGUMENTS: &[&str] = &["inputs", "model"];

/// The actions that the page offers, by name.
pub type Actions = IndexMap<String, OfferedAction>;

#[derive(Clone)]
pub struct OfferedAction {
    pub operator: String,
    pub action: Action,
    /// This is the JSON Schema of the operator's settings.
    schema: Json,
}

pub fn offered(registry: &Registry, setup: &Setup, built_in_calls: &[&str]) -> Actions {
    let mut declared = Vec::new();
    for operator in registry.operators() {
        let description = &operator.description;
        for action in &description.actions {
            declared.push(OfferedAction {
                operator: description.name.clone(),
                action: action.clone(),
                schema: description.settings.clone(),
            });
        }
    }
    select(declared, setup, built_in_calls)
}

/// Of two actions with one name, that of the operator which comes first in the alphabet is kept.
fn select(mut declared: Vec<OfferedAction>, setup: &Setup, built_in_calls: &[&str]) -> Actions {
    declared.sort_by(|left, right| left.operator.cmp(&right.operator));
    let mut actions = Actions::new();
    for candidate in declared {
        let name = candidate.action.name.clone();
        let is_taken = built_in_calls.contains(&name.as_str()) || actions.contains_key(&name);
        if !is_taken && !setup.forbids(&candidate.operator) && candidate.suits_the_page() {
            actions.insert(name, candidate);
        }
    }
    actions
}

impl OfferedAction {
    /// A visitor must never name a file or a program, whatever a plugin would ask.
    fn suits_the_page(&self) -> bool {
        let arguments = match self.action.subject {
            Subject::Prediction => PREDICTION_ARGUMENTS,
            Subject::Design => DESIGN_ARGUMENTS,
            _ => return false,
        };
        self.asked().all(|name| !arguments.contains(&name) && !names_file_or_code(self.schema_of(name)))
    }

    /// These are the names of the settings that a visitor gives.
    fn asked(&self) -> impl Iterator<Item = &str> {
        self.action.questions.iter().map(|question| question.setting.as_str())
    }

    fn schema_of(&self, setting: &str) -> &Json {
        &self.schema["properties"][setting]
    }

    /// Gives what `/api/form` says of the action.
    pub fn describe(&self) -> Json {
        let Action { name, label, subject, view, questions, .. } = &self.action;
        json!({ "name": name, "label": label, "subject": subject, "view": view, "questions": questions })
    }

    /// Gives the operator's settings for one row. The worker checks them against their schema.
    pub fn settings(&self, answers: &SettingsJson, row: &Table) -> Result<SettingsJson> {
        for name in answers.keys() {
            if !self.asked().any(|asked| asked == name) {
                let error = Error::new(format!("`{}` does not ask for `{name}`", self.action.name));
                return Err(error.suggest(name, self.asked()));
            }
        }
        let mut settings = self.action.settings.clone();
        for question in &self.action.questions {
            let name = &question.setting;
            let answer = answers.get(name).unwrap_or(&Json::Null);
            if !typed::is_blank(answer) {
                let value = typed::setting(answer, self.schema_of(name));
                settings.insert(name.clone(), value.map_err(|error| error.context(format!("`{name}`")))?);
            } else if !question.initial.is_null() {
                // Only a field that starts empty may stay so, which leaves the operator its default.
                bail!("a value is needed for `{name}`");
            }
        }
        if let Some(name) = &self.action.columns_setting {
            settings.insert(name.clone(), row.layout().names().collect());
        }
        Ok(settings)
    }

    pub fn without_hidden_columns(&self, result: &Table) -> Result<Table> {
        let is_hidden = |name: &str| self.action.hidden_columns.iter().any(|hidden| hidden == name);
        result.select(result.layout().names().filter(|name| !is_hidden(name)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn declared_by(operator: &str, action: Action) -> OfferedAction {
        let properties = json!({ "size": { "type": "number" }, "path": { "format": "file" } });
        OfferedAction { operator: operator.into(), action, schema: json!({ "properties": properties }) }
    }

    fn on_design(name: &str) -> Action {
        Action::new(name, "", Subject::Design)
    }

    #[test]
    fn only_free_names_and_harmless_actions_are_offered() {
        let declared = vec![
            declared_by("b.second", on_design("shared")),
            declared_by("a.first", on_design("shared")),
            declared_by("a.first", on_design("state")),
            declared_by("a.first", on_design("opens").asking("path", "", "")),
            declared_by("a.first", on_design("clashes").asking("row", "", 1)),
            declared_by("a.first", Action::reading(&["csv"])),
            declared_by("code.allowed", on_design("allowed")),
            declared_by("code.forbidden", on_design("forbidden")),
        ];
        let code = [("code.allowed".into(), true), ("code.forbidden".into(), false)].into();
        let actions = select(declared, &Setup { code, ..Setup::default() }, &["state"]);
        assert_eq!(Vec::from_iter(actions.keys()), ["shared", "allowed"]);
        assert_eq!(actions["shared"].operator, "a.first");
    }

    #[test]
    fn a_visitor_sets_only_what_the_action_asks_for() {
        let action = on_design("cut").setting("fixed", 1).asking("size", "", 2).naming_columns_in("columns");
        let offered = declared_by("a.first", action);
        let row = Table::new(1).with("load", vec![1.0]);
        let settings =
            |answers: Json| offered.settings(answers.as_object().unwrap(), &row).ok().map(Json::from);
        let expected = json!({ "fixed": 1, "size": 2.5, "columns": ["load"] });
        assert_eq!(settings(json!({ "size": "2,5" })), Some(expected));
        assert_eq!(settings(json!({ "size": 2, "fixed": 3 })), None);
        assert_eq!(settings(json!({})), None);
    }
}
