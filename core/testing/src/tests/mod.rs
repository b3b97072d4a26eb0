//! Tests of the kit, and of those contracts of the SDK that need a host.

mod example_results;
mod faults;
mod foreign_plugin;
mod nesting;
mod operators;
mod threads;
mod wrapping;

use std::fmt::Debug;

use pozzolan_sdk::Result;

/// Asserts that `result` is an error in which `words` stand.
#[track_caller]
fn assert_fails<T: Debug>(result: Result<T>, words: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(words), "`{words}` is not in: {error}");
}
