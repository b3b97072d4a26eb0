//! Ends the trial of an optimizer: lets it search, and checks that it keeps to the unit cube and stops.

use pozzolan_sdk::description::Role;
use pozzolan_sdk::{Evaluated, Matrix, Result, Search, Space};

use crate::example_result;
use crate::trial::Trial;

impl Trial {
    /// Lets an [`Optimizer`](pozzolan_sdk::Optimizer) minimise a function over the unit cube, and returns its
    /// best points.
    ///
    /// It must propose only points within the cube, and stop not long after it has said that it would.
    pub fn search(&self, dimensions: usize, objective: impl Fn(&[f64]) -> f64) -> Result<Evaluated> {
        self.require_role(Role::Optimizer, "an optimizer")?;
        let checked = self.check_without_running()?;
        let optimizer = checked.node.recipe(checked.plan.settings.clone())?;
        let best = checked.run_twice(|host| {
            let space = Space { dimensions, objectives: 1, ..Space::default() };
            let mut search = optimizer.start(space, self.seed, host.as_host())?;
            search.run(dimensions, |points, _| {
                let objectives = Matrix::new(points.rows(), 1, points.iter_rows().map(&objective).collect());
                Ok(Evaluated { violations: vec![0.0; points.rows()], objectives, points })
            })?;
            search.best()
        })?;
        self.check_example_result(&example_result::of_search(&best))?;
        Ok(best)
    }
}
