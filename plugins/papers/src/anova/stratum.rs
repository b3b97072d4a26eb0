//! This file works out the sums of squares, as what a term takes off the residuals of a least-squares fit.
//!
//! A *stratum* has the terms that share an error. There is one, unless batches are tested at several levels
//! of a factor. The terms between batches are then tested against the scatter of the batches, and those
//! within against what is left, as in a split-plot design.

use pozzolan_numerics::dot;
use pozzolan_numerics::least_squares::Span;
use pozzolan_sdk::Groups;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::mean;

use super::design::{Design, Factor, Observation};

/// The positions of a term's factors, rising.
pub type Term = Vec<usize>;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Type {
    /// Each term is tested after all that do not contain it.
    #[default]
    #[serde(rename = "II")]
    Two,
    /// Each term is tested after all others, with effects that add up to zero, as in SPSS and Minitab.
    #[serde(rename = "III")]
    Three,
}

/// A sum of squares.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Squares {
    pub sum: f64,
    pub degrees_of_freedom: usize,
}

impl Squares {
    pub fn mean(self) -> f64 {
        if self.degrees_of_freedom == 0 { f64::NAN } else { self.sum / self.degrees_of_freedom as f64 }
    }
}

pub struct Stratum<'a> {
    design: &'a Design,
    pub is_within_batches: bool,
    /// The fit has a row for each of these. Between batches they are the means of the cells.
    rows: Vec<Observation>,
    /// Each row is multiplied by its weight, the root of the number of units that it stands for.
    weights: Vec<f64>,
    /// The rows of each of these sets have a mean of their own, which is taken off before any fit.
    sets: Vec<Vec<usize>>,
    /// This is the scatter about the cells' means, which no term can explain.
    pure_error: Squares,
    /// A batch has so many units on average. That puts the sums of both strata on one scale.
    pub units_per_batch: f64,
}

impl<'a> Stratum<'a> {
    pub fn all(design: &'a Design) -> Vec<Self> {
        if !design.factors.iter().any(|factor| factor.is_within_batches) {
            return vec![Self::between(design, &design.units, 1.0)];
        }
        let within = Self {
            design,
            is_within_batches: true,
            rows: design.units.clone(),
            weights: vec![1.0; design.units.len()],
            sets: Groups::of(design.units.iter().map(|unit| unit.batch)).rows(),
            pure_error: Squares::default(),
            units_per_batch: 1.0,
        };
        let batches = within.batch_means();
        vec![Self::between(design, &batches, design.units.len() as f64 / batches.len() as f64), within]
    }

    fn between(design: &'a Design, units: &[Observation], units_per_batch: f64) -> Self {
        let cells = Groups::of(units.iter().map(|unit| &unit.levels)).rows();
        let mut pure_error = Squares { sum: 0.0, degrees_of_freedom: units.len() - cells.len() };
        let mut rows = Vec::new();
        for cell in &cells {
            let value = mean(cell.iter().map(|&unit| units[unit].value));
            pure_error.sum +=
                units_per_batch * cell.iter().map(|&unit| (units[unit].value - value).powi(2)).sum::<f64>();
            rows.push(Observation { value, ..units[cell[0]].clone() });
        }
        Self {
            design,
            is_within_batches: false,
            weights: cells.iter().map(|cell| (units_per_batch * cell.len() as f64).sqrt()).collect(),
            sets: vec![(0..rows.len()).collect()],
            rows,
            pure_error,
            units_per_batch,
        }
    }

    /// Returns each batch's mean. The effects of the factors within batches are taken off first, so that a
    /// batch which lacks a late age does not seem weak.
    fn batch_means(&self) -> Vec<Observation> {
        let factors = &self.design.factors;
        let only = |unit: &Observation, within: bool| {
            let level = |(&level, factor): (&usize, &Factor)| {
                if factor.is_within_batches == within { level } else { 0 }
            };
            Vec::from_iter(unit.levels.iter().zip(factors).map(level))
        };
        let conditions = Groups::of(self.rows.iter().map(|unit| only(unit, true)));
        let indicator =
            |condition: usize| self.centred(conditions.of_row.iter().map(|&of| f64::from(of == condition)));
        let indicators: Vec<Vec<f64>> = (0..conditions.firsts.len()).map(indicator).collect();
        let effects = Span::of(indicators.iter().map(Vec::as_slice)).fit(&self.values()).coefficients;
        let batch_mean = |rows: &Vec<usize>| Observation {
            levels: only(&self.rows[rows[0]], false),
            value: mean(rows.iter().map(|&row| self.rows[row].value - effects[conditions.of_row[row]])),
            ..self.rows[rows[0]]
        };
        self.sets.iter().map(batch_mean).collect()
    }

    /// Takes each set's mean off a value for each row, and weights the rows.
    fn centred(&self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut values: Vec<f64> = values.collect();
        for set in &self.sets {
            // Measuring from the first row makes the result for equal values exactly zero.
            let first = values[set[0]];
            let weight = |row: usize| self.weights[row].powi(2);
            let sum: f64 = set.iter().map(|&row| weight(row) * (values[row] - first)).sum();
            let mean = sum / set.iter().map(|&row| weight(row)).sum::<f64>();
            for &row in set {
                values[row] = self.weights[row] * (values[row] - first - mean);
            }
        }
        values
    }

    fn values(&self) -> Vec<f64> {
        self.centred(self.rows.iter().map(|row| row.value))
    }

    /// Adds a term's columns to a fit. A factor has one for each level but its last, which counts as minus
    /// all the others, and an interaction has their products.
    fn add(&self, term: &Term, span: &mut Span) {
        let last_level = |factor: usize| self.design.factors[factor].levels() - 1;
        for column in 0..degrees_of_freedom(self.design, term) {
            let value = |row: &Observation| {
                let mut rest = column;
                let mut product = 1.0;
                for &factor in term {
                    let level = row.levels[factor];
                    product *= f64::from(level == rest % last_level(factor))
                        - f64::from(level == last_level(factor));
                    rest /= last_level(factor);
                }
                product
            };
            span.add(&self.centred(self.rows.iter().map(value)));
        }
    }

    pub fn has(&self, term: &Term) -> bool {
        self.design.is_within_batches(term) == self.is_within_batches
    }

    fn span<'t>(&self, terms: impl Iterator<Item = &'t Term>) -> Span {
        let mut span = Span::default();
        for term in terms.filter(|term| self.has(term)) {
            self.add(term, &mut span);
        }
        span
    }

    /// Returns what is left once all these terms are fitted.
    pub fn error(&self, terms: &[Term]) -> Squares {
        let span = self.span(terms.iter());
        Squares {
            sum: self.pure_error.sum + span.fit(&self.values()).residual_length().powi(2),
            degrees_of_freedom: self.pure_error.degrees_of_freedom
                + (self.rows.len() - self.sets.len()).saturating_sub(span.rank()),
        }
    }

    pub fn squares_of(&self, term: &Term, terms: &[Term], kind: Type) -> Squares {
        let contains = |other: &Term| term.iter().all(|factor| other.contains(factor));
        let mut span = self
            .span(terms.iter().filter(|&other| other != term && (kind == Type::Three || !contains(other))));
        let rank_before = span.rank();
        let before = span.fit(&self.values()).residuals;
        self.add(term, &mut span);
        let gain = Vec::from_iter(
            span.fit(&before).residuals.iter().zip(&before).map(|(after, before)| before - after),
        );
        Squares { sum: dot(&gain, &gain), degrees_of_freedom: span.rank() - rank_before }
    }

    pub fn total(&self) -> f64 {
        self.error(&[]).sum
    }
}

/// Returns those that a term has in a design without empty cells.
pub fn degrees_of_freedom(design: &Design, term: &Term) -> usize {
    term.iter().fold(1, |product: usize, &factor| product.saturating_mul(design.factors[factor].levels() - 1))
}

/// Returns the terms of up to so many of these factors, the main effects first.
pub fn terms(factors: usize, order: usize) -> Vec<Term> {
    let term = |bits: usize| Vec::from_iter((0..factors).filter(|factor| bits >> factor & 1 == 1));
    let mut terms: Vec<Term> = (1..1 << factors).map(term).filter(|term| term.len() <= order).collect();
    terms.sort_by(|a, b| a.len().cmp(&b.len()).then(a.cmp(b)));
    terms
}
