//! The kit passes a sound operator, and names each fault of one that is not.

use pozzolan_sdk::Value;
use pozzolan_sdk::action::{Action, Subject, Supply};
use pozzolan_sdk::prelude::*;
use serde_json::json;

use super::assert_fails;
use super::operators::Diagonal;
use crate::Trial;
use crate::limits::values_outside_limits;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Fault {
    UnplannedColumn,
    UnplannedRole,
    UnplannedRowUnits,
    CountsThreads,
    NoOutputs,
    CountsRows,
}

/// Doubles `load`, or predicts its double.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Double {
    /// What it does wrong.
    fault: Option<Fault>,
}

impl Operator for Double {
    const NAME: &str = "test.double";
    const INPUTS: &[Port] = &[Port::table("data", "A table.").by_part()];
    const OUTPUTS: &[Port] = &[Port::table("data", "The table.")];
    const EXAMPLE: &str = "uses: test.double\nin: { data: tests }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        Some(vec![plan.layout("data")?.into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let data: Table = task.input("data")?;
        task.host.note(format!("it was given {} rows", data.rows()));
        let mut factor = 2.0;
        let mut column = data.column("load")?;
        match self.fault {
            Some(Fault::UnplannedColumn) => column = column.renamed("doubled"),
            Some(Fault::UnplannedRole) => column = column.in_role(ColumnRole::Label),
            Some(Fault::UnplannedRowUnits) => column = column.with_units_in("unit"),
            Some(Fault::CountsThreads) => factor = task.host.take_threads(2).threads().into(),
            Some(Fault::NoOutputs) => return Ok(Vec::new()),
            Some(Fault::CountsRows) | None => {}
        }
        let doubled: Vec<f64> = data.numbers("load")?.iter().map(|load| factor * load).collect();
        Ok(vec![data.with(column, doubled).into()])
    }
}

impl Regressor for Double {
    const NAME: &str = "learn.double";
    const EXAMPLE: &str = "uses: learn.double";
    type Fitted = Self;

    fn fit(&self, _: &Samples, _: &Task) -> Result<Self> {
        Ok(self.clone())
    }
}

impl Regression for Double {
    const VERSION: u32 = 1;

    fn predict(&self, x: &Matrix, _: Host) -> Result<Vec<f64>> {
        let factor = if self.fault == Some(Fault::CountsRows) { x.rows() as f64 } else { 2.0 };
        Ok(x.values().iter().map(|load| factor * load).collect())
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Undocumented {
    size: Option<u32>,
}

impl Regressor for Undocumented {
    const NAME: &str = "undocumented";
    const EXAMPLE: &str = "uses: learn.other\nin: { data: tests }";
    type Fitted = Double;

    fn fit(&self, _: &Samples, _: &Task) -> Result<Double> {
        Ok(Double { fault: None })
    }
}

/// Has actions that it cannot serve.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WrongActions {
    /// A whole number.
    size: Option<u32>,
}

impl Operator for WrongActions {
    const NAME: &str = "test.actions";
    const INPUTS: &[Port] = <Double as Operator>::INPUTS;
    const OUTPUTS: &[Port] = Double::OUTPUTS;
    const EXAMPLE: &str = "uses: test.actions\nin: { data: tests }";

    fn actions() -> Vec<Action> {
        let action = Action::new("try", "Try", Subject::Prediction)
            .input("data", Supply::Model)
            .input("rows", Supply::Row)
            .setting("size", "large")
            .asking("litres", "Litres", 30)
            .naming_columns_in("names");
        vec![action, Action::reading(&["csv"])]
    }

    fn plan(&self, _: &mut Plan) -> Option<Vec<Shape>> {
        None
    }

    fn run(&self, _: &Task) -> Result<Outputs> {
        Ok(vec![Table::new(0).into()])
    }
}

fn loads() -> Table {
    Table::new(2).with("load", vec![1.0, 3.0])
}

fn first_loads(outputs: &[Value]) -> Vec<f64> {
    let Value::Table(table) = &outputs[0] else { panic!("the output is no table") };
    table.numbers("load").unwrap()
}

#[test]
fn an_operator_is_held_to_its_ports_its_plan_and_one_result() {
    let run = |settings| Trial::of(Entry::operator::<Double>()).input("data", loads()).with(settings).run();
    assert_eq!(first_loads(&run("{}").unwrap()), [2.0, 6.0]);
    assert_fails(
        run("fault: unplanned_column"),
        "(load: numbers, doubled: numbers), where its plan foretold (load: numbers)",
    );
    assert_fails(run("fault: unplanned_role"), "(load: numbers in the role `label`), where");
    assert_fails(run("fault: unplanned_row_units"), "(load: numbers with units in `unit`), where");
    assert_fails(run("fault: counts_threads"), "more threads");
    assert_fails(run("fault: no_outputs"), "each of its ports");
    assert_fails(run("falt: no_outputs"), "has no setting `falt`");
}

#[test]
fn a_column_that_is_said_to_be_ruled_out_must_be_absent() {
    let trial = Trial::of(Entry::operator::<Double>()).input("data", loads()).ruling_out_column("load");
    assert_fails(trial.run(), "(load: numbers), where its plan foretold ()");
}

#[test]
fn each_part_has_a_task_of_its_own() {
    let trial = Trial::of(Entry::operator::<Double>()).input("data", vec![loads(), loads().head(1)]);
    assert_eq!(first_loads(&trial.run().unwrap()), [2.0, 6.0, 2.0]);
    let notices: Vec<String> = trial.notices().into_iter().map(|notice| notice.text).collect();
    assert_eq!(notices, ["it was given 1 rows", "it was given 2 rows"]);
}

#[test]
fn a_trial_that_is_set_up_wrongly_says_how() {
    let double = || Trial::of(Entry::operator::<Double>());
    assert_fails(double().input("rows", loads()).run(), "it has no input `rows`");
    assert_fails(double().input("data", vec![loads(), Table::new(1)]).run(), "part 2 of a table");
    assert_fails(double().input("data", Value::Learner(Recipe::new("any"))).run(), "takes a table");
    assert_fails(double().fit(&loads(), &loads()), "this is not a learner");
}

#[test]
fn a_learner_must_predict_each_row_by_itself() {
    let fit = |settings| Trial::of(Entry::learner::<Double>()).with(settings).fit(&loads(), &loads());
    assert_eq!(fit("{}").unwrap().numbers("load").unwrap(), [2.0, 6.0]);
    assert_fails(fit("fault: counts_rows"), "depends on the other rows");
}

#[test]
fn an_optimizer_must_keep_to_the_unit_cube() {
    let trial = Trial::of(Entry::optimizer::<Diagonal>()).with("reach: 2");
    assert_fails(trial.search(2, |point| point[0]), "not between 0 and 1");
}

#[test]
fn every_gap_in_a_description_is_named() {
    let result = Trial::of(Entry::learner::<Undocumented>()).fit(&loads(), &loads());
    let faults = [
        "family.name",
        "struct has no doc",
        "uses `learn.other`",
        "deny_unknown",
        "`size`",
        "unknown input `data`",
    ];
    for fault in faults {
        assert_fails(result.clone(), fault);
    }
}

#[test]
fn every_wrong_name_in_an_action_is_named() {
    let result = Trial::of(Entry::operator::<WrongActions>()).input("data", loads()).run();
    for fault in [
        "its action `try` connects a model to `data`",
        "unknown input `rows`",
        "`size` must be a whole number",
        "unknown setting `litres`",
        "unknown setting `names`",
        "its action `read` reads files",
    ] {
        assert_fails(result.clone(), fault);
    }
}

#[test]
fn limits_are_found_within_lists_maps_and_alternatives() {
    let width = json!({ "type": "integer", "minimum": 1, "maximum": 512 });
    let list = json!({ "type": "array", "items": width });
    assert_eq!(values_outside_limits(&list, &json!([8, 4])), [json!([0, 4]), json!([513, 4])]);

    let map = json!({ "properties": { "share": { "type": "number", "exclusiveMaximum": 1 } } });
    assert_eq!(values_outside_limits(&map, &json!({ "age": 7 })), [json!({ "age": 7, "share": 1.0 })]);

    let width_or_zero = json!({ "anyOf": [width, { "type": "integer", "const": 0 }] });
    assert_eq!(values_outside_limits(&width_or_zero, &json!(null)), [json!(513)]);
}
