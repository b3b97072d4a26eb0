//! This file finds out what a model's file holds of the lab's tests, for `model.describe` and `model.share`.
//!
//! A model may have others inside it, from any plugin, and each says only what it keeps itself. So they are
//! all looked for in the payload, and asked one by one.

use pozzolan_sdk::offers::{Holding, Holds};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::wire::Packed;
use serde_json::Value as Json;

use crate::surrogate;

/// This is the remedy for a model that cannot be shared.
pub const OTHER_LEARNERS: &str = "fit the model with `learn.boosting`, `learn.forest`, `learn.linear` or a \
    network, which keep no test rows";

/// A model, or one of the models inside it.
pub struct Component {
    pub model: Model,
    /// This is `None` where its plugin does not say.
    pub holding: Option<Holding>,
}

/// Returns a model, followed by all that are inside it, in the order in which they are stored.
pub fn components(model: &Model, host: Host) -> Result<Vec<Component>> {
    let mut found = vec![Component { model: model.clone(), holding: model.ask::<Holds>(&(), host)? }];
    let mut unsearched = vec![&model.payload.data];
    while let Some(json) = unsearched.pop() {
        match json {
            Json::Object(_) if is_model(json) => {
                let inner = Packed { data: json.clone(), tables: model.payload.tables.clone() }.unpack()?;
                found.extend(components(&inner, host)?);
            }
            Json::Object(fields) => unsearched.extend(fields.values().rev()),
            Json::Array(items) => unsearched.extend(items.iter().rev()),
            _ => {}
        }
    }
    Ok(found)
}

/// Only a payload's owner knows its form, so a model within it is known by the fields that every model has.
fn is_model(json: &Json) -> bool {
    ["operator", "signature", "payload"].iter().all(|field| json.get(field).is_some())
}

/// Says why the tests cannot be taken out of a model with these components, if they cannot.
pub fn obstacle_to_sharing(components: &[Component]) -> Option<String> {
    for Component { model, holding } in components {
        let operator = &model.operator;
        // The model of `model.fit` holds tests too, but it can do without them.
        if *holding == Some(Holding::NoRows) || operator == surrogate::OPERATOR {
            continue;
        }
        let fault = match holding {
            Some(_) => "predicts from the tests themselves",
            None => "does not say what it keeps of the tests",
        };
        return Some(format!("`{operator}` {fault}, so they cannot be taken out"));
    }
    None
}
