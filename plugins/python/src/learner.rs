//! The learner `python.learner` fits any estimator in the style of scikit-learn.
//!
//! The bridge fits one estimator for each target and pickles them. [`crate::estimators`] has that model.

use pozzolan_sdk::ClassLabels;
use pozzolan_sdk::prelude::*;

use crate::estimators::{Encoding, Estimators, FittedCode, features_stream};
use crate::interpreter::Reply;
use crate::script::Script;

/// Fits the estimator that your Python function returns: anything with `fit(X, y)` and `predict(X)`.
///
/// The function is called afresh for each fit and each target. `X` is a pandas DataFrame of the features. Any
/// further setting goes to the function if that has such a parameter, and else to the estimator's
/// `set_params`, so `learn.tuned` and `matrix` can vary it. The function also gets `seed` if it has such a
/// parameter, and `fit` gets the rows' `groups` likewise.
///
/// For classes it needs `predict_proba`, and `y` numbers them from 0 in alphabetical order.
///
/// The model is a pickle with the script's text, and so is code: `predict` and `model.load` ask for your
/// trust.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PythonLearner {
    #[serde(flatten)]
    script: Script,
    /// As for the other learners, text becomes a column `feature=label` for each label, and a missing number
    /// the median. With `false`, the estimator gets the features as they are.
    #[serde(default = "pozzolan_sdk::setting::yes")]
    encode: bool,
}

impl Learner for PythonLearner {
    const NAME: &str = "python.learner";
    const PHRASE: &str = "the estimator from the Python function `{function}`";
    const EXAMPLE: &str = "uses: python.learner\nwith: { file: methods.py, function: boosted, max_depth: 3 }";
    const EXAMPLE_RESULT: &str = "\
        strength [MPa]\n\
        80\n\
        38\n\
        … 103 rows";
    const TARGETS: &[TargetKind] = &[TargetKind::Number, TargetKind::Class];
    type Fitted = Estimators;

    fn plan(&self, plan: &mut Plan) {
        self.script.plan(plan);
    }

    fn fit(&self, data: &Training, task: &Task) -> Result<Estimators> {
        let (targets, classes) = numbered_targets(data)?;
        let encoding = if self.encode { Some(Encoding::fit(&data.features)?) } else { None };
        let groups: Vec<i64> = data.groups.iter().map(|&group| i64::from(group)).collect();
        let streams = [
            features_stream(encoding.as_ref(), &data.features)?,
            targets.to_stream()?,
            Table::new(data.rows()).with("group", groups).to_stream()?,
        ];

        let installation = self.script.installation(task.host)?;
        let reply: Reply<FittedCode> = self.script.call(&installation, "fit", &streams, task)?;
        let pickle = reply.blobs.concat();
        let python = self.script.python.clone();
        Ok(Estimators::new(python, installation.versions, reply.body, encoding, pickle).of_classes(classes))
    }
}

/// Returns the targets as the bridge takes them, and the names of the classes if they are such. Classes are
/// whole numbers, and all others floats.
fn numbered_targets(data: &Training) -> Result<(Table, Vec<String>)> {
    let layout = data.targets.layout();
    let mut targets = Table::new(data.rows());
    if data.target_kind() == TargetKind::Class {
        let ClassLabels { names, of_row } = ClassLabels::of(&data.targets)?;
        let numbers: Vec<i64> = of_row.into_iter().map(|class| class as i64).collect();
        return Ok((targets.with(layout.columns[0].name.as_str(), numbers), names));
    }
    // Several targets count as numbers even if one of them holds text.
    for name in layout.names() {
        targets = targets.with(layout.number(name)?, data.targets.numbers(name)?);
    }
    Ok((targets, Vec::new()))
}
