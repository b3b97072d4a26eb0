//! Applies the number formats that change what a workbook's cell means, and not only how many digits it
//! shows.

use std::rc::Rc;

use pozzolan_sdk::Unit;

use crate::cell::CellKind;

/// A format of fewer zeros, such as `00`, is not taken to make an identifier of a number.
pub const FEWEST_PADDED_DIGITS: usize = 3;
/// A number is padded to no more digits than this, so that a damaged format cannot blow up every cell.
pub const MOST_PADDED_DIGITS: usize = 30;
/// A longer text after a number is not tried as a unit.
const LONGEST_UNIT: usize = 40;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum NumberFormat {
    #[default]
    Plain,
    /// 0.02 is shown, and was typed, as `2%`.
    Percent,
    /// 7 is shown with so many digits, as the identifier `007`.
    Padded(usize),
    /// The number is divided by 1000 so many times, and may be followed by a unit, as in `900 kN`.
    Quantity { thousands: u8, unit: Option<Rc<str>> },
    /// A time is shown without a date, as by `h:mm`.
    Time,
}

impl NumberFormat {
    /// Reads one of Excel's format codes (ECMA-376, 18.8.31) by its first section, which is for positive
    /// numbers.
    pub fn from_code(code: &str) -> Self {
        let section = Section::first_of(code);
        let symbols = section.symbols.as_str();
        if symbols.contains('%') {
            return Self::Percent;
        }
        if symbols.contains(['d', 'y']) {
            return Self::Plain;
        }
        if symbols.contains(['h', 's']) {
            return Self::Time;
        }
        let digits = FEWEST_PADDED_DIGITS..=MOST_PADDED_DIGITS;
        let is_padded = digits.contains(&symbols.len()) && symbols.bytes().all(|symbol| symbol == b'0');
        // A condition such as `[>=1000]` gives each cell a scale of its own, while they are stored in one.
        let quantity = if section.has_condition {
            Self::Plain
        } else {
            Self::quantity(&section.prefix, scaling_commas(symbols), &section.suffix)
        };
        if is_padded && quantity == Self::Plain { Self::Padded(symbols.len()) } else { quantity }
    }

    /// The format that divides a number by 1000 so many times, and shows it between two texts.
    pub fn quantity(prefix: &str, thousands: u8, suffix: &str) -> Self {
        let suffix = suffix.trim();
        // `900K` and `1.2M` only abbreviate the number, and are neither kelvins nor moles.
        if matches!((thousands, suffix), (1, "k" | "K") | (2, "M")) {
            return Self::Plain;
        }
        // With a text before the number, as in `Mix 1A` or `$90/t`, that after it is not the whole unit.
        let has_prefix = !prefix.trim_matches([' ', '+']).is_empty();
        let is_unit =
            !has_prefix && (1..=LONGEST_UNIT).contains(&suffix.len()) && Unit::parse(suffix).is_some();
        if thousands == 0 && !is_unit {
            return Self::Plain;
        }
        Self::Quantity { thousands, unit: is_unit.then(|| suffix.into()) }
    }

    pub fn scales(&self) -> bool {
        matches!(self, Self::Quantity { thousands: 1.., .. })
    }

    /// Spells a number as this format shows it, but with all its digits.
    pub fn spell(&self, number: f64) -> (String, CellKind) {
        match self {
            Self::Percent => (format!("{}%", with_point_moved(number, 2)), CellKind::Exact),
            Self::Padded(digits) if number >= 0.0 && number.fract() == 0.0 => {
                (format!("{number:0digits$}"), CellKind::Value)
            }
            Self::Quantity { thousands, unit } => {
                let shown = with_point_moved(number, -3 * i32::from(*thousands));
                match unit {
                    Some(unit) => (format!("{shown} {unit}"), CellKind::Exact),
                    None => (shown.to_string(), CellKind::Exact),
                }
            }
            _ => (number.to_string(), CellKind::Exact),
        }
    }
}

/// Moving the decimal point is exact, where 0.07 * 100 is 7.000000000000001.
fn with_point_moved(number: f64, places: i32) -> f64 {
    format!("{number}e{places}").parse().unwrap_or(number)
}

/// A comma between digits groups them. Each at the end of the digits, or before the point, divides by 1000.
fn scaling_commas(symbols: &str) -> u8 {
    let trailing_commas = |digits: &str| digits.len() - digits.trim_end_matches(',').len();
    let count: usize = symbols.split('.').map(trailing_commas).sum();
    u8::try_from(count).unwrap_or(0)
}

/// A section of a format code, without its colours and its spacing.
#[derive(Default)]
struct Section {
    /// The characters that have a meaning, in lower case. A `%` that is quoted or escaped has none.
    symbols: String,
    /// The literal text before the first digit, and that after the last.
    prefix: String,
    suffix: String,
    has_digits: bool,
    has_condition: bool,
}

impl Section {
    fn first_of(code: &str) -> Self {
        let mut section = Self::default();
        let mut characters = code.chars();
        loop {
            let rest = characters.as_str();
            if rest.get(.."General".len()).is_some_and(|word| word.eq_ignore_ascii_case("General")) {
                section.add_symbol('#');
                characters = rest["General".len()..].chars();
                continue;
            }
            match characters.next() {
                None | Some(';') => return section,
                Some('"') => section.add_literal(characters.by_ref().take_while(|&next| next != '"')),
                Some('\\') => section.add_literal(characters.next()),
                // The next character only gives the width of a space, or fills the cell.
                Some('_' | '*') => {
                    characters.next();
                }
                Some('[') => {
                    let content: String = characters.by_ref().take_while(|&next| next != ']').collect();
                    section.add_bracket(&content);
                }
                Some(symbol) if "0#?.,%dmyhs".contains(symbol.to_ascii_lowercase()) => {
                    section.add_symbol(symbol)
                }
                Some(other) => section.add_literal([other]),
            }
        }
    }

    fn add_symbol(&mut self, symbol: char) {
        if matches!(symbol, '0' | '#' | '?') {
            self.has_digits = true;
            self.suffix.clear();
        }
        self.symbols.push(symbol.to_ascii_lowercase());
    }

    fn add_literal(&mut self, text: impl IntoIterator<Item = char>) {
        if self.has_digits { self.suffix.extend(text) } else { self.prefix.extend(text) }
    }

    /// A bracket holds a colour, a condition, or a currency with its country, as in `[$€-407]`.
    fn add_bracket(&mut self, content: &str) {
        self.has_condition |= content.starts_with(['<', '>', '=']);
        if let Some(currency) = content.strip_prefix('$') {
            self.add_literal(currency.chars().take_while(|&next| next != '-'));
        }
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::{RngExt, seeded};

    use super::*;

    #[test]
    fn a_number_is_spelt_as_its_format_shows_it_with_all_its_digits() {
        for (code, number, expected) in [
            ("0.0%", 0.07, "7%"),
            ("[Red]0\\ %;-0\\ %", 0.07, "7%"),
            ("0.0\"%\"", 7.0, "7 %"),
            ("0_%", 7.0, "7"),
            ("000", 7.0, "007"),
            ("0.00E+00", 7.0, "7"),
            ("#,##0.00", 1234.5, "1234.5"),
            ("0.0 \"kN\"", 900.25, "900.25 kN"),
            ("General\\ \"MPa\"", 40.0, "40 MPa"),
            ("0.0\\ \\°\\C;[Red]-0.0\\ \\°\\C", -2.0, "-2 °C"),
            ("000 \"mm\"", 50.0, "50 mm"),
            ("0 \"cubes\"", 3.0, "3"),
            ("\"Mix \"0\"A\"", 3.0, "3"),
            ("0.0,", 900_123.4, "900.1234"),
            ("#,##0.0,, \"MN\"", 900_000.0, "0.9 MN"),
            ("0,\"K\"", 900_000.0, "900000"),
            ("[>=1000]0.0, \"MN\";0 \"kN\"", 900.0, "900"),
        ] {
            assert_eq!(NumberFormat::from_code(code).spell(number).0, expected, "{code}");
        }
    }

    #[test]
    fn only_a_format_without_a_date_is_one_of_time() {
        for code in ["h:mm", "mm:ss.0", "[$-409]h:mm:ss AM/PM", "hh:mm \"day\""] {
            assert_eq!(NumberFormat::from_code(code), NumberFormat::Time, "{code}");
        }
        for code in ["dd/mm/yyyy h:mm", "mmm", "0 \"h\""] {
            assert_ne!(NumberFormat::from_code(code), NumberFormat::Time, "{code}");
        }
    }

    #[test]
    fn any_code_keeps_the_digits_of_a_number() {
        let pieces =
            ["0", "#", ".", ",", "%", "\"", "\\", "[", "]", "$", ";", "_", " ", "kN", "µ", "General"];
        let mut random = seeded(1);
        for _ in 0..5000 {
            let code: String = (0..8).map(|_| pieces[random.random_range(0..pieces.len())]).collect();
            let (spelt, _) = NumberFormat::from_code(&code).spell(1234.5);
            assert!(spelt.replace('.', "").contains("12345"), "{code} gives {spelt}");
        }
    }
}
