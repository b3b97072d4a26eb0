//! Defines a plain learner, a learner that nests others, and an optimizer for one objective. They are as
//! simple as can be, because the tests ask only whether the standard operators can use them.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, Random, RngExt};

use crate::operators::Fault;

/// Predicts the target of the nearest row.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Nearest {
    fault: Option<Fault>,
}

/// The training rows, which are all that a nearest-neighbour model holds.
#[derive(Serialize, Deserialize)]
pub struct Remembered {
    x: Matrix,
    y: Vec<f64>,
}

impl Regressor for Nearest {
    const NAME: &str = "learn.nearest";
    const EXAMPLE: &str = "uses: learn.nearest";
    type Fitted = Remembered;

    fn fit(&self, samples: &Samples, _: &Task) -> Result<Remembered> {
        if let Some(fault) = self.fault {
            fault.trigger()?;
        }
        Ok(Remembered { x: samples.x.clone(), y: samples.y.to_vec() })
    }
}

impl Remembered {
    /// Returns the target of the training row that is nearest by the Manhattan distance.
    fn nearest_target(&self, row: &[f64]) -> f64 {
        let distance = |known: &[f64]| known.iter().zip(row).map(|(a, b)| (a - b).abs()).sum::<f64>();
        let candidates = self.x.iter_rows().map(distance).zip(&self.y);
        let nearest = candidates.min_by(|(first, _), (second, _)| first.total_cmp(second));
        nearest.map_or(0.0, |(_, target)| *target)
    }
}

impl Regression for Remembered {
    const VERSION: u32 = 1;

    fn predict(&self, x: &Matrix, _: Host) -> Result<Vec<f64>> {
        Ok(x.iter_rows().map(|row| self.nearest_target(row)).collect())
    }
}

/// Predicts the mean of what other learners do.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Average {}

#[derive(Serialize, Deserialize)]
pub struct Members(Vec<Model>);

impl Learner for Average {
    const NAME: &str = "learn.average";
    const INPUTS: &[Port] = &[Port::learner("learners", "The learners.").many()];
    const EXAMPLE: &str = "uses: learn.average\nin: { learners: [linear, svr] }";
    type Fitted = Members;

    fn fit(&self, data: &Training, task: &Task) -> Result<Members> {
        let learners: Vec<Recipe> = task.list("learners")?;
        task.host.map(learners.len(), |i| learners[i].fit(data, task.seed, task.host)).map(Members)
    }
}

impl Predictor for Members {
    const VERSION: u32 = 1;

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        let mut means = vec![0.0; rows.rows()];
        for model in &self.0 {
            let predicted = Matrix::from_table(&model.predict(rows, host)?)?;
            for (mean, value) in means.iter_mut().zip(predicted.values()) {
                *mean += value / self.0.len() as f64;
            }
        }
        Ok(Table::new(rows.rows()).with("mean", means))
    }
}

/// Tries points round the best one so far.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Darts {}

/// A random search, which draws each batch from a shrinking box round the best point so far.
pub struct RandomSearch {
    random: Random,
    rounds_done: usize,
    best: Candidate,
}

struct Candidate {
    point: Vec<f64>,
    violation: f64,
    objective: f64,
}

// These need only be enough to find a few feasible mixes in the mix-design study. More rounds or a slower
// shrinking would find better ones, and take longer.
const ROUNDS: usize = 40;
const BATCH_SIZE: usize = 20;
const SHRINKING: f64 = 0.85;

impl Optimizer for Darts {
    const NAME: &str = "optimize.darts";
    const EXAMPLE: &str = "uses: optimize.darts";
    type Search = RandomSearch;

    fn start(&self, space: Space, task: &Task) -> Result<RandomSearch> {
        let point = space.start.iter_rows().next().map_or(vec![0.5; space.dimensions], <[f64]>::to_vec);
        let best = Candidate { point, violation: f64::MAX, objective: f64::MAX };
        Ok(RandomSearch { random: random::seeded(task.seed), rounds_done: 0, best })
    }
}

impl Search for RandomSearch {
    fn outline(&self) -> Outline {
        Outline { batches: ROUNDS, several_objectives: false }
    }

    fn ask(&mut self) -> Result<Option<Matrix>> {
        if self.rounds_done == ROUNDS {
            return Ok(None);
        }
        let centre = &self.best.point;
        let spread = 0.5 * SHRINKING.powi(self.rounds_done as i32);
        self.rounds_done += 1;
        let draw = |_, i: usize| (centre[i] + self.random.random_range(-spread..spread)).clamp(0.0, 1.0);
        Ok(Some(Matrix::from_fn(BATCH_SIZE, centre.len(), draw)))
    }

    fn tell(&mut self, batch: Evaluated) -> Result<()> {
        for (row, point) in batch.points.iter_rows().enumerate() {
            let violation = batch.violations[row];
            let objective = batch.objectives.row(row)[0];
            // Feasibility comes first, and the objective only breaks a tie.
            if (violation, objective) < (self.best.violation, self.best.objective) {
                self.best = Candidate { point: point.to_vec(), violation, objective };
            }
        }
        Ok(())
    }

    fn best(&self) -> Result<Evaluated> {
        let best = &self.best;
        Ok(Evaluated {
            points: Matrix::new(1, best.point.len(), best.point.clone()),
            objectives: Matrix::new(1, 1, vec![best.objective]),
            violations: vec![best.violation],
        })
    }
}
