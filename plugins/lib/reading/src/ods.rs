//! What calamine does not tell of an OpenDocument spreadsheet: its merged cells, its number formats, and how
//! far it expands.

use std::borrow::Cow;
use std::io::BufRead;

use calamine::Dimensions;
use pozzolan_sdk::{Result, spelling};
use quick_xml::events::{BytesStart, Event};

use crate::limits;
use crate::look::{Look, Looks};

/// Of one sheet.
#[derive(Default)]
pub struct Extras {
    pub merges: Vec<Dimensions>,
    /// A repeated cell is a range.
    looks: Vec<(Dimensions, Look)>,
}

impl Extras {
    pub fn looks(&self) -> Looks {
        let cells = |&(Dimensions { start, end }, look): &(Dimensions, Look)| {
            (start.0..=end.0).flat_map(move |row| (start.1..=end.1).map(move |column| ((row, column), look)))
        };
        self.looks.iter().flat_map(cells).collect()
    }
}

fn attribute<'a>(element: &'a BytesStart, name: &str) -> Option<Cow<'a, str>> {
    let mut attributes = element.attributes().flatten();
    Some(attributes.find(|attribute| attribute.key.local_name().as_ref() == name)?.value)
}

fn count(element: &BytesStart, name: &str) -> u32 {
    attribute(element, name).and_then(|value| value.parse().ok()).unwrap_or(1).max(1)
}

/// Those of each sheet in `content.xml`. Fails if its repeated rows and cells expand past the limits.
pub fn extras(content: impl BufRead) -> Result<Vec<Extras>> {
    let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(content), Vec::new());
    let mut sheets: Vec<Extras> = Vec::new();
    // The cells that the present one stands for, if it has a value.
    let mut cells: Option<Dimensions> = None;
    // The next row and column, and how often the present row and cell are repeated.
    let (mut next, mut repeats) = ((0u32, 0u32), (0u32, 0u32));
    // The extent of this sheet's values, the cells of the sheets before, and the bytes of all text.
    let (mut extent, mut earlier, mut bytes) = ((0usize, 0usize), 0usize, 0u64);
    loop {
        match reader.read_event_into(&mut buffer)? {
            Event::Eof => return Ok(sheets),
            Event::Text(text) => {
                if let Some((sheet, cells)) = sheets
                    .last_mut()
                    .zip(cells)
                    .filter(|_| text.len() > 2 && spelling::is_padded_number(&text))
                {
                    sheet.looks.push((cells, Look::Padded(text.len().min(30))));
                }
                cells.take_if(|_| !text.trim().is_empty());
                bytes = bytes.saturating_add(
                    text.len() as u64 * u64::from(repeats.0.min(1 << 20)) * u64::from(repeats.1.min(1 << 14)),
                )
            }
            Event::Start(element) | Event::Empty(element) => match element.local_name().as_ref() {
                "table" => {
                    sheets.push(Extras::default());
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
                    if let Some(sheet) = sheets.last_mut().filter(|_| rows > 0 || columns > 0) {
                        sheet.merges.push(Dimensions::new(
                            start,
                            (start.0.saturating_add(rows), start.1.saturating_add(columns)),
                        ));
                    }
                    repeats.1 = count(&element, "number-columns-repeated");
                    next.1 = next.1.saturating_add(repeats.1);
                    if ["value", "formula"].iter().any(|name| element.attributes_raw().contains(name)) {
                        extent = (next.0 as usize, extent.1.max(next.1 as usize));
                        cells = Some(Dimensions::new(start, (next.0.saturating_sub(1), next.1 - 1)));
                    } else {
                        (repeats.1, cells) = (0, None);
                    }
                    if attribute(&element, "value-type").is_some_and(|kind| kind == "percentage") {
                        sheets
                            .last_mut()
                            .into_iter()
                            .zip(cells)
                            .for_each(|(sheet, cells)| sheet.looks.push((cells, Look::Percent)));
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
