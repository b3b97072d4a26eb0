//! Numbers as people spell them: with either decimal mark, and with thousands grouped.

use crate::options::Mark;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spelled {
    /// With no mark.
    Whole(f64),
    /// In a way that only this decimal mark allows.
    Sure(f64, Mark),
    /// Like `1,234`: this number if the mark is the decimal one, and a thousand times it if not.
    Either(f64, Mark),
}

impl Spelled {
    /// The number where `decimal` is the decimal mark.
    pub fn value(self, decimal: Mark) -> Option<f64> {
        match self {
            Self::Whole(value) => Some(value),
            Self::Sure(value, mark) => (mark == decimal).then_some(value),
            Self::Either(value, mark) => Some(if mark == decimal { value } else { (value * 1000.0).round() }),
        }
    }
}

#[inline]
pub fn read(cell: &str) -> Option<Spelled> {
    let digits = cell.strip_prefix(['-', '+']).unwrap_or(cell).as_bytes();
    let whole = digits.iter().take_while(|byte| byte.is_ascii_digit()).count();
    // The usual case. Rust would also read `inf` and `NaN`, which start with no digit.
    if (whole > 0 || digits.starts_with(b"."))
        && let Ok(value) = cell.parse::<f64>()
    {
        return Some(value)
            .filter(|value| value.is_finite())
            .map(|value| classify(value, digits, whole, Mark::Point));
    }
    read_unusual(cell)
}

/// `digits` has one mark at most, after the first `whole`.
#[inline]
fn classify(value: f64, digits: &[u8], whole: usize, mark: Mark) -> Spelled {
    match &digits[whole..] {
        [b'.' | b',', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9']
            if (1..=3).contains(&whole) && digits[0] != b'0' =>
        {
            Spelled::Either(value, mark)
        }
        [b'.' | b',', ..] => Spelled::Sure(value, mark),
        _ => Spelled::Whole(value),
    }
}

fn read_unusual(cell: &str) -> Option<Spelled> {
    let (sign, digits) = match cell.strip_prefix(['-', '−', '–']) {
        Some(digits) => (-1.0, digits),
        None => (1.0, cell.strip_prefix('+').unwrap_or(cell)),
    };
    if !digits.starts_with(|c: char| c.is_ascii_digit() || c == ',' || c == '.') || digits.len() > 400 {
        return None;
    }
    let parse =
        |text: String| text.parse::<f64>().ok().filter(|value| value.is_finite()).map(|value| sign * value);
    let whole = digits.bytes().take_while(u8::is_ascii_digit).count();
    if let Some(value) = parse(digits.replacen(',', ".", 1)) {
        return Some(classify(
            value,
            digits.as_bytes(),
            whole,
            if digits.contains(',') { Mark::Comma } else { Mark::Point },
        ));
    }
    let grouping = digits[whole..].chars().next().filter(|c| ",.' ’\u{a0}\u{202f}\u{2009}".contains(*c))?;
    let decimal = [('.', Mark::Point), (',', Mark::Comma)]
        .into_iter()
        .find(|(mark, _)| *mark != grouping && digits.contains(*mark));
    let (integer, fraction) = decimal.and_then(|(mark, _)| digits.split_once(mark)).unwrap_or((digits, "0"));
    let all_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let is_grouped = (1..=3).contains(&whole)
        && !digits.starts_with('0')
        && integer.split(grouping).skip(1).all(|g| g.len() == 3 && all_digits(g));
    let value = parse(format!("{}.{fraction}", integer.replace(grouping, "")))
        .filter(|_| is_grouped && all_digits(fraction))?;
    Some(match (decimal, grouping) {
        (Some((_, mark)), _) => Spelled::Sure(value, mark),
        (None, ',') => Spelled::Sure(value, Mark::Point),
        (None, '.') => Spelled::Sure(value, Mark::Comma),
        _ => Spelled::Whole(value),
    })
}

/// Splits `12.5 mm` or `0,11%` into the number and what may be its unit.
pub fn split_suffix(cell: &str) -> (&str, &str) {
    if let Some(number) = cell.strip_suffix('%') {
        return (number.trim_end(), "%");
    }
    let unit_starts = |(i, c): &(usize, char)| {
        c.is_whitespace() && cell[i + c.len_utf8()..].starts_with(|c: char| !c.is_ascii_digit())
    };
    cell.char_indices().find(unit_starts).map_or((cell, ""), |(i, _)| (&cell[..i], cell[i..].trim_start()))
}

#[cfg(test)]
mod tests {
    use super::Spelled::{Either, Sure, Whole};
    use super::*;

    #[test]
    fn each_spelling_says_what_it_can_about_the_decimal_mark() {
        let (point, comma) = (Mark::Point, Mark::Comma);
        for (cell, expected) in [
            ("-12", Whole(-12.0)),
            ("5e-005", Whole(5e-5)),
            ("1\u{a0}234", Whole(1234.0)),
            ("0.123", Sure(0.123, point)),
            ("−1,14E-05", Sure(-1.14e-5, comma)),
            ("1234,567", Sure(1234.567, comma)),
            ("1,234.5", Sure(1234.5, point)),
            ("1.234.567", Sure(1_234_567.0, comma)),
            ("1 234,5", Sure(1234.5, comma)),
            ("1,234", Either(1.234, comma)),
            ("-12.345", Either(-12.345, point)),
        ] {
            assert_eq!(read(cell), Some(expected), "{cell}");
        }
        for cell in
            ["0.01,0.01", "1,2,3", "12.03.2024", "08:25,2", "inf", "1e999", "-", ".", "--5", "1 2", "+-1"]
        {
            assert_eq!(read(cell), None, "{cell}");
        }
    }
}
