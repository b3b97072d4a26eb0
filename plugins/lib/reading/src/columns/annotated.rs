//! Takes apart a cell that has more than a number: `30 MPa`, `44.0 ± 2.0`, `170-180` or `<0.01`.
//!
//! It only cuts the text. The numbers are parsed like any others, so that they have their say in the decimal
//! mark.

use pozzolan_sdk::Unit;

use crate::cell::{ends_with_digit, starts_with_digit};
use crate::number;

const SIGNS_OF_SPREAD: [&str; 3] = ["±", "+/-", "+-"];
const SIGNS_OF_RANGE: [&str; 7] = ["-", "–", "—", "~", "～", " to ", "…"];
const SIGNS_OF_LIMIT: [char; 5] = ['<', '>', '≤', '≥', '='];
/// A longer cell is a remark.
const LONGEST: usize = 60;

/// The numbers in a cell, and the unit after the last of them.
pub struct Annotated<'a> {
    pub form: Form<'a>,
    pub unit: Option<Unit>,
}

#[derive(Debug, PartialEq)]
pub enum Form<'a> {
    Plain(&'a str),
    WithSpread { value: &'a str, spread: &'a str },
    Range { low: &'a str, high: &'a str },
    Limit(&'a str),
}

impl<'a> Annotated<'a> {
    pub fn parse(cell: &'a str) -> Option<Self> {
        if cell.len() > LONGEST {
            return None;
        }
        if let Some(form) = Form::parse(cell) {
            return Some(Self { form, unit: None });
        }
        // A unit may have digits itself, so it starts after the first digit at which both halves make sense.
        let mut cuts = cell.char_indices().map(|(position, _)| cell.split_at(position));
        cuts.find_map(|(numbers, unit)| {
            if !ends_with_digit(numbers) || starts_with_digit(unit) || !may_be_unit(unit) {
                return None;
            }
            Some(Self { form: Form::parse(numbers)?, unit: Some(Unit::parse(unit.trim())?) })
        })
    }
}

/// Without a space, a single letter mostly belongs to a label, as in `42.5N` and `3A`. `28d` is an age.
fn may_be_unit(text: &str) -> bool {
    let is_one_letter = text.chars().count() == 1 && text.starts_with(char::is_alphabetic);
    let has_digit_after_letter = text.chars().nth(1).is_some_and(|next| next.is_ascii_digit());
    matches!(text, "d" | "h")
        || !(is_one_letter || has_digit_after_letter || text.starts_with(['.', ',', '/', '-']))
}

impl<'a> Form<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let as_number = |text: &'a str| Some(text.trim()).filter(|text| number::parse(text).is_some());
        if let Some(number) = as_number(text) {
            return Some(Self::Plain(number));
        }
        if text.starts_with(&SIGNS_OF_LIMIT[..4]) {
            return Some(Self::Limit(as_number(text.trim_start_matches(SIGNS_OF_LIMIT))?));
        }
        let two_numbers = |sign: &&str| {
            // The first number may start with a minus.
            let (position, _) = text.match_indices(sign).find(|(position, _)| *position > 0)?;
            as_number(&text[..position]).zip(as_number(&text[position + sign.len()..]))
        };
        if let Some((value, spread)) = SIGNS_OF_SPREAD.iter().find_map(two_numbers) {
            return Some(Self::WithSpread { value, spread });
        }
        let (low, high) = SIGNS_OF_RANGE.iter().find_map(two_numbers)?;
        Some(Self::Range { low, high })
    }
}
