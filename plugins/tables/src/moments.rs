//! The mean, spread, skewness and kurtosis of numbers that are seen once, in constant memory.

/// Sums of powers of the deviations from the running mean (Pébay, 2008), which lose no digits to a large mean.
#[derive(Clone, Copy)]
pub struct Moments {
    pub count: f64,
    pub sum: f64,
    mean: f64,
    powers: [f64; 3],
    pub min: f64,
    pub max: f64,
}

impl Default for Moments {
    fn default() -> Self {
        Self { count: 0.0, sum: 0.0, mean: 0.0, powers: [0.0; 3], min: f64::NAN, max: f64::NAN }
    }
}

/// Each statistic is NaN where there are too few numbers for it.
impl Moments {
    /// A number that is not finite is missing, and is passed over.
    pub fn add(&mut self, x: f64) {
        if !x.is_finite() {
            return;
        }
        let ([m2, m3, m4], n) = (self.powers, self.count + 1.0);
        let step = (x - self.mean) / n;
        let gain = step * step * n * self.count;
        self.powers = [
            m2 + gain,
            m3 + gain * step * (n - 2.0) - 3.0 * step * m2,
            m4 + gain * step * step * (n * n - 3.0 * n + 3.0) + 6.0 * step * step * m2 - 4.0 * step * m3,
        ];
        (self.count, self.sum, self.mean) = (n, self.sum + x, self.mean + step);
        (self.min, self.max) = (self.min.min(x), self.max.max(x));
    }

    pub fn mean(&self) -> f64 {
        if self.min == self.max { self.min } else { self.sum / self.count }
    }

    /// The sample standard deviation, with n - 1.
    pub fn std(&self) -> f64 {
        if self.count < 2.0 { f64::NAN } else { (self.powers[0] / (self.count - 1.0)).sqrt() }
    }

    /// The adjusted coefficient G1, as in Excel's SKEW and in pandas.
    pub fn skewness(&self) -> f64 {
        let n = self.count;
        if n < 3.0 { f64::NAN } else { n / ((n - 1.0) * (n - 2.0)) * self.powers[1] / self.std().powi(3) }
    }

    /// The adjusted excess kurtosis G2, as in Excel's KURT and in pandas.
    pub fn kurtosis(&self) -> f64 {
        let n = self.count;
        let excess =
            n * (n + 1.0) / (n - 1.0) * self.powers[2] / self.std().powi(4) - 3.0 * (n - 1.0).powi(2);
        if n < 4.0 { f64::NAN } else { excess / ((n - 2.0) * (n - 3.0)) }
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::quantile;

    use super::*;

    #[test]
    fn statistics_match_the_example_in_excels_documentation_at_any_offset() {
        for offset in [0.0, 1e9] {
            let mut moments = Moments::default();
            [3.0, 4.0, 5.0, 2.0, 3.0, f64::NAN, 4.0, 5.0, 6.0, 4.0, 7.0]
                .iter()
                .for_each(|x| moments.add(x + offset));
            let found = [moments.mean() - offset, moments.std(), moments.skewness(), moments.kurtosis()];
            let expected = [4.3, (20.1f64 / 9.0).sqrt(), 0.359_543_071, -0.151_799_637];
            assert!(
                found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-6),
                "{found:?}"
            );
        }
        assert_eq!(
            [0.0, 0.25, 0.5, 1.0].map(|share| quantile(&[1.0, 2.0, 4.0, 8.0], share)),
            [1.0, 1.75, 3.0, 8.0]
        );
    }
}
