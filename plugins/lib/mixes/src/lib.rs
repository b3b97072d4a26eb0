//! Which rows of a table are one recipe, how to split them, and how far a row lies from the tested ones.

mod ages;
mod coordinates;
mod families;
mod folds;
mod groups;
pub mod materials;
mod neighbours;
mod recipe;
mod region;
mod scatter;
mod sets;
pub mod strata;
pub mod vocabulary;

pub use folds::{count, deal, hold_out};
pub use groups::{among, by_recipe};
pub use recipe::{ageless_columns, is_age, recipe_columns};
pub use region::{Ranges, Region};
pub use sets::Sets;
