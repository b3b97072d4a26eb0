//! This module tells which columns of a mix are materials, and checks that an inventory counts them all.

pub mod illustrative;
mod listing;
mod part;
mod role;
mod rounding;
mod sums;
mod words;

pub use listing::{Evidence, Listing, VOLUME, Verdict, check_mixes};
pub use part::{Constituent, Constituents, GREATEST_DOSE, Part};
pub use role::{Measure, Role};
pub use rounding::for_weighing;
pub use sums::is_sum_of_some;
pub use words::{
    Family, Group, has_word, is_listed, is_of_same_kind, is_water_ratio, mentions_material, names_a_strength,
    names_an_activator, names_co2, words,
};
