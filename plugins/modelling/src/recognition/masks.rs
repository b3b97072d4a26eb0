//! The scores of crack maps, with the pixels of all photos pooled and no tolerance.

use pozzolan_imaging::cracks::Overlap;
use pozzolan_sdk::Table;

fn pooled(all: &[Overlap]) -> Overlap {
    all.iter().copied().fold(Overlap::default(), Overlap::with)
}

/// The baseline marks every pixel.
pub fn scores(all: &[Overlap]) -> Vec<(&'static str, f64)> {
    let [sound, cracked] = pooled(all).counts.map(|row| row[0] + row[1]);
    let names = ["f1", "iou", "precision", "recall", "accuracy", "box_iou"];
    names
        .into_iter()
        .zip(pooled(all).scores())
        .chain([("baseline_f1", 2.0 * cracked / (2.0 * cracked + sound))])
        .collect()
}

pub fn error(all: &[Overlap], [of_errors, of_overlap]: [f64; 2]) -> f64 {
    let [_, iou, _, _, accuracy, _] = pooled(all).scores();
    of_errors * (1.0 - accuracy) + of_overlap * (1.0 - iou).max(0.0)
}

pub fn predictions(table: Table, all: &[Overlap]) -> Table {
    let each = |i: usize| all.iter().map(|own| own.scores()[i]).collect::<Vec<_>>();
    table.with("f1", each(0)).with("iou", each(1)).with("box_iou", each(5))
}

pub fn confusion(all: &[Overlap]) -> Vec<(String, String, f64)> {
    let (counts, names) = (pooled(all).counts, ["sound", "crack"]);
    (0..4)
        .filter(|_| !all.is_empty())
        .map(|i| (names[i / 2].into(), names[i % 2].into(), counts[i / 2][i % 2]))
        .collect()
}
