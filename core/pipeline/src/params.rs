//! A pipeline's `params` are values that `--set` can change. This puts them in the place of each `$name`.

use std::collections::HashSet;

use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::{Error, Place, Result, bail};
use serde_json::Value as Json;

use crate::yaml;

/// Parameters may add this many bytes to a pipeline. A large one that is used often could exhaust the memory.
const MOST_ADDED_BYTES: usize = 4 << 20;

#[derive(Default)]
pub struct Params {
    pub values: SettingsJson,
    /// These are the names of the parameters that `--set` has changed.
    assigned: HashSet<String>,
    /// These are the places of the values that start with something from `--set`. A path there starts from
    /// where the user stands.
    pub from_caller: HashSet<Vec<String>>,
    pub uses: Vec<ParamUse>,
    added_bytes: usize,
}

/// A place where a parameter stands.
pub struct ParamUse {
    pub name: String,
    /// These keys lead to it from the top of the file.
    pub path: Vec<String>,
    /// This is the text before it and the text after it, unless those have parameters too.
    pub around: Option<(String, String)>,
}

/// Reads `name=value` for a setting, whose type is not known.
pub fn setting_from(assignment: &str) -> Result<(&str, Json)> {
    let (name, text) = split_assignment(assignment)?;
    let value = match yaml::lone_value(text) {
        // Text such as `#` or `a: b` is valid YAML, but is not meant as that. Nor is a lone comma an error.
        Err(_) | Ok(Json::Null) => text.into(),
        Ok(Json::Array(_) | Json::Object(_)) if !text.starts_with(['[', '{']) => text.into(),
        Ok(Json::String(read)) if read.is_empty() => text.into(),
        Ok(value) => value,
    };
    Ok((name, value))
}

fn split_assignment(assignment: &str) -> Result<(&str, &str)> {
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
        if self.values.is_empty() {
            error.help("declare it under `params`")
        } else {
            error.suggest(name, self.values.keys())
        }
    }

    /// Applies one `name=value`. A parameter whose default is text takes the value as it is typed.
    pub fn assign(&mut self, assignment: &str) -> Result<()> {
        let (name, text) = split_assignment(assignment)?;
        let value = match self.values.get(name) {
            None => return Err(self.unknown(name).context("--set")),
            Some(Json::String(_)) => text.into(),
            Some(_) => yaml::lone_value(text).map_err(|error| error.context(format!("--set {name}")))?,
        };
        self.values.insert(name.into(), value);
        self.assigned.insert(name.into());
        Ok(())
    }

    /// Replaces each `$name` in `json`. A text that cannot be expanded is left as it is, and adds an error.
    pub fn substitute(&mut self, json: &mut Json, place: &Place, errors: &mut Vec<Error>) {
        match json {
            Json::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.substitute(item, &place.join(index), errors);
                }
            }
            Json::Object(entries) => {
                // A key names no parameter, but `$$` stands for one dollar sign there too.
                if entries.keys().any(|key| key.contains("$$")) {
                    let typed = std::mem::take(entries).into_iter();
                    *entries = typed.map(|(key, value)| (key.replace("$$", "$"), value)).collect();
                }
                for (key, value) in entries {
                    self.substitute(value, &place.join(key), errors);
                }
            }
            Json::String(text) if text.contains('$') => match self.expand(text, place) {
                Ok(value) => *json = value,
                Err(error) => errors.push(error.at(place.clone())),
            },
            _ => {}
        }
    }

    /// A text that is only `$name` becomes the parameter's value, of whatever type. Any other stays a text.
    fn expand(&mut self, text: &str, place: &Place) -> Result<Json> {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, after_dollar)) = rest.split_once('$') {
            let is_first_dollar = rest.len() == text.len();
            expanded += before;
            let Some((name, after)) = split_name(after_dollar) else {
                // `$$` stands for one dollar sign, and so does one that no name follows.
                expanded.push('$');
                rest = after_dollar.strip_prefix('$').unwrap_or(after_dollar);
                continue;
            };
            let value = self.values.get(name).ok_or_else(|| self.unknown(name))?;
            let written = value.as_str().map_or_else(|| value.to_string(), String::from);
            self.added_bytes += written.len();
            if self.added_bytes > MOST_ADDED_BYTES {
                bail!("parameters expand the pipeline past {} MB", MOST_ADDED_BYTES >> 20);
            }

            let is_only_one = is_first_dollar && !after.contains('$');
            let around = if is_only_one { Some((before.into(), after.into())) } else { None };
            self.uses.push(ParamUse { name: name.into(), path: place.path.clone(), around });
            if expanded.is_empty() && self.assigned.contains(name) {
                self.from_caller.insert(place.path.clone());
            }

            if is_first_dollar && before.is_empty() && after.is_empty() {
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

/// Splits what follows a `$` into the `name` or `{name}` that it starts with, and the rest.
fn split_name(text: &str) -> Option<(&str, &str)> {
    if let Some(braced) = text.strip_prefix('{') {
        return braced.split_once('}');
    }
    if !text.starts_with(|first: char| first.is_alphabetic() || first == '_') {
        return None;
    }
    let end = text.find(|character: char| !character.is_alphanumeric() && character != '_');
    Some(text.split_at(end.unwrap_or(text.len())))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_lone_name_keeps_its_type_and_set_follows_the_default() {
        let defaults = json!({ "n": 1, "data": "a", "list": [] });
        let mut params = Params::new(serde_json::from_value(defaults).unwrap());
        for assignment in ["n=2.5", "data=*.csv", "list=[a, 1]"] {
            params.assign(assignment).unwrap();
        }
        let mut json = json!(["$n", "$data", "$list", "x${n}y $$n [$/kg] $5", "$nn"]);
        let mut errors = Vec::new();
        params.substitute(&mut json, &Place::default(), &mut errors);
        assert_eq!(json, json!([2.5, "*.csv", ["a", 1], "x2.5y $n [$/kg] $5", "$nn"]));
        assert_eq!(errors.len(), 1);
        assert!(params.from_caller.contains(&vec!["1".into()]));
        assert!(!params.from_caller.contains(&vec!["3".into()]));
    }

    #[test]
    fn a_setting_that_only_looks_like_yaml_stays_text() {
        let value = |assignment: &str| setting_from(assignment).unwrap().1;
        assert_eq!(["s=,", "s=#", "s=a: b", "s=''"].map(value), [",", "#", "a: b", "''"]);
        assert_eq!(["s=2", "s=[a]"].map(value), [json!(2), json!(["a"])]);
    }
}
