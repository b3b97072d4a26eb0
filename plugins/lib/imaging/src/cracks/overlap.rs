//! How well a map matches the true one.

use image::GrayImage;

use crate::cracks::{GAP, ON, pieces};

/// Counts of pixels, which add up over photos.
#[derive(Clone, Copy, Default)]
pub struct Overlap {
    /// By whether a pixel is on a true crack, and then on a found one.
    pub counts: [[f64; 2]; 2],
    /// Over the true cracks, their pixels times the best overlap of their box with that of a found one.
    boxes: f64,
}

impl Overlap {
    /// Both have one size.
    pub fn of(truth: &GrayImage, found: &GrayImage) -> Self {
        let mut counts = [[0_u64; 2]; 2];
        truth
            .iter()
            .zip(found.iter())
            .for_each(|(truth, found)| counts[usize::from(*truth >= ON)][usize::from(*found >= ON)] += 1);
        let [truths, founds] = [truth, found].map(|map| {
            let mut all = pieces(map, ON, GAP);
            // Beyond these lie specks, which would make the pairs too many.
            all.sort_by_key(|own| std::cmp::Reverse(own.area));
            all.truncate(2000);
            all
        });
        let best = |own: &crate::cracks::Piece| {
            own.area as f64 * founds.iter().map(|other| own.bounds.overlap(other.bounds)).fold(0.0, f64::max)
        };
        Self {
            counts: counts.map(|row| row.map(|count| count as f64)),
            boxes: truths.iter().map(best).fold(0.0, |sum, own| sum + own),
        }
    }

    pub fn with(self, other: Self) -> Self {
        Self {
            counts: [0, 1].map(|a| [0, 1].map(|b| self.counts[a][b] + other.counts[a][b])),
            boxes: self.boxes + other.boxes,
        }
    }

    /// The F1, the IoU, the precision, the recall, the accuracy and the boxes' IoU.
    pub fn scores(self) -> [f64; 6] {
        let [[neither, extra], [missed, both]] = self.counts;
        let (wrong, truths) = (extra + missed, both + missed);
        [
            2.0 * both / (2.0 * both + wrong),
            both / (both + wrong),
            both / (both + extra),
            both / truths,
            1.0 - wrong / (wrong + both + neither),
            self.boxes / truths,
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_shifted_bars_have_the_scores_that_counting_gives() {
        let bar = |from: u32| {
            GrayImage::from_fn(20, 5, |x, y| {
                [if y == 2 && (from..from + 10).contains(&x) { 255 } else { 0 }].into()
            })
        };
        assert_eq!(
            Overlap::of(&bar(0), &bar(5)).scores(),
            [0.5, 1.0 / 3.0, 0.5, 0.5, 0.9, 10.0 * (1.0 / 3.0) / 10.0]
        );
    }
}
