//! Checks that an operator's actions name only ports and settings that it has.
//!
//! No pipeline uses an action, so a wrong name would otherwise show only when a visitor presses its button.

use pozzolan_sdk::action::{Action, Subject, Supply};
use pozzolan_sdk::description::Description;
use pozzolan_sdk::{Kind, schema};

use crate::node::glob_setting;

pub fn faults_in_action(description: &Description, action: &Action) -> Vec<String> {
    let mut faults = faults_in_ports(description, action);
    faults.extend(faults_in_settings(description, action));
    if matches!(action.subject, Subject::File { .. }) && glob_setting(description).is_none() {
        faults.push("reads files, but the operator has no `Glob` setting".into());
    }
    faults.into_iter().map(|fault| format!("its action `{}` {fault}", action.name)).collect()
}

fn faults_in_ports(description: &Description, action: &Action) -> Vec<String> {
    let mut faults = Vec::new();
    for (name, supply) in &action.inputs {
        let supplied = if *supply == Supply::Model { Kind::Model } else { Kind::Table };
        match description.inputs.iter().find(|port| port.name == *name) {
            None => faults.push(format!("has an unknown input `{name}`")),
            Some(port) if port.kind != supplied => {
                faults.push(format!(
                    "connects {} to `{name}`, which takes {}",
                    supplied.noun(),
                    port.kind.noun()
                ));
            }
            Some(_) => {}
        }
    }
    faults
}

fn faults_in_settings(description: &Description, action: &Action) -> Vec<String> {
    let mut named: Vec<&String> = action.settings.keys().collect();
    named.extend(action.questions.iter().map(|question| &question.setting));
    if let Some(setting) = &action.columns_setting {
        named.push(setting);
    }
    let takes_any_setting = description.settings["additionalProperties"] != false;
    let mut faults = Vec::new();
    for name in named {
        let Some(setting) = description.settings["properties"].get(name) else {
            if !takes_any_setting {
                faults.push(format!("has an unknown setting `{name}`"));
            }
            continue;
        };
        if let Some(value) = action.settings.get(name)
            && let Err(error) = schema::check_value(name, setting, value)
        {
            faults.push(format!("has a wrong setting: {error}"));
        }
    }
    faults
}
