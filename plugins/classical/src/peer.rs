//! The checks that every learner here must pass. `tests/peers/classical.py` writes scikit-learn's answers.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::wire::Packed;

#[derive(Deserialize)]
struct Stored {
    x: Vec<Vec<f64>>,
    y: Vec<f64>,
    unseen: Vec<Vec<f64>>,
    predictions: IndexMap<String, Vec<f64>>,
}

/// The model as it is after being saved and loaded.
pub fn fit<R: Regressor>(learner: &R, x: &Matrix, y: &[f64]) -> Result<R::Fitted> {
    let groups: Vec<u32> = (0..y.len() as u32).collect();
    Packed::new(&learner.fit(&Samples { x, y, groups: &groups }, &Task::new(Host::NONE, 0))?)?.unpack()
}

/// How far the learner's predictions for unseen mixes lie from those stored under `name`.
pub fn largest_difference(learner: &impl Regressor, name: &str) -> f64 {
    let stored: Stored = serde_json::from_str(include_str!("../fixtures/scikit-learn.json")).unwrap();
    let matrix = |rows: &[Vec<f64>]| Matrix::new(rows.len(), rows[0].len(), rows.concat());
    let model = fit(learner, &matrix(&stored.x), &stored.y).unwrap();
    let predicted = model.predict(&matrix(&stored.unseen), Host::NONE).unwrap();
    assert_eq!(predicted.len(), stored.predictions[name].len());
    let differences =
        predicted.iter().zip(&stored.predictions[name]).map(|(ours, theirs)| (ours - theirs).abs());
    let largest = differences.max_by(f64::total_cmp).unwrap();
    println!("{name}: {largest:e}");
    largest
}

/// One row, fewer rows than features, only constant features, and a constant target.
pub fn check_scant_data(learner: &impl Regressor) {
    let varied = Matrix::from_fn(5, 8, |row, column| ((row + 1) * column % 7) as f64);
    let constant = Matrix::from_fn(5, 8, |_, _| 0.1);
    let predict = |x: &Matrix, y: &[f64]| fit(learner, x, y).unwrap().predict(&varied, Host::NONE).unwrap();
    assert_eq!(predict(&varied.take(&[0]), &[30.0]), [30.0; 5]);
    assert_eq!(predict(&varied, &[30.0; 5]), [30.0; 5]);
    for x in [&varied, &constant] {
        assert!(predict(x, &[10.0, 20.0, 25.0, 40.0, 50.0]).iter().all(|y| (9.0..51.0).contains(y)));
    }
    let model = fit(learner, &varied, &[1.0, 2.0, 3.0, 4.0, 5.0]).unwrap();
    assert!(model.predict(&varied.take(&[]), Host::NONE).unwrap().is_empty());
}
