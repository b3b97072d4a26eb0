//! A specification asks whether a test passes, not by how much. This file has the settings `threshold` and
//! `passes` of `model.validate` and `model.score`, and scores how well predictions tell the tests that pass.

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;
use pozzolan_sdk::statistics::Passing;

use super::units::TargetUnits;

/// A score of how well predictions tell the tests that pass.
pub struct PassingScore {
    pub name: &'static str,
    pub of: fn(&Passing) -> f64,
    /// This gives the best score of an answer that is always the same, given the share of the tests that
    /// pass.
    pub baseline: fn(f64) -> f64,
}

const ACCURACY: PassingScore =
    PassingScore { name: "accuracy", of: Passing::accuracy, baseline: |share| f64::max(share, 1.0 - share) };
const F1: PassingScore =
    PassingScore { name: "f1", of: |scores| scores.f1, baseline: |share| 2.0 * share / (1.0 + share) };
pub const PASSING_SCORES: [PassingScore; 6] = [
    ACCURACY,
    PassingScore { name: "balanced_accuracy", of: Passing::balanced_accuracy, baseline: |_| 0.5 },
    PassingScore { name: "precision", of: |scores| scores.precision, baseline: |share| share },
    PassingScore { name: "recall", of: |scores| scores.recall, baseline: |_| 1.0 },
    F1,
    PassingScore { name: "roc_auc", of: |scores| scores.roc_auc, baseline: |_| 0.5 },
];

// A doc comment on these three types would become part of both operators' reference pages.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Thresholds {
    /// The value at which a test passes, such as `40 MPa`, or one for each target by its name. It adds
    /// `accuracy`, `balanced_accuracy`, `precision`, `recall`, `f1` and `roc_auc`, each beside its baseline.
    threshold: Option<ByTarget<Quantity>>,
    /// The side of the threshold on which a test passes, or one for each target. The default is `at_least`.
    passes: Option<ByTarget<PassingSide>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum ByTarget<T> {
    One(T),
    Each(IndexMap<String, T>),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum PassingSide {
    /// As a strength does.
    AtLeast,
    /// As a crack width does.
    AtMost,
}

impl<T> ByTarget<T> {
    fn of(&self, target: &Column) -> Option<&T> {
        match self {
            Self::One(value) => Some(value),
            Self::Each(each) => Some(&each[names::position(&target.name, each.keys().map(String::as_str))?]),
        }
    }

    /// Notes a problem for each name in the setting that is not a target's.
    fn check_names(&self, setting: &str, targets: &[Column], plan: &mut Plan) {
        let Self::Each(each) = self else { return };
        let known = targets.iter().map(|target| target.name.as_str());
        for name in each.keys() {
            if names::position(name, known.clone()).is_none() {
                let error = Error::new(format!("`{name}` is not a target")).suggest(name, known.clone());
                plan.problem(at!(setting, name).key(), error);
            }
        }
    }
}

impl Thresholds {
    pub fn are_given(&self) -> bool {
        self.threshold.is_some()
    }

    /// Notes a problem for each threshold that does not suit its target, or has none.
    pub fn check(&self, targets: &[Column], plan: &mut Plan) {
        if let Some(thresholds) = &self.threshold {
            if let ByTarget::One(value) = thresholds
                && value.unit.is_none()
                && matches!(TargetUnits::of(targets), TargetUnits::Mixed)
            {
                let entry = |target: &Column| format!("{}: {value}", names::in_yaml(&target.name));
                let entries: Vec<String> = targets.iter().map(entry).collect();
                let help = format!("give each its own, as in `threshold: {{ {} }}`", entries.join(", "));
                plan.problem(at!("threshold"), Error::new("the targets have different units").help(help));
            }
            for target in targets {
                if let Some(threshold) = thresholds.of(target) {
                    plan.check(at!("threshold"), threshold.in_unit_of(target));
                }
            }
            thresholds.check_names("threshold", targets, plan);
        }
        if let Some(sides) = &self.passes {
            sides.check_names("passes", targets, plan);
        }
    }

    pub fn refuse_for_classes(&self, plan: &mut Plan) {
        if self.are_given() {
            plan.problem(
                at!("threshold"),
                Error::new("the target is a class, and `threshold` is for numbers"),
            );
        }
    }

    /// Warns if an answer that is always the same would score as well as the predictions.
    pub fn warn_if_useless(&self, target: &Column, measured: &[f64], predicted: &[f64], host: Host) {
        let Some(passing) = self.passing(target, measured, predicted) else { return };
        let mut scores = vec![ACCURACY, F1];
        scores.retain(|score| (score.of)(&passing) <= (score.baseline)(passing.share_passed()));
        if !scores.is_empty() {
            host.warn(format!(
                "whether `{}` passes is told no better than by always giving the same answer, going by {}",
                target.name,
                names::list(scores.iter().map(|score| score.name))
            ));
        }
    }

    /// Returns the threshold of a target in its unit, if it has one.
    pub fn of(&self, target: &Column) -> Option<f64> {
        self.threshold.as_ref()?.of(target)?.in_unit_of(target).ok()
    }

    /// Scores how well the predictions tell the tests that pass, if the target has a threshold.
    pub fn passing(&self, target: &Column, measured: &[f64], predicted: &[f64]) -> Option<Passing> {
        let side = self.passes.as_ref().and_then(|sides| sides.of(target));
        // With all signs turned round, a test that must stay below its threshold has to reach it instead.
        let sign = if side == Some(&PassingSide::AtMost) { -1.0 } else { 1.0 };
        let threshold = sign * self.of(target)?;
        let cases =
            measured.iter().zip(predicted).map(|(value, guess)| (sign * value >= threshold, sign * guess));
        Some(Passing::of(cases.collect(), threshold))
    }
}
