//! The cache: values named by their content, and for each task a record of the values that it gave.
//!
//! Any file in it may be missing or damaged at any time. That costs a computation, and never gives a wrong result.

pub mod codec;
pub mod gc;

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use arrow_schema::SchemaRef;
use pozzolan_sdk::protocol::{Notice, Probe, Versions};
use pozzolan_sdk::{Parts, Result, Signature, Value, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::disk::{self, Doing, Staged};

/// Tells backup programs, and our own patterns, to pass the folder over (<https://bford.info/cachedir/>).
const TAG: (&str, &str) = ("CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55\n");

/// The store's own folder within the cache folder, which may be one that the user keeps other things in.
const OWN: &str = "store-1";

/// The folder, beside that, of the records of runs.
pub const RUNS: &str = "runs";

/// Whether a folder holds a store. It may hold other things too.
pub fn is_cache(folder: &Path) -> bool {
    folder.join(OWN).join(TAG.0).exists()
}

/// Whether all in a folder belongs to a cache, ours or another program's.
pub fn is_within_cache(folder: &Path) -> bool {
    folder.join(TAG.0).exists() || (folder.ends_with(RUNS) && folder.parent().is_some_and(is_cache))
}

/// The store's subfolders.
#[derive(Clone, Copy)]
pub enum Shelf {
    /// Values, by the hash of their bytes.
    Objects,
    /// Their [`Header`]s, by hash.
    Headers,
    /// [`Record`]s, by the key of the task.
    Tasks,
    /// Plugins' replies to the check, by the hash of the request.
    Plans,
    /// What is remembered of each study that uses this cache.
    Studies,
    /// The hashes of each study's files.
    Fingerprints,
    Staging,
    /// A folder for each batch of tasks that is on a cluster.
    Batches,
}

/// A value in the store.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stored {
    pub digest: Digest,
    pub bytes: u64,
    pub rows: usize,
    pub header: Digest,
}

/// What the scheduler needs to know of a value. It is kept apart, since thousands of parts share one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Header {
    Table(SchemaRef),
    Model(Arc<Signature>),
    Recipe,
}

/// What a task gave.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub outputs: Vec<Stored>,
    pub notices: Vec<Notice>,
    pub reached: Reached,
    pub seconds: f64,
}

/// What a task asked the host for, beyond what its key covers. Its record holds while all this is unchanged.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reached {
    /// The hash of the plugin behind each operator that it used, its own included.
    pub operators: BTreeMap<String, Digest>,
    /// By their paths from the pipeline's folder. `None` for one that did not exist.
    pub files: BTreeMap<String, Option<Digest>>,
    /// The names of the nodes on a port.
    pub labels: BTreeMap<String, Vec<String>>,
    /// What programs said of their installations. `None` for one that did not exist.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub probes: Vec<(Probe, Option<Versions>)>,
}

#[derive(Clone)]
pub struct Store(Arc<Inner>);

struct Inner {
    folder: PathBuf,
    headers: Mutex<HashMap<Digest, Header>>,
    found_damage: AtomicBool,
}

impl Store {
    pub fn at(folder: &Path) -> Self {
        Self(Arc::new(Inner { folder: folder.into(), headers: Mutex::default(), found_damage: false.into() }))
    }

    pub fn folder(&self) -> &Path {
        &self.0.folder
    }

    pub fn shelf(&self, shelf: Shelf) -> PathBuf {
        let name = match shelf {
            Shelf::Objects => "objects",
            Shelf::Headers => "headers",
            Shelf::Tasks => "tasks",
            Shelf::Plans => "plans",
            Shelf::Studies => "studies",
            Shelf::Fingerprints => "fingerprints",
            Shelf::Staging => "staging",
            Shelf::Batches => "batches",
        };
        self.0.folder.join(OWN).join(name)
    }

    fn path(&self, shelf: Shelf, name: Digest) -> PathBuf {
        self.shelf(shelf).join(name.to_string())
    }

    fn lock_file(&self) -> Result<File> {
        use Shelf::*;
        for shelf in [Objects, Headers, Tasks, Plans, Studies, Fingerprints, Staging] {
            fs::create_dir_all(self.shelf(shelf)).doing("create the cache", self.folder())?;
        }
        let own = self.shelf(Shelf::Staging).with_file_name(TAG.0);
        if !own.exists() {
            // Not staged: without the lock, another run would take the staged file for a leftover.
            fs::write(own.with_file_name(".gitignore"), "*\n").doing("write to", self.folder())?;
            fs::write(&own, TAG.1).doing("write to", self.folder())?;
        }
        disk::lock_file(&own.with_file_name("lock"))
    }

    /// Makes the folders, and keeps `gc` away for as long as the returned file is open.
    pub fn enter(&self) -> Result<File> {
        let lock = self.lock_file()?;
        // A cluster's jobs hold no lock, which many shared file systems would not show here.
        let has_jobs =
            fs::read_dir(self.shelf(Shelf::Batches)).is_ok_and(|mut batches| batches.next().is_some());
        if !has_jobs && lock.try_lock().is_ok() {
            // Nobody else is here, so these were left by a crash.
            disk::empty(&self.shelf(Shelf::Staging));
            lock.unlock().doing("unlock", self.folder())?;
        }
        // Some network file systems have no locks. A run that loses a file to `gc` computes it again.
        _ = lock.lock_shared();
        self.0.headers.lock().unwrap_or_else(PoisonError::into_inner).clear();
        Ok(lock)
    }

    pub fn get<T: DeserializeOwned>(&self, shelf: Shelf, key: Digest) -> Option<T> {
        disk::read_checked(&self.path(shelf, key))
    }

    pub fn is_newer(&self, shelf: Shelf, key: Digest, than: std::time::SystemTime) -> bool {
        fs::metadata(self.path(shelf, key))
            .and_then(|file| file.modified())
            .is_ok_and(|modified| modified > than)
    }

    pub fn put(&self, shelf: Shelf, key: Digest, value: &impl Serialize) -> Result<()> {
        disk::write_checked(&self.shelf(Shelf::Staging), &self.path(shelf, key), value)
    }

    pub fn header(&self, digest: Digest) -> Option<Header> {
        let mut headers = self.0.headers.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(header) = headers.get(&digest) {
            return Some(header.clone());
        }
        Some(headers.entry(digest).or_insert(self.get(Shelf::Headers, digest)?).clone())
    }

    /// A value is synced only if it `took` longer to compute than that would: a second, and one for each 100 MB.
    /// Without it, a power cut may cost the value, and no more.
    pub fn write(&self, value: Value<Parts>, took: std::time::Duration) -> Result<Stored> {
        let header = match &value {
            Value::Table(parts) => Header::Table(parts.schema().clone()),
            Value::Model(model) => Header::Model(model.signature.clone().into()),
            Value::Learner(_) | Value::Optimizer(_) => Header::Recipe,
        };
        let mut rows = 0;
        let staged = Staged::write(&self.shelf(Shelf::Staging), |file| {
            codec::write(value, codec::Aim::Speed, file).map(|n| rows = n)
        })?;
        let stored = Stored { digest: staged.digest, bytes: staged.bytes, rows, header: Digest::of(&header) };
        if self.get::<Header>(Shelf::Headers, stored.header).is_none() {
            self.put(Shelf::Headers, stored.header, &header)?;
        }
        if !self.is_intact(&stored) {
            let sync = took.as_secs_f64() > 1.0 + stored.bytes as f64 / 1e8;
            if sync { staged.synced()? } else { staged }.rename(&self.path(Shelf::Objects, stored.digest))?;
        }
        Ok(stored)
    }

    /// A quick look at whether a value is there. [`read`](Self::read) finds the damage that this misses.
    pub fn has(&self, stored: &Stored) -> bool {
        let object = fs::metadata(self.path(Shelf::Objects, stored.digest));
        object.is_ok_and(|object| object.len() == stored.bytes) && self.header(stored.header).is_some()
    }

    pub fn is_intact(&self, stored: &Stored) -> bool {
        Digest::of_file(&self.path(Shelf::Objects, stored.digest)).is_ok_and(|digest| digest == stored.digest)
    }

    pub fn read(&self, stored: &Stored) -> Result<Value<Parts>> {
        codec::read(self.bytes(stored)?)
    }

    pub fn bytes(&self, stored: &Stored) -> Result<Vec<u8>> {
        match fs::read(self.path(Shelf::Objects, stored.digest)) {
            Ok(bytes) if Digest::of_bytes(&bytes) == stored.digest => Ok(bytes),
            _ => {
                self.0.found_damage.store(true, Relaxed);
                bail!("a file in the cache {} is missing or damaged", self.folder().display());
            }
        }
    }

    /// Whether a read has failed on damage since the last call. The error itself may have passed through a plugin.
    pub fn take_damage(&self) -> bool {
        self.0.found_damage.swap(false, Relaxed)
    }
}
