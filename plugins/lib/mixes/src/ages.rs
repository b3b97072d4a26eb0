//! The ages that enough tests have for a model to know them.

use pozzolan_sdk::{Result, Table};
use serde::{Deserialize, Serialize};

use crate::vocabulary;

/// Tests count towards an age if they lie within this factor of it, as those at 90 and 100 days do.
const SAME_AGE: f64 = 1.2;
/// A model is trusted up to this factor from a well-tested age, such as at 21 days between 14 and 28.
const REACH: f64 = 1.5;
/// An age is well tested if it has a tenth of the recipes of the commonest one, or at least so many and a hundredth.
const ENOUGH_RECIPES: usize = 5;

#[derive(Clone, Serialize, Deserialize)]
pub struct TestedAges {
    column: String,
    /// Those that are well tested, rising.
    ages: Vec<f64>,
}

impl TestedAges {
    /// Those of the distinct rows of a model's inputs. There are none unless it has an age, which is always above zero.
    pub fn of(tested: &Table) -> Result<Option<Self>> {
        let layout = tested.layout();
        let Some(column) = vocabulary::test_age(&layout.columns) else { return Ok(None) };
        let all = pozzolan_sdk::statistics::sorted(tested.numbers(&column.name)?);
        if all.first().is_none_or(|youngest| *youngest <= 0.0) {
            return Ok(None);
        }
        let tests_near = |age: f64| {
            all.partition_point(|other| *other <= age * SAME_AGE)
                - all.partition_point(|other| *other < age / SAME_AGE)
        };
        let mut ages = all.clone();
        ages.dedup();
        let commonest = ages.iter().map(|age| tests_near(*age)).max().unwrap_or(0);
        let enough = commonest.div_ceil(10).min(ENOUGH_RECIPES).max(commonest.div_ceil(100));
        ages.retain(|age| tests_near(*age) >= enough);
        Ok(Some(Self { column: column.name.clone(), ages }))
    }

    /// Raises the distance of each row at another age above 1, by the logarithm of the factor by which it is too far.
    pub fn widen(&self, distances: &mut [f64], rows: &Table) -> Result<()> {
        for (distance, age) in distances.iter_mut().zip(rows.numbers(&self.column)?) {
            let excess = self.excess(age);
            // A conversion of units may move a tested age by its last digit.
            if excess > 1e-9 {
                *distance = distance.max(1.0 + excess);
            }
        }
        Ok(())
    }

    fn excess(&self, age: f64) -> f64 {
        if age.is_nan() || age <= 0.0 {
            // The ranges of the inputs speak for these.
            return 0.0;
        }
        let position = self.ages.partition_point(|tested| *tested < age);
        let younger = self.ages[..position].last().map(|tested| (age / tested).ln());
        let older = self.ages.get(position).map(|tested| (tested / age).ln());
        match (younger, older) {
            (Some(younger), Some(older)) => younger.min(older) - REACH.ln(),
            (Some(beyond), None) | (None, Some(beyond)) => beyond,
            (None, None) => 0.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
