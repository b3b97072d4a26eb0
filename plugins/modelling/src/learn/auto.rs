//! `learn.auto`: a blend that suits most lab tables.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Value, quantile};
use serde_json::json;

use super::blend::{Blend, Blended, STACKING};

/// Past this many rows, a Gaussian process takes longer than it is worth.
const MOST_FOR_PROCESS: usize = 3000;

/// Fits a blend of a Gaussian process and boosted trees, for those who do not want to choose.
///
/// The process suits few rows and smooth laws, and the trees suit many rows and sudden changes. The weights come
/// from held-out groups, as in `learn.blend`, and `model.fit` reports them. The process gets the logarithm of any
/// positive feature with a long tail, such as an age. Where the whole dataset has more than 3,000 rows, a linear model
/// takes its place, in every fold as in the saved model.
///
/// The process has a `smoothness` of 1.5. The 1,600 trees have a `rate` of 0.02, and each sees 0.6 of the rows and 0.4
/// of the columns, but at least three.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Auto {
    /// Whether the smooth member is the Gaussian process, and not the linear model. By default, the size decides.
    gaussian_process: Option<bool>,
}

/// Gives each `learn.auto` in a learner the members that suit the whole dataset. A fold has fewer rows, and would
/// otherwise be scored with other members than are saved.
pub fn choose_members(learner: &mut Recipe, rows: usize) {
    if learner.operator == Auto::NAME {
        let setting = learner.settings.entry("gaussian_process").or_insert(serde_json::Value::Null);
        if setting.is_null() {
            *setting = (rows <= MOST_FOR_PROCESS).into();
        }
    }
    for nested in learner.inputs.values_mut().flatten() {
        if let Value::Learner(nested) = nested {
            choose_members(nested, rows);
        }
    }
}

/// Whether positive numbers span more than a factor of ten, and their logarithms lie the more evenly round the median.
fn has_long_tail(values: Vec<f64>) -> bool {
    let values = pozzolan_sdk::statistics::sorted(values);
    let [least, median, most] = [0.0, 0.5, 1.0].map(|share| quantile(&values, share));
    let lopsided = |low: f64, middle: f64, high: f64| ((middle - low) / (high - low) - 0.5).abs();
    least > 0.0
        && most > 10.0 * least
        && lopsided(least.ln(), median.ln(), most.ln()) < lopsided(least, median, most)
}

impl Learner for Auto {
    const NAME: &str = "learn.auto";
    const PHRASE: &str = "a blend of a Gaussian process (above 3,000 rows, a linear model) and boosted trees, weighted on \
         held-out groups";
    const EXAMPLE: &str = "uses: learn.auto";
    const CITATIONS: &[&str] = &[STACKING];
    type Fitted = Blended;

    fn fit(&self, data: &Training, task: &Task) -> Result<Blended> {
        let recipe = |operator: &str, settings| {
            Ok::<_, Error>(Recipe { settings: serde_json::from_value(settings)?, ..Recipe::new(operator) })
        };
        let smooth = if self.gaussian_process.unwrap_or(data.rows() <= MOST_FOR_PROCESS) {
            recipe("learn.gaussian_process", json!({ "smoothness": 1.5 }))?
        } else {
            Recipe::new("learn.linear")
        };
        let share = (3.0 / data.features.columns().count() as f64).clamp(0.4, 1.0);
        let trees = recipe(
            "learn.boosting",
            json!({ "trees": 1600, "rate": 0.02, "row_share": 0.6, "column_share": share }),
        )?;
        let layout = data.features.layout();
        let tailed: Vec<&str> =
            layout.names().filter(|name| data.features.numbers(name).is_ok_and(has_long_tail)).collect();
        let (name, mut prepared) =
            (smooth.operator.clone(), recipe("learn.prepare", json!({ "log": tailed }))?);
        prepared.inputs.insert("learner".into(), vec![Value::Learner(smooth)]);
        let learners = [(name, prepared), (trees.operator.clone(), trees)];
        Blend { folds: 4, ..Blend::default() }.blend(&learners, data, task)
    }
}
