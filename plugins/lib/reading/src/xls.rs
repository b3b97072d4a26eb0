//! What calamine does not tell of an xls workbook: the number formats of its cells. The sections are those of
//! Microsoft's specification, MS-XLS.

use std::collections::HashMap;
use std::io::{Read, Seek};

use pozzolan_sdk::Result;

use crate::look::{Look, Looks};

const BOF: u16 = 0x0809;
const EOF: u16 = 0x000A;
const BOUND_SHEET: u16 = 0x0085;
const FORMAT: u16 = 0x041E;
const XF: u16 = 0x00E0;
const NUMBER: u16 = 0x0203;
const RK: u16 = 0x027E;
const MUL_RK: u16 = 0x00BD;
const FORMULA: u16 = 0x0006;

fn word(bytes: &[u8], at: usize) -> u16 {
    bytes.get(at..at + 2).map_or(0, |two| u16::from_le_bytes([two[0], two[1]]))
}

/// The type and content of each record, up to the end of the substream that `stream` starts with (2.1.4).
fn records(mut stream: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    let mut depth = 0;
    std::iter::from_fn(move || {
        let (kind, content);
        (kind, (content, stream)) =
            (word(stream, 0), stream.get(4..)?.split_at_checked(word(stream, 2).into())?);
        // A chart is a substream within its sheet's.
        depth += i32::from(kind == BOF) - i32::from(kind == EOF);
        (depth > 0).then_some((if depth == 1 { kind } else { BOF }, content))
    })
}

/// For each sheet, in the workbook's order.
pub fn looks(file: impl Read + Seek) -> Result<Vec<Looks>> {
    let (mut container, mut stream) = (cfb::CompoundFile::open(file)?, Vec::new());
    let is_recent = container.is_stream("Workbook");
    container.open_stream(if is_recent { "Workbook" } else { "Book" })?.read_to_end(&mut stream)?;

    let mut formats = HashMap::from([(9, Some(Look::Percent)), (10, Some(Look::Percent))]);
    let (mut styles, mut starts) = (Vec::new(), Vec::new());
    for (kind, record) in records(&stream) {
        match kind {
            FORMAT => {
                // Excel 5 has a byte for the length. Later ones have two, and a flag for wide letters (2.5.294).
                let is_wide = is_recent && record.get(4).is_some_and(|flags| flags & 1 == 1);
                let letters =
                    record.iter().skip(if is_recent { 5 } else { 3 }).step_by(1 + usize::from(is_wide));
                formats.insert(
                    word(record, 0),
                    Look::of(&letters.map(|&byte| char::from(byte)).collect::<String>()),
                );
            }
            XF => styles.push(word(record, 2)),
            BOUND_SHEET => starts.push(usize::from(word(record, 0)) | usize::from(word(record, 2)) << 16),
            _ => {}
        }
    }
    let mut ordered = starts.clone();
    ordered.sort_unstable();
    let sheet = |start: usize| {
        // Sheets that overlap are damage, and must not be walked over and over.
        let next = ordered.get(ordered.partition_point(|other| *other < start) + 1);
        let mut looks = Looks::new();
        for (kind, record) in
            records(stream.get(start..next.map_or(stream.len(), |end| *end)).unwrap_or_default())
        {
            let cells = match kind {
                NUMBER | RK | FORMULA => 1,
                MUL_RK => record.len().saturating_sub(6) / 6,
                _ => 0,
            };
            looks.extend((0..cells).filter_map(|i| {
                let look = (*formats.get(styles.get(usize::from(word(record, 4 + 6 * i)))?)?)?;
                Some(((word(record, 0).into(), u32::from(word(record, 2)) + i as u32), look))
            }));
        }
        looks
    };
    Ok(starts.iter().copied().map(sheet).collect())
}
