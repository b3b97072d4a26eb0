//! This reads the inputs that the user has declared: under `vary`, `fix` and `cases`, or as the columns of a
//! table of candidates.
//!
//! Mistakes are added to `errors` and reading goes on, so that a check reports all of them at once.

use pozzolan_contracts::variables::{Wanted, Written};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

use super::fixed_value::FixedValue;
use super::input::{Assignment, DesignInput};
use super::model_info::ModelInfo;
use super::settings::{ProblemSettings, Vary};

/// Returns the variables, and then the fixed inputs. `model_inputs` gives the units for the ends of ranges.
pub fn declared_inputs(
    settings: &ProblemSettings,
    models: &[ModelInfo],
    model_inputs: &Layout,
    candidates: Option<&Layout>,
    errors: &mut Vec<Error>,
) -> Vec<DesignInput> {
    let mut inputs = varied_inputs(&settings.vary, model_inputs, errors);
    let fixed = fixed_inputs(settings, errors);
    if let Some(candidates) = candidates {
        if !inputs.is_empty() {
            errors.push(Error::new("with `candidates`, there is nothing to `vary`").at(at!("vary").key()));
        }
        inputs = candidate_inputs(candidates, &fixed, models);
    }
    inputs.extend(fixed);
    inputs
}

fn varied_inputs(vary: &Vary, model_inputs: &Layout, errors: &mut Vec<Error>) -> Vec<DesignInput> {
    let mut inputs = Vec::new();
    match vary {
        Vary::Names(names) => {
            for (place, name) in names.placed(at!("vary")) {
                inputs.push(varied_input(name, None, place, model_inputs, errors));
            }
        }
        Vary::Ranges(ranges) => {
            for (name, range) in ranges {
                let place = at!("vary", name).key();
                inputs.push(varied_input(name, range.as_ref(), place, model_inputs, errors));
            }
        }
    }
    inputs
}

/// A range that is missing, or that has a mistake, is left to the models' data.
fn varied_input(
    name: &str,
    range: Option<&Written>,
    place: Place,
    model_inputs: &Layout,
    errors: &mut Vec<Error>,
) -> DesignInput {
    let mut column = Column::number(name, range.and_then(Written::unit));
    let mut assignment = Assignment::over_tested_values();
    if let Some(range) = range {
        match range.wanted(model_inputs.get(name).unwrap_or(&column)) {
            Ok(wanted) => assignment = Assignment::Varied(wanted),
            Err(error) => errors.push(error.at(place.clone())),
        }
    }
    if let Assignment::Varied(Wanted::Choice(values)) = &assignment
        && values.iter().any(|value| value.is_string())
    {
        column = Column::text(name);
    }
    DesignInput { column, assignment, place }
}

/// Returns the inputs that any case sets, and then the others under `fix`.
fn fixed_inputs(settings: &ProblemSettings, errors: &mut Vec<Error>) -> Vec<DesignInput> {
    let mut per_case: Vec<DesignInput> = Vec::new();
    for (case, values) in &settings.cases {
        if !is_word(case) {
            let error = Error::new(format!("a formula cannot name the case `{case}`"));
            errors.push(error.help("use a word, such as `day7`").at(at!("cases", case).key()));
        }
        for (name, value) in values {
            if !has_input(&per_case, name) {
                per_case.push(DesignInput {
                    column: value.implied_column(name),
                    assignment: Assignment::PerCase(value_in_each_case(name, value, settings, errors)),
                    place: at!("cases", case, name).key(),
                });
            }
        }
    }

    let mut in_all_cases = Vec::new();
    for (name, value) in &settings.fix {
        if !has_input(&per_case, name) {
            in_all_cases.push(DesignInput {
                column: value.implied_column(name),
                assignment: Assignment::Fixed(value.clone()),
                place: at!("fix", name).key(),
            });
        }
    }
    per_case.into_iter().chain(in_all_cases).collect()
}

/// A case that does not set the input takes the value under `fix`. Where that is missing too, it is a
/// mistake, and `fallback` lets the check go on.
fn value_in_each_case(
    name: &str,
    fallback: &FixedValue,
    settings: &ProblemSettings,
    errors: &mut Vec<Error>,
) -> Vec<FixedValue> {
    let mut values = Vec::new();
    for (case, values_of_case) in &settings.cases {
        let value = find_value(values_of_case, name).or_else(|| find_value(&settings.fix, name));
        if value.is_none() {
            let error = Error::new(format!("the case `{case}` has no `{name}`"));
            errors.push(error.help("give it one, or one under `fix`").at(at!("cases", case).key()));
        }
        values.push(value.unwrap_or(fallback).clone());
    }
    values
}

/// Every column of the candidates is a variable, unless it is fixed or is a result of a model. A list of
/// candidates often has empty columns that wait for the results.
fn candidate_inputs(candidates: &Layout, fixed: &[DesignInput], models: &[ModelInfo]) -> Vec<DesignInput> {
    let results = models.iter().flat_map(ModelInfo::results);
    let result_names: Vec<String> = results.map(|result| names::fold(&result.name)).collect();
    let mut inputs = Vec::new();
    for column in &candidates.columns {
        if !has_input(fixed, &column.name) && !result_names.contains(&names::fold(&column.name)) {
            inputs.push(DesignInput {
                column: column.clone(),
                assignment: Assignment::FromCandidates,
                place: Place::port("candidates"),
            });
        }
    }
    inputs
}

fn find_value<'a>(values: &'a IndexMap<String, FixedValue>, name: &str) -> Option<&'a FixedValue> {
    let position = names::position(name, values.keys().map(String::as_str))?;
    Some(&values[position])
}

fn has_input(inputs: &[DesignInput], name: &str) -> bool {
    inputs.iter().any(|input| names::fold(&input.column.name) == names::fold(name))
}

fn is_word(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
        && text.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
}
