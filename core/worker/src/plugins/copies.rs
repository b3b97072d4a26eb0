//! A worker never loads a plugin from where it lies, but from a copy in the user's cache folder.
//!
//! The standard plugins lie inside the binary, and cannot be loaded from there. Any other may be rebuilt
//! while a task uses it. A copy is named by the hash of its content, so it never changes. It is made only
//! when its plugin is first needed, so a study takes no more room than the plugins that it uses.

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

/// This variable names another folder for the copies.
const FOLDER_VARIABLE: &str = "POZZOLAN_PLUGIN_CACHE";

/// A standard plugin, as the binary carries it.
pub struct Embedded {
    pub name: &'static str,
    /// This is the hash of the library, in hexadecimal.
    pub digest: &'static str,
    /// This is the JSON that the plugin describes itself with. A binary that was built on another kind of
    /// system lacks it.
    pub description: Option<&'static str>,
    /// This is the library, compressed by Zstandard.
    pub compressed: &'static [u8],
}

impl Embedded {
    pub(super) fn library(&self) -> Option<Library> {
        Some(Library { digest: Digest::parse(self.digest)?, path: None })
    }

    pub(super) fn find<'a>(embedded: &'a [Self], library: &Library) -> Option<&'a Self> {
        embedded.iter().find(|plugin| plugin.library().as_ref() == Some(library))
    }
}

/// Gives the user's folder for the copies of libraries, and for their descriptions.
pub(super) fn folder() -> Result<PathBuf> {
    if let Some(chosen) = std::env::var_os(FOLDER_VARIABLE).filter(|chosen| !chosen.is_empty()) {
        return Ok(std::path::absolute(chosen)?);
    }
    let cache = dirs::cache_dir().ok_or_else(|| with_remedy(Error::new("this user has no cache folder")))?;
    Ok(cache.join("pozzolan").join("plugins"))
}

/// Tells the user what to set where the folder of copies is read-only, full, or may hold no programs.
fn with_remedy(error: Error) -> Error {
    error.context("the plugins cannot be unpacked").help(format!(
        "set {FOLDER_VARIABLE} to a folder of your own that has 200 MB free, and where programs may run"
    ))
}

fn copy_path(library: &Library, folder: &Path) -> PathBuf {
    folder.join(format!("{}{DLL_SUFFIX}", library.digest))
}

/// Gives the path of a library's copy, which is made first if it is missing or damaged.
pub(crate) fn private_copy(library: &Library, embedded: &[Embedded]) -> Result<PathBuf> {
    let folder = folder()?;
    let path = copy_path(library, &folder);
    if !is_intact(&path, library.digest, &folder) {
        write_copy(library, embedded, &folder)?;
    }
    check_programs_may_run(&folder)?;
    Ok(path)
}

fn write_copy(library: &Library, embedded: &[Embedded], folder: &Path) -> Result<()> {
    let bytes = match &library.path {
        Some(path) => fs::read(path).or_cannot("read", path)?,
        None => {
            zstd::decode_all(Embedded::find(embedded, library).map_or(&[][..], |plugin| plugin.compressed))?
        }
    };
    if Digest::of_bytes(&bytes) != library.digest {
        bail!("{} has been replaced since the run began", library.origin());
    }
    fs::create_dir_all(folder).or_cannot("create", folder).map_err(with_remedy)?;
    let path = copy_path(library, folder);
    // The copy need not be synced, since it is checked before each use.
    match Staged::of_bytes(folder, &bytes).and_then(|staged| staged.rename(&path)) {
        // Windows refuses to replace a copy that another worker has made and loaded meanwhile.
        Err(_) if is_intact(&path, library.digest, folder) => Ok(()),
        written => written.map_err(with_remedy),
    }
}

/// Clusters often mount the home folders with `noexec`. Loading a library from there fails with a message
/// that does not name that cause.
#[cfg(target_os = "linux")]
fn check_programs_may_run(folder: &Path) -> Result<()> {
    use rustix::fs::{StatVfsMountFlags, statvfs};
    if statvfs(folder).is_ok_and(|mount| mount.f_flag.contains(StatVfsMountFlags::NOEXEC)) {
        let message = format!("{} is on a disk where no program may run (noexec)", folder.display());
        return Err(with_remedy(Error::new(message)));
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn check_programs_may_run(_folder: &Path) -> Result<()> {
    Ok(())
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
