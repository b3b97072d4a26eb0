//! This holds predicted designs against the objectives and the constraints.
//!
//! Each design gets a *violation*, which is zero if it is feasible, and grows the further it is from that. A
//! design with a missing number is never feasible, so that it cannot win for lack of a prediction.

use pozzolan_sdk::formula::Miss;
use pozzolan_sdk::names;
use pozzolan_sdk::pareto::non_dominated;
use pozzolan_sdk::prelude::*;

use crate::castable::Rule;
use crate::problem::{Constraint, Goals};

/// A missing number adds this to the violation. It is more than any miss that can be measured.
const VIOLATION_OF_UNDEFINED: f64 = 1e6;

/// A design must meet every requirement to be feasible.
pub enum Requirement<'a> {
    Constraint(&'a Constraint),
    /// The design must be a mix that can be cast.
    Castable(&'a Rule),
    /// The design must lie near enough to the models' data.
    WithinReach,
    /// The design must have a number in this column.
    Defined(&'a Column),
}

impl Requirement<'_> {
    pub fn is_equation(&self) -> bool {
        matches!(self, Self::Constraint(constraint) if constraint.condition.is_equation())
    }

    /// A mix that has been cast needs no rule to show that it can be, and meets no equation exactly.
    pub fn is_waived_for_tests(&self) -> bool {
        self.is_equation() || matches!(self, Self::Castable(_))
    }

    pub fn asks_for_a_number(&self) -> bool {
        matches!(self, Self::Defined(_))
    }

    /// Returns the error for a search whose closest design misses this by `amount`.
    fn error(&self, amount: f64) -> Error {
        let infeasible = |why: String| Error::new(format!("no design is feasible: {why}"));
        match self {
            Self::Constraint(Constraint { text, place, .. }) if amount.is_finite() => {
                infeasible(format!("the closest misses `{text}` by {}", names::round(amount)))
                    .help("loosen it or another constraint, or widen the ranges")
                    .at(place.clone())
            }
            Self::Constraint(Constraint { text, place, .. }) => {
                let help = "a model may not give it, as one of too few groups has no interval, or it divides \
                            by zero";
                infeasible(format!("`{text}` is undefined for the closest")).help(help).at(place.clone())
            }
            Self::Castable(rule) => {
                infeasible(format!("the designs must {}, and the closest does not", rule.in_words()))
                    .help("widen the ranges, loosen a constraint, or set `castable: false`")
            }
            Self::WithinReach => {
                let help = "test mixes there, raise `reach`, or let a search `extrapolate` beyond the \
                            models' data";
                let excess = names::round(amount);
                infeasible(format!("the closest lies outside the data, {excess} beyond `reach`")).help(help)
            }
            Self::Defined(column) => infeasible(format!("`{}` is undefined for the closest", column.name)),
        }
    }
}

/// No design may have more than `reach` in the column of its distance from the data.
pub struct DistanceLimit<'a> {
    pub column: &'a Column,
    pub reach: f64,
}

/// A requirement, and by how much each design misses it.
struct Misses<'a> {
    requirement: Requirement<'a>,
    of_designs: Vec<Miss>,
}

pub struct Evaluation<'a> {
    /// The table has the designs' inputs, the models' results, and the objectives that are formulas.
    pub designs: Table,
    /// There is a row for each design. Objectives to maximise are negated, so lower is always better.
    pub objectives: Matrix,
    misses: Vec<Misses<'a>>,
}

impl<'a> Evaluation<'a> {
    /// Evaluates designs that already have the models' results. A feasible one has a number for each
    /// objective, and for each of the `outputs` even if no goal reads it.
    pub fn new(
        goals: &'a Goals,
        mut designs: Table,
        outputs: &[&'a Column],
        limit: Option<DistanceLimit>,
    ) -> Result<Self> {
        let mut misses = Vec::new();
        for constraint in &goals.constraints {
            let of_designs = constraint.condition.misses(&designs, goals.equation_tolerance)?;
            misses.push(Misses { requirement: Requirement::Constraint(constraint), of_designs });
        }
        // Where no model has data, the designs have no distance to limit.
        if let Some(limit) = limit
            && designs.batch().column_by_name(&limit.column.name).is_some()
        {
            misses.push(misses_of_reach(&designs, &limit)?);
        }

        for objective in &goals.objectives {
            if let Some(formula) = &objective.formula {
                let values = formula.numbers(&designs)?;
                designs = designs.with(&objective.column, values);
            }
        }
        for output in outputs.iter().filter(|output| !goals.has_objective(&output.name)) {
            misses.push(missing_numbers(&designs, output)?);
        }
        for objective in &goals.objectives {
            misses.push(missing_numbers(&designs, &objective.column)?);
        }

        let objectives = objectives_to_minimize(goals, &designs)?;
        Ok(Self { designs, objectives, misses })
    }

    /// Holds the designs to the rules of a castable mix too.
    pub fn under(mut self, rules: &'a [Rule]) -> Result<Self> {
        for rule in rules {
            let miss_of = |departure: f64| {
                // The logarithm keeps a rule with a narrow tolerance from drowning the constraints.
                let excess = if departure.is_nan() { f64::INFINITY } else { departure.abs().ln().max(0.0) };
                Miss { amount: excess, relative: excess }
            };
            let of_designs = rule.departures(&self.designs)?.into_iter().map(miss_of).collect();
            self.misses.push(Misses { requirement: Requirement::Castable(rule), of_designs });
        }
        Ok(self)
    }

    pub fn violations(&self) -> Vec<f64> {
        self.violations_of(|_| true)
    }

    /// Returns each design's violation of only those requirements that `counts` accepts.
    pub fn violations_of(&self, counts: impl Fn(&Requirement) -> bool) -> Vec<f64> {
        let mut violations = vec![0.0; self.designs.rows()];
        for misses in self.misses.iter().filter(|misses| counts(&misses.requirement)) {
            for (violation, miss) in violations.iter_mut().zip(&misses.of_designs) {
                if miss.relative > 0.0 {
                    // Against a limit of zero, every relative miss is 1. The amount tells such misses apart.
                    *violation += (miss.relative * (1.0 + miss.amount.ln_1p())).min(VIOLATION_OF_UNDEFINED);
                }
            }
        }
        violations
    }

    /// Returns the objectives of the designs in these rows.
    pub fn objectives_of(&self, rows: &[usize]) -> Vec<&[f64]> {
        rows.iter().map(|&row| self.objectives.row(row)).collect()
    }

    /// Returns those of the `rows` that no other of them beats in all objectives, the best in the first
    /// objective first.
    pub fn front_among(&self, rows: &[usize]) -> Vec<usize> {
        non_dominated(&self.objectives_of(rows)).into_iter().map(|i| rows[i]).collect()
    }

    /// Returns the error that no design is feasible. It says what the closest one, in `row`, misses.
    pub fn explain_failure(&self, row: usize) -> Error {
        let mut problems = Vec::new();
        for misses in &self.misses {
            let miss = misses.of_designs[row];
            if miss.relative > 0.0 {
                problems.extend(misses.requirement.error(miss.amount).problems);
            }
        }
        Error { problems }
    }
}

pub fn feasible_rows(violations: &[f64]) -> Vec<usize> {
    (0..violations.len()).filter(|&row| violations[row] == 0.0).collect()
}

fn misses_of_reach<'a>(designs: &Table, limit: &DistanceLimit) -> Result<Misses<'a>> {
    let miss_of = |distance: f64| {
        let excess = if distance.is_nan() { f64::INFINITY } else { (distance - limit.reach).max(0.0) };
        Miss { amount: excess, relative: excess }
    };
    let of_designs = designs.numbers(&limit.column.name)?.into_iter().map(miss_of).collect();
    Ok(Misses { requirement: Requirement::WithinReach, of_designs })
}

fn missing_numbers<'a>(designs: &Table, column: &'a Column) -> Result<Misses<'a>> {
    let undefined = Miss { amount: f64::INFINITY, relative: f64::INFINITY };
    let miss_of = |value: f64| if value.is_finite() { Miss::default() } else { undefined };
    let of_designs = designs.numbers(&column.name)?.into_iter().map(miss_of).collect();
    Ok(Misses { requirement: Requirement::Defined(column), of_designs })
}

/// An optimizer must be told a number for every objective, so a missing one becomes zero. The design's
/// violation keeps that zero from ever mattering.
fn objectives_to_minimize(goals: &Goals, designs: &Table) -> Result<Matrix> {
    let mut columns = Vec::new();
    for objective in &goals.objectives {
        columns.push(designs.numbers(objective.name())?);
    }
    Ok(Matrix::from_fn(designs.rows(), columns.len(), |row, i| {
        let value = columns[i][row];
        if value.is_finite() { goals.objectives[i].oriented(value) } else { 0.0 }
    }))
}
