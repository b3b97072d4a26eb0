//! Finds the formulas of a sheet that have no saved value.
//!
//! A script that writes a workbook cannot calculate its formulas. Some save no result, as openpyxl does.
//! Others save a stand-in: XlsxWriter saves 0, and xlwt an empty text. A true result may look the same, so it
//! is taken for a stand-in only if the workbook is uncalculated, and no formula in its column has another.

use std::collections::HashSet;

use super::details::Position;

/// What a file has saved as the result of a formula.
#[derive(Clone, Copy)]
pub enum SavedResult {
    Nothing,
    /// The value that scripts save in place of a result.
    PossibleStandIn,
    Value,
}

#[derive(Default)]
pub struct Formulas {
    without_result: Vec<Position>,
    with_possible_stand_in: Vec<Position>,
    calculated_columns: HashSet<u32>,
}

impl Formulas {
    pub fn add(&mut self, (row, column): Position, result: SavedResult) {
        match result {
            SavedResult::Nothing => self.without_result.push((row, column)),
            SavedResult::PossibleStandIn => self.with_possible_stand_in.push((row, column)),
            SavedResult::Value => {
                self.calculated_columns.insert(column);
            }
        }
    }

    /// The formulas that have no saved value, in rising order.
    pub fn unsaved(self, is_workbook_uncalculated: bool) -> Vec<Position> {
        let mut unsaved = self.without_result;
        if is_workbook_uncalculated {
            let candidates = self.with_possible_stand_in.into_iter();
            unsaved.extend(candidates.filter(|(_, column)| !self.calculated_columns.contains(column)));
        }
        unsaved.sort_unstable();
        unsaved
    }
}
