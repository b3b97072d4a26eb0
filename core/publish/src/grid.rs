//! Rounds the cells of a table for reading, in the report and on the terminal. Files keep every digit.
//!
//! The numbers in a column get the same decimals where they can, so that their points line up.

use std::ops::RangeInclusive;

use pozzolan_sdk::schema::plain;
use pozzolan_sdk::{Column, Parts, Result, names};
use serde_json::Value as Json;

use crate::text::json_rows;

/// A column gets enough decimals to give its median this many significant digits.
const TYPICAL_DIGITS: f64 = 4.0;
/// A number to which its column's decimals would leave fewer or more digits is rounded by itself.
const READABLE_DIGITS: RangeInclusive<f64> = 3.0..=6.0;
/// A column that would need decimals outside this range has such large or small numbers that each is rounded
/// by itself. Negative decimals stand for tens, hundreds and so on.
const SHARED_DECIMALS: RangeInclusive<f64> = -9.0..=8.0;
/// From about this size on, an `f64` does not hold all the digits that would be written before the point.
const TOO_LARGE_TO_WRITE_OUT: f64 = 1e15;

/// A table as a person reads it.
pub struct Grid {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<String>>,
}

impl Grid {
    pub fn new(columns: Vec<Column>, rows: &[Vec<Json>]) -> Self {
        let decimals: Vec<Option<usize>> = (0..columns.len()).map(|i| shared_decimals(rows, i)).collect();
        let mut rounded_rows = Vec::new();
        for row in rows {
            rounded_rows
                .push(row.iter().zip(&decimals).map(|(cell, decimals)| rounded(cell, *decimals)).collect());
        }
        Self { columns, rows: rounded_rows }
    }

    /// Rounds the first `most` rows of a table.
    pub fn of(parts: Parts, most: usize) -> Result<Self> {
        let columns = parts.layout().columns;
        let mut rows = Vec::new();
        for table in parts {
            rows.extend(json_rows(&table?.head(most - rows.len()))?);
            if rows.len() == most {
                break;
            }
        }
        Ok(Self::new(columns, &rows))
    }
}

/// Chooses the decimals of a column. It gets fewer than its median calls for if those show it all exactly.
fn shared_decimals(rows: &[Vec<Json>], column: usize) -> Option<usize> {
    let mut sizes: Vec<f64> =
        rows.iter().filter_map(|row| row[column].as_f64()).map(f64::abs).filter(|size| *size > 0.0).collect();
    sizes.sort_by(f64::total_cmp);
    let wanted =
        sizes.get(sizes.len() / 2).map_or(0.0, |median| TYPICAL_DIGITS - digits_before_point(*median));
    if !SHARED_DECIMALS.contains(&wanted) {
        return None;
    }
    let wanted = wanted.max(0.0) as usize;
    let enough = (0..wanted).find(|&decimals| sizes.iter().all(|&size| is_exact(size, decimals)));
    Some(enough.unwrap_or(wanted))
}

fn rounded(cell: &Json, decimals: Option<usize>) -> String {
    if cell.is_null() {
        return String::new();
    }
    let Some(number) = cell.as_f64() else { return plain(cell) };
    match decimals {
        Some(decimals) if reads_well(number, decimals) => format!("{number:.decimals$}"),
        _ => names::round(number),
    }
}

fn reads_well(number: f64, decimals: usize) -> bool {
    let digits = digits_before_point(number) + decimals as f64;
    number.abs() < TOO_LARGE_TO_WRITE_OUT && (READABLE_DIGITS.contains(&digits) || is_exact(number, decimals))
}

/// This is 2 for 35.1, 0 for 0.351, and -1 for 0.0351.
fn digits_before_point(number: f64) -> f64 {
    number.abs().log10().floor() + 1.0
}

fn is_exact(number: f64, decimals: usize) -> bool {
    format!("{number:.decimals$}").parse() == Ok(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_numbers_among_large_ones_keep_their_digits() {
        let rows = [5123.4, 6001.2, 7000.9, 0.35127, 0.0].map(|number| vec![Json::from(number)]);
        let grid = Grid::new(vec![Column::number("measured", None)], &rows);
        assert_eq!(grid.rows.concat(), ["5123", "6001", "7001", "0.3513", "0"]);
    }
}
