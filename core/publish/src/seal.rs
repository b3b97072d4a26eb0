//! Files that carry their own hash, and so prove that nobody has edited them.

use std::fs;
use std::path::Path;

use pozzolan_store::Digest;

const MARK: &str = "seal:";
const DIGITS: usize = 64;

/// Stands in a file until [`sealed`] fills the hash in.
pub const BLANK: &str = "seal:0000000000000000000000000000000000000000000000000000000000000000";

/// Where the digits of the last seal start.
fn position(text: &str) -> Option<usize> {
    let start = text.rfind(MARK)? + MARK.len();
    text.get(start..start + DIGITS).map(|_| start)
}

/// Writes the hash of a text, taken while its seal is blank, into its seal.
pub fn sealed(mut text: String) -> String {
    if let Some(start) = position(&text) {
        text.replace_range(start..start + DIGITS, &BLANK[MARK.len()..]);
        let digest = Digest::of_bytes(text.as_bytes()).to_string();
        text.replace_range(start..start + DIGITS, &digest);
    }
    text
}

pub fn is_free_or_unedited(path: &Path) -> bool {
    match fs::read_to_string(path) {
        Ok(text) => position(&text).is_some() && sealed(text.clone()) == text,
        Err(error) => error.kind() == std::io::ErrorKind::NotFound,
    }
}
