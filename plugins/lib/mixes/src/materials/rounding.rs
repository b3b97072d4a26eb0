//! This file rounds an amount to what a lab can weigh.

/// No amount has more decimals than this. For a mass in kilograms, that is a milligram.
const MOST_DECIMALS: i32 = 6;

/// Rounds an amount to so many significant digits. It keeps its whole units, however many.
pub fn for_weighing(amount: f64, digits: i32) -> f64 {
    let whole_digits = amount.abs().log10().floor() + 1.0;
    let decimals = (f64::from(digits) - whole_digits).clamp(0.0, MOST_DECIMALS.into());
    let parts_of_a_unit = 10_f64.powf(decimals);
    (amount * parts_of_a_unit).round() / parts_of_a_unit
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_keeps_its_whole_units_and_has_no_less_than_a_milligram() {
        let rounded = [1234.56, 12.3456, 0.012_345_6, 1.2e-7, 0.0].map(|amount| for_weighing(amount, 3));
        assert_eq!(rounded, [1235.0, 12.3, 0.0123, 0.0, 0.0]);
    }
}
