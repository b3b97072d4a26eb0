//! This chooses a batch of mixes greedily, one at a time.
//!
//! The pending mixes and those that have been chosen already are *taken*: their results will be known by the
//! time that the next mix's is. So each mix is valued only by what it adds to them, which spreads the batch.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random;

use super::acquisition::{Acquisition, AcquisitionValue};
use super::baseline::Baseline;
use super::pool::{Pool, Suggestion};
use crate::evaluation::Evaluator;
use crate::models::Surrogate;
use crate::space::DesignSpace;

/// Every pending mix is drawn jointly with every design that is weighed, so more would take too long.
const MOST_PENDING: usize = 200;

pub struct Batch {
    /// The table has the inputs of each mix, in the order of choice.
    pub designs: Table,
    pub values: Vec<AcquisitionValue>,
    /// These are the inputs of the tested mixes that they compete with.
    pub tested: Table,
}

/// Chooses `size` mixes, or as many as are new and feasible. It fails if there is not even one.
pub fn choose<M: Surrogate>(
    size: usize,
    pool: &dyn Pool<M>,
    evaluator: &Evaluator<M>,
    space: &DesignSpace,
    task: &Task,
) -> Result<Batch> {
    let sample = pool.sample();
    let stacked = |designs: &[Table]| Table::concat(sample.batch().schema_ref(), designs);
    let tested = stacked(&tested_designs(pool, space)?)?;
    let baseline = Baseline::new(evaluator, &tested, &sample)?;
    if baseline.front.rows() == 0 {
        let note =
            "no tested mix is known to meet the constraints, so any that does counts as an improvement";
        task.host.note(note);
    }

    let mut taken = Vec::new();
    if let Some(pending) = pending_designs(pool, space, task)? {
        taken.push(pending);
    }
    let first_chosen = taken.len();
    let mut values = Vec::new();
    for i in 0..size {
        task.host.progress(i, size, "mixes")?;
        let taken_designs = stacked(&taken)?;
        let seed = random::branch(task.seed, i as u64);
        let acquisition = Acquisition::new(evaluator, &baseline, &taken_designs, seed)?;
        match pool.best(&acquisition, &taken_designs, seed)? {
            Some(Suggestion { design, value }) if value.violation == 0.0 => {
                taken.push(design);
                values.push(value);
            }
            Some(closest) if i == 0 => return Err(evaluator.explain_failure(&closest.design)?),
            None if i == 0 => bail!("every mix has been tested, or is pending"),
            _ => break,
        }
    }
    Ok(Batch { designs: stacked(&taken[first_chosen..])?, values, tested })
}

/// Returns, for each model with data, the tested mixes that the pool could have suggested.
fn tested_designs<M>(pool: &dyn Pool<M>, space: &DesignSpace) -> Result<Vec<Table>> {
    let mut tested = Vec::new();
    for mixes in &space.comparable_tests {
        // A model whose data lack a variable cannot say which designs were tested.
        if let Ok(designs) = pool.as_designs(mixes) {
            tested.push(designs.take(&pool.rows_within(mixes)?)?);
        }
    }
    Ok(tested)
}

/// Returns the mixes on the port `pending` that agree with the fixed inputs, if that port has any rows.
fn pending_designs<M>(pool: &dyn Pool<M>, space: &DesignSpace, task: &Task) -> Result<Option<Table>> {
    let Some(mixes) = task.optional::<Table>("pending")? else { return Ok(None) };
    if mixes.rows() == 0 {
        return Ok(None);
    }
    if mixes.rows() > MOST_PENDING {
        bail!("at most {MOST_PENDING} mixes may be pending, not {}", mixes.rows());
    }
    match space.matching_fixed_inputs(&mixes).and_then(|mixes| pool.as_designs(&mixes)) {
        Ok(designs) => Ok(Some(designs)),
        Err(error) => Err(error.context("`pending`")),
    }
}
