//! This file says which coordinates of a numeric variable stand for values that a design may have.
//!
//! A plain range allows all. Whole numbers, and the amounts of a castable mix, come in steps. And a material
//! that some mixes lack is either absent, or there with at least its least tested dose.

use pozzolan_contracts::variables::Variable;

/// An amount is rounded to about three digits, as a lab weighs it, but never to more than a whole unit.
const STEPS_UP_TO_GREATEST: f64 = 100.0;
/// A narrow range gets finer steps, so that it has at least so many.
const FEWEST_STEPS: f64 = 50.0;
/// An amount that is a whole number of steps but for rounding errors must not be moved on to the next.
const ROUNDING: f64 = 1e-9;

/// All its numbers are coordinates.
#[derive(Clone, Copy, Debug)]
pub struct Levels {
    /// This is the position of the variable's coordinate in a point.
    pub position: usize,
    pub least: f64,
    pub most: f64,
    /// It is 0 for a continuous variable.
    pub step: f64,
    /// This stands for none of the material, where that lies apart below the `least`.
    pub absent: Option<f64>,
}

impl Levels {
    /// Returns the levels of a variable, unless it is a choice or has only one value. `steps_per_unit` is
    /// given for an amount that is weighed.
    pub fn of(
        position: usize,
        variable: &Variable,
        steps_per_unit: Option<f64>,
        least_dose: Option<f64>,
    ) -> Option<Self> {
        let &Variable::Range { low, high, spacing } = variable else { return None };
        if low == high {
            return None;
        }
        let continuous = Self { position, least: 0.0, most: 1.0, step: 0.0, absent: None };
        let steps_per_unit = if spacing.whole { Some(1.0) } else { steps_per_unit };
        let Some(steps_per_unit) = steps_per_unit.filter(|_| !spacing.log) else { return Some(continuous) };

        let coordinate = |steps: f64| variable.coordinate(&(steps / steps_per_unit).into());
        let least_dose = least_dose.filter(|dose| (low..high).contains(dose));
        let first = (least_dose.unwrap_or(low) * steps_per_unit - ROUNDING).ceil();
        let last = (high * steps_per_unit + ROUNDING).floor();
        let extent = if spacing.whole { high - low + 1.0 } else { high - low };
        Some(Self {
            position,
            least: coordinate(first.min(last))?,
            most: coordinate(last)?,
            step: 1.0 / (steps_per_unit * extent),
            absent: if low == 0.0 && least_dose.is_some() { coordinate(0.0) } else { None },
        })
    }

    /// Returns the nearest coordinate that is allowed.
    pub fn nearest(self, coordinate: f64) -> f64 {
        if let Some(absent) = self.absent
            && coordinate < absent.midpoint(self.least)
        {
            return absent;
        }
        if self.step == 0.0 {
            return coordinate;
        }
        (self.least + ((coordinate - self.least) / self.step).round() * self.step)
            .clamp(self.least, self.most)
    }

    /// Returns how far an allowed coordinate may be moved. An absent material stays absent.
    pub fn bounds_round(self, coordinate: f64) -> [f64; 2] {
        if self.absent == Some(coordinate) { [coordinate; 2] } else { [self.least, self.most] }
    }
}

/// Returns into how many steps a unit of an amount is divided, given its range. That is a power of ten.
pub fn steps_per_unit(low: f64, high: f64) -> f64 {
    let largest_step = (high.abs() / STEPS_UP_TO_GREATEST).min((high - low) / FEWEST_STEPS);
    10_f64.powf((-largest_step.log10() - ROUNDING).ceil().clamp(0.0, 12.0))
}

#[cfg(test)]
mod tests {
    use pozzolan_contracts::variables::Spacing;

    use super::*;

    #[test]
    fn an_amount_is_absent_or_a_whole_number_of_steps_from_its_least_dose() {
        let variable = Variable::range("ash", 0.0, 200.1, Spacing::default()).unwrap();
        let levels = Levels::of(0, &variable, Some(steps_per_unit(0.0, 200.1)), Some(24.5)).unwrap();
        for (amount, weighed) in [(0.0007, 0.0), (12.0, 0.0), (13.0, 25.0), (77.7, 78.0), (200.1, 200.0)] {
            assert!((variable.number(levels.nearest(amount / 200.1)) - weighed).abs() < 1e-9, "{amount}");
        }
    }

    #[test]
    fn small_amounts_and_narrow_ranges_get_finer_steps() {
        let ranges = [[102.0, 540.0], [800.0, 1145.0], [0.0, 32.2], [0.3, 0.6], [180.0, 190.0]];
        assert_eq!(ranges.map(|[low, high]| steps_per_unit(low, high)), [1.0, 1.0, 10.0, 1000.0, 10.0]);
    }
}
