//! Designs held against the objectives and the constraints: their scores, and why one fails.

use pozzolan_sdk::formula::Miss;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use crate::problem::{Constraint, Goals};

/// The violation that stands for an undefined number. It is more than any that can be measured.
const UNDEFINED: f64 = 1e6;

/// Something that a design must do to count.
pub enum Demand<'a> {
    Constraint(&'a Constraint),
    /// Lie inside the data.
    Inside,
    /// Have a number in this column.
    Defined(&'a Column),
}

/// Designs with their results, and by how much each of them misses each demand.
pub struct Trial<'a> {
    pub designs: Table,
    /// Lower is better.
    pub objectives: Matrix,
    misses: Vec<(Demand<'a>, Vec<Miss>)>,
}

impl Trial<'_> {
    pub fn violations(&self) -> Vec<f64> {
        self.violations_of(|_| true)
    }

    /// Of only the demands that pass the test.
    pub fn violations_of(&self, test: impl Fn(&Demand) -> bool) -> Vec<f64> {
        // Against a limit of zero, every miss is all of the larger side. The amount tells them apart.
        let size = |miss: Miss| (miss.relative * (1.0 + miss.amount.ln_1p())).min(UNDEFINED);
        let mut sums = vec![0.0; self.designs.rows()];
        for (_, misses) in self.misses.iter().filter(|(demand, _)| test(demand)) {
            sums.iter_mut()
                .zip(misses)
                .filter(|(_, miss)| miss.relative > 0.0)
                .for_each(|(sum, miss)| *sum += size(*miss));
        }
        sums
    }

    /// Says what the design in a row fails, and by how much.
    pub fn failure(&self, row: usize) -> Error {
        let explain = |(demand, misses): &(Demand, Vec<Miss>)| {
            let amount = Some(misses[row]).filter(|miss| miss.relative > 0.0)?.amount;
            let error = |what: String| Error::new(format!("no design is feasible: {what}"));
            Some(match demand {
                Demand::Constraint(Constraint { text, place, .. }) => match amount.is_finite() {
                    true => error(format!("the closest misses `{text}` by {}", names::round(amount)))
                        .help("loosen it or another constraint, or widen the ranges"),
                    false => error(format!("`{text}` is undefined for the closest"))
                        .help("a model may not give it, as one of too few groups has no interval, or it divides by zero"),
                }
                .at(place.clone()),
                Demand::Inside => error(format!(
                    "the closest lies outside the data, {} beyond `reach`",
                    names::round(amount)
                ))
                .help("test mixes there, raise `reach`, or let a search `extrapolate` beyond the models' data"),
                Demand::Defined(column) => error(format!("`{}` is undefined for the closest", column.name)),
            })
        };
        Error { problems: self.misses.iter().filter_map(explain).flat_map(|error| error.problems).collect() }
    }
}

impl Goals {
    /// The objectives and the `required` columns must have numbers. `reach` is the most that a column may hold.
    pub fn judge<'a>(
        &'a self,
        mut designs: Table,
        required: &[&'a Column],
        reach: Option<(&Column, f64)>,
    ) -> Result<Trial<'a>> {
        let Self { objectives, constraints } = self;
        let mut misses = Vec::new();
        for constraint in constraints {
            misses.push((Demand::Constraint(constraint), constraint.condition.misses(&designs)?));
        }
        let by = |amount: f64| Miss { amount, relative: amount };
        if let Some((column, reach)) =
            reach.filter(|(column, _)| designs.batch().column_by_name(&column.name).is_some())
        {
            let distances = designs.numbers(&column.name)?;
            let beyond = |distance: f64| {
                by(if distance.is_nan() { f64::INFINITY } else { (distance - reach).max(0.0) })
            };
            misses.push((Demand::Inside, distances.into_iter().map(beyond).collect()));
        }

        for objective in objectives {
            if let Some(formula) = &objective.formula {
                let values = formula.numbers(&designs)?;
                designs = designs.with(&objective.column, values);
            }
        }
        let others = required.iter().copied().filter(|column| self.names().all(|name| name != column.name));
        for column in others.chain(objectives.iter().map(|objective| &objective.column)) {
            let undefined = |value: f64| by(if value.is_finite() { 0.0 } else { f64::INFINITY });
            misses.push((
                Demand::Defined(column),
                designs.numbers(&column.name)?.into_iter().map(undefined).collect(),
            ));
        }

        let values =
            objectives.iter().map(|o| designs.numbers(&o.column.name)).collect::<Result<Vec<_>>>()?;
        // An optimizer must be told a number. The violation keeps it from ever mattering.
        let score = |row: usize, i: usize| match values[i][row] {
            value if value.is_finite() => objectives[i].oriented(value),
            _ => 0.0,
        };
        Ok(Trial { objectives: Matrix::from_fn(designs.rows(), objectives.len(), score), designs, misses })
    }
}
