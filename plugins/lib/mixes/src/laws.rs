//! A mix's strength obeys two laws, other things being equal: it does not fall with age, and it does not rise
//! with water.
//!
//! A learner sees features, which may be derived from those inputs, as `ln(age)` and `water / cement` are.
//! This file finds out which way each feature moves with them, by trying it on the tested rows, and tells
//! the learner in annotations on its features.

use std::collections::BTreeMap;

use pozzolan_sdk::annotations::{Trend, Trends};
use pozzolan_sdk::formula::Derivation;
use pozzolan_sdk::{Annotation, Column, ColumnKind, Result, Table, Unit};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::materials::{Part, has_word};
use crate::vocabulary;

/// A strength is stated at this age in days, unless another is named.
pub const STANDARD_AGE: f64 = 28.0;

/// These are given in MPa or called a strength, and yet need not grow as concrete hardens.
const NO_STRENGTHS: &str = "modulus stiffness green fresh retention index deviation sd std cov";
/// Under these, concrete may well weaken as time goes on.
const HARMFUL_TIMES: &str = "expos* immers* fire heat* soak* attack cycle* freez* duration corro*";

/// A feature of the age is tabulated at ages that double every so many steps, from a 16th of a day to 22
/// years.
const STEPS_PER_DOUBLING: i32 = 8;
const DOUBLINGS: std::ops::Range<i32> = -4..13;

// The doc comments of the variants become part of the reference page of `model.dataset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Law {
    /// Strength does not fall with age.
    Age,
    /// Strength does not rise with water.
    Water,
}

impl Law {
    pub const ALL: [Self; 2] = [Self::Age, Self::Water];

    /// Returns its name in a pipeline.
    pub fn name(self) -> &'static str {
        match self {
            Self::Age => "age",
            Self::Water => "water",
        }
    }

    pub fn trend(self) -> Trend {
        match self {
            Self::Age => Trend::Rising,
            Self::Water => Trend::Falling,
        }
    }

    /// Returns the inputs of which it speaks. A table may give the water both as an amount and as a ratio.
    pub fn inputs(self, inputs: &[Column]) -> Vec<&Column> {
        match self {
            Self::Age => vocabulary::test_age(inputs)
                .into_iter()
                .filter(|age| !has_word(&age.name, HARMFUL_TIMES))
                .collect(),
            Self::Water => inputs.iter().filter(|input| Part::WATERS.contains(&Part::of(input))).collect(),
        }
    }

    /// Returns the rows with twice the age, or with a twentieth more water, which is about 10 litres.
    pub fn step_forward(self, rows: &Table, input: &Column) -> Result<Table> {
        let factor = match self {
            Self::Age => 2.0,
            Self::Water => 1.05,
        };
        let values: Vec<f64> = rows.numbers(&input.name)?.iter().map(|value| factor * value).collect();
        Ok(rows.clone().with(input, values))
    }
}

/// Says whether a target is the strength of the mix that the inputs describe.
pub fn is_mix_strength(target: &Column, inputs: &[Column]) -> bool {
    vocabulary::is_strength(target)
        && !has_word(&target.name, NO_STRENGTHS)
        && vocabulary::is_of_mixes(inputs, std::slice::from_ref(target))
}

/// On the features of a learner: the laws that hold, and how the features stand to the age and the water.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Laws {
    /// These are the targets that are a mix's strength.
    pub strengths: Vec<String>,
    /// The user has said that these do not hold.
    pub lifted: Vec<Law>,
    pub dependents: Vec<Dependent>,
    pub age: Option<AgeFeature>,
}

impl Annotation for Laws {
    const KEY: &str = "mixes:laws";
}

/// A feature that changes with the input of a law.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dependent {
    pub feature: String,
    pub law: Law,
    /// This is the trend that the law asks of the strength. A feature that goes both ways has none.
    pub trend: Option<Trend>,
}

/// A feature from which the age can be told.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AgeFeature {
    pub feature: String,
    pub scale: AgeScale,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AgeScale {
    /// The feature is the age itself, and its unit has this many days.
    Days(f64),
    /// Each pair has a value of the feature, and the logarithm of the days at that value. The values rise.
    Tabulated(Vec<[f64; 2]>),
}

impl AgeScale {
    /// An age with no unit is taken to be in days.
    pub fn of(age: &Column) -> Self {
        let conversion = age.shown_unit().and_then(|unit| unit.to(&Unit::named("d")).ok().flatten());
        Self::Days(conversion.map_or(1.0, |conversion| conversion.apply(1.0)))
    }

    pub fn days(&self, value: f64) -> f64 {
        let pairs = match self {
            Self::Days(days) => return days * value,
            Self::Tabulated(pairs) if pairs.len() < 2 => return f64::NAN,
            Self::Tabulated(pairs) => pairs,
        };
        let above = pairs.partition_point(|[tabulated, _]| *tabulated < value).clamp(1, pairs.len() - 1);
        let [low_value, low_age] = pairs[above - 1];
        let [high_value, high_age] = pairs[above];
        (low_age + (high_age - low_age) * (value - low_value) / (high_value - low_value)).exp()
    }
}

impl Laws {
    /// `inputs` has the tested rows, from which the `derivation` leads to the `features`.
    pub fn find(
        inputs: &Table,
        derivation: &Derivation,
        features: &[String],
        targets: &[Column],
        lifted: &[Law],
    ) -> Result<Self> {
        let columns = inputs.layout().columns;
        let strengths = targets.iter().filter(|target| is_mix_strength(target, &columns));
        let mut laws = Self {
            strengths: strengths.map(|target| target.name.clone()).collect(),
            lifted: lifted.to_vec(),
            ..Self::default()
        };
        let before = derivation.apply(inputs)?.select(features)?;
        for law in Law::ALL {
            for input in law.inputs(&columns) {
                let after = derivation.apply(&law.step_forward(inputs, input)?)?;
                laws.dependents.extend(dependents(law, &before, &after)?);
            }
        }
        if let Some(age) = Law::Age.inputs(&columns).first() {
            laws.age = age_feature(age, derivation, features)?;
        }
        Ok(laws)
    }

    /// Returns the laws that a table of features is annotated with. Without any, the features are the inputs.
    pub fn of(features: &Table) -> Result<Self> {
        let layout = features.layout();
        if let Some(laws) = layout.read_annotation()? {
            return Ok(laws);
        }
        let names: Vec<String> = layout.names().map(String::from).collect();
        Self::find(features, &Derivation::bind(&Default::default(), &layout)?, &names, &[], &[])
    }

    /// Returns the trend of a strength in a feature. It has none if the laws ask for opposite ones.
    fn trend_in(&self, feature: &str) -> Option<Trend> {
        let mut asking = self
            .dependents
            .iter()
            .filter(|dependent| dependent.feature == feature && !self.lifted.contains(&dependent.law));
        let first = asking.next()?.trend;
        if asking.all(|other| other.trend == first) { first } else { None }
    }

    /// Attaches these laws to a table of features, and for any learner the trends that follow from them.
    pub fn annotate(&self, features: Table) -> Table {
        let mut by_feature = BTreeMap::new();
        for Dependent { feature, .. } in &self.dependents {
            if let Some(trend) = self.trend_in(feature) {
                by_feature.insert(feature.clone(), trend);
            }
        }
        let by_target = self.strengths.iter().map(|strength| (strength.clone(), by_feature.clone()));
        features.with_annotation(self).with_annotation(&Trends(by_target.collect()))
    }
}

/// Returns the features that differ after a step forward in the input of a law.
fn dependents(law: Law, before: &Table, after: &Table) -> Result<Vec<Dependent>> {
    let mut found = Vec::new();
    for (feature, _) in before.columns().filter(|(feature, _)| feature.kind.is_numeric()) {
        let mut goes_with_strength = false;
        let mut goes_against_strength = false;
        for (old, new) in before.numbers(&feature.name)?.into_iter().zip(after.numbers(&feature.name)?) {
            goes_with_strength |= law.trend().sign() * (new - old) > 0.0;
            goes_against_strength |= law.trend().sign() * (new - old) < 0.0;
        }
        let trend = match (goes_with_strength, goes_against_strength) {
            (false, false) => continue,
            (true, false) => Some(Trend::Rising),
            (false, true) => Some(Trend::Falling),
            (true, true) => None,
        };
        found.push(Dependent { feature: feature.name, law, trend });
    }
    Ok(found)
}

/// Returns the age if it is a feature, or else the first feature that follows from the age alone and tells
/// it.
fn age_feature(age: &Column, derivation: &Derivation, features: &[String]) -> Result<Option<AgeFeature>> {
    let scale = AgeScale::of(age);
    if features.contains(&age.name) {
        return Ok(Some(AgeFeature { feature: age.name.clone(), scale }));
    }
    let steps = DOUBLINGS.start * STEPS_PER_DOUBLING..DOUBLINGS.end * STEPS_PER_DOUBLING;
    let days: Vec<f64> = steps.map(|step| (f64::from(step) / f64::from(STEPS_PER_DOUBLING)).exp2()).collect();
    let ages: Vec<f64> = days.iter().map(|days| days / scale.days(1.0)).collect();
    let ages = Table::new(ages.len()).with(age, ages);
    for feature in features {
        let (formulas, sources) = derivation.needed_for(&[feature]);
        if sources != [age.name.as_str()] {
            continue;
        }
        let derived = formulas.apply(&ages)?;
        if derived.column(feature)?.kind != ColumnKind::Number {
            continue;
        }
        let values = derived.numbers(feature)?;
        let mut pairs: Vec<[f64; 2]> =
            values.iter().zip(&days).map(|(value, days)| [*value, days.ln()]).collect();
        pairs.retain(|[value, _]| value.is_finite());
        // A curve of hardening may level off, and the first age at that level stands for all.
        pairs.dedup_by_key(|[value, _]| *value);
        if !pairs.is_sorted_by_key(|[value, _]| *value) {
            pairs.reverse();
        }
        if pairs.len() > 1 && pairs.is_sorted_by_key(|[value, _]| *value) {
            return Ok(Some(AgeFeature { feature: feature.clone(), scale: AgeScale::Tabulated(pairs) }));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::prelude::IndexMap;

    use super::*;

    fn laws_of(target: &str, lifted: &[Law]) -> (Laws, Trends) {
        let inputs = Table::new(2)
            .with("cement", vec![300.0, 450.0])
            .with("water", vec![190.0, 150.0])
            .with(Column::number("age", Unit::parse("h")), vec![24.0, 672.0]);
        let formulas =
            [("richness", "cement / water"), ("off_centre", "(water - 170) ^ 2"), ("youth", "1 / sqrt(age)")];
        let formulas: IndexMap<_, _> = formulas.map(|(name, text)| (name.to_string(), text.into())).into();
        let derivation = Derivation::bind(&formulas, &inputs.layout()).unwrap();
        let features = ["cement", "water", "richness", "off_centre", "youth"].map(String::from);
        let laws =
            Laws::find(&inputs, &derivation, &features, &[Column::number(target, None)], lifted).unwrap();
        let trends = laws.annotate(inputs).layout().read_annotation().unwrap().unwrap();
        (laws, trends)
    }

    #[test]
    fn the_directions_pass_through_derived_features() {
        let (_, trends) = laws_of("strength", &[]);
        let found =
            ["cement", "water", "richness", "off_centre", "youth"].map(|name| trends.of("strength", name));
        assert_eq!(found, [None, Some(Trend::Falling), Some(Trend::Rising), None, Some(Trend::Falling)]);
    }

    #[test]
    fn a_slump_and_a_lifted_law_have_no_trend() {
        assert_eq!(laws_of("slump", &[]).1.of("slump", "water"), None);
        let (_, trends) = laws_of("strength", &[Law::Water]);
        assert_eq!(trends.of("strength", "richness"), None);
        assert_eq!(trends.of("strength", "youth"), Some(Trend::Falling));
    }

    #[test]
    fn the_age_in_days_is_told_from_a_function_of_it() {
        let age = laws_of("strength", &[]).0.age.unwrap();
        assert_eq!(age.feature, "youth");
        assert!((age.scale.days(672_f64.sqrt().recip()) - 28.0).abs() < 0.05);
    }
}
