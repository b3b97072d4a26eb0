//! The detector decides when a study's files have changed, and have come to rest, so that it is time to run.
//!
//! It *scans*, which is to compare the last run's snapshot with the disk. A run on a file that is half saved
//! would only fail, so a change counts once the file has stayed as it is for a moment.
//!
//! The times here are judgements, not measurements. Shorter ones give results sooner, and start more runs on
//! files that are still being written.

use std::collections::BTreeMap;
use std::env::consts::DLL_EXTENSION;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use pozzolan_store::{Differences, Snapshot, Stamp};

use super::file_events::FileEvents;
use crate::control::RunControl;
use crate::paths::StudyPaths;

/// Changed files must stay as they are for this long.
const TIME_AT_REST: Duration = Duration::from_millis(80);
/// A file that is at rest waits this long for others that are not.
const LONGEST_WAIT_FOR_OTHERS: Duration = Duration::from_millis(250);
/// A folder that never comes to rest gets a run this often all the same.
const LONGEST_WAIT_FOR_REST: Duration = Duration::from_secs(10);

/// The pause after a scan is a multiple of the time that a scan takes, so that large folders cost no more of
/// a core than small ones: half a percent while idle, a fifth while events keep coming, and a third while a
/// change comes to rest.
const IDLE_PAUSE_IN_SCANS: u32 = 200;
const BUSY_PAUSE_IN_SCANS: u32 = 4;
const SETTLING_PAUSE_IN_SCANS: u32 = 2;
const SHORTEST_BUSY_PAUSE: Duration = Duration::from_millis(20);
const SHORTEST_IDLE_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_IDLE_PAUSE: Duration = Duration::from_secs(60);

/// After this many runs in a row were cut short, new data waits for the next one to finish. Otherwise a
/// steady trickle of files would starve the results.
const MOST_INTERRUPTIONS: usize = 3;

pub struct ChangeDetector {
    events: FileEvents,
    control: RunControl,
    pipeline: PathBuf,
    /// This is the time between rescans, if the user has chosen it.
    rescan: Option<Duration>,
    next_scan: Instant,
    last_scan: Scan,
    pending: PendingChanges,
    /// New data has started this many runs since one last reached its end.
    interruptions: usize,
}

struct Scan {
    ended: Instant,
    took: Duration,
}

/// The changes that have been seen, and for which no run has started yet.
struct PendingChanges {
    files: BTreeMap<PathBuf, ChangedFile>,
    /// The first of them was seen at this time.
    since: Instant,
}

struct ChangedFile {
    /// A file that is gone has no stamp.
    stamp: Option<Stamp>,
    unchanged_since: Instant,
}

impl PendingChanges {
    /// Takes in a scan. A file whose stamp has changed again starts its rest anew.
    fn update(&mut self, differences: Differences, now: Instant) {
        let earlier = std::mem::take(&mut self.files);
        if earlier.is_empty() {
            self.since = now;
        }
        for (path, stamp) in differences {
            let unchanged_since = match earlier.get(&path) {
                Some(known) if known.stamp == stamp => known.unchanged_since,
                _ => now,
            };
            self.files.insert(path, ChangedFile { stamp, unchanged_since });
        }
    }

    fn are_at_rest(&self, events: &FileEvents, now: Instant) -> bool {
        let time_at_rest = |(path, file): (&PathBuf, &ChangedFile)| {
            if events.is_being_written(path) { Duration::ZERO } else { now - file.unchanged_since }
        };
        let rests: Vec<Duration> = self.files.iter().map(time_at_rest).collect();
        rests.iter().all(|rest| *rest >= TIME_AT_REST)
            || rests.iter().any(|rest| *rest >= LONGEST_WAIT_FOR_OTHERS)
            || now >= self.since + LONGEST_WAIT_FOR_REST
    }
}

impl ChangeDetector {
    pub fn new(paths: &StudyPaths, control: RunControl, rescan: Option<Duration>) -> Self {
        let now = Instant::now();
        Self {
            events: FileEvents::new(control.clone(), vec![paths.results.clone(), paths.cache.clone()]),
            control,
            pipeline: paths.pipeline(),
            rescan,
            next_scan: now,
            last_scan: Scan { ended: now, took: Duration::ZERO },
            pending: PendingChanges { files: BTreeMap::new(), since: now },
            interruptions: 0,
        }
    }

    /// Starts to follow the snapshot of a new run.
    pub fn follow(&mut self, snapshot: &Snapshot) {
        self.events.listen(snapshot.folders());
        self.pending.files.clear();
        self.next_scan = Instant::now() + TIME_AT_REST;
    }

    /// Says why the changes in some folders are found by rescans alone, if they are.
    pub fn why_events_fail(&self) -> Option<&str> {
        self.events.failure()
    }

    /// [`wants_run`](Self::wants_run) must be called by this time, and whenever the control is woken.
    pub fn next_look(&self) -> Instant {
        self.next_scan
    }

    /// Whether it is time for another run. It costs next to nothing while no scan is due.
    pub fn wants_run(&mut self, snapshot: &mut Snapshot) -> bool {
        if self.control.wants_restart() {
            return true;
        }
        if self.events.take_activity() {
            let pause = (BUSY_PAUSE_IN_SCANS * self.last_scan.took).max(SHORTEST_BUSY_PAUSE);
            self.next_scan = self.next_scan.min(self.last_scan.ended + pause);
        }
        Instant::now() >= self.next_scan && self.scan(snapshot)
    }

    fn scan(&mut self, snapshot: &mut Snapshot) -> bool {
        let started = Instant::now();
        // The run may have looked at further files since it was first followed.
        self.events.listen(snapshot.folders());
        let differences = snapshot.differences();
        let now = Instant::now();
        self.last_scan = Scan { ended: now, took: now - started };
        self.pending.update(differences, now);
        if self.pending.files.is_empty() {
            let usual_pause =
                (IDLE_PAUSE_IN_SCANS * self.last_scan.took).clamp(SHORTEST_IDLE_PAUSE, LONGEST_IDLE_PAUSE);
            self.next_scan = now + self.rescan.unwrap_or(usual_pause);
            return false;
        }

        // An edit to the pipeline or a rebuilt plugin is the user's doing, and never has to wait.
        let is_edit = self.pending.files.keys().any(|path| self.is_pipeline_or_plugin(path));
        if !is_edit && self.interruptions > MOST_INTERRUPTIONS {
            self.next_scan = now + SHORTEST_IDLE_PAUSE;
            return false;
        }
        self.next_scan = now + TIME_AT_REST.max(SETTLING_PAUSE_IN_SCANS * self.last_scan.took);
        let is_at_rest = self.pending.are_at_rest(&self.events, now);
        if is_at_rest && !is_edit {
            self.interruptions += 1;
        }
        is_at_rest
    }

    fn is_pipeline_or_plugin(&self, path: &Path) -> bool {
        path == self.pipeline || path.extension().is_some_and(|extension| extension == DLL_EXTENSION)
    }

    /// Notes that a run has reached its end, so that nothing holds a change back any more.
    pub fn note_finished_run(&mut self) {
        self.interruptions = 0;
        self.next_scan = self.next_scan.min(Instant::now() + TIME_AT_REST);
    }
}
