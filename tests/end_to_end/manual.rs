//! Follows a page of the manual as a reader would.

use std::process::Command;

use crate::lab::{Call, Lab, checkout};

/// The fenced blocks from a heading to the next of its rank: the words after each fence, and its text.
pub fn blocks(page: &str, heading: &str) -> Vec<(String, String)> {
    let text = std::fs::read_to_string(checkout(page)).unwrap().replace("\r\n", "\n");
    let rank = format!("\n{} ", heading.split(' ').next().unwrap());
    let mut pieces = text.split_once(heading).unwrap().1.split("```");
    let mut blocks = Vec::new();
    while let Some(block) = pieces.next().filter(|prose| !prose.contains(&rank)).and_then(|_| pieces.next()) {
        blocks.extend(block.split_once('\n').map(|(fence, text)| (fence.into(), text.into())));
    }
    blocks
}

/// Runs each `sh` block in the lab's folder, and saves each block whose fence names a file, or appends it after `>>`.
/// Returns what was printed.
pub fn follow(lab: &Lab, page: &str, heading: &str) -> String {
    let mut printed = String::new();
    for (fence, text) in blocks(page, heading) {
        if let Some((_, file)) = fence.split_once(" >>") {
            lab.write(file, lab.read(file) + &text);
        } else if let Some((_, file)) = fence.split_once(' ') {
            lab.write(file, &text);
        } else if fence == "sh" {
            printed += &Call::of(lab.prepare(&mut Command::new("sh")).args(["-ec", &text])).succeeds().out;
        }
    }
    printed
}
