//! This file proportions one mix by the method of absolute volumes.
//!
//! The water and its ratio fix the binder, and the binder fixes the additions and the admixtures. The
//! aggregates then fill whatever is left of a cubic metre. Masses and densities are in kg/m3, and shares are
//! fractions of 1. What depends on a missing value is NaN.

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use super::density;

/// The aggregates' shares may miss 1 by this much, which allows for thirds written with seven digits.
const SHARES_TOLERANCE: f64 = 1e-6;

/// The kind of a constituent says what its share is a share of.
#[derive(Clone, Copy, PartialEq)]
pub enum ConstituentKind {
    /// It replaces its share of the binder's mass.
    Addition,
    /// Its share of the binder's mass is added.
    Admixture,
    /// It takes its share of the concrete's volume.
    Fibre,
    /// It takes its share of the volume that all else leaves.
    Aggregate,
}

/// A material other than the cement and the water.
#[derive(Clone, Copy)]
pub struct Constituent {
    pub kind: ConstituentKind,
    pub share: f64,
    pub density: f64,
}

impl Constituent {
    /// Returns the mass in a mix with so much binder, and with so many m3 left for the aggregates.
    fn mass(&self, binder: f64, aggregate_volume: f64) -> f64 {
        match self.kind {
            ConstituentKind::Addition | ConstituentKind::Admixture => self.share * binder,
            ConstituentKind::Fibre => self.share * self.density,
            ConstituentKind::Aggregate => self.share * aggregate_volume * self.density,
        }
    }
}

/// What is required of one mix.
pub struct Specification {
    pub water: f64,
    /// The mass of the water over that of the binder.
    pub water_cement: f64,
    pub cement_density: f64,
    /// The air's share of the volume.
    pub air: f64,
    pub constituents: Vec<Constituent>,
}

/// What a cubic metre of the mix holds.
#[derive(Debug)]
pub struct Masses {
    pub water: f64,
    pub cement: f64,
    /// They are in the order of the specification's.
    pub constituents: Vec<f64>,
}

impl Masses {
    pub fn fresh_density(&self) -> f64 {
        [self.water, self.cement].iter().chain(&self.constituents).sum()
    }
}

impl Specification {
    /// Works out the masses, or says why no such mix exists.
    pub fn masses(&self) -> Result<Masses> {
        self.check()?;
        let binder = self.water / self.water_cement;
        let cement = binder * (1.0 - self.total_share(ConstituentKind::Addition));
        let volume_unless_aggregate =
            |constituent: &Constituent| constituent.mass(binder, 0.0) / constituent.density;
        let other_volume: f64 = self.constituents.iter().map(volume_unless_aggregate).sum();
        let filled = self.air + self.water / density::WATER + cement / self.cement_density + other_volume;
        if filled > 1.0 {
            bail!("the paste, the fibres and the air take {} m3 of each m3", names::round(filled));
        }
        let constituents = self.constituents.iter().map(|constituent| constituent.mass(binder, 1.0 - filled));
        Ok(Masses { water: self.water, cement, constituents: constituents.collect() })
    }

    fn of_kind(&self, kind: ConstituentKind) -> impl Iterator<Item = &Constituent> {
        self.constituents.iter().filter(move |constituent| constituent.kind == kind)
    }

    fn total_share(&self, kind: ConstituentKind) -> f64 {
        self.of_kind(kind).map(|constituent| constituent.share).sum()
    }

    /// Refuses impossible values. A missing one passes.
    fn check(&self) -> Result<()> {
        for constituent in &self.constituents {
            density::check(constituent.density)?;
        }
        density::check(self.cement_density)?;
        if self.water <= 0.0 || self.water_cement <= 0.0 {
            bail!("`water` and `water_cement` must be above zero");
        }

        for constituent in &self.constituents {
            if constituent.kind == ConstituentKind::Fibre {
                check_share_of_concrete(constituent.share)?;
            } else {
                check_share(constituent.share)?;
            }
        }
        check_share_of_concrete(self.air)?;
        check_share(self.total_share(ConstituentKind::Addition))?;

        let has_aggregates = self.of_kind(ConstituentKind::Aggregate).next().is_some();
        let aggregates = self.total_share(ConstituentKind::Aggregate);
        if has_aggregates && (aggregates - 1.0).abs() > SHARES_TOLERANCE {
            bail!("the aggregates' shares add up to {}, not 1", names::round(aggregates));
        }
        Ok(())
    }
}

fn check_share(share: f64) -> Result<()> {
    if share.is_nan() || (0.0..=1.0).contains(&share) { Ok(()) } else { Err(impossible_share(share)) }
}

/// Nothing fills the whole concrete, so here a share of 1 is a mistake too. Most likely 1 % was meant.
fn check_share_of_concrete(share: f64) -> Result<()> {
    if share == 1.0 { Err(impossible_share(share)) } else { check_share(share) }
}

fn impossible_share(share: f64) -> Error {
    Error::new(format!("a share of {} % is impossible", names::round(100.0 * share)))
        .help("write one percent as `0.01` or `1 %`")
}

#[cfg(test)]
mod tests {
    use super::ConstituentKind::{Addition, Admixture, Aggregate, Fibre};
    use super::*;

    fn specification(constituents: &[(ConstituentKind, f64, f64)]) -> Specification {
        let constituents =
            constituents.iter().map(|&(kind, share, density)| Constituent { kind, share, density }).collect();
        Specification { water: 160.0, water_cement: 0.4, cement_density: 3150.0, air: 0.02, constituents }
    }

    #[test]
    fn a_mix_fills_one_cubic_metre() {
        let specification = specification(&[
            (Addition, 0.25, 2220.0),
            (Admixture, 0.01, 1200.0),
            (Fibre, 0.002, 1300.0),
            (Aggregate, 0.4, 2660.0),
            (Aggregate, 0.6, 2700.0),
        ]);
        let masses = specification.masses().unwrap();
        assert_eq!(masses.cement, 300.0);
        assert_eq!(masses.constituents[..3], [100.0, 4.0, 2.6]);

        let pairs = masses.constituents.iter().zip(&specification.constituents);
        let volumes: Vec<f64> = pairs.map(|(mass, constituent)| mass / constituent.density).collect();
        let air_and_paste = 0.02 + 0.16 + 300.0 / 3150.0;
        assert!((air_and_paste + volumes.iter().sum::<f64>() - 1.0).abs() < 1e-12);
        assert!((volumes[3] / volumes[4] - 0.4 / 0.6).abs() < 1e-12);
    }

    #[test]
    fn an_impossible_mix_is_refused() {
        for (constituent, expected) in [
            ((Fibre, 1.0, 7850.0), "`1 %`"),
            ((Fibre, 0.9, 7850.0), "of each m3"),
            ((Fibre, 0.01, 7.85), "g/cm3"),
            ((Addition, 20.0, 2220.0), "2000 %"),
            ((Aggregate, 0.4, 2660.0), "add up to 0.4"),
        ] {
            let message = specification(&[constituent]).masses().unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }
}
