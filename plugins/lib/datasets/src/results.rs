//! This file tells the causes of a target from the other results of the same tests.
//!
//! The slump or the strength at 7 days predicts the strength at 28 days well, but neither is known when a mix
//! is designed. Such a column is known by its name, or by following the target in a way that no cause does.
//!
//! The limits here were chosen by trial. Lower ones leave more columns out of the features.

use pozzolan_mixes::materials::{has_word, is_listed, mentions_material, words};
use pozzolan_mixes::vocabulary;
use pozzolan_sdk::Groups;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::{pearson, r2};

use super::pairs::{Pairs, group_means};

/// Besides numbers, these words tell one result of a test from another.
const VARIANT_WORDS: &str = "mean avg average median std stdev sd dev sem cov cv var min max d day days h \
    hr hours at cube cubes cyl cylinder prism mpa psi";

/// Names that start with one of these only number their columns.
const GENERIC_STEMS: &str = "col column feature input variable attribute property param parameter factor";

/// These are the usual ages of testing in days, by which `f7` beside `f28` is told from `x7` beside `x8`.
const LATER_AGES: &str = "28 56 90 91 180 365";
/// A result at an age is headed by one of these symbols and the age, or by the age alone.
const RESULT_SYMBOLS: [&str; 5] = ["", "f", "r", "s", "e"];

/// A condition of the test does not have this correlation with the target both within the mixes and between
/// them.
const CLOSE_CORRELATION: f64 = 0.7;
/// With fewer mixes, such a correlation may be chance.
const FEWEST_MIXES: usize = 8;
/// A column that predicts the target with more than this R² as it stands is a replicate.
const R2_OF_REPLICATE: f64 = 0.8;
/// That takes so many different values. It takes more with no unit, since bare numbers may agree by chance.
const FEWEST_VALUES_WITH_UNIT: usize = 6;
const FEWEST_VALUES_WITHOUT_UNIT: usize = 12;

/// Says whether a column is set by the experimenter or drives the test. The target then follows from it,
/// however closely the two agree.
pub fn is_cause(column: &Column) -> bool {
    let name = &column.name;
    let drives_the_test = has_word(name, "strain exx eyy curvature deflection displacement stage")
        && !has_word(name, "peak ultimate max failure yield");
    vocabulary::is_material(column) || is_test_age(column) || drives_the_test
}

fn is_test_age(column: &Column) -> bool {
    vocabulary::test_age(std::slice::from_ref(column)).is_some()
}

/// Says whether two names differ only in an age, a replicate's number or a word such as `mean`.
pub fn differs_only_in_number(name: &str, target: &str) -> bool {
    let shared = stem(name);
    if shared != stem(target) {
        return false;
    }
    let is_generic = shared.chars().count() <= 1 || is_listed(&shared, GENERIC_STEMS);
    let has_an_age = has_word(name, LATER_AGES) || has_word(target, LATER_AGES);
    !is_generic || (has_an_age && RESULT_SYMBOLS.contains(&shared.as_str()))
}

/// Returns a name without its numbers, and without the words that tell results apart.
fn stem(name: &str) -> String {
    let mut words = words(name);
    words.retain(|word| word.starts_with(char::is_alphabetic) && !is_listed(word, VARIANT_WORDS));
    words.concat()
}

/// Says whether a column's name shows it to be another result of the tests that gave the targets.
pub fn is_named_as_result(column: &Column, targets: &[Column], is_of_mixes: bool) -> bool {
    if vocabulary::is_material(column) || is_test_age(column) {
        return false;
    }
    let name = &column.name;
    let is_failure_mode = has_word(name, "failure") && has_word(name, "mode type");
    // The concrete's strength is known before a beam or a column of it is tested.
    let tests_members = targets.iter().any(is_of_a_member);
    targets.iter().any(|target| differs_only_in_number(name, &target.name))
        || is_failure_mode
        || (is_of_mixes && !tests_members && vocabulary::is_mix_result(column))
}

/// Says whether a target is measured on a structural member, and not on its concrete.
fn is_of_a_member(target: &Column) -> bool {
    vocabulary::is_in(target, &["kN", "kN·m"]) || has_word(&target.name, "load capacity moment shear")
}

/// Says whether a column's values show it to be another result. `mixes` has the rows of each mix, if the
/// table is one of mixes.
pub fn behaves_as_result(
    data: &Table,
    column: &Column,
    target: &Column,
    mixes: Option<&Groups>,
) -> Result<bool> {
    if is_cause(column) || !matches!(column.kind, ColumnKind::Number | ColumnKind::Text) {
        return Ok(false);
    }
    let pairs = Pairs::of(data, &column.name, &target.name)?;
    let has_unit = column.shown_unit().is_some();
    let has_unit_of_target = column.kind == ColumnKind::Number && column.unit == target.unit;
    let fewest_values = if has_unit { FEWEST_VALUES_WITH_UNIT } else { FEWEST_VALUES_WITHOUT_UNIT };
    let is_replicate = has_unit_of_target
        && pairs.distinct >= fewest_values
        && r2(&pairs.target, &pairs.feature) > R2_OF_REPLICATE;
    if is_replicate {
        return Ok(true);
    }

    let Some(mixes) = mixes else { return Ok(false) };
    let mixes = Groups::of(pairs.in_same_rows(&mixes.of_row));
    if mixes.firsts.len() < FEWEST_MIXES {
        return Ok(false);
    }
    let Correlations { between, within } = Correlations::of(&pairs, &mixes);
    let is_like_quantity = has_unit_of_target && has_unit && !mentions_material(&column.name);
    if is_like_quantity && between >= CLOSE_CORRELATION {
        return Ok(true);
    }
    if between.abs() >= CLOSE_CORRELATION && count_varying(&pairs.feature, &mixes) >= FEWEST_MIXES {
        let follows_within = within.abs() >= CLOSE_CORRELATION && within * between > 0.0;
        // A class of few levels follows the target only roughly, but sorts it without fail.
        return Ok(follows_within || pairs.is_in_steps());
    }
    Ok(false)
}

/// The correlations of a feature with a target.
struct Correlations {
    /// That of the mixes' means.
    between: f64,
    /// That of each test's departure from the mean of its mix.
    within: f64,
}

impl Correlations {
    fn of(pairs: &Pairs, mixes: &Groups) -> Self {
        let feature_means = group_means(&pairs.feature, mixes);
        let target_means = group_means(&pairs.target, mixes);
        let feature_departures = differences(&pairs.feature, &feature_means);
        let target_departures = differences(&pairs.target, &target_means);
        Self {
            between: pearson(&feature_means, &target_means),
            within: pearson(&feature_departures, &target_departures),
        }
    }
}

fn differences(values: &[f64], means: &[f64]) -> Vec<f64> {
    values.iter().zip(means).map(|(value, mean)| value - mean).collect()
}

/// Counts the mixes among whose tests the values differ.
fn count_varying(values: &[f64], mixes: &Groups) -> usize {
    let varies = |rows: &&Vec<usize>| rows.iter().any(|&row| values[row] != values[rows[0]]);
    mixes.rows().iter().filter(varies).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_ages_and_replicates_are_known_by_their_names_and_numbered_columns_are_not() {
        for (name, target) in [
            ("fc_7d_mpa", "fc_28d_mpa"),
            ("Strength1", "Strength (Mean)"),
            ("Strength (Std)", "Strength (Mean)"),
            ("f7", "f28"),
            ("7 days", "28 days"),
        ] {
            assert!(differs_only_in_number(name, target), "{name}");
        }
        for (name, target) in [("x7", "x28"), ("Column 1", "Column 9"), ("f_y", "f_c"), ("d", "h")] {
            assert!(!differs_only_in_number(name, target), "{name}");
        }
    }
}
