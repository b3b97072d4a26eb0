//! Direct 3 by 3 convolution. With the channels last, the three pixels of a kernel's row lie side by side, so everything
//! comes down to one loop: eight numbers, each times one vector, added to eight vectors.

use pozzolan_numerics::fused;

use super::{LANES, View};

type Lanes = [f32; LANES];

/// One picture with zeros around it, and enough after each row for a whole last step.
struct Padded {
    values: Vec<f32>,
    stride: usize,
    channels: usize,
}

impl Padded {
    fn new([_, height, width, channels]: [usize; 4]) -> Self {
        let stride = (width.next_multiple_of(LANES) + 2) * channels;
        Self { values: vec![0.0; (height + 2) * stride + LANES], stride, channels }
    }

    fn row_mut(&mut self, y: usize) -> &mut [f32] {
        &mut self.values[(y + 1) * self.stride + self.channels..]
    }

    fn fill(&mut self, picture: &[f32], width: usize) {
        for (y, row) in picture.chunks(width * self.channels).enumerate() {
            self.row_mut(y)[..row.len()].copy_from_slice(row);
        }
    }
}

#[inline(always)]
fn add<const FUSED: bool>(sums: &mut Lanes, factor: f32, lanes: &Lanes) {
    for i in 0..LANES {
        sums[i] = if FUSED { factor.mul_add(lanes[i], sums[i]) } else { factor * lanes[i] + sums[i] };
    }
}

/// For each block of outputs, row and column of the kernel, and input: the weights of the block.
fn packed(outputs: usize, inputs: usize, weight: impl Fn(usize, usize, usize) -> f32) -> Vec<Lanes> {
    let lanes = |i: usize| {
        std::array::from_fn(|lane| weight(i / (9 * inputs) * LANES + lane, i % inputs, i / inputs % 9))
    };
    (0..outputs / LANES * 9 * inputs).map(lanes).collect()
}

#[inline(always)]
fn convolve<const FUSED: bool>(
    x: &Padded,
    weights: &[Lanes],
    biases: &[Lanes],
    least: f32,
    width: usize,
    output: &mut [Lanes],
) {
    let (run, blocks) = (3 * x.channels, biases.len());
    for (y, row) in output.chunks_mut(width * blocks).enumerate() {
        for (block, (weights, bias)) in weights.chunks(3 * run).zip(biases).enumerate() {
            for (step, pixels) in row.chunks_mut(LANES * blocks).enumerate() {
                let mut sums = [*bias; LANES];
                for (down, weights) in weights.chunks_exact(run).enumerate() {
                    let start = &x.values[(y + down) * x.stride + step * LANES * x.channels..];
                    let from = |pixel: usize| &start[pixel * x.channels..][..weights.len()];
                    let runs = [from(0), from(1), from(2), from(3), from(4), from(5), from(6), from(7)];
                    for k in 0..weights.len() {
                        for pixel in 0..LANES {
                            add::<FUSED>(&mut sums[pixel], runs[pixel][k], &weights[k]);
                        }
                    }
                }
                for (pixel, sums) in pixels.chunks_mut(blocks).zip(sums) {
                    for (value, sum) in pixel[block].iter_mut().zip(sums) {
                        *value = if sum > least { sum } else { least };
                    }
                }
            }
        }
    }
}

/// Adds to the weights' slopes, which are packed like them but for each row's run being rounded up to whole lanes.
#[inline(always)]
fn correlate<const FUSED: bool>(
    x: &Padded,
    slopes: &Padded,
    [height, width]: [usize; 2],
    all: &mut [[Lanes; LANES]],
) {
    let (steps, blocks) = ((3 * x.channels).div_ceil(LANES), slopes.channels / LANES);
    for y in 0..height {
        let row: &[Lanes] = slopes.values[(y + 1) * slopes.stride + slopes.channels..]
            [..width * slopes.channels]
            .as_chunks()
            .0;
        for (i, all) in all.iter_mut().enumerate() {
            let (block, down, step) = (i / (3 * steps), i / steps % 3, i % steps);
            let (mut sums, start) = (*all, &x.values[(y + down) * x.stride + step * LANES..]);
            for pixel in 0..width {
                let (inputs, slope): (&Lanes, _) = (
                    start[pixel * x.channels..].first_chunk().expect("padding"),
                    &row[pixel * blocks + block],
                );
                for k in 0..LANES {
                    add::<FUSED>(&mut sums[k], inputs[k], slope);
                }
            }
            *all = sums;
        }
    }
}

pub fn forward(
    View(pictures, shape @ [count, height, width, inputs]): View,
    weights: &[f32],
) -> (Vec<f32>, [usize; 4]) {
    let outputs = weights.len() / (9 * inputs + 1);
    let (packed, biases) = (
        packed(outputs, inputs, |o, i, k| weights[(o * inputs + i) * 9 + k]),
        &weights[9 * inputs * outputs..],
    );
    let (mut x, mut all) = (Padded::new(shape), vec![0.0; count * height * width * outputs]);
    for (picture, output) in
        pictures.chunks(height * width * inputs).zip(all.chunks_mut(height * width * outputs))
    {
        x.fill(picture, width);
        fused!(convolve(&x, &packed, biases.as_chunks().0, 0.0, width, output.as_chunks_mut().0));
    }
    (all, [count, height, width, outputs])
}

/// The slopes for the pictures, if they are wanted, and for the weights.
pub fn backward(
    View(pictures, shape @ [_, height, width, inputs]): View,
    weights: &[f32],
    output: View,
    slopes: &[f32],
    is_wanted: bool,
) -> [Option<Vec<f32>>; 2] {
    let (outputs, steps) = (output.1[3], (3 * inputs).div_ceil(LANES));
    let turned = is_wanted.then(|| packed(inputs, outputs, |i, o, k| weights[(o * inputs + i) * 9 + 8 - k]));
    let (mut x, mut passed) = (Padded::new(shape), Padded::new(output.1));
    let (mut of_weights, mut of_biases) =
        (vec![[[0.0; LANES]; LANES]; outputs / LANES * 3 * steps], vec![0.0; outputs]);
    let (mut of_pictures, size) = (vec![0.0; if is_wanted { pictures.len() } else { 0 }], height * width);
    for (i, picture) in pictures.chunks(size * inputs).enumerate() {
        for y in 0..height {
            let (first, row) =
                ((i * height + y) * width * outputs, &mut passed.row_mut(y)[..width * outputs]);
            for ((own, slope), output) in row.iter_mut().zip(&slopes[first..]).zip(&output.0[first..]) {
                *own = if *output > 0.0 { *slope } else { 0.0 };
            }
            row.chunks(outputs)
                .for_each(|pixel| of_biases.iter_mut().zip(pixel).for_each(|(sum, slope)| *sum += slope));
        }
        x.fill(picture, width);
        fused!(correlate(&x, &passed, [height, width], &mut of_weights));
        if let Some(turned) = &turned {
            let (zeros, own) =
                (vec![[0.0; LANES]; inputs / LANES], &mut of_pictures[i * size * inputs..][..size * inputs]);
            fused!(convolve(&passed, turned, &zeros, f32::NEG_INFINITY, width, own.as_chunks_mut().0));
        }
    }
    let unpacked = |at: usize| {
        let (o, along) = (at / (9 * inputs), at % 3 * inputs + at / 9 % inputs);
        of_weights[(o / LANES * 3 + at % 9 / 3) * steps + along / LANES][along % LANES][o % LANES]
    };
    [
        is_wanted.then_some(of_pictures),
        Some((0..9 * inputs * outputs).map(unpacked).chain(of_biases).collect()),
    ]
}
