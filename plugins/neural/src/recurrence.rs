//! All steps of an LSTM layer, and backpropagation through them, as one custom operation of burn.
//!
//! As separate operations, they take three times as long as in PyTorch. The inner loops are written for
//! vector instructions: all that they call is inlined, and slices are cut to one length before a loop so that
//! it needs no bounds checks.

use faer::{MatMut, MatRef};
use pozzolan_autodiff::{BackwardInputs, ForwardOutput, Operation, TensorView};

use crate::arithmetic::{add_product, sigmoid, tanh};

pub const LSTM_CITATION: &str =
    "Hochreiter and Schmidhuber (1997). Long short-term memory. Neural Computation 9(8), 1735-1780.";

/// The first tensor is what the inputs add to the gates, as `[steps, rows, 4 * units]`. The second has the
/// recurrent weights, with the biases as a last row. The result has the outputs, as `[steps, rows, units]`.
///
/// For the backward pass it saves the activated gates, and after them the cells: first zeros, and then those
/// after each step.
#[derive(Debug)]
pub struct Recurrence;

/// The activated gates of one row at one step, each with a value for each unit.
struct Gates<'a> {
    forget: &'a [f32],
    input: &'a [f32],
    output: &'a [f32],
    candidate: &'a [f32],
}

impl<'a> Gates<'a> {
    #[inline(always)]
    fn of_row(row: &'a [f32]) -> Self {
        let units = row.len() / 4;
        Self {
            forget: &row[..units],
            input: &row[units..][..units],
            output: &row[2 * units..][..units],
            candidate: &row[3 * units..][..units],
        }
    }
}

impl Operation for Recurrence {
    fn forward(&self, [inputs, layer]: [TensorView; 2]) -> ForwardOutput {
        let [steps, rows, width, _] = inputs.shape;
        let units = width / 4;
        let step_size = rows * units;
        let (weights, biases) = layer.values.split_at(units * width);

        let saved_size = inputs.values.len() + (steps + 1) * step_size;
        let mut saved = Vec::with_capacity(saved_size);
        saved.extend(inputs.values);
        saved.resize(saved_size, 0.0);
        let (gates, cells) = saved.split_at_mut(inputs.values.len());
        let mut outputs = vec![0.0; steps * step_size];

        for (step, gates) in gates.chunks_mut(rows * width).enumerate() {
            let (earlier_outputs, output) = outputs.split_at_mut(step * step_size);
            if step > 0 {
                add_product(
                    MatMut::from_row_major_slice_mut(gates, rows, width),
                    MatRef::from_row_major_slice(&earlier_outputs[(step - 1) * step_size..], rows, units),
                    MatRef::from_row_major_slice(weights, units, width),
                );
            }
            let (old_cells, new_cells) = cells[step * step_size..].split_at_mut(step_size);
            // The first step has no earlier output, and skips the recurrent layer with its biases.
            let bias_factor = f32::from(step > 0);
            pozzolan_numerics::vectors::widest(
                #[inline(always)]
                || {
                    for (row, gates) in gates.chunks_mut(width).enumerate() {
                        let (sigmoid_gates, candidates) = gates.split_at_mut(3 * units);
                        for (gate, bias) in sigmoid_gates.iter_mut().zip(biases) {
                            *gate = sigmoid(*gate + bias_factor * bias);
                        }
                        for (gate, bias) in candidates.iter_mut().zip(&biases[3 * units..]) {
                            *gate = tanh(*gate + bias_factor * bias);
                        }
                        let span = row * units..(row + 1) * units;
                        cell_forward(
                            Gates::of_row(gates),
                            &old_cells[span.clone()],
                            &mut new_cells[span.clone()],
                            &mut output[span],
                        );
                    }
                },
            );
        }
        ForwardOutput { values: outputs, shape: [steps, rows, units].into(), saved }
    }

    fn backward(&self, given: BackwardInputs) -> [Option<Vec<f32>>; 2] {
        let [inputs, layer] = given.inputs;
        let [steps, rows, width, _] = inputs.shape;
        let units = width / 4;
        let step_size = rows * units;
        let (gates, cells) = given.saved.split_at(steps * rows * width);
        let weights = MatRef::from_row_major_slice(&layer.values[..units * width], units, width);

        let mut gate_gradients = vec![0.0; gates.len()];
        let mut cell_gradient = vec![0.0; step_size];
        let mut output_gradients = given.output_gradient.to_vec();
        let by_step = gate_gradients.chunks_mut(rows * width).zip(gates.chunks(rows * width));
        for (step, (gate_gradient, gates)) in by_step.enumerate().rev() {
            let (earlier_gradients, output_gradient) = output_gradients.split_at_mut(step * step_size);
            pozzolan_numerics::vectors::widest(
                #[inline(always)]
                || {
                    let by_row = gate_gradient.chunks_mut(width).zip(gates.chunks(width));
                    for (row, (gate_gradient, gates)) in by_row.enumerate() {
                        let first = row * units;
                        cell_backward(
                            Gates::of_row(gates),
                            &cells[step * step_size + first..],
                            &cells[(step + 1) * step_size + first..],
                            &output_gradient[first..],
                            &mut cell_gradient[first..],
                            gate_gradient,
                        );
                    }
                },
            );
            if step > 0 {
                let previous = &mut earlier_gradients[(step - 1) * step_size..];
                add_product(
                    MatMut::from_row_major_slice_mut(previous, rows, units),
                    MatRef::from_row_major_slice(gate_gradient, rows, width),
                    weights.transpose(),
                );
            }
        }
        let layer_gradient = layer_gradient(given.output, &gate_gradients);
        [Some(gate_gradients), Some(layer_gradient)]
    }
}

/// The gradient of the recurrent weights and biases. They lead from each step's output to the next one's
/// gates.
fn layer_gradient(outputs: TensorView, gate_gradients: &[f32]) -> Vec<f32> {
    let [steps, rows, units, _] = outputs.shape;
    let width = 4 * units;
    let transitions = (steps - 1) * rows;
    let after_first_step = &gate_gradients[rows * width..];

    let mut gradient = vec![0.0; (units + 1) * width];
    let (weight_gradient, bias_gradient) = gradient.split_at_mut(units * width);
    add_product(
        MatMut::from_row_major_slice_mut(weight_gradient, units, width),
        MatRef::from_row_major_slice(&outputs.values[..transitions * units], transitions, units).transpose(),
        MatRef::from_row_major_slice(after_first_step, transitions, width),
    );
    for row in after_first_step.chunks(width) {
        for (sum, derivative) in bias_gradient.iter_mut().zip(row) {
            *sum += derivative;
        }
    }
    gradient
}

/// Fills in one row's new cells, and its hidden state, which is the step's output.
#[inline(always)]
fn cell_forward(gates: Gates, old_cells: &[f32], new_cells: &mut [f32], hidden: &mut [f32]) {
    let Gates { forget, input, output, candidate } = gates;
    let units = forget.len();
    let old_cells = &old_cells[..units];
    let new_cells = &mut new_cells[..units];
    let hidden = &mut hidden[..units];
    for i in 0..units {
        new_cells[i] = forget[i] * old_cells[i] + input[i] * candidate[i];
        hidden[i] = output[i] * tanh(new_cells[i]);
    }
}

/// Turns the gradient of a row's new cells into that of its old ones, and fills in that of its gates before
/// their activation.
#[inline(always)]
fn cell_backward(
    gates: Gates,
    old_cells: &[f32],
    new_cells: &[f32],
    hidden_gradient: &[f32],
    cell_gradient: &mut [f32],
    gate_gradient: &mut [f32],
) {
    let Gates { forget, input, output, candidate } = gates;
    let units = forget.len();
    let old_cells = &old_cells[..units];
    let new_cells = &new_cells[..units];
    let hidden_gradient = &hidden_gradient[..units];
    let cell_gradient = &mut cell_gradient[..units];
    let (forget_gradient, rest) = gate_gradient.split_at_mut(units);
    let (input_gradient, rest) = rest.split_at_mut(units);
    let (output_gradient, candidate_gradient) = rest[..2 * units].split_at_mut(units);
    for i in 0..units {
        let squashed = tanh(new_cells[i]);
        output_gradient[i] = hidden_gradient[i] * squashed * output[i] * (1.0 - output[i]);
        cell_gradient[i] += hidden_gradient[i] * output[i] * (1.0 - squashed * squashed);
    }
    for i in 0..units {
        forget_gradient[i] = cell_gradient[i] * old_cells[i] * forget[i] * (1.0 - forget[i]);
        input_gradient[i] = cell_gradient[i] * candidate[i] * input[i] * (1.0 - input[i]);
        candidate_gradient[i] = cell_gradient[i] * input[i] * (1.0 - candidate[i] * candidate[i]);
        cell_gradient[i] *= forget[i];
    }
}
