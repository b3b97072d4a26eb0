//! A design is only a prediction. This file sets real tests beside each one: what was measured on the nearest
//! mixes, and what the design saves against the best mix that has been tested.

use pozzolan_mixes::laws::AgeScale;
use pozzolan_mixes::{Ages, nearest_tests, vocabulary};
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use crate::evaluation::{Evaluation, Evaluator, feasible_rows};
use crate::models::{Surrogate, corrected_outputs};
use crate::problem::{ModelCall, Objective, Problem};

/// So many tests are listed for each design.
const NEAREST_TESTS: usize = 3;
/// A test counts as made at a design's age if the two differ by less than this factor, as 90 and 100 days do.
const SAME_AGE: f64 = 1.15;

/// This is the port for the table of [`nearest`].
pub const NEAREST: Port = Port::table(
    "nearest",
    "For each `design` of a mix, counted from 1, the three nearest tests at its age, with what was measured.",
);

/// Returns the columns that [`compare`] adds. Only a mix with a fitted strength has any.
pub fn columns(problem: &Problem) -> Vec<Column> {
    let mut columns: Vec<Column> = strengths(problem).into_iter().map(|strength| strength.column).collect();
    if !columns.is_empty() {
        columns.extend(compared_objectives(problem).into_iter().map(|(_, column)| column));
    }
    columns
}

/// Says how the first of some [compared](compare) designs stands against the tests, in words that end a
/// sentence.
pub fn describe_first(problem: &Problem, designs: &Table) -> Result<String> {
    let mut text = String::new();
    let strengths = strengths(problem);
    if strengths.is_empty() {
        return Ok(text);
    }
    let mut measured = Vec::new();
    for Strength { column, .. } in &strengths {
        let value = designs.numbers(&column.name)?[0];
        if value.is_finite() {
            measured.push(column.amount(value));
        }
    }
    if !measured.is_empty() {
        text += &format!(". The nearest tests gave {}", names::joined(measured));
    }
    if let [(position, column)] = &compared_objectives(problem)[..] {
        let lead = designs.numbers(&column.name)?[0];
        if lead > 0.0 {
            let objective = problem.goals.objectives[*position].name();
            text += &format!(
                ". Its `{objective}` is {} better than that of the best tested mix",
                column.amount(lead)
            );
        }
    }
    Ok(text)
}

/// A fitted strength, in one of the cases.
struct Strength<'a> {
    call: &'a ModelCall,
    /// This is its name in the model.
    output: String,
    /// This column has what was measured on the nearest test.
    column: Column,
}

fn strengths(problem: &Problem) -> Vec<Strength<'_>> {
    let layout = problem.layout();
    let mut strengths = Vec::new();
    for call in &problem.columns.calls {
        let Some(signature) = &problem.models[call.model].signature else { continue };
        for (output, shown) in signature.outputs.iter().zip(call.outputs()) {
            if corrected_outputs(signature).any(|strength| strength == output) {
                let column = shown.renamed(layout.free_name(&format!("{}_nearest_test", shown.name)));
                strengths.push(Strength { call, output: output.name.clone(), column });
            }
        }
    }
    strengths
}

/// Returns the position of each objective that is compared, with the column for that. A design *saves* in
/// those that are minimised. Only where there are none is it said what it *gains* in the others.
fn compared_objectives(problem: &Problem) -> Vec<(usize, Column)> {
    let layout = problem.layout();
    let objectives = &problem.goals.objectives;
    let are_all_maximized = objectives.iter().all(|objective| objective.is_maximized);
    let word = if are_all_maximized { "gain" } else { "saving" };
    let compared =
        objectives.iter().enumerate().filter(|(_, objective)| objective.is_maximized == are_all_maximized);
    let column = |position: usize, objective: &Objective| {
        // A formula makes a poor name, so its number stands for it.
        let name = if objective.formula.is_some() {
            format!("objective_{}", position + 1)
        } else {
            objective.name().into()
        };
        objective.column.renamed(layout.free_name(&format!("{name}_{word}")))
    };
    compared.map(|(position, objective)| (position, column(position, objective))).collect()
}

/// Returns the evaluated `designs` with the [`columns`], and the table for the port [`NEAREST`]. `tested` has
/// the tested mixes that the designs compete with.
pub fn compare(
    evaluator: &Evaluator<impl Surrogate>,
    mut designs: Table,
    tested: &Evaluation,
) -> Result<(Table, Table)> {
    let problem = evaluator.problem;
    let strengths = strengths(problem);
    let mut listed: Vec<Table> = Vec::new();
    for strength in &strengths {
        let tests = nearest(evaluator, strength, &designs)?;
        let mut measured = vec![f64::NAN; designs.rows()];
        if let Some(tests) = &tests {
            // The nearest of a design's tests comes first, and so is written last.
            let results = tests
                .numbers("design")?
                .into_iter()
                .zip(tests.numbers(&format!("{}_measured", strength.output))?);
            for (design, result) in results.rev() {
                measured[design as usize - 1] = result;
            }
        }
        designs = designs.with(&strength.column, measured);
        // The tests of further cases join those of the first. Those of other models have other columns.
        listed.extend(
            tests.filter(|tests| listed.first().is_none_or(|first| first.layout() == tests.layout())),
        );
    }
    if !strengths.is_empty() {
        for (position, column) in compared_objectives(problem) {
            let savings = savings(problem, position, &designs, tested)?;
            designs = designs.with(column, savings);
        }
    }

    let Some(first) = listed.first() else { return Ok((designs, Table::new(0))) };
    let listed = Table::concat(first.batch().schema_ref(), &listed)?;
    let numbers = listed.numbers("design")?;
    let mut order = listed.repeats()?.firsts;
    order.sort_by(|&first, &second| numbers[first].total_cmp(&numbers[second]));
    Ok((designs, listed.take(&order)?))
}

/// Returns each design's nearest tests of a strength at its age, if the model holds their results.
fn nearest(
    evaluator: &Evaluator<impl Surrogate>,
    strength: &Strength,
    designs: &Table,
) -> Result<Option<Table>> {
    let model = &evaluator.models[strength.call.model];
    let (Some(tested), Some(measured)) = (model.tested()?, model.measured()?) else { return Ok(None) };
    let inputs = tested.layout().columns;
    let results = measured.numbers(&strength.output)?;
    let mut eligible: Vec<usize> = (0..tested.rows()).filter(|&row| results[row].is_finite()).collect();
    if let Some(age) = vocabulary::test_age(&inputs)
        && let Some(wanted) = evaluator.problem.age_in_days(strength.call.case)
    {
        let ages = tested.numbers(&age.name)?;
        let scale = AgeScale::of(age);
        eligible.retain(|&row| (1.0 / SAME_AGE..SAME_AGE).contains(&(scale.days(ages[row]) / wanted)));
    }

    let rows = evaluator.rows_for(strength.call, designs)?.conform(&inputs, Host::NONE)?;
    let by_design =
        nearest_tests(&tested, &tested.take(&eligible)?, &rows, NEAREST_TESTS, Ages::Nearest, Host::NONE)?;
    let mut numbers: Vec<i64> = Vec::new();
    let mut tests = Vec::new();
    for (number, positions) in (1..).zip(by_design) {
        for position in positions {
            numbers.push(number);
            tests.push(eligible[position]);
        }
    }
    let mut table =
        Table::new(tests.len()).with(Column::number("design", None).in_role(ColumnRole::Label), numbers);
    for (column, values) in tested.take(&tests)?.columns() {
        let name = table.layout().free_name(&column.name);
        table = table.with(column.renamed(name), values.clone());
    }
    for (output, values) in measured.take(&tests)?.columns() {
        table = table.with(output.renamed(format!("{}_measured", output.name)), values.clone());
    }
    Ok(Some(table))
}

/// Returns by how much each design beats, in one objective, the best tested mix that meets the constraints.
/// For a saving, that mix must also be as good in all that is maximised. It is NaN where no tested mix is.
fn savings(problem: &Problem, compared: usize, designs: &Table, tested: &Evaluation) -> Result<Vec<f64>> {
    let objectives = &problem.goals.objectives;
    let mut values = Vec::new();
    for objective in objectives {
        values.push(Vec::from_iter(
            designs.numbers(objective.name())?.into_iter().map(|value| objective.oriented(value)),
        ));
    }
    let to_match: Vec<usize> = (0..objectives.len())
        .filter(|&i| objectives[i].is_maximized && !objectives[compared].is_maximized)
        .collect();
    let rivals = tested.objectives_of(&feasible_rows(
        &tested.violations_of(|requirement| !requirement.is_waived_for_tests()),
    ));

    let saving = |design: usize| {
        let as_good = rivals.iter().filter(|rival| to_match.iter().all(|&i| rival[i] <= values[i][design]));
        as_good.map(|rival| rival[compared]).fold(f64::NAN, f64::min) - values[compared][design]
    };
    Ok((0..designs.rows()).map(saving).collect())
}
