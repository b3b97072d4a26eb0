//! This module scores how well a found crack map matches the true one, pixel by pixel and crack by crack.

use std::cmp::Reverse;

use image::GrayImage;

use super::map::{GAP, ON};
use super::pieces::{Piece, pieces};

/// Only this many of a map's largest pieces are compared. The rest are specks, and comparing every true piece
/// with every found one would take too long on a noisy map.
const MOST_PIECES: usize = 2000;

/// Counts of pixels, which can be added up over photos before they are turned into scores.
#[derive(Clone, Copy, Default)]
pub struct Overlap {
    /// The confusion matrix. The first index is 1 on a true crack, and the second is 1 on a found one.
    pub counts: [[f64; 2]; 2],
    /// The sum over the true cracks of each one's pixels, times the best IoU of its box with a found box.
    weighted_box_overlap: f64,
}

impl Overlap {
    /// Compares two maps of one size.
    pub fn of(truth: &GrayImage, found: &GrayImage) -> Self {
        let mut counts = [[0_u64; 2]; 2];
        for (&true_pixel, &found_pixel) in truth.iter().zip(found.iter()) {
            counts[usize::from(true_pixel >= ON)][usize::from(found_pixel >= ON)] += 1;
        }

        let found_cracks = largest_pieces(found);
        let mut weighted_box_overlap = 0.0;
        for true_crack in largest_pieces(truth) {
            let overlaps = found_cracks.iter().map(|crack| true_crack.bounds.overlap(crack.bounds));
            weighted_box_overlap += true_crack.area as f64 * overlaps.fold(0.0, f64::max);
        }
        Self { counts: counts.map(|row| row.map(|count| count as f64)), weighted_box_overlap }
    }

    /// The counts of both together.
    pub fn with(mut self, other: Self) -> Self {
        for (count, added) in self.counts.as_flattened_mut().iter_mut().zip(other.counts.as_flattened()) {
            *count += added;
        }
        self.weighted_box_overlap += other.weighted_box_overlap;
        self
    }

    /// The F1, the IoU, the precision, the recall, the accuracy and the boxes' IoU, in that order.
    pub fn scores(self) -> [f64; 6] {
        let [[true_negatives, false_positives], [false_negatives, true_positives]] = self.counts;
        let wrong = false_positives + false_negatives;
        let truly_cracked = true_positives + false_negatives;

        let f1 = 2.0 * true_positives / (2.0 * true_positives + wrong);
        let iou = true_positives / (true_positives + wrong);
        let precision = true_positives / (true_positives + false_positives);
        let recall = true_positives / truly_cracked;
        let accuracy = 1.0 - wrong / (wrong + true_positives + true_negatives);
        let box_iou = self.weighted_box_overlap / truly_cracked;
        [f1, iou, precision, recall, accuracy, box_iou]
    }
}

fn largest_pieces(map: &GrayImage) -> Vec<Piece> {
    let mut largest = pieces(map, ON, GAP);
    largest.sort_by_key(|piece| Reverse(piece.area));
    largest.truncate(MOST_PIECES);
    largest
}

#[cfg(test)]
mod tests {
    use image::Luma;

    use super::*;

    /// A map of 100 pixels, of which ten in a row are cracked.
    fn bar(left: u32) -> GrayImage {
        let mut map = GrayImage::new(20, 5);
        for x in left..left + 10 {
            map[(x, 2)] = Luma([255]);
        }
        map
    }

    #[test]
    fn two_shifted_bars_have_the_scores_that_counting_gives() {
        let scores = Overlap::of(&bar(0), &bar(5)).scores();
        assert_eq!(scores, [0.5, 1.0 / 3.0, 0.5, 0.5, 0.9, 10.0 * (1.0 / 3.0) / 10.0]);
    }
}
