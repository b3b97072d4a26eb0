//! This module finds single values that cannot be right: sentinels such as -999, impossible amounts, and
//! slipped decimal points.
//!
//! The searches run from the surest to the least sure. Each sees only the values that those before it have
//! let pass, so that a -999 does not hide a slip by stretching its column's range.

mod columns;
mod expected;
mod impossible;
mod series;
mod slips;

use pozzolan_sdk::prelude::*;

use self::columns::ScreenedTable;
use self::slips::Direction;
use super::doubts::Doubt;

/// Screens the measured columns that the features and the targets come from, but for the `trusted` ones.
pub fn find(
    measured: &Table,
    inputs: &[String],
    targets: &[String],
    trusted: &[String],
) -> Result<Vec<Doubt>> {
    let mut table = ScreenedTable::new(measured, inputs, targets)?;
    let mut positions: Vec<usize> = (0..table.columns.len()).collect();
    positions.retain(|&position| !trusted.contains(&table.columns[position].column.name));
    for &position in &positions {
        impossible::find_sentinels(&mut table, position);
        impossible::find_impossible(&mut table, position);
        impossible::find_untested(&mut table, position);
    }
    for &position in &positions {
        slips::find(&mut table, position, Direction::Above);
        slips::find(&mut table, position, Direction::Below);
    }
    for &position in &positions {
        series::find_unlike_their_mix(&mut table, position);
    }
    Ok(table.doubts)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::doubts::Treatment;

    /// Returns the rows that are doubted among six mixes, after a cell of row 2 has been changed.
    fn doubts_after(name: &str, value: f64) -> Vec<(usize, Treatment)> {
        let table = Table::new(6)
            .with("cement", vec![300.0, 340.0, 380.0, 420.0, 460.0, 350.0])
            .with("water", vec![180.0, 180.0, 175.0, 170.0, 165.0, 190.0])
            .with("gravel", vec![1050.0, 999.0, 1020.0, 1000.0, 990.0, 1010.0])
            .with("sand", vec![820.0, 800.0, 770.0, 750.0, 730.0, 790.0])
            .with("admixture", vec![0.3, 0.4, 0.5, 0.4, 6.0, 0.3])
            .with("strength", vec![28.0, 33.5, 41.0, 47.5, 55.0, 31.0]);
        let mut values = table.numbers(name).unwrap();
        values[2] = value;
        let inputs = ["cement", "water", "gravel", "sand", "admixture"].map(String::from);
        let doubts = find(&table.with(name, values), &inputs, &["strength".into()], &[]).unwrap();
        doubts.iter().map(|doubt| (doubt.row, doubt.treatment)).collect()
    }

    #[test]
    fn a_large_dose_and_999_kg_of_gravel_are_no_slips() {
        assert_eq!(doubts_after("cement", 380.0), []);
    }

    #[test]
    fn six_mixes_are_enough_to_find_a_gross_value() {
        assert_eq!(doubts_after("water", -9999.0), [(2, Treatment::Emptied)]);
        assert_eq!(doubts_after("strength", 999.0), [(2, Treatment::Emptied)]);
        assert_eq!(doubts_after("strength", 410.0), [(2, Treatment::Emptied)]);
        assert_eq!(doubts_after("strength", 4.1), [(2, Treatment::Kept)]);
        assert_eq!(doubts_after("water", -175.0), [(2, Treatment::RowLeftOut)]);
        assert_eq!(doubts_after("cement", 3800.0), [(2, Treatment::RowLeftOut)]);
        assert_eq!(doubts_after("sand", 77.0), [(2, Treatment::RowLeftOut)]);
    }
}
