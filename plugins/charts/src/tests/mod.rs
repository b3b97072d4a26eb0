//! Each kind of figure is drawn and read back as a reader would.

mod awkward;
mod beeswarm;
mod numbers;
mod pareto;
mod parity;
mod picture;
