//! One search, in which the caller asks for points and tells their results until the budget is spent.

use serde::{Deserialize, Serialize};

use crate::{Matrix, Result, bail};

/// An optimizer that hands out this many times the batches that it announced is taken never to stop.
const OVERRUN: usize = 10;

/// The problem, as far as an optimizer needs to know it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Space {
    /// How many coordinates a point has. Each is between 0 and 1.
    pub dimensions: usize,
    /// How many objectives each point gets.
    pub objectives: usize,
    /// Points that are worth starting from, the most useful first. There may be none.
    pub start: Matrix,
    /// For each dimension, into how many equal steps the caller rounds it, or 0. It may be empty.
    #[serde(default)]
    pub steps: Vec<usize>,
    /// How many evaluations suit the problem, for an optimizer to which the user has given no budget.
    #[serde(default)]
    pub evaluations: Option<usize>,
}

/// Points with their results, one in each row.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Evaluated {
    /// The caller may have moved a point that it was given, to repair it.
    pub points: Matrix,
    /// They are finite, and lower is better.
    pub objectives: Matrix,
    /// Each is finite: zero where a point meets every constraint, and greater the further it is from that.
    pub violations: Vec<f64>,
}

/// What a started optimizer says of itself.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Outline {
    /// How many batches it expects to hand out.
    pub batches: usize,
    /// Whether it can minimise several objectives at once.
    pub several_objectives: bool,
}

/// The state of one search. Each `ask` is followed by one `tell`.
pub trait Search: Send + 'static {
    /// How long the search will be, and what it can do.
    fn outline(&self) -> Outline;

    /// The next batch of points, or `None` when the budget is spent.
    fn ask(&mut self) -> Result<Option<Matrix>>;

    /// Takes the results of the batch that was last asked for.
    fn tell(&mut self, batch: Evaluated) -> Result<()>;

    /// The best points so far: those that no other beats, or the least infeasible.
    fn best(&self) -> Result<Evaluated>;

    /// Runs the search to its end, and returns the number of batches.
    ///
    /// `evaluate` gets each batch of points with its number, which counts from 1.
    fn run(
        &mut self,
        dimensions: usize,
        mut evaluate: impl FnMut(Matrix, usize) -> Result<Evaluated>,
    ) -> Result<usize>
    where
        Self: Sized,
    {
        run_to_end(self, dimensions, &mut evaluate)
    }
}

#[inline(never)]
fn run_to_end(
    search: &mut dyn Search,
    dimensions: usize,
    evaluate: &mut dyn FnMut(Matrix, usize) -> Result<Evaluated>,
) -> Result<usize> {
    let announced = search.outline().batches.max(1);
    let mut done = 0;
    while let Some(points) = search.ask()? {
        check_batch(&points, dimensions)?;
        if done / OVERRUN >= announced {
            bail!("the optimizer does not stop: it announced {announced} batches, and is past {done}");
        }
        done += 1;
        search.tell(evaluate(points, done)?)?;
    }
    if done == 0 {
        bail!("the optimizer proposed nothing");
    }
    Ok(done)
}

/// The optimizer may come from any plugin, so the caller relies on nothing that is not checked here.
fn check_batch(points: &Matrix, dimensions: usize) -> Result<()> {
    if points.rows() == 0 {
        bail!("the optimizer proposed an empty batch");
    }
    if points.columns() != dimensions {
        bail!("the optimizer proposed points with {} coordinates, not {dimensions}", points.columns());
    }
    if let Some(outside) = points.values().iter().find(|coordinate| !(0.0..=1.0).contains(*coordinate)) {
        bail!("the optimizer proposed the coordinate {outside}, which is not between 0 and 1");
    }
    Ok(())
}
