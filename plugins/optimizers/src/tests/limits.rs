//! The optimizers do not check their settings, because the SDK holds those against their schema. This test
//! shows that the schemas are enough: each setting has both limits, and a search works at either of them.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::schema;
use schemars::schema_for;
use serde_json::{Value as Json, json};

use super::problems::{DISC, solve};
use crate::alo::Alo;
use crate::ga::Ga;
use crate::grid::Grid;
use crate::mvo::Mvo;
use crate::nsga2::Nsga2;
use crate::pso::Pso;
use crate::random::RandomSearch;
use crate::rapso::Rapso;

/// The greatest values of these only make a search long, so they are not tried.
const SIZES: [&str; 3] = ["population", "generations", "levels"];

/// Returns a setting's value at its `minimum` or its `maximum`. A pair has both its numbers there.
fn value_at(limit: &str, setting: &Json) -> Json {
    if setting["type"] == "array" {
        let number = value_at(limit, &setting["items"]);
        return json!([number, number]);
    }
    assert!(setting[limit].is_number(), "there is no {limit} in {setting}");
    setting[limit].clone()
}

fn check_limits<O: Optimizer + Default>() {
    let settings_schema = schema_for!(O).to_value();
    let defaults = serde_json::from_value(json!(O::default())).unwrap();
    schema::checked(O::NAME, &settings_schema, defaults).unwrap();

    for (name, setting) in settings_schema["properties"].as_object().unwrap() {
        for limit in ["minimum", "maximum"] {
            let mut settings = json!({ "population": 12, "generations": 12 });
            settings[name] = value_at(limit, setting);
            if limit == "minimum" || !SIZES.contains(&name.as_str()) {
                let best = solve::<O>(&settings, &DISC, DISC.space(), 0).best;
                assert!(best.points.rows() > 0, "{} with {settings}", O::NAME);
            }
        }
    }
}

#[test]
fn every_setting_has_its_limits_in_the_schema_and_works_at_both() {
    check_limits::<Alo>();
    check_limits::<Ga>();
    check_limits::<Grid>();
    check_limits::<Mvo>();
    check_limits::<Nsga2>();
    check_limits::<Pso>();
    check_limits::<RandomSearch>();
    check_limits::<Rapso>();
}
