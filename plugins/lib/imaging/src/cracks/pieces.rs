//! The connected parts of a map.

use image::GrayImage;

/// The first and the last column and row of some pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub first: [u32; 2],
    pub last: [u32; 2],
}

impl Bounds {
    pub fn size(self) -> [u32; 2] {
        [0, 1].map(|axis| (self.last[axis] + 1).saturating_sub(self.first[axis]))
    }

    pub fn diagonal(self) -> f64 {
        f64::from(self.size()[0]).hypot(self.size()[1].into())
    }

    pub fn with(self, other: Self) -> Self {
        Self {
            first: [0, 1].map(|i| self.first[i].min(other.first[i])),
            last: [0, 1].map(|i| self.last[i].max(other.last[i])),
        }
    }

    /// The share of the other that lies within this.
    pub fn cover(self, other: Self) -> f64 {
        let [_, other, shared] = self.areas(other);
        shared / other
    }

    /// The intersection over the union.
    pub fn overlap(self, other: Self) -> f64 {
        let [own, other, shared] = self.areas(other);
        shared / (own + other - shared)
    }

    fn areas(self, other: Self) -> [f64; 3] {
        let shared = Self {
            first: [0, 1].map(|i| self.first[i].max(other.first[i])),
            last: [0, 1].map(|i| self.last[i].min(other.last[i])),
        };
        [self, other, shared].map(|own| own.size().map(f64::from).iter().product())
    }
}

pub struct Piece {
    /// Stretches of one row each, from the top.
    runs: Vec<Bounds>,
    pub bounds: Bounds,
    pub area: usize,
}

impl Piece {
    pub fn pixels(&self) -> impl Iterator<Item = [u32; 2]> + Clone {
        self.runs.iter().flat_map(|run| (run.first[0]..=run.last[0]).map(|x| [x, run.first[1]]))
    }
}

fn root(parents: &mut [usize], mut run: usize) -> usize {
    while parents[run] != run {
        (parents[run], run) = (parents[parents[run]], parents[run]);
    }
    run
}

/// The parts whose pixels are at least `least` and no more than `gap` apart along either axis, from the top.
pub fn pieces(map: &GrayImage, least: u8, gap: u32) -> Vec<Piece> {
    let (mut runs, mut parents, mut starts) = (Vec::<Bounds>::new(), Vec::new(), Vec::new());
    for (y, row) in (0..).zip(map.chunks(map.width() as usize)) {
        let mut x = 0;
        starts.push(runs.len());
        for stretch in row.chunk_by(|a, b| (*a >= least) == (*b >= least)) {
            let own = Bounds { first: [x, y], last: [x + stretch.len() as u32 - 1, y] };
            x += stretch.len() as u32;
            if stretch[0] < least {
                continue;
            }
            parents.push(runs.len());
            for above in y.saturating_sub(gap) as usize..=y as usize {
                let (start, end) = (starts[above], starts.get(above + 1).copied().unwrap_or(runs.len()));
                let first =
                    start + runs[start..end].partition_point(|other| other.last[0] + gap < own.first[0]);
                for other in (first..end).take_while(|&other| runs[other].first[0] <= own.last[0] + gap) {
                    let [a, b] = [other, runs.len()].map(|run| root(&mut parents, run));
                    parents[a.max(b)] = a.min(b);
                }
            }
            runs.push(own);
        }
    }
    let (mut all, mut numbers) = (Vec::<Piece>::new(), vec![0; runs.len()]);
    for (i, &run) in runs.iter().enumerate() {
        let first = root(&mut parents, i);
        if first == i {
            numbers[i] = all.len();
            all.push(Piece { runs: Vec::new(), bounds: run, area: 0 });
        }
        let piece = &mut all[numbers[first]];
        (piece.bounds, piece.area) = (piece.bounds.with(run), piece.area + run.size()[0] as usize);
        piece.runs.push(run);
    }
    all
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;

    #[test]
    fn pieces_hold_every_pixel_and_lie_further_apart_than_the_gap() {
        let mut random = random::seeded(1);
        let map =
            GrayImage::from_fn(40, 30, |_, _| [if random.random::<f64>() < 0.08 { 255 } else { 0 }].into());
        let is_near =
            |a: [u32; 2], b: [u32; 2], gap: u32| a[0].abs_diff(b[0]).max(a[1].abs_diff(b[1])) <= gap;
        for gap in [1, 2, 3] {
            let all = pieces(&map, 128, gap);
            assert_eq!(
                all.iter().map(|own| own.area).sum::<usize>(),
                map.iter().filter(|own| **own > 0).count()
            );
            for (i, piece) in all.iter().enumerate() {
                assert!(
                    all[..i]
                        .iter()
                        .flat_map(Piece::pixels)
                        .all(|a| piece.pixels().all(|b| !is_near(a, b, gap)))
                );
                assert!(
                    piece.area == 1
                        || piece.pixels().all(|a| piece.pixels().any(|b| a != b && is_near(a, b, gap)))
                );
            }
        }
    }
}
