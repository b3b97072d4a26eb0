//! This records how a search's front improves from one generation to the next, and makes the tables that
//! show whether the search has converged.

use std::collections::BTreeSet;

use pozzolan_contracts::agreed_columns::SEARCH_PROGRESS;
use pozzolan_sdk::annotations::Front;
use pozzolan_sdk::pareto::hypervolume;
use pozzolan_sdk::prelude::*;

use super::archive::Archive;
use crate::problem::{Objective, Problem};

/// With more objectives, the exact hypervolume of each generation would take longer than the search.
const MOST_OBJECTIVES_FOR_HYPERVOLUME: usize = 5;
/// The front is shown as it stood at so many times. More would be hard to tell apart in one chart.
const SNAPSHOTS: i32 = 5;

pub struct History {
    pub archive: Archive,
    generations: Vec<Generation>,
}

struct Generation {
    number: usize,
    evaluations: usize,
    feasible_count: usize,
    /// These are the objectives of the front after this generation. They are kept only if it changed.
    front: Option<Matrix>,
}

/// This is what the table of progress says of the front after one generation.
#[derive(Clone)]
struct FrontSummary {
    /// It has the least value of each objective, or NaN while there is no front.
    best: Vec<f64>,
    designs: usize,
    hypervolume: f64,
}

impl History {
    /// The front will hold at most `capacity` designs.
    pub fn new(objective_count: usize, capacity: usize) -> Self {
        Self { archive: Archive::new(objective_count, capacity), generations: Vec::new() }
    }

    /// Adds the generation that has this number.
    pub fn record(&mut self, number: usize, batch: &Evaluated) {
        let has_improved = self.archive.add(batch);
        self.generations.push(Generation {
            number,
            evaluations: batch.points.rows(),
            feasible_count: batch.violations.iter().filter(|violation| **violation == 0.0).count(),
            front: if has_improved { Some(self.archive.front_objectives()) } else { None },
        });
    }

    /// Returns a row for each generation, with the best of each objective and the hypervolume of the front.
    pub fn progress_table(&self, objectives: &[Objective]) -> Table {
        // All generations share one reference point, so that their hypervolumes can be compared.
        let reference: Vec<f64> = match self.archive.extents() {
            Some(extents) => extents.iter().map(|extent| extent.worst + extent.reference_margin()).collect(),
            None => Vec::new(),
        };
        let fronts = self.summarise_fronts(objectives.len(), &reference);
        let prefixed = |prefix: &str, objective: &Objective| {
            objective.column.renamed(format!("{prefix}_{}", objective.name()))
        };

        let designs: Vec<i64> = fronts.iter().map(|front| front.designs as i64).collect();
        let mut table = self.effort_table().with("designs", designs);
        for (i, objective) in objectives.iter().enumerate() {
            let best: Vec<f64> = fronts.iter().map(|front| objective.oriented(front.best[i])).collect();
            let mut column = prefixed("best", objective);
            if objectives.len() == 1 {
                column = column.in_role(SEARCH_PROGRESS.role());
            }
            table = table.with(column, best);
        }
        let hypervolumes: Vec<f64> = fronts.iter().map(|front| front.hypervolume).collect();
        let mut column = Column::number("hypervolume", None);
        if objectives.len() > 1 {
            column = column.in_role(SEARCH_PROGRESS.role());
        }
        table = table.with(column, hypervolumes);
        for (i, objective) in objectives.iter().enumerate() {
            let value = reference.get(i).map_or(f64::NAN, |&value| objective.oriented(value));
            table = table.with(prefixed("reference", objective), vec![value; fronts.len()]);
        }
        table
    }

    /// Returns each generation's number, the evaluations up to its end, and the share that it had feasible.
    fn effort_table(&self) -> Table {
        let mut numbers = Vec::new();
        let mut evaluations = Vec::new();
        let mut feasible_shares = Vec::new();
        let mut evaluations_so_far = 0;
        for generation in &self.generations {
            evaluations_so_far += generation.evaluations;
            numbers.push(generation.number as i64);
            evaluations.push(evaluations_so_far as i64);
            feasible_shares.push(generation.feasible_count as f64 / generation.evaluations as f64);
        }
        Table::new(self.generations.len())
            .with("generation", numbers)
            .with("evaluations", evaluations)
            .with("feasible_share", feasible_shares)
    }

    /// Returns a summary for each generation. A front that has not changed is not measured again.
    fn summarise_fronts(&self, objective_count: usize, reference: &[f64]) -> Vec<FrontSummary> {
        let mut summaries: Vec<FrontSummary> = Vec::new();
        for generation in &self.generations {
            let summary = match (&generation.front, summaries.last()) {
                (Some(front), _) => FrontSummary::of(front, objective_count, reference),
                (None, Some(previous)) => previous.clone(),
                (None, None) => FrontSummary::of(&Matrix::default(), objective_count, reference),
            };
            summaries.push(summary);
        }
        summaries
    }

    /// Returns the objectives of the front as it stood after a few generations, the last among them.
    pub fn snapshot_table(&self, problem: &Problem) -> Table {
        let mut numbers = Vec::new();
        let mut designs: Vec<&[f64]> = Vec::new();
        for length in self.snapshot_lengths() {
            let past = &self.generations[..length];
            let latest_front = past.iter().rev().find_map(|generation| generation.front.as_ref());
            let Some(front) = latest_front else { continue };
            for objectives in front.iter_rows() {
                numbers.push(past[length - 1].number as i64);
                designs.push(objectives);
            }
        }

        let series = problem.layout().free_name("generation");
        let mut table = Table::new(designs.len()).with(series.as_str(), numbers);
        // This table has only the objectives, so the end of an interval may have no output to belong to.
        let name_here = |name: &str| if problem.goals.has_objective(name) { Some(name.into()) } else { None };
        for (i, objective) in problem.goals.objectives.iter().enumerate() {
            let values: Vec<f64> =
                designs.iter().map(|objectives| objective.oriented(objectives[i])).collect();
            table = table.with(objective.column.following(name_here), values);
        }
        table.with_annotation(&Front { series: Some(series), ..problem.front_annotation() })
    }

    /// Returns after how many generations each snapshot is taken. These numbers grow by a constant factor,
    /// because a front changes most at the start.
    fn snapshot_lengths(&self) -> BTreeSet<usize> {
        let total = self.generations.len();
        let length = |i: i32| (total as f64).powf(f64::from(i) / f64::from(SNAPSHOTS - 1)).round() as usize;
        (0..SNAPSHOTS).map(length).filter(|length| *length <= total).collect()
    }
}

impl FrontSummary {
    fn of(front: &Matrix, objective_count: usize, reference: &[f64]) -> Self {
        let least = |i: usize| front.column(i).into_iter().fold(f64::NAN, f64::min);
        let rows: Vec<&[f64]> = front.iter_rows().collect();
        let is_affordable = objective_count <= MOST_OBJECTIVES_FOR_HYPERVOLUME;
        Self {
            best: (0..objective_count).map(least).collect(),
            designs: rows.len(),
            hypervolume: if is_affordable { hypervolume(&rows, reference) } else { f64::NAN },
        }
    }
}
