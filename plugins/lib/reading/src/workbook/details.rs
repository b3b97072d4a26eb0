//! Holds what a workbook says of its cells besides their values, in the same terms for every format.

use std::ops::RangeInclusive;

use calamine::Dimensions;

use super::number_format::NumberFormat;

/// A cell's row and column, both from 0.
pub type Position = (u32, u32);

/// The part of a cell's style that bears on what it means.
#[derive(Clone, Default, PartialEq)]
pub struct CellStyle {
    pub format: NumberFormat,
    pub is_struck_out: bool,
}

impl CellStyle {
    pub const PLAIN: &Self = &Self { format: NumberFormat::Plain, is_struck_out: false };
}

#[derive(Default)]
pub struct SheetDetails {
    pub merged_ranges: Vec<Dimensions>,
    /// The runs of hidden rows, from 0 and in rising order.
    pub hidden_rows: Vec<RangeInclusive<u32>>,
    /// The formulas whose results the file does not have, in rising order.
    pub unsaved_formulas: Vec<Position>,
}

impl SheetDetails {
    pub fn is_hidden(&self, row: u32) -> bool {
        let first_to_reach_it = self.hidden_rows.partition_point(|run| *run.end() < row);
        self.hidden_rows.get(first_to_reach_it).is_some_and(|run| run.contains(&row))
    }
}
