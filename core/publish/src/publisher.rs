//! The publisher is what a run or a watch hands its runs to. It writes the results of each that has finished,
//! and marks the last results of each that has not.

use pozzolan_pipeline::Failure;
use pozzolan_run::{
    AfterRun, Delivery, Ending, Event, FinishedRun, LastOutputs, Listener, RunEnd, Study, StudyMemory,
};
use pozzolan_sdk::Error;

use crate::claim::{Claimant, OutOfDate};
use crate::stale::{LastResults, UnfinishedMarker};
use crate::writing::{self, Published};

/// An audience shows a study's runs, as the terminal and the page do. It
/// hears their events, and then what came of each.
pub trait Audience: Listener {
    fn on_conclusion(&mut self, conclusion: &Conclusion);
}

/// What came of one run.
pub struct Conclusion<'a> {
    pub outcome: Outcome,
    /// After a run that did not fully succeed, these are the results as they are now marked.
    pub out_of_date: Option<OutOfDate>,
    pub memory: &'a StudyMemory,
    pub last_outputs: Option<&'a LastOutputs>,
}

pub enum Outcome {
    /// Every node has ended, though some may have failed.
    Published(Box<Published>),
    Failed(Failure),
    /// The user has stopped the run.
    Stopped,
}

pub struct Publisher<'a> {
    claimant: Claimant,
    /// Whether the command has any `--set`.
    has_assignments: bool,
    marker: UnfinishedMarker,
    /// A run is kept here from its delivery until its conclusion.
    published: Option<Published>,
    audience: &'a mut dyn Audience,
}

impl<'a> Publisher<'a> {
    pub fn new(study: &Study, audience: &'a mut dyn Audience) -> Self {
        Self {
            claimant: Claimant::of(&study.paths),
            has_assignments: !study.assignments().is_empty(),
            marker: UnfinishedMarker::new(&study.paths),
            published: None,
            audience,
        }
    }

    /// A slip on the command line says nothing of the results, unless the study has changed since they were
    /// made.
    fn concerns_results(&self, failure: &Failure) -> bool {
        let is_in_file = failure.diagnostics.iter().any(|diagnostic| diagnostic.location.is_some());
        !failure.is_mistake || (is_in_file && !self.has_assignments) || self.claimant.has_changed()
    }
}

impl Listener for Publisher<'_> {
    fn on_event(&mut self, event: &Event) {
        self.marker.on_event(event);
        self.audience.on_event(event);
    }
}

impl AfterRun for Publisher<'_> {
    fn deliver(&mut self, run: FinishedRun) -> Result<Delivery, Failure> {
        self.published = writing::publish(run, &self.claimant)?;
        Ok(if self.published.is_some() { Delivery::Accepted } else { Delivery::Outdated })
    }

    fn conclude(&mut self, end: RunEnd) {
        let RunEnd { ending, is_watched, memory, last_outputs, store, snapshot } = end;
        let published = self.published.take();
        let last_results = LastResults { claimant: &self.claimant, outputs: last_outputs, store, snapshot };
        // If marking fails, that is passed over. The user must hear of the run's failure, which may be its
        // cause.
        let outcome = match ending {
            Ending::Delivered => Outcome::Published(published.expect("the run that was accepted").into()),
            Ending::Failed(failure) => {
                if is_watched || self.concerns_results(&failure) {
                    last_results.mark_failed(&failure.diagnostics).ok();
                }
                Outcome::Failed(failure)
            }
            Ending::Stopped => {
                let failure = Failure::from(Error::new("the run was interrupted"));
                last_results.mark_failed(&failure.diagnostics).ok();
                Outcome::Stopped
            }
        };
        let is_good = matches!(&outcome, Outcome::Published(published) if published.record.ok);
        let out_of_date = if is_good { None } else { self.claimant.out_of_date() };
        self.audience.on_conclusion(&Conclusion { outcome, out_of_date, memory, last_outputs });
    }
}
