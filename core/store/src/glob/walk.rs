//! This walks the folders that a pattern leads through, and collects the files that match.
//!
//! It passes over hidden files, the temporary files of other programs, and Pozzolan's results and caches.
//! None of those is data, and reading its own results would keep a watched study running for ever.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::fs::{self, DirEntry};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use pozzolan_sdk::{Result, bail};

use super::piece::SEPARATOR;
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
    /// These names of its path were matched by steps with placeholders. A separator follows each.
    pub(super) labelled_names: String,
}

/// The files that a pattern matches, and those that it leaves out although they may be meant.
#[derive(Debug, Default)]
pub struct Found {
    pub matches: Vec<Match>,
    /// These files have the extension of a match, and a path that nearly fits the pattern's placeholders.
    pub near_misses: BTreeSet<PathBuf>,
    /// These links fit the pattern, but lead nowhere.
    pub broken_links: BTreeSet<PathBuf>,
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
pub fn find(root: &Path, steps: &[Step], results: &Path) -> Result<Found> {
    let mut walk = Walk::new(root, results);
    walk.descend(root, steps, "")?;
    let mut found = walk.found;
    if !found.near_misses.is_empty() {
        let extension = |path: &Path| path.extension().map(OsStr::to_ascii_lowercase);
        let extensions: HashSet<_> = found.matches.iter().map(|file| extension(&file.path)).collect();
        found.near_misses.retain(|path| extensions.contains(&extension(path)));
    }
    Ok(found)
}

struct Walk<'a> {
    root: &'a Path,
    results: &'a Path,
    found: Found,
    /// Links can form a loop. So this has each real path that a `**` has entered, with the steps then left.
    visited: HashSet<(PathBuf, usize)>,
}

impl<'a> Walk<'a> {
    fn new(root: &'a Path, results: &'a Path) -> Self {
        Self { root, results, found: Found::default(), visited: HashSet::new() }
    }

    fn add(&mut self, path: PathBuf, labelled_names: String) -> Result<()> {
        if self.found.matches.len() == MOST_FILES {
            bail!("more than {MOST_FILES} files match");
        }
        self.found.matches.push(Match { path, labelled_names });
        Ok(())
    }

    /// Goes on from a path that has matched so far, with the `steps` that are left.
    fn descend(&mut self, path: &Path, steps: &[Step], labelled_names: &str) -> Result<()> {
        let Some(step) = steps.first() else {
            if path.is_file() {
                self.add(path.into(), labelled_names.into())?;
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
            Step::AnyDepth => self.match_any_depth(path, entries, steps, labelled_names),
            Step::Name(pattern) => self.match_names(path, entries, pattern, &steps[1..], labelled_names),
        }
    }

    /// The first of `steps` is `**`, which stands for no folder at all, or for one more.
    fn match_any_depth(
        &mut self,
        folder: &Path,
        mut entries: Vec<DirEntry>,
        steps: &[Step],
        labelled_names: &str,
    ) -> Result<()> {
        let real_folder = dunce::canonicalize(folder).or_cannot("list", folder)?;
        if !self.visited.insert((real_folder, steps.len())) {
            return Ok(());
        }
        self.descend(folder, &steps[1..], labelled_names)?;
        // Of two ways to one folder the same must win each time, and the one without a link if it can.
        entries.sort_by_cached_key(|entry| {
            let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
            (is_link, entry.file_name())
        });
        for entry in entries {
            let path = entry.path();
            if !is_clutter(&entry.file_name().to_string_lossy(), "") && may_enter(&path) {
                self.descend(&path, steps, labelled_names)?;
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
        labelled_names: &str,
    ) -> Result<()> {
        let result_files = self.result_files_in(folder);
        for entry in entries {
            let name = entry.file_name();
            let name = name.to_string_lossy();
            if is_clutter(&name, &pattern.text) || result_files.contains(name.as_ref()) {
                continue;
            }
            if !pattern.fits(&name) {
                if pattern.is_nearly_fitted_by(&name) {
                    self.add_near_misses(&entry.path(), later_steps);
                }
                continue;
            }
            let mut labelled_names = labelled_names.to_string();
            if pattern.has_placeholders() {
                labelled_names.push_str(&name);
                labelled_names.push(SEPARATOR);
            }
            let path = entry.path();
            // The listing already says what is a plain file, and asking again would double the time.
            if later_steps.is_empty() && entry.file_type().is_ok_and(|kind| kind.is_file()) {
                self.add(path, labelled_names)?;
            } else if path.is_symlink() && !path.exists() {
                self.found.broken_links.insert(path);
            } else if later_steps.is_empty() || may_enter(&path) {
                self.descend(&path, later_steps, &labelled_names)?;
            }
        }
        Ok(())
    }

    /// Notes the files that would match if the last name of `path` fitted its step.
    fn add_near_misses(&mut self, path: &Path, later_steps: &[Step]) {
        if later_steps.is_empty() || may_enter(path) {
            let mut walk = Walk::new(self.root, self.results);
            // A folder that the pattern does not match must not stop the run, even if it cannot be listed.
            walk.descend(path, later_steps, "").ok();
            self.found.near_misses.extend(walk.found.matches.into_iter().map(|file| file.path));
        }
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
