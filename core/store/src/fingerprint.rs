//! The hashes of users' files, and when one may be trusted without reading the file again.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::Digest;

/// A file may change again within the tick of its clock, which is two seconds on FAT.
const RECENT: Duration = Duration::from_secs(3);
/// Merely hashing a larger file would hold up the run for long.
const LARGEST: u64 = 20_000_000_000;

/// What the file system says of a file. Times are in nanoseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub bytes: u64,
    modified: i64,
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
        #[cfg(unix)]
        let (changed, inode) = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ctime().wrapping_mul(1_000_000_000).wrapping_add(metadata.ctime_nsec()), metadata.ino())
        };
        #[cfg(not(unix))]
        let (changed, inode) = (metadata.created().map_or(0, nanoseconds), 0);
        Ok(Self { bytes: metadata.len(), modified: nanoseconds(metadata.modified()?), changed, inode })
    }

    /// Whether any later change is sure to give another stamp.
    fn is_settled(&self) -> bool {
        let now = nanoseconds(SystemTime::now());
        [self.modified, self.changed].iter().all(|time| u128::from(now.abs_diff(*time)) > RECENT.as_nanos())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    pub digest: Digest,
    pub stamp: Stamp,
    settled: bool,
}

impl Fingerprint {
    pub fn of(path: &Path) -> io::Result<Self> {
        // Taken first, so that a write during the hashing makes the stamp stale.
        let stamp = Stamp::of(path)?;
        if stamp.bytes > LARGEST {
            return Err(io::Error::other(format!(
                "it is past the limit of {} GB for any file",
                LARGEST / 1_000_000_000
            )));
        }
        let settled = stamp.is_settled();
        Ok(Self { digest: Digest::of_reader(fs::File::open(path)?.take(stamp.bytes))?, stamp, settled })
    }

    /// A copy of the file as it was, if it has only grown since.
    pub fn copy(&self, path: &Path, staging: &Path) -> Option<tempfile::TempPath> {
        let extension = format!(".{}", path.extension().unwrap_or_default().to_string_lossy());
        let mut copy = tempfile::Builder::new().suffix(&extension).tempfile_in(staging).ok()?;
        io::copy(&mut fs::File::open(path).ok()?.take(self.stamp.bytes), &mut copy).ok()?;
        Some(copy.into_temp_path())
            .filter(|copy| Digest::of_file(copy).is_ok_and(|digest| digest == self.digest))
    }

    /// Whether a file still has the content that is `known`, or is still unreadable. If so, `known` is brought up
    /// to date, which spares the next call from reading it.
    pub fn renew(known: &mut Option<Self>, path: &Path) -> bool {
        match (&known, Stamp::of(path)) {
            (Some(known), Ok(stamp)) if stamp == known.stamp && known.settled => return true,
            (Some(known), Ok(stamp)) if stamp.bytes != known.stamp.bytes => return false,
            _ => {}
        }
        let now = Self::of(path).ok();
        let same = now.map(|now| now.digest) == known.map(|known| known.digest);
        if same {
            *known = now;
        }
        same
    }

    /// Whether the file has been left alone since.
    pub fn holds(&self, path: &Path) -> bool {
        Stamp::of(path).is_ok_and(|stamp| stamp == self.stamp)
            && (self.settled || Digest::of_file(path).is_ok_and(|digest| digest == self.digest))
    }
}

/// The fingerprints that are worth remembering between runs.
#[derive(Default, Serialize, Deserialize)]
pub struct Fingerprints {
    /// By the lossy text of the path. Two paths that share it cannot share an inode too.
    known: HashMap<String, Fingerprint>,
    #[serde(skip)]
    grown: bool,
}

impl Fingerprints {
    pub fn of(&mut self, path: &Path) -> io::Result<Fingerprint> {
        let name = path.to_string_lossy();
        if let Some(known) = self.known.get(name.as_ref()).filter(|known| known.holds(path)) {
            return Ok(*known);
        }
        let fresh = Fingerprint::of(path)?;
        if fresh.settled {
            self.known.insert(name.into_owned(), fresh);
            self.grown = true;
        }
        Ok(fresh)
    }

    /// Whether there is anything new to save. If so, files that no longer exist are forgotten first.
    pub fn tidy(&mut self) -> bool {
        if self.grown {
            self.known.retain(|path, _| PathBuf::from(path).exists());
        }
        std::mem::take(&mut self.grown)
    }
}
