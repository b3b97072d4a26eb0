//! This file finds the ages that enough tests have for a model to know them.
//!
//! The range of the ages is not enough: two tests at one day do not teach a model the first week. Strength
//! follows the logarithm of the age, so ages are compared by their ratios.
//!
//! The factors and counts here were chosen by trial. Larger factors and smaller counts flag fewer rows.

use pozzolan_sdk::{Result, Table, statistics};
use serde::{Deserialize, Serialize};

use crate::vocabulary;

/// Tests count towards an age if they lie within this factor of it, as those at 90 and 100 days do.
const SAME_AGE: f64 = 1.2;
/// Between two well-tested ages, a model is trusted up to this factor from one, as at 21 days from 14 or 28.
const REACH: f64 = 1.5;
/// An age is well tested if so many mixes have it. See [`enough_mixes`] for very small and large tables.
const ENOUGH_MIXES: usize = 5;
/// A conversion of units may move a tested age by its last digit, so this much is no excess.
const ROUNDING: f64 = 1e-9;

#[derive(Clone, Serialize, Deserialize)]
pub struct TestedAges {
    /// The name of the column of ages.
    column: String,
    /// The ages that are well tested, rising.
    ages: Vec<f64>,
}

impl TestedAges {
    /// Finds them among the distinct rows of a model's inputs. There are none unless those have an age that
    /// is always above zero.
    pub fn of(tested: &Table) -> Result<Option<Self>> {
        let layout = tested.layout();
        let Some(column) = vocabulary::test_age(&layout.columns) else { return Ok(None) };
        let all = statistics::sorted(tested.numbers(&column.name)?);
        if all.first().is_none_or(|youngest| *youngest <= 0.0) {
            return Ok(None);
        }
        let mut ages = all.clone();
        ages.dedup();
        let at_commonest_age = ages.iter().map(|age| count_near(*age, &all)).max().unwrap_or(0);
        let enough = enough_mixes(at_commonest_age);
        ages.retain(|age| count_near(*age, &all) >= enough);
        Ok(Some(Self { column: column.name.clone(), ages }))
    }

    /// Raises the distance of each row at another age above 1.
    pub fn widen(&self, distances: &mut [f64], rows: &Table) -> Result<()> {
        for (distance, age) in distances.iter_mut().zip(rows.numbers(&self.column)?) {
            let excess = self.excess(age);
            if excess > ROUNDING {
                *distance = distance.max(1.0 + excess);
            }
        }
        Ok(())
    }

    /// Returns the logarithm of the factor by which an age is too far from the well-tested ones.
    fn excess(&self, age: f64) -> f64 {
        if age.is_nan() || age <= 0.0 {
            // The ranges of the inputs already put such a row outside.
            return 0.0;
        }
        let position = self.ages.partition_point(|tested| *tested < age);
        let from_younger = self.ages[..position].last().map(|tested| (age / tested).ln());
        let from_older = self.ages.get(position).map(|tested| (tested / age).ln());
        match (from_younger, from_older) {
            (Some(from_younger), Some(from_older)) => from_younger.min(from_older) - REACH.ln(),
            (Some(beyond), None) | (None, Some(beyond)) => beyond,
            (None, None) => 0.0,
        }
    }
}

/// Counts the sorted ages that are about the same as `age`.
fn count_near(age: f64, sorted: &[f64]) -> usize {
    let too_young = sorted.partition_point(|other| *other < age / SAME_AGE);
    sorted.partition_point(|other| *other <= age * SAME_AGE) - too_young
}

/// Returns how many mixes make an age well tested. In a small table a tenth of those at the commonest age is
/// enough, and in a large one it takes a hundredth.
fn enough_mixes(at_commonest_age: usize) -> usize {
    ENOUGH_MIXES.min(at_commonest_age.div_ceil(10)).max(at_commonest_age.div_ceil(100))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Says which of the `asked` ages are outside, given each tested age with its number of mixes.
    fn outside(tested: &[(f64, usize)], asked: &[f64]) -> Vec<bool> {
        let ages: Vec<f64> = tested.iter().flat_map(|&(age, count)| vec![age; count]).collect();
        let known = TestedAges::of(&Table::new(ages.len()).with("age", ages)).unwrap().unwrap();
        let mut distances = vec![0.0; asked.len()];
        known.widen(&mut distances, &Table::new(asked.len()).with("age", asked.to_vec())).unwrap();
        distances.into_iter().map(|distance| distance > 1.0).collect()
    }

    #[test]
    fn two_tests_at_one_day_vouch_for_no_age_below_the_well_tested_ones() {
        assert_eq!(outside(&[(1.0, 2), (28.0, 400)], &[1.0, 3.0, 27.0, 28.0]), [true, true, true, false]);
    }

    #[test]
    fn an_age_between_well_tested_ones_is_inside_only_near_one() {
        let tested = [(7.0, 30), (28.0, 30), (365.0, 30)];
        assert_eq!(outside(&tested, &[10.0, 21.0, 100.0, 360.0]), [false, false, true, false]);
    }

    #[test]
    fn in_a_small_lab_one_mix_of_six_is_a_fair_share() {
        assert_eq!(outside(&[(28.0, 6), (90.0, 1)], &[90.0]), [false]);
    }
}
