//! Interpolation of an image by the cubic B-spline plus 1/42 of its second derivative. That costs the same as the
//! plain one, and pulls sub-pixel displacements far less (O-MOMS: Blu, Thévenaz and Unser, 2001).

use super::padded::{LANES, Lanes, Padded, add, lanes};

/// The kernel is 13/21 at its centre and 4/21 beside it.
const POLE: f32 = -0.344_131_15;
const GAIN: f32 = (21.0 / 4.0 / 6.0) * (21.0 / 4.0 / 6.0);

/// The spline's coefficients, over 36 so that the weights need no division.
pub struct Spline(Padded);

#[inline(always)]
fn cube(x: f32) -> f32 {
    let x = if x > 0.0 { x } else { 0.0 };
    x * (x * x + 1.0 / 7.0)
}

/// Six times the weights of the coefficients from −1 to 3, for places between 0 and 2. With five of them, lanes whose
/// pixels fall in neighbouring cells can still load their coefficients side by side.
#[inline(always)]
fn weights(t: Lanes) -> [Lanes; 5] {
    let (first, last) = (lanes(|i| cube(1.0 - t[i])), lanes(|i| cube(t[i] - 1.0)));
    let (second, fourth) =
        (lanes(|i| cube(2.0 - t[i]) - 4.0 * first[i]), lanes(|i| cube(t[i]) - 4.0 * last[i]));
    [first, second, lanes(|i| 6.0 - (first[i] + second[i]) - (fourth[i] + last[i])), fourth, last]
}

impl Spline {
    /// The filter starts in the margin, and has forgotten that by the time that it reaches the image.
    pub fn new(mut image: Padded) -> Self {
        let Padded { stride, values, .. } = &mut image;
        for row in values.chunks_mut(*stride) {
            let mut last = 0.0;
            row.iter_mut().for_each(|value| {
                (*value, last) = (GAIN * *value + POLE * last, GAIN * *value + POLE * last)
            });
            row.iter_mut()
                .rev()
                .for_each(|value| (*value, last) = (POLE * (last - *value), POLE * (last - *value)));
        }
        for start in (*stride..values.len()).step_by(*stride) {
            let (above, row) = values[start - *stride..][..2 * *stride].split_at_mut(*stride);
            row.iter_mut().zip(above).for_each(|(value, above)| *value += POLE * *above);
        }
        for start in (*stride..values.len()).step_by(*stride).rev() {
            let (row, below) = values[start - *stride..][..2 * *stride].split_at_mut(*stride);
            row.iter_mut().zip(below).for_each(|(value, below)| *value = POLE * (*below - *value));
        }
        Self(image)
    }

    /// The values at `start` and at further places, each `step` on from the last.
    #[inline(always)]
    pub fn along(&self, start: [f64; 2], step: [f64; 2]) -> Lanes {
        let drift = [step[0] - 1.0, step[1]];
        if drift[0].abs().max(drift[1].abs()) >= 1.0 / (LANES - 1) as f64 {
            return self.one_by_one(start, step);
        }
        let least = |axis: usize| (start[axis] + drift[axis].min(0.0) * (LANES - 1) as f64).floor();
        let (left, top) = (least(0), least(1));
        let (x, y, drift) =
            ((start[0] - left) as f32, (start[1] - top) as f32, [drift[0] as f32, drift[1] as f32]);
        let (across, down) =
            (weights(lanes(|i| x + drift[0] * i as f32)), weights(lanes(|i| y + drift[1] * i as f32)));
        let (corner, mut sums) = (self.0.index(left as i32 - 1, top as i32 - 1), [0.0; LANES]);
        for (row, down) in down.iter().enumerate() {
            let cells: &[f32; LANES + 4] =
                self.0.values[corner + row * self.0.stride..].first_chunk().expect("a margin");
            let term = |i: usize, k: usize| across[k][i] * cells[i + k];
            add(&mut sums, |i| {
                down[i] * ((term(i, 0) + term(i, 1)) + (term(i, 2) + term(i, 3)) + term(i, 4))
            });
        }
        sums
    }

    /// For a strong stretch or rotation. Lanes beyond the subset's edge may lie anywhere.
    #[inline(never)]
    fn one_by_one(&self, start: [f64; 2], step: [f64; 2]) -> Lanes {
        let place = |axis: usize, i: usize| {
            (start[axis] + step[axis] * i as f64).clamp(0.0, [self.0.width, self.0.height][axis] as f64)
        };
        let [across, down] = [0, 1].map(|axis| weights(lanes(|i| place(axis, i).fract() as f32)));
        lanes(|i| {
            let corner = self.0.index(place(0, i) as i32 - 1, place(1, i) as i32 - 1);
            let row = |j: usize| {
                (0..4).map(|k| across[k][i] * self.0.values[corner + j * self.0.stride + k]).sum::<f32>()
            };
            (0..4).map(|j| down[j][i] * row(j)).sum()
        })
    }
}
