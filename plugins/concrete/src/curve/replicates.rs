//! Replicates are specimens that should give one result. This file has the statistics of a screened group.

use pozzolan_sdk::statistics;

use super::flags::{Criteria, Flags, Specimen};

pub struct Replicates {
    /// Each specimen's row in the table of all specimens.
    pub rows: Vec<usize>,
    pub specimens: Vec<Specimen>,
    pub flags: Flags,
}

impl Replicates {
    /// Screens those of `all` specimens that are in the `rows`.
    pub fn screen(rows: Vec<usize>, all: &[Specimen], criteria: &Criteria) -> Self {
        let specimens: Vec<Specimen> = rows.iter().map(|&row| all[row]).collect();
        let flags = Flags::of(&specimens, criteria);
        Self { rows, specimens, flags }
    }

    /// Returns the specimens that the mean is taken of. There are none if they differ in shape or size.
    pub fn kept(&self) -> Vec<&Specimen> {
        if !self.flags.are_alike {
            return Vec::new();
        }
        self.flags.passed().into_iter().map(|i| &self.specimens[i]).collect()
    }

    pub fn flagged_count(&self) -> usize {
        self.specimens.len() - self.flags.passed().len()
    }

    pub fn mean_result(&self) -> f64 {
        statistics::known_mean(self.kept().into_iter().map(|specimen| specimen.result))
    }

    pub fn mean_density(&self) -> f64 {
        statistics::known_mean(self.kept().into_iter().map(Specimen::density))
    }

    /// Returns the sample standard deviation of the kept results.
    pub fn standard_deviation(&self) -> f64 {
        let results: Vec<f64> = self.kept().into_iter().map(|specimen| specimen.result).collect();
        statistics::deviation(&results)
    }

    /// Says why the group has no mean, or one of too few specimens for an outlier to show.
    pub fn note(&self) -> Option<&'static str> {
        if !self.flags.are_alike {
            return Some("no mean: the specimens differ in shape or size");
        }
        match self.kept().len() {
            0 => Some("no mean: every specimen is flagged"),
            1 => Some("only one specimen"),
            2 => Some("only two specimens"),
            _ => None,
        }
    }
}
