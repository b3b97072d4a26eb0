//! Applies the number formats that change what a workbook's cell means, and not only how many digits it
//! shows.

use std::collections::HashMap;

use crate::cell::CellKind;

/// A format of fewer zeros, such as `00`, is not taken to make an identifier of a number.
pub const FEWEST_PADDED_DIGITS: usize = 3;
/// A number is padded to no more digits than this, so that a damaged format cannot blow up every cell.
pub const MOST_PADDED_DIGITS: usize = 30;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NumberFormat {
    /// 0.02 is shown, and was typed, as `2%`.
    Percent,
    /// 7 is shown with so many digits, as the identifier `007`.
    Padded(usize),
}

/// The formats of a sheet's cells, by row and column from 0.
pub type CellFormats = HashMap<(u32, u32), NumberFormat>;

impl NumberFormat {
    /// Reads one of Excel's format codes (ECMA-376, 18.8.31). Any other format than these two gives `None`.
    pub fn from_code(code: &str) -> Option<Self> {
        let symbols = symbols_for_positive_numbers(code);
        if symbols.contains('%') {
            return Some(Self::Percent);
        }
        let digits = FEWEST_PADDED_DIGITS..=MOST_PADDED_DIGITS;
        if digits.contains(&symbols.len()) && symbols.bytes().all(|symbol| symbol == b'0') {
            return Some(Self::Padded(symbols.len()));
        }
        None
    }
}

/// The first section of a format code, without its literal text, its colours and its spacing. So a `%` that
/// is quoted or escaped, which does not scale the number, is left out.
fn symbols_for_positive_numbers(code: &str) -> String {
    let mut symbols = String::new();
    let mut closing_character = None;
    let mut is_escaped = false;
    for character in code.chars() {
        if is_escaped {
            is_escaped = false;
        } else if let Some(closing) = closing_character {
            if character == closing {
                closing_character = None;
            }
        } else {
            match character {
                ';' => break,
                '"' => closing_character = Some('"'),
                '[' => closing_character = Some(']'),
                '\\' | '_' | '*' => is_escaped = true,
                _ => symbols.push(character),
            }
        }
    }
    symbols
}

/// Spells a number as its format shows it, but with all its digits.
pub fn spell(number: f64, format: Option<NumberFormat>) -> (String, CellKind) {
    match format {
        Some(NumberFormat::Percent) => {
            // Moving the decimal point is exact, where 0.07 * 100 is 7.000000000000001.
            let percentage = format!("{number}e2").parse().unwrap_or(number);
            (format!("{percentage}%"), CellKind::Exact)
        }
        Some(NumberFormat::Padded(digits)) if number >= 0.0 && number.fract() == 0.0 => {
            (format!("{number:0digits$}"), CellKind::Value)
        }
        _ => (number.to_string(), CellKind::Exact),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_bare_percent_sign_scales_and_only_zeros_pad() {
        for (code, expected) in [
            ("0.0%", Some(NumberFormat::Percent)),
            ("[Red]0\\ %;-0\\ %", Some(NumberFormat::Percent)),
            ("000", Some(NumberFormat::Padded(3))),
            ("0.0\"%\"", None),
            ("0\\%", None),
            ("0_%", None),
            ("0", None),
            ("#,##0.00", None),
        ] {
            assert_eq!(NumberFormat::from_code(code), expected, "{code}");
        }
    }
}
