//! This puts a problem and its resulting designs into sentences for the report.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{names, statistics};

use crate::comparison;
use crate::models::DATA_EDGE;
use crate::problem::{Goals, Problem};

/// The variables of a single design are spelled out if there are no more than this, which still read as one
/// sentence.
const MOST_LISTED_VARIABLES: usize = 12;

/// Words the objectives and the constraints, as in "the least `co2`, subject to `strength >= 40`".
pub fn describe_goals(goals: &Goals) -> String {
    let mut objectives = Vec::new();
    for objective in &goals.objectives {
        let extreme = if objective.is_maximized { "greatest" } else { "least" };
        objectives.push(format!("the {extreme} `{}`", objective.name()));
    }
    let objectives = names::joined(objectives);
    if goals.constraints.is_empty() {
        return objectives;
    }
    let constraints =
        names::joined(goals.constraints.iter().map(|constraint| format!("`{}`", constraint.text)));
    format!("{objectives}, subject to {constraints}")
}

/// Says what a table of evaluated designs offers, and whether that rests on the data.
pub fn describe_designs(problem: &Problem, designs: &Table) -> Result<String> {
    let mut ranges = Vec::new();
    for objective in &problem.goals.objectives {
        ranges.push(describe_range(&objective.column, designs)?);
    }
    let count = names::count(designs.rows(), "design");
    let mut text = format!("{count}, with a predicted {}", names::joined(ranges));
    if designs.rows() == 1 && problem.variables().count() <= MOST_LISTED_VARIABLES {
        let values = problem.variables().map(|variable| describe_first_value(variable, designs));
        text += &format!(": {}", names::joined(values));
    }

    if designs.rows() == 1 {
        text += &comparison::describe_first(problem, designs)?;
    }
    Ok(match count_further_than(DATA_EDGE, problem, designs) {
        0 => format!("{text}."),
        all if all == designs.rows() => format!("{text}. These predictions are from outside the data."),
        some => format!("{text}. The predictions for {some} of them are from outside the data."),
    })
}

/// Counts the designs whose distance from the models' data exceeds `limit`. Without data, none does.
pub fn count_further_than(limit: f64, problem: &Problem, designs: &Table) -> usize {
    let distances = designs.numbers(&problem.columns.distance.name).unwrap_or_default();
    distances.into_iter().filter(|distance| *distance > limit).count()
}

fn describe_range(column: &Column, designs: &Table) -> Result<String> {
    let [least, most] = statistics::ends(designs.numbers(&column.name)?);
    if least < most {
        Ok(format!("`{}` from {} to {}", column.name, names::round(least), column.amount(most)))
    } else {
        Ok(format!("`{}` of {}", column.name, column.amount(most)))
    }
}

fn describe_first_value(column: &Column, designs: &Table) -> String {
    let value = if let Ok(numbers) = designs.numbers(&column.name) {
        column.amount(numbers[0])
    } else {
        let labels = designs.texts(&column.name).unwrap_or_default();
        labels.into_iter().next().flatten().unwrap_or_default()
    };
    format!("`{}` {value}", column.name)
}
