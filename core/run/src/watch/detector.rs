//! Decides when a study's files have changed, and have come to rest.

use std::collections::BTreeMap;
use std::env::consts::DLL_EXTENSION;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use super::hints::Hints;
use crate::fingerprint::Stamp;
use crate::survey::Survey;

/// Changed files must stay as they are for this long.
const QUIET: Duration = Duration::from_millis(80);
/// A file that is at rest waits this long for others that are not.
const PATIENCE: Duration = Duration::from_millis(250);
/// A folder that never comes to rest gets a run this often all the same.
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const BETWEEN_RESCANS: (Duration, Duration) = (Duration::from_secs(2), Duration::from_secs(60));
/// After this many runs in a row were cut short, new data waits for the next to finish. Else a steady trickle of
/// files would starve the results.
const MOST_INTERRUPTIONS: usize = 3;

pub struct Sentry {
    hints: Hints,
    /// Set while a parameter has been changed from the page.
    nudged: Arc<AtomicBool>,
    pipeline: PathBuf,
    /// The time between rescans, where the user has chosen it.
    rescan: Option<Duration>,
    due: Instant,
    /// When the last scan ended, and how long scans take.
    last_scan: (Instant, Duration),
    /// Each path that has changed, with its stamp and since when it has had that.
    pending: BTreeMap<PathBuf, (Option<Stamp>, Instant)>,
    /// Since when anything has been pending.
    first_change: Instant,
    /// How many runs new data has started since one last reached its end.
    interruptions: usize,
    /// Why some folders are followed by rescans alone.
    pub deaf: Option<String>,
}

impl Sentry {
    pub fn new(hints: Hints, nudged: Arc<AtomicBool>, pipeline: PathBuf, rescan: Option<Duration>) -> Self {
        let now = Instant::now();
        Self {
            hints,
            nudged,
            pipeline,
            rescan,
            due: now,
            last_scan: (now, Duration::ZERO),
            pending: BTreeMap::new(),
            first_change: now,
            interruptions: 0,
            deaf: None,
        }
    }

    /// Starts to follow what a new survey has seen.
    pub fn follow(&mut self, survey: &Survey) {
        self.listen(survey);
        (self.pending, self.due) = (BTreeMap::new(), Instant::now() + QUIET);
    }

    fn listen(&mut self, survey: &Survey) {
        if let Err(error) = self.hints.listen(survey.folders()) {
            self.deaf = Some(error.to_string());
        }
    }

    /// When [`poll`](Self::poll) must be called, if the waker has not been heard by then.
    pub fn due(&self) -> Instant {
        self.due
    }

    /// Whether it is time for another run. It costs next to nothing while no scan is due.
    pub fn poll(&mut self, survey: &mut Survey) -> bool {
        if self.nudged.load(SeqCst) {
            return true;
        }
        if self.hints.take() {
            // However busy a folder is, scanning it takes a fifth of the time at most.
            self.due = self.due.min(self.last_scan.0 + (4 * self.last_scan.1).max(QUIET / 4));
        }
        let started = Instant::now();
        if started < self.due {
            return false;
        }
        self.listen(survey);
        let (differences, now) = (survey.differences(), Instant::now());
        self.last_scan = (now, now - started);
        if differences.is_empty() {
            // Idle rescans take half a percent of a core.
            let wait =
                self.rescan.unwrap_or((200 * self.last_scan.1).clamp(BETWEEN_RESCANS.0, BETWEEN_RESCANS.1));
            (self.pending, self.due) = (BTreeMap::new(), now + wait);
            return false;
        }
        let before = std::mem::take(&mut self.pending);
        if before.is_empty() {
            self.first_change = now;
        }
        for (path, stamp) in differences {
            let since =
                before.get(&path).filter(|(known, _)| *known == stamp).map_or(now, |(_, since)| *since);
            self.pending.insert(path, (stamp, since));
        }
        let rest = |(path, (_, since)): (&PathBuf, &(_, Instant))| {
            if self.hints.is_being_written(path) { Duration::ZERO } else { now - *since }
        };
        let rests: Vec<Duration> = self.pending.iter().map(rest).collect();
        let is_time = rests.iter().all(|rest| *rest >= QUIET)
            || rests.iter().any(|rest| *rest >= PATIENCE)
            || now >= self.first_change + LONGEST_WAIT;
        let is_code = self
            .pending
            .keys()
            .any(|path| *path == self.pipeline || path.extension().is_some_and(|e| e == DLL_EXTENSION));
        let may_interrupt = self.interruptions <= MOST_INTERRUPTIONS || is_code;
        self.due = now + if may_interrupt { QUIET.max(2 * self.last_scan.1) } else { BETWEEN_RESCANS.0 };
        self.interruptions += usize::from(may_interrupt && is_time && !is_code);
        may_interrupt && is_time
    }

    /// Notes that a run has reached its end, so that nothing holds a change back.
    pub fn finished(&mut self) {
        (self.interruptions, self.due) = (0, self.due.min(Instant::now() + QUIET));
    }
}
