//! Results that a later run has not renewed stay, and are marked as out of date wherever they are read.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, SystemTime};

use pozzolan_pipeline::Diagnostic;
use pozzolan_run::{Event, LastOutputs, Listener, StudyMemory, StudyPaths};
use pozzolan_sdk::Result;
use pozzolan_store::{Snapshot, Store, results_list};

use crate::claim::Claimant;
use crate::folder::Folder;
use crate::record::timestamp;
use crate::writing::write_record_and_report;

/// A run that is done sooner than this does not write the report twice.
const BEFORE_MARKING: Duration = Duration::from_millis(250);

/// The results that a study last published, with what it takes to write their report again.
pub struct LastResults<'a> {
    pub claimant: &'a Claimant,
    pub outputs: Option<&'a LastOutputs>,
    pub store: &'a Store,
    pub snapshot: &'a mut Snapshot,
}

impl LastResults<'_> {
    /// Says in the last report and its record that a run failed, if there are any.
    pub fn mark_failed(self, mistakes: &[Diagnostic]) -> Result<()> {
        self.mark(Mark::Failed(mistakes))
    }

    fn mark(self, mark: Mark) -> Result<()> {
        if !results_list::is_results(&self.claimant.results) {
            return Ok(());
        }
        let folder = Folder::open(self.claimant, self.snapshot)?;
        let Some(mut record) = folder.last_record() else { return Ok(()) };
        match mark {
            Mark::Failed(mistakes) => {
                record.ok = false;
                record.mistakes = mistakes.to_vec();
                record.unfinished = None;
            }
            Mark::Unfinished { started } => {
                let started = timestamp(started);
                // Another run may have published, or left this mark, since this one started.
                if record.started >= started || record.unfinished.is_some() {
                    return Ok(());
                }
                record.unfinished = Some(started);
            }
        }
        for result in &mut record.results {
            result.up_to_date = false;
        }
        write_record_and_report(folder, record, self.outputs, self.store)?;
        Ok(())
    }
}

/// What became of the run that should have renewed the results.
enum Mark<'a> {
    Failed(&'a [Diagnostic]),
    Unfinished { started: SystemTime },
}

/// A run that is killed or loses power cannot mark the last results at its end. So this listens to the run,
/// and marks them on another thread soon after a pass has a task to run.
pub struct UnfinishedMarker {
    paths: StudyPaths,
    pass_started: SystemTime,
    pending: Option<PendingMark>,
}

struct PendingMark {
    /// Dropping this calls the marking off, unless it has begun.
    while_at_work: Sender<()>,
    thread: JoinHandle<()>,
}

impl UnfinishedMarker {
    pub fn new(paths: &StudyPaths) -> Self {
        Self { paths: paths.clone(), pass_started: SystemTime::now(), pending: None }
    }

    fn mark_soon(&self) -> PendingMark {
        let paths = self.paths.clone();
        let started = self.pass_started;
        let (while_at_work, pass_ended) = mpsc::channel();
        let thread = thread::spawn(move || {
            if pass_ended.recv_timeout(BEFORE_MARKING) != Err(RecvTimeoutError::Timeout) {
                return;
            }
            // With a separate handle on the store, damage that the report meets is not taken for the run's.
            let store = Store::at(&paths.cache);
            let memory = StudyMemory::read(&store, &paths);
            let results = LastResults {
                claimant: &Claimant::of(&paths),
                outputs: memory.last_outputs(&paths),
                store: &store,
                snapshot: &mut Snapshot::default(),
            };
            // Whatever keeps this from working is reported when the run publishes.
            results.mark(Mark::Unfinished { started }).ok();
        });
        PendingMark { while_at_work, thread }
    }
}

impl Listener for UnfinishedMarker {
    fn on_event(&mut self, event: &Event) {
        match event {
            Event::Loading { started } => self.pass_started = *started,
            Event::Progress(_) if self.pending.is_none() => self.pending = Some(self.mark_soon()),
            Event::End => {
                // The marking must be over before the run publishes.
                if let Some(PendingMark { while_at_work, thread }) = self.pending.take() {
                    drop(while_at_work);
                    thread.join().ok();
                }
            }
            _ => {}
        }
    }
}
