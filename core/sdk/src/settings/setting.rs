//! Types for settings that mean more than their JSON says.

use std::borrow::Cow;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};

pub use super::quantity::Quantity;
use crate::Place;

/// Declares settings that are text: `Name: "format", JSON types;`. The host goes by the format in the schema.
macro_rules! text_settings {
    ($($(#[$doc:meta])* $name:ident: $format:literal, $types:tt;)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub struct $name(#[serde(deserialize_with = "text_or_number")] pub String);

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": $types, "format": $format })
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str(&self.0)
            }
        }
    )+};
}

text_settings! {
    /// The name of a column.
    ColumnName: "column", ["string", "number"];
    /// A formula as it was typed. Parsing it in `plan` lets one mistake be reported beside the others.
    FormulaText: "formula", ["string", "number"];
    /// A unit as it was typed, for [`Unit::from_setting`](crate::Unit::from_setting). `1` is a plain ratio.
    UnitText: "unit", ["string", "number"];
    /// A file, a pattern of files or a list of those. The host runs the operator once for each, which
    /// [`Task::file`](crate::Task::file) then gives. An operator may have one such setting.
    Glob: "glob", ["string", "array"];
    /// One file, to be opened through [`Host::file`](crate::Host::file).
    FilePath: "file", "string";
    /// A program's name on `PATH`, or its path. See [`Probe`](crate::protocol::Probe).
    Program: "program", "string";
}

/// The user's word that code in a file may be run.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Consent(pub bool);

impl JsonSchema for Consent {
    fn schema_name() -> Cow<'static, str> {
        "Consent".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "boolean", "format": "consent" })
    }
}

/// For `#[serde(default = "…")]` on a switch that is on unless the user says otherwise.
pub fn yes() -> bool {
    true
}

/// YAML reads `28` as a number, even where the user meant a column of that name.
fn text_or_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    match serde_json::Value::deserialize(deserializer)? {
        serde_json::Value::String(text) => Ok(text),
        serde_json::Value::Number(number) => Ok(number.to_string()),
        other => Err(serde::de::Error::custom(format!("expected text, found {other}"))),
    }
}

/// A list, of which a single item may be written without the brackets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "Spelling<T>")]
#[schemars(!from)]
pub struct OneOrMany<T>(#[schemars(with = "Spelling<T>")] pub Vec<T>);

// The two ways to write such a list. A doc comment here would become part of every operator's schema.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Spelling<T> {
    Many(Vec<T>),
    One(T),
}

impl<T> From<Spelling<T>> for OneOrMany<T> {
    fn from(spelling: Spelling<T>) -> Self {
        match spelling {
            Spelling::Many(items) => Self(items),
            Spelling::One(item) => Self(vec![item]),
        }
    }
}

impl<T> OneOrMany<T> {
    /// Each item with its place, given that of the setting.
    pub fn placed(&self, setting: Place) -> impl Iterator<Item = (Place, &T)> {
        self.0.iter().enumerate().map(move |(position, item)| (setting.join(position), item))
    }
}

impl<T> Default for OneOrMany<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for OneOrMany<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}
