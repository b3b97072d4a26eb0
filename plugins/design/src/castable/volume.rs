//! The amounts of a mix are for one cubic metre, so with its air they must make one. A search that is free of
//! that saves cement by simply making less concrete.

use pozzolan_mixes::materials::{Part, VOLUME};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{names, statistics};

use crate::models::{Surrogate, TestedInputs};
use crate::problem::{Assignment, Problem, WEIGHING_TOLERANCE};

/// A concrete that is not air-entrained holds about this share of air.
const USUAL_AIR: f64 = 0.02;
/// Where the tested mixes have a volume outside this range, the inventory does not describe a whole cubic
/// metre.
const PLAUSIBLE_VOLUMES: std::ops::Range<f64> = 0.9..1.05;

pub struct Volume {
    pub column: Column,
    /// The materials must take so many m3.
    wanted: f64,
    /// This says where that number comes from.
    source: &'static str,
}

impl Volume {
    /// Returns the rule, unless there is no one inventory of a cubic metre, no aggregate is free to fill it,
    /// or the user's constraints settle the volume otherwise.
    pub fn of(problem: &Problem, models: &[impl Surrogate], host: Host) -> Result<Option<Self>> {
        let mut inventories =
            problem.columns.calls.iter().filter(|call| problem.models[call.model].listing().is_some());
        let (Some(call), None) = (inventories.next(), inventories.next()) else { return Ok(None) };
        let outputs = problem.models[call.model].outputs();
        let Some(position) = outputs.iter().position(|output| output.name == VOLUME) else { return Ok(None) };
        let column = call.outputs()[position].clone();
        let is_per_volume = column.unit.as_ref().is_some_and(|unit| unit.converts_to(&Unit::ONE));
        let has_free_aggregate = problem.inputs.iter().any(|input| {
            matches!(input.assignment, Assignment::Varied(_)) && Part::of(&input.column).is_aggregate()
        });
        if !is_per_volume || !has_free_aggregate {
            return Ok(None);
        }

        let (wanted, source) = match (problem.air, tested_volume(&models[call.model], models)?) {
            (Some(air), _) => (1.0 - air, "as `air` asks"),
            (None, None) => (1.0 - USUAL_AIR, "which leaves the usual 2 % of air"),
            (None, Some(tested)) if PLAUSIBLE_VOLUMES.contains(&tested) => (tested, "as in the tested mixes"),
            (None, Some(tested)) => {
                host.warn(format!(
                    "by these densities the tested mixes take {} m3, so the designs are not held to a cubic \
                     metre: check the densities, or set `air: 2 %`",
                    names::round(tested)
                ));
                return Ok(None);
            }
        };
        let volume = Self { column, wanted, source };
        if volume.suits_constraints(problem) { Ok(Some(volume)) } else { Ok(None) }
    }

    /// Says whether the user has constrained the volume that some inventory gives.
    pub fn is_constrained(problem: &Problem) -> bool {
        let mut volumes =
            problem.columns.outputs().into_iter().filter(|output| output.name.ends_with(VOLUME));
        volumes.any(|volume| {
            problem.goals.constraints.iter().any(|constraint| constraint.condition.reads(volume))
        })
    }

    /// Says whether the user's constraints on the volume leave it open, and allow the wanted one.
    fn suits_constraints(&self, problem: &Problem) -> bool {
        let design = Table::new(1).with(&self.column, vec![self.wanted]);
        let conditions = problem.goals.constraints.iter().map(|constraint| &constraint.condition);
        conditions.filter(|condition| condition.reads(&self.column)).all(|condition| {
            // A condition that needs further columns gives an error here.
            !condition.is_equation()
                && condition.misses(&design, 0.0).is_ok_and(|misses| misses[0].relative == 0.0)
        })
    }

    pub fn departures(&self, designs: &Table) -> Result<Vec<f64>> {
        let volumes = designs.numbers(&self.column.name)?;
        Ok(volumes.into_iter().map(|volume| (volume / self.wanted - 1.0) / WEIGHING_TOLERANCE).collect())
    }

    pub fn in_words(&self) -> String {
        format!("have {:.3} m3 of materials in a cubic metre, {}", self.wanted, self.source)
    }
}

/// Returns the median volume of the tested mixes, if some model's tests have all the inventory's materials.
fn tested_volume(inventory: &impl Surrogate, models: &[impl Surrogate]) -> Result<Option<f64>> {
    for tested in TestedInputs::of(models)?.tables {
        if let Ok(sums) = inventory.predict(&tested) {
            let median = statistics::median(sums.numbers(VOLUME)?);
            if median.is_finite() {
                return Ok(Some(median));
            }
        }
    }
    Ok(None)
}
