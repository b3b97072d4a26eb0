//! This runs an optimizer of any plugin to its end, and records every generation that it proposes.
//!
//! An optimizer that takes only one objective is given a problem of several by a sweep: it is started again
//! for each of several sets of weights, from the best points found so far.

use std::sync::mpsc;
use std::thread;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random;

use super::extent::Extent;
use super::history::History;
use super::start_points::best_first;
use super::sweep::{Scalarisation, plan_sweep};

/// A search waits once it is so many generations ahead of the thread that records them. That limits the
/// memory of the queue between the two, and has no effect on the result.
const MOST_QUEUED_GENERATIONS: usize = 16;

/// This function starts an optimizer in a space, with a seed.
pub type StartOptimizer<'a, S> = &'a dyn Fn(Space, u64) -> Result<S>;

pub struct Driver<'a, S> {
    /// This function gives a batch of points their objectives and violations. It may also repair them.
    pub evaluate: &'a dyn Fn(Matrix) -> Result<Evaluated>,
    pub start_optimizer: StartOptimizer<'a, S>,
    /// The driver adds the start points to this.
    pub space: Space,
    pub history: &'a mut History,
    pub task: &'a Task,
}

/// This says where one run of the optimizer stands in the whole search.
#[derive(Clone, Copy)]
struct Run {
    index: usize,
    run_count: usize,
    generations_before: usize,
}

impl<S: Search> Driver<'_, S> {
    /// Fills the history. Its generation 0 is the `tested` points, unless there are none.
    ///
    /// `most_runs` and the user's `weights` matter only if the optimizer needs a sweep.
    pub fn search(mut self, tested: Matrix, most_runs: usize, weights: Option<&[f64]>) -> Result<()> {
        let mut known = Evaluated { points: tested, ..Evaluated::default() };
        if known.points.rows() > 0 {
            known = (self.evaluate)(known.points)?;
            self.history.record(0, &known);
        }

        // Only a started optimizer says whether it takes several objectives.
        let objectives = self.space.objectives;
        let optimizer = self.start(0, objectives, &known)?;
        if objectives == 1 || optimizer.outline().several_objectives {
            self.run(optimizer, Run { index: 0, run_count: 1, generations_before: 0 }, |batch| batch)?;
            return Ok(());
        }
        drop(optimizer);
        self.sweep(&known, &plan_sweep(objectives, most_runs, weights))
    }

    fn sweep(&mut self, known: &Evaluated, scalarisations: &[Scalarisation]) -> Result<()> {
        let run_count = scalarisations.len();
        let host = self.task.host;
        host.note(format!("the optimizer takes one objective, so it ran for {run_count} sets of weights"));

        let mut generations_before = 0;
        for (index, scalarisation) in scalarisations.iter().enumerate() {
            let archive = &self.history.archive;
            let extents = archive.extents().unwrap_or_else(|| vec![Extent::UNIT; self.space.objectives]);
            let with_one_objective = |batch: Evaluated| {
                let combined = |row: usize, _| scalarisation.apply(batch.objectives.row(row), &extents);
                Evaluated { objectives: Matrix::from_fn(batch.points.rows(), 1, combined), ..batch }
            };
            let optimizer = self.start(index, 1, &with_one_objective(archive.merged_with(known)))?;
            let run = Run { index, run_count, generations_before };
            generations_before += self.run(optimizer, run, with_one_objective)?;
        }
        Ok(())
    }

    /// Starts the optimizer for one run, from the best of the `known` points.
    fn start(&self, run_index: usize, objectives: usize, known: &Evaluated) -> Result<S> {
        let space = Space { objectives, start: best_first(known), ..self.space.clone() };
        (self.start_optimizer)(space, random::branch(self.task.seed, run_index as u64))
    }

    /// Runs an optimizer to its end, and returns the number of its generations. The history gets each batch
    /// as it was evaluated, and the optimizer gets it through `for_optimizer`.
    fn run(
        &mut self,
        mut optimizer: S,
        run: Run,
        for_optimizer: impl Fn(Evaluated) -> Evaluated,
    ) -> Result<usize> {
        let host = self.task.host;
        let batches_per_run = optimizer.outline().batches.max(1);
        let batches_before = run.index.saturating_mul(batches_per_run);
        let all_batches = run.run_count.saturating_mul(batches_per_run);

        while_recording(self.history, host, |record| {
            optimizer.run(self.space.dimensions, |points, generation| {
                let batch = (self.evaluate)(points)?;
                record(run.generations_before + generation, &batch);
                let batches_done = batches_before.saturating_add(generation.min(batches_per_run));
                host.progress(batches_done, all_batches, "generations")?;
                Ok(for_optimizer(batch))
            })
        })
    }
}

/// Calls `work` with a function that records a generation, given its number and its batch.
///
/// Nothing reads the history during a run, so where a thread is to spare, that one keeps it.
fn while_recording<T>(
    history: &mut History,
    host: Host,
    work: impl FnOnce(&mut dyn FnMut(usize, &Evaluated)) -> T,
) -> T {
    // The loan ends at once. The recording thread is idle most of the time, so the models may borrow it too.
    let has_spare_thread = host.take_threads(1).threads() > 0;
    if !has_spare_thread {
        return work(&mut |number, batch| history.record(number, batch));
    }
    thread::scope(|scope| {
        let (sender, queue) = mpsc::sync_channel::<(usize, Evaluated)>(MOST_QUEUED_GENERATIONS);
        scope.spawn(move || {
            for (number, batch) in queue {
                history.record(number, &batch);
            }
        });
        work(&mut |number, batch| {
            // Sending fails only if the recording thread has panicked, which the scope passes on at its end.
            sender.send((number, batch.clone())).ok();
        })
    })
}
