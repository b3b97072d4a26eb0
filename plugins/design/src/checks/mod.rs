//! This layer finds problems that are well formed, but that the models cannot answer soundly.

pub mod inventories;
pub mod missing_data;
pub mod untested_values;
