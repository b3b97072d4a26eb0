//! Tables with their cells rounded for reading.

use pozzolan_sdk::schema::plain;
use pozzolan_sdk::{Column, Parts, Result, names};
use serde_json::Value as Json;

use crate::text::json_rows;

/// A table as a person reads it.
pub struct Grid {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<String>>,
}

impl Grid {
    /// Numbers in a column get the same decimals, enough to give its typical one four digits. One to
    /// which that would leave under three digits, or over six, is rounded on its own.
    pub fn new(columns: Vec<Column>, rows: &[Vec<Json>]) -> Self {
        let decimals = |i: usize| {
            let mut sizes: Vec<f64> =
                rows.iter().filter_map(|row| row[i].as_f64()).map(f64::abs).filter(|x| *x > 0.0).collect();
            sizes.sort_by(f64::total_cmp);
            let wanted = sizes.get(sizes.len() / 2).map_or(0.0, |typical| 3.0 - typical.log10().floor());
            let exact = |decimals: &usize| sizes.iter().all(|x| format!("{x:.decimals$}").parse() == Ok(*x));
            (-9.0..=8.0)
                .contains(&wanted)
                .then(|| (0..wanted.max(0.0) as usize).find(exact).unwrap_or(wanted.max(0.0) as usize))
        };
        let suits = |x: f64, decimals: usize| {
            let digits = x.abs().log10().floor() + 1.0 + decimals as f64;
            x.abs() < 1e15 && ((3.0..=6.0).contains(&digits) || format!("{x:.decimals$}").parse() == Ok(x))
        };
        let decimals: Vec<Option<usize>> = (0..columns.len()).map(decimals).collect();
        let cell = |(value, decimals): (&Json, &Option<usize>)| match (value, value.as_f64(), decimals) {
            (Json::Null, ..) => String::new(),
            (_, Some(x), Some(decimals)) if suits(x, *decimals) => format!("{x:.decimals$}"),
            (_, Some(x), _) => names::round(x),
            _ => plain(value),
        };
        Self { columns, rows: rows.iter().map(|row| row.iter().zip(&decimals).map(cell).collect()).collect() }
    }

    /// The first `most` rows of a table.
    pub fn of(parts: Parts, most: usize) -> Result<Self> {
        let (columns, mut rows) = (parts.layout().columns, Vec::new());
        for table in parts {
            rows.extend(json_rows(&table?.head(most - rows.len()))?);
            if rows.len() == most {
                break;
            }
        }
        Ok(Self::new(columns, &rows))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_numbers_among_large_ones_keep_their_digits() {
        let rows = [5123.4, 6001.2, 7000.9, 0.35127, 0.0].map(|x| vec![Json::from(x)]);
        let grid = Grid::new(vec![Column::number("measured", None)], &rows);
        assert_eq!(grid.rows.concat(), ["5123", "6001", "7001", "0.3513", "0"]);
    }
}
