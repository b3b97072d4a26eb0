//! No optimizer hits an equation or a round amount by chance. So each of its points is *repaired* before it
//! is evaluated: it is moved onto the equations, and to values that its variables may have.
//!
//! The equations are the user's own, and those among the rules of a castable mix. This file settles those
//! rules too, since one that repeats another equation would only get in its way.

use pozzolan_numerics::dot;
use pozzolan_numerics::least_squares::Span;
use pozzolan_sdk::prelude::*;

use super::evaluator::Evaluator;
use super::repair::{self, Sides};
use super::steps;
use crate::castable::{Rule, Volume};
use crate::models::Surrogate;
use crate::problem::{Expression, Problem, WEIGHING_TOLERANCE};
use crate::space::{DesignSpace, Levels};

/// A coordinate below this is put at the low end of its range, so that rounding leaves no trace of an
/// ingredient.
const TRACE: f64 = 1e-6;
/// A relation repeats the equations before it if they leave less than this share of its slopes. That of the
/// tested mixes' volume, and the inventory's, are so alike. The share was chosen by trial.
const LEAST_NEWNESS: f64 = 0.1;

impl<'a, M: Surrogate> Evaluator<'a, M> {
    /// Makes an evaluator for the designs of a space, and tells the user which rules those keep.
    pub fn for_ranges(
        problem: &'a Problem,
        models: &'a [M],
        reach: Option<f64>,
        space: &DesignSpace,
        host: Host,
    ) -> Result<Self> {
        let mut evaluator = Self { problem, models, reach, rules: Vec::new() };
        if !problem.is_castable {
            return Ok(evaluator);
        }
        evaluator.rules.extend(Rule::for_volume(problem, models, host)?);
        let knows_volume = evaluator.rules.iter().any(Rule::is_equation) || Volume::is_constrained(problem);
        for tested in &space.tested.tables {
            for rule in Rule::all_from_tests(tested, problem, space.extrapolation)? {
                let is_known = evaluator.rules.iter().any(|known| known.in_words() == rule.in_words());
                let is_superseded =
                    knows_volume && matches!(&rule, Rule::InStep(relation) if relation.is_of_volume());
                if !is_known && !is_superseded {
                    evaluator.rules.push(rule);
                }
            }
        }
        evaluator.drop_repeated_relations(space)?;
        evaluator.tell_of_rules(host);
        Ok(evaluator)
    }

    fn drop_repeated_relations(&mut self, space: &DesignSpace) -> Result<()> {
        let centre = Matrix::from_fn(1, space.dimensions(), |_, _| 0.5);
        let sides_at = |points: &Matrix| self.sides_at(points, space);
        let equations =
            repair::linearise(&centre, &[0], &sides_at(&centre)?, &space.levels, &sides_at)?.remove(0);
        let mut span = Span::default();
        let mut repeated = Vec::new();
        for equation in equations {
            if span.fit(&equation.slopes).residual_length()
                > LEAST_NEWNESS * dot(&equation.slopes, &equation.slopes).sqrt()
            {
                span.add(&equation.slopes);
            } else {
                repeated.push(equation.position);
            }
        }
        let mut position = self.users_equations().count();
        self.rules.retain(|rule| {
            let is_repeated = matches!(rule, Rule::InStep(_)) && repeated.contains(&position);
            position += usize::from(rule.is_equation());
            !is_repeated
        });
        Ok(())
    }

    fn tell_of_rules(&self, host: Host) {
        let (relations, others): (Vec<&Rule>, Vec<&Rule>) =
            self.rules.iter().partition(|rule| matches!(rule, Rule::InStep(_)));
        let kept =
            others.iter().map(|rule| rule.in_words()).chain(["have amounts that can be weighed".into()]);
        let kept: Vec<String> = kept.collect();
        for rule in &kept {
            host.note(format!("the designs {rule}"));
        }
        host.method(format!("The mixes of {{node}} {}.", kept.join(". They ")));
        for relation in relations {
            host.warn(format!("the designs {}: no model can tell their effects apart", relation.in_words()));
        }
    }

    fn users_equations(&self) -> impl Iterator<Item = &'a Expression> {
        let conditions = self.problem.goals.constraints.iter().map(|constraint| &constraint.condition);
        conditions.filter(|condition| condition.is_equation())
    }

    /// Returns the sides of each equation, the user's first. Those of a rule agree just when it is kept.
    fn sides_at(&self, points: &Matrix, space: &DesignSpace) -> Result<Vec<Sides>> {
        let rules = || self.rules.iter().filter(|rule| rule.is_equation());
        let is_read = |column: &Column| {
            self.users_equations().any(|equation| equation.reads(column))
                || rules().any(|rule| rule.reads(column))
        };
        let predicted = self.predict(&space.designs_between_steps(points), is_read)?;
        let mut sides: Vec<Sides> =
            self.users_equations().map(|equation| equation.sides(&predicted)).collect::<Result<_>>()?;
        for rule in rules() {
            let departures = rule.departures(&predicted)?.into_iter();
            sides.push(departures.map(|departure| [1.0 + WEIGHING_TOLERANCE * departure, 1.0]).collect());
        }
        Ok(sides)
    }

    /// Prepares an optimizer's points for evaluation, as far as the ranges allow.
    pub fn repair(&self, points: &mut Matrix, space: &DesignSpace) -> Result<()> {
        for row in 0..points.rows() {
            for coordinate in points.row_mut(row) {
                *coordinate = if *coordinate < TRACE { 0.0 } else { *coordinate };
            }
        }
        let has_equations =
            self.users_equations().next().is_some() || self.rules.iter().any(Rule::is_equation);
        if !has_equations && !self.problem.is_castable {
            return Ok(());
        }
        let (continuous, stepped): (Vec<Levels>, Vec<Levels>) =
            space.levels.iter().partition(|levels| levels.step == 0.0);
        let sides_at = |points: &Matrix| self.sides_at(points, space);
        // A continuous variable can meet an equation exactly. So whole numbers are moved only where there is
        // none, or where they are the amounts of a mix.
        if !stepped.is_empty() && (self.problem.is_castable || continuous.is_empty()) {
            round(points, &stepped);
            if has_equations {
                repair::move_onto_equations(points, &space.levels, sides_at)?;
                round(points, &stepped);
                steps::step_onto_equations(points, &stepped, sides_at)?;
            }
        }
        if has_equations && !continuous.is_empty() {
            repair::move_onto_equations(points, &continuous, sides_at)?;
        }
        Ok(())
    }
}

fn round(points: &mut Matrix, stepped: &[Levels]) {
    for row in 0..points.rows() {
        let point = points.row_mut(row);
        for levels in stepped {
            point[levels.position] = levels.nearest(point[levels.position]);
        }
    }
}
