//! This module computes interventional Shapley values from plain numbers. Tables and settings are left to the
//! operator `explain.shap`.
//!
//! There are three ways: [`exact`] tries every coalition of features, [`sampled`] estimates from random
//! orders of them, and [`trees`] is exact and quick for a sum of trees. [`pairs`] has the same three for the
//! interactions of two features. [`game`] defines the terms that they all use.

pub mod descent;
pub mod exact;
pub mod game;
pub mod pairs;
mod patterns;
pub mod sampled;
#[cfg(test)]
mod tests;
pub mod trees;
mod walks;
