//! Which plugins there are, and which operators they offer. Nothing here loads one.

mod installed;
pub mod library;

use std::collections::BTreeMap;
use std::env::consts::DLL_EXTENSION;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pozzolan_sdk::description::{Description, PluginDescription, Role};
use pozzolan_sdk::{Error, Kind, Port, Result, bail};

pub use self::installed::Listed;
use self::library::{Embedded, Library};
use crate::disk::{self, Doing};
use crate::glob::{Match, Pattern};
use crate::pipeline::{Declared, Pipeline};
use crate::survey::Survey;
use crate::worker::pool::Pool;
use crate::{Digest, Failure, gc};

pub const PATH_VARIABLE: &str = "POZZOLAN_PLUGIN_PATH";

/// Where plugins may come from. A pipeline has no say in it.
#[derive(Clone)]
pub struct Sources {
    pub embedded: &'static [Embedded],
    /// From `--plugin-dir`. These must exist.
    pub folders: Vec<PathBuf>,
}

/// The user's folder for copies of libraries and for their descriptions.
pub fn copies_folder() -> Result<PathBuf> {
    let missing = || Error::new("there is no cache folder for this user").help("set HOME or XDG_CACHE_HOME");
    Ok(dirs::cache_dir().ok_or_else(missing)?.join("pozzolan").join("plugins"))
}

impl Sources {
    /// Every folder that is searched, whether it exists or not.
    fn all_folders(&self) -> Vec<PathBuf> {
        let own = installed::folder().ok();
        let variable = std::env::var_os(PATH_VARIABLE).unwrap_or_default();
        // An empty entry must not come to mean the current folder, which others may write to.
        let listed = std::env::split_paths(&variable).filter(|folder| !folder.as_os_str().is_empty());
        own.into_iter().chain(self.folders.iter().cloned()).chain(listed).collect()
    }

    pub(crate) fn libraries(&self, survey: &mut Survey) -> Result<Vec<Library>> {
        let embedded = self.embedded.iter().filter_map(|plugin| Digest::parse(plugin.digest));
        let mut libraries: Vec<Library> = embedded.map(|digest| Library { digest, path: None }).collect();
        let mut errors = Vec::new();
        for folder in self.all_folders() {
            let found =
                survey.find(&Pattern::new(&std::path::absolute(&folder)?, &format!("*.{DLL_EXTENSION}"))?)?;
            if self.folders.contains(&folder) && !folder.is_dir() {
                errors.push(Error::new(format!("there is no plugin folder {}", folder.display())));
            }
            for Match { path, .. } in found {
                match survey.look(&path).doing("read", &path) {
                    Ok(found) if libraries.iter().any(|known| known.digest == found.digest) => {}
                    Ok(found) => libraries.push(Library { digest: found.digest, path: Some(path) }),
                    Err(error) => errors.push(error),
                }
            }
        }
        Error::all(errors).map(|()| libraries)
    }

    /// The copies of libraries that are no longer among these, and that are not from today.
    pub(crate) fn stale_copies(&self, survey: &mut Survey) -> Result<Vec<gc::Entry>> {
        let (libraries, mut copies) = (self.libraries(survey)?, gc::entries(&copies_folder()?));
        copies.retain(|copy| {
            copy.age.as_secs() > 86_400 && libraries.iter().all(|library| library.digest != copy.name)
        });
        Ok(copies)
    }
}

#[derive(Debug)]
pub struct Plugin {
    pub name: String,
    pub version: String,
    pub library: Library,
}

#[derive(Debug)]
pub struct Operator {
    pub description: Description,
    pub plugin: Arc<Plugin>,
}

impl Operator {
    /// The setting that makes the operator run file by file.
    pub fn glob_setting(&self) -> Option<&str> {
        self.settings_with_format("glob").next()
    }

    pub fn settings_with_format(&self, format: &'static str) -> impl Iterator<Item = &str> {
        let properties = self.description.settings["properties"].as_object().into_iter().flatten();
        properties.filter(move |(_, schema)| schema["format"] == format).map(|(name, _)| name.as_str())
    }

    /// Completes a description, and checks what the scheduler relies on.
    fn new(mut description: Description, plugin: Arc<Plugin>) -> Result<Self> {
        match description.role {
            Role::Learner => {
                description.outputs = vec![Port::learner("learner", "The learner, not yet fitted.")]
            }
            Role::Optimizer => description.outputs = vec![Port::optimizer("optimizer", "The optimizer.")],
            Role::Operator => {}
        }
        let operator = Self { description, plugin };
        let Description { name, inputs, outputs, .. } = &operator.description;
        let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || c == '_');
        if !name.split('.').all(is_word) || !inputs.iter().chain(outputs).all(|port| is_word(&port.name)) {
            bail!("the names of `{name}` and its ports may have only letters, digits and `_`");
        }
        if outputs.is_empty() {
            bail!("`{name}` has no output");
        }
        let mapped: Vec<&Port> = inputs.iter().filter(|port| port.by_part).collect();
        let only_tables =
            mapped.iter().copied().chain(outputs).all(|port| port.kind == Kind::Table && !port.many);
        if mapped.len() + operator.settings_with_format("glob").count() > 1
            || (mapped.len() == 1 && !only_tables)
        {
            bail!(
                "`{name}` may go part by part through one table or one pattern of files, and must give tables"
            );
        }
        Ok(operator)
    }
}

#[derive(Default)]
pub struct Registry {
    operators: BTreeMap<String, Arc<Operator>>,
}

impl Registry {
    pub fn load(sources: &Sources) -> Result<Self, Failure> {
        let libraries = sources.libraries(&mut Survey::default()).map_err(Failure::mistake)?;
        Self::discover(&libraries, &mut Pool::new(1))
    }

    /// Describes each library, in a worker unless its description is cached.
    pub(crate) fn discover(libraries: &[Library], pool: &mut Pool) -> Result<Self, Failure> {
        let folder = copies_folder()?;
        let (mut registry, mut errors) = (Self::default(), Vec::new());
        let cached =
            disk::read_each(libraries, 4, |library| disk::read_checked(&description_path(library, &folder)));
        for (library, cached) in libraries.iter().zip(cached) {
            let described = cached.map_or_else(|| describe(library, &folder, pool), Ok);
            let added = described.and_then(|described| registry.add(library, described));
            errors.extend(added.err().map(|error| error.context(format!("cannot use {}", library.origin()))));
        }
        Error::all(errors).map_err(Failure::mistake)?;
        Ok(registry)
    }

    fn add(&mut self, library: &Library, described: PluginDescription) -> Result<()> {
        let PluginDescription { name, version, operators } = described;
        let plugin = Arc::new(Plugin { name, version, library: library.clone() });
        for description in operators {
            if let Some(Operator { plugin: first, .. }) = self.get(&description.name).map(Arc::as_ref) {
                let (operator, origin) = (&description.name, first.library.origin());
                let error = Error::new(format!(
                    "the operator `{operator}` is already offered by `{}` ({origin})",
                    first.name
                ));
                return Err(error.help("`pozzolan plugin list` shows where each comes from"));
            }
            self.operators
                .insert(description.name.clone(), Arc::new(Operator::new(description, plugin.clone())?));
        }
        Ok(())
    }

    pub fn get(&self, name: &str) -> Option<&Arc<Operator>> {
        self.operators.get(name)
    }

    /// Like [`get`](Self::get), with an error that suggests the name that was meant.
    pub fn find(&self, name: &str) -> Result<&Arc<Operator>> {
        self.get(name).ok_or_else(|| {
            let error = Error::new(format!("there is no operator `{name}`"));
            match pozzolan_sdk::names::closest(name, self.operators.keys().map(String::as_str)) {
                Some(meant) => error.help(format!("did you mean `{meant}`?")),
                None => error.help("`pozzolan operators` lists them"),
            }
        })
    }

    /// In the order of their names.
    pub fn operators(&self) -> impl Iterator<Item = &Arc<Operator>> {
        self.operators.values()
    }

    /// For each operator that runs code, whether a pipeline asks for it: by using it, or by trusting a file.
    /// A cache that came with somebody's study could otherwise bring code into a pipeline that has none.
    pub(crate) fn code_asked_for(&self, pipeline: &Pipeline) -> BTreeMap<String, bool> {
        let is_asked_for = |name: &String| {
            pipeline.nodes.values().any(|node| node.uses.as_ref() == Some(name) || self.trusts_a_file(node))
        };
        let coding = self.operators.iter().filter(|(_, operator)| operator.description.runs_code);
        coding.map(|(name, _)| (name.clone(), is_asked_for(name))).collect()
    }

    /// The names of the nodes that run code, or that let the code in a file run.
    pub(crate) fn nodes_with_code(&self, pipeline: &Pipeline) -> Vec<String> {
        let has_code = |node: &Declared| {
            self.operator_of(node).is_some_and(|operator| operator.description.runs_code)
                || self.trusts_a_file(node)
        };
        pipeline.nodes.iter().filter(|(_, node)| has_code(node)).map(|(name, _)| name.clone()).collect()
    }

    fn operator_of(&self, node: &Declared) -> Option<&Arc<Operator>> {
        self.get(node.uses.as_deref()?)
    }

    fn trusts_a_file(&self, node: &Declared) -> bool {
        let Some(operator) = self.operator_of(node) else { return false };
        let mut consents = operator.settings_with_format("consent");
        consents.any(|setting| node.settings.get(setting).is_some_and(|given| *given == true))
    }

    /// The hash of the plugin that offers an operator.
    pub fn digest(&self, operator: &str) -> Option<Digest> {
        self.get(operator).map(|operator| operator.plugin.library.digest)
    }
}

fn description_path(library: &Library, folder: &Path) -> PathBuf {
    folder.join(format!("{}-{}.json", library.digest, crate::VERSION))
}

fn describe(library: &Library, folder: &Path, pool: &mut Pool) -> Result<PluginDescription> {
    let path = description_path(library, folder);
    if let Some(description) = disk::read_checked(&path) {
        return Ok(description);
    }
    let description = pool.describe(library)?;
    disk::write_checked(folder, &path, &description)?;
    Ok(description)
}
