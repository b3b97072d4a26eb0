//! `model.nearest` lists the tests that are most like each row, so that a prediction can be held against real
//! results. It measures nearness as the flag `outside` does, so the two never contradict each other.

use pozzolan_mixes::Ages;
use pozzolan_sdk::action::{Action, Subject, Supply, View};
use pozzolan_sdk::offers::Tested;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{IntoArray, Place};

/// Lists the tests that are nearest to each row of a table, the nearest first.
///
/// The distance is the one by which `model.fit` flags a row as `outside`: the straight line between two
/// mixes, with the tested range of each of the model's inputs taken as 1. The age is no part of it, and only
/// decides among tests that are equally near.
///
/// A formula or a shared model holds no tests, and needs `tests`. The ranges are then those of that table.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Nearest {
    /// How many tests to list for each row.
    #[schemars(range(min = 1, max = 1000))]
    count: usize,
    /// Whether to list each mix only at the age that is nearest to the row's.
    one_age: bool,
}

impl Default for Nearest {
    fn default() -> Self {
        Self { count: 5, one_age: false }
    }
}

impl Operator for Nearest {
    const NAME: &str = "model.nearest";
    const INPUTS: &[Port] = &[
        Port::model("model", "The model, by whose inputs the rows are compared."),
        Port::table("data", "The rows to find tests for."),
        Port::table("tests", "The tests, with their results. By default, the inputs that the model holds.")
            .optional(),
    ];
    const OUTPUTS: &[Port] =
        &[Port::table("nearest", "The tests with all their columns, each after the `row` that it is near.")];
    const EXAMPLE: &str = "\
uses: model.nearest
in: { model: strength, data: tests, tests: tests }
with: { count: 3 }";
    const EXAMPLE_RESULT: &str = "\
        row,cement [kg/m3],water [kg/m3],age [d],strength [MPa]\n\
        1,540,162,28,79.99\n\
        1,540,162,28,61.89\n\
        … 3090 rows";

    fn actions() -> Vec<Action> {
        let action = Action::new("nearest", "The nearest tests", Subject::Prediction)
            .input("model", Supply::Model)
            .input("data", Supply::Row)
            .input("tests", Supply::Tests)
            .setting("one_age", true)
            .hiding("row")
            .shown_as(View::Comparison);
        vec![action]
    }

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let inputs = comparable_inputs(&plan.signature("model")?);
        if inputs.is_empty() {
            let error = Error::new("the model has no input of numbers or text by which to compare tests");
            plan.problem(Place::port("model"), error);
        }
        for port in ["data", "tests"] {
            if let Some(layout) = plan.layout(port) {
                plan.check(Place::port(port), layout.supplies(&inputs));
            }
        }
        let tests = if plan.inputs("tests").is_empty() { Layout::new(inputs) } else { plan.layout("tests")? };
        Some(vec![Layout::new(output_columns(&tests)).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let host = task.host;
        let model: Model = task.input("model")?;
        let mut inputs = comparable_inputs(&model.signature);
        let tested = match model.ask::<Tested>(&(), host)? {
            Some(tested) => Some(tested.conform(&inputs, Host::NONE)?),
            None => None,
        };
        let Some(tests) = task.optional::<Table>("tests")?.or(tested.clone()) else {
            let error = Error::new("the model holds no tests").at(Place::port("model"));
            return Err(error.help("connect a table of tests to `tests`"));
        };
        if tested.is_none() {
            // A formula need not name its units, and the rows must be in those of the tests all the same.
            for input in inputs.iter_mut().filter(|input| input.unit.is_none()) {
                input.unit = tests.column(&input.name)?.unit;
            }
        }
        let test_inputs = tests.conform(&inputs, host)?;
        let rows = task.input::<Table>("data")?.conform(&inputs, host)?;
        let tested = tested.as_ref().unwrap_or(&test_inputs);
        let ages = if self.one_age { Ages::Nearest } else { Ages::All };
        let nearest = pozzolan_mixes::nearest_tests(tested, &test_inputs, &rows, self.count, ages, host)?;
        Ok(vec![output_table(&tests, &nearest)?.into()])
    }
}

fn comparable_inputs(signature: &Signature) -> Vec<Column> {
    signature.inputs.iter().filter(|input| pozzolan_mixes::is_comparable(input)).cloned().collect()
}

/// Returns the column `row`, followed by those of the tests. One of theirs that is called `row` gives way.
fn output_columns(tests: &Layout) -> Vec<Column> {
    let row = Column::number("row", None).in_role(ColumnRole::Label);
    let mut columns = vec![row.clone()];
    for column in &tests.columns {
        let name = if column.name == row.name { tests.free_name(&row.name) } else { column.name.clone() };
        columns.push(Column { name, ..column.clone() });
    }
    columns
}

/// `nearest` has, for each row of the data, the positions of its tests.
fn output_table(tests: &Table, nearest: &[Vec<usize>]) -> Result<Table> {
    let mut row_numbers: Vec<i64> = Vec::new();
    for (number, positions) in (1..).zip(nearest) {
        row_numbers.extend(std::iter::repeat_n(number, positions.len()));
    }
    let listed = tests.take(&nearest.concat())?;
    let mut arrays = vec![row_numbers.into_array()];
    arrays.extend_from_slice(listed.batch().columns());
    Ok(Table::from_columns(listed.rows(), output_columns(&tests.layout()).into_iter().zip(arrays)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_test_follows_the_number_of_its_row_and_keeps_its_columns() {
        let tests = Table::new(3).with("row", vec!["A", "B", "C"]).with("cement", vec![300.0, 350.0, 400.0]);
        let listed = output_table(&tests, &[vec![2, 1], vec![0, 1]]).unwrap();
        assert_eq!(Vec::from_iter(listed.layout().names()), ["row", "row_", "cement"]);
        assert_eq!(listed.numbers("row").unwrap(), [1.0, 1.0, 2.0, 2.0]);
        assert_eq!(listed.numbers("cement").unwrap(), [400.0, 350.0, 300.0, 350.0]);
    }
}
