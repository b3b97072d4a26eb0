//! The kit passes a sound operator, and names each fault of one that is not.

use super::Trial;
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Fault {
    Unplanned,
    Threads,
    Outputs,
    Batches,
}

/// Doubles `x`, or predicts its double.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Double {
    /// What it does wrong.
    fault: Option<Fault>,
}

impl Operator for Double {
    const NAME: &str = "test.double";
    const INPUTS: &[Port] = &[Port::table("data", "A table.")];
    const OUTPUTS: &[Port] = &[Port::table("data", "The table.")];
    const EXAMPLE: &str = "uses: test.double\nin: { data: tests }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        Some(vec![plan.layout("data")?.into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let data: Table = task.input("data")?;
        let factor =
            if self.fault == Some(Fault::Threads) { task.host.take_threads(2).threads().into() } else { 2.0 };
        let doubled: Vec<f64> = data.numbers("x")?.iter().map(|x| factor * x).collect();
        let data = data.with(if self.fault == Some(Fault::Unplanned) { "y" } else { "x" }, doubled);
        Ok(if self.fault == Some(Fault::Outputs) { Vec::new() } else { vec![data.into()] })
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
        let factor = if self.fault == Some(Fault::Batches) { x.rows() as f64 } else { 2.0 };
        Ok(x.values().iter().map(|x| factor * x).collect())
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Bare {
    size: Option<u32>,
}

impl Regressor for Bare {
    const NAME: &str = "bare";
    const EXAMPLE: &str = "uses: learn.other\nin: { data: tests }";
    type Fitted = Double;

    fn fit(&self, _: &Samples, _: &Task) -> Result<Double> {
        Ok(Double { fault: None })
    }
}

fn data() -> Table {
    Table::new(2).with("x", vec![1.0, 3.0])
}

#[test]
fn an_operator_is_held_to_its_ports_its_plan_and_one_result() {
    let run = |settings| Trial::of(Entry::operator::<Double>()).input("data", data()).with(settings).run();
    assert!(
        matches!(&run("{}").unwrap()[..], [crate::Value::Table(table)] if table.numbers("x").unwrap() == [2.0, 6.0])
    );
    for (settings, fault) in [
        ("fault: unplanned", "(x: numbers, y: numbers), where its plan foretold (x: numbers)"),
        ("fault: threads", "more threads"),
        ("fault: outputs", "each of its ports"),
        ("falt: outputs", "unknown field"),
    ] {
        assert!(run(settings).unwrap_err().to_string().contains(fault), "{settings}");
    }
}

#[test]
fn a_learner_must_predict_each_row_by_itself() {
    let fit = |settings| Trial::of(Entry::learner::<Double>()).with(settings).fit(&data(), &data());
    assert_eq!(fit("{}").unwrap().numbers("x").unwrap(), [2.0, 6.0]);
    assert!(fit("fault: batches").unwrap_err().to_string().contains("depends on the other rows"));
}

#[test]
fn every_gap_in_a_description_is_named() {
    let faults = Trial::of(Entry::learner::<Bare>()).fit(&data(), &data()).unwrap_err().to_string();
    for fault in [
        "family.name",
        "struct has no doc",
        "uses `learn.other`",
        "deny_unknown",
        "`size`",
        "unknown input `data`",
    ] {
        assert!(faults.contains(fault), "{fault} in {faults}");
    }
}
