//! Loads a text file, and finds out whether it is JSON or delimited text, and with which separator.

pub mod encoding;
mod guess;
pub mod json;
pub mod separator;
pub mod split;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::Encoding;
use pozzolan_sdk::{Error, Result};

use crate::{Account, Options};

/// So many bytes or characters at the start of a file are looked at to tell text from binary data.
const PROBE_LENGTH: usize = 4096;
/// Text has no more control characters than this in its start. The value is a judgement: machines do write a
/// few, and a larger one would let more binary files through.
const MOST_CONTROL_CHARACTERS: usize = 40;
/// A file may always have this many NULs in its start, however short it is, since some exports pad with them.
const TOLERATED_NULS: usize = 10;
/// So many characters at the start of a text are looked at to recognise JSON or markup.
const OPENING_LENGTH: usize = 200;
/// XML, HTML and PDF files start with these. Some programs export them under the extension `.xls`.
const MARKUP_OPENINGS: [&str; 5] = ["<?xml", "<html", "<!doc", "<tabl", "%pdf-"];

pub enum Text {
    Json(String),
    Delimited { text: String, separator: u8 },
}

/// Reads the whole lines within the first `most_bytes` of a file.
pub fn read(path: &Path, most_bytes: u64, options: &Options, account: &mut Account) -> Result<Text> {
    let bytes = load(path, most_bytes, options)?;
    let given_encoding = options.encoding.as_deref().map(encoding::named).transpose()?;
    let (text, encoding) = encoding::decode(bytes, given_encoding)?;
    account.step(format!("text in {}", encoding.name()));

    let mut opening: String = text.trim_start().chars().take(OPENING_LENGTH).collect();
    opening.retain(|character| !character.is_whitespace());
    if options.separator.is_none() && is_json(&text, &opening) {
        account.step("JSON, with an object for each row");
        return Ok(Text::Json(text));
    }
    if has_many_control_characters(&text) || is_markup(&opening) {
        let error = Error::new("it is not delimited text, a workbook or Parquet");
        return Err(error.help("save it as CSV or xlsx"));
    }
    let separator = match &options.separator {
        Some(name) => separator::named(name)?,
        None => guess::likeliest_separator(&text),
    };
    account.step(separator::describe(separator));
    Ok(Text::Delimited { text, separator })
}

/// Loads the bytes. A binary file is refused after its start, before the rest of it takes any memory.
fn load(path: &Path, most_bytes: u64, options: &Options) -> Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    let mut file = file.take(most_bytes);
    let mut bytes = Vec::with_capacity(PROBE_LENGTH);
    file.by_ref().take(PROBE_LENGTH as u64).read_to_end(&mut bytes)?;

    // UTF-16 is full of NULs too, but it is read only where the file or the user says so.
    let nuls = bytes.iter().filter(|byte| **byte == 0).count();
    let is_binary = nuls > TOLERATED_NULS && 4 * nuls > bytes.len();
    if is_binary && Encoding::for_bom(&bytes).is_none() && options.encoding.is_none() {
        let error = Error::new("it is not text, a workbook or Parquet");
        return Err(error.help("if it is text in UTF-16, set `encoding`"));
    }

    bytes.reserve_exact((size.min(most_bytes) as usize).saturating_sub(PROBE_LENGTH));
    file.read_to_end(&mut bytes)?;
    if size > most_bytes {
        let last_line_break = bytes.iter().rposition(|byte| matches!(byte, b'\n' | b'\r'));
        bytes.truncate(last_line_break.unwrap_or(0));
    }
    Ok(bytes)
}

/// `opening` is the start of the text without its spaces.
fn is_json(text: &str, opening: &str) -> bool {
    opening.starts_with("[{")
        || opening.starts_with("{\"")
        || text.lines().take(3).any(|line| line.starts_with("{\""))
}

fn is_markup(opening: &str) -> bool {
    let opening = opening.to_lowercase();
    MARKUP_OPENINGS.iter().any(|markup| opening.starts_with(markup))
}

/// Spaces, NULs and the escapes of printers do not count.
fn has_many_control_characters(text: &str) -> bool {
    let is_control = |character: &char| {
        character.is_control() && !character.is_whitespace() && !matches!(character, '\0' | '\u{1b}')
    };
    text.chars().take(PROBE_LENGTH).filter(is_control).count() > MOST_CONTROL_CHARACTERS
}
