//! Uses the live page in Chromium. The steps are in `tests/browser/page.cjs`.

use std::process::Command;

use crate::lab::{BINARY, Call, Lab, checkout};
use crate::tools::require_browser;

#[test]
#[ignore = "needs Chromium, Node.js and playwright-core; .ci/run sets them up"]
fn the_page_works_in_a_browser() {
    let modules = require_browser();
    let lab = Lab::quick_mix_design().with_plugin();
    let mut node = Command::new("node");
    lab.prepare(&mut node).arg(checkout("tests/browser/page.cjs")).arg(BINARY);
    Call::of(node.env("NODE_PATH", modules)).succeeds().says("every step held");
}
