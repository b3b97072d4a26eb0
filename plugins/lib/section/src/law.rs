//! A law gives a concrete's stress as a function of its strain. This file also has the offers by which a
//! model hands its laws to other plugins.
//!
//! A law is piecewise linear, so its integrals are exact. They are summed once up to each knot, and the
//! forces in a section then take two look-ups, not a sum over thin layers.

use pozzolan_sdk::prelude::*;

/// Over a narrower range of strains the law is taken as straight, since the difference of two integrals would
/// be lost in rounding. A wider range would blur the law's corners.
const NARROWEST_RANGE: f64 = 1e-7;

pozzolan_sdk::offers! {
    /// The columns on which a model's stress-strain law depends.
    LawInputs = "law_inputs": () => Vec<Column>;
    /// The law for each row of those columns.
    StressStrain = "stress_strain": Table => Laws;
}

/// Several laws that have their knots at the same strains.
#[derive(Serialize, Deserialize)]
pub struct Laws {
    /// The strains of the knots, in rising order.
    pub strains: Vec<f64>,
    /// It has a row for each law, with the stress at each knot.
    pub stresses: Matrix,
    /// The strains of the greatest compression and of the greatest tension in the data.
    pub reached: [f64; 2],
}

impl Laws {
    /// Returns the law of each row. The numbers may come from a damaged file, so they are checked first.
    pub fn each(&self) -> Result<impl Iterator<Item = Law<'_>>> {
        if self.strains.is_empty()
            || self.strains.len() != self.stresses.columns()
            || !self.strains.is_sorted()
        {
            bail!("the model's law is damaged");
        }
        Ok(self.stresses.iter_rows().map(|stresses| Law::new(&self.strains, stresses)))
    }
}

/// A law that is straight between its knots, and level beyond them.
pub struct Law<'a> {
    strains: &'a [f64],
    stresses: &'a [f64],
    /// The integrals from the first knot up to each knot.
    integrals: Vec<Integrals>,
}

/// A point on a law.
#[derive(Clone, Copy)]
struct Point {
    strain: f64,
    stress: f64,
}

/// Two integrals over the strain.
#[derive(Clone, Copy, Default)]
struct Integrals {
    of_stress: f64,
    of_stress_times_strain: f64,
}

impl Integrals {
    /// Adds the integrals along the straight line between two points.
    fn extended(self, from: Point, to: Point) -> Self {
        let width = to.strain - from.strain;
        let weighted =
            from.stress * (2.0 * from.strain + to.strain) + to.stress * (from.strain + 2.0 * to.strain);
        Self {
            of_stress: self.of_stress + width * (from.stress + to.stress) / 2.0,
            of_stress_times_strain: self.of_stress_times_strain + width * weighted / 6.0,
        }
    }
}

/// The means over a section's height, in MPa.
pub(crate) struct Means {
    pub stress: f64,
    /// The mean of the stress times its place, which runs from −½ at the top to ½ at the bottom.
    pub moment: f64,
}

impl<'a> Law<'a> {
    /// There must be at least one knot, and the strains must rise.
    pub fn new(strains: &'a [f64], stresses: &'a [f64]) -> Self {
        let mut law = Self { strains, stresses, integrals: vec![Integrals::default()] };
        for i in 1..strains.len() {
            law.integrals.push(law.integrals[i - 1].extended(law.knot(i - 1), law.knot(i)));
        }
        law
    }

    /// Returns the stress at a strain. A missing strain, as NaN, gives a missing stress.
    pub fn at(&self, strain: f64) -> f64 {
        let (_, stress) = self.knot_and_stress(strain);
        stress
    }

    /// Returns the means over a section whose strain goes evenly from `top` to `bottom`.
    pub(crate) fn means(&self, top: f64, bottom: f64) -> Means {
        let middle = top.midpoint(bottom);
        let range = bottom - top;
        if range.abs() < NARROWEST_RANGE {
            return Means { stress: self.at(middle), moment: (self.at(bottom) - self.at(top)) / 12.0 };
        }
        let start = self.integrals_up_to(top);
        let end = self.integrals_up_to(bottom);
        let of_stress = end.of_stress - start.of_stress;
        let about_middle = end.of_stress_times_strain - start.of_stress_times_strain - middle * of_stress;
        Means { stress: of_stress / range, moment: about_middle / (range * range) }
    }

    fn knot(&self, i: usize) -> Point {
        Point { strain: self.strains[i], stress: self.stresses[i] }
    }

    fn integrals_up_to(&self, strain: f64) -> Integrals {
        let (knot, stress) = self.knot_and_stress(strain);
        self.integrals[knot].extended(self.knot(knot), Point { strain, stress })
    }

    /// Returns the last knot at or before a strain, or else the first knot, and the stress at the strain.
    fn knot_and_stress(&self, strain: f64) -> (usize, f64) {
        let next = self.strains.partition_point(|knot| *knot <= strain);
        let before = next.saturating_sub(1);
        let after = next.min(self.strains.len() - 1);
        let share = if before == after {
            // The law is level beyond its knots. The product is zero, except that a NaN stays one.
            0.0 * strain
        } else {
            (strain - self.strains[before]) / (self.strains[after] - self.strains[before])
        };
        (before, self.stresses[before] + share * (self.stresses[after] - self.stresses[before]))
    }
}
