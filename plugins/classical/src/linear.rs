//! The learner `learn.linear` fits a ridge regression. linfa solves it, as a problem of plain least squares.
//! For classes, `logistic` finds the weights.

use linfa::Dataset;
use linfa::traits::Fit;
use linfa_linear::LinearRegression;
use ndarray::{Array1, Array2};
use pozzolan_sdk::offers::Holding;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{ClassSamples, ClassScores, Link, Scale};

use crate::logistic;

/// The penalty is never less than this for each row. That is too little to move a weight which the data
/// decides, and it picks the smallest of the solutions that collinear features allow.
const LEAST_PENALTY_PER_ROW: f64 = 1e-11;

/// Fits a weighted sum of the features, by ridge regression.
///
/// The features are standardised to a mean of 0 and a standard deviation of 1, and the weights `w` minimise
/// `sum((y - b - z·w)^2) + penalty * sum(w^2)`. The intercept `b` is not penalised. This is scikit-learn's
/// `StandardScaler` followed by `Ridge`.
///
/// For classes it is a multinomial logistic regression, which minimises the sum of the log losses plus
/// `penalty * sum(w^2) / 2`, as scikit-learn's does with `C = 1 / penalty`.
///
/// Features that are sums of others share their weight, and a constant feature gets none. The model cannot
/// bend, so give it features that do, such as the logarithm of the age.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Linear {
    /// How strongly the weights are drawn towards zero. 0 gives ordinary least squares.
    #[schemars(range(min = 0, max = 1e12))]
    penalty: f64,
}

impl Default for Linear {
    fn default() -> Self {
        Self { penalty: 1.0 }
    }
}

impl Regressor for Linear {
    const NAME: &str = "learn.linear";
    const PHRASE: &str = "a linear model with a ridge penalty of {penalty}";
    const EXAMPLE: &str = "uses: learn.linear\nwith: { penalty: 0.1 }";
    const EXAMPLE_RESULT: &str = "\
        strength [MPa]\n\
        60\n\
        38\n\
        … 103 rows";
    const CITATIONS: &[&str] =
        &["Hoerl and Kennard (1970). Ridge regression: biased estimation for nonorthogonal problems. \
         Technometrics 12(1), 55-67."];
    const TARGETS: &[TargetKind] = &[TargetKind::Number, TargetKind::Class];
    type Fitted = LinearModel;

    fn fit(&self, &Samples { x, y, .. }: &Samples, _: &Task) -> Result<LinearModel> {
        let feature_scales = Scale::of_columns(x);
        let target_scale = Scale::of(y);
        let rows = x.rows();
        let columns = x.columns();

        // Ridge is least squares with one more row for each weight, which asks for that weight to be zero.
        let root_of_penalty = self.penalty.max(LEAST_PENALTY_PER_ROW * rows as f64).sqrt();
        let mut records = Array2::zeros((rows + columns, columns));
        let mut targets = Array1::zeros(rows + columns);
        for row in 0..rows {
            for (column, scale) in feature_scales.iter().enumerate() {
                records[(row, column)] = scale.apply(x.row(row)[column]);
            }
            targets[row] = target_scale.apply(y[row]);
        }
        for column in 0..columns {
            records[(rows + column, column)] = root_of_penalty;
        }

        let fitted = LinearRegression::new().with_intercept(false).fit(&Dataset::new(records, targets))?;
        let weights: Vec<f64> = fitted.params().to_vec();
        if !weights.iter().all(|weight| weight.is_finite()) {
            bail!("the numbers are too large to fit a linear model to");
        }
        Ok(LinearModel { feature_scales, target_scale, weights })
    }

    fn fit_classes(&self, samples: &ClassSamples, task: &Task) -> Result<ClassScores<LinearModel>> {
        let feature_scales = Scale::of_columns(samples.x);
        let standardised = Scale::apply_all(&feature_scales, samples.x)?;
        let lines = logistic::fit(&ClassSamples { x: &standardised, ..*samples }, self.penalty, task.host)?;
        let model = |line: &[f64]| LinearModel {
            feature_scales: feature_scales.clone(),
            target_scale: Scale { mean: line[0], deviation: 1.0 },
            weights: line[1..].to_vec(),
        };
        Ok(ClassScores { regressions: lines.iter_rows().map(model).collect(), link: Link::Logarithms })
    }
}

#[derive(Serialize, Deserialize)]
pub struct LinearModel {
    #[serde(rename = "features")]
    feature_scales: Vec<Scale>,
    #[serde(rename = "target")]
    target_scale: Scale,
    /// These lead from the standardised features to the standardised target, so they need no intercept.
    weights: Vec<f64>,
}

impl Regression for LinearModel {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, features: &Matrix, _: Host) -> Result<Vec<f64>> {
        let standardised = Scale::apply_all(&self.feature_scales, features)?;
        if self.weights.len() != self.feature_scales.len() {
            bail!("the model is damaged: it does not have a weight for each feature");
        }
        let predict_row = |row: &[f64]| {
            let sum = row.iter().zip(&self.weights).map(|(feature, weight)| weight * feature).sum();
            self.target_scale.undo(sum)
        };
        Ok(standardised.iter_rows().map(predict_row).collect())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::learner_checks::{assert_copes_with_scant_data, difference_from_scikit_learn};

    #[test]
    fn matches_scikit_learn_with_collinear_and_constant_features() {
        assert!(difference_from_scikit_learn(&Linear::default(), "ridge") < 1e-9);
        assert!(difference_from_scikit_learn(&Linear { penalty: 0.0 }, "least_squares") < 1e-6);
    }

    #[test]
    fn scant_data_gives_a_sound_model() {
        assert_copes_with_scant_data(&Linear::default());
        assert_copes_with_scant_data(&Linear { penalty: 0.0 });
    }

    /// Loads a stored model of one feature, and predicts a row of that many columns.
    fn predict_with_stored(weights: &[f64], columns: usize) -> Result<Vec<f64>> {
        let scale = json!({ "mean": 1.0, "deviation": 2.0 });
        let stored = json!({ "features": [scale], "target": scale, "weights": weights });
        LinearModel::deserialize(stored)?.predict(&Matrix::from_fn(1, columns, |_, _| 5.0), Host::NONE)
    }

    #[test]
    fn the_stored_form_is_read_and_a_damaged_one_is_refused() {
        assert_eq!(predict_with_stored(&[0.5], 1).unwrap(), [3.0]);
        assert!(predict_with_stored(&[], 1).is_err());
        assert!(predict_with_stored(&[0.5], 2).is_err());
    }
}
