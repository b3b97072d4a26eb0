//! Least-squares fits of one number on another.

use super::scale::Scale;
use super::scores::r2;
use super::summary::{mean, root_mean_square};

/// The straight line `y = intercept + slope * x` that lies closest to some points.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    /// Its `y` where `x` is zero.
    pub intercept: f64,
    /// By how much its `y` rises for each unit of `x`.
    pub slope: f64,
    /// The number of points that it was fitted to.
    pub count: usize,
    scale_of_x: Scale,
    /// The standard deviation of the points round the line. Two points give none.
    scatter: f64,
}

impl Line {
    /// The least-squares line through the points. There is none unless `x` varies.
    pub fn through(x: &[f64], y: &[f64]) -> Option<Self> {
        let count = x.len();
        let scale_of_x = Scale::of(x);
        let mean_of_y = Scale::of(y).mean;
        let products = x.iter().zip(y).map(|(x, y)| scale_of_x.apply(*x) * (y - mean_of_y));
        let slope = mean(products) / scale_of_x.deviation;
        if !slope.is_finite() {
            return None;
        }
        let residuals = x.iter().zip(y).map(|(x, y)| y - mean_of_y - slope * (x - scale_of_x.mean));
        // The slope and the intercept have used up two degrees of freedom.
        let scatter = root_mean_square(residuals) * (count as f64 / (count as f64 - 2.0)).sqrt();
        Some(Self { intercept: mean_of_y - slope * scale_of_x.mean, slope, count, scale_of_x, scatter })
    }

    /// The line's `y` at `x`.
    pub fn at(&self, x: f64) -> f64 {
        self.intercept + self.slope * x
    }

    /// The standard errors at `x`: of the line itself, and of one new point.
    pub fn errors(&self, x: f64) -> [f64; 2] {
        let leverage = (1.0 + self.scale_of_x.apply(x).powi(2)) / self.count as f64;
        [self.scatter * leverage.sqrt(), self.scatter * (1.0 + leverage).sqrt()]
    }
}

/// The curve `y = factor * x^exponent`. It is fitted as a line through the logarithms, as a spreadsheet's
/// trend line is.
#[derive(Clone, Copy, Debug)]
pub struct PowerLaw {
    /// The line of `ln(y)` on `ln(x)`.
    pub logarithms: Line,
    /// The coefficient of determination of that line.
    pub r2: f64,
}

impl PowerLaw {
    /// The power law through the points. There is none unless all numbers are above zero and `x` varies.
    pub fn through(x: &[f64], y: &[f64]) -> Option<Self> {
        let log_x: Vec<f64> = x.iter().map(|value| value.ln()).collect();
        let log_y: Vec<f64> = y.iter().map(|value| value.ln()).collect();
        if !log_x.iter().chain(&log_y).all(|value| value.is_finite()) {
            return None;
        }
        let logarithms = Line::through(&log_x, &log_y)?;
        let fitted: Vec<f64> = log_x.iter().map(|value| logarithms.at(*value)).collect();
        Some(Self { logarithms, r2: r2(&log_y, &fitted) })
    }

    /// The curve's `y` where `x` is 1.
    pub fn factor(&self) -> f64 {
        self.logarithms.intercept.exp()
    }

    /// The power that `x` is raised to.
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
