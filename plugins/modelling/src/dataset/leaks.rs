//! Finds the features that are computed from a target, by their values.

use pozzolan_mixes::materials::{has_word, words};
use pozzolan_mixes::vocabulary;
use pozzolan_sdk::Scale;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::{self as statistics, pearson};

use super::pairs::{Pairs, count_distinct, usual_spread};
use super::{products, results};

/// From so many different values on, a close relation between two columns is more than chance.
const MANY_VALUES: usize = 12;
/// With fewer than these, even an exact one is not.
const FEWEST_VALUES: usize = 5;

/// The columns that a search for leaks looks at.
pub struct Suspects<'a> {
    pub data: &'a Table,
    pub features: &'a [String],
    /// Whether the user has listed the features, and so has said that they are known before the test.
    pub are_listed: bool,
}

/// Whether a column is set by the experimenter or drives the test, so that the target follows from it however closely
/// the two agree.
pub fn is_cause(column: &Column) -> bool {
    let name = &column.name;
    let drives_the_test = has_word(name, "strain exx eyy curvature deflection displacement stage")
        && !has_word(name, "peak ultimate max failure yield");
    let is_age = vocabulary::test_age(std::slice::from_ref(column)).is_some();
    vocabulary::is_material(column) || is_age || drives_the_test
}

impl Suspects<'_> {
    /// How a feature is computed from a target, if it is.
    pub fn how_computed(&self, feature: &Column, target: &Column) -> Result<Option<String>> {
        let is_named_so = is_named_as_computed(feature, target);
        if feature.kind != ColumnKind::Number || (is_cause(feature) && !mentions(feature, target)) {
            return Ok(None);
        }
        let pairs = Pairs::of(self.data, &feature.name, &target.name)?;
        // With one feature, a close relation is what the user is looking for. Even steps are set, not measured.
        let may_be_a_sweep = self.is_alone(feature)? || has_even_steps(&pairs.feature);
        if pairs.distinct < FEWEST_VALUES || (may_be_a_sweep && !is_named_so) {
            return Ok(None);
        }
        let is_sibling = results::differs_only_in_number(&feature.name, &target.name);
        if is_sibling && self.are_listed && pairs.feature != pairs.target {
            return Ok(None);
        }
        if follows(&pairs, is_named_so, self.are_listed) {
            return Ok(Some("the two rise and fall together almost exactly".into()));
        }
        if (is_named_so || !self.are_listed) && pairs.distinct >= MANY_VALUES && has_few_ratios(&pairs) {
            return Ok(Some(
                "the target is that column times one of a few factors, as with a load and an area".into(),
            ));
        }
        let mut divisor = self.divisor(feature, target, &pairs, is_named_so)?;
        if divisor.is_none() && self.has_several_divisors(feature, target, &pairs)? {
            divisor = Some("several inputs".into());
        }
        Ok(divisor.map(|divisor| format!("it is the ratio or the product of the target and {divisor}")))
    }

    /// Whether a feature is the target times, or over, a product or a sum of other columns.
    fn has_several_divisors(&self, feature: &Column, target: &Column, pairs: &Pairs) -> Result<bool> {
        // Each column of such a relation follows from the others. The computed one is known by its name, or by standing
        // after the target with about as many different values.
        let layout = self.data.layout();
        let is_named_so =
            mentions(feature, target) || has_word(&feature.name, "per efficiency intensity normali*");
        let comes_later = layout.position(&feature.name) > layout.position(&target.name)
            && 2 * count_distinct(&pairs.feature) >= count_distinct(&pairs.target);
        let is_target_first = layout.position(&target.name) == Some(0);
        if pairs.distinct < MANY_VALUES || !(is_named_so || (comes_later && !is_target_first)) {
            return Ok(false);
        }
        let mut inputs = Vec::new();
        for column in &layout.columns {
            if column.kind == ColumnKind::Number && column != feature && column != target {
                inputs.push(pairs.beside(&self.data.numbers(&column.name)?));
            }
        }
        Ok(products::is_computed_with(pairs, &inputs))
    }

    /// Whether no other feature varies.
    fn is_alone(&self, feature: &Column) -> Result<bool> {
        for other in self.features.iter().filter(|other| **other != feature.name) {
            if !self.data.column(other)?.kind.is_numeric() || count_distinct(&self.data.numbers(other)?) > 1 {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The column by which the target was divided or multiplied to give a feature.
    fn divisor(
        &self,
        feature: &Column,
        target: &Column,
        pairs: &Pairs,
        is_named_so: bool,
    ) -> Result<Option<String>> {
        let levels = count_distinct(&pairs.feature);
        let mut binder = vec![0.0; pairs.rows.len()];
        for (column, _) in self.data.columns() {
            if column.kind != ColumnKind::Number || [&feature.name, &target.name].contains(&&column.name) {
                continue;
            }
            let values = pairs.beside(&self.data.numbers(&column.name)?);
            if vocabulary::is_binder(&column) {
                binder.iter_mut().zip(&values).for_each(|(sum, amount)| *sum += amount);
            }
            // Each of three such columns follows from the other two. The one with fewer values was there first.
            let came_first =
                is_cause(&column) || (!self.are_listed && 5 * count_distinct(&values) <= 4 * levels);
            if (came_first || is_named_so) && is_ratio(pairs, &values) {
                return Ok(Some(format!("`{}`", column.name)));
            }
        }
        Ok(is_ratio(pairs, &binder).then(|| "the total binder".into()))
    }
}

fn mentions(feature: &Column, target: &Column) -> bool {
    let feature_words = words(&feature.name);
    words(&target.name).iter().all(|word| feature_words.contains(word))
}

/// Whether a feature's name or unit says that it is a function of the target, or the load from which a strength comes.
fn is_named_as_computed(feature: &Column, target: &Column) -> bool {
    let is_load = vocabulary::is_in(feature, &["kN"]) || has_word(&feature.name, "load force pmax");
    vocabulary::names_a_function(&feature.name) || (is_load && vocabulary::is_strength(target))
}

fn has_even_steps(values: &[f64]) -> bool {
    let mut levels = statistics::sorted(values.iter().copied());
    levels.dedup();
    let steps: Vec<f64> = levels.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let [least, greatest] = statistics::ends(steps);
    greatest - least <= 1e-6 * greatest
}

/// Whether a feature is a rising or falling function of the target, but for rounding.
fn follows(pairs: &Pairs, is_named_so: bool, is_listed: bool) -> bool {
    let by_rank = pearson(&statistics::ranks(&pairs.feature), &statistics::ranks(&pairs.target)).abs();
    let by_formula = best_correlation(pairs);
    // The bounds are highest where nothing but the values speaks against a feature, and where those are few.
    match (pairs.distinct >= MANY_VALUES, is_named_so, is_listed) {
        (false, true, _) => by_formula >= 0.995,
        (false, false, _) => by_formula >= 0.99995,
        (true, true, _) => by_rank >= 0.98,
        (true, false, false) => by_rank >= 0.995 || pearson(&pairs.feature, &pairs.target).abs() >= 0.985,
        (true, false, true) => by_rank >= 0.999 || pairs.is_in_steps(),
    }
}

/// The closest correlation of a feature with the target or its logarithm, or of their logarithms, which covers any power.
fn best_correlation(pairs: &Pairs) -> f64 {
    let logarithms = |values: &[f64]| -> Vec<f64> { values.iter().map(|value| value.abs().ln()).collect() };
    let log_feature = logarithms(&pairs.feature);
    let log_target = logarithms(&pairs.target);
    let correlations = [
        pearson(&pairs.feature, &pairs.target),
        pearson(&pairs.feature, &log_target),
        pearson(&log_feature, &pairs.target),
        pearson(&log_feature, &log_target),
    ];
    correlations.into_iter().map(f64::abs).fold(0.0, f64::max)
}

/// Whether a feature is in proportion to the target over `other`, to its inverse, or to their product.
fn is_ratio(pairs: &Pairs, other: &[f64]) -> bool {
    // A ratio that was rounded to two digits is off by up to this share.
    const ROUNDING: f64 = 0.05;
    let mut logarithms = [Vec::new(), Vec::new(), Vec::new()];
    for ((feature, target), other) in pairs.feature.iter().zip(&pairs.target).zip(other) {
        if feature.min(*target) > 0.0 && *other > 0.0 {
            for (column, value) in logarithms.iter_mut().zip([feature, target, other]) {
                column.push(value.ln());
            }
        }
    }
    let [feature, target, other] = &logarithms;
    let distinct = count_distinct(feature).min(count_distinct(target));
    if distinct < FEWEST_VALUES || 2 * feature.len() < pairs.rows.len() {
        return false;
    }
    // What the ratio leaves unexplained must be a small part of what either of its terms contributes.
    let share = if distinct >= MANY_VALUES { 0.2 } else { 0.05 };
    let allowed = ROUNDING.min(share * Scale::of(target).deviation.min(Scale::of(other).deviation));
    [(1.0, -1.0), (-1.0, 1.0), (1.0, 1.0)].into_iter().any(|(target_power, other_power)| {
        let unexplained: Vec<f64> = (0..feature.len())
            .map(|row| feature[row] - target_power * target[row] - other_power * other[row])
            .collect();
        let spread = if distinct >= MANY_VALUES {
            usual_spread(&unexplained)
        } else {
            Scale::of(&unexplained).deviation
        };
        spread < allowed
    })
}

/// Whether nine rows in ten have one of three ratios of the target to the feature, while both vary far more.
fn has_few_ratios(pairs: &Pairs) -> bool {
    let ratios = pairs.feature.iter().zip(&pairs.target).map(|(feature, target)| target / feature);
    share_in_three_bands(ratios.collect()) >= 0.9 && share_in_three_bands(pairs.target.clone()) < 0.6
}

/// The greatest share of the values that three bands, each 4 % wide, can hold.
fn share_in_three_bands(values: Vec<f64>) -> f64 {
    const WIDTH: f64 = 0.04;
    let mut logarithms = statistics::sorted(values.iter().map(|value| value.abs().ln()));
    let mut covered = 0;
    for _ in 0..3 {
        let band = |start: usize| {
            start..start + logarithms[start..].partition_point(|other| *other <= logarithms[start] + WIDTH)
        };
        let fullest = (0..logarithms.len()).map(band).max_by_key(ExactSizeIterator::len).unwrap_or(0..0);
        covered += logarithms.drain(fullest).count();
    }
    covered as f64 / values.len() as f64
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;

    /// What is said of a column `x` of sixty tests, which is given each one's strength, cement and some noise.
    fn verdict(are_listed: bool, value: fn(f64, f64, f64) -> f64) -> Option<String> {
        let mut random = random::seeded(5);
        let (mut cement, mut strength, mut x) = (Vec::new(), Vec::new(), Vec::new());
        for row in 0..60 {
            cement.push(random.random_range(250.0..500.0));
            strength.push(cement[row] / 10.0 + random.random_range(-15.0..15.0));
            x.push(value(strength[row], cement[row], random.random_range(-1.0..1.0)));
        }
        let data = Table::new(60).with("cement", cement).with("strength", strength).with("x", x);
        let suspects = Suspects { data: &data, features: &["cement".into(), "x".into()], are_listed };
        suspects.how_computed(&data.column("x").unwrap(), &data.column("strength").unwrap()).unwrap()
    }

    #[test]
    fn any_monotone_function_of_the_target_is_found_though_it_is_listed() {
        assert!(verdict(true, |strength, _, _| (100.0 * strength.ln()).round()).is_some());
        assert!(verdict(true, |strength, _, _| 1.0 / strength).is_some());
        assert!(verdict(true, |strength, _, _| (strength / 9.0).tanh()).is_some());
        assert!(verdict(true, |strength, _, noise| -22.5 * strength + noise).is_some());
    }

    #[test]
    fn a_ratio_to_an_input_is_found_and_names_that() {
        assert!(
            verdict(true, |strength, cement, _| (10.0 * cement / strength).round())
                .unwrap()
                .contains("`cement`")
        );
    }

    #[test]
    fn a_load_on_two_sizes_of_cube_is_found() {
        let load = |strength: f64, _, noise: f64| {
            strength * if noise > 0.0 { 10.0 } else { 22.5 } * (1.0 + 0.01 * noise)
        };
        assert!(verdict(false, load).unwrap().contains("factors"));
    }

    #[test]
    fn a_strong_cause_and_a_constant_pass() {
        assert_eq!(verdict(false, |strength, _, noise| 200.0 + 4.0 * strength + 30.0 * noise), None);
        assert_eq!(verdict(false, |_, _, _| 28.0), None);
    }
}
