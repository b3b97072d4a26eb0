//! This file works out each coefficient's standard error.
//!
//! Where one batch gives several tests, as at several ages, they share that batch's own deviation. The
//! residuals are then split into a variance between batches and one within them, by equating two sums of
//! squares to their expectations (Hartley, Rao and LaMotte, 1978). In a balanced design that gives the errors
//! of a split-plot analysis.

use pozzolan_numerics::dot;
use pozzolan_numerics::least_squares::Span;
use pozzolan_sdk::Groups;
use pozzolan_sdk::prelude::*;

/// The work grows with the batches times the tests.
const MOST_BATCHES: usize = 5000;
/// Fewer degrees of freedom than this are rounding errors.
const ROUNDING: f64 = 1e-6;

#[derive(Clone, Copy)]
pub struct StandardError {
    pub value: f64,
    pub degrees_of_freedom: f64,
}

/// Takes each test for independent.
pub fn of_independent_tests(span: &Span, residuals: &[f64]) -> Vec<StandardError> {
    let degrees_of_freedom = residuals.len().saturating_sub(span.rank()) as f64;
    let variance =
        if degrees_of_freedom > 0.0 { dot(residuals, residuals) / degrees_of_freedom } else { f64::NAN };
    let error = |factor: &f64| StandardError { value: (factor * variance).sqrt(), degrees_of_freedom };
    span.variances().iter().map(error).collect()
}

/// Returns `None` if the batches differ no more than their tests scatter, or the design cannot tell.
pub fn of_batches(
    span: &Span,
    residuals: &[f64],
    batches: &Groups,
    host: Host,
) -> Result<Option<Vec<StandardError>>> {
    let count = batches.firsts.len();
    if count == residuals.len() {
        return Ok(None);
    }
    if count > MOST_BATCHES {
        let error = Error::new(format!("there are {count} batches, and the limit is {MOST_BATCHES}"));
        return Err(error.help("set `batch: []` to count every row as an independent test"));
    }
    let squared_sums = |values: &[f64]| {
        let mut sums = vec![0.0; count];
        for (&batch, value) in batches.of_row.iter().zip(values) {
            sums[batch] += value;
        }
        dot(&sums, &sums)
    };

    // A batch that is 1 too high moves the coefficients, and leaves the rest of itself in the residuals.
    let factors = span.variances();
    let mut factors_of_batches = vec![0.0; factors.len()];
    let mut left_in_rows = 0.0;
    let mut left_in_sums = 0.0;
    for batch in 0..count {
        host.proceed()?;
        let fit = span.fit(&Vec::from_iter(batches.of_row.iter().map(|&of| f64::from(of == batch))));
        for (factor, shift) in factors_of_batches.iter_mut().zip(&fit.coefficients) {
            *factor += shift * shift;
        }
        left_in_rows += dot(&fit.residuals, &fit.residuals);
        left_in_sums += squared_sums(&fit.residuals);
    }
    let tests_per_batch = left_in_sums / left_in_rows;
    let freedom_between = left_in_rows / tests_per_batch;
    let freedom_within = residuals.len().saturating_sub(span.rank()) as f64 - freedom_between;
    if left_in_rows < ROUNDING || freedom_within < ROUNDING {
        return Ok(None);
    }
    let squares_between = squared_sums(residuals) / tests_per_batch;
    let between = squares_between / freedom_between;
    let within = (dot(residuals, residuals) - squares_between).max(0.0) / freedom_within;
    if between <= within {
        return Ok(None);
    }

    // The degrees of freedom are Satterthwaite's.
    let error = |(factor, of_batches): (&f64, f64)| {
        let share_between = of_batches / tests_per_batch;
        let parts = [share_between * between, (factor - share_between) * within];
        let variance = parts[0] + parts[1];
        let spread = parts[0].powi(2) / freedom_between + parts[1].powi(2) / freedom_within;
        StandardError { value: variance.sqrt(), degrees_of_freedom: variance * variance / spread }
    };
    Ok(Some(factors.iter().zip(factors_of_batches).map(error).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Four batches are tested at two ages. Their means leave squares of 2 × 2.5 with 2 degrees of freedom,
    /// and their gains leave squares of 0.5 with 3.
    #[test]
    fn a_balanced_design_gets_the_errors_of_a_split_plot() {
        let columns = [
            [1.0; 8],
            [-1.0, -1.0, -1.0, -1.0, 1.0, 1.0, 1.0, 1.0],
            [-1.0, 1.0, -1.0, 1.0, -1.0, 1.0, -1.0, 1.0],
        ];
        let span = Span::of(columns.iter().map(|column| column.as_slice()));
        let residuals = [1.25, 0.75, -1.25, -0.75, 0.75, 0.25, -0.75, -0.25];
        let batches = Groups::of((0..8).map(|row| row / 2));
        let errors = of_batches(&span, &residuals, &batches, Host::NONE).unwrap().unwrap();
        for (error, [mean_square, freedom]) in errors.iter().zip([[2.5, 2.0], [2.5, 2.0], [0.5 / 3.0, 3.0]]) {
            assert!((error.value - f64::sqrt(mean_square / 8.0)).abs() < 1e-12);
            assert!((error.degrees_of_freedom - freedom).abs() < 1e-9);
        }
    }
}
