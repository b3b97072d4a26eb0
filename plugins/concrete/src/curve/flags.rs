//! This file decides which specimens of a group of replicates cannot be trusted, and says why.
//!
//! Each specimen is first checked alone. Those that pass are compared in their dimensions, then in their
//! density, and last in their result. Each comparison is with the median of the specimens that have passed so
//! far, so that one mistyped specimen does not get its replicates flagged.

use std::f64::consts::PI;
use std::ops::RangeInclusive;

use pozzolan_sdk::names::round;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::median;

/// These are a specimen's dimensions, in the order in which this file lists them.
pub const DIMENSIONS: [&str; 4] = ["width", "depth", "diameter", "height"];
/// A plausible dimension, in mm, lies between those of a cube of paste and of a beam.
const PLAUSIBLE_SIZES: RangeInclusive<f64> = 10.0..=10_000.0;
/// A cylinder's height over its diameter lies between those of a short core and of a capped standard one.
const PLAUSIBLE_SLENDERNESS: RangeInclusive<f64> = 0.9..=2.2;
const MM3_IN_M3: f64 = 1e9;
/// This is added to each tolerance, so that a value just on the limit passes however the arithmetic rounds.
const ROUNDING: f64 = 1e-12;

/// The proportions that specimens are expected to have.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Proportions {
    /// Cubes have equal edges, and cylinders are 0.9 to 2.2 diameters high.
    #[default]
    Standard,
    /// Any proportions, as for prisms and beams.
    Any,
}

/// What a specimen must meet. Each tolerance is a share of a median, and densities are in kg/m3.
pub struct Criteria<'a> {
    /// What the reasons call the [`DIMENSIONS`].
    pub dimension_names: [&'a str; 4],
    pub proportions: Proportions,
    pub result_tolerance: f64,
    pub size_tolerance: f64,
    pub density_tolerance: f64,
    pub least_density: f64,
    pub greatest_density: f64,
}

/// One tested specimen. Lengths are in mm and the mass is in kg, with NaN for what is not known.
#[derive(Clone, Copy)]
pub struct Specimen {
    pub result: f64,
    pub width: f64,
    pub depth: f64,
    pub diameter: f64,
    pub height: f64,
    pub mass: f64,
    /// Whether its record ends before the load falls, although most records do not.
    pub is_cut_short: bool,
}

impl Specimen {
    /// Returns the density in kg/m3.
    pub fn density(&self) -> f64 {
        let area = if self.is_cylinder() {
            PI * self.diameter * self.diameter / 4.0
        } else {
            self.width * self.depth
        };
        self.mass / (area * self.height) * MM3_IN_M3
    }

    fn is_cylinder(&self) -> bool {
        !self.diameter.is_nan()
    }

    /// Returns the sizes in the order of [`DIMENSIONS`].
    fn sizes(&self) -> [f64; 4] {
        [self.width, self.depth, self.diameter, self.height]
    }

    /// Returns what is wrong with the specimen, whatever its replicates are like.
    fn faults(&self, criteria: &Criteria) -> Vec<String> {
        let mut faults = Vec::new();
        let is_standard = criteria.proportions == Proportions::Standard;
        let is_cube = is_standard && !self.is_cylinder();
        let edge = median([self.width, self.depth, self.height]);
        for (name, size) in criteria.dimension_names.into_iter().zip(self.sizes()) {
            if size.is_nan() {
                continue;
            }
            if !PLAUSIBLE_SIZES.contains(&size) {
                faults.push(format!("a {name} of {} mm is implausible", round(size)));
            } else if is_cube && departs(size, edge, criteria.size_tolerance) {
                faults.push(format!("a {name} of {} mm does not fit a {} mm cube", round(size), round(edge)));
            }
        }
        let slenderness = self.height / self.diameter;
        if is_standard && !slenderness.is_nan() && !PLAUSIBLE_SLENDERNESS.contains(&slenderness) {
            faults.push(format!("a cylinder {} diameters high is implausible", round(slenderness)));
        }
        let density = self.density();
        if density < criteria.least_density || density > criteria.greatest_density {
            faults.push(format!("a density of {} kg/m3 is implausible", round(density)));
        }
        if !self.result.is_finite() {
            faults.push("it has no result".into());
        } else if self.is_cut_short {
            faults.push("its record ends before the load falls, unlike most".into());
        }
        faults
    }

    /// Two specimens of one size may lie on either side of it, so they may differ by twice the tolerance.
    fn has_shape_and_size_of(&self, other: &Specimen, tolerance: f64) -> bool {
        let mut pairs = self.sizes().into_iter().zip(other.sizes());
        self.is_cylinder() == other.is_cylinder()
            && !pairs.any(|(size, other_size)| departs(size, other_size, 2.0 * tolerance))
    }
}

/// The outcome of screening one group.
pub struct Flags {
    /// For each specimen, why it is flagged. One that has passed has no reasons.
    pub reasons: Vec<Vec<String>>,
    /// The median that the results were compared with. It is NaN if they were not.
    median: f64,
    /// Whether the specimens that have passed are alike in shape and size, so that they have a mean.
    pub are_alike: bool,
}

impl Flags {
    pub fn of(group: &[Specimen], criteria: &Criteria) -> Self {
        let reasons = group.iter().map(|specimen| specimen.faults(criteria)).collect();
        let mut flags = Self { reasons, median: f64::NAN, are_alike: false };
        flags.compare_sizes(group, criteria);
        flags.compare_densities(group, criteria);
        flags.compare_results(group, criteria);
        flags
    }

    /// Returns the positions of the specimens that have passed so far.
    pub fn passed(&self) -> Vec<usize> {
        (0..self.reasons.len()).filter(|&i| self.reasons[i].is_empty()).collect()
    }

    fn compare_sizes(&mut self, group: &[Specimen], criteria: &Criteria) {
        let passed = self.passed();
        let has_both_shapes =
            passed.iter().any(|&i| group[i].is_cylinder() != group[passed[0]].is_cylinder());
        if has_both_shapes {
            return;
        }
        for (dimension, name) in criteria.dimension_names.into_iter().enumerate() {
            let size_at = |i: usize| group[i].sizes()[dimension];
            let outliers = Outliers::among(&passed, size_at, criteria.size_tolerance);
            for i in outliers.positions {
                let size = round(size_at(i));
                let usual = round(outliers.median);
                self.reasons[i].push(format!("its {name} is {size} mm, but its replicates' is {usual} mm"));
            }
        }
    }

    fn compare_densities(&mut self, group: &[Specimen], criteria: &Criteria) {
        let outliers = Outliers::among(&self.passed(), |i| group[i].density(), criteria.density_tolerance);
        for i in outliers.positions {
            let density = round(group[i].density());
            let usual = round(outliers.median);
            self.reasons[i]
                .push(format!("its density is {density} kg/m3, but its replicates' is {usual} kg/m3"));
        }
    }

    /// Strength depends on shape and size, so the results of unlike specimens are not compared.
    fn compare_results(&mut self, group: &[Specimen], criteria: &Criteria) {
        let passed = self.passed();
        self.are_alike = passed
            .iter()
            .all(|&i| group[i].has_shape_and_size_of(&group[passed[0]], criteria.size_tolerance));
        if !self.are_alike {
            return;
        }
        self.median = median(passed.iter().map(|&i| group[i].result));
        for i in passed {
            if departs(group[i].result, self.median, criteria.result_tolerance) {
                let percent = self.percent_from_median(&group[i]);
                let side = if percent > 0.0 { "above" } else { "below" };
                let median = round(self.median);
                self.reasons[i].push(format!("it is {:.1} % {side} the median of {median}", percent.abs()));
            }
        }
    }

    /// Returns how far a specimen's result lies above the median, in percent.
    pub fn percent_from_median(&self, specimen: &Specimen) -> f64 {
        100.0 * (specimen.result - self.median) / self.median.abs()
    }
}

/// The specimens that depart from the median of some measurement.
struct Outliers {
    positions: Vec<usize>,
    median: f64,
}

impl Outliers {
    /// There are outliers only while most specimens agree. Otherwise nothing tells which are wrong.
    fn among(positions: &[usize], measurement: impl Fn(usize) -> f64, tolerance: f64) -> Self {
        let measured: Vec<usize> = positions.iter().copied().filter(|&i| !measurement(i).is_nan()).collect();
        let median = median(measured.iter().map(|&i| measurement(i)));
        let mut positions: Vec<usize> =
            measured.iter().copied().filter(|&i| departs(measurement(i), median, tolerance)).collect();
        if 2 * positions.len() >= measured.len() {
            positions.clear();
        }
        Self { positions, median }
    }
}

/// Whether a value differs from `usual` by more than a share of it. A missing value does not.
fn departs(value: f64, usual: f64, tolerance: f64) -> bool {
    (value - usual).abs() > (tolerance + ROUNDING) * usual.abs()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CRITERIA: Criteria = Criteria {
        dimension_names: DIMENSIONS,
        proportions: Proportions::Standard,
        result_tolerance: 0.15,
        size_tolerance: 0.05,
        density_tolerance: 0.1,
        least_density: 300.0,
        greatest_density: 6500.0,
    };

    fn cube(result: f64, edge: f64, density: f64) -> Specimen {
        let mass = density * edge.powi(3) / MM3_IN_M3;
        Specimen {
            result,
            width: edge,
            depth: edge,
            diameter: f64::NAN,
            height: edge,
            mass,
            is_cut_short: false,
        }
    }

    fn cubes(results: &[f64]) -> Vec<Specimen> {
        results.iter().map(|&result| cube(result, 150.0, 2350.0)).collect()
    }

    fn cylinder(diameter: f64, height: f64) -> Specimen {
        let mass = 2400.0 * PI * diameter * diameter / 4.0 * height / MM3_IN_M3;
        Specimen {
            result: 40.0,
            width: f64::NAN,
            depth: f64::NAN,
            diameter,
            height,
            mass,
            is_cut_short: false,
        }
    }

    fn flagged(group: &[Specimen]) -> Vec<bool> {
        Flags::of(group, &CRITERIA).reasons.iter().map(|reasons| !reasons.is_empty()).collect()
    }

    #[test]
    fn usual_specimens_of_light_and_heavy_concrete_pass() {
        for specimen in [
            cube(3.0, 100.0, 500.0),
            cube(40.0, 150.0, 2350.0),
            cube(60.0, 50.0, 5500.0),
            cylinder(150.0, 300.0),
            cylinder(101.6, 203.2),
            cylinder(94.0, 94.0),
        ] {
            assert_eq!(flagged(&[specimen; 3]), [false; 3]);
        }
    }

    #[test]
    fn a_mistyped_measurement_is_caught_even_alone() {
        let good = cube(40.0, 150.0, 2350.0);
        let with_depth = |depth| Specimen { depth, ..good };
        assert_eq!(
            Flags::of(&[with_depth(1150.0)], &CRITERIA).reasons[0][0],
            "a depth of 1150 mm does not fit a 150 mm cube"
        );
        for mistyped in
            [with_depth(105.0), with_depth(0.0), Specimen { mass: 0.793, ..good }, cylinder(150.0, 30.0)]
        {
            assert_eq!(flagged(&[mistyped]), [true]);
        }
        assert_eq!(flagged(&[good, Specimen { mass: 9.73, ..good }, good]), [false, true, false]);

        let for_prisms = Criteria { proportions: Proportions::Any, ..CRITERIA };
        assert!(Flags::of(&[with_depth(600.0)], &for_prisms).reasons[0].is_empty());
    }

    #[test]
    fn replicates_are_compared_with_the_median_of_those_that_passed() {
        assert_eq!(flagged(&cubes(&[40.0, 46.0, 33.9])), [false, false, true]);
        assert_eq!(flagged(&cubes(&[40.0, 50.0])), [false, false]);
        assert_eq!(flagged(&cubes(&[30.0, 50.0])), [true, true]);
        assert_eq!(flagged(&cubes(&[30.0, f64::NAN])), [false, true]);

        let mut group = cubes(&[40.0, 48.0]);
        group.push(cube(5.0, 150.0, 99.0));
        assert_eq!(Flags::of(&group, &CRITERIA).median, 44.0);
    }

    #[test]
    fn shapes_and_sizes_are_not_pooled() {
        let small = cube(40.0, 100.0, 2350.0);
        let large = cube(40.0, 150.0, 2350.0);
        assert!(!Flags::of(&[large, large, cylinder(150.0, 300.0)], &CRITERIA).are_alike);
        assert!(!Flags::of(&[small, large], &CRITERIA).are_alike);
        assert_eq!(flagged(&[small, large, large]), [true, false, false]);
    }
}
