//! What a search has found: the best designs so far, and how they improved.
//!
//! It is kept from the evaluations themselves, so nothing rests on what an optimizer says is best.

use pozzolan_sdk::annotations::Front;
use pozzolan_sdk::pareto::{hypervolume, non_dominated, thin};
use pozzolan_sdk::prelude::*;

use crate::problem::{Objective, Problem};
use crate::weights;

/// With more objectives, the exact hypervolume of each generation would take longer than the search.
const MOST_MEASURED: usize = 5;

pub struct Design {
    pub point: Vec<f64>,
    pub objectives: Vec<f64>,
}

struct Generation {
    number: usize,
    evaluations: usize,
    feasible: usize,
    /// The objectives of the front after it, if that changed.
    front: Option<Matrix>,
}

pub struct Record {
    pub objectives: usize,
    capacity: usize,
    /// Feasible designs, of which none is as good as another in every objective.
    pub front: Vec<Design>,
    /// The least violation, and its point.
    closest: Option<(f64, Vec<f64>)>,
    generations: Vec<Generation>,
}

impl Record {
    pub fn new(objectives: usize, capacity: usize) -> Self {
        Self { objectives, capacity, front: Vec::new(), closest: None, generations: Vec::new() }
    }

    pub fn add(&mut self, number: usize, batch: &Evaluated) {
        let (before, mut feasible) = (self.front.len(), 0);
        for (row, &violation) in batch.violations.iter().enumerate() {
            let (point, objectives) = (batch.points.row(row), batch.objectives.row(row));
            if self.closest.as_ref().is_none_or(|(least, _)| violation < *least) {
                self.closest = Some((violation, point.to_vec()));
            }
            if violation == 0.0 {
                feasible += 1;
                self.front.push(Design { point: point.to_vec(), objectives: objectives.to_vec() });
            }
        }
        let changed = self.keep(non_dominated)[before..].contains(&true);
        let capacity = self.capacity;
        if self.front.len() > capacity {
            self.keep(|rows| thin(rows, capacity).into_iter().map(|(i, _)| i).collect());
        }
        let front = changed.then(|| self.front_objectives());
        self.generations.push(Generation { number, evaluations: batch.points.rows(), feasible, front });
    }

    /// Keeps the chosen designs of the front, in their order, and says of each whether it was kept.
    fn keep(&mut self, choose: impl Fn(&[&[f64]]) -> Vec<usize>) -> Vec<bool> {
        let rows: Vec<&[f64]> = self.front.iter().map(|design| &design.objectives[..]).collect();
        let mut kept = vec![false; rows.len()];
        choose(&rows).into_iter().for_each(|i| kept[i] = true);
        let mut verdicts = kept.iter();
        self.front.retain(|_| verdicts.next() == Some(&true));
        kept
    }

    fn front_objectives(&self) -> Matrix {
        Matrix::from_fn(self.front.len(), self.objectives, |row, i| self.front[row].objectives[i])
    }

    /// The best and the worst of each objective on the front, if there is one.
    pub fn extent(&self) -> Option<Vec<[f64; 2]>> {
        weights::extent(self.front.iter().map(|design| &design.objectives[..]))
    }

    /// The points of the front, or else the one that came closest to being feasible.
    pub fn finalists(&self) -> Matrix {
        let mut points: Vec<&[f64]> = self.front.iter().map(|design| &design.point[..]).collect();
        points.extend(self.closest.iter().filter(|_| self.front.is_empty()).map(|(_, point)| &point[..]));
        Matrix::new(points.len(), points.first().map_or(0, |point| point.len()), points.concat())
    }

    /// The front after a few generations, whose numbers grow by a constant factor.
    pub fn snapshots(&self, problem: &Problem) -> Table {
        const COUNT: i32 = 5;
        let length = self.generations.len() as f64;
        let ends = (0..COUNT).map(|i| length.powf(f64::from(i) / f64::from(COUNT - 1)).round() as usize);
        let mut rows = Vec::new();
        for past in std::collections::BTreeSet::from_iter(ends)
            .into_iter()
            .filter_map(|end| self.generations.get(..end))
        {
            if let (Some(front), Some(last)) =
                (past.iter().rev().find_map(|own| own.front.as_ref()), past.last())
            {
                rows.extend(front.iter_rows().map(|row| (last.number as i64, row)));
            }
        }
        let series = problem.layout().free_name("generation");
        let mut table =
            Table::new(rows.len()).with(series.as_str(), rows.iter().map(|row| row.0).collect::<Vec<_>>());
        for (i, objective) in problem.goals.objectives.iter().enumerate() {
            table = table.with(
                &objective.column,
                rows.iter().map(|row| objective.oriented(row.1[i])).collect::<Vec<_>>(),
            );
        }
        table.annotated(Front::KEY, &Front { series: Some(series), ..problem.annotation() })
    }

    pub fn history(&self, objectives: &[Objective]) -> Table {
        let beyond = |[best, worst]: [f64; 2]| worst + 0.1 * span(best, worst);
        let reference: Vec<f64> = self.extent().into_iter().flatten().map(beyond).collect();

        // For each generation: the best of each objective, and then the size and the hypervolume of the
        // front.
        let measured = self.objectives <= MOST_MEASURED;
        let measure = |front: &Matrix| {
            let best = (0..self.objectives).map(|i| front.column(i).into_iter().fold(f64::NAN, f64::min));
            let rows: Vec<&[f64]> = front.iter_rows().collect();
            (
                best.collect(),
                rows.len() as i64,
                if measured { hypervolume(&rows, &reference) } else { f64::NAN },
            )
        };
        let mut states: Vec<(Vec<f64>, i64, f64)> = Vec::new();
        for generation in &self.generations {
            let state = generation.front.as_ref().map(measure).or_else(|| states.last().cloned());
            states.push(state.unwrap_or_else(|| measure(&Matrix::default())));
        }

        let all = || self.generations.iter();
        let spent = all().scan(0, |spent, generation| {
            *spent += generation.evaluations as i64;
            Some(*spent)
        });
        let shares: Vec<f64> = all().map(|g| g.feasible as f64 / g.evaluations as f64).collect();
        let mut table = Table::new(states.len())
            .with("generation", all().map(|generation| generation.number as i64).collect::<Vec<_>>())
            .with("evaluations", spent.collect::<Vec<_>>())
            .with("feasible_share", shares)
            .with("designs", states.iter().map(|state| state.1).collect::<Vec<_>>());
        let named = |prefix: &str, of: &Objective| of.column.renamed(format!("{prefix}_{}", of.column.name));
        for (i, objective) in objectives.iter().enumerate() {
            let best: Vec<f64> = states.iter().map(|state| objective.oriented(state.0[i])).collect();
            table = table.with(named("best", objective), best);
        }
        table = table.with("hypervolume", states.iter().map(|state| state.2).collect::<Vec<_>>());
        for (i, objective) in objectives.iter().enumerate() {
            let value = reference.get(i).map_or(f64::NAN, |&value| objective.oriented(value));
            table = table.with(named("reference", objective), vec![value; states.len()]);
        }
        table
    }
}

/// The size of an objective's range on a front. Where it has none, its magnitude serves.
pub fn span(best: f64, worst: f64) -> f64 {
    [worst - best, best.abs()].into_iter().find(|span| span.is_normal()).unwrap_or(1.0)
}
