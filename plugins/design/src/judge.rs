//! Asks the models about designs, in each case.

use pozzolan_sdk::prelude::*;

use crate::domain::Domain;
use crate::equations;
use crate::problem::Problem;
use crate::surrogate::Surrogate;
use crate::trial::Trial;

/// As a share of a range, from its low end.
const TRACE: f64 = 1e-6;

pub struct Judge<'a, M> {
    pub problem: &'a Problem,
    pub models: &'a [M],
    /// The greatest distance from the data that a design may have, if there is one.
    pub reach: Option<f64>,
}

impl<'a, M: Surrogate> Judge<'a, M> {
    /// The designs with the results of the models that have any of the `wanted` columns.
    pub fn predict(&self, inputs: &Table, wanted: impl Fn(&Column) -> bool) -> Result<Table> {
        let scope = &self.problem.scope;
        let mut columns: Vec<_> = inputs.columns().map(|(column, array)| (column, array.clone())).collect();
        let mut distances: Option<Vec<f64>> = None;
        for own in &scope.uses {
            let (model, rows) = (&self.models[own.model], self.problem.in_case(inputs, own.case));
            if own.columns.iter().any(&wanted) {
                let predicted = model.predict(&rows, own.columns[own.outputs..].iter().any(&wanted))?;
                columns.extend(own.columns.iter().cloned().zip(predicted.batch().columns().iter().cloned()));
            }
            if wanted(&scope.distance)
                && let Some(own) = model.distance(&rows)?
            {
                let furthest = distances.get_or_insert_with(|| vec![0.0; inputs.rows()]);
                for (furthest, own) in furthest.iter_mut().zip(own) {
                    *furthest = if own.is_nan() { f64::INFINITY } else { own.max(*furthest) };
                }
            }
        }
        for (model, column) in scope.derived.iter().filter(|(_, column)| wanted(column)) {
            let cases = scope.uses.iter().filter(|own| own.model == *model);
            let values = cases.map(|own| {
                Ok(self.models[*model]
                    .features(&self.problem.in_case(inputs, own.case))?
                    .array(&column.name)?
                    .clone())
            });
            let mut values = values.collect::<Result<Vec<_>>>()?;
            values.dedup();
            if values.len() > 1 {
                bail!("`{}` differs between the cases, so a formula cannot use it", column.name);
            }
            columns.extend(values.pop().map(|values| (column.clone(), values)));
        }
        let designs = Table::from_columns(inputs.rows(), columns);
        match distances {
            Some(distances) => Ok(designs.with(&scope.distance, distances)),
            None if wanted(&scope.distance) && self.problem.goals.reads(&scope.distance) => {
                bail!("there is no `{}`: no model was fitted on data", scope.distance.name)
            }
            None => Ok(designs),
        }
    }

    /// With everything that the models say of the designs, or only as much as the problem depends on.
    pub fn trial(&self, inputs: &Table, everything: bool) -> Result<Trial<'a>> {
        let Problem { scope, goals, .. } = self.problem;
        let outputs: Vec<&Column> = scope.uses.iter().flat_map(|own| &own.columns[..own.outputs]).collect();
        let is_needed = |column: &Column| {
            outputs.contains(&column) || (self.reach.is_some() && *column == scope.distance)
        };
        let designs =
            self.predict(inputs, |column| everything || is_needed(column) || goals.reads(column))?;
        goals.judge(designs, &outputs, self.reach.map(|reach| (&scope.distance, reach)))
    }

    /// Takes a trace of an ingredient as none, and moves points onto the constraints that are equations, as far as the
    /// ranges allow.
    pub fn repair(&self, points: &mut Matrix, domain: &Domain) -> Result<()> {
        for row in 0..points.rows() {
            points.row_mut(row).iter_mut().for_each(|x| *x = if *x < TRACE { 0.0 } else { *x });
        }
        let all = self.problem.goals.constraints.iter().map(|constraint| &constraint.condition);
        let equations: Vec<_> = all.filter(|condition| condition.bound.is_equation()).collect();
        if equations.is_empty() {
            return Ok(());
        }
        let free: Vec<usize> =
            domain.steps().into_iter().enumerate().filter(|(_, steps)| *steps == 0).map(|(i, _)| i).collect();
        equations::repair(points, &free, |points| {
            let designs = self
                .predict(&domain.designs(points), |column| equations.iter().any(|own| own.reads(column)))?;
            equations.iter().map(|equation| equation.sides(&designs)).collect()
        })
    }
}
