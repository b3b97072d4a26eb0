//! This module does arithmetic on eight pixels at once, each in a *lane* of a small array.
//!
//! The compiler turns these functions into vector instructions. They are always inlined, since only inlined
//! code gets the widest instructions of the processor that it runs on. The order of the operations is written
//! out, so every processor gives the same result.

pub const LANES: usize = 8;
pub type Lanes = [f32; LANES];

/// The array with `value(i)` in each lane `i`.
#[inline(always)]
pub fn lanes(value: impl Fn(usize) -> f32) -> Lanes {
    [value(0), value(1), value(2), value(3), value(4), value(5), value(6), value(7)]
}

/// Adds `value(i)` to the sum in each lane `i`.
#[inline(always)]
pub fn add(sums: &mut Lanes, value: impl Fn(usize) -> f32) {
    *sums = lanes(
        #[inline(always)]
        |i| sums[i] + value(i),
    );
}

/// The sum of all the lanes, in the order in which halving a vector adds them.
#[inline(always)]
pub fn total(values: Lanes) -> f64 {
    let even = (values[0] + values[4]) + (values[2] + values[6]);
    let odd = (values[1] + values[5]) + (values[3] + values[7]);
    f64::from(even + odd)
}
