//! Parses the rows of a clean table on all cores. This is where the time goes when a large file is read.
//!
//! The text is cut into chunks of whole lines. Their lines are counted first, so that each thread can write
//! its numbers straight into its part of the final columns. `None` means that a row is not as plain as
//! expected.

use std::sync::Mutex;

use pozzolan_sdk::{Error, Host, spelling};

use crate::blocks::may_start_remark;
use crate::cell::{CellKind, trim};
use crate::columns::{EXACT_DIGITS, FIRST_INEXACT};
use crate::limits;
use crate::number::{self, DecimalMark, SpelledNumber};

/// The bytes that one thread takes at a time. The value changes only the speed: smaller chunks share the work
/// out more evenly, and cost more to hand out.
const CHUNK_BYTES: usize = 256 << 10;
const POWERS_OF_TEN: [f64; EXACT_DIGITS + 1] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// What the cells of one column of numbers have said about the decimal mark.
#[derive(Clone, Copy, Default)]
pub struct MarksSeen {
    /// Whether a cell has the mark where it can only be the decimal one.
    pub sure: bool,
    /// Whether a cell has the mark where it could also group thousands.
    pub ambiguous: bool,
}

pub struct ParsedRows<'text> {
    pub rows: usize,
    /// The lines that they take, with the empty ones between them.
    pub lines: usize,
    /// The values of each column of numbers.
    pub numbers: Vec<Vec<f64>>,
    /// An entry for each column of numbers.
    pub marks_seen: Vec<MarksSeen>,
    /// For each chunk, the cells of the other columns, row by row.
    pub other_cells: Vec<Vec<&'text str>>,
}

/// What one chunk gives besides its numbers.
struct ParsedChunk<'text> {
    rows: usize,
    marks_seen: Vec<MarksSeen>,
    other_cells: Vec<&'text str>,
}

/// What the start of the file has shown of its rows.
pub struct RowParser<'a> {
    pub separator: u8,
    pub decimal: DecimalMark,
    /// For each column, whether it holds numbers.
    pub is_numeric: &'a [bool],
}

impl RowParser<'_> {
    /// Parses rows of data, of which the last has no line break after it.
    pub fn parse<'text>(&self, text: &'text str, host: Host) -> Option<ParsedRows<'text>> {
        let chunks = chunks_of_whole_lines(text);
        let mut lines_in_chunk = host.map(chunks.len(), |i| Ok(count_line_breaks(chunks[i]))).ok()?;
        *lines_in_chunk.last_mut()? += 1;
        let lines = lines_in_chunk.iter().sum();
        limits::check_table_size(lines, self.is_numeric.len()).ok()?;

        let numeric_columns = self.is_numeric.iter().filter(|is_numeric| **is_numeric).count();
        let mut numbers: Vec<Vec<f64>> = (0..numeric_columns).map(|_| vec![0.0; lines]).collect();
        let parsed_chunks = {
            let parts = split_columns(&mut numbers, &lines_in_chunk)?;
            let parse_chunk = |i: usize| {
                let mut part = parts[i].lock().ok()?;
                self.parse_chunk(chunks[i], lines_in_chunk[i], &mut part)
            };
            // An error stops the other threads. Nobody sees its text.
            host.map(chunks.len(), |i| parse_chunk(i).ok_or_else(|| Error::new("a row is not plain"))).ok()?
        };

        let mut marks_seen = vec![MarksSeen::default(); numeric_columns];
        let mut other_cells = Vec::new();
        let mut rows = 0;
        let mut start = 0;
        for (chunk, lines) in parsed_chunks.into_iter().zip(lines_in_chunk) {
            // A chunk with empty lines leaves the end of its part unused.
            for values in numbers.iter_mut().filter(|_| rows < start) {
                values.copy_within(start..start + chunk.rows, rows);
            }
            rows += chunk.rows;
            start += lines;
            for (in_column, in_chunk) in marks_seen.iter_mut().zip(chunk.marks_seen) {
                in_column.sure |= in_chunk.sure;
                in_column.ambiguous |= in_chunk.ambiguous;
            }
            other_cells.push(chunk.other_cells);
        }
        for values in &mut numbers {
            values.truncate(rows);
        }
        Some(ParsedRows { rows, lines, numbers, marks_seen, other_cells })
    }

    /// Parses one chunk, and writes its numbers into its part of each column.
    fn parse_chunk<'text>(
        &self,
        text: &'text str,
        lines: usize,
        numbers: &mut [&mut [f64]],
    ) -> Option<ParsedChunk<'text>> {
        let bytes = text.as_bytes();
        let mut position = 0;
        let mut marks_seen = vec![MarksSeen::default(); numbers.len()];
        let mut other_cells = Vec::new();
        let mut row = 0;
        for _ in 0..lines {
            if let Some(length) = self.empty_line(&bytes[position..]) {
                position += length;
                continue;
            }
            let mut numeric_columns = numbers.iter_mut().zip(&mut marks_seen);
            let mut has_values = false;
            for (column, &is_numeric) in self.is_numeric.iter().enumerate() {
                if is_numeric {
                    let (values, seen) = numeric_columns.next()?;
                    values[row] = self.take_number(text, &mut position, seen)?;
                    has_values |= !values[row].is_nan();
                } else {
                    let cell = self.take_cell(text, &mut position)?;
                    if !has_values && may_start_remark(trim(cell)) {
                        return None;
                    }
                    other_cells.push(cell);
                }
                let is_last_column = column + 1 == self.is_numeric.len();
                position += match bytes.get(position..)? {
                    [next, ..] if !is_last_column && *next == self.separator => 1,
                    [b'\n', ..] if is_last_column => 1,
                    [b'\r', b'\n', ..] if is_last_column => 2,
                    [] if is_last_column => 0,
                    _ => return None,
                };
            }
            // A row without any number may be a note or the start of another table.
            if !has_values {
                return None;
            }
            row += 1;
        }
        Some(ParsedChunk { rows: row, marks_seen, other_cells })
    }

    /// The length of the next line, if it has nothing but separators.
    #[inline]
    fn empty_line(&self, bytes: &[u8]) -> Option<usize> {
        let separators = bytes.iter().take_while(|byte| **byte == self.separator).count();
        match bytes[separators..] {
            [b'\n', ..] => Some(separators + 1),
            [b'\r', b'\n', ..] => Some(separators + 2),
            _ => None,
        }
    }

    /// Takes a cell, which may stand in quotes but has no quote or line break within it.
    fn take_cell<'text>(&self, text: &'text str, position: &mut usize) -> Option<&'text str> {
        let is_quoted = text.as_bytes().get(*position) == Some(&b'"');
        let rest = &text[*position + usize::from(is_quoted)..];
        let ends_cell =
            |byte: u8| matches!(byte, b'"' | b'\r' | b'\n') || (byte == self.separator && !is_quoted);
        let length = rest.bytes().position(ends_cell).unwrap_or(rest.len());
        *position += length + 2 * usize::from(is_quoted);
        if is_quoted == rest[length..].starts_with('"') { Some(&rest[..length]) } else { None }
    }

    /// Takes a number such as `-12.5` in one pass over its bytes.
    ///
    /// Up to 15 digits are a whole number that a double holds exactly, as it does the power of ten. So their
    /// quotient is rounded just as Rust's own parser rounds the decimal number.
    #[inline]
    fn take_number(&self, text: &str, position: &mut usize, seen: &mut MarksSeen) -> Option<f64> {
        let bytes = text.as_bytes();
        let mark = self.decimal.byte();
        let is_negative = bytes.get(*position) == Some(&b'-');
        let start = *position + usize::from(is_negative);
        let mut mantissa = 0;
        let end_of_whole = take_digits(bytes, start, &mut mantissa);
        let has_mark = bytes.get(end_of_whole) == Some(&mark) && mark != self.separator;
        let end = if has_mark { take_digits(bytes, end_of_whole + 1, &mut mantissa) } else { end_of_whole };
        let whole_digits = end_of_whole - start;
        let decimals = end - end_of_whole - usize::from(has_mark);

        let is_whole_cell =
            bytes.get(end).is_some_and(|&next| next == self.separator || next == b'\n' || next == b'\r');
        if !is_whole_cell
            || whole_digits == 0
            || whole_digits + decimals > EXACT_DIGITS
            || (whole_digits > 1 && bytes[start] == b'0')
        {
            return self.parse_unusual_number(trim(self.take_cell(text, position)?), seen);
        }
        // This is the rule of `number::parse`, for a spelling like `1.234`.
        let is_ambiguous = decimals == 3 && whole_digits <= 3 && bytes[start] != b'0';
        seen.ambiguous |= is_ambiguous;
        seen.sure |= has_mark & !is_ambiguous;
        *position = end;
        // Processors convert a signed integer faster than an unsigned one.
        let size = mantissa as i64 as f64 / POWERS_OF_TEN[decimals];
        Some(if is_negative { -size } else { size })
    }

    /// Parses a cell that is missing, or has an exponent, many digits or groups of thousands.
    #[cold]
    fn parse_unusual_number(&self, cell: &str, seen: &mut MarksSeen) -> Option<f64> {
        match number::parse(cell) {
            None if matches!(CellKind::of(cell), CellKind::Empty | CellKind::Missing) => Some(f64::NAN),
            // Any other whole number may be an identifier, which would make the column text.
            Some(SpelledNumber::Whole(value))
                if value.abs() < FIRST_INEXACT && !spelling::is_padded_number(cell) =>
            {
                Some(value)
            }
            Some(SpelledNumber::Sure(value, mark)) if mark == self.decimal => {
                seen.sure = true;
                Some(value)
            }
            Some(SpelledNumber::Ambiguous(value, mark)) if mark == self.decimal => {
                seen.ambiguous = true;
                Some(value)
            }
            _ => None,
        }
    }
}

/// Appends the digits from `position` on to a mantissa, and returns where they end. Too many wrap round.
#[inline]
fn take_digits(bytes: &[u8], mut position: usize, mantissa: &mut u64) -> usize {
    while let Some(digit @ 0..=9) = bytes.get(position).map(|byte| byte.wrapping_sub(b'0')) {
        *mantissa = mantissa.wrapping_mul(10).wrapping_add(u64::from(digit));
        position += 1;
    }
    position
}

/// Where the line that goes on at the byte `from` ends, after its line break.
pub fn line_end(text: &str, from: usize) -> usize {
    text.bytes().skip(from).position(|byte| byte == b'\n').map_or(text.len(), |length| from + length + 1)
}

fn chunks_of_whole_lines(mut text: &str) -> Vec<&str> {
    let mut chunks = Vec::new();
    while !text.is_empty() {
        let (chunk, rest) = text.split_at(line_end(text, CHUNK_BYTES));
        chunks.push(chunk);
        text = rest;
    }
    chunks
}

/// Counts 255 bytes at a time, since their count fits in a byte, which lets the compiler use vector
/// instructions.
fn count_line_breaks(text: &str) -> usize {
    let count = |bytes: &[u8]| bytes.iter().map(|&byte| u8::from(byte == b'\n')).sum::<u8>();
    text.as_bytes().chunks(255).map(|bytes| usize::from(count(bytes))).sum()
}

/// For each chunk, its part of every column. The mutex only hands a part to the one thread that fills it.
fn split_columns<'a>(
    columns: &'a mut [Vec<f64>],
    lines_in_chunk: &[usize],
) -> Option<Vec<Mutex<Vec<&'a mut [f64]>>>> {
    let mut remainders: Vec<&mut [f64]> = columns.iter_mut().map(Vec::as_mut_slice).collect();
    let mut parts = Vec::new();
    for &lines in lines_in_chunk {
        let part = remainders.iter_mut().map(|remainder| remainder.split_off_mut(..lines));
        parts.push(Mutex::new(part.collect::<Option<_>>()?));
    }
    Some(parts)
}
