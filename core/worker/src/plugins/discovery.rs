//! This learns which operators each library offers, and gathers them in a registry.
//!
//! A library's description is cached under its hash, so it is loaded for this only once.

use std::path::{Path, PathBuf};

use pozzolan_pipeline::{Failure, Library, Registry};
use pozzolan_sdk::description::PluginDescription;
use pozzolan_sdk::{Error, Result};
use pozzolan_store::{Snapshot, VERSION, disk};

use super::copies;
use super::sources::PluginSources;
use crate::parent::PlanningClient;

/// Descriptions are large, so a second thread is worth starting for only a few of them. The number is a
/// guess.
const READ_IN_PARALLEL_FROM: usize = 4;

/// Finds all operators, for a command that has no study.
pub fn load_registry(sources: &PluginSources) -> Result<Registry, Failure> {
    let libraries = sources.libraries(&mut Snapshot::default()).map_err(Failure::mistake)?;
    discover(&libraries, &mut PlanningClient::default())
}

/// Describes each library. It fails with all those that cannot be used.
pub fn discover(libraries: &[Library], client: &mut PlanningClient) -> Result<Registry, Failure> {
    let folder = copies::folder()?;
    let cached = disk::read_each(libraries, READ_IN_PARALLEL_FROM, |library| {
        disk::read_checked(&description_path(library, &folder))
    });
    let mut registry = Registry::default();
    let mut errors = Vec::new();
    for (library, cached) in libraries.iter().zip(cached) {
        let description = cached.map_or_else(|| describe(library, client), Ok);
        if let Err(error) = description.and_then(|description| registry.add(library, description)) {
            errors.push(error.context(format!("cannot use {}", library.origin())));
        }
    }
    Error::all(errors).map_err(Failure::mistake)?;
    Ok(registry)
}

/// Takes a library's description from the cache, or else asks a worker for it.
pub(super) fn describe(library: &Library, client: &mut PlanningClient) -> Result<PluginDescription> {
    let folder = copies::folder()?;
    let path = description_path(library, &folder);
    if let Some(description) = disk::read_checked(&path) {
        return Ok(description);
    }
    let description = client.describe(library)?;
    disk::write_checked(&folder, &path, &description)?;
    Ok(description)
}

/// The name has the host's version in it, since a host keeps only the fields that it knows.
fn description_path(library: &Library, folder: &Path) -> PathBuf {
    folder.join(format!("{}-{VERSION}.json", library.digest))
}
