//! Which character stands between the cells of a text file.

use std::collections::HashMap;

use pozzolan_sdk::{Error, Result};

use crate::grid::Grid;
use crate::{date, number, split};

/// Any run of spaces and tabs.
pub const SPACE: u8 = b' ';
/// Each line is one cell.
pub const NONE: u8 = b'\n';

/// Where two do equally well, the earlier wins: a comma is the likeliest to stand inside a cell.
const CANDIDATES: [(u8, &str); 6] =
    [(b'\t', "tab"), (b';', "semicolon"), (b'|', "bar"), (b',', "comma"), (NONE, "none"), (SPACE, "space")];
const SAMPLE: usize = 32 << 10;

pub fn named(name: &str) -> Result<u8> {
    match (CANDIDATES.iter().find(|(_, known)| *known == name), name.as_bytes()) {
        (Some((separator, _)), _) => Ok(*separator),
        (_, br"\t") => Ok(b'\t'),
        (_, [only]) if !matches!(only, b'"' | b'\r') => Ok(*only),
        _ => Err(Error::new(format!("`{name}` is no separator"))
            .help("give one character, `tab`, `space` or `none`")),
    }
}

pub fn describe(separator: u8) -> String {
    match CANDIDATES.iter().find(|(known, _)| *known == separator) {
        Some((NONE, _)) => "one column, with no separator".into(),
        Some((_, name)) => format!("cells separated by {name}s"),
        None => format!("cells separated by `{}`", char::from(separator)),
    }
}

/// The separator that gives the most rows of one length, and the most cells that are numbers or dates.
pub fn guess(text: &str) -> u8 {
    // Excel's way to say it.
    if let [b's', b'e', b'p', b'=', separator @ (b',' | b';' | b'\t' | b'|'), ..] =
        text.trim_start_matches('"').as_bytes()
    {
        return *separator;
    }
    let is_end = |c: char| matches!(c, '\n' | '\r');
    let start = text.floor_char_boundary(SAMPLE);
    // Whole lines, and at least the first two, which may be very long.
    let end = text
        .match_indices(is_end)
        .map(|(end, _)| end)
        .skip(3)
        .find(|end| *end >= start)
        .unwrap_or(text.len());
    let sample = &text[..text.floor_char_boundary(end.min(100 * SAMPLE))];
    let mut best = (0.0, b',');
    for (separator, _) in CANDIDATES.into_iter().filter(|(s, _)| *s == NONE || sample.as_bytes().contains(s))
    {
        let score = match split::split_sample(sample, separator) {
            Ok(grid) => score(&grid, separator),
            // It has more columns than the limit, which the real split will say.
            Err(_) if separator != SPACE => return separator,
            Err(_) => 0.0,
        };
        // Spaces stand inside cells far more often than between them, and a tab or a semicolon seldom does.
        let margin = match (separator, best.1) {
            (SPACE, b',' | NONE) => 0.05,
            (SPACE, _) => 0.6,
            _ => 1e-9,
        };
        if score > best.0 + margin {
            best = (score, separator);
        }
        if score > 1.8 {
            break;
        }
    }
    best.1
}

fn score(grid: &Grid, separator: u8) -> f64 {
    let (mut lengths, mut values, mut cells) = (HashMap::new(), 0.0, 0.0f64);
    for row in 0..grid.len() {
        let is_value = |cell: &str| number::read(cell).is_some() || date::read(cell).is_some();
        let own = grid.filled(row).filter(|(_, cell)| is_value(cell)).count();
        // A line that has not been split counts for `NONE` only if nothing else could have split it.
        let is_whole = own > 0 || !grid.cell(row, 0).contains(['\t', ';', '|', ',']);
        let length = grid.classes(row).len();
        *lengths.entry(length).or_insert(0.0) +=
            f64::from(if separator == NONE { is_whole } else { length > 1 });
        (values, cells) = (values + own as f64, cells + grid.filled(row).count() as f64);
    }
    let (even, numeric) =
        (lengths.into_values().fold(0.0, f64::max) / grid.len().max(1) as f64, values / cells.max(1.0));
    match separator {
        SPACE if numeric <= 0.4 => 0.0,
        _ if even == 0.0 => 0.0,
        _ => even + numeric,
    }
}
