//! The forces in a reinforced rectangular section whose plane stays plane. Lengths are in mm, stresses in MPa, forces
//! in N, and tension is positive.

mod law;
mod section;

pub use law::{Law, LawInputs, Laws, StressStrain};
pub use section::{Section, Strains};
