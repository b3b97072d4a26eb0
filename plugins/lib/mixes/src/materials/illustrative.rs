//! A new study needs a table of materials before the lab has looked up its suppliers' figures. This file has
//! the *illustrative* ones that stand in for those.
//!
//! They are round figures of the usual order, and belong to no product or country.

use super::part::Part;
use super::words::{Family, has_word};

/// A row of a table of materials with this word in a cell may still have illustrative figures.
pub const MARK: &str = "illustrative";

#[derive(Clone, Copy)]
pub struct Figures {
    /// This is in kg of CO2 for each kg.
    pub co2: f64,
    /// This is in US dollars for each kg.
    pub cost: f64,
    /// This is that of the particles, in kg/m3.
    pub density: f64,
}

const CEMENT: Figures = Figures { co2: 0.85, cost: 0.11, density: 3150.0 };
const SLAG: Figures = Figures { co2: 0.08, cost: 0.09, density: 2900.0 };
const FLY_ASH: Figures = Figures { co2: 0.02, cost: 0.05, density: 2250.0 };
const SILICA_FUME: Figures = Figures { co2: 0.03, cost: 0.6, density: 2200.0 };
const FILLER: Figures = Figures { co2: 0.04, cost: 0.04, density: 2700.0 };
const ADDITION: Figures = Figures { co2: 0.2, cost: 0.15, density: 2500.0 };
const WATER: Figures = Figures { co2: 0.0003, cost: 0.001, density: 1000.0 };
const ADMIXTURE: Figures = Figures { co2: 1.5, cost: 2.0, density: 1100.0 };
const AGGREGATE: Figures = Figures { co2: 0.007, cost: 0.018, density: 2650.0 };
const RECYCLED_AGGREGATE: Figures = Figures { co2: 0.004, cost: 0.012, density: 2450.0 };
const STEEL_FIBRE: Figures = Figures { co2: 1.6, cost: 1.5, density: 7850.0 };
const POLYMER_FIBRE: Figures = Figures { co2: 2.5, cost: 4.0, density: 1100.0 };
const ANYTHING_ELSE: Figures = Figures { co2: 0.3, cost: 0.3, density: 2000.0 };

const ALL: [Figures; 13] = [
    CEMENT,
    SLAG,
    FLY_ASH,
    SILICA_FUME,
    FILLER,
    ADDITION,
    WATER,
    ADMIXTURE,
    AGGREGATE,
    RECYCLED_AGGREGATE,
    STEEL_FIBRE,
    POLYMER_FIBRE,
    ANYTHING_ELSE,
];

/// Returns the figures for the material of that name, which plays that part.
pub fn figures(name: &str, part: Part) -> Figures {
    match (part, Family::of(name)) {
        _ if has_word(name, "gypsum anhydrite") => FILLER,
        (Part::Cement | Part::Binder, _) => CEMENT,
        (Part::Slag, _) => SLAG,
        (Part::FlyAsh, _) => FLY_ASH,
        (Part::SilicaFume, _) => SILICA_FUME,
        (Part::Filler, _) => FILLER,
        (Part::Addition, _) => ADDITION,
        (Part::Water, _) => WATER,
        _ if part.is_aggregate() && has_word(name, "rca rfa recycl*") => RECYCLED_AGGREGATE,
        _ if part.is_aggregate() => AGGREGATE,
        (Part::Plasticizer, _) | (_, Some(Family::Admixture)) => ADMIXTURE,
        (_, Some(Family::Fibre)) if has_word(name, "steel") => STEEL_FIBRE,
        (_, Some(Family::Fibre)) => POLYMER_FIBRE,
        _ => ANYTHING_ELSE,
    }
}

/// Says whether a number is one of the illustrative emissions or prices.
pub fn is_factor(number: f64) -> bool {
    ALL.iter().any(|figures| [figures.co2, figures.cost].contains(&number))
}
