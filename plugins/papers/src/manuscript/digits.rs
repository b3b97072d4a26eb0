//! This file chooses how many digits a column is printed with, and writes its numbers.

use pozzolan_sdk::statistics::{ends, median};

/// A column whose sizes differ by more than this factor gives each number its own digits.
const WIDEST_SPAN: f64 = 1000.0;
/// Numbers outside these sizes get a power of ten.
const PLAIN_SIZES: std::ops::Range<f64> = 1e-4..1e7;
const SIGNIFICANT: i32 = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Digits {
    /// All numbers have so many decimals.
    Decimals(usize),
    /// Each has three significant digits.
    Significant,
    /// A p-value has three decimals, and a smaller one only says so.
    Probability,
}

fn order(value: f64) -> i32 {
    value.abs().log10().floor() as i32
}

fn sizes(values: &[f64]) -> impl Iterator<Item = f64> {
    values.iter().map(|value| value.abs()).filter(|size| size.is_normal())
}

/// Returns the fewest decimals that write all values exactly, or `most`.
pub fn exact_decimals(values: &[f64], most: usize) -> usize {
    let is_exact = |decimals: usize| {
        sizes(values)
            .map(|size| size * 10_f64.powi(decimals as i32))
            .all(|scaled| (scaled - scaled.round()).abs() < 1e-9 * scaled)
    };
    (0..most).find(|&decimals| is_exact(decimals)).unwrap_or(most)
}

impl Digits {
    /// A typical value gets three significant digits, unless fewer will do.
    pub fn of(values: &[f64]) -> Self {
        let [least, greatest] = ends(sizes(values));
        if greatest < PLAIN_SIZES.end && exact_decimals(values, 1) == 0 || sizes(values).next().is_none() {
            return Self::Decimals(0);
        }
        let typical = median(sizes(values));
        let decimals = (SIGNIFICANT - 1 - order(typical)).max(0) as usize;
        let hides_least = least < 0.5 * 10_f64.powi(-(decimals as i32)) && greatest > WIDEST_SPAN * least;
        if hides_least || !PLAIN_SIZES.contains(&typical) {
            return Self::Significant;
        }
        // The greatest needs no more than four digits, as long as the least keeps two.
        let enough = (SIGNIFICANT - order(greatest)).max(1 - order(least)).max(0) as usize;
        Self::Decimals(exact_decimals(values, decimals.min(enough)))
    }

    /// A typical deviation gets two significant digits, or one where the means would else have more than three.
    pub fn of_means(means: &[f64], deviations: &[f64]) -> Self {
        let [mean, deviation] = [means, deviations].map(|values| median(sizes(values)));
        if !PLAIN_SIZES.contains(&mean) || deviation.is_nan() {
            return Self::of(means);
        }
        let for_one_digit = -order(deviation);
        Self::Decimals((SIGNIFICANT - 1 - order(mean)).clamp(for_one_digit, for_one_digit + 1).max(0) as usize)
    }

    pub fn write(self, value: f64) -> Number {
        match self {
            Self::Probability if value < 0.001 => Number { is_bound: true, ..Self::Decimals(3).write(0.001) },
            Self::Probability => Self::Decimals(3).write(value),
            Self::Decimals(decimals) => Number { value, decimals, power: 0, is_bound: false },
            Self::Significant if value == 0.0 => Self::Decimals(0).write(value),
            Self::Significant => {
                let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(value);
                if PLAIN_SIZES.contains(&rounded.abs()) {
                    return Self::Decimals((SIGNIFICANT - 1 - order(rounded)).max(0) as usize).write(value);
                }
                Number { value, decimals: 2, power: order(rounded), is_bound: false }
            }
        }
    }
}

/// A number as it is printed.
#[derive(Clone, Copy)]
pub struct Number {
    pub value: f64,
    pub decimals: usize,
    /// Unless this is 0, the digits are followed by this power of ten.
    pub power: i32,
    /// Whether the true value is only said to be less than this.
    pub is_bound: bool,
}

impl Number {
    /// Returns its digits, without the power. A half is rounded away from zero, as a spreadsheet does.
    pub fn digits(self) -> String {
        let steps = 10_f64.powi(self.decimals as i32);
        let size =
            (self.value.abs() / 10_f64.powi(self.power) * steps * (1.0 + 4.0 * f64::EPSILON)).round() / steps;
        let sign = if self.value < 0.0 && size > 0.0 { "−" } else { "" };
        format!("{}{sign}{size:.*}", if self.is_bound { "< " } else { "" }, self.decimals)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_gets_the_digits_that_its_measurements_bear() {
        assert_eq!(Digits::of(&[36.7312, 8.91, 104.2]), Digits::Decimals(1));
        assert_eq!(Digits::of(&[70.4573, 0.1981, 0.6154]), Digits::Decimals(2));
        assert_eq!(Digits::of(&[0.35, 0.4, f64::NAN]), Digits::Decimals(2));
        assert_eq!(Digits::of(&[3.0, 28.0, 5000.0]), Digits::Decimals(0));
        assert_eq!(Digits::of(&[0.00213, 48.7, 3120.5]), Digits::Significant);
        assert_eq!(Digits::of_means(&[36.73, 41.2], &[1.31, 0.92]), Digits::Decimals(1));
        assert_eq!(Digits::of_means(&[3.673, 4.12], &[0.131, 0.24]), Digits::Decimals(2));
        assert_eq!(Digits::of_means(&[2381.4, 2360.2], &[12.3, 8.8]), Digits::Decimals(0));
        assert_eq!(Digits::of_means(&[2.3814, 2.3602], &[0.004, 0.003]), Digits::Decimals(3));
    }

    #[test]
    fn halves_go_up_and_zero_has_no_sign() {
        let written = [2.675, -0.001, -1.005, 0.125].map(|value| Digits::Decimals(2).write(value).digits());
        assert_eq!(written, ["2.68", "0.00", "−1.01", "0.13"]);
        assert_eq!(Digits::Probability.write(2e-9).digits(), "< 0.001");
        let small = Digits::Significant.write(-9.996e-13);
        assert_eq!((small.digits().as_str(), small.power), ("−1.00", -12));
    }
}
