//! These tests draw each kind of figure, and read its SVG back as a reader would.

mod awkward;
mod beeswarm;
mod journal;
mod numbers;
mod pareto;
mod parity;
mod picture;
mod tables;
mod text_box;
mod units;
