//! What calamine does not tell of an OpenDocument spreadsheet: its merged cells, and how far it expands.

use std::io::BufRead;

use calamine::Dimensions;
use pozzolan_sdk::Result;
use quick_xml::events::{BytesStart, Event};

use crate::limits;

fn count(element: &BytesStart, name: &str) -> u32 {
    let attribute =
        element.attributes().flatten().find(|attribute| attribute.key.local_name().as_ref() == name);
    attribute.and_then(|attribute| attribute.value.parse().ok()).unwrap_or(1).max(1)
}

/// The merged cells of each sheet in `content.xml`. Fails if its repeated rows and cells expand past the limits.
pub fn merges(content: impl BufRead) -> Result<Vec<Vec<Dimensions>>> {
    let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(content), Vec::new());
    let mut sheets: Vec<Vec<Dimensions>> = Vec::new();
    // The next row and column, and how often the present row and cell are repeated.
    let (mut next, mut repeats) = ((0u32, 0u32), (0u32, 0u32));
    // The extent of this sheet's values, the cells of the sheets before, and the bytes of all text.
    let (mut extent, mut earlier, mut bytes) = ((0usize, 0usize), 0usize, 0u64);
    loop {
        match reader.read_event_into(&mut buffer)? {
            Event::Eof => return Ok(sheets),
            Event::Text(text) => {
                bytes = bytes.saturating_add(
                    text.len() as u64 * u64::from(repeats.0.min(1 << 20)) * u64::from(repeats.1.min(1 << 14)),
                )
            }
            Event::Start(element) | Event::Empty(element) => match element.local_name().as_ref() {
                "table" => {
                    sheets.push(Vec::new());
                    (earlier, extent, next) = (earlier + extent.0 * extent.1, (0, 0), (0, 0));
                }
                "table-row" => {
                    repeats = (count(&element, "number-rows-repeated"), 0);
                    next = (next.0.saturating_add(repeats.0), 0);
                }
                "table-cell" | "covered-table-cell" => {
                    let start = (next.0.saturating_sub(repeats.0), next.1);
                    let [rows, columns] = ["number-rows-spanned", "number-columns-spanned"]
                        .map(|name| count(&element, name) - 1);
                    if let Some(merges) = sheets.last_mut().filter(|_| rows > 0 || columns > 0) {
                        merges.push(Dimensions::new(
                            start,
                            (start.0.saturating_add(rows), start.1.saturating_add(columns)),
                        ));
                    }
                    repeats.1 = count(&element, "number-columns-repeated");
                    next.1 = next.1.saturating_add(repeats.1);
                    if ["value", "formula"].iter().any(|name| element.attributes_raw().contains(name)) {
                        extent = (next.0 as usize, extent.1.max(next.1 as usize));
                    } else {
                        repeats.1 = 0;
                    }
                }
                "s" => {
                    bytes = bytes.saturating_add(
                        u64::from(count(&element, "c").min(1 << 15))
                            * u64::from(repeats.0.min(1 << 20))
                            * u64::from(repeats.1.min(1 << 14)),
                    )
                }
                _ => {}
            },
            _ => {}
        }
        limits::workbook_size(bytes, earlier.saturating_add(extent.0.saturating_mul(extent.1)))?;
        buffer.clear();
    }
}
