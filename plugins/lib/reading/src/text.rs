//! A text file's content, and its kind.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::string::FromUtf8Error;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use pozzolan_sdk::{Error, Result, bail};

use crate::{Account, Options, separator};

pub enum Text {
    Json(String),
    /// With its separator.
    Delimited(String, u8),
}

pub fn encoding(label: &str) -> Result<&'static Encoding> {
    let known = Encoding::for_label_no_replacement(label.as_bytes());
    known.ok_or_else(|| {
        Error::new(format!("there is no encoding `{label}`")).help("try `utf-8` or `windows-1252`")
    })
}

/// Reads whole lines, up to `most_bytes`.
pub fn read(path: &Path, most_bytes: u64, options: &Options, account: &mut Account) -> Result<Text> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    let mut bytes = Vec::with_capacity(size.min(4096) as usize);
    let mut file = file.take(most_bytes);
    file.by_ref().take(4096).read_to_end(&mut bytes)?;
    let nuls = bytes.iter().filter(|byte| **byte == 0).count();
    if 4 * nuls > bytes.len().max(40) && Encoding::for_bom(&bytes).is_none() && options.encoding.is_none() {
        return Err(Error::new("it is not text, a workbook or Parquet")
            .help("if it is text in UTF-16, set `encoding`"));
    }
    bytes.reserve_exact(size.min(most_bytes).saturating_sub(4096) as usize);
    file.read_to_end(&mut bytes)?;
    if size > most_bytes {
        bytes.truncate(bytes.iter().rposition(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(0));
    }
    let text = decode(bytes, options, account)?;
    let start: String = text.trim_start().chars().take(200).filter(|c| !c.is_whitespace()).collect();
    if options.separator.is_none()
        && (start.starts_with("[{")
            || text.lines().take(3).any(|line| line.starts_with("{\""))
            || start.starts_with("{\""))
    {
        account.how("JSON, with an object for each row");
        return Ok(Text::Json(text));
    }
    let controls = text
        .chars()
        .take(4096)
        .filter(|c| c.is_control() && !c.is_whitespace() && !matches!(c, '\0' | '\u{1b}'));
    if controls.count() > 40
        || ["<?xml", "<html", "<!doc", "<tabl", "%pdf-"]
            .contains(&start.to_lowercase().get(..5).unwrap_or_default())
    {
        return Err(
            Error::new("it is not delimited text, a workbook or Parquet").help("save it as CSV or xlsx")
        );
    }
    let separator =
        options.separator.as_deref().map_or_else(|| Ok(separator::guess(&text)), separator::named)?;
    account.how(separator::describe(separator));
    Ok(Text::Delimited(text, separator))
}

fn decode(bytes: Vec<u8>, options: &Options, account: &mut Account) -> Result<String> {
    let given = options.encoding.as_deref().map(encoding).transpose()?;
    let declared = Encoding::for_bom(&bytes).map(|(encoding, _)| encoding).or(given);
    let bytes = match String::from_utf8(bytes) {
        Ok(text) if declared.is_none() => {
            account.how("text in UTF-8");
            return Ok(text);
        }
        other => other.map_or_else(FromUtf8Error::into_bytes, String::into_bytes),
    };
    let encoding = declared.unwrap_or_else(|| legacy_encoding(&bytes));
    account.how(format!("text in {}", encoding.name()));
    let (text, _, is_broken) = encoding.decode(&bytes);
    if is_broken {
        let line = text.split('\u{fffd}').next().unwrap_or_default().lines().count();
        bail!("line {line} is not valid {}; set `encoding`", encoding.name());
    }
    Ok(text.into_owned())
}

fn legacy_encoding(bytes: &[u8]) -> &'static Encoding {
    let (mut detector, mut has_runs) = (EncodingDetector::new(Iso2022JpDetection::Deny), false);
    // It takes seconds over a whole log, of which only a few lines tell it anything.
    let lines = bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')).filter(|line| !line.is_ascii());
    for line in lines.take(2000) {
        detector.feed(line, false);
        has_runs |= line.windows(3).any(|three| three.iter().all(|byte| !byte.is_ascii()));
    }
    // A lone `²` or `°` is too little for it, and comes out as Chinese unless it is told to think of the West.
    detector.guess((!has_runs).then_some(b"de"), Utf8Detection::Deny)
}
