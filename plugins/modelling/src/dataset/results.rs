//! Finds the other results of the same tests, which are not known when a mix is designed.

use pozzolan_mixes::materials::{has_word, is_listed, mentions_material, words};
use pozzolan_mixes::vocabulary;
use pozzolan_sdk::Groups;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::pearson;

use super::leaks;
use super::pairs::{Pairs, group_means};

/// Words that tell one result of a test from another, besides numbers.
const VARIANT_WORDS: &str = "mean avg average median std stdev sd dev sem cov cv var min max d day days h \
    hr hours at cube cubes cyl cylinder prism mpa psi";

/// Names that only number their columns.
const GENERIC_STEMS: &str = "col column feature input variable attribute property param parameter factor";

/// The usual ages of testing in days, by which `f7` beside `f28` is told from `x7` beside `x8`.
const LATER_AGES: &str = "28 56 90 91 180 365";

/// A correlation with the target, within the recipes and between them, that a condition of the test does not reach.
const CLOSE: f64 = 0.7;
/// With fewer recipes, that may be chance.
const FEWEST_RECIPES: usize = 8;

/// Whether two names differ only in an age, a replicate's number or a word such as `mean`.
pub fn differs_only_in_number(name: &str, target: &str) -> bool {
    let stem = |name: &str| {
        let mut words = words(name);
        words.retain(|word| word.starts_with(char::is_alphabetic) && !is_listed(word, VARIANT_WORDS));
        words.concat()
    };
    let shared = stem(name);
    let has_an_age = has_word(name, LATER_AGES) || has_word(target, LATER_AGES);
    let is_generic = shared.is_empty() || is_listed(&shared, GENERIC_STEMS) || shared.chars().count() == 1;
    shared == stem(target)
        && (!is_generic || (has_an_age && ["", "f", "r", "s", "e"].contains(&shared.as_str())))
}

/// Whether a column's name says that it is another result of the tests that gave the targets.
pub fn is_named_as_result(column: &Column, targets: &[Column], is_mix: bool) -> bool {
    if vocabulary::is_material(column) || vocabulary::test_age(std::slice::from_ref(column)).is_some() {
        return false;
    }
    // The concrete's strength is known before a beam or a column of it is tested.
    let is_of_a_member = targets.iter().any(|target| {
        vocabulary::is_in(target, &["kN", "kN·m"]) || has_word(&target.name, "load capacity moment shear")
    });
    targets.iter().any(|target| differs_only_in_number(&column.name, &target.name))
        || (has_word(&column.name, "failure") && has_word(&column.name, "mode type"))
        || (is_mix && !is_of_a_member && vocabulary::is_mix_result(column))
}

/// Whether a column's values show that it is another result. `recipes` has the rows of each mix, if the table is of
/// mixes.
pub fn behaves_as_result(
    data: &Table,
    column: &Column,
    target: &Column,
    recipes: Option<&Groups>,
) -> Result<bool> {
    if leaks::is_cause(column) || !matches!(column.kind, ColumnKind::Number | ColumnKind::Text) {
        return Ok(false);
    }
    let pairs = Pairs::of(data, &column.name, &target.name)?;
    let is_number = column.kind == ColumnKind::Number;
    let has_same_unit = is_number && column.unit == target.unit;
    // Two columns with no unit may agree by chance in a few rows.
    let fewest = if column.shown_unit().is_some() { 6 } else { 12 };
    if has_same_unit
        && pairs.distinct >= fewest
        && pozzolan_sdk::statistics::r2(&pairs.target, &pairs.feature) > 0.8
    {
        // It is a replicate.
        return Ok(true);
    }
    let Some(recipes) = recipes else { return Ok(false) };
    let recipes = Groups::of(pairs.beside(&recipes.of_row));
    if recipes.firsts.len() < FEWEST_RECIPES {
        return Ok(false);
    }
    let [feature_means, target_means] =
        [&pairs.feature, &pairs.target].map(|values| group_means(values, &recipes));
    let between = pearson(&feature_means, &target_means);
    if has_same_unit && column.shown_unit().is_some() && !mentions_material(&column.name) && between >= CLOSE
    {
        return Ok(true);
    }
    let departures = |values: &[f64], means: &[f64]| -> Vec<f64> {
        values.iter().zip(means).map(|(value, mean)| value - mean).collect()
    };
    let within =
        pearson(&departures(&pairs.feature, &feature_means), &departures(&pairs.target, &target_means));
    let varying = recipes
        .rows()
        .into_iter()
        .filter(|rows| rows.iter().any(|&row| pairs.feature[row] != pairs.feature[rows[0]]));
    let follows_the_target = within.abs() >= CLOSE && between.abs() >= CLOSE && within * between > 0.0;
    // A class of few levels follows the target only roughly, but sorts it without fail.
    Ok(varying.count() >= FEWEST_RECIPES
        && (follows_the_target || (pairs.is_in_steps() && between.abs() >= CLOSE)))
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
