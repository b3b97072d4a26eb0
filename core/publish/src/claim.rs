//! Tells which of the studies on a results folder's list is the one at hand.
//!
//! A study is known by the path from the folder to its pipeline file. Where that leads nowhere, one of the
//! two has been moved, and the study must show that it made the results. In doubt it is a new one, so nothing
//! is lost.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pozzolan_pipeline::FILE_NAME;
use pozzolan_run::{CachedOutput, StudyPaths};
use pozzolan_store::results_list::{self, List, Origin, Owner, PipelineLocation, RECORD, REPORT};
use pozzolan_store::{Digest, paths};

use crate::history::History;
use crate::record::RunRecord;
use crate::seal;

/// It leaves room for the names of a node and of its choices in a file's name.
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
        let (_, owner) = self.look();
        let record = RunRecord::last_of(&owner, &self.results)
            .filter(|record| !record.ok || record.unfinished.is_some())?;
        let name = owner.sealed_name(REPORT);
        let mut reports = results_list::stand_ins(&name).map(|name| self.results.join(name));
        Some(OutOfDate { record, report: reports.find(|path| seal::is_free_or_unedited(path))? })
    }

    /// Whether the pipeline or a data file has changed since the last results were made.
    pub(crate) fn has_changed(&self) -> bool {
        let (_, owner) = self.look();
        let last = RunRecord::last_of(&owner, &self.results);
        last.is_some_and(|record| !record.has_text_of(&self.pipeline) || !self.has_data_of(&record))
    }

    /// Names those of the outputs whose files in the results folder are missing, or are another run's.
    pub fn unwritten(&self, outputs: &[CachedOutput]) -> Vec<String> {
        let (list, owner) = self.look();
        let is_unwritten = |output: &&CachedOutput| {
            let value = Origin::value_of(output.digest);
            let files: Vec<_> = list
                .files_of(&owner)
                .filter(|(_, entry)| entry.origin.node == output.node && entry.origin.port == output.port)
                .collect();
            files.is_empty()
                || files
                    .iter()
                    .any(|(name, entry)| entry.origin.value != value || !self.results.join(name).exists())
        };
        outputs.iter().filter(is_unwritten).map(|output| output.label.clone()).collect()
    }

    /// Finds the study on the list, or else adds it.
    pub(crate) fn enter(&self, list: &mut List) -> Owner {
        if list.studies.is_empty() {
            self.name_unlisted_studies(list);
        }
        self.forget_cleared_studies(list);
        let position = self.position(list).unwrap_or_else(|| {
            let name = free_name(&self.name(), list);
            let is_first = list.studies.iter().all(|owner| !owner.is_first);
            list.studies.push(Owner { name, is_first, pipeline: PipelineLocation::Lost });
            list.studies.len() - 1
        });
        for owner in list.studies.iter_mut().filter(|owner| self.is_at(&owner.pipeline)) {
            owner.pipeline = PipelineLocation::Lost;
        }
        let path = paths::relative_name(&self.results, &self.pipeline);
        list.studies[position].pipeline = PipelineLocation::Path(path);
        list.studies[position].clone()
    }

    /// The list as it is now and the study's place on it, for reading alone.
    fn look(&self) -> (List, Owner) {
        let mut list = List::read(&self.results).unwrap_or_default();
        let owner = self.enter(&mut list);
        (list, owner)
    }

    fn folder(&self) -> &Path {
        self.pipeline.parent().unwrap_or(&self.pipeline)
    }

    /// What a person would call the study: its file, or its folder where the file has the usual name.
    fn name(&self) -> String {
        let has_usual_name = self.pipeline.file_stem() == Path::new(FILE_NAME).file_stem();
        let is_called_by_folder = has_usual_name && !self.results.starts_with(self.folder());
        let name = if is_called_by_folder { self.folder().file_name() } else { self.pipeline.file_stem() };
        name.unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Gives owners to the results in a folder whose list has version 1, or is gone.
    fn name_unlisted_studies(&self, list: &mut List) {
        let last = RunRecord::read_unedited(&self.results, RECORD).map(|record| record.pipeline.file);
        let or_last =
            |file: &Option<String>| file.as_deref().or(last.as_deref()).unwrap_or(FILE_NAME).to_string();
        let files = list.files.values().map(|entry| or_last(&entry.origin.pipeline));
        for file in files.chain(last.clone()).collect::<BTreeSet<String>>() {
            let name = free_name(&Path::new(&file).file_stem().unwrap_or_default().to_string_lossy(), list);
            for entry in list.files.values_mut().filter(|entry| or_last(&entry.origin.pipeline) == file) {
                entry.study.clone_from(&name);
            }
            let is_first = or_last(&None) == file;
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

    fn position(&self, list: &List) -> Option<usize> {
        let owners = || list.studies.iter().enumerate();
        let in_place = owners().find(|(_, owner)| self.is_at(&owner.pipeline)).map(|(position, _)| position);
        if !list.studies.iter().any(|owner| self.is_missing(owner)) {
            return in_place;
        }
        // The study's own records come first, since it may have been moved to where another one was. Those of
        // a copy include the original's, so the latest counts.
        let ids = self.history.ids();
        let runs = owners()
            .filter(|(position, owner)| Some(*position) == in_place || self.is_missing(owner))
            .filter_map(|(position, owner)| Some((RunRecord::last_of(owner, &self.results)?.id, position)));
        let latest = runs.filter(|(id, _)| ids.contains(id)).max().map(|(_, position)| position);
        latest.or(in_place).or_else(|| {
            list.studies.iter().position(|owner| self.is_missing(owner) && self.resembles(owner, list))
        })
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

    /// For an owner whose record another has replaced, which version 1 allowed.
    fn last_wrote_a_file_of(&self, owner: &Owner, list: &List) -> bool {
        let last = self.history.ids().pop().and_then(|id| self.history.read(&id).ok());
        let results = last.filter(|_| !owner.is_first).map(|last| last.results).unwrap_or_default();
        results.iter().flat_map(|result| &result.files).any(|(name, hash)| {
            list.files.get(name).is_some_and(|entry| entry.study == owner.name && entry.hashes.contains(hash))
        })
    }

    /// Whether each file that a run has read is in the study's folder, unchanged.
    fn has_data_of(&self, record: &RunRecord) -> bool {
        record.nodes.iter().flat_map(|node| &node.basis.files).all(|(name, then)| {
            let path = self.folder().join(paths::expand_home(name));
            path.is_file() && Digest::of_file(&path).is_ok_and(|now| now == *then)
        })
    }
}

fn real(path: &Path) -> Option<PathBuf> {
    dunce::canonicalize(path).ok()
}

/// A name like `wanted` that no study on the list has, in characters that any system allows in a file's name.
fn free_name(wanted: &str, list: &List) -> String {
    let safe = |c: char| if c.is_alphanumeric() || c == '-' { c } else { '_' };
    let plain: String = wanted.chars().take(LONGEST_NAME).map(safe).collect();
    let plain = Some(plain.trim_matches(['-', '_'])).filter(|plain| !plain.is_empty()).unwrap_or("study");
    let mut name = plain.to_string();
    let mut number = 1;
    while list.studies.iter().any(|owner| owner.name.to_lowercase() == name.to_lowercase()) {
        number += 1;
        name = format!("{plain}-{number}");
    }
    name
}
