//! The `mix.` operators work out what a mix is made of, and what its strength would be in another test.

mod absolute_volume;
mod basis;
pub mod batch;
mod batch_sheet;
mod code_relations;
pub mod convert;
mod density;
mod dose;
pub mod forecast;
pub mod inventory;
mod material_columns;
mod moisture;
pub mod proportion;
mod specimen_size;
pub mod sums;
