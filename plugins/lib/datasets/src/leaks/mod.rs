//! A *leak* is a feature that is computed from a target, such as the peak load beside the strength. A model
//! with one scores superbly and predicts nothing.
//!
//! This file decides which relations to look for in a feature, and how strictly, by its name and by whether
//! the user has listed it. The relations themselves are in `relations` and `products`.

mod products;
mod relations;

use pozzolan_mixes::materials::{has_word, words};
use pozzolan_mixes::vocabulary;
use pozzolan_sdk::prelude::*;

use self::relations::{FEWEST_VALUES, MANY_VALUES, Suspicion};
use super::pairs::{Pairs, count_distinct};
use super::results;

/// The table and the features that are searched for leaks.
pub struct LeakSearch<'a> {
    pub data: &'a Table,
    pub features: &'a [String],
    /// Whether the user has listed the features, and so has said that they are known before the test.
    pub are_listed: bool,
}

impl LeakSearch<'_> {
    /// Says in words how a feature is computed from a target, if it is.
    pub fn how_computed(&self, feature: &Column, target: &Column) -> Result<Option<String>> {
        if feature.kind != ColumnKind::Number || (results::is_cause(feature) && !mentions(feature, target)) {
            return Ok(None);
        }
        let suspicion = self.suspicion(feature, target);
        let pairs = Pairs::of(self.data, &feature.name, &target.name)?;
        // With one feature, a close relation is what the user is looking for. Even steps are set, not
        // measured.
        let may_be_a_sweep = self.varies_alone(feature)? || relations::has_even_steps(&pairs.feature);
        if pairs.distinct < FEWEST_VALUES || (may_be_a_sweep && suspicion != Suspicion::Named) {
            return Ok(None);
        }
        // A result at an earlier age may follow the target very closely, and the user has asked for it.
        let is_other_result = results::differs_only_in_number(&feature.name, &target.name);
        if is_other_result && self.are_listed && pairs.feature != pairs.target {
            return Ok(None);
        }

        if relations::is_monotone_function(&pairs, suspicion) {
            return Ok(Some("the two rise and fall together almost exactly".into()));
        }
        if suspicion != Suspicion::Listed
            && pairs.distinct >= MANY_VALUES
            && relations::has_few_ratios(&pairs)
        {
            let how = "the target is that column times one of a few factors, as with a load and an area";
            return Ok(Some(how.into()));
        }
        let mut divisor = self.single_divisor(feature, target, &pairs, suspicion)?;
        if divisor.is_none() && self.has_several_divisors(feature, target, &pairs)? {
            divisor = Some("several inputs".into());
        }
        Ok(divisor.map(|divisor| format!("it is the ratio or the product of the target and {divisor}")))
    }

    fn suspicion(&self, feature: &Column, target: &Column) -> Suspicion {
        let is_load = vocabulary::is_in(feature, &["kN"]) || has_word(&feature.name, "load force pmax");
        if vocabulary::names_a_function(&feature.name) || (is_load && vocabulary::is_strength(target)) {
            Suspicion::Named
        } else if self.are_listed {
            Suspicion::Listed
        } else {
            Suspicion::Unlisted
        }
    }

    /// Says whether no other feature varies.
    fn varies_alone(&self, feature: &Column) -> Result<bool> {
        for other in self.features.iter().filter(|other| **other != feature.name) {
            if !self.data.column(other)?.kind.is_numeric() || count_distinct(&self.data.numbers(other)?) > 1 {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Returns the table's columns of numbers, but for these two.
    fn other_columns(&self, feature: &Column, target: &Column) -> Vec<Column> {
        let mut others = self.data.layout().columns;
        others.retain(|column| {
            column.kind == ColumnKind::Number && column.name != feature.name && column.name != target.name
        });
        others
    }

    /// Names the column by which the target was divided or multiplied to give a feature, if there is one.
    fn single_divisor(
        &self,
        feature: &Column,
        target: &Column,
        pairs: &Pairs,
        suspicion: Suspicion,
    ) -> Result<Option<String>> {
        let feature_levels = count_distinct(&pairs.feature);
        let mut total_binder = vec![0.0; pairs.rows.len()];
        for column in self.other_columns(feature, target) {
            let values = pairs.in_same_rows(&self.data.numbers(&column.name)?);
            if vocabulary::is_binder(&column) {
                for (total, amount) in total_binder.iter_mut().zip(&values) {
                    *total += amount;
                }
            }
            // Each of three such columns follows from the other two. One with clearly fewer different values
            // was there first.
            let came_first = results::is_cause(&column)
                || (!self.are_listed && 5 * count_distinct(&values) <= 4 * feature_levels);
            if (came_first || suspicion == Suspicion::Named) && relations::is_ratio(pairs, &values) {
                return Ok(Some(format!("`{}`", column.name)));
            }
        }
        if relations::is_ratio(pairs, &total_binder) {
            return Ok(Some("the total binder".into()));
        }
        Ok(None)
    }

    /// Says whether a feature is the target times, or over, a product or a sum of other columns.
    fn has_several_divisors(&self, feature: &Column, target: &Column, pairs: &Pairs) -> Result<bool> {
        // Each column of such a relation follows from the others. The computed one is known by its name, or
        // by standing after the target with about as many different values.
        let layout = self.data.layout();
        let is_named_so =
            mentions(feature, target) || has_word(&feature.name, "per efficiency intensity normali*");
        let target_position = layout.position(&target.name);
        let was_appended = layout.position(&feature.name) > target_position
            && target_position != Some(0)
            && 2 * count_distinct(&pairs.feature) >= count_distinct(&pairs.target);
        if pairs.distinct < MANY_VALUES || !(is_named_so || was_appended) {
            return Ok(false);
        }
        let mut inputs = Vec::new();
        for column in self.other_columns(feature, target) {
            inputs.push(pairs.in_same_rows(&self.data.numbers(&column.name)?));
        }
        Ok(products::is_computed_with(pairs, &inputs))
    }
}

/// Says whether a feature's name has all the words of the target's.
fn mentions(feature: &Column, target: &Column) -> bool {
    let feature_words = words(&feature.name);
    words(&target.name).iter().all(|word| feature_words.contains(word))
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;

    /// One made-up test, with some noise from -1 to 1.
    struct Specimen {
        cement: f64,
        strength: f64,
        noise: f64,
    }

    /// Searches a column `x` that has this value in each of sixty tests.
    fn how_computed(are_listed: bool, value: fn(Specimen) -> f64) -> Option<String> {
        let mut random = random::seeded(5);
        let mut cements = Vec::new();
        let mut strengths = Vec::new();
        let mut values = Vec::new();
        for _ in 0..60 {
            let cement = random.random_range(250.0..500.0);
            let strength = cement / 10.0 + random.random_range(-15.0..15.0);
            cements.push(cement);
            strengths.push(strength);
            values.push(value(Specimen { cement, strength, noise: random.random_range(-1.0..1.0) }));
        }
        let data = Table::new(60).with("cement", cements).with("strength", strengths).with("x", values);
        let search = LeakSearch { data: &data, features: &["cement".into(), "x".into()], are_listed };
        search.how_computed(&data.column("x").unwrap(), &data.column("strength").unwrap()).unwrap()
    }

    #[test]
    fn any_monotone_function_of_the_target_is_found_though_it_is_listed() {
        assert!(how_computed(true, |test| (100.0 * test.strength.ln()).round()).is_some());
        assert!(how_computed(true, |test| 1.0 / test.strength).is_some());
        assert!(how_computed(true, |test| (test.strength / 9.0).tanh()).is_some());
        assert!(how_computed(true, |test| -22.5 * test.strength + test.noise).is_some());
    }

    #[test]
    fn a_ratio_to_an_input_is_found_and_names_that() {
        let how = how_computed(true, |test| (10.0 * test.cement / test.strength).round()).unwrap();
        assert!(how.contains("`cement`"), "{how}");
    }

    #[test]
    fn a_load_on_two_sizes_of_cube_is_found() {
        let load = |test: Specimen| {
            let area = if test.noise > 0.0 { 10.0 } else { 22.5 };
            test.strength * area * (1.0 + 0.01 * test.noise)
        };
        assert!(how_computed(false, load).unwrap().contains("factors"));
    }

    #[test]
    fn a_strong_cause_and_a_constant_pass() {
        assert_eq!(how_computed(false, |test| 200.0 + 4.0 * test.strength + 30.0 * test.noise), None);
        assert_eq!(how_computed(false, |_| 28.0), None);
    }
}
