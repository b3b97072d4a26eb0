//! This module finds the connected pieces of a crack map, and steps over small gaps as it does so.
//!
//! It works on *runs*, which are unbroken stretches of cracked pixels in one row, because there are far fewer
//! of those than pixels. Each run is joined to those near it with a union-find structure.

use std::ops::Range;

use image::GrayImage;

use super::bounds::Bounds;

/// The pixels of one crack.
pub struct Piece {
    /// Its runs from the top, each as a box that is one pixel high.
    runs: Vec<Bounds>,
    pub bounds: Bounds,
    /// The number of its pixels.
    pub area: usize,
}

impl Piece {
    /// The column and the row of each pixel, in reading order.
    pub fn pixels(&self) -> impl Iterator<Item = [u32; 2]> + Clone {
        self.runs.iter().flat_map(|run| (run.left..=run.right).map(|x| [x, run.top]))
    }
}

/// The pieces whose pixels are at least `threshold`, in the order of their first pixels. Two pixels belong to
/// one piece if they are no more than `gap` apart along either axis.
pub fn pieces(map: &GrayImage, threshold: u8, gap: u32) -> Vec<Piece> {
    let mut runs = JoinedRuns::default();
    for (y, row) in (0..).zip(map.chunks(map.width() as usize)) {
        runs.start_row();
        let mut left = 0;
        for stretch in row.chunk_by(|a, b| (*a >= threshold) == (*b >= threshold)) {
            let length = stretch.len() as u32;
            if stretch[0] >= threshold {
                runs.add(Bounds { left, top: y, right: left + length - 1, bottom: y }, gap);
            }
            left += length;
        }
    }
    runs.into_pieces()
}

/// The runs so far, in reading order, and which of them belong together.
#[derive(Default)]
struct JoinedRuns {
    runs: Vec<Bounds>,
    /// For each run, an earlier one of the same piece. The first run of a piece is its root, and has itself.
    parents: Vec<usize>,
    /// For each row, the position of its first run.
    row_starts: Vec<usize>,
}

impl JoinedRuns {
    fn start_row(&mut self) {
        self.row_starts.push(self.runs.len());
    }

    fn add(&mut self, run: Bounds, gap: u32) {
        let added = self.runs.len();
        self.parents.push(added);
        for row in run.top.saturating_sub(gap)..=run.top {
            for neighbour in self.runs_near(run, row as usize, gap) {
                self.join(neighbour, added);
            }
        }
        self.runs.push(run);
    }

    /// The positions of the runs in a row that come within `gap` columns of `run`.
    fn runs_near(&self, run: Bounds, row: usize, gap: u32) -> Range<usize> {
        let row_start = self.row_starts[row];
        let row_end = self.row_starts.get(row + 1).copied().unwrap_or(self.runs.len());
        let first =
            row_start + self.runs[row_start..row_end].partition_point(|other| other.right + gap < run.left);
        let count =
            self.runs[first..row_end].iter().take_while(|other| other.left <= run.right + gap).count();
        first..first + count
    }

    fn join(&mut self, run: usize, other: usize) {
        let root = self.root(run);
        let other_root = self.root(other);
        self.parents[root.max(other_root)] = root.min(other_root);
    }

    fn root(&mut self, mut run: usize) -> usize {
        while self.parents[run] != run {
            let parent = self.parents[run];
            // Pointing at the grandparent shortens the way for later searches.
            self.parents[run] = self.parents[parent];
            run = parent;
        }
        run
    }

    fn into_pieces(mut self) -> Vec<Piece> {
        let mut pieces: Vec<Piece> = Vec::new();
        let mut piece_of_root = vec![0; self.runs.len()];
        for i in 0..self.runs.len() {
            let run = self.runs[i];
            let root = self.root(i);
            if root == i {
                piece_of_root[root] = pieces.len();
                pieces.push(Piece { runs: Vec::new(), bounds: run, area: 0 });
            }
            let piece = &mut pieces[piece_of_root[root]];
            piece.bounds = piece.bounds.union(run);
            piece.area += run.width() as usize;
            piece.runs.push(run);
        }
        pieces
    }
}

#[cfg(test)]
mod tests {
    use image::Luma;
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;

    /// Whether the piece has another pixel within `gap` of this one.
    fn has_neighbour(piece: &Piece, [x, y]: [u32; 2], gap: u32) -> bool {
        let distance = |[other_x, other_y]: [u32; 2]| other_x.abs_diff(x).max(other_y.abs_diff(y));
        piece.pixels().any(|other| (1..=gap).contains(&distance(other)))
    }

    #[test]
    fn pieces_hold_every_pixel_and_lie_further_apart_than_the_gap() {
        let mut random = random::seeded(1);
        let map = GrayImage::from_fn(40, 30, |_, _| Luma([255 * u8::from(random.random::<f64>() < 0.08)]));
        let cracked_pixels = map.iter().filter(|value| **value > 0).count();
        for gap in [1, 2, 3] {
            let found = pieces(&map, 128, gap);
            assert_eq!(found.iter().map(|piece| piece.area).sum::<usize>(), cracked_pixels);
            for (i, piece) in found.iter().enumerate() {
                let mut earlier_pixels = found[..i].iter().flat_map(Piece::pixels);
                assert!(!earlier_pixels.any(|pixel| has_neighbour(piece, pixel, gap)));
                assert!(piece.area == 1 || piece.pixels().all(|pixel| has_neighbour(piece, pixel, gap)));
            }
        }
    }
}
