//! `learn.gaussian_process`: Gaussian process regression.

mod evidence;
mod kernel;

use std::sync::OnceLock;

use faer::linalg::solvers::{Llt, Solve};
use faer::{Col, Side};
use pozzolan_sdk::Scale;
use pozzolan_sdk::offers::Holding;
use pozzolan_sdk::prelude::*;

use self::evidence::Evidence;
use self::kernel::{Kernel, Points};

/// Their covariance and its factor take 1 GB.
const MOST_ROWS: usize = 8000;
/// The kernel is chosen on about this many rows at most, since each attempt costs their cube.
const MOST_JUDGED: usize = 1200;
/// Kernel evaluations that are worth a thread: about a millisecond.
const CHUNK: usize = 500_000;

/// Fits a smooth surface, with its uncertainty, by Gaussian process regression.
///
/// The features and the target are standardised. The kernel is Matérn's, with a length scale for each feature, so
/// a feature that does not matter gets a long one. Beside the noise of one test, the tests of a group share an
/// offset, as the cubes of one batch do. Without that, the surface would bend to fit each batch, and predict new
/// ones worse. The scales maximise the marginal likelihood, under weak log-normal priors that steady a fit on few
/// rows.
///
/// Far from the data the prediction falls back to the mean, and its uncertainty grows, which is what
/// `design.suggest` needs. Time grows with the cube of the rows, so it takes at most 8,000, and chooses its scales on
/// about 1,200 of them.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GaussianProcess {
    /// Matérn's ν: 2.5, or 1.5 for a rougher surface.
    smoothness: f64,
    /// Whether the tests of a group share an offset. It is no part of a prediction.
    group_effect: bool,
}

impl Default for GaussianProcess {
    fn default() -> Self {
        Self { smoothness: 2.5, group_effect: true }
    }
}

impl Regressor for GaussianProcess {
    const NAME: &str = "learn.gaussian_process";
    const PHRASE: &str = "a Gaussian process with a Matérn kernel of smoothness {smoothness}, and a length scale for each \
         feature";
    const EXAMPLE: &str = "uses: learn.gaussian_process\nwith: { smoothness: 1.5 }";
    const CITATIONS: &[&str] =
        &["Rasmussen and Williams (2006). Gaussian Processes for Machine Learning. MIT Press."];
    type Fitted = Process;

    fn plan(&self, plan: &mut Plan) {
        if ![1.5, 2.5].contains(&self.smoothness) {
            plan.problem(at!("smoothness"), Error::new("`smoothness` must be 1.5 or 2.5"));
        }
    }

    fn fit(&self, &Samples { x, y, groups }: &Samples, task: &Task) -> Result<Process> {
        if x.rows() > MOST_ROWS {
            return Err(Error::new(format!("it takes at most {MOST_ROWS} rows, not {}", x.rows()))
                .help("its time grows with the cube of the rows: use `learn.auto`, or fewer rows"));
        }
        let (features, target) = (Scale::of_columns(x), Scale::of(y));
        let (z, y): (_, Vec<f64>) =
            (Scale::apply_all(&features, x)?, y.iter().map(|&y| target.apply(y)).collect());

        let mut judged: Vec<usize> = (0..z.rows()).collect();
        let place = |of: u64| pozzolan_sdk::random::branch(task.seed, of);
        if judged.len() > MOST_JUDGED {
            // Whole groups, unless those are so large that few would be left.
            let is_small = 50 * pozzolan_mixes::count(groups) > judged.len();
            judged.sort_by_cached_key(|&row| place(if is_small { groups[row].into() } else { row as u64 }));
            judged.truncate(MOST_JUDGED);
        }
        let (own_y, own_groups): (Vec<f64>, Vec<u32>) =
            judged.iter().map(|&row| (y[row], groups[row])).unzip();
        let has_group_effect =
            self.group_effect && (2..judged.len()).contains(&pozzolan_mixes::count(&own_groups));
        let evidence = Evidence {
            z: &z.take(&judged),
            y: &own_y,
            groups: &own_groups,
            smoothness: self.smoothness,
            has_group_effect,
        };
        let kernel = evidence.best(task.host)?;

        let mut process = Process {
            features,
            target,
            kernel,
            z,
            groups: groups.to_vec(),
            weights: vec![0.0; y.len()],
            factor: OnceLock::new(),
        };
        process.weights = process.factor()?.solve(Col::from_fn(y.len(), |i| y[i])).iter().copied().collect();
        Ok(process)
    }
}

/// All but the scales is in standardised units.
#[derive(Serialize, Deserialize)]
pub struct Process {
    features: Vec<Scale>,
    target: Scale,
    kernel: Kernel,
    z: Matrix,
    groups: Vec<u32>,
    weights: Vec<f64>,
    #[serde(skip)]
    factor: OnceLock<Option<Llt<f64>>>,
}

impl Process {
    fn tests(&self) -> Result<Points> {
        let Self { features, kernel, z, groups, weights, .. } = self;
        if [kernel.lengths.len(), z.columns()] != [features.len(); 2]
            || [groups.len(), weights.len()] != [z.rows(); 2]
            || z.rows() > MOST_ROWS
        {
            bail!("the model is damaged: its tests do not fit its weights and features");
        }
        Ok(kernel.points(z))
    }

    fn factor(&self) -> Result<&Llt<f64>> {
        let tests = self.tests()?;
        let factor = self
            .factor
            .get_or_init(|| self.kernel.of_tests(&tests, &self.groups, None).llt(Side::Lower).ok());
        factor.as_ref().ok_or_else(|| Error::new("the tests' covariance is singular"))
    }

    fn points(&self, x: &Matrix) -> Result<Points> {
        Ok(self.kernel.points(&Scale::apply_all(&self.features, x)?))
    }
}

impl Regression for Process {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::InputsAndResults);

    fn predict(&self, x: &Matrix, host: Host) -> Result<Vec<f64>> {
        let tests = self.tests()?;
        x.in_chunks((CHUNK / tests.count.max(1)).max(1), host, |x| {
            let (points, [mut values, mut spare]) =
                (self.points(x)?, [(); 2].map(|()| vec![0.0; tests.count]));
            let predict = |row: usize| {
                tests.correlate(0, (&points, row), &mut values, &mut spare);
                self.target
                    .undo(self.kernel.signal * kernel::sum(&values, &self.weights, |k, weight| k * weight))
            };
            Ok((0..x.rows()).map(predict).collect())
        })
    }

    fn covariance(&self, x: &Matrix, others: &Matrix) -> Result<Option<Matrix>> {
        let (tests, factor, kernel) = (self.tests()?, self.factor()?, &self.kernel);
        let explained = |points: &Points| {
            let mut shares = kernel.between(&tests, points);
            factor.L().solve_lower_triangular_in_place(&mut shares);
            shares
        };
        let (own, theirs) = (self.points(x)?, self.points(others)?);
        let shares = explained(&own);
        let shared = kernel.between(&own, &theirs) - shares.transpose() * explained(&theirs);
        // A mix that is still to be cast is a group of its own.
        let entry = |row: usize, i: usize| match i < others.rows() {
            true => shared[(row, i)] + kernel.group * f64::from(x.row(row) == others.row(i)),
            false => (kernel.signal - shares.col(row).squared_norm_l2()).max(0.0) + kernel.group,
        };
        Ok(Some(Matrix::from_fn(x.rows(), others.rows() + 1, |row, i| {
            entry(row, i) * self.target.deviation.powi(2)
        })))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::peer;

    #[test]
    fn one_test_gives_the_closed_form() {
        let unit = Scale { mean: 0.0, deviation: 1.0 };
        let process = Process {
            features: vec![unit],
            target: Scale { mean: 30.0, deviation: 2.0 },
            kernel: Kernel { smoothness: 2.5, lengths: vec![2.0], signal: 3.0, group: 0.5, noise: 0.5 },
            z: Matrix::new(1, 1, vec![0.0]),
            groups: vec![0],
            weights: vec![0.25],
            factor: OnceLock::new(),
        };
        let k = |r: f64| 3.0 * (1.0 + 5_f64.sqrt() * r + 5.0 * r * r / 3.0) * (-5_f64.sqrt() * r).exp();
        let at = |x: f64| Matrix::new(1, 1, vec![x]);
        assert!((process.predict(&at(1.0), Host::NONE).unwrap()[0] - 30.0 - k(0.5) / 2.0).abs() < 1e-9);
        let found = process.covariance(&at(1.0), &at(-2.0)).unwrap().unwrap();
        let expected = [k(1.5) - k(0.5) * k(1.0) / 4.0, 3.5 - k(0.5).powi(2) / 4.0];
        assert!(found.values().iter().zip(expected).all(|(found, due)| (found - 4.0 * due).abs() < 1e-9));
    }

    #[test]
    fn a_feature_that_does_not_matter_gets_a_long_scale() {
        let x = Matrix::from_fn(80, 2, |row, i| ((row * [37, 11][i]) % 80) as f64 / 10.0);
        let y: Vec<f64> = x.iter_rows().map(|row| row[0].sin()).collect();
        let process = peer::fit(&GaussianProcess::default(), &x, &y).unwrap();
        assert!(process.kernel.lengths[1] > 20.0 * process.kernel.lengths[0]);
        let unseen = process.predict(&Matrix::new(1, 2, vec![3.05, 1.0]), Host::NONE).unwrap();
        assert!((unseen[0] - 3.05_f64.sin()).abs() < 1e-3);
    }

    #[test]
    fn scant_data_gives_a_sound_model() {
        peer::check_scant_data(&GaussianProcess::default());
    }
}
