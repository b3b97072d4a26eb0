//! `model.describe`: what a model needs and gives, and which of the lab's data it holds.

use pozzolan_sdk::names;
use pozzolan_sdk::offers::{Holding, Holds, Tested};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::wire::Packed;
use serde_json::Value as Json;

use crate::surrogate::Surrogate;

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

    fn plan(&self, _: &mut Plan) -> Option<Vec<Shape>> {
        Some(vec![table(Vec::new()).layout().into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let model: Model = task.input("model")?;
        let members = members(&model, task.host)?;
        let headings = |columns: &[Column]| Vec::from_iter(columns.iter().map(Column::heading)).join(", ");
        let mut rows = vec![
            (
                "made by",
                Vec::from_iter(members.iter().map(|member| member.model.operator.as_str())).join(", "),
            ),
            ("predicts", headings(&model.signature.outputs)),
            ("needs", headings(&model.signature.inputs)),
        ];
        let mut holds_tests = false;
        for member in &members {
            if let Some(held) = member.held(task.host)? {
                rows.push(("holds", held));
                holds_tests = true;
            }
        }
        if !holds_tests {
            rows.push(("holds", "no test rows".into()));
        }
        let summary = "the names and units of its columns, its formulas and what was fitted";
        match Surrogate::of(&model)? {
            Some(_) => {
                rows.push(("holds", format!("{summary}, and the tested range or labels of each input")))
            }
            None => rows.push(("holds", summary.into())),
        }
        if holds_tests {
            let advice = match obstacle(&members) {
                Some(obstacle) => format!("{obstacle}; {OTHER_LEARNERS}"),
                None => "`pozzolan share MODEL NEW_FILE`, or the operator `model.share`, takes the tests out"
                    .into(),
            };
            rows.push(("to share it", advice));
        }
        Ok(vec![table(rows).into()])
    }
}

fn table(rows: Vec<(&str, String)>) -> Table {
    let (topics, details): (Vec<&str>, Vec<String>) = rows.into_iter().unzip();
    Table::new(topics.len()).with(Column::text("topic"), topics).with(Column::text("detail"), details)
}

pub const OTHER_LEARNERS: &str = "fit the model with `learn.boosting`, `learn.forest`, `learn.linear` or a network, which keep no test rows";

/// A model, or one of the models inside it.
pub struct Member {
    model: Model,
    /// `None` where its plugin does not say.
    holding: Option<Holding>,
}

impl Member {
    /// What it holds of the tests, in words, if it holds any.
    fn held(&self, host: Host) -> Result<Option<String>> {
        let operator = &self.model.operator;
        Ok(match self.holding {
            Some(Holding::NoRows) => None,
            Some(Holding::Inputs) => {
                let tested = self.model.ask::<Tested>(&(), host)?;
                let tests = tested.map_or("its tests".into(), |rows| names::count(rows.rows(), "tested row"));
                Some(format!(
                    "the inputs of {tests}, such as the recipes and ages, without their results (`{operator}`)"
                ))
            }
            Some(Holding::InputsAndResults) => Some(format!(
                "the inputs of its tests, with numbers from which their results can be worked out (`{operator}`)"
            )),
            None => Some(format!("perhaps all its tests with their results: `{operator}` does not say")),
        })
    }
}

/// A model, followed by all that are inside it.
pub fn members(model: &Model, host: Host) -> Result<Vec<Member>> {
    let mut members = vec![Member { model: model.clone(), holding: model.ask::<Holds>(&(), host)? }];
    let mut open = vec![&model.payload.data];
    while let Some(json) = open.pop() {
        match json {
            Json::Object(fields)
                if ["operator", "signature", "payload"].iter().all(|key| fields.contains_key(*key)) =>
            {
                let inner = Packed { data: json.clone(), tables: model.payload.tables.clone() }.unpack()?;
                members.extend(self::members(&inner, host)?);
            }
            Json::Object(fields) => open.extend(fields.values().rev()),
            Json::Array(items) => open.extend(items.iter().rev()),
            _ => {}
        }
    }
    Ok(members)
}

/// Why the tests cannot be taken out of a model with these members, if they cannot.
pub fn obstacle(members: &[Member]) -> Option<String> {
    let is_obstacle = |member: &&Member| {
        member.holding != Some(Holding::NoRows)
            && member.model.operator != <crate::fit::Fit as Operator>::NAME
    };
    let member = members.iter().find(is_obstacle)?;
    let operator = &member.model.operator;
    Some(match member.holding {
        Some(_) => format!("`{operator}` predicts from the tests themselves, so they cannot be taken out"),
        None => format!("`{operator}` does not say what it keeps of the tests, so they cannot be taken out"),
    })
}
