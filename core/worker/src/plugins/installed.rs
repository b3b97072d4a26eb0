//! The user's own plugin folder: listing, installing and removing.

use std::env::consts::DLL_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};

use pozzolan_sdk::description::PluginDescription;
use pozzolan_sdk::{Error, Result, bail};

use super::library::Library;
use super::{Registry, Sources, copies_folder, describe};
use crate::Digest;
use crate::disk::{Doing, Staged};
use crate::survey::Survey;
use crate::worker::pool::Pool;

pub fn folder() -> Result<PathBuf> {
    let missing = || Error::new("there is no data folder for this user").help("set HOME or XDG_DATA_HOME");
    Ok(dirs::data_dir().ok_or_else(missing)?.join("pozzolan").join("plugins"))
}

/// A library that is found, whether it can be used or not.
pub struct Listed {
    pub library: Library,
    pub is_installed: bool,
    pub description: Result<PluginDescription>,
}

impl Listed {
    /// That of its file, where it cannot give its own.
    pub fn name(&self) -> String {
        let stem = self.library.path.as_ref().and_then(|path| path.file_stem()).unwrap_or_default();
        self.description
            .as_ref()
            .map_or(stem.to_string_lossy().into(), |description| description.name.clone())
    }
}

impl Sources {
    pub fn list(&self) -> Result<Vec<Listed>> {
        let (own, copies, mut pool) = (folder()?, copies_folder()?, Pool::new(1));
        let listed = |library: Library| Listed {
            is_installed: library.path.as_ref().is_some_and(|path| path.parent() == Some(&own)),
            description: describe(&library, &copies, &mut pool),
            library,
        };
        Ok(self.libraries(&mut Survey::default())?.into_iter().map(listed).collect())
    }

    /// Copies a library into the user's folder, in the place of any plugin of its name, once it is known to load
    /// beside the others.
    pub fn install(&self, path: &Path) -> Result<(PluginDescription, PathBuf)> {
        let bytes = fs::read(path).doing("read", path)?;
        let library = Library { digest: Digest::of_bytes(&bytes), path: Some(std::path::absolute(path)?) };
        let refused = |error: Error| error.context(format!("cannot install {}", path.display()));
        let description = describe(&library, &copies_folder()?, &mut Pool::new(1)).map_err(refused)?;
        let name = &description.name;
        if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) {
            return Err(refused(Error::new(format!(
                "its name, `{name}`, may have only letters, digits, `_` and `-`"
            ))));
        }
        let (replaced, others): (Vec<_>, Vec<_>) =
            self.list()?.into_iter().partition(|other| other.is_installed && other.name() == *name);
        let mut registry = Registry::default();
        for other in others.into_iter().filter(|other| other.library.digest != library.digest) {
            // What is wrong with the others is not this one's fault.
            _ = other.description.and_then(|description| registry.add(&other.library, description));
        }
        registry.add(&library, description.clone()).map_err(refused)?;
        let folder = folder()?;
        let target = folder.join(format!("{name}{DLL_SUFFIX}"));
        let replaced: Vec<PathBuf> = replaced.into_iter().filter_map(|old| old.library.path).collect();
        if target.exists() && !replaced.contains(&target) {
            bail!("{} is another plugin's file", target.display());
        }
        fs::create_dir_all(&folder).doing("create", &folder)?;
        Staged::of_bytes(&folder, &bytes)?.keep(&target)?;
        replaced
            .iter()
            .filter(|old| **old != target)
            .try_for_each(|old| fs::remove_file(old).doing("remove", old))?;
        Ok((description, target))
    }

    /// Deletes an installed plugin, and returns where it was.
    pub fn remove(&self, name: &str) -> Result<PathBuf> {
        let (installed, others): (Vec<_>, Vec<_>) =
            self.list()?.into_iter().partition(|listed| listed.is_installed);
        let is_meant = |listed: &&Listed| listed.name().replace('-', "_") == name.replace('-', "_");
        if let Some(path) = installed.iter().find(is_meant).and_then(|listed| listed.library.path.clone()) {
            return fs::remove_file(&path).doing("remove", &path).map(|()| path);
        }
        let error = Error::new(format!("no plugin `{name}` is installed"));
        Err(match others.iter().find(is_meant) {
            Some(other) => error.help(format!("that one is {}", other.library.origin())),
            None => error.suggest(name, installed.iter().map(Listed::name)),
        })
    }
}
