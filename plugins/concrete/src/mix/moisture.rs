//! A mix is designed with its free water, while the aggregates and the admixtures in a lab bring water of
//! their own, or take some up. This file corrects a batch sheet for that, as ACI 211.1 does.

use pozzolan_mixes::materials::Part;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;

/// Even a lightweight aggregate seldom holds more water than this share of its dry mass.
const GREATEST_MOISTURE: f64 = 0.6;

// A doc comment on these two types would become part of the reference page of `mix.batch`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MoistureSettings {
    /// For an aggregate, all the water that it holds today, over its dry mass: `{ sand: 4 % }`.
    moisture: IndexMap<String, Quantity>,
    /// For each of those, the water that it holds when saturated and surface-dry: `{ sand: 1.2 % }`.
    absorption: IndexMap<String, Quantity>,
    /// The state in which the design gives its aggregates.
    designed: AggregateState,
    /// For a liquid admixture, the share of its mass that is not water: `{ superplasticizer: 30 % }`.
    solids: IndexMap<String, Quantity>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum AggregateState {
    /// Saturated and surface-dry.
    #[default]
    Saturated,
    /// Oven-dry.
    Dry,
}

/// How an ingredient is weighed, given the water in it.
pub struct Wetness {
    /// This is what is weighed, over the design's amount.
    pub factor: f64,
    /// This is the free water that it brings, over the design's amount. It is negative if it takes some up.
    pub free_water: f64,
    pub note: String,
}

impl MoistureSettings {
    /// Returns the wetness of each ingredient that has any, under its name among the `listed` ones.
    pub fn wetnesses(&self, listed: &Layout) -> Result<IndexMap<String, Wetness>> {
        let moistures = shares("moisture", &self.moisture, GREATEST_MOISTURE, listed)?;
        let absorptions = shares("absorption", &self.absorption, GREATEST_MOISTURE, listed)?;
        let mut wetnesses = IndexMap::new();
        for name in moistures.keys().chain(absorptions.keys()) {
            let (Some(moisture), Some(absorption)) = (moistures.get(name), absorptions.get(name)) else {
                let error = Error::new(format!("`{name}` needs both its `moisture` and its `absorption`"));
                return Err(error.help("an oven-dry aggregate has a moisture of `0 %`").at(at!()));
            };
            let dry = if self.designed == AggregateState::Dry { 1.0 } else { 1.0 / (1.0 + absorption) };
            let note = format!("as it is, with {} % of moisture", names::round(100.0 * moisture));
            wetnesses.insert(
                name.clone(),
                Wetness { factor: dry * (1.0 + moisture), free_water: dry * (moisture - absorption), note },
            );
        }
        for (name, solids) in shares("solids", &self.solids, 1.0, listed)? {
            if wetnesses.contains_key(&name) {
                let error = Error::new(format!("`{name}` has both a `moisture` and `solids`"));
                return Err(error.help("`solids` is for a liquid admixture").at(at!("solids", &name)));
            }
            let note = format!("{} % of it is water", names::round(100.0 * (1.0 - solids)));
            wetnesses.insert(name, Wetness { factor: 1.0, free_water: 1.0 - solids, note });
        }
        if !wetnesses.is_empty() && !listed.columns.iter().any(|column| Part::of(column) == Part::Water) {
            let error = Error::new("no ingredient is the water, which the moisture would correct");
            return Err(error.help("list it under `ingredients`").at(at!("ingredients")));
        }
        Ok(wetnesses)
    }
}

/// Reads a setting that gives a share for some ingredients.
fn shares(
    setting: &str,
    given: &IndexMap<String, Quantity>,
    greatest: f64,
    listed: &Layout,
) -> Result<IndexMap<String, f64>> {
    let mut shares = IndexMap::new();
    for (name, quantity) in given {
        let place = at!(setting, name);
        let column = listed.column(name).map_err(|error| error.at(place.clone()))?;
        if Part::of(column) == Part::Water {
            return Err(
                Error::new(format!("`{name}` is the mixing water, which has no `{setting}`")).at(place)
            );
        }
        let share = quantity.in_unit(&Unit::ONE).map_err(|error| error.at(place.clone()))?;
        // A bare 0.5 could be half a percent as well as half.
        if quantity.unit.is_none() && share != 0.0 {
            return Err(Error::new(format!("`{quantity}` has no unit"))
                .help("write a percentage, as `4 %`")
                .at(place));
        }
        if !(0.0..=greatest).contains(&share) {
            return Err(Error::new(format!("it must be from 0 to {} %", 100.0 * greatest)).at(place));
        }
        shares.insert(column.name.clone(), share);
    }
    Ok(shares)
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::FromValue;
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::mix::batch::Batch;

    /// Returns what to weigh of the cement, the water, the sand and the admixture for a cubic metre, and
    /// their total.
    fn weigh(mut settings: Json) -> Vec<f64> {
        let mut mix = Table::new(1);
        for (name, amount) in [("cement", 350.0), ("water", 175.0), ("sand", 816.0), ("admixture", 5.0)] {
            mix = mix.with(Column::number(name, Unit::parse("kg/m3")), vec![amount]);
        }
        settings["ingredients"] = json!(["cement", "water", "sand", "admixture"]);
        settings["litres"] = json!(1000);
        let batch: Batch = serde_json::from_value(settings).unwrap();
        let mut outputs = batch.run(&Task::new(Host::NONE, 0).with("data", mix)).unwrap();
        Table::from_value(outputs.remove(0)).unwrap().numbers("weigh").unwrap()
    }

    #[test]
    fn the_water_in_the_sand_and_the_admixture_is_taken_off() {
        // The sand is 800 kg when dry, so it brings 24 kg. The admixture brings 3 kg.
        let settings = json!({
            "moisture": { "sand": "5 %" },
            "absorption": { "sand": "2 %" },
            "solids": { "admixture": "40 %" },
        });
        assert_eq!(weigh(settings), [350.0, 148.0, 840.0, 5.0, 1343.0]);
    }

    #[test]
    fn a_dry_sand_needs_more_water_and_waste_adds_to_all() {
        let settings = json!({ "moisture": { "sand": 0 }, "absorption": { "sand": "2 %" }, "waste": 0.1 });
        assert_eq!(weigh(settings), [385.0, 210.1, 880.0, 5.5, 1481.0]);
    }

    #[test]
    fn a_sand_that_brings_more_than_all_the_water_leaves_no_total() {
        let weighed = weigh(json!({ "moisture": { "sand": "30 %" }, "absorption": { "sand": "2 %" } }));
        assert!(weighed[1].is_nan() && weighed[4].is_nan());
    }
}
