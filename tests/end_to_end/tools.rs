//! Finds the other programs that some tests need.
//!
//! Such a test is marked `#[ignore]`, so that a plain `cargo test` reports it as skipped and never as passed.
//! `.ci/run` sets the programs up and then runs it. Without them it fails, and says what it needs.

use std::path::PathBuf;
use std::process::Command;

use crate::lab::checkout;

/// Says whether a program is on `PATH` and can be started.
pub fn runs(program: &str) -> bool {
    Command::new(program).arg("--version").output().is_ok_and(|output| output.status.success())
}

/// Returns the folder of the interpreter that has the packages in `tests/python/requirements.txt`.
pub fn python_folder() -> PathBuf {
    checkout(if cfg!(windows) { "target/tools/Scripts" } else { "target/tools/bin" })
}

#[track_caller]
pub fn require_python() {
    assert!(python_folder().exists(), "this test needs Python with pandas and XGBoost; .ci/run sets it up");
}

/// Checks that a browser can be driven, and returns the folder of the Node.js modules that do so.
#[track_caller]
pub fn require_browser() -> PathBuf {
    for program in ["chromium", "node"] {
        assert!(runs(program), "this test needs the program `{program}`; see .ci/run");
    }
    let modules = checkout("target/tools/node_modules");
    assert!(modules.join("playwright-core").exists(), "this test needs playwright-core; .ci/run sets it up");
    modules
}

/// Returns the folder of the Slurm cluster that `tests/slurm/cluster` has started for the tests, if it has.
pub fn test_cluster() -> Option<PathBuf> {
    std::env::var_os("POZZOLAN_TEST_CLUSTER").map(PathBuf::from)
}
