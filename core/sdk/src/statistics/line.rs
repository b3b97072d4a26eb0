//! Least-squares fits of one number on another.

use crate::Scale;

use crate::statistics::{mean, r2, root_mean_square};

#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub intercept: f64,
    pub slope: f64,
    pub count: usize,
    of_x: Scale,
    /// The standard deviation of the points round the line. Two points give none.
    scatter: f64,
}

impl Line {
    /// There is none unless `x` varies.
    pub fn through(x: &[f64], y: &[f64]) -> Option<Self> {
        let (of_x, middle, count) = (Scale::of(x), Scale::of(y).mean, x.len());
        let slope = mean(x.iter().zip(y).map(|(x, y)| of_x.apply(*x) * (y - middle))) / of_x.deviation;
        let residuals = x.iter().zip(y).map(|(x, y)| y - middle - slope * (x - of_x.mean));
        let scatter = root_mean_square(residuals) * (count as f64 / (count as f64 - 2.0)).sqrt();
        slope.is_finite().then_some(Self {
            intercept: middle - slope * of_x.mean,
            slope,
            count,
            of_x,
            scatter,
        })
    }

    pub fn at(&self, x: f64) -> f64 {
        self.intercept + self.slope * x
    }

    /// The standard errors at `x`: of the line itself, and of one new point.
    pub fn errors(&self, x: f64) -> [f64; 2] {
        let leverage = (1.0 + self.of_x.apply(x).powi(2)) / self.count as f64;
        [leverage, 1.0 + leverage].map(|share| self.scatter * share.sqrt())
    }
}

/// `y = factor * x^exponent`, as the line through the logarithms, which is what a spreadsheet's trend line is.
#[derive(Clone, Copy, Debug)]
pub struct PowerLaw {
    pub logarithms: Line,
    /// That of the logarithms.
    pub r2: f64,
}

impl PowerLaw {
    /// There is none unless all numbers are above zero and `x` varies.
    pub fn through(x: &[f64], y: &[f64]) -> Option<Self> {
        let [x, y] = [x, y].map(|values| values.iter().map(|value| value.ln()).collect::<Vec<_>>());
        let logarithms =
            Line::through(&x, &y).filter(|_| x.iter().chain(&y).all(|value| value.is_finite()))?;
        Some(Self { logarithms, r2: r2(&y, &x.iter().map(|x| logarithms.at(*x)).collect::<Vec<_>>()) })
    }

    pub fn factor(&self) -> f64 {
        self.logarithms.intercept.exp()
    }

    pub fn exponent(&self) -> f64 {
        self.logarithms.slope
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// SciPy's `linregress` gives 2.2 + 0.6 x, and 0.9381 as the intercept's standard error.
    #[test]
    fn a_line_and_its_errors_are_scipys() {
        let line = Line::through(&[1.0, 2.0, 3.0, 4.0, 5.0], &[2.0, 4.0, 5.0, 4.0, 5.0]).unwrap();
        let found = [line.intercept, line.slope, line.errors(0.0)[0], line.errors(3.0)[1]];
        let expected = [2.2, 0.6, 0.938_083_152, (0.8_f64 * 1.2).sqrt()];
        assert!(found.iter().zip(expected).all(|(found, due)| (found - due).abs() < 1e-9), "{found:?}");
        assert!(Line::through(&[1.0; 3], &[1.0, 2.0, 3.0]).is_none());
    }
}
