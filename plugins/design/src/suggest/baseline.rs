//! The baseline is what a suggested mix has to improve on: the best of the tested mixes that meet the
//! constraints.
//!
//! Their objectives are the models' predictions, and not the measured values, so that one lucky specimen does
//! not set a mark that nothing can reach.

use pozzolan_sdk::prelude::*;

use crate::evaluation::{Evaluator, feasible_rows};
use crate::models::Surrogate;
use crate::optimization::Extent;

pub struct Baseline {
    /// It has a row of objectives, which are minimised, for each tested mix that no other beats.
    pub front: Matrix,
    /// This is the reference point of the hypervolume. Nothing that is worse in any objective gains anything.
    pub reference: Vec<f64>,
}

impl Baseline {
    /// The `sample` of possible designs shows how far the objectives range.
    pub fn new(evaluator: &Evaluator<impl Surrogate>, tested: &Table, sample: &Table) -> Result<Self> {
        let tested = evaluator.evaluate(tested)?;
        let sample = evaluator.evaluate(sample)?;

        let feasible = feasible_rows(&tested.violations_of(|requirement| !requirement.is_waived_for_tests()));
        let front = tested.objectives.take(&tested.front_among(&feasible));

        let defined = feasible_rows(&sample.violations_of(|requirement| requirement.asks_for_a_number()));
        let all_designs = sample.objectives_of(&defined).into_iter().chain(front.iter_rows());
        let overall = Extent::of_each_objective(all_designs).unwrap_or(vec![Extent::UNIT; front.columns()]);
        let of_front = Extent::of_each_objective(front.iter_rows()).unwrap_or(overall.clone());

        // The front may be a single mix, which has no extent, so the margin comes from all the designs.
        let mut reference = Vec::new();
        for (of_front, overall) in of_front.iter().zip(overall) {
            reference.push(of_front.worst + overall.reference_margin());
        }
        Ok(Self { front, reference })
    }
}
