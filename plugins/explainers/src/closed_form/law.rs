//! A *law* is a short formula: a constant, and one term for each of a few inputs. This file defines laws, and
//! writes them in the language of formulas, so that a user can paste one into `model.formula`.

use std::ops::Range;

use pozzolan_sdk::formula::Formula;
use pozzolan_sdk::prelude::*;

/// A number of a size beyond this range is written with an exponent.
const PLAIN_SIZES: Range<f64> = 1e-5..1e9;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// `a + b * x + c * z`.
    Linear,
    /// `a * (1 + b * x) * (1 + c * z)`. An input to which the output is proportional stands alone.
    Product,
    /// `a * x^b * z^c`, with `exp(c * z)` for an input that is not always above zero.
    Power,
}

impl Form {
    /// Returns the word for it in the setting `forms`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Linear => "linear",
            Self::Product => "product",
            Self::Power => "power",
        }
    }
}

/// This is one of the model's inputs, which a law may use.
pub struct Variable {
    pub column: Column,
    /// This holds a finite value for each row, and they are not all the same.
    pub values: Vec<f64>,
    /// A linear term or a factor counts from this value, as in `(water_binder - 0.35)`.
    pub origin: f64,
}

impl Variable {
    /// Returns its name, in backticks if a formula would otherwise read it as something else.
    fn name_in_formula(&self) -> String {
        let name = self.column.name.as_str();
        let can_stand_bare = Formula::parse(name).is_ok_and(|formula| formula.names() == [name]);
        if can_stand_bare { name.into() } else { format!("`{name}`") }
    }
}

/// This says how a term with the coefficient `c` uses its variable `x`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TermKind {
    /// The law adds `c * (x - origin)`.
    Added,
    /// The law is multiplied by `1 + c * (x - origin)`.
    Factor,
    /// The law is multiplied by `x - origin`, and `c` is 1.
    Proportional,
    /// The law is multiplied by `x^c`.
    Power,
    /// The law is multiplied by `exp(c * x)`.
    Exponential,
}

#[derive(Clone, Debug)]
pub struct Term {
    /// This is a position among the variables.
    pub variable: usize,
    pub coefficient: f64,
    pub kind: TermKind,
}

#[derive(Clone, Debug)]
pub struct Law {
    pub constant: f64,
    pub terms: Vec<Term>,
}

impl Law {
    /// Returns the same law with its numbers rounded to that many significant digits.
    pub fn rounded(&self, digits: usize) -> Self {
        let round = |number: f64| format!("{number:.*e}", digits - 1).parse().unwrap_or(number);
        let mut law = self.clone();
        law.constant = round(law.constant);
        for term in &mut law.terms {
            term.coefficient = round(term.coefficient);
        }
        law
    }

    pub fn without_constant(&self) -> Self {
        Self { constant: 0.0, terms: self.terms.clone() }
    }

    pub fn text(&self, variables: &[Variable]) -> String {
        let mut text = number_text(self.constant);
        for term in &self.terms {
            text += &term.text(&variables[term.variable]);
        }
        text
    }
}

impl Term {
    /// Returns what the term appends to the text of its law.
    fn text(&self, variable: &Variable) -> String {
        let name = variable.name_in_formula();
        let from_origin = if variable.origin == 0.0 {
            name.clone()
        } else {
            format!("({name} {})", addend_text(-variable.origin))
        };
        let coefficient = self.coefficient;
        match self.kind {
            TermKind::Added => format!(" {} * {from_origin}", addend_text(coefficient)),
            TermKind::Factor => format!(" * (1 {} * {from_origin})", addend_text(coefficient)),
            TermKind::Proportional => format!(" * {from_origin}"),
            TermKind::Power if coefficient < 0.0 => format!(" * {name}^({})", number_text(coefficient)),
            TermKind::Power => format!(" * {name}^{}", number_text(coefficient)),
            TermKind::Exponential => format!(" * exp({} * {name})", number_text(coefficient)),
        }
    }
}

fn number_text(number: f64) -> String {
    if number == 0.0 || PLAIN_SIZES.contains(&number.abs()) {
        number.to_string()
    } else {
        format!("{number:e}")
    }
}

/// Writes a number as it follows another in a sum, such as `+ 2` or `- 0.5`.
fn addend_text(number: f64) -> String {
    let sign = if number < 0.0 { '-' } else { '+' };
    format!("{sign} {}", number_text(number.abs()))
}
