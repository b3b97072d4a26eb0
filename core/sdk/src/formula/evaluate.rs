//! Evaluates a bound formula for whole columns. A condition is 1 or 0, and what is missing or undefined is NaN.

use std::cmp::Ordering;

use arrow_array::ArrayRef;

use super::bind::{Bound, Step};
use super::parse::{Comparison, Function};
use crate::{ColumnKind, IntoArray, Result, Table, bail, units};

enum Values {
    Numbers(Vec<f64>),
    Texts(Vec<Option<String>>),
}

/// By how much a row fails a condition. Both numbers are zero where it holds, and infinite where it is undefined.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Miss {
    /// In the unit of the things compared.
    pub amount: f64,
    /// As a share of the larger of them, which makes different conditions comparable.
    pub relative: f64,
}

impl Bound {
    pub fn evaluate(&self, table: &Table) -> Result<ArrayRef> {
        Ok(match self.root.values(table)? {
            Values::Texts(texts) => texts.into_array(),
            Values::Numbers(numbers) if self.kind() == ColumnKind::Boolean => numbers
                .into_iter()
                .map(|x| (!x.is_nan()).then_some(x != 0.0))
                .collect::<Vec<_>>()
                .into_array(),
            Values::Numbers(numbers) => numbers.into_array(),
        })
    }

    /// The result for each row, with NaN where it is missing or undefined.
    pub fn numbers(&self, table: &Table) -> Result<Vec<f64>> {
        self.root.numbers(table)
    }

    /// Whether it is `a == b`.
    pub fn is_equation(&self) -> bool {
        matches!(self.root, Step::Apply(Function::Compare(Comparison::Equal), _))
    }

    /// The two sides of an [equation](Self::is_equation) for each row, in one unit. Text gives NaN.
    pub fn sides(&self, table: &Table) -> Result<Vec<[f64; 2]>> {
        let Step::Apply(Function::Compare(_), sides) = &self.root else { bail!("it is no equation") };
        Ok(sides[0].numbers(table)?.into_iter().zip(sides[1].numbers(table)?).map(Into::into).collect())
    }

    /// For a condition: by how much each row fails it.
    pub fn misses(&self, table: &Table) -> Result<Vec<Miss>> {
        self.root.misses(table)
    }
}

impl Comparison {
    fn holds(self, ordering: Option<Ordering>) -> f64 {
        let test = match self {
            Self::Less => Ordering::is_lt,
            Self::AtMost => Ordering::is_le,
            Self::Equal => Ordering::is_eq,
            Self::Unequal => Ordering::is_ne,
            Self::AtLeast => Ordering::is_ge,
            Self::Greater => Ordering::is_gt,
        };
        ordering.map_or(f64::NAN, |ordering| f64::from(test(ordering)))
    }
}

fn unary(function: Function, x: f64) -> f64 {
    match function {
        Function::Negate => 0.0 - x,
        Function::Not => 1.0 - x,
        Function::Abs => x.abs(),
        Function::Sqrt => x.sqrt(),
        Function::Exp => x.exp(),
        Function::Ln => x.ln(),
        Function::Log10 => x.log10(),
        Function::Sin => x.sin(),
        Function::Cos => x.cos(),
        Function::Tan => x.tan(),
        Function::Atan => x.atan(),
        Function::Floor => x.floor(),
        Function::Ceil => x.ceil(),
        Function::Round => x.round(),
        Function::Missing => f64::from(x.is_nan()),
        _ => x,
    }
}

fn binary(function: Function, a: f64, b: f64) -> f64 {
    match function {
        Function::Coalesce if a.is_nan() => b,
        Function::Coalesce => a,
        // One side can settle these while the other is missing.
        Function::And if a == 0.0 || b == 0.0 => 0.0,
        Function::Or if a == 1.0 || b == 1.0 => 1.0,
        _ if a.is_nan() || b.is_nan() => f64::NAN,
        Function::Power => a.powf(b),
        Function::Compare(comparison) => comparison.holds(units::compare(a, b)),
        Function::Min => a.min(b),
        Function::Max => a.max(b),
        Function::Round => (a * 10f64.powf(b)).round() / 10f64.powf(b),
        _ => a,
    }
}

fn defined(x: f64) -> f64 {
    if x.is_finite() { x } else { f64::NAN }
}

fn choose<T: Clone>(condition: &[f64], yes: &[T], no: &[T], missing: T) -> Vec<T> {
    let pick = |(row, &holds): (usize, &f64)| match holds {
        1.0 => yes[row].clone(),
        0.0 => no[row].clone(),
        _ => missing.clone(),
    };
    condition.iter().enumerate().map(pick).collect()
}

impl Values {
    fn into_numbers(self) -> Vec<f64> {
        let read =
            |text: Option<String>| text.and_then(|text| text.trim().parse().ok()).map_or(f64::NAN, defined);
        match self {
            Self::Numbers(numbers) => numbers,
            Self::Texts(texts) => texts.into_iter().map(read).collect(),
        }
    }

    fn unary(self, function: Function) -> Self {
        Self::Numbers(match self {
            Self::Texts(texts) if function == Function::Missing => {
                texts.iter().map(|text| f64::from(text.is_none())).collect()
            }
            values => values.into_numbers().into_iter().map(|x| defined(unary(function, x))).collect(),
        })
    }

    fn binary(self, function: Function, other: Self) -> Self {
        match (self, other, function) {
            (Self::Texts(a), Self::Texts(b), Function::Compare(comparison)) => {
                let order = |(a, b): (&Option<String>, &Option<String>)| Some(a.as_ref()?.cmp(b.as_ref()?));
                Self::Numbers(a.iter().zip(&b).map(|pair| comparison.holds(order(pair))).collect())
            }
            (Self::Texts(a), Self::Texts(b), _) => {
                Self::Texts(a.into_iter().zip(b).map(|(a, b)| a.or(b)).collect())
            }
            (a, b, _) => {
                let pairs = a.into_numbers().into_iter().zip(b.into_numbers());
                // Apart from the others, these four become vector instructions.
                Self::Numbers(match function {
                    Function::Add => pairs.map(|(a, b)| defined(a + b)).collect(),
                    Function::Subtract => pairs.map(|(a, b)| defined(a - b)).collect(),
                    Function::Multiply => pairs.map(|(a, b)| defined(a * b)).collect(),
                    Function::Divide => pairs.map(|(a, b)| defined(a / b)).collect(),
                    _ => pairs.map(|(a, b)| defined(binary(function, a, b))).collect(),
                })
            }
        }
    }
}

impl Step {
    /// The value of a function of bare numbers.
    pub(super) fn constant(&self) -> Option<f64> {
        let Self::Apply(_, arguments) = self else { return None };
        let bare = arguments.iter().all(|argument| matches!(argument, Self::Number(_)));
        bare.then(|| self.numbers(&Table::new(1)).ok())?.map(|numbers| numbers[0])
    }

    fn numbers(&self, table: &Table) -> Result<Vec<f64>> {
        Ok(self.values(table)?.into_numbers())
    }

    fn values(&self, table: &Table) -> Result<Values> {
        Ok(match self {
            Self::Number(value) => Values::Numbers(vec![*value; table.rows()]),
            Self::Text(text) => Values::Texts(vec![Some(text.clone()); table.rows()]),
            Self::Numbers(name) => Values::Numbers(table.numbers(name)?),
            Self::Texts(name) => Values::Texts(table.texts(name)?),
            Self::Convert(conversion, step) => Values::Numbers(conversion.apply_all(step.numbers(table)?)),
            Self::Apply(Function::If, arguments) => {
                let condition = arguments[0].numbers(table)?;
                match (arguments[1].values(table)?, arguments[2].values(table)?) {
                    (Values::Texts(yes), Values::Texts(no)) => {
                        Values::Texts(choose(&condition, &yes, &no, None))
                    }
                    (yes, no) => {
                        Values::Numbers(choose(&condition, &yes.into_numbers(), &no.into_numbers(), f64::NAN))
                    }
                }
            }
            Self::Apply(function, arguments) => match (arguments[0].values(table)?, &arguments[1..]) {
                (only, []) => only.unary(*function),
                (mut result, rest) => {
                    for next in rest {
                        result = result.binary(*function, next.values(table)?);
                    }
                    result
                }
            },
        })
    }

    fn misses(&self, table: &Table) -> Result<Vec<Miss>> {
        let miss = |holds: f64, amount: f64, size: f64| match holds {
            1.0 => Miss::default(),
            // A strict comparison of equal numbers fails by nothing, but it fails.
            0.0 => Miss { amount, relative: (amount / size).max(f64::EPSILON) },
            _ => Miss { amount: f64::INFINITY, relative: f64::INFINITY },
        };
        match self {
            Self::Apply(function @ (Function::And | Function::Or), sides) => {
                let join = |(a, b): (Miss, Miss)| match function {
                    Function::And => {
                        Miss { amount: a.amount.max(b.amount), relative: a.relative + b.relative }
                    }
                    _ if a.relative < b.relative => a,
                    _ => b,
                };
                return Ok(sides[0]
                    .misses(table)?
                    .into_iter()
                    .zip(sides[1].misses(table)?)
                    .map(join)
                    .collect());
            }
            Self::Apply(function @ Function::Compare(_), sides) => {
                if let (Values::Numbers(a), Values::Numbers(b)) =
                    (sides[0].values(table)?, sides[1].values(table)?)
                {
                    let compare = |(a, b): (f64, f64)| {
                        miss(binary(*function, a, b), (a - b).abs(), a.abs().max(b.abs()))
                    };
                    return Ok(a.into_iter().zip(b).map(compare).collect());
                }
            }
            _ => {}
        }
        Ok(self.numbers(table)?.into_iter().map(|holds| miss(holds, 1.0, 1.0)).collect())
    }
}
