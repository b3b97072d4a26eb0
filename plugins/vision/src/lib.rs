//! The networks that look at pictures, on burn.

mod encoder;
mod pass;
mod schedule;
mod weights;

use pozzolan_sdk::prelude::*;

plugin!("vision", [Entry::learner::<encoder::Encoder>()]);
