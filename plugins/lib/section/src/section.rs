//! A rectangle with a layer of bars at the bottom and one at the top.

use pozzolan_sdk::prelude::*;

use crate::Law;

/// The last two may be left out together.
const COLUMNS: [(&str, &str); 8] = [
    ("width", "mm"),
    ("height", "mm"),
    ("steel_modulus", "MPa"),
    ("steel_yield", "MPa"),
    ("bottom_steel_area", "mm2"),
    ("bottom_steel_depth", "mm"),
    ("top_steel_area", "mm2"),
    ("top_steel_depth", "mm"),
];

/// The steel is elastic and then perfectly plastic, and displaces no concrete.
#[derive(Clone, Copy)]
pub struct Section {
    pub width: f64,
    pub height: f64,
    pub steel_modulus: f64,
    pub steel_yield: f64,
    /// Each layer's area, and its depth from the top.
    pub bars: [[f64; 2]; 2],
}

#[derive(Clone, Copy)]
pub struct Strains {
    pub top: f64,
    pub bottom: f64,
}

impl Section {
    /// The columns that describe a section.
    pub fn columns(has_top_steel: bool) -> Vec<Column> {
        let own = &COLUMNS[..if has_top_steel { 8 } else { 6 }];
        own.iter().map(|(name, unit)| Column::number(*name, Unit::parse(unit))).collect()
    }

    /// That of each row, with NaN for what is missing.
    pub fn of(table: &Table, host: Host) -> Result<Vec<Self>> {
        let columns = Self::columns(table.column("top_steel_area").is_ok());
        table.layout().supplies(&columns).map_err(|error| error.context("the section"))?;
        let section = |row: &[f64]| {
            let top = row
                .get(6..8)
                .filter(|top| top[0] != 0.0 && !top[0].is_nan())
                .map_or([0.0; 2], |top| [top[0], top[1]]);
            let own = Self {
                width: row[0],
                height: row[1],
                steel_modulus: row[2],
                steel_yield: row[3],
                bars: [[row[4], row[5]], top],
            };
            if row[..4].iter().any(|value| *value <= 0.0)
                || own.bars.iter().any(|[area, depth]| *area < 0.0 || *depth < 0.0 || *depth > own.height)
            {
                bail!(
                    "a section's sizes must be above zero, and its bars' depths from the top within its height"
                );
            }
            Ok(own)
        };
        Matrix::from_table(&table.conform(&columns, host)?)?.iter_rows().map(section).collect()
    }

    /// The moment over this is the flexural stress.
    pub fn modulus(&self) -> f64 {
        self.width * self.height * self.height / 6.0
    }

    /// The concrete's axial force, and its moment about mid-height, which is positive where it sags the beam.
    pub fn concrete(&self, strains: Strains, law: &Law) -> [f64; 2] {
        let ([stress, moment], area) = (law.means(strains.top, strains.bottom), self.width * self.height);
        [area * stress, area * self.height * moment]
    }

    /// The same for the bars.
    pub fn steel(&self, Strains { top, bottom }: Strains) -> [f64; 2] {
        self.bars.iter().fold([0.0; 2], |[force, moment], [area, depth]| {
            let elastic = self.steel_modulus * (top + (bottom - top) * depth / self.height);
            let own = area * elastic.signum() * elastic.abs().min(self.steel_yield) + 0.0 * self.steel_yield;
            [force + own, moment + own * (depth - self.height / 2.0)]
        })
    }

    pub fn forces(&self, strains: Strains, law: &Law) -> [f64; 2] {
        let (concrete, steel) = (self.concrete(strains, law), self.steel(strains));
        [concrete[0] + steel[0], concrete[1] + steel[1]]
    }

    /// The strains at which there is no axial force, given the compression at the top.
    pub fn balanced(&self, top: f64, law: &Law) -> Strains {
        // The neutral axis's depth, as a share of the height.
        let (mut depths, at) =
            ([0.0, 1.0_f64], |depth: f64| Strains { top, bottom: top * (1.0 - 1.0 / depth) });
        for _ in 0..32 {
            let middle = depths[0].midpoint(depths[1]);
            depths[usize::from(self.forces(at(middle), law)[0] < 0.0)] = middle;
        }
        at(depths[1])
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

    #[test]
    fn the_concretes_forces_are_those_of_thin_layers() {
        let law = Law::new(&[-0.004, -0.002, 0.0, 1e-4, 0.002], &[-20.0, -35.0, 0.0, 3.0, 0.5]);
        for (top, bottom) in [(-0.005, 0.01), (-0.001, 0.0004), (0.001, -0.003), (-0.001, -0.001 + 1e-8)] {
            let layers = (0..100_000)
                .map(|i| (f64::from(i) + 0.5) / 1e5)
                .map(|at| (at, 0.15 * law.at(top + (bottom - top) * at)));
            let due = layers
                .fold([0.0; 2], |sums, (at, force)| [sums[0] + force, sums[1] + force * 150.0 * (at - 0.5)]);
            let found = BEAM.concrete(Strains { top, bottom }, &law);
            assert!(
                (found[0] - due[0]).abs() < 0.01 && (found[1] - due[1]).abs() < 1.0,
                "{found:?} is not {due:?}"
            );
        }
    }

    #[test]
    fn a_plastic_block_gives_the_textbook_moment() {
        let law = Law::new(&[-1e-9, 0.0], &[-30.0, 0.0]);
        let moment = BEAM.forces(BEAM.balanced(-0.0035, &law), &law)[1];
        assert!((moment / (75_000.0 * (130.0 - 25.0 / 2.0)) - 1.0).abs() < 1e-6, "{moment}");
    }
}
