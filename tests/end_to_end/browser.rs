//! The live page in Chromium. `tests/browser/page.cjs` has the steps.

use std::io::Write;
use std::process::Command;

use crate::lab::{Call, Lab, checkout};

#[test]
fn the_page_works_in_a_browser() {
    let modules = checkout("target/lint/node_modules");
    let runs =
        |program: &str| Command::new(program).arg("--version").output().is_ok_and(|own| own.status.success());
    if !(runs("chromium") && runs("node") && modules.join("playwright-core").exists()) {
        let lack = "the browser tests need Chromium, Node.js and playwright-core, which .ci/run installs";
        assert!(std::env::var_os("POZZOLAN_NEEDS_BROWSER").is_none(), "{lack}");
        // `eprintln!` would be hidden from a test that passes.
        return writeln!(std::io::stderr(), "skipped: {lack}").unwrap();
    }
    let lab = Lab::quick_mix_design();
    let (pozzolan, mut node) = (lab.command(""), Command::new("node"));
    node.arg(checkout("tests/browser/page.cjs")).arg(pozzolan.get_program());
    for (name, value) in pozzolan.get_envs() {
        match value {
            Some(value) => node.env(name, value),
            None => node.env_remove(name),
        };
    }
    Call::of(node.env("NODE_PATH", modules).current_dir(lab.path(""))).succeeds().says("every step held");
}
