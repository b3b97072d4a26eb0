//! Checks that the binary works alone after `cargo install --git` or `pip install`. Neither installs a
//! library, so the standard plugins must travel inside the binary.

use std::path::Path;
use std::process::Command;

use crate::lab::{BINARY, Call, Lab, checkout};

#[test]
#[ignore = "moves the binary that the other tests use; .ci/run runs it alone"]
fn the_installed_binary_runs_a_study_with_the_sources_gone() {
    let lab = Lab::empty();
    Call::of(Command::new("git").args(["clone", "--quiet"]).arg(checkout("")).arg(lab.path("source")))
        .succeeds();
    // The same target folder spares the dependencies a second build. Cargo then takes the binary out of it.
    let target = Path::new(BINARY).ancestors().nth(2).unwrap();
    let built = lab.path("built");
    std::fs::copy(BINARY, &built).unwrap();
    let mut install = Command::new(env!("CARGO"));
    install.args(["install", "--locked", "--git", &format!("file://{}", lab.path("source").display())]);
    let installed = Call::of(install.arg("--root").arg(lab.path("root")).arg("--target-dir").arg(target));
    // Cargo has already moved the binary away, unless the build failed.
    std::fs::remove_file(BINARY).ok();
    std::fs::copy(built, BINARY).unwrap();
    installed.succeeds();
    std::fs::remove_dir_all(lab.path("source")).unwrap();

    assert_runs_a_study(&lab, "root/bin/pozzolan");
}

#[test]
#[ignore = "needs the wheel; .ci/run sets it up"]
fn the_wheel_runs_a_study_in_a_new_virtual_environment() {
    let lab = Lab::empty();
    let wheels = checkout("target/wheels");
    Call::of(Command::new("python3").args(["-m", "venv"]).arg(lab.path("venv"))).succeeds();
    Call::of(
        Command::new(lab.path("venv/bin/pip"))
            .args(["install", "--no-index", "pozzolan", "--find-links"])
            .arg(wheels),
    )
    .succeeds();
    assert_runs_a_study(&lab, "venv/bin/pozzolan");
}

/// Checks that an installed binary, with an empty environment, runs all the nodes of the mix-design study
/// and has the same plugins as the binary that was built here.
fn assert_runs_a_study(lab: &Lab, binary: &str) {
    let call = |arguments: &str| {
        let mut command = Command::new(lab.path(binary));
        command.args(arguments.split(' ')).current_dir(lab.path(""));
        command.env_clear().env("HOME", lab.path("home")).env("POZZOLAN_CONFIG_DIR", lab.path("settings"));
        Call::of(&mut command)
    };
    call("new study --from mix-design").succeeds();
    call("run study").succeeds().says("17 ran");
    assert!(lab.sheet("study/results/front.csv").rows.len() > 50);
    assert_eq!(call("plugin list").succeeds().out, lab.call("plugin list").out);
}
