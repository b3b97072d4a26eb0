//! The learner `learn.svr` fits a support vector regression with a Gaussian kernel.
//!
//! It has a solver of its own, in [`smo`], because linfa's holds the whole kernel matrix in memory.

mod gaussians;
mod smo;

use pozzolan_sdk::Scale;
use pozzolan_sdk::offers::Holding;
use pozzolan_sdk::prelude::*;

use gaussians::Gaussians;

/// The time of a fit grows with the square of the rows, so more are refused.
const MOST_ROWS: usize = 50_000;
/// So many kernel evaluations take about half a millisecond, which is worth a thread.
const EVALUATIONS_PER_CHUNK: usize = 500_000;

/// Fits a smooth surface by support vector regression, with a Gaussian kernel.
///
/// The features and the target are standardised to a mean of 0 and a standard deviation of 1. The prediction
/// is `b + sum(a_i * exp(-gamma * |z - z_i|^2))` over the training rows `z_i` that end up as support vectors.
/// An error within `epsilon` costs nothing, and the rest of it costs `c` times its size. This is
/// scikit-learn's `SVR` on standardised data.
///
/// Time grows with the square of the rows, so it takes at most 50,000. A large `c` also slows the fit. Far
/// from the data, the prediction falls back to a constant.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Svr {
    /// The cost of an error. A higher one follows the data more closely.
    #[schemars(range(min = 1e-6, max = 1e5))]
    c: f64,
    /// How quickly a row's influence fades with distance. By default, one over the number of features that
    /// vary.
    #[schemars(range(min = 1e-9, max = 1e4))]
    gamma: Option<f64>,
    /// The error that costs nothing, in standard deviations of the target.
    #[schemars(range(min = 0, max = 10))]
    epsilon: f64,
}

impl Default for Svr {
    fn default() -> Self {
        Self { c: 1.0, gamma: None, epsilon: 0.1 }
    }
}

impl Regressor for Svr {
    const NAME: &str = "learn.svr";
    const PHRASE: &str =
        "a support vector regression with a Gaussian kernel (C = {c}[, γ = {gamma}], ε = {epsilon})";
    const EXAMPLE: &str = "uses: learn.svr\nwith: { c: 10, gamma: 0.1, epsilon: 0.1 }";
    const EXAMPLE_RESULT: &str = "\
        strength [MPa]\n\
        78\n\
        37\n\
        … 103 rows";
    const CITATIONS: &[&str] = &[
        "Smola and Schölkopf (2004). A tutorial on support vector regression. Statistics and Computing 14, \
         199-222.",
        "Fan, Chen and Lin (2005). Working set selection using second order information for training \
         support vector machines. Journal of Machine Learning Research 6, 1889-1918.",
    ];
    type Fitted = SvrModel;

    fn fit(&self, &Samples { x, y, .. }: &Samples, task: &Task) -> Result<SvrModel> {
        if x.rows() > MOST_ROWS {
            return Err(Error::new(format!("`learn.svr` takes at most {MOST_ROWS} rows, not {}", x.rows()))
                .help("its time grows with the square of the rows: use `learn.auto`, or fewer rows"));
        }
        task.host.proceed()?;
        let feature_scales = Scale::of_columns(x);
        let target_scale = Scale::of(y);
        let features = Scale::apply_all(&feature_scales, x)?;
        let targets: Vec<f64> = y.iter().map(|&target| target_scale.apply(target)).collect();
        if !features.values().iter().chain(&targets).all(|value| value.is_finite()) {
            bail!("the numbers are too large to fit a support vector machine to");
        }

        let varying_features = feature_scales.iter().filter(|scale| scale.deviation > 0.0).count();
        let gamma = self.gamma.unwrap_or(1.0 / varying_features.max(1) as f64);
        let parameters = smo::Parameters { gamma, c: self.c, epsilon: self.epsilon };
        let solution = smo::solve(&features, &targets, parameters, task.host)?;

        let support_rows: Vec<usize> = (0..x.rows()).filter(|&row| solution.weights[row] != 0.0).collect();
        Ok(SvrModel {
            feature_scales,
            target_scale,
            gamma,
            support_vectors: features.take(&support_rows),
            weights: support_rows.iter().map(|&row| solution.weights[row]).collect(),
            intercept: solution.intercept,
        })
    }
}

/// Everything in it but the scales is in standardised units.
#[derive(Serialize, Deserialize)]
pub struct SvrModel {
    #[serde(rename = "features")]
    feature_scales: Vec<Scale>,
    #[serde(rename = "target")]
    target_scale: Scale,
    gamma: f64,
    /// These are the training rows whose weight is not zero.
    #[serde(rename = "support")]
    support_vectors: Matrix,
    weights: Vec<f64>,
    intercept: f64,
}

impl SvrModel {
    /// A model is read from a user's file, so its parts need not fit each other.
    fn is_damaged(&self) -> bool {
        self.support_vectors.rows() != self.weights.len()
            || self.support_vectors.columns() != self.feature_scales.len()
            || !self.support_vectors.values().iter().all(|value| value.is_finite())
            || self.gamma <= 0.0
    }
}

impl Regression for SvrModel {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::InputsAndResults);

    fn predict(&self, features: &Matrix, host: Host) -> Result<Vec<f64>> {
        let standardised = Scale::apply_all(&self.feature_scales, features)?;
        if self.is_damaged() {
            bail!("the model is damaged: its support vectors do not fit its weights and features");
        }
        let gaussians = Gaussians::new(&self.support_vectors, &self.weights, self.gamma);
        let rows_per_chunk =
            (EVALUATIONS_PER_CHUNK / self.weights.len().max(1)).max(1).next_multiple_of(gaussians::LANES);
        let sums = standardised.in_chunks(rows_per_chunk, host, |chunk| Ok(gaussians.sums(chunk)))?;
        Ok(sums.into_iter().map(|sum| self.target_scale.undo(self.intercept + sum)).collect())
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::wire::Packed;
    use serde_json::json;

    use super::*;
    use crate::learner_checks::{self, assert_copes_with_scant_data, difference_from_scikit_learn};

    #[test]
    fn matches_scikit_learn() {
        // The limit is in MPa. Both solvers stop within a thousandth of the target's deviation of 17 MPa.
        let tuned = Svr { c: 10.0, gamma: Some(0.1), epsilon: 0.1 };
        assert!(difference_from_scikit_learn(&tuned, "svr") < 0.05);
        assert!(difference_from_scikit_learn(&Svr::default(), "svr_defaults") < 0.05);
    }

    #[test]
    fn scant_data_gives_a_sound_model() {
        for epsilon in [0.0, 0.1, 10.0] {
            assert_copes_with_scant_data(&Svr { epsilon, ..Svr::default() });
        }
    }

    #[test]
    fn too_many_rows_are_refused() {
        let features = Matrix::from_fn(MOST_ROWS + 1, 1, |row, _| row as f64);
        let error = learner_checks::fit(&Svr::default(), &features, features.values()).err().unwrap();
        assert!(error.to_string().contains("at most 50000 rows"));
    }

    /// Loads a stored model of one feature and one support vector, and predicts a row of that many columns.
    fn predict_with_stored(weights: &[f64], columns: usize) -> Result<Vec<f64>> {
        let scale = json!({ "mean": 1.0, "deviation": 2.0 });
        let data = json!({
            "features": [scale], "target": scale, "gamma": 0.25, "weights": weights, "intercept": 1.0,
            "support": { "rows": 1, "columns": 1, "values": 0 },
        });
        let stored = Packed { data, tables: vec![Table::new(1).with("value", vec![0.0])] };
        stored.unpack::<SvrModel>()?.predict(&Matrix::from_fn(1, columns, |_, _| 5.0), Host::NONE)
    }

    #[test]
    fn the_stored_form_is_read_and_a_damaged_one_is_refused() {
        let expected = 3.0 + (-1.0_f64).exp();
        assert!((predict_with_stored(&[0.5], 1).unwrap()[0] - expected).abs() < 1e-12);
        assert!(predict_with_stored(&[], 1).is_err());
        assert!(predict_with_stored(&[0.5], 2).is_err());
    }
}
