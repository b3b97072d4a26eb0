//! This file has the scores and the tuning loss for a target that is a mask, which marks the cracks in a
//! photo.
//!
//! The pixels of all photos are pooled, and a crack that is found one pixel off counts as missed. A mask is a
//! cell with the bytes of a PNG, JPEG, BMP or TIFF file, which is why this plugin holds those decoders.

use pozzolan_imaging::cracks::{self, Overlap};
use pozzolan_imaging::pictures;
use pozzolan_sdk::prelude::*;

use super::categorical::{Categorical, ColumnIn, ConfusionCell, NamedScore};
use super::interface::MaskWeights;

/// These name the two kinds of pixel, in the order in which [`Overlap::counts`] has them.
const PIXEL_KINDS: [&str; 2] = ["sound", "crack"];

pub struct Masks;

impl Categorical for Masks {
    type Comparison = Overlap;

    fn extras() -> Vec<Column> {
        Vec::new()
    }

    fn compare(measured: ColumnIn, predicted: ColumnIn, host: Host) -> Result<Vec<Overlap>> {
        let measured = pictures::cells(measured.table, measured.name)?;
        let predicted = pictures::cells(predicted.table, predicted.name)?;
        host.map(measured.len(), |row| {
            let found = cracks::decode(predicted[row])?;
            let truth = cracks::decode_for(measured[row], found.dimensions().into())?;
            Ok(Overlap::of(&truth, &found))
        })
    }

    fn scores(rows: &[Overlap]) -> Vec<NamedScore> {
        let pooled = pooled(rows);
        let scores = MaskScores::of(&pooled);
        // The baseline marks every pixel as a crack.
        let [sound, cracked] = pooled.counts.map(|[found_sound, found_cracked]| found_sound + found_cracked);
        vec![
            NamedScore { name: "f1", value: scores.f1 },
            NamedScore { name: "iou", value: scores.iou },
            NamedScore { name: "precision", value: scores.precision },
            NamedScore { name: "recall", value: scores.recall },
            NamedScore { name: "accuracy", value: scores.accuracy },
            NamedScore { name: "box_iou", value: scores.box_iou },
            NamedScore { name: "baseline_f1", value: 2.0 * cracked / (2.0 * cracked + sound) },
        ]
    }

    fn loss(rows: &[Overlap], weights: MaskWeights) -> f64 {
        let MaskScores { iou, accuracy, .. } = MaskScores::of(&pooled(rows));
        // With no crack measured or found, the IoU is NaN, and the greater of that and zero is zero.
        weights.wrong_pixels * (1.0 - accuracy) + weights.lacking_overlap * (1.0 - iou).max(0.0)
    }

    fn with_row_columns(table: Table, rows: &[Overlap]) -> Table {
        let scores: Vec<MaskScores> = rows.iter().map(MaskScores::of).collect();
        table
            .with("f1", scores.iter().map(|row| row.f1).collect::<Vec<_>>())
            .with("iou", scores.iter().map(|row| row.iou).collect::<Vec<_>>())
            .with("box_iou", scores.iter().map(|row| row.box_iou).collect::<Vec<_>>())
    }

    fn confusion(rows: &[Overlap]) -> Vec<ConfusionCell> {
        let mut cells = Vec::new();
        if rows.is_empty() {
            return cells;
        }
        for (measured, counts) in PIXEL_KINDS.into_iter().zip(pooled(rows).counts) {
            for (predicted, count) in PIXEL_KINDS.into_iter().zip(counts) {
                cells.push(ConfusionCell { measured: measured.into(), predicted: predicted.into(), count });
            }
        }
        cells
    }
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
