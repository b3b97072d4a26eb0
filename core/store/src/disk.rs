//! Writing files so that a crash leaves the old one or the new one, and never a part of either.

use std::fmt::Display;
use std::fs;
use std::io::{BufWriter, Write};
use std::path::Path;

use pozzolan_sdk::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempPath;

use crate::Digest;

/// Says what could not be done to which file.
pub trait Doing<T> {
    fn doing(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T, E: Display> Doing<T> for Result<T, E> {
    fn doing(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|error| Error::new(format!("cannot {verb} {}: {error}", path.display())))
    }
}

/// A complete file under a temporary name. Dropping it deletes it.
pub struct Staged {
    /// `None` once it is synced.
    file: Option<fs::File>,
    path: TempPath,
    pub digest: Digest,
    pub bytes: u64,
}

struct Hashing {
    file: fs::File,
    hasher: blake3::Hasher,
}

impl Write for Hashing {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let written = self.file.write(bytes)?;
        self.hasher.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.file.flush()
    }
}

impl Staged {
    /// `staging` must be on the file system where the file will end up.
    pub fn write(staging: &Path, write: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>) -> Result<Self> {
        // Opened like any new file, so that it gets the user's usual permissions and not private ones.
        let file = tempfile::Builder::new().make_in(staging, |path| fs::File::create_new(path));
        let (file, path) = file.doing("write to", staging)?.into_parts();
        let mut writer = BufWriter::with_capacity(1 << 16, Hashing { file, hasher: blake3::Hasher::new() });
        write(&mut writer)?;
        let Hashing { file, hasher } = writer.into_inner().doing("write to", staging)?;
        Ok(Self { file: Some(file), path, digest: hasher.finalize().into(), bytes: hasher.count() })
    }

    pub fn of_bytes(staging: &Path, bytes: &[u8]) -> Result<Self> {
        Self::write(staging, |file| file.write_all(bytes).doing("write to", staging))
    }

    /// Syncs and closes the file.
    pub fn synced(mut self) -> Result<Self> {
        self.file.take().map_or(Ok(()), |file| file.sync_data()).doing("write", &self.path)?;
        Ok(self)
    }

    /// Syncs the file and gives it its name.
    pub fn keep(self, path: &Path) -> Result<()> {
        self.synced()?.rename(path)
    }

    /// Gives the file its name unsynced, which suits only one whose readers can tell that it is incomplete.
    pub fn rename(self, path: &Path) -> Result<()> {
        drop(self.file);
        self.path.persist(path).map_err(|failure| failure.error).doing("write", path)
    }
}

fn checksum(path: &Path, json: &[u8]) -> String {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    format!("{}\n", blake3::Hasher::new().update(name).update(json).finalize().to_hex())
}

/// Writes something that can be worked out again, as JSON behind a checksum.
pub fn write_checked(staging: &Path, path: &Path, value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_vec(value)?;
    let bytes = [checksum(path, &json).as_bytes(), &json].concat();
    // Replacing a file takes many times as long as reading it.
    if fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    Staged::of_bytes(staging, &bytes)?.rename(path)
}

/// Reads what [`write_checked`] wrote. A file that is damaged counts as missing.
pub fn read_checked<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let bytes = fs::read(path).ok()?;
    let (sum, json) = bytes.split_at_checked(65)?;
    (sum == checksum(path, json).as_bytes()).then(|| serde_json::from_slice(json).ok())?
}

/// Does a small read for each item, on two threads where there are `many`.
pub fn read_each<T: Sync, U: Send>(items: &[T], many: usize, read: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let each = |items: &[T]| items.iter().map(&read).collect::<Vec<U>>();
    if items.len() < many {
        return each(items);
    }
    let (first, second) = items.split_at(items.len() / 2);
    std::thread::scope(|scope| {
        let helper = scope.spawn(|| each(second));
        let mut all = each(first);
        all.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        all
    })
}

/// Opens a file that serves only to be locked.
pub fn lock_file(path: &Path) -> Result<fs::File> {
    fs::File::options().read(true).write(true).create(true).truncate(false).open(path).doing("open", path)
}

/// Deletes the files in a folder of ours, as far as it can.
pub fn empty(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        _ = fs::remove_file(entry.path());
    }
}
