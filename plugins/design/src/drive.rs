//! Runs any optimizer on any evaluation: where it starts, the loop, and the sweep of weights that lets an
//! optimizer for one objective trace a front.

use std::sync::mpsc;
use std::thread;

use pozzolan_sdk::pareto::{crowding, fronts, thin};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random;

use crate::record::Record;
use crate::weights::{shares, weighted_sum};

/// The most generations that a search may be ahead of its record.
const AHEAD: usize = 16;
/// How many of the best start points are put in an order that spreads them.
const SPREAD: usize = 64;
/// The weight of the plain sum beside the greatest term, which breaks the ties among designs that share that.
const AUGMENTATION: f64 = 1e-4;

/// Starts an optimizer with a seed.
pub type Start<'a, S> = &'a dyn Fn(Space, u64) -> Result<S>;

pub struct Driver<'a, S> {
    pub evaluate: &'a dyn Fn(Matrix) -> Result<Evaluated>,
    pub start: Start<'a, S>,
    /// What is known of it without any point.
    pub space: Space,
    pub record: &'a mut Record,
    pub task: &'a Task,
}

impl<S: Search> Driver<'_, S> {
    /// Fills the record. `tested` has a column for each dimension, and may have no rows.
    ///
    /// An optimizer for one objective is run for `sweeps` sets of weights. With the user's own `weights`, it is run
    /// for each objective alone, which finds their scales, and then for their weighted sum.
    pub fn search(mut self, tested: Matrix, sweeps: usize, weights: Option<&[f64]>) -> Result<()> {
        let objectives = self.record.objectives;
        let mut known = Evaluated { points: tested, ..Evaluated::default() };
        if known.points.rows() > 0 {
            known = (self.evaluate)(known.points)?;
            self.record.add(0, &known);
        }
        let seed = |run: usize| random::branch(self.task.seed, run as u64);
        let search = (self.start)(Space { start: best_first(&known), ..self.space.clone() }, seed(0))?;
        if objectives == 1 || search.outline().several_objectives {
            return self.run(search, Stage { run: 0, runs: 1, generation: 0 }, |batch| batch).map(drop);
        }
        drop(search);

        let mut all = lattice(objectives, if weights.is_some() { 0 } else { sweeps });
        let swept = all.len();
        all.extend(weights.map(Vec::from));
        let runs = all.len();
        self.task
            .host
            .note(format!("the optimizer takes one objective, so it ran for {runs} sets of weights"));
        let mut generation = 0;
        for (run, weights) in all.into_iter().enumerate() {
            let extent = self.record.extent().unwrap_or_else(|| vec![[0.0, 1.0]; objectives]);
            let weigh = |batch: Evaluated| {
                let scalarise = if run < swept { tchebycheff } else { weighted_sum };
                let scalar = |row, _| scalarise(batch.objectives.row(row), &weights, &extent);
                Evaluated { objectives: Matrix::from_fn(batch.points.rows(), 1, scalar), ..batch }
            };
            let start = best_first(&weigh(with_front(&known, self.record)));
            let search = (self.start)(Space { objectives: 1, start, ..self.space.clone() }, seed(run))?;
            generation = self.run(search, Stage { run, runs, generation }, weigh)?;
        }
        Ok(())
    }

    /// Runs one search to its end, and returns the number of its last generation.
    fn run(&mut self, mut search: S, stage: Stage, tell: impl Fn(Evaluated) -> Evaluated) -> Result<usize> {
        let batches = search.outline().batches.max(1);
        let (host, record) = (self.task.host, &mut *self.record);
        let mut search = |note: &mut dyn FnMut(usize, &Evaluated)| {
            search.run(self.space.dimensions, |points, done| {
                let batch = (self.evaluate)(points)?;
                note(stage.generation + done, &batch);
                let passed = stage.run.saturating_mul(batches).saturating_add(done.min(batches));
                host.progress(passed, stage.runs.saturating_mul(batches), "generations")?;
                Ok(tell(batch))
            })
        };
        // Nothing within a run reads the record, so another thread can keep it. That one is idle most of the time, and
        // stays free for the models.
        let spare = host.take_threads(1).threads();
        let done = match spare {
            0 => search(&mut |number, batch| record.add(number, batch)),
            _ => thread::scope(|scope| {
                let (batches, queue) = mpsc::sync_channel::<(usize, Evaluated)>(AHEAD);
                scope.spawn(move || queue.iter().for_each(|(number, batch)| record.add(number, &batch)));
                search(&mut |number, batch| _ = batches.send((number, batch.clone())))
            }),
        }?;
        Ok(stage.generation + done)
    }
}

/// Where one run of the optimizer stands in the whole search.
#[derive(Clone, Copy)]
struct Stage {
    run: usize,
    runs: usize,
    /// The last one before it.
    generation: usize,
}

/// The feasible points front by front, the well-spread ones first, and then the rest by their violation.
pub fn best_first(known: &Evaluated) -> Matrix {
    let Evaluated { points, objectives, violations } = known;
    let (feasible, mut others): (Vec<usize>, Vec<usize>) =
        (0..points.rows()).partition(|&i| violations[i] == 0.0);
    others.sort_by(|&a, &b| violations[a].total_cmp(&violations[b]));
    let rows: Vec<&[f64]> = feasible.iter().map(|&i| objectives.row(i)).collect();
    let mut order = Vec::new();
    for front in fronts(&rows) {
        let rivals: Vec<&[f64]> = front.iter().map(|&i| rows[i]).collect();
        let mut room = crowding(&rivals);
        // Close neighbours all have little room, but one of them should stand for the rest.
        thin(&rivals, SPREAD).into_iter().for_each(|(i, more)| room[i] = more + objectives.columns() as f64);
        let mut members: Vec<usize> = (0..front.len()).collect();
        members.sort_by(|&a, &b| room[b].total_cmp(&room[a]));
        order.extend(members.into_iter().map(|member| feasible[front[member]]));
    }
    points.take(&[order, others].concat())
}

/// The known points, and those on the front that are not among them.
fn with_front(known: &Evaluated, record: &Record) -> Evaluated {
    let is_new = |point: &[f64]| known.points.iter_rows().all(|other| other != point);
    let (mut points, mut objectives) = (known.points.values().to_vec(), known.objectives.values().to_vec());
    let mut violations = known.violations.clone();
    for design in record.front.iter().filter(|design| is_new(&design.point)) {
        points.extend(&design.point);
        objectives.extend(&design.objectives);
        violations.push(0.0);
    }
    Evaluated {
        points: Matrix::new(violations.len(), known.points.columns(), points),
        objectives: Matrix::new(violations.len(), record.objectives, objectives),
        violations,
    }
}

/// Unlike a weighted sum, this reaches the hollow parts of a front too.
fn tchebycheff(objectives: &[f64], weights: &[f64], extent: &[[f64; 2]]) -> f64 {
    let shares = shares(objectives, extent);
    // An objective without weight would put a floor at zero, under which the others could not improve.
    let terms = shares.clone().zip(weights).filter(|(_, weight)| **weight > 0.0).map(|(share, w)| share * w);
    terms.fold(f64::MIN, f64::max) + AUGMENTATION * shares.sum::<f64>()
}

/// The finest even lattice of weights with at most `most` points. Its corners come first: they find the
/// extent of the front, by which the others are scaled.
fn lattice(objectives: usize, most: usize) -> Vec<Vec<f64>> {
    let (mut steps, mut size) = (1, objectives);
    while size * (steps + objectives) / (steps + 1) <= most {
        size = size * (steps + objectives) / (steps + 1);
        steps += 1;
    }
    let mut points: Vec<Vec<usize>> = vec![Vec::new()];
    for i in 1..=objectives {
        let extend = |head: Vec<usize>| {
            let left = steps - head.iter().sum::<usize>();
            (if i == objectives { left } else { 0 }..=left).map(move |share| [&head[..], &[share]].concat())
        };
        points = points.into_iter().flat_map(extend).collect();
    }
    points.sort_by_key(|point| !point.contains(&steps));
    points.iter().map(|point| point.iter().map(|&share| share as f64 / steps as f64).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_are_even_and_begin_with_the_corners() {
        assert_eq!(lattice(2, 3), [[0.0, 1.0], [1.0, 0.0], [0.5, 0.5]]);
        assert_eq!([lattice(3, 15).len(), lattice(3, 14).len(), lattice(5, 2).len()], [15, 10, 5]);
    }

    #[test]
    fn feasible_and_unbeaten_points_start_first() {
        let known = Evaluated {
            points: Matrix::from_fn(6, 1, |row, _| row as f64),
            objectives: Matrix::new(6, 2, vec![0., 0., 9., 9., 2., 2., 0., 0., 1., 3., 3., 1.]),
            violations: vec![2.0, 0.0, 0.0, 1.0, 0.0, 0.0],
        };
        assert_eq!(best_first(&known).values(), [4.0, 5.0, 2.0, 1.0, 3.0, 0.0]);
    }
}
