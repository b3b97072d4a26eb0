//! The values of a YAML text are read as JSON here, since that is what settings are everywhere else.

use pozzolan_sdk::{Error, Place, Result};
use serde_json::Value as Json;
use serde_yaml::Value as Yaml;

use crate::positions::{self, syntax_error};

/// Reads a text that [`positions::find`] has found to be within the limits.
pub fn values(text: &str) -> Result<Json> {
    let invalid = |error: serde_yaml::Error| {
        let offset = text.floor_char_boundary(error.location().map_or(0, |location| location.index()));
        syntax_error(text, &error.to_string(), offset)
    };
    let mut yaml: Yaml = serde_yaml::from_str(text).map_err(invalid)?;
    yaml.apply_merge().map_err(invalid)?;
    to_json(yaml, &Place::default())
}

/// Reads a value that was given on the command line, where an error has no place to point at.
pub fn lone_value(text: &str) -> Result<Json> {
    positions::find(text).and_then(|_| values(text)).map_err(Error::unplaced)
}

/// Refuses what YAML can hold and JSON cannot.
fn to_json(yaml: Yaml, place: &Place) -> Result<Json> {
    let refusal = |message: String| Err(Error::new(message).at(place.clone()));
    match yaml {
        Yaml::Number(number) if !number.is_finite() => {
            refusal(format!("`{number}` is not a number that can be used"))
        }
        Yaml::Tagged(tagged) => refusal(format!("YAML tags such as `{}` have no meaning here", tagged.tag)),
        Yaml::Sequence(items) => {
            items.into_iter().enumerate().map(|(index, item)| to_json(item, &place.join(index))).collect()
        }
        Yaml::Mapping(entries) => {
            let mut map = serde_json::Map::new();
            for (key, value) in entries {
                let key = match to_json(key, place)? {
                    Json::String(key) => key,
                    Json::Array(_) | Json::Object(_) => return refusal("a key must be a name".into()),
                    scalar => scalar.to_string(),
                };
                let value = to_json(value, &place.join(&key))?;
                map.insert(key, value);
            }
            Ok(Json::Object(map))
        }
        scalar => serde_json::to_value(scalar).or_else(|error| refusal(error.to_string())),
    }
}
