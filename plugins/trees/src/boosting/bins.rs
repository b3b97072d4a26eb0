//! Boosting cuts each column into bins that hold about equal numbers of rows, and splits only between bins.
//! Finding a split then costs one pass over the bins, however many rows there are.

use pozzolan_sdk::annotations::Trend;

use crate::sorted::{SortedColumn, threshold_between};

/// A row's bin must fit one byte.
pub const MOST_BINS: usize = 256;

pub struct BinnedColumn {
    pub bin_of_row: Vec<u8>,
    /// This holds the threshold above each bin but the last.
    pub edges: Vec<f64>,
    /// If there is one, no tree may go against it.
    pub trend: Option<Trend>,
}

impl BinnedColumn {
    /// Fills one bin after another with rising values. Rows that have the same value share a bin.
    pub fn new(column: &[f64], most_bins: usize) -> Self {
        let SortedColumn { values, rows } = SortedColumn::new(column);
        let mut bin_of_row = vec![0; column.len()];
        let mut edges = Vec::new();
        let mut rows_in_bin = 0;
        // Both `rows_left` and `bins_left` include the bin that is being filled.
        let mut rows_left = column.len();
        for (rank, equal_rows) in rows.chunk_by(|first, second| first.rank == second.rank).enumerate() {
            let bins_left = most_bins - edges.len();
            // A bin is full if half of these rows would take it past its fair share. That share is worked out
            // afresh for each bin, so that one common value, such as 0, uses up one bin only.
            let is_full = (2 * rows_in_bin + equal_rows.len()) * bins_left > 2 * rows_left;
            let has_bin_for_each_value = values.len() - rank < bins_left;
            if rows_in_bin > 0 && bins_left > 1 && (is_full || has_bin_for_each_value) {
                edges.push(threshold_between(values[rank - 1], values[rank]));
                rows_left -= rows_in_bin;
                rows_in_bin = 0;
            }
            rows_in_bin += equal_rows.len();
            for ranked in equal_rows {
                bin_of_row[ranked.row as usize] = edges.len() as u8;
            }
        }
        Self { bin_of_row, edges, trend: None }
    }

    pub fn bin_count(&self) -> usize {
        self.edges.len() + 1
    }

    /// Of the edges between two bins, this returns the position of the one nearest to the middle of the gap.
    pub fn middle_edge(&self, low_bin: usize, high_bin: usize) -> usize {
        let edges = &self.edges[low_bin..high_bin];
        let middle = edges[0].midpoint(edges[edges.len() - 1]);
        let above = edges.partition_point(|&edge| edge < middle).min(edges.len() - 1);
        let below = above.saturating_sub(1);
        let nearest = if middle - edges[below] <= edges[above] - middle { below } else { above };
        low_bin + nearest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_values_get_a_bin_each() {
        let binned = BinnedColumn::new(&[3.0, 1.0, 2.0, 3.0, 3.0, 3.0, 3.0, 3.0], 3);
        assert_eq!(binned.edges, [1.5, 2.5]);
        assert_eq!(binned.bin_of_row[..3], [2, 0, 1]);
    }

    #[test]
    fn a_common_value_leaves_the_other_bins_to_the_rest() {
        let mostly_zeros: Vec<f64> = (-900..=90).map(|i| f64::from(i.max(0))).collect();
        assert_eq!(BinnedColumn::new(&mostly_zeros, 4).edges, [0.5, 30.5, 60.5]);
    }
}
