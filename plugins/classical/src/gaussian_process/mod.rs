//! The learner `learn.gaussian_process` fits a Gaussian process regression.
//!
//! It first chooses the kernel's parameters, in [`evidence`], on a sample of the tests if there are many. It
//! then conditions the process on all the tests, in [`model`].

mod evidence;
mod kernel;
mod model;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Scale, random};

use evidence::Evidence;
use kernel::Kernel;
pub use kernel::{sum_over_pairs, weights_of_tests};
use model::{MOST_ROWS, ProcessModel};

/// The kernel is chosen on at most this many rows, since each attempt costs the cube of their number. More
/// rows would give steadier parameters and a much slower fit.
const MOST_ROWS_FOR_KERNEL: usize = 1200;
/// A sample of rows is drawn as whole groups if the mean group has fewer rows than this. Of larger groups,
/// too few would be drawn to span the data.
const LARGE_GROUP_ROWS: usize = 50;

/// Fits a smooth surface, with its uncertainty, by Gaussian process regression.
///
/// The features and the target are standardised. The kernel is Matérn's, with a length scale for each
/// feature, so a feature that does not matter gets a long one. Beside the noise of one test, the tests of a
/// group share an offset, as the cubes of one batch do. Without that, the surface would bend to fit each
/// batch, and predict new ones worse. The scales maximise the marginal likelihood, under weak log-normal
/// priors that steady a fit on few rows.
///
/// Far from the data the prediction falls back to the mean, and its uncertainty grows, which is what
/// `design.suggest` needs. Time grows with the cube of the rows, so it takes at most 8,000, and chooses its
/// scales on about 1,200 of them.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GaussianProcess {
    /// Matérn's ν: 2.5, or 1.5 for a rougher surface.
    #[schemars(extend("enum" = [1.5, 2.5]))]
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
    const PHRASE: &str = "a Gaussian process with a Matérn kernel of smoothness {smoothness}, and a length \
        scale for each feature";
    const EXAMPLE: &str = "uses: learn.gaussian_process\nwith: { smoothness: 1.5 }";
    const EXAMPLE_RESULT: &str = "\
        strength [MPa]\n\
        76\n\
        37\n\
        … 103 rows";
    const CITATIONS: &[&str] =
        &["Rasmussen and Williams (2006). Gaussian Processes for Machine Learning. MIT Press."];
    type Fitted = ProcessModel;

    fn fit(&self, &Samples { x, y, groups }: &Samples, task: &Task) -> Result<ProcessModel> {
        if x.rows() > MOST_ROWS {
            return Err(Error::new(format!("it takes at most {MOST_ROWS} rows, not {}", x.rows()))
                .help("its time grows with the cube of the rows: use `learn.auto`, or fewer rows"));
        }
        let feature_scales = Scale::of_columns(x);
        let target_scale = Scale::of(y);
        let features = Scale::apply_all(&feature_scales, x)?;
        let targets: Vec<f64> = y.iter().map(|&target| target_scale.apply(target)).collect();
        let standardised = Samples { x: &features, y: &targets, groups };

        let kernel = self.choose_kernel(&standardised, task)?;
        ProcessModel::new(feature_scales, target_scale, kernel, &standardised)
    }
}

impl GaussianProcess {
    fn choose_kernel(&self, standardised: &Samples, task: &Task) -> Result<Kernel> {
        let rows = sample_of_groups(standardised.groups, MOST_ROWS_FOR_KERNEL, task.seed);
        let targets: Vec<f64> = rows.iter().map(|&row| standardised.y[row]).collect();
        let groups: Vec<u32> = rows.iter().map(|&row| standardised.groups[row]).collect();
        // The offset of a single group cannot be told from the mean, nor those of lone rows from the noise.
        let group_count = pozzolan_mixes::count_groups(&groups);
        let can_tell_group_effect = group_count > 1 && group_count < rows.len();
        let evidence = Evidence {
            features: &standardised.x.take(&rows),
            targets: &targets,
            groups: &groups,
            smoothness: self.smoothness,
            has_group_effect: self.group_effect && can_tell_group_effect,
        };
        evidence.most_probable_kernel(task.host)
    }
}

/// Returns all the rows, or a random sample if there are more than `most`.
pub fn sample_of_groups(groups: &[u32], most: usize, seed: u64) -> Vec<usize> {
    let mut rows: Vec<usize> = (0..groups.len()).collect();
    if rows.len() > most {
        let keeps_groups_whole = LARGE_GROUP_ROWS * pozzolan_mixes::count_groups(groups) > rows.len();
        // Sorting by a hash is a shuffle in which the rows that hash the same number stay together.
        rows.sort_by_cached_key(|&row| {
            let number = if keeps_groups_whole { u64::from(groups[row]) } else { row as u64 };
            random::branch(seed, number)
        });
        rows.truncate(most);
    }
    rows
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::schema;

    use super::*;
    use crate::learner_checks;

    #[test]
    fn a_feature_that_does_not_matter_gets_a_long_scale() {
        let features = Matrix::from_fn(80, 2, |row, column| ((row * [37, 11][column]) % 80) as f64 / 10.0);
        let targets: Vec<f64> = features.iter_rows().map(|row| row[0].sin()).collect();
        let model = learner_checks::fit(&GaussianProcess::default(), &features, &targets).unwrap();
        let length_scales = &model.kernel.length_scales;
        assert!(length_scales[1] > 20.0 * length_scales[0]);

        let predictions = model.predict(&Matrix::new(1, 2, vec![3.05, 1.0]), Host::NONE).unwrap();
        assert!((predictions[0] - 3.05_f64.sin()).abs() < 1e-3);
    }

    #[test]
    fn scant_data_gives_a_sound_model() {
        learner_checks::assert_copes_with_scant_data(&GaussianProcess::default());
    }

    #[test]
    fn the_schema_allows_only_the_two_smoothnesses_that_the_kernel_has() {
        let settings = schemars::schema_for!(GaussianProcess);
        let smoothness = &settings.as_value()["properties"]["smoothness"];
        assert!(schema::check_value("smoothness", smoothness, &1.5.into()).is_ok());
        assert!(schema::check_value("smoothness", smoothness, &2.5.into()).is_ok());
        assert!(schema::check_value("smoothness", smoothness, &2.0.into()).is_err());
    }
}
