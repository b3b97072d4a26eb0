//! The binary works alone after `cargo install --git`, although cargo installs no libraries.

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
    let (target, built) = (Path::new(BINARY).ancestors().nth(2).unwrap(), lab.path("built"));
    std::fs::copy(BINARY, &built).unwrap();
    let mut install = Command::new(env!("CARGO"));
    install.args(["install", "--locked", "--git", &format!("file://{}", lab.path("source").display())]);
    let installed = Call::of(install.arg("--root").arg(lab.path("root")).arg("--target-dir").arg(target));
    _ = std::fs::remove_file(BINARY);
    std::fs::copy(built, BINARY).unwrap();
    installed.succeeds();
    std::fs::remove_dir_all(lab.path("source")).unwrap();

    let call = |arguments: &str| {
        let mut command = Command::new(lab.path("root/bin/pozzolan"));
        Call::of(
            command
                .args(arguments.split(' '))
                .current_dir(lab.path(""))
                .env_clear()
                .env("HOME", lab.path("home")),
        )
    };
    call("new study --from mix-design").succeeds();
    call("run study").succeeds().says("16 ran");
    assert!(lab.sheet("study/results/front.csv").rows.len() > 50);
}
