//! This writes a run to the results folder: first its outputs, and then its record and its report.

use std::path::PathBuf;
use std::time::SystemTime;

use pozzolan_run::{FinishedRun, LastOutputs};
use pozzolan_sdk::{Result, names};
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
    // Only a run of the pipeline's `outputs` can tell that a result is no longer among them, and can go.
    let whole = request.nodes.is_empty();
    let mut folder = Folder::open(claimant, snapshot)?;
    let (last, changed) = (folder.last_record(), folder.snapshot.differences());
    if let Some(first) = changed.keys().next() {
        if last
            .as_ref()
            .is_some_and(|last| last.started > record.started && last.started < timestamp(SystemTime::now()))
        {
            return Ok(None);
        }
        let name = paths::relative_name(&checked.pipeline.folders.pipeline, first);
        let more = if changed.len() > 1 {
            format!(" and {}", names::count(changed.len() - 1, "more file"))
        } else {
            String::new()
        };
        folder
            .warnings
            .push(format!("{name}{more} changed during the run, and the results do not have that yet"));
    }
    let pipeline = whole.then(|| record.pipeline.file.clone());
    let mut exporter = Exporter { store, folder: &mut folder, pipeline, stems: Default::default() };
    record.results = exporter.export(checked, &computed.outputs)?;
    folder.commit(|origin| {
        match record.results.iter().find(|r| r.node == origin.node && r.port == origin.port) {
            Some(result) => result.up_to_date,
            None => whole && record.ok && origin.pipeline.is_some(),
        }
    })?;
    let keeps_others = !(whole && record.ok);
    if let Some(last) = &last {
        record.earlier = earlier_nodes(last, &record, keeps_others);
    }
    // Files that this run has left alone keep their place in the record and in the report.
    let mut earlier = last.map(|earlier| earlier.results).unwrap_or_default();
    for result in &mut record.results {
        let before = earlier.extract_if(.., |old| old.node == result.node && old.port == result.port).last();
        result.run =
            if result.up_to_date { record.id.clone() } else { before.map(|old| old.run).unwrap_or_default() };
    }
    earlier.retain(|old| keeps_others && !folder.earlier(&old.node, &old.port).is_empty());
    record.results.extend(earlier.into_iter().map(|old| ResultRecord { up_to_date: false, ..old }));
    let published = write_record_and_report(folder, record, last_outputs, store)?;
    let json = seal::sealed(serde_json::to_string(&published.record)?);
    claimant.history.add(&published.record.id, &json, &store.folder_of(Section::Staging))?;
    Ok(Some(published))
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

/// What the nodes that have no result in `record` said when they last had one. `keeps_absent` is for the
/// nodes that were not part of the run at all.
fn earlier_nodes(last: &RunRecord, record: &RunRecord, keeps_absent: bool) -> Vec<EarlierNode> {
    let good = last.nodes.iter().map(|node| &node.report).filter(|report| report.state.is_good());
    let mut earlier: Vec<EarlierNode> = good
        .map(|report| EarlierNode {
            node: report.node.clone(),
            run: last.id.clone(),
            findings: report.findings.clone(),
            notices: report.notices.clone(),
            scores: last.scores.iter().filter(|scores| scores.node == report.node).cloned().collect(),
        })
        .chain(last.earlier.iter().cloned())
        .collect();
    earlier.retain(|old| {
        let now = record.nodes.iter().find(|node| node.report.node == old.node);
        let has_content = !(old.findings.is_empty() && old.notices.is_empty() && old.scores.is_empty());
        has_content && now.map_or(keeps_absent, |now| !now.report.state.is_good())
    });
    earlier
}
