//! The sums of residuals, and the counts of rows, in each bin of a node.
//!
//! A residual is rounded to a whole number of tiny steps, with a count of 1 in the bits below it. One integer
//! addition then does for both, and sums are exact: they do not depend on their order or on the threads, and
//! a node's histogram is exactly its parent's less its sibling's.

use pozzolan_sdk::prelude::*;

use super::bins::{Binned, MOST_BINS};

/// The additions that are worth a thread of their own.
const SHARE: usize = 1 << 18;

/// How a sum of residuals and a count share an `i64`.
#[derive(Clone, Copy, Default)]
pub struct Packing {
    count_bits: u32,
    /// The size of one step, and the steps in 1.
    step: f64,
    steps: f64,
}

impl Packing {
    /// The finest steps with which no sum overflows: for 1,000 rows 2^-41 of the RMSE, for a million 2^-21.
    pub fn new(rows: usize, rmse: f64) -> Self {
        let count_bits = usize::BITS - rows.leading_zeros();
        // No sum of residuals is larger than `rows * rmse`. The floor stands in for squares that underflow.
        let step = rows as f64 * rmse.max(1e-150) / (1u64 << (61 - count_bits).min(50)) as f64;
        Self { count_bits, step, steps: step.recip() }
    }

    #[inline]
    pub fn pack(self, residual: f64) -> i64 {
        // Numbers this large are whole, so adding it rounds, in a form that vectorises where a cast does not.
        const WHOLE: f64 = (3u64 << 51) as f64;
        let steps = (residual * self.steps + WHOLE).to_bits() as i64 - WHOLE.to_bits() as i64;
        (steps << self.count_bits) + 1
    }

    #[inline]
    pub fn count(self, packed: i64) -> i64 {
        packed & ((1 << self.count_bits) - 1)
    }

    #[inline]
    pub fn sum(self, packed: i64) -> f64 {
        (packed >> self.count_bits) as f64 * self.step
    }
}

/// For each of a tree's columns, the packed sum in each bin.
pub type Histogram = Vec<[i64; MOST_BINS]>;

/// Makes `histogram` that of these rows.
pub fn fill(
    histogram: &mut Histogram,
    columns: &[&Binned],
    rows: &[u32],
    packed: &[i64],
    host: Host,
) -> Result<()> {
    histogram.clear();
    histogram.resize(columns.len(), [0; MOST_BINS]);
    let shares = rows.len() * columns.len() / SHARE;
    if shares < 2 {
        add(histogram, columns, rows, packed);
        return Ok(());
    }
    let shares: Vec<&[u32]> = rows.chunks(rows.len().div_ceil(shares.min(16))).collect();
    let part = |i: usize| {
        let mut part = vec![[0; MOST_BINS]; columns.len()];
        add(&mut part, columns, shares[i], packed);
        Ok(part)
    };
    for part in host.map(shares.len(), part)? {
        histogram.as_flattened_mut().iter_mut().zip(part.as_flattened()).for_each(|(sum, part)| *sum += part);
    }
    Ok(())
}

pub fn subtract(histogram: &mut Histogram, part: &Histogram) {
    histogram.as_flattened_mut().iter_mut().zip(part.as_flattened()).for_each(|(sum, part)| *sum -= part);
}

fn add(histogram: &mut Histogram, columns: &[&Binned], rows: &[u32], packed: &[i64]) {
    for (sums, columns) in histogram.chunks_mut(4).zip(columns.chunks(4)) {
        match columns.len() {
            1 => add_together::<1>(sums, columns, rows, packed),
            2 => add_together::<2>(sums, columns, rows, packed),
            3 => add_together::<3>(sums, columns, rows, packed),
            _ => add_together::<4>(sums, columns, rows, packed),
        }
    }
}

/// Several columns share the loads of a row and its residual, and one check of the bounds.
fn add_together<const N: usize>(
    sums: &mut [[i64; MOST_BINS]],
    columns: &[&Binned],
    rows: &[u32],
    packed: &[i64],
) {
    let bins: [&[u8]; N] = std::array::from_fn(|i| &columns[i].bins[..packed.len()]);
    let sums = &mut sums[..N];
    for &row in rows {
        let packed = packed[row as usize];
        for (sums, bins) in sums.iter_mut().zip(bins) {
            sums[usize::from(bins[row as usize])] += packed;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_in_shares_equal_sums_in_one_pass() {
        let count = 2 * SHARE / 5 + 7;
        let residuals: Vec<f64> = (0..count).map(|i| (i as f64).sin() - 0.25).collect();
        let packing = Packing::new(count, 0.75);
        let packed: Vec<i64> = residuals.iter().map(|&residual| packing.pack(residual)).collect();
        let (column, rows) = (Binned::new(&residuals, 9), Vec::from_iter(0..count as u32));
        let (mut shared, mut whole) = (Vec::new(), vec![[0; MOST_BINS]; 5]);
        fill(&mut shared, &[&column; 5], &rows, &packed, Host::NONE).unwrap();
        add(&mut whole, &[&column; 5], &rows, &packed);
        assert!(shared == whole);

        let total = shared[4].iter().sum();
        assert_eq!(packing.count(total), count as i64);
        assert!((packing.sum(total) - residuals.iter().sum::<f64>()).abs() < 1e-5);
    }
}
