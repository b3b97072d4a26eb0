//! This file calibrates prediction intervals, so that they hold a given share of the tests of unseen groups.
//!
//! The method is cross-conformal (Vovk, 2015): each held-out row gets a score for how far it lies from its
//! prediction, and the interval reaches as far as that share of the scores. There are two shapes of interval.
//! Most learners give only a number, and get a [`Band`] round it. One that gives intervals keeps their shape,
//! and gets a [`Margin`] on them, which is conformalized quantile regression (Romano, Patterson and Candès,
//! 2019).
//!
//! That takes nine groups for 90 %. From six on, the scores are taken to be normal instead, and the band
//! reaches as far as Student's t gives for so few.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::{Line, mean, root_mean_square};
use statrs::distribution::{ContinuousCDF, StudentsT};

/// With fewer groups than this, the size of their errors is mostly chance.
const FEWEST_GROUPS: usize = 6;
/// A paper or a lab has many mixes, so a few of them are enough for an interval. They count as this many
/// groups, which widens an interval of 90 % to one of 95 %.
const GROUPS_FOR_FEW_SOURCES: usize = 19;
/// With so many groups, a band follows half of the slope that its errors have. The number was chosen by
/// trial. A smaller one lets chance tilt the bands of small tables, and a larger one keeps them of even width
/// for longer.
const GROUPS_FOR_HALF_SLOPE: f64 = 20.0;
/// A band is nowhere narrower than this share of its mean width. The share was chosen by trial. With a
/// smaller one, a few errors at the narrow end widen the whole band, and with a larger one it follows its
/// errors less.
const LEAST_SHARE_OF_WIDTH: f64 = 0.3;
/// A quotient that is a whole number but for rounding must not be rounded up to the next.
const ROUNDING: f64 = 1e-9;

/// Both ends are NaN where there is no interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub lower: f64,
    pub upper: f64,
}

impl Interval {
    pub const NONE: Self = Self { lower: f64::NAN, upper: f64::NAN };

    pub fn is_known(&self) -> bool {
        self.lower.is_finite() && self.upper.is_finite()
    }

    pub fn contains(&self, value: f64) -> bool {
        self.lower <= value && value <= self.upper
    }
}

/// Returns the share of the measured values that lie within their intervals, of those that have one.
pub fn share_covered(measured: &[f64], intervals: &[Interval]) -> f64 {
    let known = measured.iter().zip(intervals).filter(|(_, interval)| !interval.lower.is_nan());
    mean(known.map(|(measured, interval)| f64::from(interval.contains(*measured))))
}

/// Returns the columns of the lower and the upper end of a predicted column, if the layout has both.
fn end_columns<'a>(layout: &'a Layout, predicted: &str) -> Option<[&'a Column; 2]> {
    let lower = layout.with_role(&ColumnRole::Lower { of: predicted.into() })?;
    let upper = layout.with_role(&ColumnRole::Upper { of: predicted.into() })?;
    Some([lower, upper])
}

/// Says whether a model gives intervals for one of its outputs.
pub fn has_intervals(model: &Signature, output: &Column) -> bool {
    end_columns(&Layout::new(model.extras.clone()), &output.name).is_some()
}

/// Reads the intervals of the column `predicted` from a model's assessment, in the unit of that column.
pub fn read_intervals(assessed: &Table, predicted: &Column, host: Host) -> Result<Option<Vec<Interval>>> {
    let layout = assessed.layout();
    let Some([lower, upper]) = end_columns(&layout, &predicted.name) else { return Ok(None) };
    let converted =
        |end: &Column| assessed.conform(&[predicted.renamed(&end.name)], host)?.numbers(&end.name);
    let ends = converted(lower)?.into_iter().zip(converted(upper)?);
    Ok(Some(ends.map(|(lower, upper)| Interval { lower, upper }).collect()))
}

/// Returns, for each output of a learner's model, the intervals that the model itself gives for these rows.
pub fn learners_intervals(model: &Model, features: &Table, host: Host) -> Result<Vec<Option<Vec<Interval>>>> {
    let outputs = &model.signature.outputs;
    if !outputs.iter().any(|output| has_intervals(&model.signature, output)) {
        return Ok(vec![None; outputs.len()]);
    }
    let assessed = model.assess(features, host)?;
    outputs.iter().map(|output| read_intervals(&assessed, output, Host::NONE)).collect()
}

/// What intervals are calibrated for.
#[derive(Clone, Copy)]
pub struct Calibration {
    /// The share of the tests that they should hold.
    pub coverage: f64,
    /// Whether the groups are papers, labs or plants.
    pub are_groups_sources: bool,
}

impl Calibration {
    /// Returns the fewest groups on which an interval can be calibrated.
    pub fn fewest_groups(self) -> usize {
        self.fewest_for_conformal().min(FEWEST_GROUPS)
    }

    /// Returns the fewest groups whose greatest error a new one exceeds seldom enough: nine, for 90 %.
    fn fewest_for_conformal(self) -> usize {
        (self.coverage / (1.0 - self.coverage) - ROUNDING).ceil().max(2.0) as usize
    }

    /// Says whether rows of these groups are enough to calibrate on.
    pub fn is_possible(self, groups: &[u32]) -> bool {
        self.independent_errors(groups) >= self.fewest_groups()
    }

    /// The rows of one group err together, so they count as one.
    fn independent_errors(self, groups: &[u32]) -> usize {
        let count = pozzolan_mixes::count_groups(groups);
        if self.are_groups_sources { count.max(GROUPS_FOR_FEW_SOURCES.min(groups.len())) } else { count }
    }

    /// Calibrates on held-out rows. Each list has a value for each of those.
    pub fn rule(
        self,
        measured: &[f64],
        predicted: &[f64],
        learners_intervals: Option<&[Interval]>,
        groups: &[u32],
    ) -> Option<IntervalRule> {
        if !self.is_possible(groups) {
            return None;
        }
        let independent = self.independent_errors(groups) as f64;
        if independent < self.fewest_for_conformal() as f64 {
            let reach =
                StudentsT::new(0.0, 1.0, independent - 1.0).ok()?.inverse_cdf(0.5 + self.coverage / 2.0);
            let factor = |scores: Vec<f64>| reach * root_mean_square(scores.iter().copied());
            return Some(IntervalRule::Band(Band::calibrate(measured, predicted, independent, factor)));
        }
        // A new test is one more among these, so a small sample needs a higher quantile than the coverage.
        let level = (self.coverage * (independent + 1.0) / independent).min(1.0);
        Some(match learners_intervals {
            Some(intervals) => IntervalRule::Margin(Margin::calibrate(measured, intervals, level)),
            None => IntervalRule::Band(Band::calibrate(measured, predicted, independent, |scores| {
                conformal_quantile(scores, level)
            })),
        })
    }
}

/// Returns the least of the scores that this share of them do not exceed.
fn conformal_quantile(mut scores: Vec<f64>, level: f64) -> f64 {
    scores.sort_by(f64::total_cmp);
    let rank = (level * scores.len() as f64 - ROUNDING).ceil() as usize;
    scores[rank.clamp(1, scores.len()) - 1]
}

fn is_never_negative(measured: &[f64]) -> bool {
    measured.iter().all(|value| *value >= 0.0)
}

/// How one output's intervals are made. In a saved model, the two kinds are told apart by their fields.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum IntervalRule {
    Band(Band),
    Margin(Margin),
}

impl IntervalRule {
    /// Returns the interval of a prediction. A margin needs the interval that the learner gave with it.
    #[inline]
    pub fn interval(self, prediction: f64, learners_interval: Option<Interval>) -> Interval {
        match self {
            Self::Band(band) => band.interval(prediction),
            Self::Margin(margin) => margin.interval(prediction, learners_interval.unwrap_or(Interval::NONE)),
        }
    }

    /// Says whether none of the values that it was calibrated on was negative.
    pub fn is_never_negative(self) -> bool {
        match self {
            Self::Band(band) => band.is_never_negative,
            Self::Margin(margin) => margin.is_never_negative,
        }
    }
}

/// An interval round the prediction, whose width follows that prediction, as the scatter of strengths does.
///
/// The half-width is `factor * max(floor, intercept + slope * prediction)`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Band {
    intercept: f64,
    slope: f64,
    floor: f64,
    factor: f64,
    /// If no measured value was negative, the interval need not reach below zero.
    #[serde(rename = "positive")]
    is_never_negative: bool,
}

impl Band {
    /// `factor` gets each error over the typical one at its prediction, and says how far the band reaches.
    fn calibrate(
        measured: &[f64],
        predicted: &[f64],
        independent_errors: f64,
        factor: impl FnOnce(Vec<f64>) -> f64,
    ) -> Self {
        let errors: Vec<f64> =
            measured.iter().zip(predicted).map(|(value, guess)| (value - guess).abs()).collect();
        let mean_error = mean(errors.iter().copied());
        // The slope is itself fitted to these errors, so it counts for less the fewer groups there are.
        let trust = independent_errors / (independent_errors + GROUPS_FOR_HALF_SLOPE);
        let slope = Line::through(predicted, &errors).map_or(0.0, |line| trust * line.slope);
        let typical = Self {
            intercept: mean_error - slope * mean(predicted.iter().copied()),
            slope,
            floor: (LEAST_SHARE_OF_WIDTH * mean_error).max(f64::MIN_POSITIVE),
            factor: 1.0,
            is_never_negative: is_never_negative(measured),
        };
        let scores = errors.iter().zip(predicted).map(|(error, guess)| error / typical.half_width(*guess));
        Self { factor: factor(scores.collect()), ..typical }
    }

    fn half_width(&self, prediction: f64) -> f64 {
        self.factor * self.floor.max(self.intercept + self.slope * prediction)
    }

    fn interval(&self, prediction: f64) -> Interval {
        let half_width = self.half_width(prediction);
        let least = if self.is_never_negative { 0.0 } else { f64::MIN };
        // A prediction below the least possible value stays within its interval, which also reaches above
        // that.
        let lower =
            if prediction - half_width < least { prediction.min(least) } else { prediction - half_width };
        let middle = if prediction < least { least } else { prediction };
        Interval { lower, upper: middle + half_width }
    }
}

/// A distance by which both ends of a learner's intervals are moved outwards. It is negative if those are too
/// wide.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Margin {
    margin: f64,
    /// If no measured value was negative, the interval need not reach below zero.
    #[serde(rename = "positive")]
    is_never_negative: bool,
}

impl Margin {
    fn calibrate(measured: &[f64], intervals: &[Interval], level: f64) -> Self {
        // A score says how far a value lies outside its interval, and is negative for one inside.
        let score =
            |(value, interval): (&f64, &Interval)| (interval.lower - value).max(value - interval.upper);
        let margin = conformal_quantile(measured.iter().zip(intervals).map(score).collect(), level);
        Self { margin, is_never_negative: is_never_negative(measured) }
    }

    fn interval(&self, prediction: f64, learners_interval: Interval) -> Interval {
        if prediction.is_nan() || !learners_interval.is_known() {
            return Interval::NONE;
        }
        // A negative margin could turn a narrow interval inside out, so neither end may pass the prediction.
        let mut lower = (learners_interval.lower - self.margin).min(prediction);
        let upper = (learners_interval.upper + self.margin).max(prediction);
        if self.is_never_negative && lower < 0.0 {
            lower = prediction.min(0.0);
        }
        Interval { lower, upper }
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::{self, RngExt};
    use serde_json::json;

    use super::*;

    const NINETY: Calibration = Calibration { coverage: 0.9, are_groups_sources: false };

    /// Calibrates on rows that are each a group of their own.
    fn rule(measured: &[f64], predicted: &[f64], intervals: Option<&[Interval]>) -> Option<IntervalRule> {
        NINETY.rule(measured, predicted, intervals, &Vec::from_iter(0..measured.len() as u32))
    }

    #[test]
    fn the_width_is_that_of_the_noise_at_each_prediction() {
        let mut random = random::seeded(6);
        let predicted: Vec<f64> = (0..20_000).map(|_| random.random_range(10.0..80.0)).collect();
        // Noise that is uniform within 20 % of the prediction has nine tenths of its mass within 18 %.
        let measured: Vec<f64> =
            predicted.iter().map(|value| value * random.random_range(0.8..1.2)).collect();
        let band = rule(&measured, &predicted, None).unwrap();
        for prediction in [30.0, 70.0] {
            assert!((band.interval(prediction, None).upper / prediction - 1.18).abs() < 0.005, "{band:?}");
        }
    }

    #[test]
    fn six_groups_go_by_students_t_and_nine_by_their_greatest_error() {
        let measured: Vec<f64> = (1..=9).map(f64::from).collect();
        assert!(rule(&measured[..5], &[0.0; 5], None).is_none());
        // The 95 % point of Student's t with five degrees of freedom is 2.015.
        let upper = rule(&measured[..6], &[0.0; 6], None).unwrap().interval(0.0, None).upper;
        assert!((upper - 2.015 * (91.0_f64 / 6.0).sqrt()).abs() < 0.001, "{upper}");
        assert!((rule(&measured, &[0.0; 9], None).unwrap().interval(0.0, None).upper - 9.0).abs() < 1e-12);
    }

    /// Of 49 rows, an interval of 90 % must hold (49 + 1) * 0.9 = 45.
    #[test]
    fn the_margin_is_the_least_that_holds_enough_rows() {
        let mut random = random::seeded(3);
        for widest in [1.0, 30.0] {
            let measured: Vec<f64> = (0..49).map(|_| random.random_range(45.0..55.0)).collect();
            let mut reach = || random.random_range(0.5 * widest..widest);
            let intervals: Vec<Interval> =
                (0..49).map(|_| Interval { lower: 50.0 - reach(), upper: 50.0 + reach() }).collect();
            let Some(IntervalRule::Margin(Margin { margin, .. })) =
                rule(&measured, &[50.0; 49], Some(&intervals))
            else {
                panic!("the learner's intervals were not used")
            };
            let held_with = |margin: f64| {
                let moved = intervals.iter().map(|given| given.lower - margin..=given.upper + margin);
                moved.zip(&measured).filter(|(interval, value)| interval.contains(value)).count()
            };
            assert_eq!(held_with(margin + 1e-9), 45);
            assert_eq!(held_with(margin - 1e-9), 44);
            assert_eq!(margin < 0.0, widest == 30.0);
        }
    }

    /// The noise is uniform from -s to 3 s, so its central 90 % reach from -0.8 s to 2.8 s. The learner knows
    /// that shape, which no band round the prediction has, but is too sure by 0.1 at each end.
    #[test]
    fn a_learners_intervals_keep_their_shape_and_get_the_wanted_coverage() {
        let too_sure = |spread: f64| Interval { lower: 50.1 - 0.8 * spread, upper: 49.9 + 2.8 * spread };
        let mut random = random::seeded(4);
        let spreads: Vec<f64> = (0..40_000).map(|_| random.random_range(1.0..3.0)).collect();
        let measured: Vec<f64> =
            spreads.iter().map(|spread| 50.0 + spread * random.random_range(-1.0..3.0)).collect();
        let intervals: Vec<Interval> = spreads.into_iter().map(too_sure).collect();
        let rule = rule(&measured, &vec![50.0; 40_000], Some(&intervals)).unwrap();
        for spread in [1.0, 3.0] {
            let found = rule.interval(50.0, Some(too_sure(spread)));
            assert!((found.lower - (50.0 - 0.8 * spread)).abs() < 0.02, "{found:?}");
            assert!((found.upper - (50.0 + 2.8 * spread)).abs() < 0.02, "{found:?}");
        }
    }

    #[test]
    fn a_margin_gives_no_interval_that_is_inside_out_negative_or_without_a_prediction() {
        let margin = |margin| IntervalRule::Margin(Margin { margin, is_never_negative: true });
        let given = Some(Interval { lower: 1.0, upper: 4.0 });
        assert_eq!(margin(-5.0).interval(2.0, given), Interval { lower: 2.0, upper: 2.0 });
        assert_eq!(margin(5.0).interval(2.0, given), Interval { lower: 0.0, upper: 9.0 });
        assert!(!margin(5.0).interval(f64::NAN, given).is_known());
    }

    #[test]
    fn both_kinds_of_rule_are_stored_as_their_fields_alone() {
        let band = json!({ "intercept": 1.0, "slope": 0.1, "floor": 0.5, "factor": 2.0, "positive": true });
        for stored in [band, json!({ "margin": -0.5, "positive": false })] {
            let rule: IntervalRule = serde_json::from_value(stored.clone()).unwrap();
            assert_eq!(json!(rule), stored);
        }
    }
}
