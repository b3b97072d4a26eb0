//! Spells the dates, times and durations in a workbook's cells. A spreadsheet keeps them to the millisecond.

use calamine::{ExcelDateTime, ExcelDateTimeType};

use super::number_format::NumberFormat;

const SECONDS_PER_DAY: f64 = 86_400.0;
/// A cell that shows only a time is a duration below this many days, or 27 years. Above, it is a moment whose
/// date is not shown, as in a logger's column of times.
const LONGEST_DURATION_IN_DAYS: f64 = 10_000.0;

/// Spells a date as ISO 8601 has it, and a duration or a bare time of day as `hh:mm:ss`.
pub fn spell(time: &ExcelDateTime, format: &NumberFormat) -> String {
    let days = time.as_f64();
    let has_no_date = days < 1.0 || *format == NumberFormat::Time && days < LONGEST_DURATION_IN_DAYS;
    if time.is_duration() || has_no_date {
        return spell_duration(days);
    }
    match time.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, millisecond) => {
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{millisecond:03}")
        }
    }
}

/// Spells an ods cell's time, such as `PT26H30M00.5S`, as that of the other formats.
pub fn spell_iso_duration(text: &str) -> Option<String> {
    let duration: jiff::SignedDuration = text.parse().ok()?;
    let time =
        ExcelDateTime::new(duration.as_secs_f64() / SECONDS_PER_DAY, ExcelDateTimeType::DateTime, false);
    Some(spell(&time, &NumberFormat::Time))
}

fn spell_duration(days: f64) -> String {
    let milliseconds = (days.abs() * SECONDS_PER_DAY * 1000.0).round() as u64;
    let sign = if days < 0.0 && milliseconds > 0 { "-" } else { "" };
    let seconds = milliseconds / 1000;
    let clock = format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    match milliseconds % 1000 {
        0 => clock,
        fraction => format!("{clock}.{fraction:03}"),
    }
}
