//! This lists plugins, and installs and removes those in the user's data folder, which all studies see.

use std::env::consts::DLL_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};

use pozzolan_pipeline::{Library, Registry};
use pozzolan_sdk::description::PluginDescription;
use pozzolan_sdk::{Error, Result, bail};
use pozzolan_store::disk::{OrCannot, Staged};
use pozzolan_store::{Digest, Snapshot};

use super::discovery::describe;
use super::sources::{PluginSources, installation_folder};
use crate::parent::PlanningClient;

/// A library that has been found, whether it can be used or not.
pub struct FoundPlugin {
    pub library: Library,
    pub is_installed: bool,
    pub description: Result<PluginDescription>,
}

impl FoundPlugin {
    /// A library that cannot describe itself goes by the name of its file.
    pub fn name(&self) -> String {
        if let Ok(description) = &self.description {
            return description.name.clone();
        }
        let stem = self.library.path.as_ref().and_then(|path| path.file_stem());
        stem.unwrap_or_default().to_string_lossy().into()
    }
}

pub fn list(sources: &PluginSources) -> Result<Vec<FoundPlugin>> {
    let folder = installation_folder()?;
    let mut client = PlanningClient::default();
    let mut plugins = Vec::new();
    for library in sources.libraries(&mut Snapshot::default())? {
        let is_installed = library.path.as_ref().is_some_and(|path| path.parent() == Some(&folder));
        plugins.push(FoundPlugin { description: describe(&library, &mut client), is_installed, library });
    }
    Ok(plugins)
}

/// Copies a library into the user's folder, in the place of any plugin of its name, and says where it now is.
///
/// One plugin that cannot be used stops every command. So it must first be known to load beside the others.
pub fn install(sources: &PluginSources, path: &Path) -> Result<(PluginDescription, PathBuf)> {
    let bytes = fs::read(path).or_cannot("read", path)?;
    let library = Library { digest: Digest::of_bytes(&bytes), path: Some(std::path::absolute(path)?) };
    let refusal = |error: Error| error.context(format!("cannot install {}", path.display()));
    let description = describe(&library, &mut PlanningClient::default()).map_err(refusal)?;
    let name = &description.name;
    check_name(name).map_err(refusal)?;
    let (replaced, others): (Vec<_>, Vec<_>) =
        list(sources)?.into_iter().partition(|other| other.is_installed && other.name() == *name);
    check_beside(&library, &description, others).map_err(refusal)?;

    let folder = installation_folder()?;
    let target = folder.join(format!("{name}{DLL_SUFFIX}"));
    let replaced: Vec<PathBuf> = replaced.into_iter().filter_map(|old| old.library.path).collect();
    if target.exists() && !replaced.contains(&target) {
        bail!("{} is another plugin's file", target.display());
    }
    fs::create_dir_all(&folder).or_cannot("create", &folder)?;
    Staged::of_bytes(&folder, &bytes)?.keep(&target)?;
    for old in replaced.iter().filter(|old| **old != target) {
        fs::remove_file(old).or_cannot("remove", old)?;
    }
    Ok((description, target))
}

/// The plugin's name becomes that of its file.
fn check_name(name: &str) -> Result<()> {
    if name.is_empty()
        || !name.chars().all(|character| character.is_alphanumeric() || "_-".contains(character))
    {
        bail!("its name, `{name}`, may have only letters, digits, `_` and `-`");
    }
    Ok(())
}

/// Fails if a plugin's description is unsound, or if it offers an operator that one of the `others` has.
fn check_beside(library: &Library, description: &PluginDescription, others: Vec<FoundPlugin>) -> Result<()> {
    let mut registry = Registry::default();
    for other in others.into_iter().filter(|other| other.library.digest != library.digest) {
        if let Ok(description) = other.description {
            // What is wrong with the others is not this plugin's fault.
            registry.add(&other.library, description).ok();
        }
    }
    registry.add(library, description.clone())
}

/// Deletes an installed plugin, and returns where it was.
pub fn remove(sources: &PluginSources, name: &str) -> Result<PathBuf> {
    let (installed, others): (Vec<_>, Vec<_>) =
        list(sources)?.into_iter().partition(|plugin| plugin.is_installed);
    // A crate that is called `my-plugin` builds a library that is called `my_plugin`.
    let is_meant = |plugin: &&FoundPlugin| plugin.name().replace('-', "_") == name.replace('-', "_");
    if let Some(path) = installed.iter().find(is_meant).and_then(|plugin| plugin.library.path.clone()) {
        fs::remove_file(&path).or_cannot("remove", &path)?;
        return Ok(path);
    }
    let error = Error::new(format!("no plugin `{name}` is installed"));
    Err(match others.iter().find(is_meant) {
        Some(other) => error.help(format!("that one is {}", other.library.origin())),
        None => error.suggest(name, installed.iter().map(FoundPlugin::name)),
    })
}
