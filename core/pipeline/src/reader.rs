//! A pipeline file, read into nodes. What its operators and references mean is left to the check.

mod params;
mod resources;
pub mod schema;
mod source;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use indexmap::IndexMap;
use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::{Error, Place, Result};
use serde_json::Value as Json;

use self::params::Params;
pub use self::params::{Use, setting_from};
pub use self::resources::Resources;
pub use self::source::Source;
use crate::Failure;
use crate::disk::Doing;

pub const FILE_NAME: &str = "pipeline.yaml";
const VERSION: u64 = 1;
const TOP_KEYS: [&str; 7] = ["pozzolan", "title", "caveat", "seed", "params", "nodes", "outputs"];
const NODE_KEYS: [&str; 6] = ["uses", "in", "with", "matrix", "timeout", "resources"];

#[derive(Default)]
pub struct Pipeline {
    pub source: Source,
    pub folders: Folders,
    pub title: Option<String>,
    pub caveat: Option<String>,
    pub seed: u64,
    pub params: SettingsJson,
    pub uses: Vec<Use>,
    pub nodes: IndexMap<String, Declared>,
    /// `None` where the file lists none.
    pub outputs: Option<Vec<Reference>>,
    /// The places of the values whose paths start from where the user stands.
    from_caller: HashSet<Vec<String>>,
    /// What is wrong with it so far. The rest is read as well as it can be.
    pub mistakes: Vec<Error>,
}

/// Where paths start from, as absolute paths.
#[derive(Default)]
pub struct Folders {
    pub pipeline: PathBuf,
    /// For a path that is given with `--set`.
    pub caller: PathBuf,
}

/// A node as the file gives it.
#[derive(Default)]
pub struct Declared {
    pub uses: Option<String>,
    pub inputs: IndexMap<String, Connection>,
    pub settings: SettingsJson,
    pub matrix: IndexMap<String, Vec<Json>>,
    pub timeout: Option<Duration>,
    pub resources: Option<Resources>,
}

pub struct Connection {
    pub references: Vec<Reference>,
    /// Whether it was written as a list, even of one.
    pub listed: bool,
}

/// `node`, `node.port` or an operator's name.
#[derive(Clone)]
pub struct Reference {
    pub text: String,
    pub place: Place,
}

/// The place of a node in the file.
pub fn node_place(name: &str) -> Place {
    Place::default().join("nodes").join(name)
}

/// The pipeline file that the user means by a file or a folder.
pub fn locate(path: &Path) -> PathBuf {
    let other_spelling = path.join("pipeline.yml");
    match path.is_dir() {
        true if !path.join(FILE_NAME).exists() && other_spelling.exists() => other_spelling,
        true => path.join(FILE_NAME),
        false => path.into(),
    }
}

impl Pipeline {
    /// `name` is what the user calls the file at `path`.
    pub fn read(path: &Path, name: &Path, folders: Folders, assignments: &[String]) -> Result<Self, Failure> {
        let file = name.strip_prefix(".").unwrap_or(name);
        let read = || {
            if fs::metadata(path).doing("read", file)?.len() > source::MOST_BYTES {
                return Err(format!("it is larger than {} MB", source::MOST_BYTES >> 20)).doing("read", file);
            }
            fs::read_to_string(path).doing("read", file)
        };
        let text = read().map_err(Failure::mistake)?;
        let (source, json) =
            Source::parse(&file.to_string_lossy(), &text).map_err(|d| Failure::mistakes(vec![*d]))?;
        Ok(Self { source, ..Self::from_json(json, folders, assignments) })
    }

    pub fn from_json(json: Json, folders: Folders, assignments: &[String]) -> Self {
        let mut pipeline = Self { folders, ..Self::default() };
        let top = Place::default();
        let mut entries = pipeline.map(json, &top, "a pipeline", &TOP_KEYS);
        match entries.get("pozzolan") {
            Some(version) if version.as_u64() == Some(VERSION) => {}
            Some(version) => {
                let error =
                    Error::new(format!("this release reads version {VERSION} of the format, not {version}"));
                pipeline.mistake(top.join("pozzolan"), error);
            }
            None => {
                let error = Error::new("the file does not say which version of the format it is in");
                pipeline.mistake(top.clone(), error.help(format!("start it with `pozzolan: {VERSION}`")));
            }
        }

        let declared = entries.shift_remove("params").unwrap_or_default();
        let mut params = Params::new(pipeline.map(declared, &top.join("params"), "`params`", &[]));
        pipeline.mistakes.extend(assignments.iter().filter_map(|assignment| params.set(assignment).err()));
        for (key, value) in &mut entries {
            params.substitute(value, &top.join(key), &mut pipeline.mistakes);
        }
        (pipeline.params, pipeline.uses, pipeline.from_caller) =
            (params.values, params.uses, params.from_caller);

        let mut take =
            |key: &str| (entries.shift_remove(key).filter(|value| !value.is_null()), top.join(key));
        if let (Some(caveat), place) = take("caveat") {
            pipeline.caveat = pipeline.text(caveat, place);
        }
        if let (Some(title), place) = take("title") {
            pipeline.title = pipeline.text(title, place);
        }
        if let (Some(seed), place) = take("seed") {
            match seed.as_u64() {
                Some(seed) => pipeline.seed = seed,
                None => pipeline.mistake(place, Error::new("the seed must be a whole number, 0 or more")),
            }
        }
        let (nodes, place) = take("nodes");
        for (name, node) in pipeline.map(nodes.unwrap_or_default(), &place, "`nodes`", &[]) {
            pipeline.node(name, node);
        }
        if pipeline.nodes.is_empty() {
            pipeline.mistake(place, Error::new("the pipeline has no `nodes`"));
        }
        if let (Some(outputs), place) = take("outputs") {
            pipeline.outputs = Some(pipeline.references(outputs, place));
        }
        pipeline
    }

    /// The folder that the path at `place` starts from.
    pub fn base(&self, place: &Place) -> &Path {
        let from_caller =
            (1..=place.path.len()).any(|length| self.from_caller.contains(&place.path[..length]));
        if from_caller { &self.folders.caller } else { &self.folders.pipeline }
    }

    fn mistake(&mut self, place: Place, error: Error) {
        self.mistakes.push(error.at(place));
    }

    /// The entries of a map. Where there are `keys`, any other is a mistake.
    fn map(&mut self, json: Json, place: &Place, what: &str, keys: &[&str]) -> SettingsJson {
        let entries = match json {
            Json::Object(entries) => entries,
            Json::Null => SettingsJson::new(),
            _ => {
                self.mistake(place.clone(), Error::new(format!("{what} must be a map of `name: value`")));
                SettingsJson::new()
            }
        };
        for key in entries.keys().filter(|key| !keys.is_empty() && !keys.contains(&key.as_str())) {
            self.mistake(
                place.join(key).key(),
                Error::new(format!("{what} has no key `{key}`")).suggest(key, keys),
            );
        }
        entries
    }

    fn text(&mut self, json: Json, place: Place) -> Option<String> {
        match json {
            Json::String(text) => Some(text),
            Json::Number(number) => Some(number.to_string()),
            other => {
                self.mistake(place, Error::new(format!("a name or a text is due here, not {other}")));
                None
            }
        }
    }

    fn references(&mut self, json: Json, place: Place) -> Vec<Reference> {
        match json {
            Json::Array(items) => items
                .into_iter()
                .enumerate()
                .flat_map(|(i, item)| self.references(item, place.join(i)))
                .collect(),
            _ => self.text(json, place.clone()).map(|text| Reference { text, place }).into_iter().collect(),
        }
    }

    fn node(&mut self, name: String, json: Json) {
        let place = node_place(&name);
        // A node's name becomes that of its result files, on file systems that ignore case too.
        if name.is_empty()
            || name.len() > 100
            || !name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
        {
            let error = Error::new(format!("`{name}` cannot be the name of a node"));
            self.mistake(place.clone().key(), error.help("use up to 100 letters, digits, `_` and `-`"));
        } else if let Some(twin) = self.nodes.keys().find(|other| other.eq_ignore_ascii_case(&name)) {
            self.mistake(
                place.clone().key(),
                Error::new(format!("`{name}` differs from `{twin}` only in case")),
            );
        }
        let is_map = json.is_object() || json.is_null();
        let mut entries = self.map(json, &place, "a node", &NODE_KEYS);
        let mut take = |key: &str| (entries.shift_remove(key).unwrap_or_default(), place.join(key));
        let mut node = Declared::default();

        match take("uses") {
            (Json::Null, _) if !is_map => {}
            (Json::Null, _) => {
                let error = Error::new(format!("`{name}` does not say which operator it `uses`"));
                self.mistake(place.clone().key(), error.help("`pozzolan operators` lists them"));
            }
            (uses, place) => node.uses = self.text(uses, place),
        }
        let (inputs, inputs_place) = take("in");
        for (port, value) in
            self.map(inputs, &inputs_place, "`in`", &[]).into_iter().filter(|(_, v)| !v.is_null())
        {
            let listed = value.is_array();
            let references = self.references(value, inputs_place.join(&port));
            node.inputs.insert(port, Connection { references, listed });
        }
        let (settings, settings_place) = take("with");
        node.settings = self.map(settings, &settings_place, "`with`", &[]);
        let (matrix, matrix_place) = take("matrix");
        for (setting, values) in self.map(matrix, &matrix_place, "`matrix`", &[]) {
            let place = matrix_place.join(&setting);
            match values {
                _ if node.settings.contains_key(&setting) => {
                    self.mistake(
                        place.key(),
                        Error::new(format!("`{setting}` is under both `with` and `matrix`")),
                    );
                }
                Json::Array(values) if !values.is_empty() => _ = node.matrix.insert(setting, values),
                _ => self
                    .mistake(place, Error::new(format!("`matrix` needs a list of values for `{setting}`"))),
            }
        }
        match take("timeout") {
            (Json::Null, _) => {}
            (timeout, place) => match duration(&timeout).filter(|timeout| !timeout.is_zero()) {
                Some(timeout) => node.timeout = Some(timeout),
                None => {
                    self.mistake(place, Error::new("`timeout` must be a time such as `90s`, `10min` or `2h`"))
                }
            },
        }
        if let (resources, place) = take("resources")
            && !resources.is_null()
        {
            let entries = self.map(resources, &place, "`resources`", &Resources::KEYS);
            node.resources =
                Resources::read(&entries, &place).map_err(|error| self.mistakes.push(error)).ok();
        }
        self.nodes.insert(name, node);
    }
}

/// A number of seconds, or a time with its unit.
fn duration(json: &Json) -> Option<Duration> {
    match json {
        Json::String(text) => humantime::parse_duration(text).ok(),
        seconds => Duration::try_from_secs_f64(seconds.as_f64()?).ok(),
    }
}
