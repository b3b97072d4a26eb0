//! Parses a rectangle of cells as a spreadsheet writes it: `B3:F40`, or `A:F` and `3:40` with open ends.

use std::ops::RangeInclusive;

use pozzolan_sdk::{Error, Result};

/// A spreadsheet's last column is `XFD`.
const MOST_LETTERS: usize = 3;

pub struct CellRange {
    /// The lines of the file, counted from 1.
    pub lines: RangeInclusive<u32>,
    /// The columns, counted from 0.
    pub columns: RangeInclusive<usize>,
}

impl CellRange {
    pub fn parse(text: &str) -> Result<Self> {
        Self::from_corners(text).ok_or_else(|| {
            Error::new("this is no range of cells").help("write it as `B3:F40`, `A:F` or `3:40`")
        })
    }

    fn from_corners(text: &str) -> Option<Self> {
        let (first, last) = text.split_once(':')?;
        let first = Corner::parse(first)?;
        let last = Corner::parse(last)?;
        let lines = first.line.unwrap_or(1)..=last.line.unwrap_or(u32::MAX);
        let columns = first.column.unwrap_or(0)..=last.column.unwrap_or(usize::MAX);
        if lines.is_empty() || columns.is_empty() {
            return None;
        }
        Some(Self { lines, columns })
    }
}

/// One end of a range. It may leave out its column or its line.
struct Corner {
    column: Option<usize>,
    line: Option<u32>,
}

impl Corner {
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let (letters, digits) = text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count());
        if letters.len() > MOST_LETTERS {
            return None;
        }
        // `A` is 1 and `AA` is 27, so 0 means that there are no letters.
        let mut column_number = 0;
        for letter in letters.bytes() {
            column_number = 26 * column_number + usize::from(letter.to_ascii_uppercase() - b'A' + 1);
        }
        let line = if digits.is_empty() { None } else { Some(digits.parse().ok()?) };
        Some(Self { column: column_number.checked_sub(1), line })
    }
}
