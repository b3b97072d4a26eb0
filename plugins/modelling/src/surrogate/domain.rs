//! This file decides whether a row is *outside the data* that a model was fitted on.
//!
//! The flag `outside`, the distances that a search keeps within, and the ranges that the page shows all come
//! from here, so they cannot disagree.

use pozzolan_mixes::{Ranges, Region, Relation, vocabulary};
use pozzolan_sdk::formula::Derivation;
use pozzolan_sdk::prelude::*;

use super::payload::{Payload, TestedRanges};

/// The inputs for which a model has been tested.
pub struct Domain {
    /// A shared model has no region, since that is made of the tests. It goes by the ranges alone.
    region: Option<Region>,
    pub ranges: TestedRanges,
    /// Every tested mix kept these. That of the volume is left out, since a mix may well have other air.
    relations: Vec<Relation>,
}

impl Domain {
    pub fn of(payload: &Payload, derivation: &Derivation) -> Result<Self> {
        if let Some(ranges) = &payload.ranges {
            return Ok(Self { region: None, ranges: ranges.clone(), relations: Vec::new() });
        }
        let region = Region::new(&payload.tested, &payload.mix_columns, Some(payload.spacing))?;
        // A derived feature may need an input that is no number or text, which the tested rows lack.
        let all_columns = derivation.apply(&payload.tested).unwrap_or(Table::new(0));
        let is_derived = |name: &&str| derivation.columns().any(|derived| derived.name == *name);
        let derived = all_columns.select(all_columns.layout().names().filter(is_derived))?;
        let ranges = TestedRanges { inputs: Ranges::of(&payload.tested)?, derived: Ranges::of(&derived)? };
        let mut relations = Vec::new();
        if vocabulary::is_of_mixes(&payload.inputs, &payload.inner.signature.outputs) {
            relations = Relation::all_in(&payload.tested)?;
            relations.retain(|relation| !relation.is_of_volume());
        }
        Ok(Self { region: Some(region), ranges, relations })
    }

    pub fn has_tests(&self) -> bool {
        self.region.is_some()
    }

    /// Returns how far each row lies from the tests, given the rows with their derived columns too. See
    /// [`Distance`](pozzolan_sdk::offers::Distance).
    pub fn distances(&self, inputs: &Table, derived: &Table) -> Result<Vec<f64>> {
        let mut distances = match &self.region {
            Some(region) => region.distances(inputs)?,
            None => vec![0.0; inputs.rows()],
        };
        self.ranges.inputs.widen(&mut distances, inputs)?;
        self.ranges.derived.widen(&mut distances, derived)?;
        for relation in &self.relations {
            for (distance, departure) in distances.iter_mut().zip(relation.departures(inputs)?) {
                // The logarithm keeps a broken relation from dwarfing all other distances.
                if departure.abs() > 1.0 {
                    *distance = distance.max(1.0 + departure.abs().ln().min(f64::MAX));
                }
            }
        }
        Ok(distances)
    }

    pub fn outside(&self, inputs: &Table, derived: &Table) -> Result<Vec<bool>> {
        Ok(self.distances(inputs, derived)?.into_iter().map(|distance| distance > 1.0).collect())
    }
}
