//! `learn.concrete` describes every test by the same few quantities, whichever columns a lab's table has.
//! That is what lets one lab's tests say something of another's.
//!
//! A table of tests is a matrix with these quantities in each row, and a [`Mix`] reads one such row.

use pozzolan_mixes::laws::STANDARD_AGE;
use pozzolan_mixes::materials::Part;

pub const ADDITION_COUNT: usize = Part::ADDITIONS.len();

// These are the positions of the quantities in a row. The amounts are in kg/m3.
pub const AGE_IN_DAYS: usize = 0;
pub const WATER: usize = 1;
pub const BINDER: usize = 2;
/// This is the plasticizer's mass over the binder's.
pub const DOSE: usize = 3;
pub const COARSE_AGGREGATE: usize = 4;
pub const FINE_AGGREGATE: usize = 5;
/// Each addition's share of the binder starts here, in the order of [`Part::ADDITIONS`].
pub const SHARES: usize = 6;
/// The inputs of which nothing is known in advance start here. They are standardised.
pub const OTHERS: usize = SHARES + ADDITION_COUNT;

/// An ordinary concrete has this much binder, and this ratio of water to binder. The law is centred on it.
pub const USUAL_BINDER: f64 = 420.0;
pub const USUAL_WATER_BINDER: f64 = 0.42;

/// The model code of the fib has 0.5 in this place. A smaller exponent was chosen by trial: it lets strength
/// go on growing after some months, as it does with slag and fly ash.
const AGE_EXPONENT: f64 = 0.25;
/// An earlier age counts as this one, so that the hardening stays finite.
const LEAST_AGE: f64 = 0.01;

#[derive(Clone, Copy)]
pub struct Mix<'a>(pub &'a [f64]);

impl<'a> Mix<'a> {
    pub fn age(self) -> f64 {
        self.0[AGE_IN_DAYS]
    }

    pub fn water(self) -> f64 {
        self.0[WATER]
    }

    pub fn binder(self) -> f64 {
        self.0[BINDER]
    }

    pub fn shares(self) -> &'a [f64] {
        &self.0[SHARES..OTHERS]
    }

    pub fn others(self) -> &'a [f64] {
        &self.0[OTHERS..]
    }

    /// Returns all that stays the same while a mix grows older.
    pub fn without_age(self) -> &'a [f64] {
        &self.0[WATER..]
    }

    pub fn cement(self) -> f64 {
        self.binder() * (1.0 - self.shares().iter().sum::<f64>())
    }

    /// Returns the logarithm of the binder content over the usual one.
    pub fn richness(self) -> f64 {
        (self.binder() / USUAL_BINDER).ln()
    }

    /// Returns the logarithm of the ratio of water to binder over the usual one.
    pub fn wetness(self) -> f64 {
        (self.water() / self.binder() / USUAL_WATER_BINDER).ln()
    }

    /// Returns the root of the dose in percent, since the first part of a dose does the most.
    pub fn dosing(self) -> f64 {
        (100.0 * self.0[DOSE]).sqrt()
    }

    /// Returns how far the sand's share of the aggregates is above a half.
    pub fn sandiness(self) -> f64 {
        let aggregates = self.0[FINE_AGGREGATE] + self.0[COARSE_AGGREGATE];
        if aggregates > 0.0 { self.0[FINE_AGGREGATE] / aggregates - 0.5 } else { 0.0 }
    }
}

/// Returns the measure of time in which the logarithm of strength grows about evenly. It is 0 at 28 days,
/// -1.3 at one day, and 0.47 at a year.
pub fn hardening(age_in_days: f64) -> f64 {
    1.0 - (STANDARD_AGE / age_in_days.max(LEAST_AGE)).powf(AGE_EXPONENT)
}
