//! This file fits the coefficients of a user's own formula, by the method of Levenberg and Marquardt.

use pozzolan_numerics::dot;
use pozzolan_numerics::least_squares::Span;
use pozzolan_sdk::formula::{Bound, Formula};
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use super::solution::{self, Solution};

const MOST_STEPS: usize = 1000;
/// A derivative is taken over this share of its coefficient either way, which balances truncation and
/// rounding.
const DIFFERENCE: f64 = 6e-6;
/// The fit is done when a full step would take less than this share off the residuals' length.
const TOLERANCE: f64 = 1e-10;
/// Where rounding stops it sooner, this share will do.
const LOOSE_TOLERANCE: f64 = 1e-4;
/// The damping starts at this, and is raised or lowered by the factor, up to the limit.
const FIRST_DAMPING: f64 = 1e-3;
const DAMPING_FACTOR: f64 = 4.0;
const MOST_DAMPING: f64 = 1e16;
const SMALL_START: f64 = 1e-3;
/// A coefficient is not determined if the others make up for all but this share of its derivative.
const LEAST_OWN_SHARE: f64 = 1e-7;

/// A formula whose coefficients stand as further columns beside the table's.
pub struct Unfitted {
    formula: Formula,
    bound: Bound,
    starts: IndexMap<String, f64>,
}

impl Unfitted {
    /// The formula's result is taken to be in the unit of `value`, or converted to it.
    pub fn new(text: &str, starts: IndexMap<String, f64>, layout: &Layout, value: &Column) -> Result<Self> {
        let formula = Formula::parse(text).map_err(|error| error.at(at!("formula")))?;
        let mut layout = layout.clone();
        for name in starts.keys() {
            if layout.names().any(|column| column == name) {
                let error = Error::new(format!("the table has a column `{name}`"))
                    .help("give the coefficient another name");
                return Err(error.at(at!("coefficients")));
            }
            if !formula.names().contains(&name.as_str()) {
                return Err(Error::new(format!("the formula does not use `{name}`")).at(at!("coefficients")));
            }
            layout = layout.with(Column::number(name, None));
        }
        let bound =
            formula.bind_in(&layout, value.unit.as_ref()).map_err(|error| error.at(at!("formula")))?;
        if !bound.kind().is_numeric() || bound.columns().contains(&value.name) {
            let error =
                Error::new(format!("the formula must give `{}` as a number, from other columns", value.name));
            return Err(error.at(at!("formula")));
        }
        Ok(Self { formula, bound, starts })
    }

    /// Returns the table's columns that it reads.
    pub fn inputs(&self) -> Vec<String> {
        self.bound.columns().iter().filter(|name| !self.starts.contains_key(*name)).cloned().collect()
    }

    fn evaluate(&self, inputs: &Table, coefficients: &[f64]) -> Result<Vec<f64>> {
        let mut table = inputs.clone();
        for (name, &value) in self.starts.keys().zip(coefficients) {
            table = table.with(Column::number(name, None), vec![value; inputs.rows()]);
        }
        self.bound.numbers(&table)
    }

    /// Returns the derivative of each row's result by each coefficient. One that is undefined counts as 0.
    fn derivatives(&self, inputs: &Table, coefficients: &[f64]) -> Result<Vec<Vec<f64>>> {
        let mut derivatives = Vec::new();
        for (position, start) in self.starts.values().enumerate() {
            let size = if *start == 0.0 { 1.0 } else { start.abs() };
            let step = DIFFERENCE * coefficients[position].abs().max(1e-4 * size);
            let moved = |way: f64| {
                let mut moved = coefficients.to_vec();
                moved[position] += way * step;
                self.evaluate(inputs, &moved)
            };
            let slopes = moved(1.0)?
                .into_iter()
                .zip(moved(-1.0)?)
                .map(|(above, below)| (above - below) / (2.0 * step));
            derivatives.push(slopes.map(|slope| if slope.is_finite() { slope } else { 0.0 }).collect());
        }
        Ok(derivatives)
    }

    /// A rate or an exponent is often far below 1. So if the fit fails with all coefficients at 1, each in
    /// turn starts from 1 and the others from near 0, and the best fit is kept.
    pub fn fit(&self, inputs: &Table, measured: Vec<f64>, host: Host) -> Result<Solution> {
        let starts = Vec::from_iter(self.starts.values().copied());
        let first = self.fit_from(starts.clone(), inputs, measured.clone(), host);
        if first.is_ok() || starts.iter().any(|&start| start != 1.0) {
            return first;
        }
        let from_one = |scale: usize| {
            let starts = (0..starts.len()).map(|position| if position == scale { 1.0 } else { SMALL_START });
            self.fit_from(starts.collect(), inputs, measured.clone(), host).ok()
        };
        let best = (0..starts.len()).filter_map(from_one).max_by(|a, b| a.r2().total_cmp(&b.r2()));
        best.map_or(first, Ok)
    }

    fn fit_from(
        &self,
        mut coefficients: Vec<f64>,
        inputs: &Table,
        measured: Vec<f64>,
        host: Host,
    ) -> Result<Solution> {
        let residuals_of = |coefficients: &[f64]| -> Result<Vec<f64>> {
            Ok(measured
                .iter()
                .zip(self.evaluate(inputs, coefficients)?)
                .map(|(value, guess)| value - guess)
                .collect())
        };
        let mut residuals = residuals_of(&coefficients)?;
        if let Some(row) = residuals.iter().position(|residual| !residual.is_finite()) {
            let names = self.inputs();
            let cells = names
                .iter()
                .zip(inputs.cells(row, &names)?)
                .map(|(name, cell)| format!("{name} = {}", cell.unwrap_or_default()));
            return Err(self.with_advice(format!(
                "at its start, the formula is undefined for {}",
                names::joined(cells)
            )));
        }

        let mut damping = FIRST_DAMPING;
        let mut lengths = vec![f64::MIN_POSITIVE.sqrt(); coefficients.len()];
        for _ in 0..MOST_STEPS {
            host.proceed()?;
            let derivatives = self.derivatives(inputs, &coefficients)?;
            let span = Span::of(derivatives.iter().map(Vec::as_slice));
            let squares = dot(&residuals, &residuals);
            let gain = Vec::from_iter(
                span.fit(&residuals).residuals.iter().zip(&residuals).map(|(after, before)| before - after),
            );
            // The second term lets an exact fit end when nothing but rounding is left.
            let remaining = (dot(&gain, &gain) / (squares + 1e-14 * dot(&measured, &measured))).sqrt();
            if remaining < TOLERANCE || (damping > MOST_DAMPING && remaining < LOOSE_TOLERANCE) {
                self.check_determined(&derivatives)?;
                let predicted = self.evaluate(inputs, &coefficients)?;
                let formula = self.with_values(&coefficients);
                return Ok(Solution {
                    names: self.starts.keys().cloned().collect(),
                    coefficients,
                    span,
                    measured,
                    predicted,
                    formula,
                });
            }
            if damping > MOST_DAMPING {
                break;
            }
            for (length, derivative) in lengths.iter_mut().zip(&derivatives) {
                *length = length.max(dot(derivative, derivative).sqrt());
            }
            while damping <= MOST_DAMPING {
                let step = damped_step(&derivatives, &residuals, &lengths, damping);
                let moved = Vec::from_iter(coefficients.iter().zip(step).map(|(value, step)| value + step));
                let after = residuals_of(&moved)?;
                if dot(&after, &after) < squares {
                    (coefficients, residuals) = (moved, after);
                    damping /= DAMPING_FACTOR;
                    break;
                }
                damping *= DAMPING_FACTOR;
            }
        }
        Err(self.with_advice("the fit does not settle from its start".into()))
    }

    fn check_determined(&self, derivatives: &[Vec<f64>]) -> Result<()> {
        let mut earlier = Span::default();
        for (name, derivative) in self.starts.keys().zip(derivatives) {
            if earlier.fit(derivative).residual_length()
                <= LEAST_OWN_SHARE * dot(derivative, derivative).sqrt()
            {
                let error = Error::new(format!(
                    "these tests do not determine `{name}`: it has no effect, or others make up for it"
                ));
                return Err(error
                    .help("give it a fixed value in the formula, or try other starting values")
                    .at(at!("coefficients")));
            }
            earlier.add(derivative);
        }
        Ok(())
    }

    fn with_advice(&self, message: String) -> Error {
        let starts = names::map_setting(
            "coefficients",
            self.starts.iter().map(|(name, start)| (name.as_str(), start.to_string())),
        );
        Error::new(message).help(format!("put rough values of your own in {starts}")).at(at!("coefficients"))
    }

    fn with_values(&self, coefficients: &[f64]) -> String {
        self.formula.with_names_replaced(|name| {
            let value = coefficients[self.starts.get_index_of(name)?];
            let number = solution::in_formula(value);
            Some(if value < 0.0 { format!("({number})") } else { number })
        })
    }
}

/// Solves for a step, with one more row for each coefficient that asks for it to stay where it is.
fn damped_step(derivatives: &[Vec<f64>], residuals: &[f64], lengths: &[f64], damping: f64) -> Vec<f64> {
    let mut span = Span::default();
    for (position, derivative) in derivatives.iter().enumerate() {
        let mut held = vec![0.0; derivatives.len()];
        held[position] = damping.sqrt() * lengths[position];
        span.add(&[derivative.as_slice(), &held].concat());
    }
    span.fit(&[residuals, &vec![0.0; derivatives.len()]].concat()).coefficients
}
