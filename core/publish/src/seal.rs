//! A sealed file carries its own hash, and so proves that nobody has edited it.
//!
//! The report and the record are sealed, because a run may replace them only if they are unedited.

use std::fs;
use std::path::Path;

use pozzolan_store::Digest;

const MARK: &str = "seal:";
const DIGITS: usize = 64;

/// This stands in a file until [`sealed`] fills the hash in.
pub const BLANK: &str = "seal:0000000000000000000000000000000000000000000000000000000000000000";

/// Finds where the digits of the last seal start.
fn position(text: &str) -> Option<usize> {
    let start = text.rfind(MARK)? + MARK.len();
    let has_room = text.get(start..start + DIGITS).is_some();
    if has_room { Some(start) } else { None }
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

/// Whether a sealed file may be written there, because there is none yet or its seal is unbroken.
pub fn is_free_or_unedited(path: &Path) -> bool {
    match fs::read_to_string(path) {
        Ok(text) => position(&text).is_some() && sealed(text.clone()) == text,
        Err(error) => error.kind() == std::io::ErrorKind::NotFound,
    }
}
