//! This module finds the peak, yield and ultimate points of one load-deflection record, from plain numbers.
//!
//! The readings pass through its files in this order:
//!
//! 1. `load` takes fillers and spikes out of the loads.
//! 2. `record` pairs the loads with the deflections, makes both positive, and smooths them with `channel`.
//! 3. `envelope` leaves out the loops of unloading, and `toe` moves the zero of the deflection.
//! 4. `measures` reads the results from the envelope.

mod channel;
mod envelope;
mod load;
mod measures;
mod record;
#[cfg(test)]
mod tests;
mod toe;

pub use measures::{Definitions, Measures, Yield};
