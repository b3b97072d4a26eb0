//! This works out where a study's pipeline, results and cache lie.
//!
//! The paths are absolute, since the folder that a long `watch` started in may be deleted and made again.

use std::path::{Path, PathBuf};

use pozzolan_sdk::Result;
use pozzolan_store::Digest;
use pozzolan_store::disk::OrCannot;
use pozzolan_store::paths::relative_name;

#[derive(Clone)]
pub struct StudyPaths {
    /// This is the pipeline file as the user named it, for messages. It alone may be relative.
    pub name: PathBuf,
    /// The pipeline file lies in this folder.
    pub folder: PathBuf,
    /// The user stood in this folder.
    pub caller: PathBuf,
    pub results: PathBuf,
    pub cache: PathBuf,
}

impl StudyPaths {
    /// The results and the cache lie beside the pipeline, unless other folders are given.
    pub(crate) fn new(name: PathBuf, results: Option<&Path>, cache: Option<&Path>) -> Result<Self> {
        let caller = real_path(Path::new("."))?;
        let folder = real_path(caller.join(&name).parent().unwrap_or(&caller))?;
        let results = real_path(results.unwrap_or(&folder.join("results")))?;
        let cache = real_path(cache.unwrap_or(&folder.join(".pozzolan")))?;
        // These two are sent to workers, in JSON.
        for path in [&folder, &cache] {
            if path.to_str().is_none() {
                return Err("its name is not valid Unicode").or_cannot("use", path);
            }
        }
        Ok(Self { name, folder, caller, results, cache })
    }

    pub fn pipeline(&self) -> PathBuf {
        self.folder.join(self.name.file_name().unwrap_or_default())
    }

    /// Tells the study from others that share its cache. It stays the same if the two are moved together.
    pub fn id(&self) -> Digest {
        Digest::of(&relative_name(&self.cache, &self.pipeline()))
    }
}

/// Makes a path absolute, and resolves its links as far as it exists.
fn real_path(path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(path).or_cannot("find", path)?;
    let through = |ancestor: &Path| {
        Some(dunce::canonicalize(ancestor).ok()?.join(absolute.strip_prefix(ancestor).ok()?))
    };
    let real = absolute.ancestors().find_map(through).unwrap_or(absolute.clone());
    // Joining an empty rest has left a separator at the end, which this takes off.
    Ok(real.components().collect())
}
