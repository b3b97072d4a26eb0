//! Optimizers: driving one from any plugin, and implementing one.
//!
//! An optimizer minimises over the unit cube. What the coordinates mean is the caller's business.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::host::Object;
use crate::protocol::OpenRequest;
use crate::{Error, Host, Matrix, Plan, Port, Recipe, Result, Settings, Task, bail};

/// An optimizer that hands out this many times the batches that it announced is taken never to stop.
const OVERRUN: usize = 10;

/// The problem, as far as an optimizer needs to know it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Space {
    pub dimensions: usize,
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
    /// Finite, and lower is better.
    pub objectives: Matrix,
    /// Finite. Zero where a point meets every constraint, and greater the further it is from that.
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

pub trait Optimizer: Settings {
    const NAME: &str;
    const INPUTS: &[Port] = &[];
    const EXAMPLE: &str;
    const CITATIONS: &[&str] = &[];
    /// See [`Description::phrase`](crate::description::Description::phrase).
    const PHRASE: &str = "";
    type Search: Search;

    /// Notes the problems in the settings that their schema cannot express.
    fn plan(&self, _plan: &mut Plan) {}

    fn start(&self, space: Space, task: &Task) -> Result<Self::Search>;
}

/// The state of one search. Each `ask` is followed by one `tell`.
pub trait Search: Send + 'static {
    fn outline(&self) -> Outline;

    /// The next batch of points, or `None` when the budget is spent.
    fn ask(&mut self) -> Result<Option<Matrix>>;

    fn tell(&mut self, batch: Evaluated) -> Result<()>;

    /// The best points so far: those that no other beats, or the least infeasible.
    fn best(&self) -> Result<Evaluated>;

    /// Runs the search to its end, and returns the number of batches. `evaluate` also gets each one's, from 1.
    fn run(
        &mut self,
        dimensions: usize,
        mut evaluate: impl FnMut(Matrix, usize) -> Result<Evaluated>,
    ) -> Result<usize> {
        let (batches, mut done) = (self.outline().batches.max(1), 0);
        while let Some(points) = self.ask()? {
            check(&points, dimensions)?;
            if done / OVERRUN >= batches {
                bail!("the optimizer does not stop: it announced {batches} batches, and is past {done}");
            }
            done += 1;
            self.tell(evaluate(points, done)?)?;
        }
        if done == 0 {
            bail!("the optimizer proposed nothing");
        }
        Ok(done)
    }
}

fn check(points: &Matrix, dimensions: usize) -> Result<()> {
    if points.rows() == 0 {
        bail!("the optimizer proposed an empty batch");
    }
    if points.columns() != dimensions {
        bail!("the optimizer proposed points with {} coordinates, not {dimensions}", points.columns());
    }
    match points.values().iter().find(|x| !(0.0..=1.0).contains(*x)) {
        Some(x) => bail!("the optimizer proposed the coordinate {x}, which is not between 0 and 1"),
        None => Ok(()),
    }
}

/// A search by an optimizer from any plugin.
pub struct Searching {
    object: Object,
    outline: Outline,
}

impl Recipe {
    /// Starts this optimizer, whichever plugin it comes from.
    pub fn start(&self, space: Space, seed: u64, host: Host) -> Result<Searching> {
        let (object, outline) = host.open(&OpenRequest::Search { optimizer: self.clone(), space, seed })?;
        Ok(Searching { object, outline })
    }
}

impl Searching {
    fn call<T: DeserializeOwned>(&self, method: &str, request: &impl Serialize) -> Result<T> {
        self.object
            .call(method, request)?
            .ok_or_else(|| Error::new(format!("the optimizer lacks `{method}`")))
    }
}

impl Search for Searching {
    fn outline(&self) -> Outline {
        self.outline
    }

    fn ask(&mut self) -> Result<Option<Matrix>> {
        self.call("ask", &())
    }

    fn tell(&mut self, batch: Evaluated) -> Result<()> {
        self.call("tell", &batch)
    }

    fn best(&self) -> Result<Evaluated> {
        self.call("best", &())
    }
}
