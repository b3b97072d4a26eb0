//! The *law* is the part of `learn.concrete` that reaches beyond the lab's tests.
//!
//! It gives the logarithm of strength as a sum of terms. Its core is the rule of Abrams and Féret, that
//! strength falls with the water over the effective binder, and a curve of gain with age. Further terms let
//! each addition be more or less efficient than usual, and harden faster or slower.
//!
//! Each term is a property of the dry mix, times one of a few powers of the wetness and the hardening. So the
//! law of one dry mix is a short polynomial, which is quick to evaluate for many waters and ages.

use super::mix::{ADDITION_COUNT, Mix, hardening};

/// A test's error is not in proportion to its strength where that is small. So the logarithm is taken of the
/// strength plus so many MPa. The number was chosen by trial: with less, the weakest specimens bend the law.
const STRENGTH_OFFSET: f64 = 15.0;

/// A kilogram of slag, fly ash, silica fume, filler or another addition does the work of so much cement,
/// until tests say otherwise. They are round figures within the ranges that are reported at 28 days.
const USUAL_EFFICIENCIES: [f64; ADDITION_COUNT] = [0.8, 0.5, 2.0, 0.3, 0.8];

/// The powers of the wetness `w` and the hardening `t` that a term may have. None bends in the wetness: such
/// terms fit the tested mixes better, but run away beyond them.
#[derive(Clone, Copy)]
enum Power {
    One,
    W,
    T,
    TT,
    TW,
}

const POWER_COUNT: usize = 5;

/// Every lab has so many terms, and two more for each of its other inputs.
pub const STANDARD_TERMS: usize = 13 + 2 * ADDITION_COUNT;

/// Before any source has been seen, the law has these first three coefficients, and no others. They give 40
/// MPa for the usual concrete, and two thirds of that after a week.
pub const TEXTBOOK_COEFFICIENTS: [f64; 3] = [4.0, -0.8, 0.65];

/// Calls `add` with each term's power, and with the property of the dry mix that multiplies it.
fn each_term(mix: Mix, mut add: impl FnMut(Power, f64)) {
    for power in [Power::One, Power::W, Power::T, Power::TT, Power::TW] {
        add(power, 1.0);
    }
    for property in [mix.richness(), mix.dosing(), mix.sandiness()] {
        add(Power::One, property);
    }
    // Additions need the cement's lime, so together they give out once they replace most of it. This term is
    // 1 where they replace two thirds.
    add(Power::One, (1.5 * mix.shares().iter().sum::<f64>()).powi(4));
    // Slag and fly ash come first among the shares. Only they replace so much that their effect is curved.
    for &share in &mix.shares()[..2] {
        add(Power::One, share * share);
        add(Power::TT, share);
    }
    for &amount in mix.shares().iter().chain(mix.others()) {
        add(Power::One, amount);
        add(Power::T, amount);
    }
}

fn powers(wetness: f64, time: f64) -> [f64; POWER_COUNT] {
    [1.0, wetness, time, time * time, time * wetness]
}

/// Returns the value of each term for one test.
pub fn terms(mix: Mix) -> Vec<f64> {
    let powers = powers(mix.wetness(), hardening(mix.age()));
    let mut values = Vec::new();
    each_term(mix, |power, property| values.push(property * powers[power as usize]));
    values
}

/// Returns the logarithm of the effective binder over the whole. It is the one part of the law that has no
/// coefficient.
pub fn dilution(mix: Mix) -> f64 {
    let gains =
        mix.shares().iter().zip(USUAL_EFFICIENCIES).map(|(share, efficiency)| share * (efficiency - 1.0));
    gains.sum::<f64>().ln_1p()
}

/// The law of one dry mix.
pub struct Polynomial([f64; POWER_COUNT]);

impl Polynomial {
    /// Terms beyond the last of the `coefficients` count for nothing.
    pub fn of(mix: Mix, coefficients: &[f64]) -> Self {
        let mut sums = [0.0; POWER_COUNT];
        sums[Power::One as usize] = dilution(mix);
        let mut coefficients = coefficients.iter();
        each_term(mix, |power, property| {
            sums[power as usize] += property * coefficients.next().unwrap_or(&0.0)
        });
        Self(sums)
    }

    #[inline]
    pub fn at(&self, wetness: f64, time: f64) -> f64 {
        self.0.iter().zip(powers(wetness, time)).map(|(sum, power)| sum * power).sum()
    }
}

/// Returns what the law with these coefficients gives for one test.
pub fn value(mix: Mix, coefficients: &[f64]) -> f64 {
    Polynomial::of(mix, coefficients).at(mix.wetness(), hardening(mix.age()))
}

/// Takes a strength in MPa to the scale of the law.
pub fn logarithm(strength: f64) -> f64 {
    (strength + STRENGTH_OFFSET).ln()
}

/// Takes a value of the law back to MPa. Below a few MPa it bends away from zero, which it never reaches.
pub fn strength(logarithm: f64) -> f64 {
    let plain = logarithm.exp() - STRENGTH_OFFSET;
    plain.max(0.0) + (-plain.abs()).exp().ln_1p()
}

/// Returns how many MPa a small change of the law's value is worth, at a strength.
pub fn slope(strength: f64) -> f64 {
    strength + STRENGTH_OFFSET
}
