//! Computes the mean, spread, skewness and kurtosis of numbers that are seen once, in constant memory.
//!
//! It updates the sums of powers of the deviations from the running mean (Pébay, 2008). Unlike sums of powers
//! of the numbers themselves, these lose no digits where the mean is large against the spread.

/// The moments of the numbers so far. Each statistic is NaN where there are too few numbers for it.
#[derive(Clone, Copy)]
pub struct Moments {
    pub count: f64,
    pub sum: f64,
    pub min: f64,
    pub max: f64,
    running_mean: f64,
    /// The sums of the squares, the cubes and the fourth powers of the deviations from the mean.
    m2: f64,
    m3: f64,
    m4: f64,
}

impl Default for Moments {
    fn default() -> Self {
        Self {
            count: 0.0,
            sum: 0.0,
            min: f64::NAN,
            max: f64::NAN,
            running_mean: 0.0,
            m2: 0.0,
            m3: 0.0,
            m4: 0.0,
        }
    }
}

impl Moments {
    pub fn of(numbers: impl IntoIterator<Item = f64>) -> Self {
        let mut moments = Self::default();
        for number in numbers {
            moments.add(number);
        }
        moments
    }

    /// A number that is not finite is missing, and is passed over.
    pub fn add(&mut self, x: f64) {
        if !x.is_finite() {
            return;
        }
        let Self { m2, m3, m4, .. } = *self;
        let n = self.count + 1.0;
        // The mean moves by `step`, and the sum of squares grows by `gain`.
        let step = (x - self.running_mean) / n;
        let gain = step * step * n * self.count;
        self.m2 = m2 + gain;
        self.m3 = m3 + gain * step * (n - 2.0) - 3.0 * step * m2;
        self.m4 =
            m4 + gain * step * step * (n * n - 3.0 * n + 3.0) + 6.0 * step * step * m2 - 4.0 * step * m3;
        self.count = n;
        self.sum += x;
        self.running_mean += step;
        self.min = self.min.min(x);
        self.max = self.max.max(x);
    }

    /// The mean of equal numbers is exactly that number, which their sum need not give.
    pub fn mean(&self) -> f64 {
        if self.min == self.max { self.min } else { self.sum / self.count }
    }

    /// Whether at least two of the numbers differ.
    pub fn varies(&self) -> bool {
        self.max > self.min
    }

    /// The sample standard deviation, with n - 1.
    pub fn std(&self) -> f64 {
        if self.count < 2.0 { f64::NAN } else { (self.m2 / (self.count - 1.0)).sqrt() }
    }

    /// The adjusted coefficient G1, as in Excel's SKEW and in pandas.
    pub fn skewness(&self) -> f64 {
        let n = self.count;
        if n < 3.0 { f64::NAN } else { n / ((n - 1.0) * (n - 2.0)) * self.m3 / self.std().powi(3) }
    }

    /// The adjusted excess kurtosis G2, as in Excel's KURT and in pandas.
    pub fn kurtosis(&self) -> f64 {
        let n = self.count;
        if n < 4.0 {
            return f64::NAN;
        }
        let excess = n * (n + 1.0) / (n - 1.0) * self.m4 / self.std().powi(4) - 3.0 * (n - 1.0).powi(2);
        excess / ((n - 2.0) * (n - 3.0))
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::quantile;

    use super::*;

    #[test]
    fn statistics_match_the_example_in_excels_documentation_at_any_offset() {
        let numbers = [3.0, 4.0, 5.0, 2.0, 3.0, f64::NAN, 4.0, 5.0, 6.0, 4.0, 7.0];
        for offset in [0.0, 1e9] {
            let moments = Moments::of(numbers.map(|number| number + offset));
            for (found, expected) in [
                (moments.mean() - offset, 4.3),
                (moments.std(), (20.1f64 / 9.0).sqrt()),
                (moments.skewness(), 0.359_543_071),
                (moments.kurtosis(), -0.151_799_637),
            ] {
                assert!((found - expected).abs() < 1e-6, "{found} is not {expected}");
            }
        }
    }

    #[test]
    fn quartiles_are_interpolated() {
        let quantiles = [0.0, 0.25, 0.5, 1.0].map(|share| quantile(&[1.0, 2.0, 4.0, 8.0], share));
        assert_eq!(quantiles, [1.0, 1.75, 3.0, 8.0]);
    }
}
