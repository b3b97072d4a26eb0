//! The acquisition function says what casting a design is expected to add to the tested mixes, and to the
//! *taken* ones, which are pending or have been chosen already.
//!
//! It is the expected hypervolume improvement, as a mean over draws of the models' true outputs. With one
//! objective, that is the plain expected improvement.

use std::cmp::Ordering;

use pozzolan_sdk::pareto::gain;
use pozzolan_sdk::prelude::*;

use super::baseline::Baseline;
use super::draws::{DRAWS, JointDraws};
use crate::checks::missing_data;
use crate::evaluation::{Evaluation, Evaluator, Requirement, feasible_rows};
use crate::models::Surrogate;
use crate::optimization::Extent;

/// The draws of so many designs are held at once, which limits the memory that a long list needs.
const DESIGNS_PER_CHUNK: usize = 256;

#[derive(Clone, Copy)]
pub struct AcquisitionValue {
    /// This is the mean gain in hypervolume. A draw that misses a constraint gains nothing.
    pub improvement: f64,
    /// This is the share of the draws that meet every constraint.
    pub chance: f64,
    /// An optimizer minimises this. It is the negated improvement, or, where no draw gains, how far the
    /// nearest one falls short. That gives the optimizer a slope to follow.
    pub score: f64,
    /// This covers only the requirements that do not depend on chance.
    pub violation: f64,
}

impl AcquisitionValue {
    /// Compares by the violation, and then by the score. The better value is the lesser.
    pub fn order(&self, other: &Self) -> Ordering {
        self.violation.total_cmp(&other.violation).then(self.score.total_cmp(&other.score))
    }
}

pub struct Acquisition<'a, M> {
    evaluator: &'a Evaluator<'a, M>,
    baseline: &'a Baseline,
    draws: JointDraws<'a, M>,
    /// For each draw, these are the objectives of the taken designs that are feasible in it.
    taken_objectives: Vec<Vec<Vec<f64>>>,
}

impl<'a, M: Surrogate> Acquisition<'a, M> {
    pub fn new(
        evaluator: &'a Evaluator<'a, M>,
        baseline: &'a Baseline,
        taken: &Table,
        seed: u64,
    ) -> Result<Self> {
        let draws = JointDraws::new(evaluator, taken, seed)?;
        if draws.uncertain_columns().is_empty() {
            return Err(missing_data::nothing_to_learn());
        }

        let drawn = draws.draw(taken, &evaluator.evaluate(taken)?.designs)?;
        // A pending mix for which a model gives no number is infeasible, and must not raise the mark.
        let problem = evaluator.problem;
        let drawn = Evaluation::new(&problem.goals, drawn, &problem.columns.outputs(), None)?;
        let mut taken_objectives = vec![Vec::new(); DRAWS];
        for row in feasible_rows(&drawn.violations_of(|requirement| !requirement.is_waived_for_tests())) {
            taken_objectives[row % DRAWS].push(drawn.objectives.row(row).to_vec());
        }
        Ok(Self { evaluator, baseline, draws, taken_objectives })
    }

    /// Returns the value of each design, given a table of their inputs.
    pub fn values_of(&self, designs: &Table, host: Host) -> Result<Vec<AcquisitionValue>> {
        let rows: Vec<usize> = (0..designs.rows()).collect();
        let mut values = Vec::with_capacity(rows.len());
        for chunk in rows.chunks(DESIGNS_PER_CHUNK) {
            values.extend(self.values_of_chunk(&designs.take(chunk)?, host)?);
        }
        Ok(values)
    }

    fn values_of_chunk(&self, designs: &Table, host: Host) -> Result<Vec<AcquisitionValue>> {
        let predicted = self.evaluator.evaluate(designs)?;
        let drawn = self.draws.draw(designs, &predicted.designs)?;
        let drawn = Evaluation::new(&self.evaluator.problem.goals, drawn, &[], None)?;

        let mut fronts = Vec::with_capacity(DRAWS);
        for taken in &self.taken_objectives {
            fronts.push(taken.iter().map(Vec::as_slice).chain(self.baseline.front.iter_rows()).collect());
        }
        let outcomes = DrawnOutcomes {
            certain_violations: predicted.violations_of(|requirement| !self.depends_on_chance(requirement)),
            drawn_violations: drawn.violations_of(|requirement| {
                self.depends_on_chance(requirement) || requirement.asks_for_a_number()
            }),
            drawn_objectives: &drawn.objectives,
            fronts,
            reference: &self.baseline.reference,
        };
        host.map(designs.rows(), |design| Ok(outcomes.value_of(design)))
    }

    /// Says whether only a test can tell if a design meets the requirement. No draw would meet an equation
    /// exactly, so one is always held against the prediction.
    fn depends_on_chance(&self, requirement: &Requirement) -> bool {
        let Requirement::Constraint(constraint) = requirement else { return false };
        !requirement.is_equation()
            && self.draws.uncertain_columns().into_iter().any(|column| constraint.condition.reads(column))
    }
}

/// These are the plain numbers for a chunk of designs, which several threads can share.
struct DrawnOutcomes<'a> {
    /// There is one for each design.
    certain_violations: Vec<f64>,
    /// These two have [`DRAWS`] rows for each design, one design after the other.
    drawn_violations: Vec<f64>,
    drawn_objectives: &'a Matrix,
    /// For each draw, these are the objectives that a design has to improve on.
    fronts: Vec<Vec<&'a [f64]>>,
    reference: &'a [f64],
}

impl DrawnOutcomes<'_> {
    fn value_of(&self, design: usize) -> AcquisitionValue {
        let violation = self.certain_violations[design];
        let mut total_gain = 0.0;
        let mut feasible_draws: usize = 0;
        for (draw, front) in self.fronts.iter().enumerate() {
            let row = design * DRAWS + draw;
            if violation == 0.0 && self.drawn_violations[row] == 0.0 {
                total_gain += gain(self.drawn_objectives.row(row), front, self.reference);
                feasible_draws += 1;
            }
        }
        let improvement = total_gain / DRAWS as f64;
        let score = if improvement > 0.0 { -improvement } else { self.least_shortfall(design) };
        AcquisitionValue { improvement, chance: feasible_draws as f64 / DRAWS as f64, score, violation }
    }

    /// Returns how far the nearest of a design's draws is from being feasible and gaining something.
    fn least_shortfall(&self, design: usize) -> f64 {
        let mut least = f64::MAX;
        for (draw, front) in self.fronts.iter().enumerate() {
            let row = design * DRAWS + draw;
            let lag = lag_behind(front, self.drawn_objectives.row(row), self.reference);
            least = least.min(self.drawn_violations[row] + lag);
        }
        least
    }
}

/// Returns by how much some objective would have to improve for no member of the front to be as good in all.
/// It is a share of the way from that member to the reference point.
fn lag_behind(front: &[&[f64]], objectives: &[f64], reference: &[f64]) -> f64 {
    let mut greatest_lag: f64 = 0.0;
    for member in front {
        // To get past one member, it is enough to pass it in any one objective.
        let mut lag = f64::MAX;
        for ((value, &best), &worst) in objectives.iter().zip(*member).zip(reference) {
            let scale = Extent { best, worst }.width().abs();
            lag = lag.min((value - best) / scale);
        }
        greatest_lag = greatest_lag.max(lag);
    }
    greatest_lag
}
