//! The other programs that some tests need. `.ci/run` installs them, and elsewhere those tests say that they are skipped.

use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use crate::lab::checkout;

pub fn runs(program: &str) -> bool {
    Command::new(program).arg("--version").output().is_ok_and(|own| own.status.success())
}

/// Passes `is_there` on, and says what a test lacks if it is false.
pub fn have(is_there: bool, what: &str) -> bool {
    if !is_there {
        assert!(std::env::var_os("POZZOLAN_SKIP_NOTHING").is_none(), "this test needs {what}");
        // `eprintln!` would be hidden from a test that passes.
        _ = writeln!(std::io::stderr(), "skipped a test that needs {what}, which .ci/run installs");
    }
    is_there
}

/// The folder of the interpreter that has `tests/python/requirements.txt`.
pub fn python_folder() -> PathBuf {
    checkout(if cfg!(windows) { "target/tools/Scripts" } else { "target/tools/bin" })
}

pub fn have_python() -> bool {
    have(python_folder().exists(), "Python with pandas and XGBoost")
}
