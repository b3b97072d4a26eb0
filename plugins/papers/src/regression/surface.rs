//! A response surface is a polynomial of the factors, so one least-squares fit gives its coefficients.

use pozzolan_numerics::least_squares::Span;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::ends;

use super::solution::{self, Solution};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Surface {
    /// A constant, and each factor.
    Linear,
    /// Those, and the product of each two factors.
    Interactions,
    /// Those, and the square of each factor.
    #[default]
    Quadratic,
}

impl Surface {
    /// Returns the factors that each term multiplies.
    fn terms(self, factors: usize) -> Vec<Vec<usize>> {
        let mut terms = vec![Vec::new()];
        terms.extend((0..factors).map(|factor| vec![factor]));
        if self != Self::Linear {
            terms.extend(
                (0..factors).flat_map(|first| (first + 1..factors).map(move |second| vec![first, second])),
            );
        }
        if self == Self::Quadratic {
            terms.extend((0..factors).map(|factor| vec![factor; 2]));
        }
        terms
    }

    /// With `is_coded`, each factor runs from -1 to 1 over the tests.
    pub fn fit(self, inputs: &Table, measured: Vec<f64>, is_coded: bool, host: Host) -> Result<Solution> {
        let factors: Vec<String> = inputs.layout().names().map(String::from).collect();
        let mut columns = Vec::new();
        let mut written = Vec::new();
        for name in &factors {
            let mut values = inputs.numbers(name)?;
            let mut text = names::in_formula(name);
            let [low, high] = ends(values.iter().copied());
            if is_coded && low < high {
                let [middle, reach] = [low.midpoint(high), (high - low) / 2.0];
                values = values.iter().map(|value| (value - middle) / reach).collect();
                text = format!(
                    "(({text} - {}) / {})",
                    solution::in_formula(middle),
                    solution::in_formula(reach)
                );
            }
            columns.push(values);
            written.push(text);
        }

        let terms = self.terms(factors.len());
        let mut span = Span::default();
        let mut is_fitted = Vec::new();
        for term in &terms {
            host.proceed()?;
            let rank = span.rank();
            span.add(&Vec::from_iter(
                (0..inputs.rows())
                    .map(|row| term.iter().map(|&factor| columns[factor][row]).product::<f64>()),
            ));
            is_fitted.push(span.rank() > rank);
        }
        let fit = span.fit(&measured);
        let coefficients = Vec::from_iter(
            fit.coefficients
                .iter()
                .zip(is_fitted)
                .map(|(&value, is_fitted)| if is_fitted { value } else { f64::NAN }),
        );

        let mut formula = solution::in_formula(coefficients[0]);
        for (term, coefficient) in
            terms.iter().zip(&coefficients).skip(1).filter(|(_, value)| !value.is_nan())
        {
            formula += &format!(
                " {} {}",
                if *coefficient < 0.0 { '-' } else { '+' },
                solution::in_formula(coefficient.abs())
            );
            for &factor in term {
                formula += &format!(" * {}", written[factor]);
            }
        }
        let name = |term: &Vec<usize>| match term[..] {
            [only] => factors[only].clone(),
            [first, second] if first == second => format!("{}²", factors[first]),
            [first, second] => format!("{} × {}", factors[first], factors[second]),
            _ => "constant".into(),
        };
        let predicted =
            measured.iter().zip(&fit.residuals).map(|(value, residual)| value - residual).collect();
        Ok(Solution {
            names: terms.iter().map(name).collect(),
            coefficients,
            span,
            measured,
            predicted,
            formula,
        })
    }
}
