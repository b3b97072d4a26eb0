//! Frees the space of results that no study needs any more.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use pozzolan_sdk::Result;
use serde::Serialize;

use super::{Record, Shelf, Store, Stored};
use crate::Digest;
use crate::memory::Memory;

/// What to keep beyond what the current results need. With neither limit, that is nothing.
#[derive(Clone, Copy, Default)]
pub struct Limits {
    /// The most bytes for the whole cache. What was in use most recently stays.
    pub size: Option<u64>,
    /// Only what has been in use within this time stays.
    pub age: Option<Duration>,
    pub dry_run: bool,
}

#[derive(Default, Serialize)]
pub struct Collected {
    pub files_removed: usize,
    pub bytes_removed: u64,
    pub bytes_kept: u64,
    /// The part of what is kept that the current results need.
    pub bytes_needed: u64,
}

pub struct Entry {
    pub name: Digest,
    pub path: PathBuf,
    pub bytes: u64,
    pub age: Duration,
}

/// The files in a folder whose names start with a hash. Any other is not ours.
pub fn entries(folder: &Path) -> Vec<Entry> {
    let entry = |entry: fs::DirEntry| {
        let (name, metadata) =
            (Digest::parse(entry.file_name().to_str()?.get(..64)?)?, entry.metadata().ok()?);
        let age = metadata.modified().ok()?.elapsed().unwrap_or_default();
        metadata.is_file().then(|| Entry { name, path: entry.path(), bytes: metadata.len(), age })
    };
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(entry).collect()
}

impl Collected {
    pub fn remove(&mut self, entry: &Entry, dry_run: bool) {
        if dry_run || fs::remove_file(&entry.path).is_ok() {
            self.files_removed += 1;
            self.bytes_removed += entry.bytes;
        }
    }
}

/// The files that stay, by their names, which are unique across the shelves.
struct Kept {
    sizes: HashMap<Digest, u64>,
    names: HashSet<Digest>,
    bytes: u64,
}

impl Kept {
    /// Keeps all of `names` or, if the total would pass `limit`, none.
    fn add(&mut self, names: impl Iterator<Item = Digest>, limit: u64) -> bool {
        let new: HashSet<Digest> = names.filter(|name| !self.names.contains(name)).collect();
        let bytes = self.bytes + new.iter().filter_map(|name| self.sizes.get(name)).sum::<u64>();
        if bytes <= limit {
            self.names.extend(new);
            self.bytes = bytes;
        }
        bytes <= limit
    }
}

fn files_of(outputs: Vec<Stored>) -> impl Iterator<Item = Digest> {
    outputs.into_iter().flat_map(|stored| [stored.digest, stored.header])
}

impl Store {
    /// Notes that a task has been in use until now.
    pub fn touch(&self, key: Digest) {
        let record = fs::File::options().write(true).open(self.path(Shelf::Tasks, key));
        _ = record.and_then(|record| record.set_modified(SystemTime::now()));
    }

    /// Calls `waiting` if it must wait for a run to end.
    pub fn collect(&self, limits: Limits, waiting: impl FnOnce()) -> Result<Collected> {
        if !super::is_cache(self.folder()) {
            return Ok(Collected::default());
        }
        let (mut lock, mut waiting) = (self.lock_file()?, Some(waiting));
        while matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            waiting.take().into_iter().for_each(|waiting| waiting());
            lock.lock()?;
            // The cache may have been deleted and made anew meanwhile, with another lock.
            lock = self.lock_file()?;
        }
        // Records go before the values that they name, so that a crash half way leaves none dangling.
        let [tasks, plans, objects, headers] =
            [Shelf::Tasks, Shelf::Plans, Shelf::Objects, Shelf::Headers].map(|s| entries(&self.shelf(s)));
        let all = || tasks.iter().chain(&plans).chain(&objects).chain(&headers);
        let mut kept = Kept {
            sizes: all().map(|entry| (entry.name, entry.bytes)).collect(),
            names: HashSet::new(),
            bytes: 0,
        };
        let with_outputs = |key: Digest| {
            let outputs = self.get::<Record>(Shelf::Tasks, key).map(|record| record.outputs);
            files_of(outputs.unwrap_or_default()).chain([key])
        };
        for memory in entries(&self.shelf(Shelf::Studies))
            .iter()
            .filter_map(|study| self.get::<Memory>(Shelf::Studies, study.name))
        {
            let values = memory
                .folders
                .values()
                .flat_map(|current| current.published.values())
                .flatten()
                .flat_map(|output| &output.values);
            kept.add(files_of(values.flat_map(|(_, held)| held.objects()).collect()), u64::MAX);
            let keys = memory.folders.values().flat_map(|current| current.keys.values()).flatten();
            kept.add(keys.chain(&memory.unfinished).copied().flat_map(with_outputs), u64::MAX);
        }
        let mut collected = Collected { bytes_needed: kept.bytes, ..Collected::default() };
        if limits.size.is_some() || limits.age.is_some() {
            let mut recent: Vec<&Entry> =
                tasks.iter().chain(&plans).filter(|e| limits.age.is_none_or(|age| e.age < age)).collect();
            recent.sort_by_key(|entry| Reverse(entry.age));
            while recent
                .pop()
                .is_some_and(|entry| kept.add(with_outputs(entry.name), limits.size.unwrap_or(u64::MAX)))
            {
            }
        }
        all()
            .filter(|entry| !kept.names.contains(&entry.name))
            .for_each(|entry| collected.remove(entry, limits.dry_run));
        if !limits.dry_run {
            crate::disk::empty(&self.shelf(Shelf::Staging));
        }
        Ok(Collected { bytes_kept: kept.bytes, ..collected })
    }
}
