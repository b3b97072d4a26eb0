//! This file has the scores and the tuning loss of masks.
//!
//! The pixels of all photos are pooled, and a crack that is found one pixel off counts as missed.

use pozzolan_imaging::cracks::Overlap;
use pozzolan_sdk::prelude::*;

use crate::targets::columns;
use crate::targets::interface::MaskWeights;

/// These name the two kinds of pixel, in the order in which [`Overlap::counts`] has them.
const PIXEL_KINDS: [&str; 2] = ["sound", "crack"];
pub const NAMES: [&str; 7] = ["f1", "iou", "precision", "recall", "accuracy", "box_iou", "baseline_f1"];

/// Returns a score for each of the [`NAMES`].
pub fn all(rows: &[Overlap]) -> [f64; 7] {
    let pooled = pooled(rows);
    let MaskScores { f1, iou, precision, recall, accuracy, box_iou } = MaskScores::of(&pooled);
    // The baseline marks every pixel as a crack.
    let [sound, cracked] = pooled.counts.map(|[found_sound, found_cracked]| found_sound + found_cracked);
    [f1, iou, precision, recall, accuracy, box_iou, 2.0 * cracked / (2.0 * cracked + sound)]
}

pub fn loss(rows: &[Overlap], weights: MaskWeights) -> f64 {
    let MaskScores { iou, accuracy, .. } = MaskScores::of(&pooled(rows));
    // With no crack measured or found, the IoU is NaN, and the greater of that and zero is zero.
    weights.wrong_pixels * (1.0 - accuracy) + weights.lacking_overlap * (1.0 - iou).max(0.0)
}

/// Adds each row's own scores to a table that has as many.
pub fn with_row_columns(table: Table, rows: &[Overlap]) -> Table {
    let scores: Vec<MaskScores> = rows.iter().map(MaskScores::of).collect();
    table
        .with("f1", scores.iter().map(|row| row.f1).collect::<Vec<_>>())
        .with("iou", scores.iter().map(|row| row.iou).collect::<Vec<_>>())
        .with("box_iou", scores.iter().map(|row| row.box_iou).collect::<Vec<_>>())
}

pub fn confusion(rows: &[Overlap]) -> Table {
    let kinds = if rows.is_empty() { &[][..] } else { &PIXEL_KINDS };
    let counts = pooled(rows).counts;
    columns::confusion(kinds, |measured, predicted| counts[measured][predicted])
}

fn pooled(rows: &[Overlap]) -> Overlap {
    let mut total = Overlap::default();
    for row in rows {
        total = total.with(*row);
    }
    total
}

/// The scores of an overlap, by name.
struct MaskScores {
    f1: f64,
    iou: f64,
    precision: f64,
    recall: f64,
    accuracy: f64,
    box_iou: f64,
}

impl MaskScores {
    fn of(overlap: &Overlap) -> Self {
        let [f1, iou, precision, recall, accuracy, box_iou] = overlap.scores();
        Self { f1, iou, precision, recall, accuracy, box_iou }
    }
}
