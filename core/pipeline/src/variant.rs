//! A *variant* is a node's settings for one combination of its `matrix`. A node without one has one variant.

use pozzolan_sdk::protocol::{Notice, SettingsJson};
use pozzolan_sdk::schema::validate;
use pozzolan_sdk::{Error, Place, Result, SourceFile};
use pozzolan_store::{Choice, Fingerprint};
use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::pipeline::{DeclaredNode, node_place};
use crate::registry::Operator;

/// What one pattern has left out.
pub struct LeftOut {
    /// This is the pattern as the user wrote it.
    pub pattern: String,
    pub near_misses: BTreeSet<PathBuf>,
    pub broken_links: BTreeSet<PathBuf>,
}

/// A node may have this many combinations of settings and inputs. Files and parts are not counted.
pub const MOST_TASKS: usize = 10_000;

#[derive(Default)]
pub struct Variant {
    /// This has the value of each setting in the matrix.
    pub choices: Vec<Choice>,
    /// The check empties the pattern of files among them, since a task depends on its one file alone.
    pub settings: SettingsJson,
    /// An operator that runs file by file has a task for each of these.
    pub files: Vec<DataFile>,
    /// These say how the names of its files were split, and which files were left out.
    pub notices: Vec<Notice>,
    /// The check turns these into notices, once it knows what all the other nodes read.
    pub(crate) left_out: Vec<LeftOut>,
    /// Whether the settings are sound enough for the plugin to check the rest.
    pub(crate) is_plannable: bool,
    displaced: Vec<DisplacedSetting>,
}

/// A file that a node's pattern has matched.
pub struct DataFile {
    pub source: SourceFile,
    /// A file that cannot be read fails its task alone, so the error is kept for that.
    pub fingerprint: Result<Fingerprint>,
    /// This has what each placeholder in the pattern matched.
    pub choices: Vec<Choice>,
}

/// A setting that does not stand under `with` by its name, because it is in the matrix or is misspelled.
struct DisplacedSetting {
    name: String,
    /// These keys lead to it from the node. The second is the setting as it was typed.
    path: Vec<String>,
}

/// Turns the places of an operator's problems, which start at the node, into places in the file. A problem
/// without a place points at the node's name.
pub fn place_at_node(node: &str, error: Error) -> Error {
    Variant::default().place(node, error)
}

impl Variant {
    /// Makes the variants of a node, and adds what is wrong with their settings to `mistakes`.
    pub(crate) fn all(
        node: &str,
        declared: &DeclaredNode,
        operator: &Operator,
        mistakes: &mut Vec<Error>,
    ) -> Vec<Self> {
        let count = declared.matrix.values().map(Vec::len).fold(1, usize::saturating_mul);
        if count > MOST_TASKS {
            let error = Error::new(format!("the matrix has more than {MOST_TASKS} combinations"));
            mistakes.push(error.at(node_place(node).join("matrix")));
            return Vec::new();
        }
        let mut variants = Vec::new();
        for number in 0..count {
            let mut variant = Self::from_matrix(declared, number);
            mistakes.extend(variant.validate(node, operator));
            variants.push(variant);
        }
        variants
    }

    /// Combinations are numbered so that the last setting of the matrix changes fastest.
    fn from_matrix(declared: &DeclaredNode, number: usize) -> Self {
        let mut variant = Self { settings: declared.settings.clone(), ..Self::default() };
        let mut remaining = number;
        for (name, values) in declared.matrix.iter().rev() {
            let index = remaining % values.len();
            remaining /= values.len();
            variant.settings.insert(name.clone(), values[index].clone());
            variant.choices.insert(0, Choice::new(name, values[index].clone()));
            let path = vec!["matrix".into(), name.clone(), index.to_string()];
            variant.displaced.push(DisplacedSetting { name: name.clone(), path });
        }
        variant
    }

    /// Keeps the settings that satisfy the operator's schema, and returns the mistakes in the others.
    fn validate(&mut self, node: &str, operator: &Operator) -> Vec<Error> {
        let description = &operator.description;
        let validated =
            validate(&description.name, &description.settings, std::mem::take(&mut self.settings));
        let mistakes = validated.errors.into_iter().map(|error| self.place(node, error)).collect();
        for (meant, typed) in validated.respelled {
            self.displaced.push(DisplacedSetting { name: meant, path: vec!["with".into(), typed] });
        }
        self.settings = validated.settings;
        self.is_plannable = validated.complete;
        mistakes
    }

    /// This is like [`place_at_node`], but also finds the settings that stand in the matrix.
    pub fn place(&self, node: &str, error: Error) -> Error {
        let mut error = error.at(Place::default().key());
        for place in error.problems.iter_mut().filter_map(|problem| problem.at.as_mut()) {
            *place = self.place_in_file(node, place);
        }
        error
    }

    pub(crate) fn place_in_file(&self, node: &str, place: &Place) -> Place {
        let mut path = node_place(node).path;
        if let [section, setting, within_setting @ ..] = &place.path[..]
            && section == "with"
            && let Some(displaced) = self.displaced.iter().find(|displaced| displaced.name == *setting)
        {
            let means_its_name = place.key && within_setting.is_empty();
            path.extend_from_slice(if means_its_name { &displaced.path[..2] } else { &displaced.path });
            path.extend_from_slice(within_setting);
        } else {
            path.extend_from_slice(&place.path);
        }
        Place { path, key: place.key }
    }
}
