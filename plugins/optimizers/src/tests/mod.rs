//! These tests run whole searches on standard problems whose optima are known.

mod fronts;
mod limits;
mod problems;
mod searches;
