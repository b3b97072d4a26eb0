//! The laws are fitted by least squares: directly where they are linear in their numbers, and otherwise by
//! Gauss-Newton steps. The problems have a few columns only, so both solvers are short and plain.

use pozzolan_numerics::dot;

/// A column follows from those before it if they leave less than this share of its squared length.
const DEPENDENT_SHARE: f64 = 1e-18;
/// A step must take this share off the squared error. Otherwise the fit has converged.
const LEAST_GAIN: f64 = 1e-9;
/// A step is tried at this many lengths, each half the last, before the fit gives up.
const STEP_LENGTHS: i32 = 8;

/// Returns the weights of the columns whose sum is nearest to the targets, by modified Gram-Schmidt. A column
/// that follows from those before it gets no weight.
pub fn solve_linear(mut columns: Vec<Vec<f64>>, targets: &[f64]) -> Vec<f64> {
    let count = columns.len();
    let original_squared_lengths: Vec<f64> = columns.iter().map(|column| dot(column, column)).collect();
    // The targets are made orthogonal to each column too, as one more column.
    columns.push(targets.to_vec());

    // `projections[i][j]` is the multiple of column `i` that was taken off the later column `j`.
    let mut projections = vec![vec![0.0; count + 1]; count];
    for i in 0..count {
        let (finished, later_columns) = columns.split_at_mut(i + 1);
        let column = &finished[i];
        let squared_length = dot(column, column);
        if squared_length > DEPENDENT_SHARE * original_squared_lengths[i] {
            for (projection, later) in projections[i][i + 1..].iter_mut().zip(later_columns) {
                *projection = dot(column, later) / squared_length;
                for (later_value, value) in later.iter_mut().zip(column) {
                    *later_value -= *projection * value;
                }
            }
        }
    }

    let mut weights = vec![0.0; count];
    for i in (0..count).rev() {
        weights[i] = projections[i][count] - dot(&projections[i][i + 1..count], &weights[i + 1..]);
    }
    weights
}

/// This is a fit of `factor * curve(parameters)` to some targets.
pub struct ScaledCurve {
    pub parameters: Vec<f64>,
    /// It is always the best one for these parameters.
    pub factor: f64,
    pub squared_error: f64,
}

impl ScaledCurve {
    fn new(parameters: Vec<f64>, curve: impl Fn(&[f64]) -> Vec<f64>, targets: &[f64]) -> Self {
        let values = curve(&parameters);
        let factor = dot(&values, targets) / dot(&values, &values);
        let errors = values.iter().zip(targets).map(|(value, target)| factor * value - target);
        Self { parameters, factor, squared_error: errors.map(|error| error.powi(2)).sum() }
    }
}

/// Improves the parameters of a curve step by step. `curve` gives its value in each row, and `full_step` the
/// change in the parameters that Gauss and Newton's linearisation proposes.
pub fn gauss_newton(
    start: Vec<f64>,
    targets: &[f64],
    most_steps: usize,
    curve: impl Fn(&[f64]) -> Vec<f64>,
    full_step: impl Fn(&ScaledCurve) -> Vec<f64>,
) -> ScaledCurve {
    let mut best = ScaledCurve::new(start, &curve, targets);
    for _ in 0..most_steps {
        let Some(better) = take_step(&best, &full_step(&best), &curve, targets) else { break };
        best = better;
    }
    best
}

/// Halves a step until it lowers the error. Returns `None` if no length does.
fn take_step(
    from: &ScaledCurve,
    step: &[f64],
    curve: impl Fn(&[f64]) -> Vec<f64>,
    targets: &[f64],
) -> Option<ScaledCurve> {
    for halvings in 0..STEP_LENGTHS {
        let divisor = 2f64.powi(halvings);
        let moved = from.parameters.iter().zip(step).map(|(parameter, change)| parameter + change / divisor);
        let candidate = ScaledCurve::new(moved.collect(), &curve, targets);
        if candidate.squared_error < (1.0 - LEAST_GAIN) * from.squared_error {
            return Some(candidate);
        }
    }
    None
}
