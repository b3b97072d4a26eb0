//! The runner takes a study from its files to a finished run: it loads, checks, schedules and delivers.
//!
//! Files may change and the cache may be damaged at any moment. The runner then starts another *pass* over
//! the graph, which finds all that was finished in the cache, and takes over the tasks that are still
//! running.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use pozzolan_pipeline::{Checked, Failure, KnownShapes};
use pozzolan_sdk::{Error, Result};
use pozzolan_store::Digest;
use pozzolan_worker::probes::Probes;
use pozzolan_worker::protocol::{Outcome, Setup};

use crate::after_run::{AfterRun, Delivery, Ending, FinishedRun, RunEnd};
use crate::control::RunControl;
use crate::event::{Event, Listener};
use crate::executor::slurm::SlurmExecutor;
use crate::executor::{Executor, LocalExecutor, Update};
use crate::request::Request;
use crate::schedule::{Computed, Pass, PassOptions, Restart, Scheduler, TaskCache};
use crate::study::Study;
use crate::watch::ChangeDetector;

/// After this many passes, a file that keeps changing or a cache that keeps breaking fails its node.
const MOST_PASSES: usize = 6;
/// After this many passes, tasks read copies of their files. A log that never stops growing is read so.
const PASSES_WITHOUT_COPIES: usize = 2;
/// A file that changed under a pass gets this long to come to rest, doubled for each pass so far. The time is
/// a guess: a longer one delays the results, and a shorter one wastes passes on a file that is being saved.
const PAUSE_AFTER_CHANGE: Duration = Duration::from_millis(20);

/// Where a run's tasks go.
#[derive(Clone, Copy)]
pub struct Execution {
    /// The tasks on this machine may use this many threads together.
    pub jobs: usize,
    /// Whether the tasks that are not quick go to Slurm.
    pub uses_cluster: bool,
}

pub struct Runner {
    /// This comes before the study, so that the tasks are ended before its lock on the cache is let go.
    executor: Box<dyn Executor>,
    pub study: Study,
    execution: Execution,
    control: RunControl,
    /// These tasks have run since the last run that reached its end. They count as run, and not as cached, in
    /// the pass that finds them in the cache.
    fresh: HashSet<Digest>,
    /// This counts the passes of all runs.
    passes: u64,
}

/// A pass in which every node has ended.
pub(crate) struct CompletedPass<'a> {
    pub checked: &'a Checked,
    pub computed: &'a Computed,
    pub started: SystemTime,
}

/// What a watch must know of a run, to decide on the next.
pub(crate) struct RunSummary {
    pub was_delivered: bool,
    /// Whether something failed for a cause in the machine, which may pass.
    pub is_worth_retrying: bool,
}

enum PassEnd {
    Completed(Computed),
    Restart(Restart),
    /// The user has stopped the run, or a watch has seen a change. The running tasks go on.
    Interrupted,
}

impl Runner {
    pub fn new(study: Study, execution: Execution) -> Result<Self> {
        let local = LocalExecutor::new(execution.jobs);
        let control = RunControl::new(local.waker());
        let executor: Box<dyn Executor> = if execution.uses_cluster {
            Box::new(SlurmExecutor::new(local, study.cache.store.clone())?)
        } else {
            Box::new(local)
        };
        Ok(Self { executor, study, execution, control, fresh: HashSet::new(), passes: 0 })
    }

    /// Gives a handle by which another thread can stop or steer the runs.
    pub fn control(&self) -> RunControl {
        self.control.clone()
    }

    /// Says how long it may take to stop in good order. Slurm can be slow to cancel jobs.
    pub fn time_to_stop(&self) -> Duration {
        Duration::from_secs(if self.execution.uses_cluster { 60 } else { 2 })
    }

    /// Runs what is out of date, and hands the run to `after`.
    pub fn run(&mut self, request: &Request, after: &mut impl AfterRun) {
        self.run_and_deliver(request, None, after);
    }

    /// It returns `None` for a run that was stopped, or that the detector has cut short.
    pub(crate) fn run_and_deliver<A: AfterRun>(
        &mut self,
        request: &Request,
        detector: Option<&mut ChangeDetector>,
        after: &mut A,
    ) -> Option<RunSummary> {
        let began = SystemTime::now();
        let jobs = self.execution.jobs;
        let is_watched = detector.is_some();
        let deliver = |after: &mut A, study: &mut Study, pass: CompletedPass| {
            let CompletedPass { checked, computed, started } = pass;
            study.cache.remember(checked, computed, started);
            let last_outputs = study.cache.last_outputs();
            let store = &study.cache.store;
            let snapshot = &mut study.snapshot;
            let run = FinishedRun {
                request,
                checked,
                computed,
                began,
                started,
                jobs,
                last_outputs,
                store,
                snapshot,
            };
            if let Delivery::Outdated = after.deliver(run)? {
                return Ok(None);
            }
            study.cache.write_memory()?;
            Ok(Some(RunSummary { was_delivered: true, is_worth_retrying: computed.is_worth_retrying }))
        };
        let delivered = self.compute(request, detector, after, deliver);

        if self.control.is_stopped() {
            self.keep_finished_tasks();
        }
        let (ending, summary) = match delivered {
            Ok(Some(summary)) => (Ending::Delivered, Some(summary)),
            Ok(None) if self.control.is_stopped() => (Ending::Stopped, None),
            Ok(None) => return None,
            Err(failure) => {
                let summary = RunSummary { was_delivered: false, is_worth_retrying: !failure.is_mistake };
                (Ending::Failed(failure), Some(summary))
            }
        };
        self.conclude(ending, is_watched, after);
        summary
    }

    /// Keeps `gc` from removing what a run had finished when it was stopped.
    fn keep_finished_tasks(&mut self) {
        if !self.fresh.is_empty() {
            self.study.cache.memory.unfinished.extend(&self.fresh);
            // The tasks stay in the cache even if this fails.
            self.study.cache.write_memory().ok();
        }
    }

    fn conclude(&mut self, ending: Ending, is_watched: bool, after: &mut impl AfterRun) {
        let Study { cache, snapshot, .. } = &mut self.study;
        // The memory may hold a run that was not delivered, or not have been read at all.
        if !matches!(ending, Ending::Delivered) {
            cache.read_memory();
        }
        let last_outputs = cache.last_outputs();
        after.conclude(RunEnd {
            ending,
            is_watched,
            memory: &cache.memory,
            last_outputs,
            store: &cache.store,
            snapshot,
        });
    }

    /// Runs what a request needs, and gives the results to `take`. Nothing is remembered or delivered.
    pub(crate) fn compute_once<T>(
        &mut self,
        request: &Request,
        listener: &mut impl Listener,
        mut take: impl FnMut(&Study, CompletedPass) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let taken = self.compute(request, None, listener, |_, study, pass| take(study, pass).map(Some))?;
        Ok(taken.ok_or_else(|| Error::new("interrupted"))?)
    }

    /// Makes passes until one is complete and `take` has accepted it. It refuses one by returning `None`. The
    /// whole returns `None` if it was interrupted.
    fn compute<L: Listener, T>(
        &mut self,
        request: &Request,
        mut detector: Option<&mut ChangeDetector>,
        listener: &mut L,
        mut take: impl FnMut(&mut L, &mut Study, CompletedPass) -> Result<Option<T>, Failure>,
    ) -> Result<Option<T>, Failure> {
        let mut has_met_damage = false;
        let mut attempt = 0;
        loop {
            attempt += 1;
            let started = SystemTime::now();
            let prepared = self.prepare(request, started, listener);
            // A watch must also follow the files of a pipeline that has mistakes, to see them mended.
            if let Some(detector) = &mut detector {
                detector.follow(&self.study.snapshot);
            }
            let (checked, setup) = prepared?;
            self.passes += 1;
            let options = PassOptions {
                number: self.passes,
                forced: &request.forced,
                is_last_try: attempt >= MOST_PASSES,
                copies_files: attempt > PASSES_WITHOUT_COPIES,
                verifies_cache: has_met_damage,
            };
            let end = self.pass(&checked, &setup, options, detector.as_deref_mut(), listener);
            listener.on_event(&Event::End);
            match end {
                PassEnd::Interrupted => return Ok(None),
                PassEnd::Restart(Restart::FileChanged) => {
                    std::thread::sleep(PAUSE_AFTER_CHANGE * (1 << attempt))
                }
                PassEnd::Restart(Restart::StoreDamaged) => has_met_damage = true,
                PassEnd::Completed(computed) => {
                    // Only the damage that `take` meets is to count below.
                    self.study.cache.store.take_damage();
                    let pass = CompletedPass { checked: &checked, computed: &computed, started };
                    match take(listener, &mut self.study, pass) {
                        Ok(None) => {}
                        Err(_) if !options.is_last_try && self.study.cache.store.take_damage() => {
                            has_met_damage = true;
                        }
                        taken => {
                            self.fresh.clear();
                            return taken;
                        }
                    }
                }
            }
        }
    }

    /// Loads and checks the pipeline, and returns it with the setup of its workers.
    fn prepare(
        &mut self,
        request: &Request,
        started: SystemTime,
        listener: &mut dyn Listener,
    ) -> Result<(Checked, Arc<Setup>), Failure> {
        self.control.clear_restart();
        listener.on_event(&Event::Loading { started });
        let mut loaded = self.study.load()?;
        self.executor.configure(&loaded.setup);
        listener.on_event(&Event::Loaded(&loaded));
        self.study.assign(&mut loaded, &self.control.assignments())?;

        let setup = loaded.setup.clone();
        let withheld = loaded.withheld.clone();
        let checked = self.study.check(loaded, request.scope(), KnownShapes::new());
        let printed = self.study.planner.take_printed();
        let checked = checked?;
        request.check_forced(&checked)?;
        self.study.trust.refuse_withheld(&withheld, &checked)?;
        for line in printed {
            listener.on_event(&Event::Printed(&line));
        }
        Ok((checked, setup))
    }

    /// Drives the scheduler, and between its steps looks for a reason to stop.
    fn pass(
        &mut self,
        checked: &Checked,
        setup: &Setup,
        options: PassOptions,
        mut detector: Option<&mut ChangeDetector>,
        listener: &mut dyn Listener,
    ) -> PassEnd {
        let Study { cache, snapshot, .. } = &mut self.study;
        let mut scheduler = Scheduler::start(Pass {
            checked,
            options,
            cache: TaskCache { checked, store: &cache.store, snapshot, probes: Probes::new(setup) },
            memory: &cache.memory,
            fresh: &mut self.fresh,
            executor: self.executor.as_mut(),
            listener,
        });
        loop {
            scheduler.advance();
            if scheduler.is_complete() {
                return PassEnd::Completed(scheduler.finish());
            }
            if self.control.is_stopped() {
                return PassEnd::Interrupted;
            }
            if let Some(detector) = &mut detector
                && detector.wants_run(scheduler.snapshot())
            {
                return PassEnd::Interrupted;
            }
            if let Err(restart) = scheduler.wait(detector.as_ref().map(|detector| detector.next_look())) {
                return PassEnd::Restart(restart);
            }
        }
    }

    /// Waits between two runs of a watch, until that time or until it is woken.
    pub(crate) fn idle(&mut self, until: Instant) {
        if self.executor.running().is_empty() {
            self.study.cache.leave();
        }
        // Tasks go on while the pipeline is half edited, and the next run may want them.
        if let Some(Update::Finished { key, outcome: Outcome::Done(_) }) = self.executor.wait(Some(until)) {
            self.fresh.insert(key);
        }
    }
}
