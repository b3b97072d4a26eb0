//! A pipeline's `params`: changing them with `--set`, and putting them in place of `$name`.

use std::collections::HashSet;

use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::{Error, Place, Result, bail};
use serde_json::Value as Json;

use super::source;

/// The most that parameters may add to a pipeline, in bytes.
const MOST_ADDED: usize = 4 << 20;

#[derive(Default)]
pub struct Params {
    pub values: SettingsJson,
    set: HashSet<String>,
    /// The places of the values that start with something from `--set`.
    pub from_caller: HashSet<Vec<String>>,
    pub uses: Vec<Use>,
    added: usize,
}

/// A place where a parameter stands.
pub struct Use {
    pub name: String,
    pub path: Vec<String>,
    /// The text before it and after it, unless that has parameters too.
    pub around: Option<(String, String)>,
}

/// Reads `name=value` for a setting, whose type is not known. What is no YAML, such as a lone comma, is text.
pub fn setting_from(assignment: &str) -> Result<(&str, Json)> {
    let (name, text) = split(assignment)?;
    let is_list_or_map = |value: &Json| value.is_array() || value.is_object();
    let value = source::lone_value(text)
        .ok()
        .filter(|value| !value.is_null() && (text.starts_with(['[', '{']) || !is_list_or_map(value)));
    Ok((name, value.filter(|value| *value != "").unwrap_or(text.into())))
}

fn split(assignment: &str) -> Result<(&str, &str)> {
    assignment
        .split_once('=')
        .ok_or_else(|| Error::new(format!("--set needs `name=value`, not `{assignment}`")))
}

impl Params {
    pub fn new(values: SettingsJson) -> Self {
        Self { values, ..Self::default() }
    }

    fn unknown(&self, name: &str) -> Error {
        let error = Error::new(format!("the pipeline has no parameter `{name}`"));
        match self.values.is_empty() {
            true => error.help("declare it under `params`"),
            false => error.suggest(name, self.values.keys()),
        }
    }

    /// Applies one `name=value`.
    pub fn set(&mut self, assignment: &str) -> Result<()> {
        let (name, text) = split(assignment)?;
        let value = match self.values.get(name) {
            None => return Err(self.unknown(name).context("--set")),
            Some(Json::String(_)) => text.into(),
            Some(_) => source::lone_value(text).map_err(|error| error.context(format!("--set {name}")))?,
        };
        self.values.insert(name.into(), value);
        self.set.insert(name.into());
        Ok(())
    }

    /// Replaces each `$name` in `json`. A text that names an unknown parameter is left as it is.
    pub fn substitute(&mut self, json: &mut Json, place: &Place, errors: &mut Vec<Error>) {
        match json {
            Json::Array(items) => {
                items
                    .iter_mut()
                    .enumerate()
                    .for_each(|(i, item)| self.substitute(item, &place.join(i), errors));
            }
            Json::Object(entries) => {
                entries.iter_mut().for_each(|(key, value)| self.substitute(value, &place.join(key), errors));
            }
            Json::String(text) if text.contains('$') => match self.expand(text, place) {
                Ok(value) => *json = value,
                Err(error) => errors.push(error.at(place.clone())),
            },
            _ => {}
        }
    }

    fn expand(&mut self, text: &str, place: &Place) -> Result<Json> {
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once('$') {
            expanded += before;
            let Some((name, after)) = reference(after) else {
                expanded.push('$');
                rest = after.strip_prefix('$').unwrap_or(after);
                continue;
            };
            let value = self.values.get(name).ok_or_else(|| self.unknown(name))?;
            let written = value.as_str().map_or_else(|| value.to_string(), String::from);
            self.added += written.len();
            if self.added > MOST_ADDED {
                bail!("parameters expand the pipeline past {} MB", MOST_ADDED >> 20);
            }
            let is_alone = rest.len() == text.len() && !after.contains('$');
            let around = is_alone.then(|| (before.into(), after.into()));
            self.uses.push(Use { name: name.into(), path: place.path.clone(), around });
            if expanded.is_empty() && self.set.contains(name) {
                self.from_caller.insert(place.path.clone());
            }
            if rest.len() == text.len() && before.is_empty() && after.is_empty() {
                return Ok(value.clone());
            }
            if matches!(value, Json::Array(_) | Json::Object(_) | Json::Null) {
                bail!("the parameter `{name}` is {written}, which cannot be part of a text");
            }
            expanded += &written;
            rest = after;
        }
        Ok((expanded + rest).into())
    }
}

/// Splits what follows a `$` into `name` or `{name}`, and the rest.
fn reference(text: &str) -> Option<(&str, &str)> {
    if let Some(braced) = text.strip_prefix('{') {
        return braced.split_once('}');
    }
    let end = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    text.starts_with(|c: char| c.is_alphabetic() || c == '_').then(|| text.split_at(end))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_lone_name_keeps_its_type_and_set_follows_the_default() {
        let mut params =
            Params::new(serde_json::from_value(json!({ "n": 1, "data": "a", "list": [] })).unwrap());
        for assignment in ["n=2.5", "data=*.csv", "list=[a, 1]"] {
            params.set(assignment).unwrap();
        }
        let (mut json, mut errors) =
            (json!(["$n", "$data", "$list", "x${n}y $$n [$/kg] $5", "$nn"]), Vec::new());
        params.substitute(&mut json, &Place::default(), &mut errors);
        assert_eq!(json, json!([2.5, "*.csv", ["a", 1], "x2.5y $n [$/kg] $5", "$nn"]));
        assert_eq!(errors.len(), 1);
        assert!(
            params.from_caller.contains(&vec!["1".into()]) && !params.from_caller.contains(&vec!["3".into()])
        );
    }
}
