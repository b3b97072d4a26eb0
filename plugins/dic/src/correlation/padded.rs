//! An image with a mirrored margin, so that whole vectors can be loaded up to its edge.

use pozzolan_imaging::pictures::Grey;

/// The pixels that are worked on at once.
pub const LANES: usize = 8;
pub type Lanes = [f32; LANES];
const MARGIN: usize = 14;
/// The share of each neighbour along an axis in a smoothed pixel.
const BLUR: f32 = 0.1;
/// The share of a pixel's noise that is left by that.
pub const NOISE_LEFT: f64 = ((1.0 - 2.0 * BLUR) * (1.0 - 2.0 * BLUR) + 2.0 * BLUR * BLUR) as f64;

#[derive(Clone)]
pub struct Padded {
    pub width: usize,
    pub height: usize,
    pub stride: usize,
    pub values: Vec<f32>,
}

impl Padded {
    pub fn new(grey: &Grey) -> Self {
        let mirrored =
            |i: usize, count: usize| (count - 1).saturating_sub((count - 1).abs_diff(i.abs_diff(MARGIN)));
        let stride = grey.width + 2 * MARGIN;
        let mut values = Vec::with_capacity(stride * (grey.height + 2 * MARGIN));
        for row in (0..grey.height + 2 * MARGIN).map(|y| grey.row(mirrored(y, grey.height))) {
            values.extend((0..MARGIN).map(|x| row[mirrored(x, grey.width)]));
            values.extend(row);
            values.extend((stride - MARGIN..stride).map(|x| row[mirrored(x, grey.width)]));
        }
        Self { width: grey.width, height: grey.height, stride, values }
    }

    /// Blurred a little. The finest detail is what interpolation gets wrong, and it pulls displacements towards half
    /// pixels (Pan, 2013).
    pub fn smoothed(grey: &Grey) -> Self {
        let mut own = Self::new(grey);
        let blend = |before: f32, middle: f32, after: f32| middle + BLUR * (before + after - 2.0 * middle);
        let (stride, mut above) = (own.stride, own.values[..own.stride].to_vec());
        let mut blended = above.clone();
        for start in (stride..own.values.len() - stride).step_by(stride) {
            let (row, below) = own.values[start..][..2 * stride].split_at_mut(stride);
            (0..stride).for_each(|x| blended[x] = blend(above[x], row[x], below[x]));
            above.copy_from_slice(row);
            row[1..]
                .iter_mut()
                .zip(blended.windows(3))
                .for_each(|(value, near)| *value = blend(near[0], near[1], near[2]));
        }
        own
    }

    /// The position of a pixel among the values.
    #[inline(always)]
    pub fn index(&self, x: i32, y: i32) -> usize {
        (y + MARGIN as i32) as usize * self.stride + (x + MARGIN as i32) as usize
    }

    #[inline(always)]
    pub fn lanes(&self, index: usize) -> Lanes {
        *self.values[index..].first_chunk().expect("a margin")
    }

    /// Whether the square that reaches so far from a pixel lies within the image.
    pub fn holds(&self, [x, y]: [i32; 2], reach: i32) -> bool {
        x >= reach && y >= reach && x + reach < self.width as i32 && y + reach < self.height as i32
    }
}

/// A vector from each lane's value. The compiler turns this into vector instructions.
#[inline(always)]
pub fn lanes(value: impl Fn(usize) -> f32) -> Lanes {
    [value(0), value(1), value(2), value(3), value(4), value(5), value(6), value(7)]
}

#[inline(always)]
pub fn add(sums: &mut Lanes, value: impl Fn(usize) -> f32) {
    *sums = lanes(
        #[inline(always)]
        |i| sums[i] + value(i),
    );
}

#[inline(always)]
pub fn total(values: Lanes) -> f64 {
    f64::from(
        ((values[0] + values[4]) + (values[2] + values[6]))
            + ((values[1] + values[5]) + (values[3] + values[7])),
    )
}
