//! This walks the folders that a pattern leads through, and collects the files that match.
//!
//! It passes over hidden files, the temporary files of other programs, and Pozzolan's results and caches.
//! None of those is data, and reading its own results would keep a watched study running for ever.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, DirEntry};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use pozzolan_sdk::{Result, bail};

use super::step::{NamePattern, Step};
use crate::disk::OrCannot;
use crate::{results_list, store};

const MOST_FILES: usize = 1_000_000;

/// Dropbox, Nextcloud and Syncthing put these in the names of second copies, which would count a test twice.
const CONFLICT_MARKS: [&str; 2] = ["conflicted copy", ".sync-conflict-"];
/// Hidden files and the locks of office programs start with these.
const CLUTTER_STARTS: [char; 2] = ['.', '~'];
/// Backups, unfinished downloads and the files of Windows Explorer end with these.
const CLUTTER_ENDS: [&str; 10] =
    ["~", ".tmp", ".temp", ".bak", ".swp", ".part", ".partial", ".crdownload", "thumbs.db", "desktop.ini"];

/// A file that a pattern matched.
#[derive(Clone, Debug, PartialEq)]
pub struct Match {
    pub path: PathBuf,
    /// What each `{name}` matched, in the order in which the names first stand in the pattern.
    pub captured: Vec<String>,
}

/// Whether a name is that of a hidden file, a lock, a backup or the like. It does not count as such if the
/// `pattern` asks for just that kind of name, as `*.bak` does.
fn is_clutter(name: &str, pattern: &str) -> bool {
    let name = name.to_lowercase();
    let pattern = pattern.to_lowercase();
    // `#12.csv` is a specimen, but `#notes.csv#` is an editor's copy.
    let is_editors_copy = name.starts_with('#') && name.ends_with('#') && !pattern.starts_with('#');
    is_editors_copy
        || CLUTTER_STARTS.iter().any(|start| name.starts_with(*start) && !pattern.starts_with(*start))
        || CONFLICT_MARKS.iter().any(|mark| name.contains(mark) && !pattern.contains(mark))
        || CLUTTER_ENDS.iter().any(|end| name.ends_with(end) && !pattern.ends_with(end))
}

/// Whether a path is a folder that a wildcard may lead into.
fn may_enter(path: &Path) -> bool {
    // A folder of another name may have got results by --out, and still hold data.
    let is_results = || path.ends_with("results") && results_list::is_results(path);
    path.is_dir() && !is_results() && !store::is_within_cache(path)
}

/// Finds the files below `root` that match the steps. `results` is the study's results folder.
pub fn find(root: &Path, steps: &[Step], results: &Path) -> Result<Vec<Match>> {
    let mut walk = Walk { root, results, found: Vec::new(), visited: HashSet::new() };
    walk.descend(root, steps, &[])?;
    Ok(walk.found)
}

struct Walk<'a> {
    root: &'a Path,
    results: &'a Path,
    found: Vec<Match>,
    /// Links can form a loop. So this has each real path that a `**` has entered, with the steps then left.
    visited: HashSet<(PathBuf, usize)>,
}

impl Walk<'_> {
    fn add(&mut self, path: PathBuf, captured: Vec<String>) -> Result<()> {
        if self.found.len() == MOST_FILES {
            bail!("more than {MOST_FILES} files match");
        }
        self.found.push(Match { path, captured });
        Ok(())
    }

    /// Goes on from a path that has matched so far, with the `steps` that are left.
    fn descend(&mut self, path: &Path, steps: &[Step], captured: &[String]) -> Result<()> {
        let Some(step) = steps.first() else {
            if path.is_file() {
                self.add(path.into(), captured.to_vec())?;
            }
            return Ok(());
        };
        let listing = match fs::read_dir(path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(());
            }
            listing => listing.or_cannot("list", path)?,
        };
        let entries = listing.collect::<io::Result<Vec<DirEntry>>>().or_cannot("list", path)?;
        match step {
            Step::AnyDepth => self.match_any_depth(path, entries, steps, captured),
            Step::Name(pattern) => self.match_names(path, entries, pattern, &steps[1..], captured),
        }
    }

    /// The first of `steps` is `**`, which stands for no folder at all, or for one more.
    fn match_any_depth(
        &mut self,
        folder: &Path,
        mut entries: Vec<DirEntry>,
        steps: &[Step],
        captured: &[String],
    ) -> Result<()> {
        let real_folder = dunce::canonicalize(folder).or_cannot("list", folder)?;
        if !self.visited.insert((real_folder, steps.len())) {
            return Ok(());
        }
        self.descend(folder, &steps[1..], captured)?;
        // Of two ways to one folder the same must win each time, and the one without a link if it can.
        entries.sort_by_cached_key(|entry| {
            let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
            (is_link, entry.file_name())
        });
        for entry in entries {
            let path = entry.path();
            if !is_clutter(&entry.file_name().to_string_lossy(), "") && may_enter(&path) {
                self.descend(&path, steps, captured)?;
            }
        }
        Ok(())
    }

    fn match_names(
        &mut self,
        folder: &Path,
        entries: Vec<DirEntry>,
        pattern: &NamePattern,
        later_steps: &[Step],
        captured: &[String],
    ) -> Result<()> {
        let result_files = self.result_files_in(folder);
        for entry in entries {
            let name = entry.file_name();
            let name = name.to_string_lossy();
            let Some(captured) = pattern.capture(&name, captured) else { continue };
            if is_clutter(&name, &pattern.text) || result_files.contains(name.as_ref()) {
                continue;
            }
            let path = entry.path();
            // The listing already says what is a plain file, and asking again would double the time.
            if later_steps.is_empty() && entry.file_type().is_ok_and(|kind| kind.is_file()) {
                self.add(path, captured)?;
            } else if later_steps.is_empty() || may_enter(&path) {
                self.descend(&path, later_steps, &captured)?;
            }
        }
        Ok(())
    }

    /// Names the files in a folder that are Pozzolan's results, and so are to be passed over.
    fn result_files_in(&self, folder: &Path) -> BTreeSet<String> {
        // Only a pattern that names another study's results folder outright can mean to read those.
        let real = |path: &Path| dunce::canonicalize(path).ok();
        if folder == self.root && real(folder) != real(self.results) {
            return BTreeSet::new();
        }
        results_list::written(folder)
    }
}
