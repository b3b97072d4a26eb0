//! The tests run their searches with a hill climber, which takes ever smaller random steps from the best
//! point so far. It takes one objective, so a search for several also tests the sweep of weights.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, Random, RngExt};
use serde_json::Value as Json;

use super::fake_model::{FakeModel, infos_of};
use crate::search::{DesignSearch, SearchResults};
use crate::setup;

const POINTS_PER_BATCH: usize = 30;
/// The step shrinks by this factor with each batch, and the climb ends at the smallest step.
const SHRINKAGE: f64 = 0.8;
const SMALLEST_STEP: f64 = 1e-3;

/// This changes each batch before it is handed out, to imitate a broken optimizer.
pub type Fault = fn(Matrix) -> Matrix;

/// Runs `design.search` with these settings on the models, which it calls `a` and `b`.
pub fn search(settings: Json, models: &[FakeModel]) -> Result<SearchResults> {
    search_with_fault(settings, models, |points| points)
}

pub fn search_with_fault(settings: Json, models: &[FakeModel], fault: Fault) -> Result<SearchResults> {
    let operator: DesignSearch = serde_json::from_value(settings)?;
    let problem = setup::checked_problem(&operator.problem, &infos_of(models), None)?;
    let start_optimizer = |space: Space, seed| Ok(HillClimber::new(&space, seed, fault));
    operator.solve(&problem, models, &start_optimizer, &Task::new(Host::NONE, 0))
}

struct HillClimber {
    best_point: Vec<f64>,
    best_violation: f64,
    best_objective: f64,
    step: f64,
    random: Random,
    fault: Fault,
}

impl HillClimber {
    /// It starts from the first start point, or else from the middle of the cube.
    fn new(space: &Space, seed: u64, fault: Fault) -> Self {
        Self {
            best_point: space.start.iter_rows().next().map_or(vec![0.5; space.dimensions], Vec::from),
            best_violation: f64::INFINITY,
            best_objective: 0.0,
            step: 1.0,
            random: random::seeded(seed),
            fault,
        }
    }
}

impl Search for HillClimber {
    fn outline(&self) -> Outline {
        Outline { batches: SMALLEST_STEP.log(SHRINKAGE) as usize, several_objectives: false }
    }

    fn ask(&mut self) -> Result<Option<Matrix>> {
        self.step *= SHRINKAGE;
        if self.step <= SMALLEST_STEP {
            return Ok(None);
        }
        let points = Matrix::from_fn(POINTS_PER_BATCH, self.best_point.len(), |_, i| {
            (self.best_point[i] + self.step * self.random.random_range(-1.0..1.0)).clamp(0.0, 1.0)
        });
        Ok(Some((self.fault)(points)))
    }

    fn tell(&mut self, batch: Evaluated) -> Result<()> {
        assert_eq!(batch.objectives.columns(), 1);
        for (row, &violation) in batch.violations.iter().enumerate() {
            let objective = batch.objectives.row(row)[0];
            assert!(violation.is_finite() && objective.is_finite());
            if (violation, objective) < (self.best_violation, self.best_objective) {
                self.best_point = batch.points.row(row).to_vec();
                self.best_violation = violation;
                self.best_objective = objective;
            }
        }
        Ok(())
    }

    fn best(&self) -> Result<Evaluated> {
        bail!("a search does not take the optimizer's word for this")
    }
}
