//! These tests run whole operators without a host, on models and an optimizer that are simple enough for the
//! right answer to be known.

mod checks;
mod fake_model;
mod hill_climber;
mod picks;
mod roles;
mod searches;
mod suggestions;
