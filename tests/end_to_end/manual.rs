//! Reads the code blocks of a page of the manual and runs them as a reader would, so that other tests can
//! check that the manual's examples work.

use std::process::Command;

use crate::lab::{Call, Lab, checkout};

/// Returns the fenced blocks between `heading` and the next heading of the same level. Each is a pair of the
/// words after its opening fence, such as `yaml pipeline.yaml`, and its text.
pub fn blocks(page: &str, heading: &str) -> Vec<(String, String)> {
    let text = std::fs::read_to_string(checkout(page)).unwrap().replace("\r\n", "\n");
    let next_heading = format!("\n{} ", heading.split(' ').next().unwrap());
    let (_, after_heading) = text.split_once(heading).unwrap();
    let mut pieces = after_heading.split("```");
    let mut blocks = Vec::new();
    // Prose and code take turns between the fences.
    while let (Some(prose), Some(block)) = (pieces.next(), pieces.next()) {
        if prose.contains(&next_heading) {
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
