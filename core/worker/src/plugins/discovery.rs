//! This learns which operators each library offers, and gathers them in a registry.
//!
//! The binary carries the descriptions of the standard plugins. That of any other library is cached under its
//! hash, so it is loaded for this only once.

use std::path::{Path, PathBuf};

use pozzolan_pipeline::{Failure, Library, Registry};
use pozzolan_sdk::description::PluginDescription;
use pozzolan_sdk::{Error, Result};
use pozzolan_store::{Snapshot, VERSION, disk};

use super::copies::{self, Embedded};
use super::sources::PluginSources;
use crate::parent::PlanningClient;

/// Descriptions are large, so a second thread is worth starting for only a few of them. The number is a
/// guess.
const READ_IN_PARALLEL_FROM: usize = 4;

/// Finds all operators, for a command that has no study.
pub fn load_registry(sources: &PluginSources) -> Result<Registry, Failure> {
    let libraries = sources.libraries(&mut Snapshot::default()).map_err(Failure::mistake)?;
    discover(&libraries, sources.embedded, &mut PlanningClient::default())
}

/// Describes each library. It fails with all those that cannot be used.
pub fn discover(
    libraries: &[Library],
    embedded: &[Embedded],
    client: &mut PlanningClient,
) -> Result<Registry, Failure> {
    let known =
        disk::read_each(libraries, READ_IN_PARALLEL_FROM, |library| known_description(library, embedded));

    let mut registry = Registry::default();
    let mut errors = Vec::new();
    for (library, known) in libraries.iter().zip(known) {
        let description = known.map_or_else(|| describe(library, embedded, client), Ok);
        if let Err(error) = description.and_then(|description| registry.add(library, description)) {
            errors.push(error.context(format!("cannot use {}", library.origin())));
        }
    }
    client.check_unpacking()?;
    Error::all(errors).map_err(Failure::mistake)?;
    Ok(registry)
}

/// Gives a library's description, and asks a worker for it only if it is not known yet.
pub(super) fn describe(
    library: &Library,
    embedded: &[Embedded],
    client: &mut PlanningClient,
) -> Result<PluginDescription> {
    if let Some(description) = known_description(library, embedded) {
        return Ok(description);
    }
    let description = client.describe(library)?;
    let folder = copies::folder()?;
    disk::write_checked(&folder, &description_path(library, &folder), &description)?;
    Ok(description)
}

/// Takes a library's description from the binary or from the cache, without loading the library.
fn known_description(library: &Library, embedded: &[Embedded]) -> Option<PluginDescription> {
    match Embedded::find(embedded, library).and_then(|plugin| plugin.description) {
        Some(json) => serde_json::from_str(json).ok(),
        None => disk::read_checked(&description_path(library, &copies::folder().ok()?)),
    }
}

/// The name has the host's version in it, since a host keeps only the fields that it knows.
fn description_path(library: &Library, folder: &Path) -> PathBuf {
    folder.join(format!("{}-{VERSION}.json", library.digest))
}
