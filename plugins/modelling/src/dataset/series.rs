//! Judges an unexpected strength by the other tests of its own mix, since concrete gains strength with age.

use pozzolan_sdk::Groups;

/// A mix is not this many times as strong as it is at the same or a later age.
const IMPOSSIBLE_FALL: f64 = 3.0;
/// Before this age in days, a cold or slow mix may have a tenth of the others' strength.
pub const SET_AFTER_DAYS: f64 = 3.0;
/// With fewer recipes, the table says too little of what another mix may give.
const MANY_RECIPES: usize = 20;

/// The tests of a table, by mix and age.
pub struct Series {
    pub recipes: Groups,
    pub days: Option<Vec<f64>>,
    pub strengths: Vec<f64>,
}

#[derive(Debug, PartialEq)]
pub enum Judgement {
    Slip,
    /// A real test may well give it.
    Ordinary,
    TooFewToTell,
}

impl Series {
    /// Judges a row whose strength is far from what the table as a whole leads one to expect.
    pub fn judge(&self, row: usize, expected: f64) -> Judgement {
        let age = |row: usize| self.days.as_ref().map_or(f64::INFINITY, |days| days[row]);
        let strength = self.strengths[row];
        let is_low = strength < expected;
        let mut is_one_of_several = false;
        for other in 0..self.strengths.len() {
            if other == row || self.recipes.of_row[other] != self.recipes.of_row[row] {
                continue;
            }
            is_one_of_several = true;
            let is_contradicted = if is_low {
                age(other) <= age(row) && self.strengths[other] > IMPOSSIBLE_FALL * strength
            } else {
                age(other) >= age(row) && strength > IMPOSSIBLE_FALL * self.strengths[other]
            };
            if is_contradicted {
                return Judgement::Slip;
            }
        }
        if age(row) < SET_AFTER_DAYS {
            Judgement::Ordinary
        } else if self.recipes.firsts.len() >= MANY_RECIPES {
            Judgement::Slip
        } else if is_one_of_several {
            Judgement::Ordinary
        } else {
            Judgement::TooFewToTell
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_weak_first_day_is_ordinary_and_a_fall_with_age_is_a_slip() {
        let series = Series {
            recipes: Groups::of([0, 0, 0, 1]),
            days: Some(vec![1.0, 7.0, 28.0, 28.0]),
            strengths: vec![1.3, 23.0, 4.1, 3.9],
        };
        assert_eq!(series.judge(0, 12.0), Judgement::Ordinary);
        assert_eq!(series.judge(2, 40.0), Judgement::Slip);
        assert_eq!(series.judge(3, 40.0), Judgement::TooFewToTell);
    }
}
