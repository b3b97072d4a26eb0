//! This file reads from a fitted strength what an engineer would ask of it: how efficient each addition is,
//! and how the strength grows with age.
//!
//! Both are taken from the predictions, and not from the law's coefficients, since the surface has its part
//! in them too. They are medians over the lab's own mixes.

use pozzolan_mixes::laws::STANDARD_AGE;
use pozzolan_mixes::materials::Part;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{names, statistics};

use super::mix::{self, Mix};
use super::process::Process;

/// The gain is given at these ages in days, as far as they lie within the tested ones.
const REPORTED_AGES: [f64; 8] = [1.0, 3.0, 7.0, 14.0, 56.0, 90.0, 180.0, 365.0];

/// Returns each parameter's name with its value. An efficiency means nothing unless the cement is known.
pub fn parameters(process: &Process, knows_cement: bool, host: Host) -> Result<Vec<(String, String)>> {
    let tests = &process.lab.mixes;
    let (mixes, _) = changed(tests, |row| row[mix::AGE_IN_DAYS] = STANDARD_AGE).distinct();
    let mut found = Vec::new();
    for (position, addition) in Part::ADDITIONS.into_iter().enumerate() {
        let efficiency = efficiency(process, &mixes, position, host)?;
        if knows_cement && efficiency.is_finite() {
            found.push((format!("efficiency of {} at 28 d", addition.called()), format!("{efficiency:.2}")));
        }
    }

    let standard = process.predict(&mixes, host)?;
    let [youngest, oldest] = statistics::ends(tests.column(mix::AGE_IN_DAYS));
    for age in REPORTED_AGES.into_iter().filter(|age| (youngest.round()..=oldest.round()).contains(age)) {
        let at_age = process.predict(&changed(&mixes, |row| row[mix::AGE_IN_DAYS] = age), host)?;
        let gain =
            statistics::median(at_age.iter().zip(&standard).map(|(at_age, standard)| at_age / standard));
        found.push((format!("f({} d) / f(28 d)", names::round(age)), format!("{gain:.2}")));
    }
    Ok(found)
}

/// Returns the factor `k` of EN 206 for one addition: the kilograms of cement that one of it is worth. It is
/// NaN if no mix has any.
///
/// The addition is left out, and the cement is then sought that gives the same strength with the same water.
fn efficiency(process: &Process, mixes: &Matrix, addition: usize, host: Host) -> Result<f64> {
    /// The factor is sought between 0 and this.
    const GREATEST: f64 = 6.0;
    /// Halving that range so often leaves less than a thousandth.
    const HALVINGS: usize = 13;

    let with_any: Vec<usize> =
        (0..mixes.rows()).filter(|&row| Mix(mixes.row(row)).shares()[addition] > 0.0).collect();
    let blended = mixes.take(&with_any);
    let strengths = process.predict(&blended, host)?;
    let mut step = GREATEST / 2.0;
    let mut factors = vec![step; blended.rows()];
    for _ in 0..HALVINGS {
        let mut plain = blended.clone();
        for (row, &factor) in factors.iter().enumerate() {
            replace_by_cement(plain.row_mut(row), addition, factor);
        }
        step /= 2.0;
        for (row, strength) in process.predict(&plain, host)?.into_iter().enumerate() {
            factors[row] += if strength < strengths[row] { step } else { -step };
        }
    }
    Ok(statistics::median(factors))
}

/// Puts `factor` kilograms of cement in the place of each kilogram of an addition. All else keeps its mass.
fn replace_by_cement(row: &mut [f64], addition: usize, factor: f64) {
    let share = std::mem::take(&mut row[mix::SHARES + addition]);
    let growth = 1.0 + share * (factor - 1.0);
    row[mix::BINDER] *= growth;
    row[mix::DOSE] /= growth;
    for other in &mut row[mix::SHARES..mix::OTHERS] {
        *other /= growth;
    }
}

fn changed(mixes: &Matrix, change: impl Fn(&mut [f64])) -> Matrix {
    let mut mixes = mixes.clone();
    for row in 0..mixes.rows() {
        change(mixes.row_mut(row));
    }
    mixes
}
