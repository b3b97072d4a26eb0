//! Dates as people spell them, with or without a time of day.

use chrono::{NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};

use crate::options::Order;

/// What a cell means if the day comes first, and what if the month does. They are equal where it is plain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spelled {
    pub day_first: Option<NaiveDateTime>,
    pub month_first: Option<NaiveDateTime>,
}

impl Spelled {
    pub fn value(self, order: Order) -> Option<NaiveDateTime> {
        if order == Order::DayFirst { self.day_first } else { self.month_first }
    }

    /// The order that alone makes it a date.
    pub fn evidence(self) -> Option<Order> {
        match (self.day_first, self.month_first) {
            (Some(_), None) => Some(Order::DayFirst),
            (None, Some(_)) => Some(Order::MonthFirst),
            _ => None,
        }
    }

    pub fn is_ambiguous(self) -> bool {
        self.evidence().is_none() && self.day_first != self.month_first
    }
}

/// In English and German.
const MONTHS: [&str; 12] = [
    "january januar",
    "february februar",
    "march märz mrz",
    "april",
    "may mai",
    "june juni",
    "july juli",
    "august",
    "september",
    "october oktober",
    "november",
    "december dezember",
];

fn month(word: &str) -> Option<u32> {
    let word = word.to_lowercase();
    let is_it =
        |names: &&str| word.chars().count() >= 3 && names.split(' ').any(|name| name.starts_with(&word));
    MONTHS.iter().position(is_it).map(|i| i as u32 + 1)
}

pub fn read(cell: &str) -> Option<Spelled> {
    if !(6..=45).contains(&cell.len()) {
        return None;
    }
    let (date, time) = match cell.find(':') {
        Some(colon) => cell.split_at(cell[..colon].rfind([' ', 'T'])?),
        None => (cell, ""),
    };
    let since_midnight = if time.is_empty() { TimeDelta::zero() } else { time_of_day(&time[1..])? };
    let mut fields = date.split(['-', '/', '.', ' ', ',']).filter(|field| !field.is_empty());
    let (Some(a), Some(b), Some(c), None) = (fields.next(), fields.next(), fields.next(), fields.next())
    else {
        return None;
    };
    let small =
        |field: &str| field.parse::<u32>().ok().filter(|_| field.len() <= 2 && !field.starts_with('+'));
    let year = |field: &str| match (field.len(), field.parse::<i32>().ok()?) {
        (4, year @ 1000..) => Some(year),
        // As Excel reads them.
        (2, year) => Some(if year < 30 { 2000 + year } else { 1900 + year }),
        _ => None,
    };
    let on = |year: Option<i32>, month: Option<u32>, day: Option<u32>| {
        NaiveDate::from_ymd_opt(year?, month?, day?)?
            .and_time(NaiveTime::MIN)
            .checked_add_signed(since_midnight)
    };
    let marks: String = date.trim_end_matches([',', ' ']).chars().filter(|c| !c.is_alphanumeric()).collect();
    let both = |date| (date, date);
    let (day_first, month_first) = match marks.as_str() {
        _ if month(b).is_some() => {
            both(if a.len() == 4 { on(year(a), month(b), small(c)) } else { on(year(c), month(b), small(a)) })
        }
        _ if month(a).is_some() => both(on(year(c), month(a), small(b))),
        "--" | "//" | ".." if a.len() == 4 => both(on(year(a), small(b), small(c))),
        // With points the day always comes first. `1.2.10` and `10-20-30` are labels rather than dates.
        ".." if c.len() == 4 || a.len() + b.len() == 4 => both(on(year(c), small(b), small(a))),
        "//" | "--" if c.len() == 4 || marks == "//" => {
            (on(year(c), small(b), small(a)), on(year(c), small(a), small(b)))
        }
        _ => return None,
    };
    day_first.or(month_first).map(|_| Spelled { day_first, month_first })
}

/// The time since midnight, in UTC where a zone is given.
fn time_of_day(text: &str) -> Option<TimeDelta> {
    let text = text.trim().to_uppercase().replace(',', ".");
    let (clock, zone) = text.split_at(text.find(['Z', '+', '-']).unwrap_or(text.len()));
    let formats = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];
    let time = formats.iter().find_map(|format| NaiveTime::parse_from_str(clock.trim(), format).ok())?;
    let east = if matches!(zone, "" | "Z") {
        0
    } else {
        zone.parse::<chrono::FixedOffset>().ok()?.local_minus_utc()
    };
    Some(time - NaiveTime::MIN - TimeDelta::seconds(east.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_is_read_or_known_to_be_ambiguous() {
        let plain = |cell: &str| {
            read(cell).filter(|date| !date.is_ambiguous()).and_then(|d| d.day_first.or(d.month_first))
        };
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
            assert_eq!(plain(cell).unwrap().to_string(), "2024-03-15 00:00:00", "{cell}");
        }
        for cell in ["2024-03-15T17:14:00", "15/03/2024 5:14 PM", "2024-03-15 18:14:00.000+01:00"] {
            assert_eq!(plain(cell).unwrap().to_string(), "2024-03-15 17:14:00", "{cell}");
        }
        assert!(read("03/04/2026").unwrap().is_ambiguous() && !read("04/04/2026").unwrap().is_ambiguous());
        assert!(
            ["31.02.2024", "1.2.10", "10-10-10", "08:25:20", "1,2,2024", "C30/37/1"]
                .iter()
                .all(|cell| read(cell).is_none())
        );
    }
}
