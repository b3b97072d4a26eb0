//! Prediction intervals by cross-conformal calibration (Vovk, 2015), with a width that follows the prediction.

use pozzolan_sdk::statistics::Line;
use serde::{Deserialize, Serialize};

use crate::splits::HeldOut;

/// The half-width is `factor * max(floor, intercept + slope * prediction)`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Band {
    intercept: f64,
    slope: f64,
    floor: f64,
    factor: f64,
    /// Whether no measured value was negative, so that the interval need not reach below zero.
    pub positive: bool,
}

/// The fewest groups with which an interval of that coverage can be calibrated: nine, for 90 %.
pub fn fewest_groups(coverage: f64) -> usize {
    (coverage / (1.0 - coverage) - 1e-9).ceil().max(2.0) as usize
}

/// A paper or a lab has many mixes, so a few of them are enough for an interval. They count as this many groups, which
/// widens an interval of 90 % to one of 95 %.
const GROUPS_FOR_FEW_SOURCES: usize = 19;

/// What intervals are calibrated with, besides the held-out predictions.
#[derive(Clone, Copy)]
pub struct Calibration<'a> {
    /// That of each row of the data.
    pub groups: &'a [u32],
    pub coverage: f64,
    /// Whether the groups are papers, labs or plants.
    pub are_sources: bool,
}

impl Calibration<'_> {
    /// How many independent errors the rows of these groups count for.
    pub fn independent(self, groups: &[u32]) -> usize {
        let count = pozzolan_mixes::count(groups);
        if self.are_sources { count.max(GROUPS_FOR_FEW_SOURCES.min(groups.len())) } else { count }
    }

    pub fn band(self, held: &HeldOut) -> Option<Band> {
        Band::new(&held.measured, &held.predicted, self.independent(&held.groups(self.groups)), self.coverage)
    }
}

impl Band {
    fn new(measured: &[f64], predicted: &[f64], groups: usize, coverage: f64) -> Option<Self> {
        if groups < fewest_groups(coverage) {
            return None;
        }
        let errors: Vec<f64> = measured.iter().zip(predicted).map(|(o, p)| (o - p).abs()).collect();
        let mean = |values: &[f64]| pozzolan_sdk::statistics::mean(values.iter().copied());
        // The slope is itself fitted to these errors, so it counts for less the fewer groups there are.
        let trust = groups as f64 / (groups as f64 + 20.0);
        let slope = Line::through(predicted, &errors).map_or(0.0, |line| trust * line.slope);
        let floor = (0.3 * mean(&errors)).max(f64::MIN_POSITIVE);
        let (intercept, positive) =
            (mean(&errors) - slope * mean(predicted), measured.iter().all(|o| *o >= 0.0));
        let band = Self { intercept, slope, floor, factor: 1.0, positive };
        let mut scores: Vec<f64> =
            errors.iter().zip(predicted).map(|(error, p)| error / band.half_width(*p)).collect();
        scores.sort_by(f64::total_cmp);
        // Rows of one group are not independent, so the correction for a small sample counts groups.
        let level = (coverage * (groups as f64 + 1.0) / groups as f64).min(1.0);
        let rank = ((level * scores.len() as f64 - 1e-9).ceil() as usize).clamp(1, scores.len());
        Some(Self { factor: scores[rank - 1], ..band })
    }

    pub fn ends(&self, prediction: f64) -> (f64, f64) {
        let (half, least) = (self.half_width(prediction), if self.positive { 0.0 } else { f64::MIN });
        let middle = if prediction < least { least } else { prediction };
        (if prediction - half < least { prediction.min(least) } else { prediction - half }, middle + half)
    }

    fn half_width(&self, prediction: f64) -> f64 {
        self.factor * self.floor.max(self.intercept + self.slope * prediction)
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;

    #[test]
    fn the_width_is_that_of_the_noise_at_each_prediction() {
        let mut random = random::seeded(6);
        let predicted: Vec<f64> = (0..20_000).map(|_| random.random_range(10.0..80.0)).collect();
        // Noise that is uniform within 20 % of the prediction has nine tenths of its mass within 18 %.
        let measured: Vec<f64> = predicted.iter().map(|p| p * random.random_range(0.8..1.2)).collect();
        let band = Band::new(&measured, &predicted, 20_000, 0.9).unwrap();
        assert!([30.0, 70.0].iter().all(|p| (band.half_width(*p) / p - 0.18).abs() < 0.005), "{band:?}");
    }

    #[test]
    fn nine_groups_are_the_fewest_for_ninety_percent() {
        let measured: Vec<f64> = (1..=9).map(f64::from).collect();
        assert!(Band::new(&measured, &[0.0; 9], 8, 0.9).is_none());
        assert!((Band::new(&measured, &[0.0; 9], 9, 0.9).unwrap().half_width(0.0) - 9.0).abs() < 1e-12);
    }
}
