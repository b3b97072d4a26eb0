//! The archive keeps the best points that a search has found so far.
//!
//! It is filled from the evaluations themselves, so the result never rests on what an optimizer says is best,
//! and it lasts through all the runs of a sweep.

use pozzolan_sdk::pareto::{non_dominated, thin};
use pozzolan_sdk::prelude::*;

use super::extent::Extent;

pub struct Archive {
    objective_count: usize,
    capacity: usize,
    /// These points are feasible, and none is as good as another in every objective.
    front: Vec<FeasiblePoint>,
    least_violating: Option<LeastViolating>,
}

struct FeasiblePoint {
    point: Vec<f64>,
    objectives: Vec<f64>,
}

/// The point that came closest to being feasible explains a search in which none was.
struct LeastViolating {
    point: Vec<f64>,
    violation: f64,
}

impl Archive {
    /// A front of more than `capacity` points will be thinned where it is most crowded.
    pub fn new(objective_count: usize, capacity: usize) -> Self {
        Self { objective_count, capacity, front: Vec::new(), least_violating: None }
    }

    /// Adds a batch, and says whether any of its points has joined the front.
    pub fn add(&mut self, batch: &Evaluated) -> bool {
        let first_new = self.front.len();
        for (row, &violation) in batch.violations.iter().enumerate() {
            let point = batch.points.row(row);
            if self.least_violating.as_ref().is_none_or(|least| violation < least.violation) {
                self.least_violating = Some(LeastViolating { point: point.to_vec(), violation });
            }
            if violation == 0.0 {
                let objectives = batch.objectives.row(row).to_vec();
                self.front.push(FeasiblePoint { point: point.to_vec(), objectives });
            }
        }

        let unbeaten = non_dominated(&self.objective_rows());
        let has_improved = unbeaten.iter().any(|&position| position >= first_new);
        self.keep_only(unbeaten);
        if self.front.len() > self.capacity {
            let well_spread = thin(&self.objective_rows(), self.capacity);
            self.keep_only(well_spread.into_iter().map(|(position, _)| position));
        }
        has_improved
    }

    /// The points that are kept stay in the order in which they were found.
    fn keep_only(&mut self, positions: impl IntoIterator<Item = usize>) {
        let mut is_kept = vec![false; self.front.len()];
        for position in positions {
            is_kept[position] = true;
        }
        let mut is_kept = is_kept.into_iter();
        self.front.retain(|_| is_kept.next() == Some(true));
    }

    fn objective_rows(&self) -> Vec<&[f64]> {
        self.front.iter().map(|member| member.objectives.as_slice()).collect()
    }

    /// Returns a row of objectives for each point of the front.
    pub fn front_objectives(&self) -> Matrix {
        Matrix::from_fn(self.front.len(), self.objective_count, |row, i| self.front[row].objectives[i])
    }

    /// Returns the extent of each objective on the front, if there is a front.
    pub fn extents(&self) -> Option<Vec<Extent>> {
        Extent::of_each_objective(self.objective_rows())
    }

    /// Returns the points of the front, or else the one that came closest to being feasible.
    pub fn best_points(&self) -> Matrix {
        let mut points: Vec<&[f64]> = self.front.iter().map(|member| member.point.as_slice()).collect();
        if points.is_empty()
            && let Some(least) = &self.least_violating
        {
            points.push(&least.point);
        }
        let dimensions = points.first().map_or(0, |point| point.len());
        Matrix::new(points.len(), dimensions, points.concat())
    }

    /// Returns the `known` points, followed by those of the front that are not among them.
    pub fn merged_with(&self, known: &Evaluated) -> Evaluated {
        let mut points = known.points.values().to_vec();
        let mut objectives = known.objectives.values().to_vec();
        let mut violations = known.violations.clone();
        for member in &self.front {
            if known.points.iter_rows().all(|point| point != member.point) {
                points.extend(&member.point);
                objectives.extend(&member.objectives);
                violations.push(0.0);
            }
        }
        Evaluated {
            points: Matrix::new(violations.len(), known.points.columns(), points),
            objectives: Matrix::new(violations.len(), self.objective_count, objectives),
            violations,
        }
    }
}
