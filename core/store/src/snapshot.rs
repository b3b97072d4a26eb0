//! A snapshot has every pattern and file that a run has looked at, as they were then.
//!
//! Comparing it with the disk tells what has changed since, so no change can fall between two runs of a
//! watch.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use pozzolan_sdk::Result;

use crate::fingerprint::{Fingerprint, Fingerprints, Stamp};
use crate::glob::{Found, Pattern};

#[derive(Default)]
pub struct Snapshot {
    /// These outlive [`clear`](Self::clear), and spare it from reading unchanged files again.
    pub fingerprints: Fingerprints,
    /// No pattern matches the files in the study's results folder.
    results: PathBuf,
    searches: Vec<Search>,
    /// A file that could not be read has no fingerprint.
    files: HashMap<PathBuf, Option<Fingerprint>>,
}

struct Search {
    pattern: Pattern,
    /// Whether all its folders could be listed.
    has_succeeded: bool,
    /// The user is warned of these paths, so their coming and going is a change too.
    left_out: BTreeSet<PathBuf>,
}

fn left_out(found: &Found) -> BTreeSet<PathBuf> {
    found.near_misses.union(&found.broken_links).cloned().collect()
}

/// The paths that differ from a snapshot, each with its present stamp if it has one.
pub type Differences = BTreeMap<PathBuf, Option<Stamp>>;

impl Snapshot {
    pub fn new(fingerprints: Fingerprints, results: PathBuf) -> Self {
        Self { fingerprints, results, ..Self::default() }
    }

    /// Forgets what has been looked at, for a new run.
    pub fn clear(&mut self) {
        self.searches.clear();
        self.files.clear();
    }

    /// Finds the files of a pattern. The caller must take the [`fingerprint`](Self::fingerprint) of each, or
    /// else it will count as new.
    pub fn find(&mut self, pattern: &Pattern) -> Result<Found> {
        let found = pattern.find(&self.results);
        let left_out = found.as_ref().map(left_out).unwrap_or_default();
        self.searches.push(Search { pattern: pattern.clone(), has_succeeded: found.is_ok(), left_out });
        found
    }

    /// Finds the files of a pattern that the run does not depend on, and notes nothing.
    pub fn peek(&self, pattern: &Pattern) -> Result<Found> {
        pattern.find_unordered(&self.results)
    }

    /// Takes a file's fingerprint, and adds the file to the snapshot.
    pub fn fingerprint(&mut self, path: &Path) -> io::Result<Fingerprint> {
        let fingerprint = self.fingerprints.of(path);
        // The first look counts. If a later one differs, part of the run has used what is no longer there.
        self.files.entry(path.into()).or_insert(fingerprint.as_ref().ok().copied());
        fingerprint
    }

    /// Adds a file that need not exist, so that its coming or changing counts as a difference.
    pub fn follow(&mut self, path: &Path) {
        self.fingerprint(path).ok();
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.files.contains_key(path)
    }

    /// Reads a file in the state that the snapshot has for it, or else makes sure that it counts as changed.
    pub fn read<T>(&mut self, path: &Path, read: impl FnOnce(&Path) -> T) -> T {
        let before = self.fingerprint(path);
        let content = read(path);
        if before.is_ok_and(|before| !before.holds(path)) {
            self.files.insert(path.into(), None);
        }
        content
    }

    /// Lists the folders in which a change could matter, each with whether that holds for its subfolders too.
    pub fn folders(&self) -> BTreeMap<PathBuf, bool> {
        let mut folders = BTreeMap::new();
        let mut add = |wanted: &Path, is_deep: bool| {
            // Where a folder is missing, the nearest one above it will see it come.
            if let Some(existing) = wanted.ancestors().find(|folder| folder.is_dir()) {
                *folders.entry(existing.to_path_buf()).or_default() |= is_deep && existing == wanted;
            }
        };
        for Search { pattern, .. } in &self.searches {
            add(&pattern.root, pattern.is_deep());
        }
        let other_files = self.files.keys().filter(|file| !self.is_below_deep_pattern(file));
        let parents: HashSet<&Path> = other_files.filter_map(|file| file.parent()).collect();
        for parent in parents {
            add(parent, false);
        }
        folders
    }

    fn is_below_deep_pattern(&self, file: &Path) -> bool {
        self.searches
            .iter()
            .any(|Search { pattern, .. }| pattern.is_deep() && file.starts_with(&pattern.root))
    }

    /// Looks at everything again. A file whose content is the same has not changed, whatever its times say.
    pub fn differences(&mut self) -> Differences {
        let mut changed = Vec::new();
        for search in &self.searches {
            let found = search.pattern.find_unordered(&self.results);
            if found.is_ok() != search.has_succeeded {
                changed.push(search.pattern.root.clone());
            } else if let Ok(found) = found {
                changed.extend(left_out(&found).symmetric_difference(&search.left_out).cloned());
                let paths = found.matches.into_iter().map(|found| found.path);
                changed.extend(paths.filter(|path| !self.files.contains_key(path)));
            }
        }
        for (path, known) in &mut self.files {
            if !Fingerprint::renew(known, path) {
                changed.push(path.clone());
            }
        }
        changed.into_iter().map(|path| (path.clone(), Stamp::of(&path).ok())).collect()
    }
}
