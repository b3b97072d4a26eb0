//! Tells which of the studies on a results folder's list is the one at hand.
//!
//! A study is known by the path from the folder to its pipeline file. Where that leads nowhere, one of the
//! two has been moved, and the study must show that it made the results. In doubt it is a new one, so nothing
//! is lost.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pozzolan_pipeline::FILE_NAME;
use pozzolan_run::{CachedOutput, StudyPaths};
use pozzolan_store::results_list::{self, Entry, List, Origin, Owner, PipelineLocation, RECORD, REPORT};
use pozzolan_store::{Digest, paths};

use crate::history::History;
use crate::record::RunRecord;
use crate::seal;

/// A study's name is cut to this many characters, which leaves room
/// for the names of a node and of its choices in a file's name.
const LONGEST_NAME: usize = 30;

/// A study that wants to read or write its results. The paths are real and absolute.
pub struct Claimant {
    pub pipeline: PathBuf,
    pub results: PathBuf,
    pub history: History,
}

/// The results of a study whose last run failed or has not ended.
pub struct OutOfDate {
    pub record: RunRecord,
    pub report: PathBuf,
}

impl Claimant {
    pub fn of(paths: &StudyPaths) -> Self {
        Self { pipeline: paths.pipeline(), results: paths.results.clone(), history: History::of(paths) }
    }

    /// Gives the study's results, if its last run failed or has not ended.
    pub fn out_of_date(&self) -> Option<OutOfDate> {
        let (_, owner) = self.read_list();
        let record = RunRecord::last_of(&owner, &self.results)?;
        if record.ok && record.unfinished.is_none() {
            return None;
        }
        let name = owner.sealed_name(REPORT);
        let mut reports = results_list::stand_ins(&name).map(|name| self.results.join(name));
        Some(OutOfDate { record, report: reports.find(|path| seal::is_free_or_unedited(path))? })
    }

    /// Whether the pipeline or a data file has changed since the last results were made.
    pub(crate) fn has_changed(&self) -> bool {
        let (_, owner) = self.read_list();
        let last = RunRecord::last_of(&owner, &self.results);
        last.is_some_and(|record| !record.has_text_of(&self.pipeline) || !self.has_data_of(&record))
    }

    /// Names those of the outputs whose files in the results folder are missing, or are another run's.
    pub fn unwritten(&self, outputs: &[CachedOutput]) -> Vec<String> {
        let (list, owner) = self.read_list();
        let unwritten = outputs.iter().filter(|output| !self.is_written(output, &list, &owner));
        unwritten.map(|output| output.label.clone()).collect()
    }

    fn is_written(&self, output: &CachedOutput, list: &List, owner: &Owner) -> bool {
        let value = Origin::value_of(output.digest);
        let files: Vec<_> = list
            .files_of(owner)
            .filter(|(_, entry)| entry.origin.node == output.node && entry.origin.port == output.port)
            .collect();
        !files.is_empty()
            && files
                .iter()
                .all(|(name, entry)| entry.origin.value == value && self.results.join(name).exists())
    }

    /// Finds the study on the list, or else adds it, and notes where its pipeline now is.
    pub(crate) fn enter(&self, list: &mut List) -> Owner {
        if list.studies.is_empty() {
            self.name_unlisted_studies(list);
        }
        self.forget_cleared_studies(list);
        let position = self.position(list).unwrap_or_else(|| self.add_to(list));
        // Another study that was listed at this place has been replaced by this one.
        for owner in list.studies.iter_mut().filter(|owner| self.is_at(&owner.pipeline)) {
            owner.pipeline = PipelineLocation::Lost;
        }
        let path = paths::relative_name(&self.results, &self.pipeline);
        list.studies[position].pipeline = PipelineLocation::Path(path);
        list.studies[position].clone()
    }

    /// Adds the study as a new one, and returns its position.
    fn add_to(&self, list: &mut List) -> usize {
        let name = free_name(&self.name(), list);
        let is_first = list.studies.iter().all(|owner| !owner.is_first);
        list.studies.push(Owner { name, is_first, pipeline: PipelineLocation::Lost });
        list.studies.len() - 1
    }

    /// Gives the list as it is now, and the study's place on it. Nothing is saved.
    fn read_list(&self) -> (List, Owner) {
        let mut list = List::read(&self.results).unwrap_or_default();
        let owner = self.enter(&mut list);
        (list, owner)
    }

    fn folder(&self) -> &Path {
        self.pipeline.parent().unwrap_or(&self.pipeline)
    }

    /// Gives what a person would call the study: its file, or its folder where the file has the usual name.
    fn name(&self) -> String {
        let has_usual_name = self.pipeline.file_stem() == Path::new(FILE_NAME).file_stem();
        let is_called_by_folder = has_usual_name && !self.results.starts_with(self.folder());
        let name = if is_called_by_folder { self.folder().file_name() } else { self.pipeline.file_stem() };
        name.unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Gives owners to the results in a folder whose list has version 1, or is gone.
    fn name_unlisted_studies(&self, list: &mut List) {
        let last_file = RunRecord::read_unedited(&self.results, RECORD).map(|record| record.pipeline.file);
        // A result that names no pipeline file is taken to be from the one that ran last.
        let default_file = last_file.clone().unwrap_or_else(|| FILE_NAME.into());
        let file_of = |entry: &Entry| entry.origin.pipeline.clone().unwrap_or_else(|| default_file.clone());
        let mut pipeline_files: BTreeSet<String> = list.files.values().map(file_of).collect();
        if let Some(file) = last_file {
            pipeline_files.insert(file);
        }
        for file in pipeline_files {
            let name = free_name(&Path::new(&file).file_stem().unwrap_or_default().to_string_lossy(), list);
            for entry in list.files.values_mut().filter(|entry| file_of(entry) == file) {
                entry.study.clone_from(&name);
            }
            let is_first = file == default_file;
            list.studies.push(Owner { name, is_first, pipeline: PipelineLocation::FileName(file) });
        }
    }

    /// Frees the names of the studies whose files the user has all deleted.
    fn forget_cleared_studies(&self, list: &mut List) {
        let exists = |name: &String| self.results.join(name).symlink_metadata().is_ok();
        for owner in std::mem::take(&mut list.studies) {
            let has_files = [RECORD, REPORT].iter().any(|name| exists(&owner.sealed_name(name)))
                || list.files_of(&owner).any(|(name, _)| exists(name));
            if has_files {
                list.studies.push(owner);
            } else {
                list.files.retain(|_, entry| entry.study != owner.name);
            }
        }
    }

    /// Finds this study among those on the list.
    fn position(&self, list: &List) -> Option<usize> {
        let in_place = list.studies.iter().position(|owner| self.is_at(&owner.pipeline));
        if !list.studies.iter().any(|owner| self.is_missing(owner)) {
            return in_place;
        }
        // The study's history comes first, since it may have been moved to where another one was.
        self.position_by_history(list, in_place).or(in_place).or_else(|| {
            list.studies.iter().position(|owner| self.is_missing(owner) && self.resembles(owner, list))
        })
    }

    /// Finds the owner whose last run is in this study's history. The history of a copy includes that of the
    /// original, so the latest such run counts.
    fn position_by_history(&self, list: &List, in_place: Option<usize>) -> Option<usize> {
        let ids = self.history.ids();
        let mut known_runs = Vec::new();
        for (position, owner) in list.studies.iter().enumerate() {
            if (Some(position) == in_place || self.is_missing(owner))
                && let Some(record) = RunRecord::last_of(owner, &self.results)
                && ids.contains(&record.id)
            {
                known_runs.push((record.id, position));
            }
        }
        known_runs.into_iter().max().map(|(_, position)| position)
    }

    fn is_at(&self, location: &PipelineLocation) -> bool {
        let PipelineLocation::Path(path) = location else { return false };
        let path = self.results.join(path);
        // Studies in two folders may be links to one pipeline file.
        self.is_in_folder(&path) && real(&path).is_some_and(|path| Some(path) == real(&self.pipeline))
    }

    fn is_in_folder(&self, file: &Path) -> bool {
        file.parent().and_then(real).is_some_and(|folder| folder == self.folder())
    }

    /// Whether an owner's pipeline file is not where the list says, so that it may be this study after a
    /// move.
    fn is_missing(&self, owner: &Owner) -> bool {
        match &owner.pipeline {
            PipelineLocation::Path(path) => !self.results.join(path).exists(),
            PipelineLocation::FileName(_) | PipelineLocation::Lost => true,
        }
    }

    /// Whether a missing owner is this study, whose records do not have its last run.
    fn resembles(&self, owner: &Owner, list: &List) -> bool {
        let mut was_in_folder = false;
        match &owner.pipeline {
            PipelineLocation::FileName(file) if !self.pipeline.ends_with(file) => return false,
            PipelineLocation::FileName(_) => {
                if self.results.starts_with(self.folder()) || self.last_wrote_a_file_of(owner, list) {
                    return true;
                }
            }
            PipelineLocation::Path(path) => was_in_folder = self.is_in_folder(&self.results.join(path)),
            PipelineLocation::Lost => {}
        }
        // Many studies are copies of one pipeline, so its text alone proves nothing.
        RunRecord::last_of(owner, &self.results).is_some_and(|record| {
            record.has_text_of(&self.pipeline) && (was_in_folder || self.has_data_of(&record))
        })
    }

    /// Whether the study's last run wrote one of an owner's files. Under version 1 of the list, a study could
    /// replace the record of another, whose files are then the only evidence.
    fn last_wrote_a_file_of(&self, owner: &Owner, list: &List) -> bool {
        if owner.is_first {
            return false;
        }
        let Some(last) = self.history.ids().pop().and_then(|id| self.history.read(&id).ok()) else {
            return false;
        };
        last.results.iter().flat_map(|result| &result.files).any(|(name, hash)| {
            list.files.get(name).is_some_and(|entry| entry.study == owner.name && entry.hashes.contains(hash))
        })
    }

    /// Whether each file that a run has read is in the study's folder, unchanged.
    fn has_data_of(&self, record: &RunRecord) -> bool {
        record.nodes.iter().flat_map(|node| &node.basis.files).all(|(name, recorded)| {
            let path = self.folder().join(paths::expand_home(name));
            path.is_file() && Digest::of_file(&path).is_ok_and(|current| current == *recorded)
        })
    }
}

fn real(path: &Path) -> Option<PathBuf> {
    dunce::canonicalize(path).ok()
}

/// Gives a name like `wanted` that no study on the list has, in characters that any system allows in a
/// file's name.
fn free_name(wanted: &str, list: &List) -> String {
    let allowed =
        |character: char| if character.is_alphanumeric() || character == '-' { character } else { '_' };
    let shortened: String = wanted.chars().take(LONGEST_NAME).map(allowed).collect();
    let plain = match shortened.trim_matches(['-', '_']) {
        "" => "study",
        trimmed => trimmed,
    };
    let mut name = plain.to_string();
    let mut number = 1;
    while list.studies.iter().any(|owner| owner.name.to_lowercase() == name.to_lowercase()) {
        number += 1;
        name = format!("{plain}-{number}");
    }
    name
}
