//! Results that a later run has not renewed. They stay, and are marked as out of date wherever they are read.

use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, SystemTime};

use pozzolan_sdk::Result;

use super::claim::Claimant;
use super::folder::Folder;
use super::list::{self, REPORT};
use super::record::{EarlierNode, RunRecord};
use super::{Publisher, finish, seal, timestamp};
use crate::memory::Memory;
use crate::store::Store;
use crate::survey::Survey;
use crate::{Diagnostic, Event};

/// A run that is done sooner than this does not write the report twice.
const BEFORE_MARKING: Duration = Duration::from_millis(250);

/// The results of a study whose last run failed or has not ended.
pub struct OutOfDate {
    pub record: RunRecord,
    pub report: PathBuf,
}

impl Claimant {
    pub fn out_of_date(&self) -> Option<OutOfDate> {
        let (_, owner) = self.look();
        let record =
            owner.record(&self.results).filter(|record| !record.ok || record.unfinished.is_some())?;
        let name = owner.sealed_name(REPORT);
        let mut reports = list::stand_ins(&name).map(|name| self.results.join(name));
        Some(OutOfDate { record, report: reports.find(|path| seal::is_free_or_unedited(path))? })
    }

    /// Whether the pipeline or a data file has changed since the last results were made.
    pub fn has_changed(&self) -> bool {
        let (_, owner) = self.look();
        let last = owner.record(&self.results);
        last.is_some_and(|record| !record.has_text_of(&self.pipeline) || !self.has_data_of(&record))
    }
}

impl Publisher<'_> {
    /// Says in the last report and its record that a run failed, if there are any.
    pub fn mark_failed(self, mistakes: &[Diagnostic]) -> Result<()> {
        self.mark(|record| {
            record.ok = false;
            record.mistakes = mistakes.to_vec();
            record.unfinished = None;
            true
        })
    }

    /// `change` returns whether the record is to be written again.
    fn mark(self, change: impl FnOnce(&mut RunRecord) -> bool) -> Result<()> {
        if !list::is_results(&self.claimant.results) {
            return Ok(());
        }
        let folder = Folder::open(self.claimant, self.survey)?;
        let Some(mut record) = folder.last_record() else { return Ok(()) };
        if !change(&mut record) {
            return Ok(());
        }
        for result in &mut record.results {
            result.up_to_date = false;
        }
        finish(folder, record, self.memory, self.store).map(drop)
    }
}

/// Does a pass over the graph that `started` then. Soon after it has a task to run, the last results are
/// marked, on another thread, since a run that is killed or loses power cannot do that at its end.
pub fn marking_meanwhile<T>(
    claimant: &Claimant,
    memory: &Memory,
    store: &Store,
    started: SystemTime,
    observer: &mut dyn FnMut(&Event),
    pass: impl FnOnce(&mut dyn FnMut(&Event)) -> T,
) -> T {
    let (at_work, heard) = mpsc::channel();
    // With a store of its own, damage that the report meets is not taken for the run's.
    let store = Store::at(store.folder());
    let mark = move || {
        if heard.recv().is_err() || heard.recv_timeout(BEFORE_MARKING) != Err(RecvTimeoutError::Timeout) {
            return;
        }
        let started = timestamp(started);
        let publisher = Publisher { store: &store, claimant, survey: &mut Survey::default(), memory };
        // Whatever keeps this from working is reported when the run publishes.
        _ = publisher.mark(|record| {
            // Another run may have published since this one started.
            record.started < started && record.unfinished.replace(started).is_none()
        });
    };
    std::thread::scope(|scope| {
        scope.spawn(mark);
        let mut has_told = false;
        // Dropping this closure closes the channel, which ends the thread's wait.
        pass(&mut move |event| {
            if matches!(event, Event::Progress { .. }) && !has_told {
                has_told = true;
                _ = at_work.send(());
            }
            observer(event);
        })
    })
}

/// What the nodes that have no result in `record` said when they last had one. `keeps_absent` is for the
/// nodes that were not part of the run at all.
pub fn earlier_nodes(last: &RunRecord, record: &RunRecord, keeps_absent: bool) -> Vec<EarlierNode> {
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
