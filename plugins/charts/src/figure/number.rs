//! Numbers as they are set in print: a true minus sign, and powers of ten where digits would run long.

/// `value` to that many significant digits, with its trailing zeros.
pub fn significant(value: f64, digits: usize) -> String {
    let text = format!("{value:.*e}", digits.saturating_sub(1));
    let Some((mantissa, exponent)) = text.split_once('e') else { return text };
    let exponent: i32 = exponent.parse().unwrap_or(0);
    let whole = mantissa.replace('.', "").parse().unwrap_or(0);
    decimal(whole, exponent + 1 - digits as i32, power(exponent))
}

/// `value` to that many decimals, unless it is so large that they mean nothing.
pub fn fixed(value: f64, decimals: i32) -> String {
    if value.abs() < 1e3 {
        decimal((value * 10f64.powi(decimals)).round() as i64, -decimals, 0)
    } else {
        significant(value, 3)
    }
}

/// The power of ten to write apart, for numbers of that order of magnitude.
pub(crate) fn power(order: i32) -> i32 {
    if (-3..6).contains(&order) { 0 } else { order }
}

/// `whole` × 10^`exponent`, with 10^`power` written apart. Working on digits leaves no rounding error.
pub(crate) fn decimal(whole: i64, exponent: i32, power: i32) -> String {
    if whole == 0 && (power != 0 || exponent >= 0) {
        return "0".into();
    }
    let (sign, shift) = (if whole < 0 { "−" } else { "" }, exponent - power);
    let decimals = (-shift).max(0) as usize;
    let mut digits =
        format!("{:01$}", whole.unsigned_abs(), decimals + 1) + &"0".repeat(shift.max(0) as usize);
    if decimals > 0 {
        digits.insert(digits.len() - decimals, '.');
    }
    if power == 0 {
        return format!("{sign}{digits}");
    }
    format!("{sign}{digits}×10{}", raised(&power.to_string().replace('-', "−")))
}

/// Each character of a number, and the same in an exponent.
pub(crate) const EXPONENTS: [(char, char); 12] = [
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

/// A number as an exponent.
pub fn raised(number: &str) -> String {
    number.chars().map(|own| EXPONENTS.iter().find(|pair| pair.0 == own).map_or(own, |pair| pair.1)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_set_for_print() {
        let set = [5.5, -0.012345, 999.7, 12345.0, 2.5e-12, 0.0].map(|value| significant(value, 3));
        assert_eq!(set, ["5.50", "−0.0123", "1000", "12300", "2.50×10⁻¹²", "0.00"]);
        assert_eq!([0.8876, -0.0001, -4e9].map(|value| fixed(value, 3)), ["0.888", "0.000", "−4.00×10⁹"]);
    }
}
