//! This file lays out a least-squares fit: each coefficient with its uncertainty, and how well the whole
//! fits.
//!
//! A formula that is not linear in its coefficients is taken as linear near the best ones, as is usual.

use pozzolan_contracts::agreed_columns::P_VALUE;
use pozzolan_numerics::least_squares::Span;
use pozzolan_sdk::Groups;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::mean;
use statrs::distribution::{ContinuousCDF, FisherSnedecor, StudentsT};

use super::errors::{self, StandardError};

#[derive(Default)]
pub struct Solution {
    /// There is one for each coefficient.
    pub names: Vec<String>,
    /// One that the others make up for is NaN.
    pub coefficients: Vec<f64>,
    /// This is spanned by the derivatives of the fitted values by each coefficient.
    pub span: Span,
    pub measured: Vec<f64>,
    pub predicted: Vec<f64>,
    /// The formula with its coefficients, as `model.formula` takes it.
    pub formula: String,
}

impl Solution {
    fn residuals(&self) -> impl Iterator<Item = f64> {
        self.measured.iter().zip(&self.predicted).map(|(measured, predicted)| measured - predicted)
    }

    fn residual_squares(&self) -> f64 {
        self.residuals().map(|residual| residual * residual).sum()
    }

    pub fn degrees_of_freedom(&self) -> f64 {
        self.measured.len().saturating_sub(self.span.rank()) as f64
    }

    fn variance(&self) -> f64 {
        if self.degrees_of_freedom() > 0.0 {
            self.residual_squares() / self.degrees_of_freedom()
        } else {
            f64::NAN
        }
    }

    fn total_squares(&self) -> f64 {
        let mean = mean(self.measured.iter().copied());
        self.measured.iter().map(|value| (value - mean).powi(2)).sum()
    }

    pub fn r2(&self) -> f64 {
        1.0 - self.residual_squares() / self.total_squares()
    }

    /// This is the R² of predicting each row by a fit without it. It is NaN if some row decides a
    /// coefficient.
    pub fn predicted_r2(&self) -> f64 {
        let left_out = |(residual, leverage): (f64, f64)| {
            if leverage < 1.0 - 1e-9 { (residual / (1.0 - leverage)).powi(2) } else { f64::NAN }
        };
        1.0 - self.residuals().zip(self.span.leverages()).map(left_out).sum::<f64>() / self.total_squares()
    }

    /// Tests the misfit of the replicates' means against their scatter. `replicates` groups the rows that
    /// have the same inputs.
    pub fn lack_of_fit(&self, replicates: &Groups) -> f64 {
        let mut pure_error = 0.0;
        for rows in replicates.rows() {
            let mean = mean(rows.iter().map(|&row| self.measured[row]));
            pure_error += rows.iter().map(|&row| (self.measured[row] - mean).powi(2)).sum::<f64>();
        }
        let of_error = (self.measured.len() - replicates.firsts.len()) as f64;
        let of_misfit = self.degrees_of_freedom() - of_error;
        let f = (self.residual_squares() - pure_error).max(0.0) / of_misfit / (pure_error / of_error);
        match FisherSnedecor::new(of_misfit, of_error) {
            Ok(distribution) if f.is_finite() => distribution.sf(f),
            _ => f64::NAN,
        }
    }

    /// `batches` groups the tests, if it is known how.
    pub fn standard_errors(&self, batches: Option<&Groups>, host: Host) -> Result<Vec<StandardError>> {
        let residuals = Vec::from_iter(self.residuals());
        if let Some(batches) = batches
            && let Some(errors) = errors::of_batches(&self.span, &residuals, batches, host)?
        {
            host.finding(format!(
                "The standard errors allow for the scatter between the {} batches.",
                batches.firsts.len()
            ));
            return Ok(errors);
        }
        Ok(errors::of_independent_tests(&self.span, &residuals))
    }

    pub fn coefficients_table(&self, errors: &[StandardError], confidence: f64) -> Table {
        let each = |number: &dyn Fn(f64, f64, StudentsT) -> f64| {
            let of_one = |(&value, error): (&f64, &StandardError)| match StudentsT::new(
                0.0,
                1.0,
                error.degrees_of_freedom,
            ) {
                Ok(distribution) if !value.is_nan() => number(value, error.value, distribution),
                _ => f64::NAN,
            };
            Vec::from_iter(self.coefficients.iter().zip(errors).map(of_one))
        };
        let reach = |distribution: StudentsT| distribution.inverse_cdf(0.5 + confidence / 2.0);
        let p = |t: f64, distribution: StudentsT| if t.is_nan() { t } else { 2.0 * distribution.sf(t.abs()) };
        let reason = |value: &f64| {
            value.is_nan().then(|| "These tests cannot tell it from the terms before it.".to_string())
        };
        let coefficient = Column::number("coefficient", None);
        Table::new(self.names.len())
            .with("term", self.names.clone())
            .with(&coefficient, self.coefficients.clone())
            .with("standard_error", each(&|_, error, _| error))
            .with(
                Column { name: "lower".into(), ..coefficient.lower_end() },
                each(&|value, error, student| value - reach(student) * error),
            )
            .with(
                Column { name: "upper".into(), ..coefficient.upper_end() },
                each(&|value, error, student| value + reach(student) * error),
            )
            .with("t", each(&|value, error, _| value / error))
            .with(
                P_VALUE.of_kind(ColumnKind::Number),
                each(&|value, error, student| p(value / error, student)),
            )
            .with(Column::reason(), Vec::from_iter(self.coefficients.iter().map(reason)))
    }

    pub fn fit_table(&self, value: &Column, lack_of_fit: f64) -> Table {
        let rows = self.measured.len();
        let adjusted = 1.0 - self.variance() / (self.total_squares() / (rows as f64 - 1.0));
        Table::new(1)
            .with("r2", vec![self.r2()])
            .with("adjusted_r2", vec![adjusted])
            .with("predicted_r2", vec![self.predicted_r2()])
            .with(value.renamed("residual_std"), vec![self.variance().sqrt()])
            .with(Column::number("lack_of_fit_p", None).in_role(P_VALUE.role()), vec![lack_of_fit])
            .with("rows", vec![rows as i64])
            .with("formula", vec![self.formula.clone()])
    }

    pub fn predictions_table(&self, value: &Column) -> Table {
        let predicted = value.renamed("predicted");
        Table::new(self.measured.len())
            .with("target", vec![value.name.as_str(); self.measured.len()])
            .with(Column { name: "measured".into(), ..predicted.measured() }, self.measured.clone())
            .with(predicted, self.predicted.clone())
    }
}

/// Writes a coefficient for a formula, with enough digits that large terms may cancel.
pub fn in_formula(coefficient: f64) -> String {
    let rounded: f64 = format!("{coefficient:.9e}").parse().unwrap_or(coefficient);
    if rounded == 0.0 || (1e-4..1e9).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}
