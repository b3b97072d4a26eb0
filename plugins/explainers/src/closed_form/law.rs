//! Short laws fitted to plain numbers, and their text in the language of formulas.

use pozzolan_numerics::dot;
use pozzolan_sdk::Scale;
use pozzolan_sdk::prelude::*;

/// A term must take this share off the squared error that is left.
const WORTHWHILE: f64 = 0.02;
/// Below this share of the squared values, an error is rounding.
const EXACT: f64 = 1e-22;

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

pub struct Input {
    /// As a formula spells it.
    pub name: String,
    pub values: Vec<f64>,
    /// The value from which a linear term or a factor counts.
    pub around: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Added,
    Factor,
    Proportional,
    Power,
    Exponential,
}

#[derive(Clone, Debug)]
pub struct Term {
    pub input: usize,
    pub coefficient: f64,
    shape: Shape,
}

#[derive(Clone, Debug)]
pub struct Law {
    pub constant: f64,
    pub terms: Vec<Term>,
    /// The sum of its squared errors.
    error: f64,
}

/// The weights of the columns whose sum is nearest to `y`, by modified Gram-Schmidt. A column that follows from
/// those before it gets none.
fn least_squares(mut columns: Vec<Vec<f64>>, y: &[f64]) -> Vec<f64> {
    let (count, sizes) = (columns.len(), columns.iter().map(|own| dot(own, own)).collect::<Vec<_>>());
    columns.push(y.to_vec());
    let mut shares = vec![vec![0.0; count + 1]; count];
    for i in 0..count {
        let (own, later) = columns[i..].split_first_mut().expect("a column");
        let size = dot(own, own);
        for (share, other) in shares[i][i + 1..].iter_mut().zip(later).filter(|_| size > 1e-18 * sizes[i]) {
            *share = dot(own, other) / size;
            other.iter_mut().zip(&*own).for_each(|(other, own)| *other -= *share * own);
        }
    }
    let mut weights = vec![0.0; count];
    for i in (0..count).rev() {
        weights[i] = shares[i][count] - dot(&shares[i][i + 1..count], &weights[i + 1..]);
    }
    weights
}

/// The factor that brings `shape` nearest to `y`, and the squared error that is left.
fn scaled(shape: &[f64], y: &[f64]) -> (f64, f64) {
    let factor = dot(shape, y) / dot(shape, shape);
    (factor, shape.iter().zip(y).map(|(shape, y)| (factor * shape - y).powi(2)).sum())
}

impl Law {
    /// The law with at most `most` of the inputs, which are added while they help, and dropped once they do not.
    pub fn select(form: Form, inputs: &[Input], y: &[f64], most: usize) -> Option<Self> {
        let fit = |chosen: &[usize]| {
            let law = match form {
                Form::Linear => Self::linear(inputs, chosen, y),
                Form::Product => Self::product(inputs, chosen, y),
                Form::Power => Self::power(inputs, chosen, y),
            };
            (law.error + law.constant).is_finite().then_some(law)
        };
        let best = |sets: &mut dyn Iterator<Item = Vec<usize>>| {
            sets.filter_map(|set| fit(&set)).min_by(|a, b| a.error.total_cmp(&b.error))
        };
        let helps =
            |with: &Self, without: &Self| with.error < (1.0 - WORTHWHILE) * without.error - EXACT * dot(y, y);
        let with = |law: &Self, changed: usize| {
            let has = |i: usize| law.terms.iter().any(|term| term.input == i);
            (0..inputs.len()).filter(|&i| has(i) != (i == changed)).collect::<Vec<_>>()
        };
        let mut law = fit(&[])?;
        while law.terms.len() < most {
            let mut longer =
                (0..inputs.len()).map(|i| with(&law, i)).filter(|set| set.len() > law.terms.len());
            let Some(longer) = best(&mut longer).filter(|longer| helps(longer, &law)) else { break };
            let shorter = best(&mut longer.terms.iter().map(|term| with(&longer, term.input)));
            law =
                shorter.filter(|shorter| !helps(&longer, shorter) && helps(shorter, &law)).unwrap_or(longer);
        }
        while let Some(shorter) =
            best(&mut law.terms.iter().map(|term| with(&law, term.input))).filter(|own| !helps(&law, own))
        {
            law = shorter;
        }
        Some(law)
    }

    fn linear(inputs: &[Input], chosen: &[usize], y: &[f64]) -> Self {
        let shifted = |&i: &usize| inputs[i].values.iter().map(|x| x - inputs[i].around).collect();
        let columns: Vec<Vec<f64>> =
            [vec![1.0; y.len()]].into_iter().chain(chosen.iter().map(shifted)).collect();
        let weights = least_squares(columns.clone(), y);
        let error = |row: usize| {
            (columns.iter().zip(&weights).map(|(own, w)| own[row] * w).sum::<f64>() - y[row]).powi(2)
        };
        let term = |(&input, &coefficient)| Term { input, coefficient, shape: Shape::Added };
        Self {
            constant: weights[0],
            terms: chosen.iter().zip(&weights[1..]).map(term).collect(),
            error: (0..y.len()).map(error).sum(),
        }
    }

    fn power(inputs: &[Input], chosen: &[usize], y: &[f64]) -> Self {
        let is_positive = |i: usize| inputs[i].values.iter().all(|x| *x > 0.0);
        let column = |&i: &usize| match is_positive(i) {
            true => inputs[i].values.iter().map(|x| x.ln()).collect(),
            false => inputs[i].values.clone(),
        };
        let columns: Vec<Vec<f64>> = chosen.iter().map(column).collect();
        let logarithms: Vec<f64> = y.iter().map(|own| (own * y[0].signum()).ln()).collect();
        let columns = [vec![vec![1.0; y.len()]], columns].concat();
        let shape = |weights: &[f64]| {
            let exponent = |row: usize| columns.iter().zip(weights).map(|(own, w)| own[row] * w).sum::<f64>();
            (0..y.len()).map(|row| exponent(row).exp()).collect::<Vec<_>>()
        };
        // The fit of the logarithms starts Gauss-Newton steps on the values themselves.
        let mut weights = least_squares(columns.clone(), &logarithms);
        let (mut factor, mut error) = scaled(&shape(&weights), y);
        for _ in 0..30 {
            let now = shape(&weights);
            let slopes =
                columns.iter().map(|own| own.iter().zip(&now).map(|(x, f)| x * f * factor).collect());
            let left: Vec<f64> = y.iter().zip(&now).map(|(y, f)| y - factor * f).collect();
            let change = least_squares(slopes.collect(), &left);
            let step = |halvings: i32| {
                let moved: Vec<f64> =
                    weights.iter().zip(&change).map(|(w, c)| w + c / 2f64.powi(halvings)).collect();
                Some((scaled(&shape(&moved), y), moved)).filter(|(new, _)| new.1 < (1.0 - 1e-9) * error)
            };
            let Some(better) = (0..8).find_map(step) else { break };
            ((factor, error), weights) = better;
        }
        let term = |(&input, &coefficient)| Term {
            input,
            coefficient,
            shape: if is_positive(input) { Shape::Power } else { Shape::Exponential },
        };
        Self {
            constant: factor * weights[0].exp(),
            terms: chosen.iter().zip(&weights[1..]).map(term).collect(),
            error,
        }
    }

    /// By Gauss-Newton steps. Each factor is `cos t + z sin t` in the standardised input, so that one which passes
    /// through zero is no special case.
    fn product(inputs: &[Input], chosen: &[usize], y: &[f64]) -> Self {
        let scales: Vec<Scale> = chosen.iter().map(|&i| Scale::of(&inputs[i].values)).collect();
        let shape = |angles: &[f64]| {
            let mut shape = vec![1.0; y.len()];
            for ((&i, scale), (sin, cos)) in
                chosen.iter().zip(&scales).zip(angles.iter().map(|angle| angle.sin_cos()))
            {
                shape
                    .iter_mut()
                    .zip(&inputs[i].values)
                    .for_each(|(shape, x)| *shape *= cos + sin * scale.apply(*x));
            }
            shape
        };
        let mut angles = vec![0.0; chosen.len()];
        let mut fitted = scaled(&shape(&angles), y);
        for _ in 0..60 {
            // A factor's slope is the factor a quarter turn on.
            let turned = |i: usize| {
                let mut angles = angles.clone();
                angles[i] += std::f64::consts::FRAC_PI_2;
                shape(&angles)
            };
            let weights =
                least_squares([shape(&angles)].into_iter().chain((0..angles.len()).map(turned)).collect(), y);
            let step = |halvings: i32| {
                let moved = angles
                    .iter()
                    .zip(&weights[1..])
                    .map(|(angle, w)| angle + (w / weights[0]).atan() / 2f64.powi(halvings));
                let moved: Vec<f64> = moved.collect();
                Some((scaled(&shape(&moved), y), moved)).filter(|(new, _)| new.1 < (1.0 - 1e-9) * fitted.1)
            };
            let Some(better) = (0..8).find_map(step) else { break };
            (fitted, angles) = better;
        }
        let mut law = Self { constant: fitted.0, terms: Vec::new(), error: fitted.1 };
        for ((&input, scale), (sin, cos)) in
            chosen.iter().zip(&scales).zip(angles.iter().map(|angle| angle.sin_cos()))
        {
            let (level, slope) = (cos + sin * scale.apply(inputs[input].around), sin / scale.deviation);
            let (factor, coefficient, shape) = if level.abs() < 1e-7 {
                (slope, 1.0, Shape::Proportional)
            } else {
                (level, slope / level, Shape::Factor)
            };
            law.constant *= factor;
            law.terms.push(Term { input, coefficient, shape });
        }
        law
    }

    /// The same with its numbers to that many significant digits.
    pub fn rounded(&self, digits: usize) -> Self {
        let round = |value: f64| format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
        let terms =
            self.terms.iter().map(|term| Term { coefficient: round(term.coefficient), ..term.clone() });
        Self { constant: round(self.constant), terms: terms.collect(), error: self.error }
    }

    pub fn without_constant(&self) -> Self {
        Self { constant: 0.0, ..self.clone() }
    }

    pub fn text(&self, inputs: &[Input]) -> String {
        let number = |value: f64| {
            if value == 0.0 || (1e-5..1e9).contains(&value.abs()) {
                value.to_string()
            } else {
                format!("{value:e}")
            }
        };
        let signed = |value: f64| format!("{} {}", if value < 0.0 { '-' } else { '+' }, number(value.abs()));
        let term = |&Term { input, coefficient, shape }: &Term| {
            let Input { name, around, .. } = &inputs[input];
            let shifted = if *around == 0.0 { name.clone() } else { format!("({name} {})", signed(-around)) };
            match shape {
                Shape::Added => format!(" {} * {shifted}", signed(coefficient)),
                Shape::Factor => format!(" * (1 {} * {shifted})", signed(coefficient)),
                Shape::Proportional => format!(" * {shifted}"),
                Shape::Power if coefficient < 0.0 => format!(" * {name}^({})", number(coefficient)),
                Shape::Power => format!(" * {name}^{}", number(coefficient)),
                Shape::Exponential => format!(" * exp({} * {name})", number(coefficient)),
            }
        };
        number(self.constant) + &self.terms.iter().map(term).collect::<String>()
    }
}
