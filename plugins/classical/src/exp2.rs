//! The kernels of support vector machines and Gaussian processes spend most of their time on exponentials.
//! The standard library's is a call that keeps a loop from using vector instructions, so they use this one.

use std::f64::consts::LN_2;

use pozzolan_numerics::vectors::multiply_add;

/// The kernels clamp standardised features to this size. No kernel reaches so far, and the square of it is
/// far from overflowing, so an absurd input gives a plain zero here and never NaN.
pub const FARTHEST: f64 = 1e100;

/// Any lower power counts as this one. Its result is as good as zero, yet stays clear of the subnormal
/// numbers, which are slow.
const LOWEST_POWER: f64 = -500.0;
const MANTISSA_BITS: u32 = 52;
const EXPONENT_BIAS: f64 = 1023.0;
/// Adding this rounds a number to a whole one, and leaves that in the lowest bits, with the exponent's bias.
const ROUNDER: f64 = (3_u64 << 51) as f64 + EXPONENT_BIAS;

/// This is the degree of the series for powers from -0.5 to 0.5, at which its relative error is below 1e-12.
const DEGREE: usize = 10;
/// These are the coefficients of the Taylor series of `2^x`, from the constant upwards.
const TAYLOR_SERIES: [f64; DEGREE + 1] = {
    let mut coefficients = [1.0; DEGREE + 1];
    let mut i = 1;
    while i <= DEGREE {
        coefficients[i] = coefficients[i - 1] * LN_2 / i as f64;
        i += 1;
    }
    coefficients
};

/// Returns two to a power that is not above zero, without a branch. `FUSED` says whether the processor can
/// multiply and add in one instruction.
#[inline(always)]
pub fn exp2<const FUSED: bool>(power: f64) -> f64 {
    let power = if power > LOWEST_POWER { power } else { LOWEST_POWER };
    // The whole part of the power becomes the result's exponent, and the series gives the rest.
    let rounded = power + ROUNDER;
    let fraction = power - (rounded - ROUNDER);
    let mut series = TAYLOR_SERIES[DEGREE];
    for &coefficient in TAYLOR_SERIES[..DEGREE].iter().rev() {
        series = multiply_add::<FUSED>(series, fraction, coefficient);
    }
    series * f64::from_bits(rounded.to_bits() << MANTISSA_BITS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn powers_of_two_are_accurate() {
        for i in 0..40_000 {
            let power = f64::from(i) * -0.0123;
            assert!((exp2::<false>(power) / power.exp2() - 1.0).abs() < 1e-12, "{power}");
        }
    }
}
