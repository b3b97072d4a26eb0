//! A plain learner, one that nests others, and an optimizer for one objective.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, Random, RngExt};

use crate::operators::Fault;

/// Predicts the target of the nearest row.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Nearest {
    fault: Option<Fault>,
}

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
        self.fault.map_or(Ok(()), Fault::commit)?;
        Ok(Remembered { x: samples.x.clone(), y: samples.y.to_vec() })
    }
}

impl Regression for Remembered {
    const VERSION: u32 = 1;

    fn predict(&self, x: &Matrix, _: Host) -> Result<Vec<f64>> {
        let nearest = |row: &[f64]| {
            let distance = |known: &[f64]| known.iter().zip(row).map(|(a, b)| (a - b).abs()).sum::<f64>();
            self.x
                .iter_rows()
                .map(distance)
                .zip(&self.y)
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .map_or(0.0, |(_, y)| *y)
        };
        Ok(x.iter_rows().map(nearest).collect())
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
            means.iter_mut().zip(predicted.values()).for_each(|(mean, y)| *mean += y / self.0.len() as f64);
        }
        Ok(Table::new(rows.rows()).with("mean", means))
    }
}

/// Tries points round the best one so far.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Darts {}

pub struct Throwing {
    random: Random,
    left: usize,
    /// The violation, the objective and the point.
    best: (f64, f64, Vec<f64>),
}

const ROUNDS: usize = 40;

impl Optimizer for Darts {
    const NAME: &str = "optimize.darts";
    const EXAMPLE: &str = "uses: optimize.darts";
    type Search = Throwing;

    fn start(&self, space: Space, task: &Task) -> Result<Throwing> {
        let start = space.start.iter_rows().next().map_or(vec![0.5; space.dimensions], <[f64]>::to_vec);
        Ok(Throwing { random: random::seeded(task.seed), left: ROUNDS, best: (f64::MAX, f64::MAX, start) })
    }
}

impl Search for Throwing {
    fn outline(&self) -> Outline {
        Outline { batches: ROUNDS, several_objectives: false }
    }

    fn ask(&mut self) -> Result<Option<Matrix>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        let (centre, spread) = (&self.best.2, 0.5 * 0.85f64.powi((ROUNDS - self.left) as i32));
        self.left = left;
        let throw = |_, i: usize| (centre[i] + self.random.random_range(-spread..spread)).clamp(0.0, 1.0);
        Ok(Some(Matrix::from_fn(20, centre.len(), throw)))
    }

    fn tell(&mut self, batch: Evaluated) -> Result<()> {
        for (row, point) in batch.points.iter_rows().enumerate() {
            let (violation, objective) = (batch.violations[row], batch.objectives.row(row)[0]);
            if (violation, objective) < (self.best.0, self.best.1) {
                self.best = (violation, objective, point.to_vec());
            }
        }
        Ok(())
    }

    fn best(&self) -> Result<Evaluated> {
        let (violation, objective, point) = self.best.clone();
        let (points, objectives) = (Matrix::new(1, point.len(), point), Matrix::new(1, 1, vec![objective]));
        Ok(Evaluated { points, objectives, violations: vec![violation] })
    }
}
