//! Tests that drive the real binary in temporary folders.

mod accuracy;
mod cache_care;
mod caching;
mod commands;
mod crashes;
mod documents;
mod edits;
mod explaining;
mod install;
mod lab;
mod learners;
mod mistakes;
mod models;
mod parts;
mod plugins;
mod reading;
mod report;
mod results;
mod running;
mod scoring;
mod sheet;
mod specimens;
mod studies;
mod study;
mod tables;
mod watching;
