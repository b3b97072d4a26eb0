//! Trying designs on the models: their scores for an optimizer, and the table that reports the best.

use pozzolan_annotations::Front;
use pozzolan_pareto::non_dominated;
use pozzolan_sdk::formula::Miss;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use crate::domain::Domain;
use crate::problem::{Constraint, Problem};
use crate::surrogate::Surrogate;

/// The violation that stands for an undefined number. It is more than any that can be measured.
const UNDEFINED: f64 = 1e6;

/// Something that a design must do to count.
enum Demand<'a> {
    Constraint(&'a Constraint),
    /// Lie inside the data.
    Inside,
    /// Have a number in this column.
    Defined(&'a Column),
}

/// Designs with their results, and by how much each of them misses each demand.
struct Trial<'a> {
    designs: Table,
    objectives: Matrix,
    misses: Vec<(Demand<'a>, Vec<Miss>)>,
}

impl Trial<'_> {
    fn violations(&self) -> Vec<f64> {
        // Against a limit of zero, every miss is all of the larger side. The amount tells them apart.
        let size = |miss: Miss| (miss.relative * (1.0 + miss.amount.ln_1p())).min(UNDEFINED);
        (0..self.designs.rows()).map(|row| self.misses.iter().map(|(_, all)| size(all[row])).sum()).collect()
    }

    /// Says what the design in a row fails, and by how much.
    fn failure(&self, row: usize) -> Error {
        let explain = |(demand, misses): &(Demand, Vec<Miss>)| {
            let amount = Some(misses[row]).filter(|miss| miss.relative > 0.0)?.amount;
            let error = |what: String| Error::new(format!("no design is feasible: {what}"));
            Some(match demand {
                Demand::Constraint(Constraint { text, place, .. }) => {
                    let exact =
                        ["<=", ">=", "!="].iter().fold(text.clone(), |text, sign| text.replace(sign, ""));
                    let error = error(match amount.is_finite() {
                        true => format!("the closest misses `{text}` by {}", names::round(amount)),
                        false => format!("`{text}` is undefined for the closest"),
                    });
                    error.at(place.clone()).help(match exact.contains('=') {
                        true => "a search cannot hit an exact value: give it room, as in `0.99 <= x <= 1.01`",
                        false if amount.is_finite() => "loosen it or another constraint, or widen the ranges",
                        false => "look for a division by zero, or a value that a model does not give",
                    })
                }
                Demand::Inside => error(format!(
                    "the closest lies outside the data, {} beyond `reach`",
                    names::round(amount)
                ))
                .help("test mixes there, or set `extrapolate: true` to trust the models beyond their data"),
                Demand::Defined(column) => error(format!("`{}` is undefined for the closest", column.name)),
            })
        };
        Error { problems: self.misses.iter().filter_map(explain).flat_map(|error| error.problems).collect() }
    }
}

pub struct Judge<'a, M> {
    pub problem: &'a Problem,
    pub domain: &'a Domain,
    pub models: &'a [M],
}

impl<M: Surrogate> Judge<'_, M> {
    pub fn evaluate(&self, points: Matrix) -> Result<Evaluated> {
        let trial = self.trial(&points, false)?;
        Ok(Evaluated { points, violations: trial.violations(), objectives: trial.objectives })
    }

    /// The front among some points, of which there must be one.
    ///
    /// They are judged again on the very numbers that are reported, whose last digits may depend on the
    /// batch.
    pub fn report(&self, points: &Matrix, host: Host) -> Result<Table> {
        let trial = self.trial(points, true)?;
        let violations = trial.violations();
        let feasible: Vec<usize> = (0..points.rows()).filter(|&row| violations[row] == 0.0).collect();
        if feasible.is_empty() {
            return Err(trial.failure(0));
        }
        let objectives: Vec<&[f64]> = feasible.iter().map(|&row| trial.objectives.row(row)).collect();
        let mut rows: Vec<usize> = non_dominated(&objectives).into_iter().map(|i| feasible[i]).collect();
        if self.problem.objectives[0].maximize {
            rows.reverse();
        }
        let front = trial.designs.take(&rows)?;

        let distances = front.numbers(&self.problem.scope.distance.name).unwrap_or_default();
        let outside = distances.iter().filter(|&&distance| distance > 1.0).count();
        if outside > 0 {
            let designs = names::count(rows.len(), "design");
            host.warn(format!(
                "the models extrapolate for {outside} of {designs}: test those before trusting them"
            ));
        }
        Ok(front.annotated(Front::KEY, &self.problem.annotation()))
    }

    /// The designs with what the models say of them: everything, or only as much as the problem depends on.
    fn predict(&self, points: &Matrix, everything: bool) -> Result<Table> {
        let Problem { scope, extrapolate, .. } = self.problem;
        let inputs = self.domain.designs(points);
        let mut columns: Vec<_> = inputs.columns().map(|(column, array)| (column, array.clone())).collect();
        let mut distances: Option<Vec<f64>> = None;
        let reads_distance = self.problem.reads(&scope.distance);
        for (model, results) in self.models.iter().zip(&scope.results) {
            let extras = &results[model.signature().outputs.len()..];
            let predicted =
                model.predict(&inputs, everything || extras.iter().any(|c| self.problem.reads(c)))?;
            columns.extend(results.iter().cloned().zip(predicted.batch().columns().iter().cloned()));
            if (everything || reads_distance || !extrapolate)
                && let Some(own) = model.distance(&inputs)?
            {
                let furthest = distances.get_or_insert_with(|| vec![0.0; points.rows()]);
                for (furthest, own) in furthest.iter_mut().zip(own) {
                    *furthest = if own.is_nan() { f64::INFINITY } else { own.max(*furthest) };
                }
            }
        }
        let designs = Table::from_columns(points.rows(), columns);
        match distances {
            Some(distances) => Ok(designs.with(&scope.distance, distances)),
            None if reads_distance => {
                bail!("there is no `{}`: no model was fitted on data", scope.distance.name)
            }
            None => Ok(designs),
        }
    }

    fn trial(&self, points: &Matrix, everything: bool) -> Result<Trial<'_>> {
        let Problem { scope, objectives, constraints, extrapolate, reach, .. } = self.problem;
        let mut designs = self.predict(points, everything)?;
        let mut misses = Vec::new();
        for constraint in constraints {
            misses.push((Demand::Constraint(constraint), constraint.condition.misses(&designs)?));
        }
        let by = |amount: f64| Miss { amount, relative: amount };
        if !extrapolate && designs.columns().any(|(column, _)| column.name == scope.distance.name) {
            let beyond = |distance: f64| {
                by(if distance.is_nan() { f64::INFINITY } else { (distance - reach).max(0.0) })
            };
            misses.push((
                Demand::Inside,
                designs.numbers(&scope.distance.name)?.into_iter().map(beyond).collect(),
            ));
        }

        for objective in objectives {
            if let Some(formula) = &objective.formula {
                let values = formula.numbers(&designs)?;
                designs = designs.with(&objective.column, values);
            }
        }
        let outputs =
            self.models.iter().zip(&scope.results).flat_map(|(m, all)| &all[..m.signature().outputs.len()]);
        let mut required: Vec<&Column> = outputs.collect();
        required.retain(|output| objectives.iter().all(|objective| objective.column.name != output.name));
        for column in required.into_iter().chain(objectives.iter().map(|objective| &objective.column)) {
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
        Ok(Trial { objectives: Matrix::from_fn(points.rows(), objectives.len(), score), designs, misses })
    }
}
