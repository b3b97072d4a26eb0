//! A fingerprint is the hash of a user's file, with what the file system said of the file at that time.
//!
//! Hashing every data file on every run would be slow. So a hash is trusted for as long as the file's size,
//! times and inode stay the same, unless the file was so new that it could have changed within a clock tick.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use tempfile::TempPath;

use crate::digest::Digest;

/// A file may change again within one tick of its clock, which is two seconds on FAT.
const TIME_TO_SETTLE: Duration = Duration::from_secs(3);
const GIGABYTE: u64 = 1_000_000_000;
/// Merely hashing a larger file would hold up the run for long.
const MOST_BYTES: u64 = 20 * GIGABYTE;

/// What the file system says of a file. Times are in nanoseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub bytes: u64,
    modified: i64,
    /// When the file or its metadata last changed. Unlike `modified`, no program can set this time.
    changed: i64,
    inode: u64,
}

fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}

impl Stamp {
    pub fn of(path: &Path) -> io::Result<Self> {
        let metadata = fs::metadata(path)?;
        // Reading a pipe or a device might never end.
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a plain file"));
        }
        Self::from_metadata(&metadata)
    }

    #[cfg(unix)]
    fn from_metadata(metadata: &Metadata) -> io::Result<Self> {
        use std::os::unix::fs::MetadataExt;
        Ok(Self {
            bytes: metadata.len(),
            modified: nanoseconds(metadata.modified()?),
            changed: metadata.ctime().wrapping_mul(1_000_000_000).wrapping_add(metadata.ctime_nsec()),
            inode: metadata.ino(),
        })
    }

    /// Other systems have no inode to give. The time of creation at least shows that a file was replaced.
    #[cfg(not(unix))]
    fn from_metadata(metadata: &Metadata) -> io::Result<Self> {
        Ok(Self {
            bytes: metadata.len(),
            modified: nanoseconds(metadata.modified()?),
            changed: metadata.created().map_or(0, nanoseconds),
            inode: 0,
        })
    }

    /// Whether any later change is sure to give another stamp.
    fn is_settled(&self) -> bool {
        let now = nanoseconds(SystemTime::now());
        let is_far_from_now = |time: i64| u128::from(now.abs_diff(time)) > TIME_TO_SETTLE.as_nanos();
        is_far_from_now(self.modified) && is_far_from_now(self.changed)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    pub digest: Digest,
    pub stamp: Stamp,
    /// Whether an equal stamp proves that the content is equal too.
    #[serde(rename = "settled")]
    is_settled: bool,
}

impl Fingerprint {
    pub fn of(path: &Path) -> io::Result<Self> {
        // The stamp is taken first, so that a write during the hashing makes it stale.
        let stamp = Stamp::of(path)?;
        if stamp.bytes > MOST_BYTES {
            let message = format!("it is past the limit of {} GB for any file", MOST_BYTES / GIGABYTE);
            return Err(io::Error::other(message));
        }
        let is_settled = stamp.is_settled();
        let digest = Digest::of_reader(File::open(path)?.take(stamp.bytes))?;
        Ok(Self { digest, stamp, is_settled })
    }

    /// Copies the file as it was when this fingerprint was taken. That works if it has only grown since.
    pub fn copy(&self, path: &Path, staging: &Path) -> Option<TempPath> {
        // Readers tell a file's format by its extension.
        let extension = format!(".{}", path.extension().unwrap_or_default().to_string_lossy());
        let mut copy = tempfile::Builder::new().suffix(&extension).tempfile_in(staging).ok()?;
        io::copy(&mut File::open(path).ok()?.take(self.stamp.bytes), &mut copy).ok()?;
        let copy = copy.into_temp_path();
        if self.has_content_of(&copy) { Some(copy) } else { None }
    }

    /// Says whether a file still has the content that is `known`, or is still unreadable. If so, `known` is
    /// brought up to date, which spares the next call from reading the file.
    pub fn renew(known: &mut Option<Self>, path: &Path) -> bool {
        if let Ok(stamp) = Stamp::of(path)
            && let Some(known) = known
        {
            if stamp == known.stamp && known.is_settled {
                return true;
            }
            if stamp.bytes != known.stamp.bytes {
                return false;
            }
        }
        let current = Self::of(path).ok();
        let is_same = current.map(|current| current.digest) == known.map(|known| known.digest);
        if is_same {
            *known = current;
        }
        is_same
    }

    /// Whether the file has been left alone since this fingerprint was taken.
    pub fn holds(&self, path: &Path) -> bool {
        let has_same_stamp = Stamp::of(path).is_ok_and(|stamp| stamp == self.stamp);
        has_same_stamp && (self.is_settled || self.has_content_of(path))
    }

    fn has_content_of(&self, path: &Path) -> bool {
        Digest::of_file(path).is_ok_and(|digest| digest == self.digest)
    }
}

/// The fingerprints that are worth remembering between runs.
#[derive(Default, Serialize, Deserialize)]
pub struct Fingerprints {
    /// The key is the path as lossy text. Two paths may share that, but they cannot share an inode too.
    known: HashMap<String, Fingerprint>,
    #[serde(skip)]
    has_unsaved: bool,
}

impl Fingerprints {
    /// Returns the file's fingerprint, and reads the file only if the remembered one no longer holds.
    pub fn of(&mut self, path: &Path) -> io::Result<Fingerprint> {
        let name = path.to_string_lossy();
        if let Some(known) = self.known.get(name.as_ref())
            && known.holds(path)
        {
            return Ok(*known);
        }
        let fingerprint = Fingerprint::of(path)?;
        if fingerprint.is_settled {
            self.known.insert(name.into_owned(), fingerprint);
            self.has_unsaved = true;
        }
        Ok(fingerprint)
    }

    /// Says whether there is anything new to save. If so, files that no longer exist are forgotten first.
    pub fn prepare_to_save(&mut self) -> bool {
        if !self.has_unsaved {
            return false;
        }
        self.known.retain(|path, _| Path::new(path).exists());
        self.has_unsaved = false;
        true
    }
}
