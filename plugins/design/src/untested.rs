//! Fixed values that put every design outside the models' data, such as an age that almost no test has.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

use crate::domain::MOST_TESTED;
use crate::inputs::{Fixed, Input};
use crate::problem::Problem;
use crate::surrogate::Surrogate;

/// With more different values than this, a message gives their range.
const MOST_LISTED: usize = 20;

pub struct Untested {
    /// Names the values, and says which were tested.
    pub message: String,
    pub place: Place,
    /// The least distance from the data that a design can have with them.
    pub distance: f64,
}

impl Untested {
    pub fn error(&self, help: String) -> Error {
        Error::new(&self.message).help(help).at(self.place.clone())
    }
}

/// The fixed values with which even a model's own tested mixes lie further from its data than `reach`.
pub fn find(problem: &Problem, models: &[impl Surrogate], reach: f64) -> Result<Vec<Untested>> {
    let mut found: Vec<Untested> = Vec::new();
    for usage in &problem.scope.uses {
        let model = &models[usage.model];
        let Some(tested) = model.tested()? else { continue };
        let inputs = problem.inputs.iter().filter(|input| tested.column(&input.column.name).is_ok());
        let fixed: Vec<(&Input, &Fixed)> =
            inputs.filter_map(|input| Some((input, input.value_in(usage.case)?))).collect();
        if fixed.is_empty() {
            continue;
        }
        let together = least_distance(model, &tested, &fixed)?;
        if together <= reach {
            continue;
        }
        let mut causes = Vec::new();
        for &(input, value) in &fixed {
            if least_distance(model, &tested, &[(input, value)])? > reach {
                let message = format!(
                    "{} puts every design outside the data: {}",
                    stated(input, value),
                    tested_values(&input.column, value, &tested)?
                );
                causes.push(Untested { message, place: input.place.clone(), distance: together });
            }
        }
        if causes.is_empty() {
            let values = names::joined(fixed.iter().map(|(input, value)| stated(input, value)));
            let message = format!("{values} put every design outside the data: no test has them together");
            causes.push(Untested { message, place: fixed[0].0.place.clone(), distance: together });
        }
        causes.retain(|cause| found.iter().all(|known| known.message != cause.message));
        found.extend(causes);
    }
    Ok(found)
}

/// That of the nearest of the `tested` mixes, once they are given the `fixed` values.
fn least_distance(model: &impl Surrogate, tested: &Table, fixed: &[(&Input, &Fixed)]) -> Result<f64> {
    let step = tested.rows().div_ceil(MOST_TESTED).max(1);
    let mut mixes = tested.take(&Vec::from_iter((0..tested.rows()).step_by(step)))?;
    for (input, value) in fixed {
        let name = tested.column(&input.column.name)?.name;
        mixes = value.added(&input.column.renamed(name), mixes);
    }
    Ok(model.distance(&mixes)?.into_iter().flatten().reduce(f64::min).unwrap_or(0.0))
}

fn stated(input: &Input, value: &Fixed) -> String {
    format!("`{}` at {}", input.column.name, value.shown(&input.column))
}

/// How many of a model's tests have the value, and which values the others have.
fn tested_values(column: &Column, value: &Fixed, tested: &Table) -> Result<String> {
    let Some(number) = value.number() else {
        let labels: std::collections::BTreeSet<String> =
            tested.texts(&column.name)?.into_iter().flatten().collect();
        return Ok(format!("the tests have {}", names::list(labels)));
    };
    let values = tested.conform(std::slice::from_ref(column), Host::NONE)?.numbers(&column.name)?;
    let values = pozzolan_sdk::statistics::sorted(values.into_iter().filter(|value| value.is_finite()));
    let shown = names::round(number);
    let (same, others): (Vec<f64>, Vec<f64>) =
        values.iter().partition(|value| names::round(**value) == shown);
    let mut distinct: Vec<String> = others.iter().map(|value| names::round(*value)).collect();
    distinct.dedup();
    let unit = column.shown_unit().map_or(String::new(), |unit| format!(" {unit}"));
    let listed = if distinct.len() <= MOST_LISTED {
        format!("{}{unit}", names::joined(&distinct))
    } else {
        let above = others.partition_point(|value| *value < number);
        let neighbours = &others[above.saturating_sub(1)..others.len().min(above + 1)];
        let nearest = names::joined(neighbours.iter().map(|value| column.amount(*value)));
        format!("{} to {}{unit}, with the nearest at {nearest}", distinct[0], distinct[distinct.len() - 1])
    };
    Ok(match same.len() {
        0 => format!("no test has it, and the tested values are {listed}"),
        few => format!("it has only {few} of the {} tests, and the others are at {listed}", values.len()),
    })
}
