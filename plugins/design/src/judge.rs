//! Asks the models about designs, in each case.

use pozzolan_sdk::prelude::*;

use crate::domain::Domain;
use crate::problem::Problem;
use crate::scope::{Use, is_remark};
use crate::surrogate::Surrogate;
use crate::trial::Trial;
use crate::{dataless, equations};

/// As a share of a range, from its low end.
const TRACE: f64 = 1e-6;

pub struct Judge<'a, M> {
    pub problem: &'a Problem,
    pub models: &'a [M],
    /// The greatest distance from the data that a design may have, if there is one.
    pub reach: Option<f64>,
}

impl<'a, M: Surrogate> Judge<'a, M> {
    /// What a model is asked about: the designs in its case, with the outputs of the models that feed it.
    pub fn rows_for(&self, usage: &Use, inputs: &Table) -> Result<Table> {
        let scope = &self.problem.scope;
        let mut rows = self.problem.in_case(inputs, usage.case);
        for giver in scope.uses.iter().filter(|giver| giver.case.is_none() || giver.case == usage.case) {
            let links = scope
                .chain
                .links
                .iter()
                .filter(|link| link.giver == giver.model && link.taker == usage.model);
            let links: Vec<_> = links.collect();
            if links.is_empty() {
                continue;
            }
            let outputs = self.models[giver.model].predict(&self.rows_for(giver, inputs)?, false)?;
            for link in links {
                rows = rows.with(link.output.renamed(&link.input), outputs.array(&link.output.name)?.clone());
            }
        }
        Ok(rows)
    }

    /// The designs with the results of the models that have any of the `wanted` columns.
    pub fn predict(&self, inputs: &Table, wanted: impl Fn(&Column) -> bool) -> Result<Table> {
        let scope = &self.problem.scope;
        let mut columns: Vec<_> = inputs.columns().map(|(column, array)| (column, array.clone())).collect();
        let mut distances: Option<Vec<f64>> = None;
        for usage in &scope.uses {
            let model = &self.models[usage.model];
            let rows = self.rows_for(usage, inputs)?;
            if usage.columns.iter().any(&wanted) {
                let predicted = model.predict(&rows, usage.columns[usage.outputs..].iter().any(&wanted))?;
                let signature = model.signature();
                let results =
                    signature.outputs.iter().chain(&signature.extras).zip(predicted.batch().columns());
                let arrays = results.filter(|(column, _)| !is_remark(column)).map(|(_, array)| array.clone());
                columns.extend(usage.columns.iter().cloned().zip(arrays));
            }
            if wanted(&scope.distance)
                && let Some(from_its_data) = model.distance(&rows)?
            {
                let furthest = distances.get_or_insert_with(|| vec![0.0; inputs.rows()]);
                for (furthest, distance) in furthest.iter_mut().zip(from_its_data) {
                    *furthest = if distance.is_nan() { f64::INFINITY } else { distance.max(*furthest) };
                }
            }
        }
        for (model, column) in scope.derived.iter().filter(|(_, column)| wanted(column)) {
            let cases = scope.uses.iter().filter(|usage| usage.model == *model);
            let values = cases.map(|usage| {
                let features = self.models[*model].features(&self.rows_for(usage, inputs)?)?;
                Ok(features.array(&column.name)?.clone())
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
                Err(dataless::no_distance(&scope.distance))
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

    /// Why the first of the designs is not feasible. Where a model gives no number for it, that model's reason is all.
    pub fn failure(&self, inputs: &Table) -> Result<Error> {
        let design = inputs.head(1);
        for usage in &self.problem.scope.uses {
            let model = &self.models[usage.model];
            let Signature { outputs, extras, .. } = model.signature();
            let Some(remark) = extras.iter().find(|extra| is_remark(extra)) else { continue };
            let assessed = model.predict(&self.rows_for(usage, &design)?, true)?;
            for output in outputs {
                if assessed.numbers(&output.name)?.iter().any(|value| value.is_nan())
                    && let Some(Some(reason)) = assessed.texts(&remark.name)?.pop()
                {
                    let name = &output.name;
                    return Ok(Error::new(format!("no design is feasible: the closest has no `{name}`"))
                        .help(reason));
                }
            }
        }
        Ok(self.trial(&design, true)?.failure(0))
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
