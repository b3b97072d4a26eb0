//! Turns a file's bytes into text. encoding_rs decodes them, and chardetng guesses an encoding that is not
//! named.
//!
//! No crate does this in one call for a lab's files. Detectors are made for prose, while the only special
//! character in a table is often the `²` of `mm²` or the `µ` of `µm`. Left to themselves, both chardetng and
//! charset_normalizer then take a Windows-1252 file for Chinese. So this file adds one thing: it tells
//! chardetng to expect a Western encoding where the bytes hold no word in another script.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use pozzolan_sdk::{Error, Result, bail};

/// chardetng takes an expectation only as the domain of a web page, and any of Western Europe has the same
/// effect. It is a preference, so a lone `кН` or a word in Shift_JIS can still outweigh it.
const EXPECT_WESTERN: &[u8] = b"de";
/// So many bytes outside ASCII in a row are taken for a word in another script. Two are common in Western
/// words, such as `Größe`.
const SHORTEST_FOREIGN_WORD: usize = 3;
/// chardetng takes seconds over a whole log, so it gets only this many of the lines that can tell it
/// anything.
const MOST_SAMPLED_LINES: usize = 2000;

/// The encoding that the user has named in a setting.
pub fn named(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Error::new(format!("there is no encoding `{label}`")).help("try `utf-8` or `windows-1252`")
    })
}

/// Returns the text, and the encoding that it was in. A byte order mark overrules the `given` encoding.
pub fn decode(mut bytes: Vec<u8>, given: Option<&'static Encoding>) -> Result<(String, &'static Encoding)> {
    let declared = Encoding::for_bom(&bytes).map(|(encoding, _)| encoding).or(given);
    if declared.is_none() {
        // Most files are UTF-8, and this takes them without a copy, which matters for the large ones.
        match String::from_utf8(bytes) {
            Ok(text) => return Ok((text, UTF_8)),
            Err(error) => bytes = error.into_bytes(),
        }
    }
    let (text, encoding, is_malformed) = declared.unwrap_or_else(|| guess(&bytes)).decode(&bytes);
    if is_malformed {
        let before_fault = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        bail!("line {} is not valid {}; set `encoding`", before_fault.lines().count(), encoding.name());
    }
    Ok((text.into_owned(), encoding))
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let mut expectation = Some(EXPECT_WESTERN);
    let lines = bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r'));
    for line in lines.filter(|line| !line.is_ascii()).take(MOST_SAMPLED_LINES) {
        detector.feed(line, false);
        if line.split(u8::is_ascii).any(|run| run.len() >= SHORTEST_FOREIGN_WORD) {
            expectation = None;
        }
    }
    detector.guess(expectation, Utf8Detection::Deny)
}
