//! This is the loop of a watch: it runs the study, waits for a reason to run it again, and starts over.

use std::time::{Duration, Instant};

use super::detector::ChangeDetector;
use crate::after_run::AfterRun;
use crate::event::Event;
use crate::request::Request;
use crate::runner::Runner;

/// A run that failed for a cause in the machine, such as a full disk, is tried again although nothing has
/// changed. The wait for that doubles with each failure, from the first of these times up to the second.
const SHORTEST_WAIT_TO_RETRY: Duration = Duration::from_secs(2);
const LONGEST_WAIT_TO_RETRY: Duration = Duration::from_secs(300);

/// Hands each run to `after`, and returns once the runner's control has been told to stop. `rescan` is the
/// time between rescans, if the user has chosen one.
pub fn watch(runner: &mut Runner, mut request: Request, rescan: Option<Duration>, after: &mut impl AfterRun) {
    let control = runner.control();
    let mut detector = ChangeDetector::new(&runner.study.paths, control.clone(), rescan);
    let mut wait_to_retry = SHORTEST_WAIT_TO_RETRY;
    let mut has_told_of_rescans = false;
    while !control.is_stopped() {
        let Some(run) = runner.run_and_deliver(&request, Some(&mut detector), after) else { continue };
        // A node is forced for one run, and not for every change that follows.
        if run.was_delivered {
            request.forced.clear();
        }
        if !has_told_of_rescans && let Some(reason) = detector.why_events_fail() {
            after.on_event(&Event::RescansOnly(reason));
            has_told_of_rescans = true;
        }

        let mut retry_at = None;
        if run.is_worth_retrying {
            retry_at = Some(Instant::now() + wait_to_retry);
            wait_to_retry = LONGEST_WAIT_TO_RETRY.min(2 * wait_to_retry);
        } else {
            wait_to_retry = SHORTEST_WAIT_TO_RETRY;
        }
        detector.note_finished_run();
        wait_for_next_run(runner, &mut detector, retry_at);
    }
}

fn wait_for_next_run(runner: &mut Runner, detector: &mut ChangeDetector, retry_at: Option<Instant>) {
    let control = runner.control();
    while !control.is_stopped() && !detector.wants_run(&mut runner.study.snapshot) {
        let mut until = detector.next_look();
        if let Some(retry_at) = retry_at {
            if Instant::now() >= retry_at {
                return;
            }
            until = until.min(retry_at);
        }
        runner.idle(until);
    }
}
