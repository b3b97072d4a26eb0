//! A direct 3 by 3 convolution with ReLU, and its gradients.
//!
//! With the channels last, the three pixels under a row of the kernel lie side by side in memory. That is
//! called a run here. Everything then comes down to one loop: eight numbers, each times one vector, are added
//! to eight vectors. Those sums stay in registers, so the speed depends on the exact shape of the loops, and
//! on all that they call being inlined.

use pozzolan_autodiff::{BackwardInputs, TensorView};
use pozzolan_numerics::fused;

/// The numbers in one vector. A convolution's filters come in blocks of this many.
pub const LANES: usize = 8;
/// The cells of the kernel, which are numbered row after row.
const TAPS: usize = 9;

type Lanes = [f32; LANES];

/// One picture with zeros around it, and enough zeros after each row for a whole last step of [`LANES`]
/// pixels.
struct Padded {
    values: Vec<f32>,
    /// The distance from one row to the next.
    stride: usize,
    channels: usize,
}

impl Padded {
    fn new([_, height, width, channels]: [usize; 4]) -> Self {
        let stride = (width.next_multiple_of(LANES) + 2) * channels;
        Self { values: vec![0.0; (height + 2) * stride + LANES], stride, channels }
    }

    /// The values from the first pixel of the picture's row `y` on.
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
fn add_scaled<const FUSED: bool>(sums: &mut Lanes, factor: f32, lanes: &Lanes) {
    for i in 0..LANES {
        sums[i] = if FUSED { factor.mul_add(lanes[i], sums[i]) } else { factor * lanes[i] + sums[i] };
    }
}

/// Lays weights out as [`convolve`] reads them: for each block of outputs, each tap and each input, one
/// vector with the weights of that block. `weight` is given the output, the input and the tap.
fn pack(outputs: usize, inputs: usize, weight: impl Fn(usize, usize, usize) -> f32) -> Vec<Lanes> {
    let vector = |i: usize| {
        let block = i / (TAPS * inputs);
        std::array::from_fn(|lane| weight(block * LANES + lane, i % inputs, i / inputs % TAPS))
    };
    (0..outputs / LANES * TAPS * inputs).map(vector).collect()
}

/// Convolves one picture, and raises each result to at least `floor`. A floor of zero is ReLU.
#[inline(always)]
fn convolve<const FUSED: bool>(
    picture: &Padded,
    weights: &[Lanes],
    biases: &[Lanes],
    floor: f32,
    width: usize,
    output: &mut [Lanes],
) {
    let run = 3 * picture.channels;
    let blocks = biases.len();
    for (y, row) in output.chunks_mut(width * blocks).enumerate() {
        for (block, (weights, bias)) in weights.chunks(3 * run).zip(biases).enumerate() {
            // Each step works out one block of outputs for eight neighbouring pixels.
            for (step, pixels) in row.chunks_mut(LANES * blocks).enumerate() {
                let mut sums = [*bias; LANES];
                for (kernel_row, weights) in weights.chunks_exact(run).enumerate() {
                    let start = &picture.values
                        [(y + kernel_row) * picture.stride + step * LANES * picture.channels..];
                    let from = |pixel: usize| &start[pixel * picture.channels..][..weights.len()];
                    let runs = [from(0), from(1), from(2), from(3), from(4), from(5), from(6), from(7)];
                    for k in 0..weights.len() {
                        for pixel in 0..LANES {
                            add_scaled::<FUSED>(&mut sums[pixel], runs[pixel][k], &weights[k]);
                        }
                    }
                }
                for (pixel, sums) in pixels.chunks_mut(blocks).zip(sums) {
                    for (value, sum) in pixel[block].iter_mut().zip(sums) {
                        *value = if sum > floor { sum } else { floor };
                    }
                }
            }
        }
    }
}

/// Adds one picture's part to the gradient of the weights. `sum_gradient` is the gradient of the outputs
/// before their ReLU.
///
/// `tiles` are laid out like the [packed](pack) weights, except that each run is rounded up to whole steps of
/// eight inputs. A tile has one such step for one block of outputs.
#[inline(always)]
fn correlate<const FUSED: bool>(
    picture: &Padded,
    sum_gradient: &Padded,
    [height, width]: [usize; 2],
    tiles: &mut [[Lanes; LANES]],
) {
    let steps = (3 * picture.channels).div_ceil(LANES);
    let blocks = sum_gradient.channels / LANES;
    for y in 0..height {
        let first = (y + 1) * sum_gradient.stride + sum_gradient.channels;
        let row: &[Lanes] = sum_gradient.values[first..][..width * sum_gradient.channels].as_chunks().0;
        for (i, tile) in tiles.iter_mut().enumerate() {
            let block = i / (3 * steps);
            let kernel_row = i / steps % 3;
            let step = i % steps;
            let mut sums = *tile;
            let start = &picture.values[(y + kernel_row) * picture.stride + step * LANES..];
            for pixel in 0..width {
                let inputs: &Lanes = start[pixel * picture.channels..].first_chunk().expect("padding");
                let derivatives = &row[pixel * blocks + block];
                for k in 0..LANES {
                    add_scaled::<FUSED>(&mut sums[k], inputs[k], derivatives);
                }
            }
            *tile = sums;
        }
    }
}

/// Takes the gradient of the weights out of the tiles of [`correlate`], in PyTorch's order.
fn unpack(tiles: &[[Lanes; LANES]], outputs: usize, inputs: usize) -> impl Iterator<Item = f32> {
    let steps = (3 * inputs).div_ceil(LANES);
    (0..TAPS * inputs * outputs).map(move |i| {
        let output = i / (TAPS * inputs);
        let input = i / TAPS % inputs;
        let tap = i % TAPS;
        let along_run = tap % 3 * inputs + input;
        let tile = (output / LANES * 3 + tap / 3) * steps + along_run / LANES;
        tiles[tile][along_run % LANES][output % LANES]
    })
}

/// The convolved pictures, and their shape. `layer` has the weights and then the biases.
pub fn forward(pictures: TensorView, layer: &[f32]) -> (Vec<f32>, [usize; 4]) {
    let [count, height, width, inputs] = pictures.shape;
    let outputs = layer.len() / (TAPS * inputs + 1);
    let weights = pack(outputs, inputs, |output, input, tap| layer[(output * inputs + input) * TAPS + tap]);
    let biases = &layer[TAPS * inputs * outputs..];

    let pixels = height * width;
    let mut padded = Padded::new(pictures.shape);
    let mut results = vec![0.0; count * pixels * outputs];
    for (picture, result) in pictures.values.chunks(pixels * inputs).zip(results.chunks_mut(pixels * outputs))
    {
        padded.fill(picture, width);
        fused!(convolve(&padded, &weights, biases.as_chunks().0, 0.0, width, result.as_chunks_mut().0));
    }
    (results, [count, height, width, outputs])
}

/// The gradient of the pictures, if it is needed, and that of the weights and biases.
pub fn backward(given: BackwardInputs) -> [Option<Vec<f32>>; 2] {
    let [pictures, layer] = given.inputs;
    let [_, height, width, inputs] = pictures.shape;
    let outputs = given.output.shape[3];
    let picture_size = height * width * inputs;

    // The pictures' gradient is itself a convolution, whose kernel is turned by half a circle and has its
    // inputs and outputs swapped.
    let mut turned_weights = Vec::new();
    let mut picture_gradient = None;
    if given.needs_gradient[0] {
        turned_weights = pack(inputs, outputs, |input, output, tap| {
            layer.values[(output * inputs + input) * TAPS + (TAPS - 1 - tap)]
        });
        picture_gradient = Some(vec![0.0; pictures.values.len()]);
    }
    let mut tiles = vec![[[0.0; LANES]; LANES]; outputs / LANES * 3 * (3 * inputs).div_ceil(LANES)];
    let mut bias_gradient = vec![0.0; outputs];

    let mut padded = Padded::new(pictures.shape);
    let mut sum_gradient = Padded::new(given.output.shape);
    for (i, picture) in pictures.values.chunks(picture_size).enumerate() {
        for y in 0..height {
            let first = (i * height + y) * width * outputs;
            let row = &mut sum_gradient.row_mut(y)[..width * outputs];
            relu_backward(&given.output.values[first..], &given.output_gradient[first..], row);
            for pixel in row.chunks(outputs) {
                for (sum, derivative) in bias_gradient.iter_mut().zip(pixel) {
                    *sum += derivative;
                }
            }
        }
        padded.fill(picture, width);
        fused!(correlate(&padded, &sum_gradient, [height, width], &mut tiles));
        if let Some(gradient) = &mut picture_gradient {
            let no_biases = vec![[0.0; LANES]; inputs / LANES];
            let result = gradient[i * picture_size..][..picture_size].as_chunks_mut().0;
            fused!(convolve(&sum_gradient, &turned_weights, &no_biases, f32::NEG_INFINITY, width, result));
        }
    }
    [picture_gradient, Some(unpack(&tiles, outputs, inputs).chain(bias_gradient).collect())]
}

/// Fills `sum_gradient`. ReLU lets a derivative through only where its output is positive.
#[inline(always)]
fn relu_backward(outputs: &[f32], output_gradient: &[f32], sum_gradient: &mut [f32]) {
    for ((passed, derivative), output) in sum_gradient.iter_mut().zip(output_gradient).zip(outputs) {
        *passed = if *output > 0.0 { *derivative } else { 0.0 };
    }
}
