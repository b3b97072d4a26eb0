//! This reads the values of a pipeline file into a [`Pipeline`].
//!
//! It is written out by hand, and not derived with serde, because it must go on past a mistake, give each one
//! its place, and suggest the key that was meant.

use std::fs;
use std::path::Path;
use std::time::Duration;

use indexmap::IndexMap;
use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::{Error, Place, Result};
use pozzolan_store::disk::OrCannot;
use serde_json::Value as Json;

use crate::diagnostic::Failure;
use crate::params::Params;
use crate::pipeline::{Connection, DeclaredNode, FORMAT_VERSION, Folders, Pipeline, Reference, node_place};
use crate::resources::Resources;
use crate::source::SourceText;

const MOST_FILE_BYTES: u64 = 1 << 20;
const LONGEST_NODE_NAME: usize = 100;
const TOP_KEYS: [&str; 7] = ["pozzolan", "title", "caveat", "seed", "params", "nodes", "outputs"];
const NODE_KEYS: [&str; 6] = ["uses", "in", "with", "matrix", "timeout", "resources"];

/// Reads the file at `path`, which the user calls `name`. `assignments` come from `--set`.
///
/// It fails only if the file is not readable YAML. Other mistakes are listed in the pipeline.
pub fn read(path: &Path, name: &Path, folders: Folders, assignments: &[String]) -> Result<Pipeline, Failure> {
    let name = name.strip_prefix(".").unwrap_or(name);
    let text = read_text(path, name).map_err(Failure::mistake)?;
    let (source, json) = SourceText::parse(&name.to_string_lossy(), &text)
        .map_err(|diagnostic| Failure::mistakes(vec![*diagnostic]))?;
    Ok(Pipeline { source, ..from_json(json, folders, assignments) })
}

fn read_text(path: &Path, name: &Path) -> Result<String> {
    if fs::metadata(path).or_cannot("read", name)?.len() > MOST_FILE_BYTES {
        return Err(format!("it is larger than {} MB", MOST_FILE_BYTES >> 20)).or_cannot("read", name);
    }
    fs::read_to_string(path).or_cannot("read", name)
}

/// Reads a pipeline from its values alone, so its mistakes are shown without lines.
pub fn from_json(json: Json, folders: Folders, assignments: &[String]) -> Pipeline {
    let mut reader = Reader::default();
    let mut top = reader.fields(Located { json, place: Place::default() }, "a pipeline", &TOP_KEYS);
    reader.check_version(&top);
    let params = reader.apply_params(&mut top, assignments);

    let caveat = top.take_given("caveat").and_then(|caveat| reader.text(caveat));
    let title = top.take_given("title").and_then(|title| reader.text(title));
    let seed = top.take_given("seed").map_or(0, |seed| reader.seed(seed));
    let nodes = reader.nodes(top.take("nodes"));
    let outputs = top.take_given("outputs").map(|outputs| reader.references(outputs));
    Pipeline {
        source: SourceText::default(),
        folders,
        title,
        caveat,
        seed,
        params: params.values,
        param_uses: params.uses,
        nodes,
        outputs,
        from_caller: params.from_caller,
        mistakes: reader.mistakes,
    }
}

/// A value of the file, and where it stands.
struct Located {
    json: Json,
    place: Place,
}

/// The entries of a map in the file.
struct Entries {
    values: SettingsJson,
    place: Place,
}

impl Entries {
    /// Takes an entry out. One that is missing is null.
    fn take(&mut self, key: &str) -> Located {
        Located { json: self.values.shift_remove(key).unwrap_or_default(), place: self.place.join(key) }
    }

    /// Takes an entry out, unless it is missing or empty.
    fn take_given(&mut self, key: &str) -> Option<Located> {
        Some(self.take(key)).filter(|entry| !entry.json.is_null())
    }

    fn into_located(self) -> impl Iterator<Item = (String, Located)> {
        self.values.into_iter().map(move |(key, json)| {
            let place = self.place.join(&key);
            (key, Located { json, place })
        })
    }
}

#[derive(Default)]
struct Reader {
    mistakes: Vec<Error>,
}

impl Reader {
    fn mistake(&mut self, place: Place, error: Error) {
        self.mistakes.push(error.at(place));
    }

    /// Reads a map with any keys. Messages call it `what`.
    fn map(&mut self, Located { json, place }: Located, what: &str) -> Entries {
        let values = match json {
            Json::Object(values) => values,
            Json::Null => SettingsJson::new(),
            _ => {
                self.mistake(place.clone(), Error::new(format!("{what} must be a map of `name: value`")));
                SettingsJson::new()
            }
        };
        Entries { values, place }
    }

    /// Reads a map that may have only the `known` keys.
    fn fields(&mut self, value: Located, what: &str, known: &[&str]) -> Entries {
        let entries = self.map(value, what);
        for key in entries.values.keys().filter(|key| !known.contains(&key.as_str())) {
            let error = Error::new(format!("{what} has no key `{key}`")).suggest(key, known);
            self.mistake(entries.place.join(key).key(), error);
        }
        entries
    }

    fn text(&mut self, Located { json, place }: Located) -> Option<String> {
        match json {
            Json::String(text) => Some(text),
            Json::Number(number) => Some(number.to_string()),
            other => {
                self.mistake(place, Error::new(format!("a name or a text is due here, not {other}")));
                None
            }
        }
    }

    fn check_version(&mut self, top: &Entries) {
        match top.values.get("pozzolan") {
            Some(version) if version.as_u64() == Some(FORMAT_VERSION) => {}
            Some(version) => {
                let message =
                    format!("this release reads version {FORMAT_VERSION} of the format, not {version}");
                self.mistake(top.place.join("pozzolan"), Error::new(message));
            }
            None => {
                let error = Error::new("the file does not say which version of the format it is in")
                    .help(format!("start it with `pozzolan: {FORMAT_VERSION}`"));
                self.mistake(top.place.clone(), error);
            }
        }
    }

    /// Takes `params` out of the file's entries, and fills them into all the others.
    fn apply_params(&mut self, top: &mut Entries, assignments: &[String]) -> Params {
        let mut params = Params::new(self.map(top.take("params"), "`params`").values);
        for assignment in assignments {
            if let Err(error) = params.assign(assignment) {
                self.mistakes.push(error);
            }
        }
        for (key, value) in &mut top.values {
            params.substitute(value, &top.place.join(key), &mut self.mistakes);
        }
        params
    }

    fn seed(&mut self, Located { json, place }: Located) -> u64 {
        json.as_u64().unwrap_or_else(|| {
            self.mistake(place, Error::new("the seed must be a whole number, 0 or more"));
            0
        })
    }

    /// Reads one reference or a list. A list within a list, as a parameter may give, is flattened.
    fn references(&mut self, value: Located) -> Vec<Reference> {
        let place = value.place.clone();
        let mut references = Vec::new();
        if let Json::Array(items) = value.json {
            for (index, json) in items.into_iter().enumerate() {
                references.extend(self.references(Located { json, place: place.join(index) }));
            }
        } else if let Some(text) = self.text(value) {
            references.push(Reference { text, place });
        }
        references
    }

    fn nodes(&mut self, value: Located) -> IndexMap<String, DeclaredNode> {
        let place = value.place.clone();
        let mut nodes = IndexMap::new();
        for (name, node) in self.map(value, "`nodes`").into_located() {
            if let Err(error) = check_node_name(&name, nodes.keys()) {
                self.mistake(node_place(&name).key(), error);
            }
            let node = self.node(&name, node);
            nodes.insert(name, node);
        }
        if nodes.is_empty() {
            self.mistake(place, Error::new("the pipeline has no `nodes`"));
        }
        nodes
    }

    fn node(&mut self, name: &str, value: Located) -> DeclaredNode {
        let is_map = value.json.is_object() || value.json.is_null();
        let mut entries = self.fields(value, "a node", &NODE_KEYS);
        let uses = entries.take_given("uses");
        // A node that is not a map has its mistake already.
        if uses.is_none() && is_map {
            let error = Error::new(format!("`{name}` does not say which operator it `uses`"));
            self.mistake(node_place(name).key(), error.help("`pozzolan operators` lists them"));
        }
        let uses = uses.and_then(|uses| self.text(uses));
        let inputs = self.inputs(entries.take("in"));
        let settings = self.map(entries.take("with"), "`with`").values;
        let matrix = self.matrix(entries.take("matrix"), &settings);
        let timeout = entries.take_given("timeout").and_then(|timeout| self.timeout(timeout));
        let resources = entries.take_given("resources").and_then(|resources| self.resources(resources));
        DeclaredNode { uses, inputs, settings, matrix, timeout, resources }
    }

    /// A port that is left empty, as by a parameter, counts as unconnected.
    fn inputs(&mut self, value: Located) -> IndexMap<String, Connection> {
        let mut inputs = IndexMap::new();
        for (port, connected) in self.map(value, "`in`").into_located() {
            if !connected.json.is_null() {
                let is_list = connected.json.is_array();
                inputs.insert(port, Connection { references: self.references(connected), is_list });
            }
        }
        inputs
    }

    fn matrix(&mut self, value: Located, settings: &SettingsJson) -> IndexMap<String, Vec<Json>> {
        let mut matrix = IndexMap::new();
        for (setting, Located { json, place }) in self.map(value, "`matrix`").into_located() {
            if settings.contains_key(&setting) {
                self.mistake(
                    place.key(),
                    Error::new(format!("`{setting}` is under both `with` and `matrix`")),
                );
            } else if let Json::Array(values) = json
                && !values.is_empty()
            {
                matrix.insert(setting, values);
            } else {
                self.mistake(place, Error::new(format!("`matrix` needs a list of values for `{setting}`")));
            }
        }
        matrix
    }

    /// Reads a number of seconds, or a time with its unit.
    fn timeout(&mut self, Located { json, place }: Located) -> Option<Duration> {
        let time = match json {
            Json::String(text) => humantime::parse_duration(&text).ok(),
            other => other.as_f64().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
        };
        if time.is_none_or(|time| time.is_zero()) {
            self.mistake(place, Error::new("`timeout` must be a time such as `90s`, `10min` or `2h`"));
            return None;
        }
        time
    }

    fn resources(&mut self, value: Located) -> Option<Resources> {
        let entries = self.fields(value, "`resources`", &Resources::KEYS);
        match Resources::read(&entries.values, &entries.place) {
            Ok(resources) => Some(resources),
            Err(error) => {
                self.mistakes.push(error);
                None
            }
        }
    }
}

/// A node's name becomes that of its result files, also on file systems that ignore case.
fn check_node_name<'a>(name: &str, mut earlier: impl Iterator<Item = &'a String>) -> Result<()> {
    let is_allowed = |character: char| character.is_alphanumeric() || "_-".contains(character);
    if name.is_empty() || name.len() > LONGEST_NODE_NAME || !name.chars().all(is_allowed) {
        return Err(Error::new(format!("`{name}` cannot be the name of a node"))
            .help(format!("use up to {LONGEST_NODE_NAME} letters, digits, `_` and `-`")));
    }
    match earlier.find(|other| other.eq_ignore_ascii_case(name)) {
        Some(twin) => Err(Error::new(format!("`{name}` differs from `{twin}` only in case"))),
        None => Ok(()),
    }
}
