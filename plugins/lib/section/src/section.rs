//! A section is a rectangle of concrete with a layer of bars at the bottom, and perhaps one at the top.
//!
//! This file finds its axial force and its moment from the strains at its faces. A missing size or property
//! is NaN, and so is every force that depends on it.

use pozzolan_sdk::prelude::*;

use crate::law::Law;

/// These columns, with their units, describe every section.
const REQUIRED_COLUMNS: [(&str, &str); 6] = [
    ("width", "mm"),
    ("height", "mm"),
    ("steel_modulus", "MPa"),
    ("steel_yield", "MPa"),
    ("bottom_steel_area", "mm2"),
    ("bottom_steel_depth", "mm"),
];
/// These follow them, and may be left out together.
const TOP_STEEL_COLUMNS: [(&str, &str); 2] = [("top_steel_area", "mm2"), ("top_steel_depth", "mm")];
/// The search for the neutral axis halves its range so often, which leaves 2e-10 of the height.
const BISECTIONS: usize = 32;

/// The steel is elastic-perfectly plastic, and displaces no concrete.
#[derive(Clone, Copy)]
pub struct Section {
    pub width: f64,
    pub height: f64,
    pub steel_modulus: f64,
    pub steel_yield: f64,
    /// The bottom layer and then the top one, each as its area and its depth from the top.
    pub bars: [[f64; 2]; 2],
}

/// The strains at a section's two faces. Between them the strain is linear.
#[derive(Clone, Copy)]
pub struct Strains {
    pub top: f64,
    pub bottom: f64,
}

impl Section {
    /// Returns the columns that describe a section.
    pub fn columns(has_top_steel: bool) -> Vec<Column> {
        let mut columns = REQUIRED_COLUMNS.to_vec();
        if has_top_steel {
            columns.extend(TOP_STEEL_COLUMNS);
        }
        columns.into_iter().map(|(name, unit)| Column::number(name, Unit::parse(unit))).collect()
    }

    /// Reads the section of each row.
    pub fn of(table: &Table, host: Host) -> Result<Vec<Self>> {
        let columns = Self::columns(table.column("top_steel_area").is_ok());
        table.layout().supplies(&columns).map_err(|error| error.context("the section"))?;
        Matrix::from_table(&table.conform(&columns, host)?)?.iter_rows().map(Self::from_row).collect()
    }

    /// Reads numbers that are in the order of [`columns`](Self::columns).
    fn from_row(row: &[f64]) -> Result<Self> {
        let top_bars = match row[REQUIRED_COLUMNS.len()..] {
            // A beam without top bars may have an area of zero, or leave the cells empty.
            [area, depth] if area != 0.0 && !area.is_nan() => [area, depth],
            _ => [0.0; 2],
        };
        let section = Self {
            width: row[0],
            height: row[1],
            steel_modulus: row[2],
            steel_yield: row[3],
            bars: [[row[4], row[5]], top_bars],
        };
        if section.is_impossible() {
            bail!(
                "a section's sizes must be above zero, and its bars' depths from the top within its height"
            );
        }
        Ok(section)
    }

    fn is_impossible(&self) -> bool {
        let must_be_positive = [self.width, self.height, self.steel_modulus, self.steel_yield];
        must_be_positive.iter().any(|&value| value <= 0.0)
            || self.bars.iter().any(|&[area, depth]| area < 0.0 || depth < 0.0 || depth > self.height)
    }

    /// Returns the elastic section modulus of the rectangle. A moment over this is the flexural stress.
    pub fn modulus(&self) -> f64 {
        self.width * self.height * self.height / 6.0
    }

    /// Returns the concrete's axial force and its moment about mid-height, which is positive in sagging.
    pub fn concrete(&self, strains: Strains, law: &Law) -> [f64; 2] {
        let means = law.means(strains.top, strains.bottom);
        let area = self.width * self.height;
        [area * means.stress, area * self.height * means.moment]
    }

    /// Returns the bars' axial force and their moment about mid-height.
    pub fn steel(&self, Strains { top, bottom }: Strains) -> [f64; 2] {
        // `f64::min` passes over a NaN, so steel whose yield strength is missing would never yield.
        if !self.steel_yield.is_finite() {
            return [f64::NAN; 2];
        }
        let mut force = 0.0;
        let mut moment = 0.0;
        for [area, depth] in self.bars {
            let elastic_stress = self.steel_modulus * (top + (bottom - top) * depth / self.height);
            let layer_force = area * elastic_stress.signum() * elastic_stress.abs().min(self.steel_yield);
            force += layer_force;
            moment += layer_force * (depth - self.height / 2.0);
        }
        [force, moment]
    }

    /// Returns the whole section's axial force and its moment about mid-height.
    pub fn forces(&self, strains: Strains, law: &Law) -> [f64; 2] {
        let [concrete_force, concrete_moment] = self.concrete(strains, law);
        let [steel_force, steel_moment] = self.steel(strains);
        [concrete_force + steel_force, concrete_moment + steel_moment]
    }

    /// Returns the strains at which there is no axial force, given the compressive strain at the top.
    pub fn balanced(&self, top: f64, law: &Law) -> Strains {
        // The depths are those of the neutral axis, as shares of the height.
        let strains_at = |depth: f64| Strains { top, bottom: top * (1.0 - 1.0 / depth) };
        let mut too_shallow = 0.0_f64;
        let mut too_deep = 1.0;
        for _ in 0..BISECTIONS {
            let middle = too_shallow.midpoint(too_deep);
            let [force, _] = self.forces(strains_at(middle), law);
            if force < 0.0 {
                too_deep = middle;
            } else {
                too_shallow = middle;
            }
        }
        strains_at(too_deep)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BEAM: Section = Section {
        width: 100.0,
        height: 150.0,
        steel_modulus: 2e5,
        steel_yield: 500.0,
        bars: [[150.0, 130.0], [0.0; 2]],
    };

    /// Sums the concrete's force and moment over many thin layers.
    fn layered_forces(Strains { top, bottom }: Strains, law: &Law) -> [f64; 2] {
        let layers = 100_000;
        let layer_area = BEAM.width * BEAM.height / f64::from(layers);
        let mut force = 0.0;
        let mut moment = 0.0;
        for i in 0..layers {
            let depth = (f64::from(i) + 0.5) / f64::from(layers);
            let layer_force = layer_area * law.at(top + (bottom - top) * depth);
            force += layer_force;
            moment += layer_force * BEAM.height * (depth - 0.5);
        }
        [force, moment]
    }

    #[test]
    fn the_concretes_forces_are_those_of_thin_layers() {
        let law = Law::new(&[-0.004, -0.002, 0.0, 1e-4, 0.002], &[-20.0, -35.0, 0.0, 3.0, 0.5]);
        for (top, bottom) in [(-0.005, 0.01), (-0.001, 0.0004), (0.001, -0.003), (-0.001, -0.001 + 1e-8)] {
            let strains = Strains { top, bottom };
            let [force, moment] = BEAM.concrete(strains, &law);
            let [expected_force, expected_moment] = layered_forces(strains, &law);
            assert!((force - expected_force).abs() < 0.01, "{force} is not {expected_force}");
            assert!((moment - expected_moment).abs() < 1.0, "{moment} is not {expected_moment}");
        }
    }

    #[test]
    fn a_plastic_block_gives_the_textbook_moment() {
        let law = Law::new(&[-1e-9, 0.0], &[-30.0, 0.0]);
        let [_, moment] = BEAM.forces(BEAM.balanced(-0.0035, &law), &law);
        // The yielded bars pull with 75 kN, which a block of 30 MPa balances over a depth of 25 mm.
        let expected = 75_000.0 * (130.0 - 25.0 / 2.0);
        assert!((moment / expected - 1.0).abs() < 1e-6, "{moment}");
    }

    #[test]
    fn steel_with_a_missing_yield_strength_has_no_known_force() {
        let section = Section { steel_yield: f64::NAN, ..BEAM };
        let [force, moment] = section.steel(Strains { top: -0.001, bottom: 0.002 });
        assert!(force.is_nan() && moment.is_nan());
    }
}
