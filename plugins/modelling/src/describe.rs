//! `model.describe` says what a model needs and gives, and which of the lab's data its file holds.

use pozzolan_sdk::action::Action;
use pozzolan_sdk::names;
use pozzolan_sdk::offers::{Holding, Tested};
use pozzolan_sdk::prelude::*;

use crate::contents::{self, Component};
use crate::surrogate;

/// Says what a model needs and gives, and which of the lab's data its file holds.
///
/// `pozzolan inspect` prints this for a saved model. Read it before you send one to somebody else.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Describe {}

impl Operator for Describe {
    const NAME: &str = "model.describe";
    const INPUTS: &[Port] = &[Port::model("model", "The model.")];
    const OUTPUTS: &[Port] = &[Port::table("description", "A `topic` and a `detail` in each row.")];
    const EXAMPLE: &str = "uses: model.describe\nin: { model: strength }";
    const EXAMPLE_RESULT: &str = "\
        topic,detail\n\
        made by,\"model.fit, learn.boosting\"\n\
        predicts,strength [MPa]\n\
        … 6 rows";

    fn actions() -> Vec<Action> {
        vec![Action::on_saved_model("describe")]
    }

    fn plan(&self, _: &mut Plan) -> Option<Vec<Shape>> {
        Some(vec![Description::default().into_table().layout().into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let model: Model = task.input("model")?;
        let components = contents::components(&model, task.host)?;
        let operators: Vec<&str> =
            components.iter().map(|component| component.model.operator.as_str()).collect();
        let mut description = Description::default();
        description.add("made by", operators.join(", "));
        description.add("predicts", headings(&model.signature.outputs));
        description.add("needs", headings(&model.signature.inputs));

        let mut holds_tests = false;
        for component in &components {
            if let Some(held) = tests_held_by(component, task.host)? {
                description.add("holds", held);
                holds_tests = true;
            }
        }
        if !holds_tests {
            description.add("holds", "no test rows");
        }
        let mut rest = "the names and units of its columns, its formulas and what was fitted".to_string();
        if model.operator == surrogate::OPERATOR {
            rest += ", and the tested range or labels of each input";
        }
        description.add("holds", rest);
        if holds_tests {
            description.add("to share it", advice_on_sharing(&components));
        }
        Ok(vec![description.into_table().into()])
    }
}

/// The rows of the output, as they are gathered.
#[derive(Default)]
struct Description {
    topics: Vec<&'static str>,
    details: Vec<String>,
}

impl Description {
    fn add(&mut self, topic: &'static str, detail: impl Into<String>) {
        self.topics.push(topic);
        self.details.push(detail.into());
    }

    fn into_table(self) -> Table {
        Table::new(self.topics.len()).with("topic", self.topics).with("detail", self.details)
    }
}

fn headings(columns: &[Column]) -> String {
    columns.iter().map(Column::heading).collect::<Vec<_>>().join(", ")
}

/// Says in words what a component holds of the tests, if it holds any.
fn tests_held_by(Component { model, holding }: &Component, host: Host) -> Result<Option<String>> {
    let operator = &model.operator;
    let tests = || -> Result<String> {
        let tested = model.ask::<Tested>(&(), host)?;
        Ok(tested.map_or("its tests".into(), |tested| names::count(tested.rows(), "tested row")))
    };
    let held = match holding {
        Some(Holding::NoRows) => return Ok(None),
        Some(Holding::Inputs) => format!(
            "the inputs of {}, such as the recipes and ages, without their results (`{operator}`)",
            tests()?
        ),
        Some(Holding::InputsAndResults) => format!(
            "the inputs of {}, with numbers from which their results can be worked out (`{operator}`)",
            tests()?
        ),
        None => format!("perhaps all its tests with their results: `{operator}` does not say"),
    };
    Ok(Some(held))
}

fn advice_on_sharing(components: &[Component]) -> String {
    match contents::obstacle_to_sharing(components) {
        Some(obstacle) => format!("{obstacle}; {}", contents::OTHER_LEARNERS),
        None => "`pozzolan share MODEL NEW_FILE`, or the operator `model.share`, takes the tests out".into(),
    }
}
