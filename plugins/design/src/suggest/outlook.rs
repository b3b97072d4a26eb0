//! What casting a design is expected to add to the tested mixes, and to those that are already taken.

use pozzolan_sdk::pareto::{gain, non_dominated};
use pozzolan_sdk::prelude::*;

use super::draws::{DRAWS, Draws};
use crate::judge::Judge;
use crate::record::span;
use crate::surrogate::Surrogate;
use crate::trial::Demand;
use crate::{dataless, weights};

/// The designs whose draws are held at once.
const CHUNK: usize = 256;

/// The objectives of the best tested mixes that meet the constraints, by the models.
pub struct Standing {
    front: Matrix,
    /// Nothing that is worse than this in any objective counts.
    reference: Vec<f64>,
}

fn is_equation(demand: &Demand) -> bool {
    matches!(demand, Demand::Constraint(own) if own.condition.bound.is_equation())
}

impl Standing {
    /// `typical` designs show how far the objectives range.
    pub fn new(judge: &Judge<impl Surrogate>, tested: &Table, typical: &Table) -> Result<Self> {
        let (tested, typical) = (judge.trial(tested, false)?, judge.trial(typical, false)?);
        // No mix that was weighed out meets an equation to nine digits.
        let violations = tested.violations_of(|demand| !is_equation(demand));
        let feasible = tested
            .objectives
            .take(&Vec::from_iter((0..violations.len()).filter(|&row| violations[row] == 0.0)));
        let front = feasible.take(&non_dominated(&Vec::from_iter(feasible.iter_rows())));

        let undefined = typical.violations_of(|demand| matches!(demand, Demand::Defined(_)));
        let defined = typical
            .objectives
            .iter_rows()
            .zip(undefined)
            .filter(|(_, miss)| *miss == 0.0)
            .map(|(row, _)| row);
        let all =
            weights::extent(defined.chain(front.iter_rows())).unwrap_or(vec![[0.0, 1.0]; front.columns()]);
        let own = weights::extent(front.iter_rows()).unwrap_or(all.clone());
        let reference =
            own.iter().zip(all).map(|(own, [best, worst])| own[1] + 0.1 * span(best, worst)).collect();
        Ok(Self { front, reference })
    }

    pub fn is_empty(&self) -> bool {
        self.front.rows() == 0
    }
}

#[derive(Clone, Copy)]
pub struct Prospect {
    /// The expected gain in hypervolume. A draw that misses a constraint gains nothing.
    pub improvement: f64,
    /// That of meeting every constraint.
    pub chance: f64,
    /// Lower is better. Where no draw gains, it says how near the nearest comes.
    pub score: f64,
    /// Of the demands that do not depend on chance.
    pub violation: f64,
}

pub struct Outlook<'a, M> {
    judge: &'a Judge<'a, M>,
    standing: &'a Standing,
    draws: Draws,
    /// For each draw, the objectives of the taken designs that meet the constraints in it.
    taken: Vec<Vec<Vec<f64>>>,
}

impl<'a, M: Surrogate> Outlook<'a, M> {
    pub fn new(judge: &'a Judge<'a, M>, standing: &'a Standing, taken: &Table, seed: u64) -> Result<Self> {
        let mut outlook =
            Self { judge, standing, draws: Draws::new(judge, taken, seed)?, taken: vec![Vec::new(); DRAWS] };
        if outlook.draws.columns(judge).is_empty() {
            return Err(dataless::nothing_to_learn());
        }
        let drawn = outlook.draws.of(judge, taken, &judge.trial(taken, false)?.designs)?;
        let drawn = judge.problem.goals.judge(drawn, &[], None)?;
        let violations = drawn.violations_of(|demand| !is_equation(demand));
        for i in (0..violations.len()).filter(|&i| violations[i] == 0.0) {
            outlook.taken[i % DRAWS].push(drawn.objectives.row(i).into());
        }
        Ok(outlook)
    }

    /// Whether only a test can tell if a design meets it.
    pub fn is_chancy(&self, demand: &Demand) -> bool {
        let Demand::Constraint(own) = demand else { return false };
        !is_equation(demand)
            && self.draws.columns(self.judge).into_iter().any(|column| own.condition.reads(column))
    }

    pub fn prospects(&self, inputs: &Table, host: Host) -> Result<Vec<Prospect>> {
        let rows: Vec<usize> = (0..inputs.rows()).collect();
        Ok(rows
            .chunks(CHUNK)
            .map(|rows| self.of_chunk(&inputs.take(rows)?, host))
            .collect::<Result<Vec<_>>>()?
            .concat())
    }

    fn of_chunk(&self, inputs: &Table, host: Host) -> Result<Vec<Prospect>> {
        let (predicted, Standing { front, reference }) = (self.judge.trial(inputs, false)?, self.standing);
        let certain = predicted.violations_of(|demand| !self.is_chancy(demand));
        let drawn = self.judge.problem.goals.judge(
            self.draws.of(self.judge, inputs, &predicted.designs)?,
            &[],
            None,
        )?;
        let misses =
            drawn.violations_of(|demand| self.is_chancy(demand) || matches!(demand, Demand::Defined(_)));
        let fronts: Vec<Vec<&[f64]>> = self
            .taken
            .iter()
            .map(|taken| taken.iter().map(Vec::as_slice).chain(front.iter_rows()).collect())
            .collect();
        let objectives = &drawn.objectives;
        host.map(inputs.rows(), |row| {
            let draws = || {
                (0..DRAWS).map(|draw| (draw, objectives.row(row * DRAWS + draw), misses[row * DRAWS + draw]))
            };
            let feasible = || draws().filter(|(.., miss)| *miss == 0.0 && certain[row] == 0.0);
            let gains = feasible().map(|(draw, point, _)| gain(point, &fronts[draw], reference));
            let improvement = gains.fold(0.0, |sum, gain| sum + gain) / DRAWS as f64;
            let shortfall =
                |(draw, point, miss): (usize, &[f64], f64)| miss + behind(point, &fronts[draw], reference);
            let score = if improvement > 0.0 {
                -improvement
            } else {
                draws().map(shortfall).fold(f64::MAX, f64::min)
            };
            Ok(Prospect {
                improvement,
                chance: feasible().count() as f64 / DRAWS as f64,
                score,
                violation: certain[row],
            })
        })
    }
}

/// By what share an objective would have to improve for no point of the front to cover this one.
fn behind(point: &[f64], front: &[&[f64]], reference: &[f64]) -> f64 {
    let lag = |other: &&[f64]| {
        let lags = point
            .iter()
            .zip(*other)
            .zip(reference)
            .map(|((own, other), limit)| (own - other) / span(*other, *limit).abs());
        lags.fold(f64::MAX, f64::min)
    };
    front.iter().map(lag).fold(0.0, f64::max)
}
