//! Plugins come from the binary, from the user's data folder, and from folders that the user names.
//!
//! A pipeline has no say in this, since others may write to a study's folder.

use std::env::consts::DLL_EXTENSION;
use std::path::PathBuf;

use pozzolan_pipeline::Library;
use pozzolan_sdk::{Error, Result};
use pozzolan_store::Snapshot;
use pozzolan_store::disk::OrCannot;
use pozzolan_store::glob::{Match, Pattern};

use super::copies::Embedded;

const PATH_VARIABLE: &str = "POZZOLAN_PLUGIN_PATH";

#[derive(Clone)]
pub struct PluginSources {
    pub embedded: &'static [Embedded],
    /// These come from `--plugin-dir`. Unlike the other folders, they must exist.
    pub folders: Vec<PathBuf>,
}

/// Gives the folder that `pozzolan plugin install` copies to.
pub(super) fn installation_folder() -> Result<PathBuf> {
    let Some(data) = dirs::data_dir() else {
        return Err(Error::new("there is no data folder for this user").help("set HOME or XDG_DATA_HOME"));
    };
    Ok(data.join("pozzolan").join("plugins"))
}

impl PluginSources {
    /// Lists every folder that is searched, whether it exists or not.
    fn all_folders(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        if let Ok(installed) = installation_folder() {
            folders.push(installed);
        }
        folders.extend_from_slice(&self.folders);
        let variable = std::env::var_os(PATH_VARIABLE).unwrap_or_default();
        // An empty entry must not come to mean the current folder, which others may write to.
        folders.extend(std::env::split_paths(&variable).filter(|folder| !folder.as_os_str().is_empty()));
        folders
    }

    /// Finds each different library. The folders are noted in the snapshot, so that a watch follows them.
    pub fn libraries(&self, snapshot: &mut Snapshot) -> Result<Vec<Library>> {
        let mut libraries: Vec<Library> = self.embedded.iter().filter_map(Embedded::library).collect();
        let mut errors = Vec::new();
        for folder in self.all_folders() {
            if self.folders.contains(&folder) && !folder.is_dir() {
                errors.push(Error::new(format!("there is no plugin folder {}", folder.display())));
            }
            let pattern = Pattern::new(&std::path::absolute(&folder)?, &format!("*.{DLL_EXTENSION}"))?;
            for Match { path, .. } in snapshot.find(&pattern)?.matches {
                match snapshot.fingerprint(&path).or_cannot("read", &path) {
                    Ok(found) if libraries.iter().any(|known| known.digest == found.digest) => {}
                    Ok(found) => libraries.push(Library { digest: found.digest, path: Some(path) }),
                    Err(error) => errors.push(error),
                }
            }
        }
        Error::all(errors)?;
        Ok(libraries)
    }
}
