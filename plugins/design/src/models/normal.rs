//! This is a small, fixed sample that follows the standard normal distribution closely.
//!
//! A mean over it has far less noise than one over as many random numbers, and it is the same in every run.

use std::sync::LazyLock;

use pozzolan_sdk::random;

pub const NORMAL_SAMPLE_SIZE: usize = 256;
/// Each value of the sample is the mean of this many random ones. More would follow the distribution more
/// closely, and take longer to make.
const VALUES_PER_SLICE: usize = 256;

/// Its values are the means of equal slices of a large, sorted random sample, so they are in rising order.
pub static NORMAL_SAMPLE: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let count = NORMAL_SAMPLE_SIZE * VALUES_PER_SLICE;
    let mut random = random::seeded(0);
    let mut values = Vec::with_capacity(count);
    // Each value is taken with its opposite, which makes the sample symmetric.
    for _ in 0..count / 2 {
        let value = random::normal(&mut random);
        values.extend([value, -value]);
    }
    values.sort_by(f64::total_cmp);
    values.chunks(VALUES_PER_SLICE).map(|slice| slice.iter().sum::<f64>() / VALUES_PER_SLICE as f64).collect()
});
