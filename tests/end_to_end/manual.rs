//! Follows a page of the manual as a reader would.

use std::process::Command;

use crate::lab::{Call, Lab, checkout};

/// Returns the fenced blocks from a heading to the next of its rank. Each comes as the words after its
/// opening fence, and its text.
pub fn blocks(page: &str, heading: &str) -> Vec<(String, String)> {
    let text = std::fs::read_to_string(checkout(page)).unwrap().replace("\r\n", "\n");
    let rank = format!("\n{} ", heading.split(' ').next().unwrap());
    let mut pieces = text.split_once(heading).unwrap().1.split("```");
    let mut blocks = Vec::new();
    // Prose and code take turns between the fences.
    while let (Some(prose), Some(block)) = (pieces.next(), pieces.next()) {
        if prose.contains(&rank) {
            break;
        }
        if let Some((fence, code)) = block.split_once('\n') {
            blocks.push((fence.into(), code.into()));
        }
    }
    blocks
}

/// Runs each `sh` block in the lab's folder, and returns what was printed. A block whose fence names a file
/// is saved as that file, or is appended to it if `>>` stands before the name.
pub fn follow(lab: &Lab, page: &str, heading: &str) -> String {
    let mut printed = String::new();
    for (fence, text) in blocks(page, heading) {
        if let Some((_, file)) = fence.split_once(" >>") {
            lab.append(file, &text);
        } else if let Some((_, file)) = fence.split_once(' ') {
            lab.write(file, &text);
        } else if fence == "sh" {
            printed += &Call::of(lab.prepare(&mut Command::new("sh")).args(["-ec", &text])).succeeds().out;
        }
    }
    printed
}
