//! Which of a group of replicates can be trusted, from plain numbers.

use std::f64::consts::PI;

use pozzolan_sdk::names::round;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::median;

/// In mm, from a cube of paste to a beam.
const SIZES: std::ops::RangeInclusive<f64> = 10.0..=10_000.0;
/// A cylinder's height over its diameter, from a short core to a capped standard one.
const SLENDERNESS: std::ops::RangeInclusive<f64> = 0.9..=2.2;
pub const DIMENSIONS: [&str; 4] = ["width", "depth", "diameter", "height"];

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// Cubes have equal edges, and cylinders are 0.9 to 2.2 diameters high.
    #[default]
    Standard,
    /// Any proportions, as for prisms and beams.
    Any,
}

/// Each tolerance is a share of a median.
pub struct Limits<'a> {
    /// What reasons call the dimensions.
    pub names: [&'a str; 4],
    pub form: Form,
    pub value: f64,
    pub size: f64,
    pub density: f64,
    pub densities: [f64; 2],
}

/// In mm and kg, with NaN for what is not known.
#[derive(Clone, Copy)]
pub struct Specimen {
    pub value: f64,
    /// In the order of [`DIMENSIONS`].
    pub dimensions: [f64; 4],
    pub mass: f64,
    pub is_cut_short: bool,
}

impl Specimen {
    /// In kg/m3.
    pub fn density(&self) -> f64 {
        let [width, depth, diameter, height] = self.dimensions;
        let area = if self.is_cylinder() { PI * diameter * diameter / 4.0 } else { width * depth };
        self.mass / (area * height) * 1e9
    }

    fn is_cylinder(&self) -> bool {
        !self.dimensions[2].is_nan()
    }

    /// What is wrong with it, whatever its replicates are like.
    fn faults(&self, limits: &Limits) -> Vec<String> {
        let mut faults = Vec::new();
        let [width, depth, diameter, height] = self.dimensions;
        let is_cube = limits.form == Form::Standard && !self.is_cylinder();
        let edge = median([width, depth, height]);
        for (name, size) in limits.names.into_iter().zip(self.dimensions).filter(|(_, size)| !size.is_nan()) {
            if !SIZES.contains(&size) {
                faults.push(format!("a {name} of {} mm is implausible", round(size)));
            } else if is_cube && departs(size, edge, limits.size) {
                faults.push(format!("a {name} of {} mm does not fit a {} mm cube", round(size), round(edge)));
            }
        }
        let slenderness = height / diameter;
        if limits.form == Form::Standard && !slenderness.is_nan() && !SLENDERNESS.contains(&slenderness) {
            faults.push(format!("a cylinder {} diameters high is implausible", round(slenderness)));
        }
        if self.density() < limits.densities[0] || self.density() > limits.densities[1] {
            faults.push(format!("a density of {} kg/m3 is implausible", round(self.density())));
        }
        if !self.value.is_finite() {
            faults.push("it has no result".into());
        } else if self.is_cut_short {
            faults.push("its record ends before the load falls, unlike most".into());
        }
        faults
    }

    fn is_like(&self, other: &Specimen, tolerance: f64) -> bool {
        let mut pairs = self.dimensions.iter().zip(other.dimensions);
        self.is_cylinder() == other.is_cylinder() && !pairs.any(|(&a, b)| departs(a, b, 2.0 * tolerance))
    }
}

/// The judgement on one group.
pub struct Verdict {
    /// For each specimen, why it is flagged. A sound one has no reasons.
    pub reasons: Vec<Vec<String>>,
    /// The median against which the values were judged.
    pub median: f64,
    /// Whether the sound specimens are alike in shape and size, so that they have a mean.
    pub alike: bool,
}

/// Each test takes its median from the specimens that have passed the tests before it.
pub fn judge(group: &[Specimen], limits: &Limits) -> Verdict {
    let mut reasons: Vec<Vec<String>> = group.iter().map(|specimen| specimen.faults(limits)).collect();
    let sound =
        |reasons: &[Vec<String>]| (0..group.len()).filter(|&i| reasons[i].is_empty()).collect::<Vec<_>>();

    let measured = sound(&reasons);
    if measured.iter().all(|&i| group[i].is_cylinder() == group[measured[0]].is_cylinder()) {
        for (d, name) in limits.names.into_iter().enumerate() {
            for (i, usual) in minority(&measured, |i| group[i].dimensions[d], limits.size) {
                let (size, usual) = (round(group[i].dimensions[d]), round(usual));
                reasons[i].push(format!("its {name} is {size} mm, but its replicates' is {usual} mm"));
            }
        }
    }
    for (i, usual) in minority(&sound(&reasons), |i| group[i].density(), limits.density) {
        let (density, usual) = (round(group[i].density()), round(usual));
        reasons[i].push(format!("its density is {density} kg/m3, but its replicates' is {usual} kg/m3"));
    }

    let rest = sound(&reasons);
    if !rest.iter().all(|&i| group[i].is_like(&group[rest[0]], limits.size)) {
        return Verdict { reasons, median: f64::NAN, alike: false };
    }
    let median = median(rest.iter().map(|&i| group[i].value));
    for i in rest.into_iter().filter(|&i| departs(group[i].value, median, limits.value)) {
        let percent = 100.0 * (group[i].value - median) / median.abs();
        let side = if percent > 0.0 { "above" } else { "below" };
        reasons[i].push(format!("it is {:.1} % {side} the median of {}", percent.abs(), round(median)));
    }
    Verdict { reasons, median, alike: true }
}

/// Those that depart from the median, each with it, provided that most do not.
fn minority(among: &[usize], value: impl Fn(usize) -> f64, tolerance: f64) -> Vec<(usize, f64)> {
    let known: Vec<usize> = among.iter().copied().filter(|&i| !value(i).is_nan()).collect();
    let usual = median(known.iter().map(|&i| value(i)));
    let odd: Vec<_> =
        known.iter().filter(|&&i| departs(value(i), usual, tolerance)).map(|&i| (i, usual)).collect();
    if 2 * odd.len() < known.len() { odd } else { Vec::new() }
}

/// A value exactly on the limit does not depart, however the arithmetic rounds. Nor does a missing one.
fn departs(value: f64, from: f64, tolerance: f64) -> bool {
    (value - from).abs() > (tolerance + 1e-12) * from.abs()
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: Limits = Limits {
        names: DIMENSIONS,
        form: Form::Standard,
        value: 0.15,
        size: 0.05,
        density: 0.1,
        densities: [300.0, 6500.0],
    };

    fn cube(value: f64, edge: f64, density: f64) -> Specimen {
        Specimen {
            value,
            dimensions: [edge, edge, f64::NAN, edge],
            mass: density * edge.powi(3) / 1e9,
            is_cut_short: false,
        }
    }

    fn cylinder(diameter: f64, height: f64) -> Specimen {
        let mass = 2400.0 * PI * diameter * diameter / 4.0 * height / 1e9;
        Specimen {
            value: 40.0,
            dimensions: [f64::NAN, f64::NAN, diameter, height],
            mass,
            is_cut_short: false,
        }
    }

    fn flags(group: &[Specimen]) -> Vec<bool> {
        judge(group, &LIMITS).reasons.iter().map(|reasons| !reasons.is_empty()).collect()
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
            assert_eq!(flags(&[specimen; 3]), [false; 3]);
        }
    }

    #[test]
    fn a_mistyped_measurement_is_caught_even_alone() {
        let good = cube(40.0, 150.0, 2350.0);
        let typed = |depth| Specimen { dimensions: [150.0, depth, f64::NAN, 150.0], ..good };
        assert_eq!(
            judge(&[typed(1150.0)], &LIMITS).reasons[0][0],
            "a depth of 1150 mm does not fit a 150 mm cube"
        );
        for odd in [typed(105.0), typed(0.0), Specimen { mass: 0.793, ..good }, cylinder(150.0, 30.0)] {
            assert_eq!(flags(&[odd]), [true]);
        }
        assert_eq!(flags(&[good, Specimen { mass: 9.73, ..good }, good]), [false, true, false]);
        assert!(judge(&[typed(600.0)], &Limits { form: Form::Any, ..LIMITS }).reasons[0].is_empty());
    }

    #[test]
    fn replicates_are_judged_by_the_median_of_the_sound_ones() {
        let of = |values: &[f64]| values.iter().map(|&value| cube(value, 150.0, 2350.0)).collect::<Vec<_>>();
        assert_eq!(flags(&of(&[40.0, 46.0, 33.9])), [false, false, true]);
        assert_eq!(flags(&of(&[40.0, 50.0])), [false, false]);
        assert_eq!(flags(&of(&[30.0, 50.0])), [true, true]);
        assert_eq!(flags(&of(&[30.0, f64::NAN])), [false, true]);
        assert_eq!(judge(&[of(&[40.0, 48.0]), vec![cube(5.0, 150.0, 99.0)]].concat(), &LIMITS).median, 44.0);
    }

    #[test]
    fn shapes_and_sizes_are_not_pooled() {
        let (small, large) = (cube(40.0, 100.0, 2350.0), cube(40.0, 150.0, 2350.0));
        assert!(!judge(&[large, large, cylinder(150.0, 300.0)], &LIMITS).alike);
        assert!(!judge(&[small, large], &LIMITS).alike);
        assert_eq!(flags(&[small, large, large]), [true, false, false]);
    }
}
