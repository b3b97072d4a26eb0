//! A node's histogram holds, for each bin of each column, the sum of its rows' residuals and their count.
//!
//! A residual is *packed*: it is rounded to a whole number of tiny steps, with a count of 1 in the bits below
//! it. One integer addition then adds both, and sums are exact. So they do not depend on their order or on
//! the threads, and a node's histogram is exactly its parent's less its sibling's.

use pozzolan_sdk::prelude::*;

use super::bins::{BinnedColumn, MOST_BINS};

/// So many additions are worth a thread of their own. With fewer, starting the thread would take much of the
/// time that it saves. With more, nodes of a middling size would go without help. It changes no result.
const ADDITIONS_PER_THREAD: usize = 1 << 18;
/// Each part of the rows fills a histogram of its own, and those must be added up again on one thread.
const MOST_PARTS: usize = 16;
/// [`add_rows`] handles up to this many columns in one pass over the rows.
const COLUMNS_PER_PASS: usize = 4;

/// A packed sum may use this many bits of an `i64`. The others are for its sign, and a margin for rounding.
const PACKED_BITS: u32 = 61;
/// The rounding in [`Packing::pack`] works only on numbers below 2^51.
const MOST_STEP_BITS: u32 = 50;
/// This stands in for the RMSE of residuals that are so small that their squares underflow.
const LEAST_RMSE: f64 = 1e-150;

/// This says how a sum of residuals and a count of rows share an `i64`.
#[derive(Clone, Copy, Default)]
pub struct Packing {
    count_bits: u32,
    step_size: f64,
    /// This is one over the step size, which spares a division for each row.
    steps_per_unit: f64,
}

impl Packing {
    /// Chooses the finest steps with which no sum overflows. For 1,000 rows they are about 2^-41 of the RMSE,
    /// and for a million 2^-21. `total_weight` is the sum of the rows' counts.
    pub fn new(rows: usize, total_weight: usize, rmse: f64) -> Self {
        let count_bits = usize::BITS - total_weight.leading_zeros();
        let step_bits = (PACKED_BITS - count_bits).min(MOST_STEP_BITS);
        let largest_possible_sum = rows as f64 * rmse.max(LEAST_RMSE);
        let step_size = largest_possible_sum / (1u64 << step_bits) as f64;
        Self { count_bits, step_size, steps_per_unit: step_size.recip() }
    }

    /// Packs the residual of one row, which counts so many times.
    #[inline]
    pub fn pack(self, residual: f64, weight: u8) -> i64 {
        // Numbers of this size are whole, so adding it rounds the steps and leaves them in the lowest bits.
        // Unlike a cast, that is done in vector instructions.
        const ROUNDER: f64 = (3u64 << 51) as f64;
        let steps = (residual * self.steps_per_unit + ROUNDER).to_bits() as i64 - ROUNDER.to_bits() as i64;
        (steps << self.count_bits) + i64::from(weight)
    }

    /// Returns the number of rows in a packed sum.
    #[inline]
    pub fn count(self, packed: i64) -> i64 {
        packed & ((1 << self.count_bits) - 1)
    }

    /// Returns the sum of the residuals in a packed sum.
    #[inline]
    pub fn sum(self, packed: i64) -> f64 {
        (packed >> self.count_bits) as f64 * self.step_size
    }
}

/// This is the packed sum in each bin of one column. It has room for any byte, so a row's bin needs no check
/// of the bounds.
pub type BinSums = [i64; MOST_BINS];

/// This holds the sums of each column that a tree sees.
pub type Histogram = Vec<BinSums>;

/// Makes `histogram` that of these rows, and keeps its memory.
pub fn fill(
    histogram: &mut Histogram,
    columns: &[&BinnedColumn],
    rows: &[u32],
    packed_residuals: &[i64],
    host: Host,
) -> Result<()> {
    histogram.clear();
    histogram.resize(columns.len(), [0; MOST_BINS]);
    let useful_threads = rows.len() * columns.len() / ADDITIONS_PER_THREAD;
    if useful_threads < 2 {
        add_rows(histogram, columns, rows, packed_residuals);
        return Ok(());
    }
    let rows_per_part = rows.len().div_ceil(useful_threads.min(MOST_PARTS));
    let parts: Vec<&[u32]> = rows.chunks(rows_per_part).collect();
    let partial_histograms = host.map(parts.len(), |i| {
        let mut partial = vec![[0; MOST_BINS]; columns.len()];
        add_rows(&mut partial, columns, parts[i], packed_residuals);
        Ok(partial)
    })?;
    for partial in partial_histograms {
        for (sum, partial_sum) in histogram.as_flattened_mut().iter_mut().zip(partial.as_flattened()) {
            *sum += partial_sum;
        }
    }
    Ok(())
}

/// Turns a node's histogram into that of one child, given that of the other child.
pub fn subtract(histogram: &mut Histogram, child: &Histogram) {
    for (sum, child_sum) in histogram.as_flattened_mut().iter_mut().zip(child.as_flattened()) {
        *sum -= child_sum;
    }
}

fn add_rows(histogram: &mut Histogram, columns: &[&BinnedColumn], rows: &[u32], packed_residuals: &[i64]) {
    for (sums, columns) in histogram.chunks_mut(COLUMNS_PER_PASS).zip(columns.chunks(COLUMNS_PER_PASS)) {
        match columns.len() {
            1 => add_in_one_pass::<1>(sums, columns, rows, packed_residuals),
            2 => add_in_one_pass::<2>(sums, columns, rows, packed_residuals),
            3 => add_in_one_pass::<3>(sums, columns, rows, packed_residuals),
            _ => add_in_one_pass::<COLUMNS_PER_PASS>(sums, columns, rows, packed_residuals),
        }
    }
}

/// The columns of one pass share the loads of a row and its residual, and one check of the bounds.
fn add_in_one_pass<const COLUMNS: usize>(
    sums: &mut [BinSums],
    columns: &[&BinnedColumn],
    rows: &[u32],
    packed_residuals: &[i64],
) {
    // Cutting the slices to one length tells the compiler that one check holds for them all.
    let bins: [&[u8]; COLUMNS] = std::array::from_fn(|i| &columns[i].bin_of_row[..packed_residuals.len()]);
    let sums = &mut sums[..COLUMNS];
    for &row in rows {
        let packed = packed_residuals[row as usize];
        for (bin_sums, bin_of_row) in sums.iter_mut().zip(bins) {
            bin_sums[usize::from(bin_of_row[row as usize])] += packed;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_in_parts_equal_sums_in_one_pass() {
        const COLUMNS: usize = 5;
        // These are just enough rows for two threads.
        let row_count = 2 * ADDITIONS_PER_THREAD / COLUMNS + 7;
        let rows: Vec<u32> = (0..row_count as u32).collect();
        let residuals: Vec<f64> = (0..row_count).map(|i| (i as f64).sin() - 0.25).collect();
        let packing = Packing::new(row_count, row_count, 0.75);
        let packed: Vec<i64> = residuals.iter().map(|&residual| packing.pack(residual, 1)).collect();
        let column = BinnedColumn::new(&residuals, 9);

        let mut in_parts = Vec::new();
        fill(&mut in_parts, &[&column; COLUMNS], &rows, &packed, Host::NONE).unwrap();
        let mut in_one_pass = vec![[0; MOST_BINS]; COLUMNS];
        add_rows(&mut in_one_pass, &[&column; COLUMNS], &rows, &packed);
        assert!(in_parts == in_one_pass);

        let total = in_parts[COLUMNS - 1].iter().sum();
        assert_eq!(packing.count(total), row_count as i64);
        assert!((packing.sum(total) - residuals.iter().sum::<f64>()).abs() < 1e-5);
    }
}
