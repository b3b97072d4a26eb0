//! A first guess in whole pixels, by normalised cross-correlation through the FFT (Lewis, 1995).

use std::sync::Arc;

use rustfft::num_complex::Complex32;
use rustfft::{Fft, FftPlanner};

use super::subset::Pair;

/// A peak counts if its mismatch is at most this share of that of the best place elsewhere.
const DISTINCT: f64 = 0.8;

pub struct Search {
    /// The side of the window.
    size: usize,
    fft: Arc<dyn Fft<f32>>,
}

impl Search {
    /// For guesses that may be `reach` pixels off.
    pub fn new(half: usize, reach: usize) -> Self {
        let size = (2 * (half + reach) + 1).next_multiple_of(32);
        Self { size, fft: FftPlanner::new().plan_fft_forward(size) }
    }

    /// Leaves the result transposed, which a second transform undoes.
    fn transform(&self, values: &mut [Complex32]) {
        self.fft.process(values);
        (0..self.size).for_each(|y| (0..y).for_each(|x| values.swap(y * self.size + x, x * self.size + y)));
        self.fft.process(values);
    }

    /// The displacement of the subset at `centre`, if one place around `near` matches distinctly best.
    pub fn find(&self, pair: &Pair, centre: [i32; 2], near: [f64; 2]) -> Option<[f64; 2]> {
        let (Pair { reference, mask, deformed, .. }, size) = (pair, self.size);
        let (half, side) = (pair.options.half as i32, 2 * pair.options.half + 1);
        if !reference.holds(centre, half) {
            return None;
        }
        let pixels = (0..side * side).map(|i| {
            (
                i / side * size + i % side,
                reference.index(centre[0] - half + (i % side) as i32, centre[1] - half + (i / side) as i32),
            )
        });
        let pixels: Vec<(usize, f32)> = pixels
            .filter(|(_, at)| mask.is_none_or(|mask| mask.values[*at] > 0.0))
            .map(|(i, at)| (i, reference.values[at]))
            .collect();
        let mean = pixels.iter().map(|own| own.1).sum::<f32>() / pixels.len() as f32;
        let energy = Some(pixels.iter().map(|own| f64::from(own.1 - mean).powi(2)).sum::<f64>())
            .filter(|sum| *sum > 1e-6)?;
        let mut subset = vec![Complex32::default(); size * size];
        pixels.into_iter().for_each(|(i, grey)| subset[i].re = grey - mean);

        let [left, top] = [0, 1].map(|axis| centre[axis] + near[axis].round() as i32 - size as i32 / 2);
        let mut window = vec![Complex32::default(); size * size];
        // The sums of the greys and of their squares, above and to the left of each place.
        let mut sums = vec![[0.0; 2]; (size + 1) * (size + 1)];
        for y in 0..size {
            let mut row = [0.0; 2];
            for x in 0..size {
                let at = [left + x as i32, top + y as i32];
                let grey = if deformed.holds(at, 0) {
                    deformed.values[deformed.index(at[0], at[1])] - mean
                } else {
                    0.0
                };
                window[y * size + x].re = grey;
                row = [row[0] + f64::from(grey), row[1] + f64::from(grey * grey)];
                sums[(y + 1) * (size + 1) + x + 1] = [0, 1].map(|i| sums[y * (size + 1) + x + 1][i] + row[i]);
            }
        }
        self.transform(&mut subset);
        self.transform(&mut window);
        window.iter_mut().zip(subset).for_each(|(window, subset)| *window = window.conj() * subset);
        self.transform(&mut window);

        let places = (0..=size - side).flat_map(|y| (0..=size - side).map(move |x| (x, y)));
        let score = |(x, y): (usize, usize)| {
            let (at, corner) = ([left + x as i32 + half, top + y as i32 + half], |x: usize, y: usize| {
                sums[y * (size + 1) + x]
            });
            let [sum, squares] = [0, 1].map(|i| {
                corner(x + side, y + side)[i] - corner(x, y + side)[i] - corner(x + side, y)[i]
                    + corner(x, y)[i]
            });
            let spread = squares - sum * sum / (side * side) as f64;
            let shared = f64::from(window[y * size + x].re) / (size * size) as f64;
            (deformed.holds(at, half) && spread > 1e-3 * energy)
                .then(|| (shared / (energy * spread).sqrt(), at))
        };
        let scores: Vec<(f64, [i32; 2])> = places.filter_map(score).collect();
        let &(best, at) = scores.iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
        let elsewhere = scores
            .iter()
            .filter(|(_, other)| (other[0] - at[0]).abs().max((other[1] - at[1]).abs()) > half / 2);
        let rival = elsewhere.fold(0.0, |most, own| own.0.max(most));
        (1.001 - best < DISTINCT * (1.001 - rival))
            .then(|| [0, 1].map(|axis| f64::from(at[axis] - centre[axis])))
    }
}
