//! Splits delimited text into cells, with quotes as in RFC 4180.
//!
//! The `csv` crate would copy each cell, cannot pass over a space before a quote, and takes a quote that is never
//! closed for a cell that runs to the end of the file.

use std::ops::Range;

use pozzolan_sdk::{Error, Result};

use crate::grid::{Class, Grid, trim};
use crate::limits;
use crate::separator::{NONE, SPACE};

pub fn split(text: String, separator: u8) -> Result<Grid> {
    let ends = |byte: &&u8| **byte == separator || **byte == b'\n';
    let cells = if separator == SPACE {
        0
    } else {
        text.as_bytes().chunks(255).map(|chunk| chunk.iter().filter(ends).count()).sum()
    };
    limits::table_size(cells, 1)?;
    let (mut grid, unescaped) = Splitter::new(&text, separator, cells + 1).run(false)?;
    grid.text = text + &unescaped;
    Ok(grid)
}

/// For the start of a file, which may end within a quoted cell.
pub fn split_sample(text: &str, separator: u8) -> Result<Grid> {
    let (mut grid, unescaped) = Splitter::new(text, separator, 0).run(true)?;
    grid.text = format!("{text}{unescaped}");
    Ok(grid)
}

struct Splitter<'a> {
    text: &'a str,
    separator: u8,
    at: usize,
    line: u32,
    grid: Grid,
    /// The cells that had doubled quotes. They will follow the text.
    unescaped: String,
}

impl<'a> Splitter<'a> {
    fn new(text: &'a str, separator: u8, cells: usize) -> Self {
        let mut grid = Grid::with_capacity(cells);
        grid.separator = Some(separator);
        Self { text, separator, at: 0, line: 1, grid, unescaped: String::new() }
    }

    fn run(mut self, is_sample: bool) -> Result<(Grid, String)> {
        let bytes = self.text.as_bytes();
        while self.at < bytes.len() {
            let (line, first) = (self.line, self.grid.cell_count());
            if self.separator == SPACE {
                self.words();
            } else {
                while self.cell(is_sample)? {
                    // Spreadsheets have this many columns, and may write a separator for each.
                    if self.grid.cell_count() - first > 16_384 {
                        return limits::table_size(1, usize::MAX).map(|()| Default::default());
                    }
                }
            }
            self.grid.end_row(line)?;
            self.at += if bytes[self.at..].starts_with(b"\r\n") { 2 } else { 1 };
            self.line = self.line.saturating_add(1);
        }
        Ok((self.grid, self.unescaped))
    }

    #[inline]
    fn push(&mut self, span: Range<usize>) {
        self.grid.push(span.clone(), Class::of(trim(&self.text[span])));
    }

    /// Takes one cell, and returns whether another follows on its line.
    #[inline]
    fn cell(&mut self, is_sample: bool) -> Result<bool> {
        let (bytes, separator, start) = (self.text.as_bytes(), self.separator, self.at);
        let opening = start + bytes[start..].iter().take_while(|byte| **byte == b' ').count();
        if bytes.get(opening) != Some(&b'"') || !self.quoted(opening + 1, is_sample)? {
            let length =
                bytes[start..].iter().position(|&byte| byte == separator || byte == b'\n' || byte == b'\r');
            self.at = length.map_or(bytes.len(), |length| start + length);
            self.push(start..self.at);
        }
        let goes_on = separator != NONE && bytes.get(self.at) == Some(&separator);
        self.at += usize::from(goes_on);
        Ok(goes_on)
    }

    /// Takes a cell whose quote has just opened. Returns false if the quotes are part of its text, as in `"A" mix`.
    fn quoted(&mut self, start: usize, is_sample: bool) -> Result<bool> {
        let (bytes, mut end, mut doubled) = (self.text.as_bytes(), start, false);
        let unclosed = |line| Error::new(format!("line {line} opens a quote that is never closed"));
        loop {
            let Some(length) = self.text[end..].find('"') else {
                return if is_sample { Ok(false) } else { Err(unclosed(self.line)) };
            };
            end += length;
            if bytes.get(end + 1) != Some(&b'"') {
                break;
            }
            (end, doubled) = (end + 2, true);
        }
        let inside = &self.text[start..end];
        let breaks =
            inside.matches('\n').count() + inside.matches('\r').count() - inside.matches("\r\n").count();
        let after = end + 1 + bytes[end + 1..].iter().take_while(|byte| **byte == b' ').count();
        if bytes.get(after).is_some_and(|&next| next != self.separator && next != b'\n' && next != b'\r') {
            return if breaks > 0 && !is_sample { Err(unclosed(self.line)) } else { Ok(false) };
        }
        if doubled {
            let (cell, offset) = (inside.replace("\"\"", "\""), self.text.len() + self.unescaped.len());
            self.grid.push(offset..offset + cell.len(), Class::Word);
            self.unescaped += &cell;
        } else {
            self.push(start..end);
        }
        (self.at, self.line) = (after, self.line.saturating_add(breaks as u32));
        Ok(true)
    }

    /// Takes a line whose cells stand between spaces.
    fn words(&mut self) {
        let (start, rest) = (self.at, &self.text[self.at..]);
        let line = &rest[..rest.find(['\n', '\r']).unwrap_or(rest.len())];
        self.at += line.len();
        // In a line of names that has wide gaps, a single space is part of a name.
        let has_values = line.split_ascii_whitespace().any(|word| Class::of(word).is_value());
        let is_spaced_out = !has_values && (line.trim().contains("  ") || line.trim().contains('\t'));
        let (mut cells, mut open, mut in_quotes) = (Vec::<Range<usize>>::new(), false, false);
        for word in line.split_ascii_whitespace().take(limits::COLUMNS + 2) {
            let offset = start + (word.as_ptr() as usize - line.as_ptr() as usize);
            let joins = |last: &&mut Range<usize>| {
                let is_unit =
                    word.starts_with(['[', '(']) && !self.text[last.start..].starts_with(['[', '(']);
                open || in_quotes || is_unit || (is_spaced_out && &self.text[last.end..offset] == " ")
            };
            match cells.last_mut().filter(joins) {
                Some(last) => last.end = offset + word.len(),
                None => cells.push(offset..offset + word.len()),
            }
            open = matches!(word, "#" | "%") && cells.len() == 1 && !has_values;
            in_quotes ^= word.matches('"').count() % 2 == 1;
        }
        for cell in cells {
            let is_quoted = cell.len() >= 2
                && self.text[cell.clone()].starts_with('"')
                && self.text[cell.clone()].ends_with('"');
            self.push(if is_quoted { cell.start + 1..cell.end - 1 } else { cell });
        }
    }
}
