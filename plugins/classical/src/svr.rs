//! `learn.svr`: support vector regression with a Gaussian kernel.

use pozzolan_sdk::Scale;
use pozzolan_sdk::offers::Holding;
use pozzolan_sdk::prelude::*;

use crate::gaussians::Gaussians;
use crate::smo;

const MOST_ROWS: usize = 50_000;
/// Kernel evaluations that are worth a thread: about half a millisecond.
const CHUNK: usize = 500_000;

/// Fits a smooth surface by support vector regression, with a Gaussian kernel.
///
/// The features and the target are standardised to a mean of 0 and a standard deviation of 1. The prediction
/// is `b + sum(a_i * exp(-gamma * |z - z_i|^2))` over the training rows `z_i` that end up as support vectors.
/// An error within `epsilon` costs nothing, and the rest of it costs `c` times its size. This is
/// scikit-learn's `SVR` on standardised data.
///
/// Time grows with the square of the rows, so it takes at most 50,000. A large `c` also slows the fit. Far from
/// the data, the prediction falls back to a constant.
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
    const CITATIONS: &[&str] = &[
        "Smola and Schölkopf (2004). A tutorial on support vector regression. Statistics and Computing 14, \
         199-222.",
        "Fan, Chen and Lin (2005). Working set selection using second order information for training support \
         vector machines. Journal of Machine Learning Research 6, 1889-1918.",
    ];
    type Fitted = Machine;

    fn fit(&self, &Samples { x, y, .. }: &Samples, task: &Task) -> Result<Machine> {
        if x.rows() > MOST_ROWS {
            return Err(Error::new(format!("`learn.svr` takes at most {MOST_ROWS} rows, not {}", x.rows()))
                .help("its time grows with the square of the rows: use `learn.auto`, or fewer rows"));
        }
        task.host.proceed()?;
        let (features, target) = (Scale::of_columns(x), Scale::of(y));
        let varying = features.iter().filter(|scale| scale.deviation > 0.0).count();
        let gamma = self.gamma.unwrap_or(1.0 / varying.max(1) as f64);
        let z = Scale::apply_all(&features, x)?;

        let targets: Vec<f64> = y.iter().map(|&y| target.apply(y)).collect();
        if !z.values().iter().chain(&targets).all(|value| value.is_finite()) {
            bail!("the numbers are too large to fit a support vector machine to");
        }
        let (weights, intercept) = smo::solve(&z, &targets, gamma, self.c, self.epsilon, task.host)?;
        let kept: Vec<usize> = (0..z.rows()).filter(|&row| weights[row] != 0.0).collect();
        let weights = kept.iter().map(|&row| weights[row]).collect();
        Ok(Machine { features, target, gamma, support: z.take(&kept), weights, intercept })
    }
}

/// All but the scales is in standardised units.
#[derive(Serialize, Deserialize)]
pub struct Machine {
    features: Vec<Scale>,
    target: Scale,
    gamma: f64,
    support: Matrix,
    weights: Vec<f64>,
    intercept: f64,
}

impl Regression for Machine {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::InputsAndResults);

    fn predict(&self, x: &Matrix, host: Host) -> Result<Vec<f64>> {
        let Self { features, target, gamma, support, weights, intercept } = self;
        let z = Scale::apply_all(features, x)?;
        if (support.rows(), support.columns()) != (weights.len(), features.len())
            || !support.values().iter().all(|value| value.is_finite())
            || *gamma <= 0.0
        {
            bail!("the model is damaged: its support vectors do not fit its weights and features");
        }
        let gaussians = Gaussians::new(support, weights, *gamma);
        let chunk = (CHUNK / weights.len().max(1)).max(1).next_multiple_of(Gaussians::LANES);
        let chunks = z.in_chunks(chunk, host, |z| Ok(gaussians.sums(z)))?;
        Ok(chunks.into_iter().map(|sum| target.undo(intercept + sum)).collect())
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::wire::Packed;
    use serde_json::json;

    use super::*;
    use crate::peer;

    #[test]
    fn matches_scikit_learn() {
        // In MPa. Both solvers stop within a thousandth of the target's deviation, which is 17 MPa.
        assert!(peer::largest_difference(&Svr { c: 10.0, gamma: Some(0.1), epsilon: 0.1 }, "svr") < 0.05);
        assert!(peer::largest_difference(&Svr::default(), "svr_defaults") < 0.05);
    }

    #[test]
    fn scant_data_gives_a_sound_model() {
        for epsilon in [0.0, 0.1, 10.0] {
            peer::check_scant_data(&Svr { epsilon, ..Svr::default() });
        }
    }

    #[test]
    fn too_many_rows_are_refused() {
        let x = Matrix::from_fn(MOST_ROWS + 1, 1, |row, _| row as f64);
        let error = peer::fit(&Svr::default(), &x, x.values()).err().unwrap();
        assert!(error.to_string().contains("at most 50000 rows"));
    }

    #[test]
    fn the_stored_form_is_read_and_a_damaged_one_is_refused() {
        let predict = |weights: &[f64], width| {
            let scale = json!({ "mean": 1.0, "deviation": 2.0 });
            let data = json!({
                "features": [scale], "target": scale, "gamma": 0.25, "weights": weights, "intercept": 1.0,
                "support": { "rows": 1, "columns": 1, "values": 0 },
            });
            let stored = Packed { data, tables: vec![Table::new(1).with("value", vec![0.0])] };
            stored.unpack::<Machine>()?.predict(&Matrix::from_fn(1, width, |_, _| 5.0), Host::NONE)
        };
        assert!((predict(&[0.5], 1).unwrap()[0] - 3.0 - (-1.0_f64).exp()).abs() < 1e-12);
        assert!(predict(&[], 1).is_err() && predict(&[0.5], 2).is_err());
    }
}
