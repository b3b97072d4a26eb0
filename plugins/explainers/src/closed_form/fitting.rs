//! This file fits the numbers of a law, once its form and its variables are chosen. Each form minimises the
//! squared error of the values themselves, so that the errors of different forms can be compared.

use std::f64::consts::FRAC_PI_2;

use pozzolan_sdk::Scale;

use super::law::{Form, Law, Term, TermKind, Variable};
use super::least_squares::{ScaledCurve, gauss_newton, solve_linear};

// A fit stops earlier once a step gains nothing, so these two limits only bound the time of a slow one.
const MOST_POWER_STEPS: usize = 30;
/// A product starts from a constant, which is further from its goal than a power law starts.
const MOST_PRODUCT_STEPS: usize = 60;
/// A factor has a size of about 1 over the data. One that is smaller than this at its variable's origin
/// counts as zero there, and so as proportional to the variable.
const ZERO_FACTOR: f64 = 1e-7;

pub struct FittedLaw {
    pub law: Law,
    /// This is the sum over the rows.
    pub squared_error: f64,
}

/// Fits a law of the variables in the `chosen` positions. Returns `None` if no law of that form has finite
/// numbers, as for a power law whose targets change their sign.
pub fn fit(form: Form, variables: &[Variable], chosen: &[usize], targets: &[f64]) -> Option<FittedLaw> {
    let fitted = match form {
        Form::Linear => fit_linear(variables, chosen, targets),
        Form::Product => fit_product(variables, chosen, targets),
        Form::Power => fit_power(variables, chosen, targets),
    };
    if (fitted.squared_error + fitted.law.constant).is_finite() { Some(fitted) } else { None }
}

/// Returns the weighted sum of the columns in each row. There must be at least one column.
fn weighted_sums(columns: &[Vec<f64>], weights: &[f64]) -> Vec<f64> {
    let sum_in = |row: usize| columns.iter().zip(weights).map(|(column, weight)| column[row] * weight).sum();
    (0..columns[0].len()).map(sum_in).collect()
}

fn fit_linear(variables: &[Variable], chosen: &[usize], targets: &[f64]) -> FittedLaw {
    // The first column carries the constant.
    let mut columns = vec![vec![1.0; targets.len()]];
    for &position in chosen {
        let variable = &variables[position];
        columns.push(variable.values.iter().map(|value| value - variable.origin).collect());
    }
    let weights = solve_linear(columns.clone(), targets);
    let values = weighted_sums(&columns, &weights);
    let squared_error = values.iter().zip(targets).map(|(value, target)| (value - target).powi(2)).sum();

    let mut law = Law { constant: weights[0], terms: Vec::new() };
    for (&variable, &coefficient) in chosen.iter().zip(&weights[1..]) {
        law.terms.push(Term { variable, coefficient, kind: TermKind::Added });
    }
    FittedLaw { law, squared_error }
}

/// A power law is the exponential of a weighted sum, in which a variable that is always above zero stands by
/// its logarithm.
fn fit_power(variables: &[Variable], chosen: &[usize], targets: &[f64]) -> FittedLaw {
    let mut columns = vec![vec![1.0; targets.len()]];
    let mut kinds = Vec::new();
    for &position in chosen {
        let values = &variables[position].values;
        if values.iter().all(|&value| value > 0.0) {
            columns.push(values.iter().map(|value| value.ln()).collect());
            kinds.push(TermKind::Power);
        } else {
            columns.push(values.clone());
            kinds.push(TermKind::Exponential);
        }
    }

    // A linear fit of the logarithms gives the start. It weighs small values too heavily to be the end.
    let sign = targets[0].signum();
    let logarithms: Vec<f64> = targets.iter().map(|target| (target * sign).ln()).collect();
    let start = solve_linear(columns.clone(), &logarithms);
    let curve = |weights: &[f64]| power_curve(&columns, weights);
    let best =
        gauss_newton(start, targets, MOST_POWER_STEPS, curve, |from| power_step(&columns, from, targets));

    let mut law = Law { constant: best.factor * best.parameters[0].exp(), terms: Vec::new() };
    for (i, kind) in kinds.into_iter().enumerate() {
        law.terms.push(Term { variable: chosen[i], coefficient: best.parameters[i + 1], kind });
    }
    FittedLaw { law, squared_error: best.squared_error }
}

fn power_curve(columns: &[Vec<f64>], weights: &[f64]) -> Vec<f64> {
    weighted_sums(columns, weights).into_iter().map(f64::exp).collect()
}

fn power_step(columns: &[Vec<f64>], from: &ScaledCurve, targets: &[f64]) -> Vec<f64> {
    let curve = power_curve(columns, &from.parameters);
    // The law's derivative by a weight is the law times that weight's column.
    let mut derivatives = Vec::new();
    for column in columns {
        derivatives
            .push(column.iter().zip(&curve).map(|(entry, value)| entry * value * from.factor).collect());
    }
    let residuals: Vec<f64> =
        targets.iter().zip(&curve).map(|(target, value)| target - from.factor * value).collect();
    solve_linear(derivatives, &residuals)
}

/// While it is fitted, each factor of a product is `cos t + z sin t`, with `z` the standardised variable and
/// the angle `t` as its parameter. Unlike `1 + c * x`, that can pass through zero at any `x`.
fn fit_product(variables: &[Variable], chosen: &[usize], targets: &[f64]) -> FittedLaw {
    let mut scales = Vec::new();
    let mut standardised: Vec<Vec<f64>> = Vec::new();
    for &position in chosen {
        let values = &variables[position].values;
        let scale = Scale::of(values);
        standardised.push(values.iter().map(|&value| scale.apply(value)).collect());
        scales.push(scale);
    }
    let curve = |angles: &[f64]| product_curve(&standardised, angles, targets.len());
    let step = |from: &ScaledCurve| product_step(&standardised, &from.parameters, targets);
    let best = gauss_newton(vec![0.0; chosen.len()], targets, MOST_PRODUCT_STEPS, curve, step);

    let mut law = Law { constant: best.factor, terms: Vec::new() };
    for (i, &variable) in chosen.iter().enumerate() {
        let (sin, cos) = best.parameters[i].sin_cos();
        let at_origin = cos + sin * scales[i].apply(variables[variable].origin);
        let slope = sin / scales[i].deviation;
        if at_origin.abs() < ZERO_FACTOR {
            law.constant *= slope;
            law.terms.push(Term { variable, coefficient: 1.0, kind: TermKind::Proportional });
        } else {
            law.constant *= at_origin;
            law.terms.push(Term { variable, coefficient: slope / at_origin, kind: TermKind::Factor });
        }
    }
    FittedLaw { law, squared_error: best.squared_error }
}

fn product_curve(standardised: &[Vec<f64>], angles: &[f64], rows: usize) -> Vec<f64> {
    let mut products = vec![1.0; rows];
    for (column, angle) in standardised.iter().zip(angles) {
        let (sin, cos) = angle.sin_cos();
        for (product, value) in products.iter_mut().zip(column) {
            *product *= cos + sin * value;
        }
    }
    products
}

fn product_step(standardised: &[Vec<f64>], angles: &[f64], targets: &[f64]) -> Vec<f64> {
    let mut columns = vec![product_curve(standardised, angles, targets.len())];
    for i in 0..angles.len() {
        // A factor's derivative by its angle is the same factor a quarter turn on.
        let mut turned = angles.to_vec();
        turned[i] += FRAC_PI_2;
        columns.push(product_curve(standardised, &turned, targets.len()));
    }
    // A sum of a factor and its derivative is that factor turned by the angle whose tangent is the ratio of
    // their weights.
    let weights = solve_linear(columns, targets);
    weights[1..].iter().map(|weight| (weight / weights[0]).atan()).collect()
}
