//! This file writes numbers as they are set in print: with a true minus sign, and with a power of ten where
//! the digits would run long.

use std::ops::Range;

/// Numbers of these orders of magnitude, from 0.001 to 999,999, are written without a power of ten.
const PLAIN_ORDERS: Range<i32> = -3..6;

/// Each character of a number stands here beside its form in an exponent.
const SUPERSCRIPTS: [(char, char); 12] = [
    ('0', '⁰'),
    ('1', '¹'),
    ('2', '²'),
    ('3', '³'),
    ('4', '⁴'),
    ('5', '⁵'),
    ('6', '⁶'),
    ('7', '⁷'),
    ('8', '⁸'),
    ('9', '⁹'),
    ('−', '⁻'),
    ('.', '˙'),
];

/// Writes `value` to that many significant digits, with its trailing zeros.
pub fn significant(value: f64, digits: usize) -> String {
    // A half is rounded away from zero as in a spreadsheet, although 22.95 is stored as a little less.
    let value = value * (1.0 + 4.0 * f64::EPSILON);
    let scientific = format!("{value:.*e}", digits.saturating_sub(1));
    // A value that is not finite has no exponent.
    let Some((mantissa, order)) = scientific.split_once('e') else { return scientific };
    let order: i32 = order.parse().unwrap_or(0);
    let significand = mantissa.replace('.', "").parse().unwrap_or(0);
    decimal(significand, order + 1 - digits as i32, shown_power(order))
}

/// Writes `value` to that many decimals, unless it is so large that they mean nothing.
pub fn fixed(value: f64, decimals: i32) -> String {
    if value.abs() < 1e3 {
        let significand = (value * 10f64.powi(decimals)).round() as i64;
        decimal(significand, -decimals, 0)
    } else {
        significant(value, 3)
    }
}

/// Replaces the hyphen that Rust writes before a negative number.
pub fn with_true_minus(number: &str) -> String {
    number.replace('-', "−")
}

/// Gives the power of ten that is written after a number of that order of magnitude, or 0 for none.
pub(super) fn shown_power(order: i32) -> i32 {
    if PLAIN_ORDERS.contains(&order) { 0 } else { order }
}

/// Writes the number `significand` × 10^`exponent`, ending in `×10` to the `shown_power` unless that is 0.
/// It works on the digits, and so makes no rounding error.
pub(super) fn decimal(significand: i64, exponent: i32, shown_power: i32) -> String {
    if significand == 0 && (shown_power != 0 || exponent >= 0) {
        return "0".into();
    }
    let shift = exponent - shown_power;
    let decimals = (-shift).max(0) as usize;
    let trailing_zeros = "0".repeat(shift.max(0) as usize);
    let mut digits = format!("{:0width$}{trailing_zeros}", significand.unsigned_abs(), width = decimals + 1);
    if decimals > 0 {
        digits.insert(digits.len() - decimals, '.');
    }
    let sign = if significand < 0 { "−" } else { "" };
    if shown_power == 0 {
        return format!("{sign}{digits}");
    }
    let power = superscript(&with_true_minus(&shown_power.to_string()));
    format!("{sign}{digits}×10{power}")
}

/// Writes a number as an exponent.
pub fn superscript(number: &str) -> String {
    number.chars().map(|character| raised(character).unwrap_or(character)).collect()
}

fn raised(character: char) -> Option<char> {
    SUPERSCRIPTS.iter().find(|(plain, _)| *plain == character).map(|(_, raised)| *raised)
}

/// Gives the plain form of a character of an exponent, and `None` for any other character.
pub(super) fn lowered(character: char) -> Option<char> {
    SUPERSCRIPTS.iter().find(|(_, raised)| *raised == character).map(|(plain, _)| *plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn significant_digits_keep_their_zeros() {
        let written = [5.5, -0.012345, 999.7, 12345.0, 2.5e-12, 0.0].map(|value| significant(value, 3));
        assert_eq!(written, ["5.50", "−0.0123", "1000", "12300", "2.50×10⁻¹²", "0.00"]);
    }

    #[test]
    fn fixed_decimals_give_way_to_a_power_of_ten() {
        let written = [0.8876, -0.0001, -4e9].map(|value| fixed(value, 3));
        assert_eq!(written, ["0.888", "0.000", "−4.00×10⁹"]);
    }
}
