//! Every file that a run has looked at, as it was then, so that `watch` can tell what has changed since.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};

use pozzolan_sdk::Result;

use crate::fingerprint::{Fingerprint, Fingerprints, Stamp};
use crate::glob::{Match, Pattern};

#[derive(Default)]
pub struct Survey {
    pub fingerprints: Fingerprints,
    /// The study's results folder, which no pattern matches.
    pub results: PathBuf,
    /// Each with whether it could be listed.
    patterns: Vec<(Pattern, bool)>,
    /// `None` for a file that could not be read.
    files: HashMap<PathBuf, Option<Fingerprint>>,
}

/// The paths that differ from a survey, with their present stamps.
pub type Differences = BTreeMap<PathBuf, Option<Stamp>>;

impl Survey {
    pub fn new(fingerprints: Fingerprints, results: PathBuf) -> Self {
        Self { fingerprints, results, ..Self::default() }
    }

    pub fn clear(&mut self) {
        self.patterns.clear();
        self.files.clear();
    }

    /// The caller must [`look`](Self::look) at each match.
    pub fn find(&mut self, pattern: &Pattern) -> Result<Vec<Match>> {
        let found = pattern.find(&self.results);
        self.patterns.push((pattern.clone(), found.is_ok()));
        found
    }

    pub fn look(&mut self, path: &Path) -> io::Result<Fingerprint> {
        let fingerprint = self.fingerprints.of(path);
        // The first look counts. If a later one differs, part of the run has used what is no longer there.
        self.files.entry(path.into()).or_insert(fingerprint.as_ref().ok().copied());
        fingerprint
    }

    pub fn has(&self, path: &Path) -> bool {
        self.files.contains_key(path)
    }

    /// Reads a file in the state that the survey has for it, or else makes sure that it counts as changed.
    pub fn read<T>(&mut self, path: &Path, read: impl FnOnce(&Path) -> T) -> T {
        let (before, content) = (self.look(path), read(path));
        if before.is_ok_and(|before| !before.holds(path)) {
            self.files.insert(path.into(), None);
        }
        content
    }

    /// The folders in which a change could matter, each with whether those below it could too.
    pub fn folders(&self) -> BTreeMap<PathBuf, bool> {
        let mut folders = BTreeMap::new();
        let roots = self.patterns.iter().map(|(pattern, _)| (pattern.root.as_path(), pattern.is_deep()));
        let covered = |file: &Path| {
            self.patterns.iter().any(|(pattern, _)| file.starts_with(&pattern.root) && pattern.is_deep())
        };
        let parents = self.files.keys().filter(|file| !covered(file)).filter_map(|file| file.parent());
        let parents: std::collections::HashSet<&Path> = parents.collect();
        for (root, deep) in roots.chain(parents.into_iter().map(|parent| (parent, false))) {
            // Where a folder is missing, the nearest one above will see it come.
            if let Some(folder) = root.ancestors().find(|folder| folder.is_dir()) {
                *folders.entry(folder.to_path_buf()).or_default() |= deep && folder == root;
            }
        }
        folders
    }

    /// Looks at everything again. A file whose content is the same has not changed, whatever its times say.
    pub fn differences(&mut self) -> Differences {
        let mut changed = Vec::new();
        for (pattern, was_listed) in &self.patterns {
            match pattern.find_unordered(&self.results) {
                Ok(found) if *was_listed => {
                    changed.extend(
                        found
                            .into_iter()
                            .map(|found| found.path)
                            .filter(|path| !self.files.contains_key(path)),
                    );
                }
                Err(_) if !was_listed => {}
                _ => changed.push(pattern.root.clone()),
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
