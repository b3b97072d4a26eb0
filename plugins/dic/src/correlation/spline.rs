//! This module gives an image's greys between its pixels.
//!
//! The kernel is the cubic B-spline plus 1/42 of its second derivative. That costs the same as the plain one,
//! and biases sub-pixel displacements far less (O-MOMS: Blu, Thévenaz and Unser, 2001). As for any spline,
//! the pixels are first filtered into coefficients, so that the curve passes through them.

use super::lanes::{LANES, Lanes, add, lanes};
use super::padded::Padded;

/// The pole of the recursive filter that undoes the kernel, which is 13/21 at its centre and 4/21 beside it.
const POLE: f32 = -0.344_131_15;
/// The filter's gain is 21/4 along each axis. The 6 for each axis saves dividing the [`weights`] by that.
const GAIN: f32 = (21.0 / 4.0 / 6.0) * (21.0 / 4.0 / 6.0);

pub struct Spline {
    coefficients: Padded,
}

impl Spline {
    /// The filter starts in the margin, and has forgotten its start by the time that it reaches the image.
    pub fn new(mut image: Padded) -> Self {
        for row in image.values.chunks_mut(image.stride) {
            filter_row(row);
        }
        filter_columns(&mut image.values, image.stride);
        Self { coefficients: image }
    }

    /// The greys at `start` and at seven further places, each `step` on from the last.
    ///
    /// The step is usually close to one pixel to the right. All the lanes can then load their coefficients
    /// side by side, and differ only in their weights.
    #[inline(always)]
    pub fn along(&self, start: [f64; 2], step: [f64; 2]) -> Lanes {
        let drift = [step[0] - 1.0, step[1]];
        let drifts_a_whole_pixel = drift[0].abs().max(drift[1].abs()) >= 1.0 / (LANES - 1) as f64;
        if drifts_a_whole_pixel {
            return self.one_by_one(start, step);
        }
        let first_pixel = |axis: usize| (start[axis] + drift[axis].min(0.0) * (LANES - 1) as f64).floor();
        let left = first_pixel(0);
        let top = first_pixel(1);
        let [x, y] = [(start[0] - left) as f32, (start[1] - top) as f32];
        let [drift_x, drift_y] = [drift[0] as f32, drift[1] as f32];
        let across = weights(lanes(|i| x + drift_x * i as f32));
        let down = weights(lanes(|i| y + drift_y * i as f32));

        let corner = self.coefficients.index(left as i32 - 1, top as i32 - 1);
        let mut sums = [0.0; LANES];
        for (row, row_weights) in down.iter().enumerate() {
            let row_start = corner + row * self.coefficients.stride;
            let coefficients: &[f32; LANES + 4] =
                self.coefficients.values[row_start..].first_chunk().expect("a margin");
            let term = |i: usize, k: usize| across[k][i] * coefficients[i + k];
            add(&mut sums, |i| {
                row_weights[i] * ((term(i, 0) + term(i, 1)) + (term(i, 2) + term(i, 3)) + term(i, 4))
            });
        }
        sums
    }

    /// The slow way, for a strong stretch or rotation. Lanes beyond the subset's edge may then lie outside
    /// the margin, so the places are kept within the image.
    #[inline(never)]
    fn one_by_one(&self, start: [f64; 2], step: [f64; 2]) -> Lanes {
        let image = &self.coefficients;
        let x = |i: usize| (start[0] + step[0] * i as f64).clamp(0.0, image.width as f64);
        let y = |i: usize| (start[1] + step[1] * i as f64).clamp(0.0, image.height as f64);
        let across = weights(lanes(|i| x(i).fract() as f32));
        let down = weights(lanes(|i| y(i).fract() as f32));
        lanes(|i| {
            let corner = image.index(x(i) as i32 - 1, y(i) as i32 - 1);
            let along_row = |j: usize| {
                (0..4).map(|k| across[k][i] * image.values[corner + j * image.stride + k]).sum::<f32>()
            };
            (0..4).map(|j| down[j][i] * along_row(j)).sum()
        })
    }
}

/// Runs the recursive filter to the right, and then back.
fn filter_row(row: &mut [f32]) {
    let mut last = 0.0;
    for value in row.iter_mut() {
        last = GAIN * *value + POLE * last;
        *value = last;
    }
    for value in row.iter_mut().rev() {
        last = POLE * (last - *value);
        *value = last;
    }
}

/// Runs the recursive filter downwards and then back, on a whole row of columns at a time.
fn filter_columns(values: &mut [f32], stride: usize) {
    for start in (stride..values.len()).step_by(stride) {
        let (above, row) = values[start - stride..][..2 * stride].split_at_mut(stride);
        for (value, above) in row.iter_mut().zip(above) {
            *value += POLE * *above;
        }
    }
    for start in (stride..values.len()).step_by(stride).rev() {
        let (row, below) = values[start - stride..][..2 * stride].split_at_mut(stride);
        for (value, below) in row.iter_mut().zip(below) {
            *value = POLE * (*below - *value);
        }
    }
}

/// Six times the weights of the coefficients from −1 to 3, for places `t` between 0 and 2. Any one place
/// needs only four. With five, lanes whose places fall on either side of a pixel can be treated alike.
#[inline(always)]
fn weights(t: Lanes) -> [Lanes; 5] {
    let first = lanes(|i| truncated_cubic(1.0 - t[i]));
    let fifth = lanes(|i| truncated_cubic(t[i] - 1.0));
    let second = lanes(|i| truncated_cubic(2.0 - t[i]) - 4.0 * first[i]);
    let fourth = lanes(|i| truncated_cubic(t[i]) - 4.0 * fifth[i]);
    let third = lanes(|i| 6.0 - (first[i] + second[i]) - (fourth[i] + fifth[i]));
    [first, second, third, fourth, fifth]
}

/// The piece that the kernel is built from: x³ plus 1/42 of its second derivative, and zero below x = 0.
#[inline(always)]
fn truncated_cubic(x: f32) -> f32 {
    // This comparison is one vector instruction, where `f32::max` would also have to handle NaN.
    let x = if x > 0.0 { x } else { 0.0 };
    x * (x * x + 1.0 / 7.0)
}
