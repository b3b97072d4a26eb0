//! The live page in Chromium. `tests/browser/page.cjs` has the steps.

use std::process::Command;

use crate::lab::{BINARY, Call, Lab, checkout};
use crate::tools::{have, runs};

#[test]
fn the_page_works_in_a_browser() {
    let modules = checkout("target/tools/node_modules");
    let is_there = runs("chromium") && runs("node") && modules.join("playwright-core").exists();
    if !have(is_there, "Chromium, Node.js and playwright-core") {
        return;
    }
    let (lab, mut node) = (Lab::quick_mix_design(), Command::new("node"));
    lab.prepare(&mut node).arg(checkout("tests/browser/page.cjs")).arg(BINARY);
    Call::of(node.env("NODE_PATH", modules)).succeeds().says("every step held");
}
