//! This crate knows what tables of concrete tests have in common.
//!
//! It tells from a column's name and unit what that is ([`vocabulary`], [`materials`]), finds the rows that
//! are tests of one mix ([`by_mix`]), splits such groups without parting them ([`deal`], [`strata`]), and
//! measures how far a new mix lies from the tested ones ([`Region`], [`Ranges`], [`nearest_tests`]). It also
//! holds the [`laws`] of strength, and the [`Reference`] that any model of strength can be held against.

mod ages;
mod close_pairs;
mod coordinates;
mod families;
mod folds;
mod groups;
mod kd_tree;
pub mod laws;
pub mod materials;
mod mix_columns;
mod nearest;
mod ranges;
mod reference;
mod region;
mod relations;
mod scatter;
mod sets;
pub mod strata;
pub mod vocabulary;

pub use folds::{count_groups, deal, deal_by_class, hold_out};
pub use groups::{among, by_mix};
pub use mix_columns::{ageless_columns, is_age, is_comparable, mix_columns};
pub use nearest::{Ages, nearest_tests};
pub use ranges::Ranges;
pub use reference::Reference;
pub use region::Region;
pub use relations::Relation;
pub use sets::Sets;
