//! Parses dates as people spell them, with or without a time of day.
//!
//! A cell such as `03/04/2026` cannot say whether its day or its month comes first, so it is read both ways.

use std::ops::RangeInclusive;
use std::sync::Arc;

use chrono::{FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};
use pozzolan_sdk::arrow_array::{ArrayRef, Date32Array, TimestampMicrosecondArray};
use pozzolan_sdk::prelude::*;

/// A cell of another length in bytes is not tried as a date. The shortest date is like `1/1/26`.
const LENGTHS: RangeInclusive<usize> = 6..=45;
/// A year of two digits below this lies in the 2000s, and any other in the 1900s, as in Excel.
const CENTURY_PIVOT: i32 = 30;
const SECONDS_PER_DAY: i64 = 86_400;
const TIME_FORMATS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];

/// The names of each month, in English and German.
const MONTHS: [&[&str]; 12] = [
    &["january", "januar"],
    &["february", "februar"],
    &["march", "märz", "mrz"],
    &["april"],
    &["may", "mai"],
    &["june", "juni"],
    &["july", "juli"],
    &["august"],
    &["september"],
    &["october", "oktober"],
    &["november"],
    &["december", "dezember"],
];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// What a cell means if the day comes first, and what if the month does. They are equal where it is plain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpelledDate {
    pub day_first: Option<NaiveDateTime>,
    pub month_first: Option<NaiveDateTime>,
}

impl SpelledDate {
    fn in_either_order(date: Option<NaiveDateTime>) -> Self {
        Self { day_first: date, month_first: date }
    }

    pub fn value(self, order: DateOrder) -> Option<NaiveDateTime> {
        match order {
            DateOrder::DayFirst => self.day_first,
            DateOrder::MonthFirst => self.month_first,
        }
    }

    /// The order that alone makes it a date, as the day must come first in `13/04/2026`.
    pub fn only_order(self) -> Option<DateOrder> {
        match (self.day_first, self.month_first) {
            (Some(_), None) => Some(DateOrder::DayFirst),
            (None, Some(_)) => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }

    pub fn is_ambiguous(self) -> bool {
        self.only_order().is_none() && self.day_first != self.month_first
    }
}

/// Parses a cell, if it is a date in either order.
pub fn parse(cell: &str) -> Option<SpelledDate> {
    if !LENGTHS.contains(&cell.len()) {
        return None;
    }
    let spelled = match cell.find(':') {
        Some(colon) => {
            let end_of_date = cell[..colon].rfind([' ', 'T'])?;
            parse_date(&cell[..end_of_date], parse_time(&cell[end_of_date + 1..])?)?
        }
        None => parse_date(cell, TimeDelta::zero())?,
    };
    if spelled.day_first.is_none() && spelled.month_first.is_none() {
        return None;
    }
    Some(spelled)
}

/// Parses a date of three fields, and adds a time of day to it.
fn parse_date(text: &str, since_midnight: TimeDelta) -> Option<SpelledDate> {
    let mut fields = text.split(['-', '/', '.', ' ', ',']).filter(|field| !field.is_empty());
    let first = fields.next()?;
    let second = fields.next()?;
    let third = fields.next()?;
    if fields.next().is_some() {
        return None;
    }
    let date = |year: &str, month: Option<u32>, day: &str| {
        let date = NaiveDate::from_ymd_opt(parse_year(year)?, month?, parse_day_or_month(day)?)?;
        date.and_time(NaiveTime::MIN).checked_add_signed(since_midnight)
    };
    let starts_with_year = first.len() == 4;
    let ends_with_long_year = third.len() == 4;
    if let Some(month) = month_named(second) {
        let (year, day) = if starts_with_year { (first, third) } else { (third, first) };
        return Some(SpelledDate::in_either_order(date(year, Some(month), day)));
    }
    if let Some(month) = month_named(first) {
        return Some(SpelledDate::in_either_order(date(third, Some(month), second)));
    }
    let mut punctuation = text.trim_end_matches([',', ' ']).to_string();
    punctuation.retain(|character| !character.is_alphanumeric());
    match punctuation.as_str() {
        "--" | "//" | ".." if starts_with_year => {
            Some(SpelledDate::in_either_order(date(first, parse_day_or_month(second), third)))
        }
        // With points the day always comes first. `1.2.10` is a label rather than a date.
        ".." if ends_with_long_year || first.len() + second.len() == 4 => {
            Some(SpelledDate::in_either_order(date(third, parse_day_or_month(second), first)))
        }
        // `10-20-30` is a label too.
        "//" | "--" if ends_with_long_year || punctuation == "//" => Some(SpelledDate {
            day_first: date(third, parse_day_or_month(second), first),
            month_first: date(third, parse_day_or_month(first), second),
        }),
        _ => None,
    }
}

fn parse_year(field: &str) -> Option<i32> {
    match (field.len(), field.parse().ok()?) {
        (4, year @ 1000..) => Some(year),
        (2, year) if year < CENTURY_PIVOT => Some(2000 + year),
        (2, year) => Some(1900 + year),
        _ => None,
    }
}

fn parse_day_or_month(field: &str) -> Option<u32> {
    if field.len() > 2 || field.starts_with('+') {
        return None;
    }
    field.parse().ok()
}

/// The number, from 1, of the month whose name starts with a word of at least three letters.
fn month_named(word: &str) -> Option<u32> {
    let word = word.to_lowercase();
    if word.chars().count() < 3 {
        return None;
    }
    let position = MONTHS.iter().position(|names| names.iter().any(|name| name.starts_with(&word)))?;
    Some(position as u32 + 1)
}

/// Parses a time of day as the time since midnight, in UTC where a zone is given.
fn parse_time(text: &str) -> Option<TimeDelta> {
    let text = text.trim().to_uppercase().replace(',', ".");
    let (clock, zone) = text.split_at(text.find(['Z', '+', '-']).unwrap_or(text.len()));
    let time = TIME_FORMATS.iter().find_map(|format| NaiveTime::parse_from_str(clock.trim(), format).ok())?;
    let seconds_ahead_of_utc = match zone {
        "" | "Z" => 0,
        offset => offset.parse::<FixedOffset>().ok()?.local_minus_utc(),
    };
    Some(time - NaiveTime::MIN - TimeDelta::seconds(seconds_ahead_of_utc.into()))
}

/// Makes a column of plain dates, or of timestamps if any has a time of day.
pub fn to_array(dates: &[Option<NaiveDateTime>]) -> ArrayRef {
    if dates.iter().flatten().all(|date| date.time() == NaiveTime::MIN) {
        let days = |date: NaiveDateTime| date.and_utc().timestamp().div_euclid(SECONDS_PER_DAY) as i32;
        return Arc::new(dates.iter().map(|date| date.map(days)).collect::<Date32Array>());
    }
    let microseconds = |date: NaiveDateTime| date.and_utc().timestamp_micros();
    Arc::new(dates.iter().map(|date| date.map(microseconds)).collect::<TimestampMicrosecondArray>())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The one meaning of a cell, which must not be ambiguous.
    fn meaning(cell: &str) -> String {
        let date = parse(cell).unwrap();
        assert!(!date.is_ambiguous(), "{cell}");
        date.day_first.or(date.month_first).unwrap().to_string()
    }

    #[test]
    fn each_usual_spelling_is_read() {
        for cell in [
            "2024-03-15",
            "2024/3/15",
            "15.03.2024",
            "15.03.24",
            "15/03/2024",
            "3/15/24",
            "15 Mar 2024",
            "15-Mar-24",
            "March 15, 2024",
        ] {
            assert_eq!(meaning(cell), "2024-03-15 00:00:00", "{cell}");
        }
        for cell in ["2024-03-15T17:14:00", "15/03/2024 5:14 PM", "2024-03-15 18:14:00.000+01:00"] {
            assert_eq!(meaning(cell), "2024-03-15 17:14:00", "{cell}");
        }
    }

    #[test]
    fn a_date_is_ambiguous_only_where_the_order_changes_it() {
        assert!(parse("03/04/2026").unwrap().is_ambiguous());
        assert!(!parse("04/04/2026").unwrap().is_ambiguous());
    }

    #[test]
    fn labels_and_impossible_days_are_no_dates() {
        for cell in ["31.02.2024", "1.2.10", "10-10-10", "08:25:20", "1,2,2024", "C30/37/1"] {
            assert_eq!(parse(cell), None, "{cell}");
        }
    }
}
