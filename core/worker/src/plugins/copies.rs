//! A worker never loads a plugin from where it lies, but from a copy in the user's cache folder.
//!
//! The standard plugins lie inside the binary, and cannot be loaded from there. Any other may be rebuilt
//! while a task uses it. A copy is named by the hash of its content, so it never changes.

use std::borrow::Cow;
use std::env::consts::DLL_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pozzolan_pipeline::Library;
use pozzolan_sdk::{Error, Result, bail};
use pozzolan_store::disk::{self, OrCannot, Staged};
use pozzolan_store::gc::HashedFile;
use pozzolan_store::{Digest, Fingerprint};

/// A copy that is newer than this may be in use by another command, which has other plugins.
const RECENT: Duration = Duration::from_secs(24 * 60 * 60);

/// A standard plugin, as the binary carries it.
pub struct Embedded {
    pub name: &'static str,
    /// This is the hash of the bytes, in hexadecimal.
    pub digest: &'static str,
    pub bytes: &'static [u8],
}

impl Embedded {
    pub(super) fn library(&self) -> Option<Library> {
        Some(Library { digest: Digest::parse(self.digest)?, path: None })
    }
}

/// Gives the user's folder for the copies of libraries, and for their descriptions.
pub(super) fn folder() -> Result<PathBuf> {
    let Some(cache) = dirs::cache_dir() else {
        return Err(Error::new("there is no cache folder for this user").help("set HOME or XDG_CACHE_HOME"));
    };
    Ok(cache.join("pozzolan").join("plugins"))
}

/// Gives the path of a library's copy, which is made first if it is missing or damaged.
pub(crate) fn private_copy(library: &Library, embedded: &[Embedded]) -> Result<PathBuf> {
    let folder = folder()?;
    let path = folder.join(format!("{}{DLL_SUFFIX}", library.digest));
    if is_intact(&path, library.digest, &folder) {
        return Ok(path);
    }
    fs::create_dir_all(&folder).or_cannot("create", &folder)?;
    let written = Staged::of_bytes(&folder, &bytes(library, embedded)?)?.keep(&path);
    // Windows refuses to replace a copy that another worker has made and loaded meanwhile.
    if written.is_err() && is_intact(&path, library.digest, &folder) {
        return Ok(path);
    }
    written.map(|()| path)
}

fn bytes(library: &Library, embedded: &[Embedded]) -> Result<Cow<'static, [u8]>> {
    let bytes: Cow<[u8]> = match &library.path {
        Some(path) => fs::read(path).or_cannot("read", path)?.into(),
        None => {
            let plugin = embedded.iter().find(|plugin| plugin.library().as_ref() == Some(library));
            plugin.map_or(&[][..], |plugin| plugin.bytes).into()
        }
    };
    if Digest::of_bytes(&bytes) != library.digest {
        bail!("it has been replaced since the run began");
    }
    Ok(bytes)
}

/// Hashing a plugin takes longer than many a task, so the copy's fingerprint is remembered beside it.
fn is_intact(copy: &Path, digest: Digest, folder: &Path) -> bool {
    let remembered_at = folder.join(format!("{digest}-checked.json"));
    let mut fingerprint =
        disk::read_checked::<Fingerprint>(&remembered_at).filter(|known| known.digest == digest);
    if fingerprint.is_none() || !Fingerprint::renew(&mut fingerprint, copy) {
        fingerprint = Fingerprint::of(copy).ok();
    }
    let Some(fingerprint) = fingerprint else { return false };
    // If it cannot be remembered, the copy is only hashed again next time.
    disk::write_checked(folder, &remembered_at, &fingerprint).ok();
    fingerprint.digest == digest
}

/// Lists the files in the folder of copies that belong to none of `libraries`, and are not from today.
pub fn unused_copies(libraries: &[Library]) -> Result<Vec<HashedFile>> {
    let mut files = HashedFile::all_in(&folder()?);
    files.retain(|file| file.age > RECENT && libraries.iter().all(|library| library.digest != file.digest));
    Ok(files)
}
