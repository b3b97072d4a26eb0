//! The kit's host serves an operator that takes a learner, an optimizer, a model or a file.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Consent;
use pozzolan_sdk::{FromValue, Value};
use serde_json::json;

use super::assert_fails;
use super::operators::{Diagonal, Multiple, features, training};
use crate::{Input, Plugins, Trial};

/// Fits the learner with each factor that the optimizer proposes, and gives the last model.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Sweep {
    /// The factor at the end of the unit cube.
    highest: f64,
}

impl Operator for Sweep {
    const NAME: &str = "test.sweep";
    const INPUTS: &[Port] = &[
        Port::table("data", "The features."),
        Port::learner("learner", "It has a `factor`."),
        Port::optimizer("optimizer", "It proposes the factors.").or("optimize.diagonal"),
    ];
    const OUTPUTS: &[Port] = &[Port::model("model", "The last model.")];
    const EXAMPLE: &str =
        "uses: test.sweep\nin: { data: mixes, learner: learn.multiple }\nwith: { highest: 4 }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        if plan.settings("learner").is_some_and(|settings| !settings.contains_key("factor")) {
            plan.problem(at!(), Error::new("the learner has no factor"));
        }
        plan.check(
            at!("highest"),
            plan.declaration("learner")?.check_setting("factor", &json!(self.highest)),
        );
        None
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let data = Training { features: task.input("data")?, ..training() };
        let mut learner: Recipe = task.input("learner")?;
        learner.declaration(task.host)?.check_target(data.target_kind())?;
        task.host.note(format!("the data come from `{}`", task.host.labels("data")?[0]));

        let space = Space { dimensions: 1, objectives: 1, ..Space::default() };
        let mut search = task.input::<Recipe>("optimizer")?.start(space, task.seed, task.host)?;
        let mut models = Vec::new();
        for share in search.ask()?.unwrap_or_default().values() {
            learner.set("factor", json!(share * self.highest));
            models.push(learner.fit(&data, task.seed, task.host)?);
        }
        Ok(vec![models.pop().ok_or_else(|| Error::new("nothing was proposed"))?.into()])
    }
}

/// Predicts with a saved model.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PredictSaved {
    /// The model's file.
    path: Glob,
    /// A further file that must exist.
    notes: Option<FilePath>,
}

impl Operator for PredictSaved {
    const NAME: &str = "test.saved";
    const INPUTS: &[Port] = &[];
    const OUTPUTS: &[Port] = &[Port::table("predictions", "The predictions for two mixes.")];
    const EXAMPLE: &str = "uses: test.saved\nwith: { path: [a.model, b.model], notes: Cargo.toml }";

    fn plan(&self, _: &mut Plan) -> Option<Vec<Shape>> {
        None
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        if let Some(notes) = &self.notes {
            task.host.file(notes)?;
        }
        let saved = task.host.load(task.file()?, Consent(false))?;
        let model = Model::from_value(saved.map_table(|table| Ok(table.into()))?)?;
        Ok(vec![model.predict(&features(), task.host)?.into()])
    }
}

fn plugins() -> Plugins {
    Plugins::of([
        Entry::operator::<Sweep>(),
        Entry::operator::<PredictSaved>(),
        Entry::learner::<Multiple>(),
        Entry::optimizer::<Diagonal>(),
    ])
}

fn sweep() -> Trial {
    let value_of = |node: &str| match node {
        "mixes" => Ok(Input::from(features())),
        other => bail!("there is no node `{other}`"),
    };
    Trial::named(&plugins(), "test.sweep").example_inputs(value_of).unwrap()
}

#[test]
fn an_operator_reaches_the_learner_of_its_example_and_its_default_optimizer() {
    let trial = sweep();
    let outputs = trial.run().unwrap();
    let Value::Model(model) = &outputs[0] else { panic!("the output is no model") };
    assert_eq!(model.predict(&features(), trial.host(0)).unwrap().numbers("slump").unwrap(), [600.0, 800.0]);
    assert_eq!(trial.notices()[0].text, "the data come from `mixes`");
}

#[test]
fn a_plan_is_told_the_limits_of_the_learner() {
    assert_fails(sweep().with("highest: 11").run(), "`factor` must be a number from 0 to 10");
}

#[test]
fn a_missing_result_can_be_required() {
    assert_fails(sweep().requiring_example_result().run(), "inputs: water [kg/m3]\noutputs: slump [mm]");
}

#[test]
fn a_recipe_whose_setting_breaks_a_limit_is_refused_by_fit() {
    let trial = Trial::named(&plugins(), "learn.multiple");
    let Value::Learner(mut learner) = trial.recipe().unwrap() else { panic!("this is no learner") };
    learner.fit(&training(), 0, trial.host(0)).unwrap();
    learner.set("factor", json!(10.5));
    assert_fails(learner.fit(&training(), 0, trial.host(0)), "`factor` must be a number from 0 to 10");
}

#[test]
fn a_learner_refuses_a_kind_of_target_that_it_does_not_declare() {
    let classes = Table::new(2).with("workability", vec!["stiff", "fluid"]);
    let result = Trial::named(&plugins(), "learn.multiple").fit(&features(), &classes);
    assert_fails(result, "predicts numbers, not classes");
}

#[test]
fn files_start_in_the_folder_and_saved_models_come_from_a_hook() {
    let trial =
        || Trial::named(&plugins(), "test.saved").file("a.model").in_folder(env!("CARGO_MANIFEST_DIR"));
    assert_fails(trial().run(), "`Trial::on_load`");
    assert_fails(trial().in_folder("elsewhere").run(), "there is no file");

    let model = Trial::named(&plugins(), "learn.multiple").fit_on(&training()).unwrap().model;
    let loading = trial().on_load(move |request| {
        assert_eq!(request.file.name, "a.model");
        Ok(Value::Model(model.clone()))
    });
    loading.run().unwrap();
}
