//! `learn.auto` is the default learner: a blend of a smooth model and boosted trees, which suits most lab
//! tables.
//!
//! The settings of its two members were chosen by trial, and the manual's page on performance has their
//! scores.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Value, quantile, statistics};
use serde_json::{Value as Json, json};

use super::blend::{Blend, BlendModel, NamedLearner, STACKING};

/// Past this many rows, a Gaussian process takes longer than it is worth.
const MOST_ROWS_FOR_PROCESS: usize = 3000;
/// The weights come from so many inner folds. Each further one costs a fit of both members.
const FOLDS: usize = 4;
/// Each tree sees this share of the columns, but at least so many. With more, the trees are more alike.
const COLUMN_SHARE: f64 = 0.4;
const FEWEST_COLUMNS: f64 = 3.0;
/// A feature with a long tail spans more than this factor. Over less, its logarithm is nearly a straight
/// line.
const LEAST_SPAN_OF_TAIL: f64 = 10.0;

/// Fits a blend of a Gaussian process and boosted trees, for those who do not want to choose.
///
/// The process suits few rows and smooth laws, and the trees suit many rows and sudden changes. The weights
/// come from held-out groups, as in `learn.blend`, and `model.fit` reports them. The process gets the
/// logarithm of any positive feature with a long tail, such as an age. Where the whole dataset has more than
/// 3,000 rows, a linear model takes its place, in every fold as in the saved model.
///
/// The process has a `smoothness` of 1.5. The 1,600 trees have a `rate` of 0.02, and each sees 0.6 of the
/// rows and 0.4 of the columns, but at least three.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Auto {
    /// Whether the smooth member is the Gaussian process, and not the linear model. By default, the size
    /// decides.
    gaussian_process: Option<bool>,
}

impl Learner for Auto {
    const NAME: &str = "learn.auto";
    const PHRASE: &str = "a blend of a Gaussian process (above 3,000 rows, a linear model) and boosted \
        trees, weighted on held-out groups";
    const EXAMPLE: &str = "uses: learn.auto";
    const EXAMPLE_RESULT: &str = "\
        strength [MPa]\n\
        77\n\
        37\n\
        … 103 rows";
    const CITATIONS: &[&str] = &[STACKING];
    const TARGETS: &[TargetKind] = &[TargetKind::Number];
    type Fitted = BlendModel;

    fn fit(&self, data: &Training, task: &Task) -> Result<BlendModel> {
        let members = [self.smooth_member(data)?, trees_member(data)?];
        Blend { folds: FOLDS, ..Blend::default() }.fit_members(&members, data, task)
    }
}

impl Auto {
    fn smooth_member(&self, data: &Training) -> Result<NamedLearner> {
        let smooth = if self.gaussian_process.unwrap_or(data.rows() <= MOST_ROWS_FOR_PROCESS) {
            learner("learn.gaussian_process", json!({ "smoothness": 1.5 }))?
        } else {
            Recipe::new("learn.linear")
        };
        let layout = data.features.layout();
        let long_tailed: Vec<&str> =
            layout.names().filter(|name| data.features.numbers(name).is_ok_and(has_long_tail)).collect();
        let name = smooth.operator.clone();
        let mut prepared = learner("learn.prepare", json!({ "log": long_tailed }))?;
        prepared.inputs.insert("learner".into(), vec![Value::Learner(smooth)]);
        Ok(NamedLearner { name, learner: prepared })
    }
}

fn trees_member(data: &Training) -> Result<NamedLearner> {
    let columns = data.features.columns().count() as f64;
    let column_share = (FEWEST_COLUMNS / columns).clamp(COLUMN_SHARE, 1.0);
    let settings = json!({ "trees": 1600, "rate": 0.02, "row_share": 0.6, "column_share": column_share });
    let trees = learner("learn.boosting", settings)?;
    Ok(NamedLearner { name: trees.operator.clone(), learner: trees })
}

fn learner(operator: &str, settings: Json) -> Result<Recipe> {
    Ok(Recipe { settings: serde_json::from_value(settings)?, ..Recipe::new(operator) })
}

/// Says whether positive numbers span a wide factor, and their logarithms lie more evenly round the median
/// than they do themselves.
fn has_long_tail(values: Vec<f64>) -> bool {
    let values = statistics::sorted(values);
    let least = quantile(&values, 0.0);
    let median = quantile(&values, 0.5);
    let greatest = quantile(&values, 1.0);
    let lopsidedness = |low: f64, middle: f64, high: f64| ((middle - low) / (high - low) - 0.5).abs();
    least > 0.0
        && greatest > LEAST_SPAN_OF_TAIL * least
        && lopsidedness(least.ln(), median.ln(), greatest.ln()) < lopsidedness(least, median, greatest)
}

/// Gives each `learn.auto` in a learner the members that suit a dataset of that many rows. A fold has fewer
/// rows, and would otherwise be scored with other members than are saved.
pub fn choose_members(learner: &mut Recipe, rows: usize) {
    if learner.operator == Auto::NAME {
        let setting = learner.settings.entry("gaussian_process").or_insert(Json::Null);
        if setting.is_null() {
            *setting = (rows <= MOST_ROWS_FOR_PROCESS).into();
        }
    }
    for nested in learner.inputs.values_mut().flatten() {
        if let Value::Learner(nested) = nested {
            choose_members(nested, rows);
        }
    }
}
