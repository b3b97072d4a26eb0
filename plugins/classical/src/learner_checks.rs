//! The tests of every regressor in this plugin share these checks: against scikit-learn's predictions, and on
//! data that has hardly anything to learn from.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::wire::Packed;

/// `tests/peers/classical.py` writes this as JSON.
#[derive(Deserialize)]
struct ScikitLearnRun {
    #[serde(rename = "x")]
    features: Vec<Vec<f64>>,
    #[serde(rename = "y")]
    targets: Vec<f64>,
    /// These are the features of further mixes, which no model was fitted on.
    unseen: Vec<Vec<f64>>,
    /// Under the name of each of scikit-learn's models, this holds its predictions for the unseen mixes.
    predictions: IndexMap<String, Vec<f64>>,
}

/// Fits a learner with each row as a group, and returns the model as it is after saving and loading.
pub fn fit<R: Regressor>(learner: &R, features: &Matrix, targets: &[f64]) -> Result<R::Fitted> {
    let groups: Vec<u32> = (0..targets.len() as u32).collect();
    let samples = Samples { x: features, y: targets, groups: &groups };
    let model = learner.fit(&samples, &Task::new(Host::NONE, 0))?;
    Packed::new(&model)?.unpack()
}

/// Returns how far the learner's predictions for unseen mixes lie, at most, from those of scikit-learn's
/// model of that name.
pub fn difference_from_scikit_learn(learner: &impl Regressor, name: &str) -> f64 {
    let run: ScikitLearnRun = serde_json::from_str(include_str!("../fixtures/scikit-learn.json")).unwrap();
    let matrix = |rows: &[Vec<f64>]| Matrix::new(rows.len(), rows[0].len(), rows.concat());
    let model = fit(learner, &matrix(&run.features), &run.targets).unwrap();
    let predictions = model.predict(&matrix(&run.unseen), Host::NONE).unwrap();
    let expected = &run.predictions[name];
    assert_eq!(predictions.len(), expected.len());

    let differences = predictions.iter().zip(expected).map(|(ours, theirs)| (ours - theirs).abs());
    let largest = differences.max_by(f64::total_cmp).unwrap();
    println!("{name}: {largest:e}");
    largest
}

/// Asserts that the learner copes with one row, a constant target, fewer rows than features, and features
/// that are all constant, and that its model can predict no rows.
pub fn assert_copes_with_scant_data(learner: &impl Regressor) {
    let varied = Matrix::from_fn(5, 8, |row, column| ((row + 1) * column % 7) as f64);
    let constant = Matrix::from_fn(5, 8, |_, _| 0.1);
    let predict_after_fit = |features: &Matrix, targets: &[f64]| {
        fit(learner, features, targets).unwrap().predict(&varied, Host::NONE).unwrap()
    };
    assert_eq!(predict_after_fit(&varied.take(&[0]), &[30.0]), [30.0; 5]);
    assert_eq!(predict_after_fit(&varied, &[30.0; 5]), [30.0; 5]);
    for features in [&varied, &constant] {
        for prediction in predict_after_fit(features, &[10.0, 20.0, 25.0, 40.0, 50.0]) {
            assert!((9.0..51.0).contains(&prediction), "{prediction}");
        }
    }
    let model = fit(learner, &varied, &[1.0, 2.0, 3.0, 4.0, 5.0]).unwrap();
    assert!(model.predict(&varied.take(&[]), Host::NONE).unwrap().is_empty());
}
