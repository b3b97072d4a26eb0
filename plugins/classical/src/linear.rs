//! `learn.linear`: ridge regression.

use linfa::Dataset;
use linfa::traits::Fit;
use linfa_linear::LinearRegression;
use ndarray::{Array1, Array2};
use pozzolan_sdk::Scale;
use pozzolan_sdk::offers::Holding;
use pozzolan_sdk::prelude::*;

/// The least penalty for each row. It picks the smallest of the solutions that collinear features allow.
const LEAST_PENALTY: f64 = 1e-11;

/// Fits a weighted sum of the features, by ridge regression.
///
/// The features are standardised to a mean of 0 and a standard deviation of 1, and the weights `w` minimise
/// `sum((y - b - z·w)^2) + penalty * sum(w^2)`. The intercept `b` is not penalised. This is scikit-learn's
/// `StandardScaler` followed by `Ridge`.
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
    const PHRASE: &str = "a ridge regression with a penalty of {penalty}";
    const EXAMPLE: &str = "uses: learn.linear\nwith: { penalty: 0.1 }";
    const CITATIONS: &[&str] =
        &["Hoerl and Kennard (1970). Ridge regression: biased estimation for nonorthogonal problems. \
         Technometrics 12(1), 55-67."];
    type Fitted = Plane;

    fn fit(&self, &Samples { x, y, .. }: &Samples, _: &Task) -> Result<Plane> {
        let (features, target) = (Scale::of_columns(x), Scale::of(y));
        let (rows, columns) = (x.rows(), x.columns());
        // Ridge is least squares with one more row for each weight, which asks for that weight to be zero.
        let pull = self.penalty.max(LEAST_PENALTY * rows as f64).sqrt();
        let records = Array2::from_shape_fn((rows + columns, columns), |(row, column)| match row < rows {
            true => features[column].apply(x.row(row)[column]),
            false => pull * f64::from(row - rows == column),
        });
        let targets =
            Array1::from_shape_fn(rows + columns, |row| y.get(row).map_or(0.0, |&y| target.apply(y)));
        let fitted = LinearRegression::new().with_intercept(false).fit(&Dataset::new(records, targets))?;
        let weights = fitted.params().to_vec();
        if !weights.iter().all(|weight| weight.is_finite()) {
            bail!("the numbers are too large to fit a linear model to");
        }
        Ok(Plane { features, target, weights })
    }
}

#[derive(Serialize, Deserialize)]
pub struct Plane {
    features: Vec<Scale>,
    target: Scale,
    /// From standardised features to the standardised target.
    weights: Vec<f64>,
}

impl Regression for Plane {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, x: &Matrix, _: Host) -> Result<Vec<f64>> {
        let z = Scale::apply_all(&self.features, x)?;
        if self.weights.len() != self.features.len() {
            bail!("the model is damaged: it does not have a weight for each feature");
        }
        let predict =
            |row: &[f64]| self.target.undo(row.iter().zip(&self.weights).map(|(z, weight)| weight * z).sum());
        Ok(z.iter_rows().map(predict).collect())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::peer;

    #[test]
    fn matches_scikit_learn_with_collinear_and_constant_features() {
        assert!(peer::largest_difference(&Linear::default(), "ridge") < 1e-9);
        assert!(peer::largest_difference(&Linear { penalty: 0.0 }, "least_squares") < 1e-6);
    }

    #[test]
    fn scant_data_gives_a_sound_model() {
        peer::check_scant_data(&Linear::default());
        peer::check_scant_data(&Linear { penalty: 0.0 });
    }

    #[test]
    fn the_stored_form_is_read_and_a_damaged_one_is_refused() {
        let predict = |weights: &[f64], width| {
            let scale = json!({ "mean": 1.0, "deviation": 2.0 });
            let stored = json!({ "features": [scale], "target": scale, "weights": weights });
            Plane::deserialize(stored)?.predict(&Matrix::from_fn(1, width, |_, _| 5.0), Host::NONE)
        };
        assert_eq!(predict(&[0.5], 1).unwrap(), [3.0]);
        assert!(predict(&[], 1).is_err() && predict(&[0.5], 2).is_err());
    }
}
