//! Writes a run to the results folder: first its outputs, and then its record and its report.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use pozzolan_run::{FinishedRun, LastOutputs};
use pozzolan_sdk::{Result, names};
use pozzolan_store::results_list::Origin;
use pozzolan_store::{Section, Store, paths, results_list};

use crate::claim::Claimant;
use crate::export::Exporter;
use crate::folder::Folder;
use crate::record::{EarlierNode, ResultRecord, RunRecord, timestamp};
use crate::{describe, report, seal};

/// A run whose results have been written.
pub struct Published {
    pub record: RunRecord,
    pub report: PathBuf,
    /// The file that holds the record.
    pub record_file: PathBuf,
}

/// `None` means that a later run has published from newer files, so that this one must start over.
pub fn publish(run: FinishedRun, claimant: &Claimant) -> Result<Option<Published>> {
    let mut record = describe::describe(&run)?;
    let FinishedRun { request, checked, computed, last_outputs, store, snapshot, .. } = run;
    let mut folder = Folder::open(claimant, snapshot)?;
    let last = folder.last_record();

    let changed = folder.snapshot.differences();
    if let Some(first) = changed.keys().next() {
        if last.as_ref().is_some_and(|last| has_overtaken(last, &record)) {
            return Ok(None);
        }
        folder.warnings.push(changed_files_warning(&checked.pipeline.folders.pipeline, first, changed.len()));
    }

    let is_of_all_outputs = request.nodes.is_empty();
    let pipeline = if is_of_all_outputs { Some(record.pipeline.file.clone()) } else { None };
    record.results = Exporter::new(store, &mut folder, pipeline).export(checked, &computed.outputs)?;

    // Only a good run of the pipeline's `outputs` can tell that a result is no longer among them, and can go.
    let is_complete = is_of_all_outputs && record.ok;
    folder.commit(|origin| is_obsolete(origin, &record, is_complete))?;

    let mut last_results = Vec::new();
    if let Some(last) = last {
        record.earlier = earlier_nodes(&last, &record, is_complete);
        last_results = last.results;
    }
    note_runs_of_results(&mut record, &mut last_results);
    // Files that this run has left alone keep their place in the record and in the report.
    for result in last_results {
        if !is_complete && !folder.earlier_files(&result.node, &result.port).is_empty() {
            record.results.push(ResultRecord { up_to_date: false, ..result });
        }
    }

    let published = write_record_and_report(folder, record, last_outputs, store)?;
    let json = seal::sealed(serde_json::to_string(&published.record)?);
    claimant.history.add(&published.record.id, &json, &store.folder_of(Section::Staging))?;
    Ok(Some(published))
}

/// Whether the run that last published began after this one. A time in the future comes from a wrong clock.
fn has_overtaken(last: &RunRecord, record: &RunRecord) -> bool {
    last.started > record.started && last.started < timestamp(SystemTime::now())
}

fn changed_files_warning(study_folder: &Path, first: &Path, count: usize) -> String {
    let mut files = paths::relative_name(study_folder, first);
    if count > 1 {
        files += &format!(" and {}", names::count(count - 1, "more file"));
    }
    format!("{files} changed during the run, and the results do not have that yet")
}

/// Whether a file of the study that this run has not written is to be deleted.
fn is_obsolete(origin: &Origin, record: &RunRecord, is_complete: bool) -> bool {
    match record.results.iter().find(|result| result.node == origin.node && result.port == origin.port) {
        Some(result) => result.up_to_date,
        // The files of a node that the user once asked for by name have no pipeline, and stay.
        None => is_complete && origin.pipeline.is_some(),
    }
}

/// Notes which run each result's files come from, and takes those results out of `last_results`.
fn note_runs_of_results(record: &mut RunRecord, last_results: &mut Vec<ResultRecord>) {
    for result in &mut record.results {
        let last =
            last_results.extract_if(.., |last| last.node == result.node && last.port == result.port).last();
        if result.up_to_date {
            result.run = record.id.clone();
        } else if let Some(last) = last {
            result.run = last.run;
        }
    }
}

pub fn write_record_and_report(
    mut folder: Folder,
    mut record: RunRecord,
    last_outputs: Option<&LastOutputs>,
    store: &Store,
) -> Result<Published> {
    let report_name = folder.sealed_name(results_list::REPORT)?;
    let record_name = folder.sealed_name(results_list::RECORD)?;
    // A record that is only being marked keeps the warnings of its run.
    if record.warnings.is_empty() {
        record.warnings = folder.take_warnings();
    }
    let page = report::render(&record, last_outputs, store)?;
    let record_file = folder.put_sealed(&record_name, serde_json::to_string_pretty(&record)? + "\n")?;
    let report = folder.put_sealed(&report_name, page)?;
    Ok(Published { record, report, record_file })
}

/// Gives what the nodes that have no result in `record` said when they last had one.
fn earlier_nodes(last: &RunRecord, record: &RunRecord, is_complete: bool) -> Vec<EarlierNode> {
    let mut earlier = Vec::new();
    for report in last.nodes.iter().map(|node| &node.report).filter(|report| report.state.is_good()) {
        earlier.push(EarlierNode {
            node: report.node.clone(),
            run: last.id.clone(),
            findings: report.findings.clone(),
            notices: report.notices.clone(),
            scores: last.scores.iter().filter(|scores| scores.node == report.node).cloned().collect(),
        });
    }
    earlier.extend(last.earlier.iter().cloned());
    earlier.retain(|old| {
        let has_content = !(old.findings.is_empty() && old.notices.is_empty() && old.scores.is_empty());
        let lacks_result = match record.node(&old.node) {
            Some(node) => !node.report.state.is_good(),
            // A node that a complete run did not reach is no longer part of the study.
            None => !is_complete,
        };
        has_content && lacks_result
    });
    earlier
}
