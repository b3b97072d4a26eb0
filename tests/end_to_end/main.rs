//! Tests that drive the real binary in temporary folders.

mod accuracy;
mod cache_care;
mod caching;
mod commands;
mod crashes;
mod documents;
mod edits;
mod install;
mod lab;
mod learners;
mod mistakes;
mod models;
mod parts;
mod plugins;
mod reading;
mod results;
mod running;
mod sheet;
mod specimens;
mod studies;
mod study;
mod tables;
mod watching;
