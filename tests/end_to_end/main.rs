//! These tests drive the real binary in temporary folders, as a user would. Each module tests one subject,
//! which its first lines name.
//!
//! Some modules only support the others. `lab` makes a test's folder and calls the binary in it, `running`
//! keeps a command in the background, `sheet` reads CSV results, `manual` follows a page of the manual, and
//! `small_disk` mounts a file system. `campaign`, `simulated` and `drawn` make up data with known answers.
//!
//! Tests that need another program are marked `#[ignore]`, and `.ci/run` runs them: see `tools`.

mod accuracy;
mod agreeing;
mod answers;
mod authoring;
mod beams;
mod browser;
mod cache_care;
mod caching;
mod campaign;
mod careless;
mod castable;
mod classes;
mod commands;
mod cracks;
mod crashes;
mod documents;
mod drafting;
mod drawn;
mod edits;
#[cfg(unix)]
mod examples;
mod explaining;
mod extending;
mod failures;
mod fields;
mod gross;
mod honesty;
mod images;
mod install;
mod lab;
mod leaks;
mod learners;
#[cfg(unix)]
mod manual;
mod mistakes;
mod mixes;
mod models;
mod notices;
mod operators;
mod origins;
mod papers;
mod parts;
mod pasting;
mod patterns;
mod photo_sets;
mod plugins;
mod python;
mod reading;
mod readmes;
mod records;
mod released;
mod report;
mod results;
mod roles;
mod running;
mod scoring;
mod serving;
mod sharing;
mod sheet;
mod simulated;
mod simulated_records;
#[cfg(target_os = "linux")]
#[expect(dead_code, reason = "only the example `simulate_data` renders the cylinder")]
mod simulated_stereo;
mod simulated_wall;
mod slurm;
#[cfg(target_os = "linux")]
mod small_disk;
mod small_labs;
mod specimens;
mod stereo;
mod studies;
mod study;
mod surveys;
mod tables;
mod targets;
mod tools;
mod unexplained;
mod units;
mod unpacking;
mod watching;
