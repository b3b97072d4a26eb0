//! The number formats that change what a workbook's cell means, and not only how many digits it shows.

use std::collections::HashMap;

use crate::grid::Class;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Look {
    /// 0.02 is shown, and was typed, as `2%`.
    Percent,
    /// 7 is shown with so many digits, three or more, as the identifier `007`.
    Padded(usize),
}

/// Those of a sheet's cells, by row and column.
pub type Looks = HashMap<(u32, u32), Look>;

impl Look {
    /// From one of Excel's format codes (ECMA-376, 18.8.31). A `%` that is quoted or escaped is mere text.
    pub fn of(code: &str) -> Option<Self> {
        let (mut signs, mut letters) = (String::new(), code.chars());
        while let Some(letter) = letters.next().filter(|letter| *letter != ';') {
            match letter {
                '"' => _ = letters.find(|next| *next == '"'),
                '[' => _ = letters.find(|next| *next == ']'),
                '\\' | '_' | '*' => _ = letters.next(),
                _ => signs.push(letter),
            }
        }
        let is_padded = (3..=30).contains(&signs.len()) && signs.bytes().all(|sign| sign == b'0');
        if signs.contains('%') { Some(Self::Percent) } else { is_padded.then_some(Self::Padded(signs.len())) }
    }
}

/// A number as a cell of the grid, with all its digits.
pub fn cell(value: f64, look: Option<Look>) -> (String, Class) {
    match look {
        // Moving the decimal point is exact, where 0.07 * 100 is 7.000000000000001.
        Some(Look::Percent) => (format!("{}%", format!("{value}e2").parse().unwrap_or(value)), Class::Exact),
        Some(Look::Padded(digits)) if value >= 0.0 && value.fract() == 0.0 => {
            (format!("{value:0digits$}"), Class::Value)
        }
        _ => (value.to_string(), Class::Exact),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_bare_percent_sign_scales() {
        for (code, look) in [
            ("0.0%", Some(Look::Percent)),
            ("[Red]0\\ %;-0\\ %", Some(Look::Percent)),
            ("000", Some(Look::Padded(3))),
            ("0.0\"%\"", None),
            ("0\\%", None),
            ("0_%", None),
            ("0", None),
            ("#,##0.00", None),
        ] {
            assert_eq!(Look::of(code), look, "{code}");
        }
    }
}
