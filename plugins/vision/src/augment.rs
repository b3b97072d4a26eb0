//! Square views of a photo: plain, turned, or drawn at random for training.

use std::ops::Deref;

use image::{ImageBuffer, Pixel};
use pozzolan_sdk::random::{self, Random, RngExt};

/// Where each pixel of a square comes from.
#[derive(Clone, Copy)]
pub struct View {
    pub size: usize,
    centre: [f32; 2],
    /// The steps in the photo for one to the right, and for one down.
    axes: [[f32; 2]; 2],
}

impl View {
    /// The square with that top left pixel, in one of its eight orientations, of which 0 is as it is.
    pub fn exact(corner: [i32; 2], size: usize, orientation: usize) -> Self {
        let [x, y] = [1, 2].map(|bit| if orientation & bit == 0 { 1.0 } else { -1.0 });
        let axes = if orientation & 4 == 0 { [[x, 0.0], [0.0, y]] } else { [[0.0, y], [x, 0.0]] };
        Self { size, centre: corner.map(|own| own as f32 + (size as f32 - 1.0) / 2.0), axes }
    }

    /// Flipped at random. Every other one is also turned by any angle, scaled by up to `zoom`, and so a little blurred.
    pub fn drawn(corner: [i32; 2], size: usize, zoom: f32, random: &mut Random) -> Self {
        let own = Self::exact(corner, size, random.random_range(0..8));
        if random.random() {
            return own;
        }
        let ((sin, cos), scale) =
            (random.random_range(-0.8..0.8_f32).sin_cos(), zoom.powf(random.random_range(-1.0..1.0)));
        Self {
            axes: own.axes.map(|[x, y]| [scale * (cos * x - sin * y), scale * (sin * x + cos * y)]),
            ..own
        }
    }

    /// The place in the photo of each pixel, row after row.
    pub fn places(self) -> impl Iterator<Item = [f32; 2]> {
        let offsets = move || (0..self.size).map(move |i| i as f32 - (self.size as f32 - 1.0) / 2.0);
        let place =
            move |x: f32, y: f32| [0, 1].map(|i| self.centre[i] + x * self.axes[0][i] + y * self.axes[1][i]);
        offsets().flat_map(move |y| offsets().map(move |x| place(x, y)))
    }

    /// Its values, with the channels last. The photo is mirrored at its edges.
    pub fn of<P: Pixel<Subpixel = u8>, C: Deref<Target = [u8]>>(self, photo: &ImageBuffer<P, C>) -> Vec<f32> {
        let (channels, width, bytes) = (usize::from(P::CHANNEL_COUNT), photo.width() as usize, &**photo);
        let around = |place: f32, count: u32| {
            let last = (count - 1) as f32;
            let place = if (0.0..=last).contains(&place) {
                place
            } else {
                last - (place.rem_euclid((2.0 * last).max(1.0)) - last).abs().min(last)
            };
            (place as usize, (place as usize + 1).min(count as usize - 1), place - (place as usize) as f32)
        };
        let mut values = Vec::with_capacity(self.size * self.size * channels);
        self.places().for_each(|[x, y]| {
            let ((left, right, across), (top, bottom, down)) =
                (around(x, photo.width()), around(y, photo.height()));
            values.extend((0..channels).map(|channel| {
                let at = |x: usize, y: usize| f32::from(bytes[(y * width + x) * channels + channel]);
                let row = |y: usize| at(left, y) + across * (at(right, y) - at(left, y));
                row(top) + down * (row(bottom) - row(top))
            }));
        });
        values
    }
}

/// Changes the contrast, the brightness and the tint of values that are about standard.
pub fn relight(values: &mut [f32], random: &mut Random) {
    let (contrast, light) = (1.6_f32.powf(random.random_range(-1.0..1.0)), 0.2 * random::normal(random));
    let shifts = [0; 3].map(|_| (light + 0.08 * random::normal(random)) as f32);
    values
        .iter_mut()
        .zip(shifts.iter().cycle())
        .for_each(|(value, shift)| *value = *value * contrast + shift);
}
