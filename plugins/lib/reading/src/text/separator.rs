//! Names the separators that may stand between the cells of a text file.
//!
//! A separator is one byte. Two bytes have a special meaning: [`SPACE`] and [`NONE`].

use pozzolan_sdk::{Error, Result};

/// Cells stand between runs of spaces and tabs.
pub const SPACE: u8 = b' ';
/// Each line is one cell.
pub const NONE: u8 = b'\n';

/// The separators that are tried, with their names. Where two do equally well, the earlier wins, since a
/// comma is the likeliest to stand inside a cell.
pub const USUAL: [(u8, &str); 6] =
    [(b'\t', "tab"), (b';', "semicolon"), (b'|', "bar"), (b',', "comma"), (NONE, "none"), (SPACE, "space")];

/// The separator that the user has given in a setting, by its name or as the character itself.
pub fn named(name: &str) -> Result<u8> {
    if let Some((separator, _)) = USUAL.iter().find(|(_, known)| *known == name) {
        return Ok(*separator);
    }
    match name.as_bytes() {
        br"\t" => Ok(b'\t'),
        [only] if !matches!(only, b'"' | b'\r') => Ok(*only),
        _ => {
            let error = Error::new(format!("`{name}` is no separator"));
            Err(error.help("give one character, `tab`, `space` or `none`"))
        }
    }
}

/// Tells the user how a file was split.
pub fn describe(separator: u8) -> String {
    match USUAL.iter().find(|(known, _)| *known == separator) {
        Some((NONE, _)) => "one column, with no separator".into(),
        Some((_, name)) => format!("cells separated by {name}s"),
        None => format!("cells separated by `{}`", char::from(separator)),
    }
}
