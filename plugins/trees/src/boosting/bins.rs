//! A column cut into bins of about equal counts.

use crate::sorted::{Sorted, between};

pub const MOST_BINS: usize = 256;

pub struct Binned {
    /// Each row's bin.
    pub bins: Vec<u8>,
    /// The threshold above each bin but the last.
    pub edges: Vec<f64>,
}

impl Binned {
    pub fn new(column: &[f64], most: usize) -> Self {
        let Sorted { values, rows } = Sorted::new(column);
        let (mut bins, mut edges) = (vec![0; column.len()], Vec::new());
        let (mut filled, mut unbinned) = (0, column.len());
        for (rank, equal) in rows.chunk_by(|a, b| a.rank == b.rank).enumerate() {
            // The fair share is worked out afresh, so that one common value, such as 0, uses up one bin only.
            let open = most - edges.len();
            let is_full = (2 * filled + equal.len()) * open > 2 * unbinned;
            if filled > 0 && open > 1 && (is_full || values.len() - rank < open) {
                edges.push(between(values[rank - 1], values[rank]));
                (filled, unbinned) = (0, unbinned - filled);
            }
            filled += equal.len();
            equal.iter().for_each(|ranked| bins[ranked.row as usize] = edges.len() as u8);
        }
        Self { bins, edges }
    }

    pub fn count(&self) -> usize {
        self.edges.len() + 1
    }

    /// Of the edges between two bins, the one nearest to the middle of the gap.
    pub fn edge_between(&self, low: usize, high: usize) -> usize {
        let edges = &self.edges[low..high];
        let middle = edges[0].midpoint(edges[edges.len() - 1]);
        let above = edges.partition_point(|&edge| edge < middle).min(edges.len() - 1);
        let below = above.saturating_sub(1);
        low + if middle - edges[below] <= edges[above] - middle { below } else { above }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_values_get_a_bin_each() {
        let binned = Binned::new(&[3.0, 1.0, 2.0, 3.0, 3.0, 3.0, 3.0, 3.0], 3);
        assert_eq!((binned.edges, &binned.bins[..3]), (vec![1.5, 2.5], &[2, 0, 1][..]));
    }

    #[test]
    fn a_common_value_leaves_the_other_bins_to_the_rest() {
        let column: Vec<f64> = (-900..=90).map(|i| f64::from(i.max(0))).collect();
        assert_eq!(Binned::new(&column, 4).edges, [0.5, 30.5, 60.5]);
    }
}
