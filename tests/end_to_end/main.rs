//! Tests that drive the real binary in temporary folders.

mod accuracy;
mod caching;
mod commands;
mod documents;
mod install;
mod lab;
mod mistakes;
mod models;
mod parts;
mod plugins;
mod sheet;
mod study;
