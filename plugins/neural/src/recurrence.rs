//! An LSTM layer's steps, and the way back through them, as one operation of burn. As separate ones, they take
//! three times as long as in PyTorch.

use faer::{Accum, MatMut, MatRef};
use pozzolan_autodiff::{Forward, Operation, Passed, View};

use crate::arithmetic::{multiply, sigmoid, tanh};

/// Takes the inputs' share of the gates as `[steps, rows, 4 units]`, and the layer's weights with its biases as a last
/// row. Gives the outputs as `[steps, rows, units]`. It keeps the gates once they are squashed, and then the cells.
#[derive(Debug)]
pub struct Recurrence;

/// The gates of one row: forget, input, output and candidate.
#[inline(always)]
fn quarters<T>(gates: &[T]) -> [&[T]; 4] {
    let units = gates.len() / 4;
    std::array::from_fn(|i| &gates[i * units..][..units])
}

impl Operation for Recurrence {
    fn forward(&self, [View(inputs, [steps, rows, width, _]), View(weights, _)]: [View; 2]) -> Forward {
        let units = width / 4;
        let (size, (weights, biases)) = (rows * units, weights.split_at(units * width));
        // Before the cells of the first step come zeros.
        let mut kept = Vec::with_capacity(inputs.len() + (steps + 1) * size);
        kept.extend(inputs);
        kept.resize(inputs.len() + (steps + 1) * size, 0.0);
        let ((gates, cells), mut outputs) = (kept.split_at_mut(inputs.len()), vec![0.0; steps * size]);
        for (step, gates) in gates.chunks_mut(rows * width).enumerate() {
            let (earlier, output) = outputs.split_at_mut(step * size);
            if step > 0 {
                let last = MatRef::from_row_major_slice(&earlier[(step - 1) * size..], rows, units);
                let weights = MatRef::from_row_major_slice(weights, units, width);
                multiply(MatMut::from_row_major_slice_mut(gates, rows, width), Accum::Add, last, weights);
            }
            let ((old, new), share) = (cells[step * size..].split_at_mut(size), f32::from(step > 0));
            pozzolan_numerics::vectors::widest(
                #[inline(always)]
                || {
                    for (row, gates) in gates.chunks_mut(width).enumerate() {
                        let (squashed, candidates) = gates.split_at_mut(3 * units);
                        for (gate, bias) in squashed.iter_mut().zip(biases) {
                            *gate = sigmoid(*gate + share * bias);
                        }
                        for (gate, bias) in candidates.iter_mut().zip(&biases[3 * units..]) {
                            *gate = tanh(*gate + share * bias);
                        }
                        let at = row * units..(row + 1) * units;
                        advance(quarters(gates), &old[at.clone()], &mut new[at.clone()], &mut output[at]);
                    }
                },
            );
        }
        Forward { values: outputs, shape: [steps, rows, units].into(), kept }
    }

    fn backward(&self, Passed { inputs, output, kept, slopes, .. }: Passed) -> [Option<Vec<f32>>; 2] {
        let ([steps, rows, width, _], units) = (inputs[0].1, output.1[2]);
        let (size, (gates, cells)) = (rows * units, kept.split_at(steps * rows * width));
        let weights = MatRef::from_row_major_slice(&inputs[1].0[..units * width], units, width);
        let (mut of_gates, mut of_cells, mut of_outputs) =
            (vec![0.0; gates.len()], vec![0.0; size], slopes.to_vec());
        for (step, (own, gates)) in
            of_gates.chunks_mut(rows * width).zip(gates.chunks(rows * width)).enumerate().rev()
        {
            let (earlier, of_output) = of_outputs.split_at_mut(step * size);
            pozzolan_numerics::vectors::widest(
                #[inline(always)]
                || {
                    for (row, (own, gates)) in own.chunks_mut(width).zip(gates.chunks(width)).enumerate() {
                        let (at, [old, new]) =
                            (row * units, [step, step + 1].map(|step| &cells[step * size + row * units..]));
                        retreat(quarters(gates), [old, new], &of_output[at..], &mut of_cells[at..], own);
                    }
                },
            );
            if step > 0 {
                let last = MatMut::from_row_major_slice_mut(&mut earlier[(step - 1) * size..], rows, units);
                multiply(
                    last,
                    Accum::Add,
                    MatRef::from_row_major_slice(own, rows, width),
                    weights.transpose(),
                );
            }
        }
        let (mut of_layer, count) = (vec![0.0; (units + 1) * width], (steps - 1) * rows);
        let ((of_weights, of_biases), later) =
            (of_layer.split_at_mut(units * width), &of_gates[rows * width..]);
        multiply(
            MatMut::from_row_major_slice_mut(of_weights, units, width),
            Accum::Add,
            MatRef::from_row_major_slice(&output.0[..count * units], count, units).transpose(),
            MatRef::from_row_major_slice(later, count, width),
        );
        later
            .chunks(width)
            .for_each(|row| of_biases.iter_mut().zip(row).for_each(|(sum, slope)| *sum += slope));
        [Some(of_gates), Some(of_layer)]
    }
}

#[inline(always)]
fn advance([forget, input, output, candidate]: [&[f32]; 4], old: &[f32], new: &mut [f32], shown: &mut [f32]) {
    let units = forget.len();
    let (old, new, shown) = (&old[..units], &mut new[..units], &mut shown[..units]);
    for i in 0..units {
        new[i] = forget[i] * old[i] + input[i] * candidate[i];
        shown[i] = output[i] * tanh(new[i]);
    }
}

/// Turns the slopes of a row's new cells into those of its old ones, and fills in those of its gates.
#[inline(always)]
fn retreat(
    [forget, input, output, candidate]: [&[f32]; 4],
    [old, new]: [&[f32]; 2],
    of_shown: &[f32],
    of_cells: &mut [f32],
    of_gates: &mut [f32],
) {
    let units = forget.len();
    let (old, new, of_shown, of_cells) =
        (&old[..units], &new[..units], &of_shown[..units], &mut of_cells[..units]);
    let (of_forget, rest) = of_gates.split_at_mut(units);
    let (of_input, rest) = rest.split_at_mut(units);
    let (of_output, of_candidate) = rest[..2 * units].split_at_mut(units);
    for i in 0..units {
        let squashed = tanh(new[i]);
        of_output[i] = of_shown[i] * squashed * output[i] * (1.0 - output[i]);
        of_cells[i] += of_shown[i] * output[i] * (1.0 - squashed * squashed);
    }
    for i in 0..units {
        of_forget[i] = of_cells[i] * old[i] * forget[i] * (1.0 - forget[i]);
        of_input[i] = of_cells[i] * candidate[i] * input[i] * (1.0 - input[i]);
        of_candidate[i] = of_cells[i] * input[i] * (1.0 - candidate[i] * candidate[i]);
        of_cells[i] *= forget[i];
    }
}
