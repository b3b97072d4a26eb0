//! A member of a population is a point of the unit cube, with the results that the caller has told of it.
//!
//! Members are compared by their violation of the constraints first. So a feasible one beats any infeasible
//! one, and no penalty needs to be weighed against the objectives.

use std::cmp::Ordering;

use pozzolan_sdk::prelude::*;

use crate::budget::is_in_unit_cube;

#[derive(Clone)]
pub struct Member {
    pub point: Vec<f64>,
    pub objectives: Vec<f64>,
    /// This is zero for a feasible member, and never negative.
    pub violation: f64,
}

impl Member {
    /// Returns a member for each row of a caller's reply, and fails if that does not fit the space.
    pub fn from_batch(batch: &Evaluated, space: &Space) -> Result<Vec<Self>> {
        check_batch(batch, space)?;
        let member = |row: usize| Self {
            point: batch.points.row(row).to_vec(),
            objectives: batch.objectives.row(row).to_vec(),
            // `abs` turns -0 into 0, which a total order would otherwise rank apart.
            violation: batch.violations[row].max(0.0).abs(),
        };
        Ok((0..batch.points.rows()).map(member).collect())
    }

    /// Returns members in the form in which they go back to the caller.
    pub fn to_batch(members: &[&Self], space: &Space) -> Evaluated {
        Evaluated {
            points: Matrix::from_fn(members.len(), space.dimensions, |row, i| members[row].point[i]),
            objectives: Matrix::from_fn(members.len(), space.objectives, |row, i| members[row].objectives[i]),
            violations: members.iter().map(|member| member.violation).collect(),
        }
    }

    /// Compares by the violation, and then by the first objective. The better member is the lesser.
    pub fn order(&self, other: &Self) -> Ordering {
        self.violation.total_cmp(&other.violation).then(self.objectives[0].total_cmp(&other.objectives[0]))
    }

    pub fn beats(&self, other: &Self) -> bool {
        self.order(other).is_lt()
    }
}

fn check_batch(batch: &Evaluated, space: &Space) -> Result<()> {
    let Evaluated { points, objectives, violations } = batch;
    let has_right_columns = points.columns() == space.dimensions && objectives.columns() == space.objectives;
    let has_right_rows = objectives.rows() == points.rows() && violations.len() == points.rows();
    if !has_right_columns || !has_right_rows {
        bail!("the optimizer was told results that do not have the shape of its problem");
    }
    if !is_in_unit_cube(points) {
        bail!("the optimizer was told of a point outside the unit cube");
    }
    if !objectives.values().iter().chain(violations).all(|result| result.is_finite()) {
        bail!("the optimizer was told a result that is not a finite number");
    }
    Ok(())
}
