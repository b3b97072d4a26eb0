//! The learners that are made of other learners.

pub mod auto;
pub mod blend;
pub mod prepare;
pub mod tuned;
