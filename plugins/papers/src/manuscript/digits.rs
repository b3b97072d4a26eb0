//! This file chooses how many digits a column is printed with, and writes its numbers.

use pozzolan_sdk::statistics::{ends, median};

/// A column gives each number its own digits, rather than give the greatest more than so many.
const MOST_SHARED_DIGITS: i32 = 5;
/// A deviation or an error below this share of its value comes from rounding alone.
const ROUNDING_NOISE: f64 = 1e-10;
/// Numbers outside these sizes get a power of ten.
const PLAIN_SIZES: std::ops::Range<f64> = 1e-4..1e7;
const SIGNIFICANT: i32 = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Digits {
    /// All numbers have so many decimals.
    Decimals(usize),
    /// Each has so many decimals, or more where it would else have fewer than two significant digits.
    AtLeast(usize),
    /// All have so many decimals before this power of ten.
    Scaled { decimals: usize, power: i32 },
    /// Each row has the digits of its [`Estimate`].
    ByError,
    /// Each has three significant digits.
    Significant,
    /// A p-value has three decimals, and a smaller one only says so.
    Probability,
}

fn order(value: f64) -> i32 {
    value.abs().log10().floor() as i32
}

/// Returns the order that a value has once it is rounded to so many significant digits.
fn rounded_order(value: f64, digits: usize) -> i32 {
    order(format!("{value:.*e}", digits - 1).parse().unwrap_or(value))
}

/// Returns the decimals that give a value two significant digits. They are negative from 100 on.
fn for_two_digits(value: f64) -> i32 {
    1 - rounded_order(value, 2)
}

/// Returns the decimals that give a deviation two significant digits, or one where its mean would else have
/// more than three.
fn for_mean(mean: f64, deviation: f64) -> i32 {
    let for_one_digit = -order(deviation);
    (SIGNIFICANT - 1 - order(mean.abs().max(deviation))).clamp(for_one_digit, for_one_digit + 1)
}

/// A value with its standard error, its deviation or the like.
#[derive(Clone, Copy)]
pub struct Estimate {
    pub value: f64,
    pub error: f64,
}

impl Estimate {
    fn has_error(self) -> bool {
        self.value.is_finite() && self.error.is_normal() && self.error > ROUNDING_NOISE * self.value.abs()
    }

    /// The error gets two significant digits, and the value and its limits end at the same place.
    pub fn digits(self) -> Digits {
        if self.has_error() { self.ending_at(for_two_digits(self.error)) } else { Digits::Significant }
    }

    /// `decimals` is the place of the last digit, as it would be without a power of ten.
    fn ending_at(self, decimals: i32) -> Digits {
        let size = self.value.abs().max(self.error);
        if PLAIN_SIZES.contains(&size) {
            return Digits::Decimals(decimals.max(0) as usize);
        }
        let power = rounded_order(size, SIGNIFICANT as usize);
        Digits::Scaled { decimals: (decimals + power).max(0) as usize, power }
    }
}

fn sizes(values: &[f64]) -> impl Iterator<Item = f64> {
    values.iter().map(|value| value.abs()).filter(|size| size.is_normal())
}

/// Returns the fewest decimals that write all values exactly, or `most`.
fn exact_decimals(values: &[f64], most: usize) -> usize {
    let is_exact = |decimals: usize| {
        sizes(values)
            .map(|size| size * 10_f64.powi(decimals as i32))
            .all(|scaled| (scaled - scaled.round()).abs() < 1e-9 * scaled)
    };
    (0..most).find(|&decimals| is_exact(decimals)).unwrap_or(most)
}

impl Digits {
    /// A label is written exactly, if `most` decimals leave something of each.
    pub fn of_labels(values: &[f64], most: usize) -> Self {
        if sizes(values).any(|size| order(size) < -(most as i32)) {
            return Self::Significant;
        }
        Self::Decimals(exact_decimals(values, most))
    }

    /// A typical value gets three significant digits and the least gets two, unless fewer write them exactly.
    pub fn of(values: &[f64]) -> Self {
        let [least, greatest] = ends(sizes(values));
        if greatest < PLAIN_SIZES.end && exact_decimals(values, 1) == 0 || sizes(values).next().is_none() {
            return Self::Decimals(0);
        }
        let typical = median(sizes(values));
        if !PLAIN_SIZES.contains(&typical) {
            return Self::Significant;
        }
        // The greatest needs no more than four digits, as long as the least keeps two.
        let usual = (SIGNIFICANT - 1 - order(typical)).min(SIGNIFICANT - order(greatest));
        let decimals = exact_decimals(values, usual.max(for_two_digits(least)).max(0) as usize);
        if decimals > 0 && order(greatest) + 1 + decimals as i32 > MOST_SHARED_DIGITS {
            return Self::Significant;
        }
        Self::Decimals(decimals)
    }

    /// The typical mean and the typical deviation decide on the decimals.
    pub fn of_means(means: &[f64], deviations: &[f64]) -> Self {
        let rows = means.iter().zip(deviations).map(|(&value, &error)| Estimate { value, error });
        let deviation = median(rows.filter(|row| row.has_error()).map(|row| row.error));
        if deviation.is_nan() {
            return Self::of(means);
        }
        let mean = median(sizes(means));
        if !PLAIN_SIZES.contains(&mean.max(deviation)) {
            return Self::Significant;
        }
        Self::AtLeast(for_mean(mean, deviation).max(0) as usize)
    }

    /// Writes a mean and its deviation with the same decimals and the same power of ten. A row leaves the
    /// decimals of its column if those would give its mean one digit, or its deviation none.
    pub fn write_mean(self, value: f64, deviation: f64) -> [Number; 2] {
        let row = Estimate { value, error: deviation };
        let own_digits = || row.ending_at(for_mean(value, deviation));
        let digits = match self {
            Self::AtLeast(decimals) if row.has_error() => {
                let hides_mean = for_two_digits(value.abs().max(deviation)) > decimals as i32;
                let hides_deviation = -rounded_order(deviation, 1) > decimals as i32;
                if hides_mean || hides_deviation { own_digits() } else { Self::Decimals(decimals) }
            }
            Self::Significant | Self::ByError if row.has_error() => own_digits(),
            _ => self,
        };
        let mean = digits.write(value);
        [mean, Number { value: deviation, is_bound: false, ..mean }]
    }

    pub fn write(self, value: f64) -> Number {
        match self {
            Self::Probability if value < 0.001 => Number { is_bound: true, ..Self::Decimals(3).write(0.001) },
            Self::Probability => Self::Decimals(3).write(value),
            Self::Decimals(decimals) => Number { value, decimals, power: 0, is_bound: false },
            Self::Scaled { decimals, power } => Number { value, decimals, power, is_bound: false },
            Self::AtLeast(decimals) if !value.is_normal() => Self::Decimals(decimals).write(value),
            Self::AtLeast(decimals) if PLAIN_SIZES.contains(&value.abs()) => {
                Self::Decimals(for_two_digits(value).max(decimals as i32) as usize).write(value)
            }
            _ if !value.is_normal() => Self::Decimals(0).write(value),
            Self::Significant | Self::AtLeast(_) | Self::ByError => {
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
        assert_eq!(Digits::of_means(&[36.73, 41.2], &[1.31, 0.92]), Digits::AtLeast(1));
        assert_eq!(Digits::of_means(&[3.673, 4.12], &[0.131, 0.24]), Digits::AtLeast(2));
        assert_eq!(Digits::of_means(&[2381.4, 2360.2], &[12.3, 8.8]), Digits::AtLeast(0));
        assert_eq!(Digits::of_means(&[2.3814, 2.3602], &[0.004, 0.003]), Digits::AtLeast(3));
    }

    #[test]
    fn large_neighbours_leave_a_number_two_digits() {
        assert_eq!(Digits::of(&[291.8, 1557.0, 2.17, 18.0]), Digits::Decimals(1));
        assert_eq!(Digits::of(&[291.8, 1557.0, 0.0217, 180.0]), Digits::Significant);
        assert_eq!(Digits::of_labels(&[1e-12, 2e-12], 6), Digits::Significant);
        let written = [778.512, 0.543, 0.00312, 0.0].map(|value| Digits::AtLeast(2).write(value).digits());
        assert_eq!(written, ["778.51", "0.54", "0.0031", "0.00"]);
    }

    #[test]
    fn a_row_leaves_decimals_that_would_hide_it() {
        let write = |mean, deviation| Digits::AtLeast(1).write_mean(mean, deviation).map(Number::digits);
        assert_eq!(write(41.23, 0.71), ["41.2", "0.7"]);
        assert_eq!(write(41.23, 0.03), ["41.23", "0.03"]);
        assert_eq!(write(0.412, 0.13), ["0.41", "0.13"]);
        assert_eq!(write(35.1, 7e-15), ["35.1", "0.0"]);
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
