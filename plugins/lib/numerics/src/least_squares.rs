//! This fits a vector by a sum of multiples of a few others, by Gram-Schmidt orthogonalisation.
//!
//! It suits the small problems in which some vectors may repeat others. Those simply get no weight.

use crate::dot;

/// A vector adds no direction if the earlier ones leave less than this share of its length.
const NEGLIGIBLE: f64 = 1e-9;

/// The sum of multiples that comes nearest to a vector.
pub struct Fit {
    /// There is one for each vector of the [`Span`].
    pub coefficients: Vec<f64>,
    pub residuals: Vec<f64>,
}

impl Fit {
    pub fn residual_length(&self) -> f64 {
        dot(&self.residuals, &self.residuals).sqrt()
    }
}

/// All the sums of multiples of some vectors.
#[derive(Default)]
pub struct Span {
    /// These are orthogonal to each other, and have length 1.
    directions: Vec<Direction>,
    vector_count: usize,
}

struct Direction {
    components: Vec<f64>,
    /// These multiples of the vectors, up to the one that brought this direction, add up to it.
    coefficients: Vec<f64>,
}

impl Span {
    pub fn of<'a>(vectors: impl IntoIterator<Item = &'a [f64]>) -> Self {
        let mut span = Self::default();
        for vector in vectors {
            span.add(vector);
        }
        span
    }

    pub fn add(&mut self, vector: &[f64]) {
        let fit = self.fit(vector);
        let length = fit.residual_length();
        self.vector_count += 1;
        if length > NEGLIGIBLE * dot(vector, vector).sqrt() {
            let mut coefficients: Vec<f64> =
                fit.coefficients.iter().map(|coefficient| -coefficient / length).collect();
            coefficients.push(1.0 / length);
            let components = fit.residuals.iter().map(|residual| residual / length).collect();
            self.directions.push(Direction { components, coefficients });
        }
    }

    /// Counts the vectors that repeat no others.
    pub fn rank(&self) -> usize {
        self.directions.len()
    }

    /// For each vector, the variance of its coefficient in a fit whose errors have a variance of 1.
    pub fn variances(&self) -> Vec<f64> {
        let mut variances = vec![0.0; self.vector_count];
        for direction in &self.directions {
            for (variance, coefficient) in variances.iter_mut().zip(&direction.coefficients) {
                *variance += coefficient * coefficient;
            }
        }
        variances
    }

    /// For each component, how far a fit follows a change of that component alone.
    pub fn leverages(&self) -> Vec<f64> {
        let components = self.directions.first().map_or(0, |direction| direction.components.len());
        let leverage =
            |i: usize| self.directions.iter().map(|direction| direction.components[i].powi(2)).sum();
        (0..components).map(leverage).collect()
    }

    pub fn fit(&self, vector: &[f64]) -> Fit {
        let mut fit = Fit { coefficients: vec![0.0; self.vector_count], residuals: vector.to_vec() };
        for direction in &self.directions {
            let overlap = dot(&fit.residuals, &direction.components);
            for (residual, component) in fit.residuals.iter_mut().zip(&direction.components) {
                *residual -= overlap * component;
            }
            for (sum, coefficient) in fit.coefficients.iter_mut().zip(&direction.coefficients) {
                *sum += overlap * coefficient;
            }
        }
        fit
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_fitted_and_a_repeated_vector_gets_no_weight() {
        let span = Span::of([[1.0, 1.0, 1.0].as_slice(), &[2.0, 2.0, 2.0], &[0.0, 1.0, 2.0]]);
        let fit = span.fit(&[1.0, 2.0, 6.0]);
        assert_eq!(span.rank(), 2);
        for (found, expected) in fit.coefficients.iter().zip([0.5, 0.0, 2.5]) {
            assert!((found - expected).abs() < 1e-12);
        }
        assert!((fit.residual_length() - 1.5_f64.sqrt()).abs() < 1e-12);
    }
}
