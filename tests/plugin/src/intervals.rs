//! This is a learner whose models give their own intervals, and an operator that the live page offers as an
//! action. The host knows of neither, so they show that the SDK's contracts are enough.

use pozzolan_sdk::action::{Action, Subject, Supply};
use pozzolan_sdk::offers::{Assess, Call};
use pozzolan_sdk::prelude::*;

/// An interval reaches from this share of its prediction to that. No band of `model.fit` is so lopsided.
const LOWER_SHARE: f64 = 0.9;
const UPPER_SHARE: f64 = 1.3;

/// Predicts a multiple of the first feature, with an interval that reaches further up than down.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Proportional {}

#[derive(Serialize, Deserialize)]
pub struct Proportion {
    output: Column,
    factor: f64,
}

fn first_column(table: &Table) -> Result<Vec<f64>> {
    table.numbers(&table.layout().columns[0].name)
}

impl Learner for Proportional {
    const NAME: &str = "learn.proportional";
    const EXAMPLE: &str = "uses: learn.proportional";
    type Fitted = Proportion;

    fn fit(&self, data: &Training, _: &Task) -> Result<Proportion> {
        let feature_sum: f64 = first_column(&data.features)?.iter().sum();
        let target_sum: f64 = first_column(&data.targets)?.iter().sum();
        Ok(Proportion { output: data.targets.layout().columns[0].clone(), factor: target_sum / feature_sum })
    }
}

impl Proportion {
    fn share_of_prediction(&self, rows: &Table, share: f64) -> Result<Vec<f64>> {
        Ok(first_column(rows)?.iter().map(|feature| share * self.factor * feature).collect())
    }
}

impl Predictor for Proportion {
    const VERSION: u32 = 1;

    fn predict(&self, rows: &Table, _: Host) -> Result<Table> {
        Ok(Table::new(rows.rows()).with(&self.output, self.share_of_prediction(rows, 1.0)?))
    }

    fn extras(&self, outputs: &[Column]) -> Vec<Column> {
        vec![outputs[0].lower_end(), outputs[0].upper_end()]
    }

    fn offer(&self, call: &mut Call, host: Host) -> Result<()> {
        call.answer::<Assess>(|rows| {
            let lower = self.share_of_prediction(&rows, LOWER_SHARE)?;
            let upper = self.share_of_prediction(&rows, UPPER_SHARE)?;
            let predicted = self.predict(&rows, host)?;
            Ok(predicted.with(self.output.lower_end(), lower).with(self.output.upper_end(), upper))
        })
    }
}

/// Says by how much the lower end of each prediction's interval exceeds a required value.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reserve {
    /// The least value that will do, for the model's first output.
    #[schemars(range(min = 0), extend("unit" = "MPa"))]
    required: f64,
    /// The name of the result's column.
    column: String,
}

impl Operator for Reserve {
    const NAME: &str = "test.reserve";
    const INPUTS: &[Port] = &[Port::model("model", "The model."), Port::table("data", "The rows to judge.")];
    const OUTPUTS: &[Port] = &[Port::table("reserves", "The reserve of each row.")];
    const EXAMPLE: &str =
        "uses: test.reserve\nin: { model: strength, data: tests }\nwith: { required: 30, column: reserve }";

    fn actions() -> Vec<Action> {
        // The page must show the marks in these labels as they are.
        let reserve = Action::new("reserve", "The <b>reserve</b>", Subject::Prediction)
            .input("model", Supply::Model)
            .input("data", Supply::Row)
            .setting("column", "reserve")
            .asking("required", "Required <i>value</i>", 30);
        // The page has a call of this name, which must stay its own.
        let clashing = Action { name: "predict".into(), ..reserve.clone() };
        vec![reserve, clashing]
    }

    fn plan(&self, _: &mut Plan) -> Option<Vec<Shape>> {
        None
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let model: Model = task.input("model")?;
        let output = &model.signature.outputs[0];
        let Some(lower_end) = model.signature.extra(&ColumnRole::Lower { of: output.name.clone() }) else {
            bail!("`{}` has no interval", output.name);
        };
        let lower = model.assess(&task.input("data")?, task.host)?.numbers(&lower_end.name)?;
        let reserves: Vec<f64> = lower.iter().map(|lower| lower - self.required).collect();
        Ok(vec![Table::new(reserves.len()).with(output.renamed(&self.column), reserves).into()])
    }
}
