//! Splits delimited text into a grid of cells, with quotes as in RFC 4180.
//!
//! The `csv` crate would copy each cell, cannot pass over a space before a quote, and takes a quote that is
//! never closed for a cell that runs to the end of the file.

use std::ops::Range;

use pozzolan_sdk::{Error, Result};

use super::separator::{NONE, SPACE};
use crate::cell::{CellKind, trim};
use crate::grid::Grid;
use crate::limits;

/// Spreadsheets have this many columns, and may write a separator for each, even for the empty ones.
const MOST_CELLS_IN_LINE: usize = 16_384;

/// Splits a whole file. The grid takes over the text.
pub fn split(text: String, separator: u8) -> Result<Grid> {
    let cells = estimate_cells(&text, separator);
    limits::check_cell_count(cells)?;
    let mut splitter = Splitter::new(&text, separator, cells + 1);
    splitter.take_all_lines()?;
    let Splitter { mut grid, unescaped, .. } = splitter;
    grid.text = text + &unescaped;
    Ok(grid)
}

/// Splits the start of a file, which may end within a quoted cell.
pub fn split_sample(text: &str, separator: u8) -> Result<Grid> {
    let mut splitter = Splitter { is_sample: true, ..Splitter::new(text, separator, 0) };
    splitter.take_all_lines()?;
    let Splitter { mut grid, unescaped, .. } = splitter;
    grid.text = format!("{text}{unescaped}");
    Ok(grid)
}

/// Counts the ends of cells, so that the grid need not grow. Runs of spaces cannot be counted that way.
fn estimate_cells(text: &str, separator: u8) -> usize {
    if separator == SPACE {
        return 0;
    }
    let ends_cell = |byte: &&u8| **byte == separator || **byte == b'\n';
    text.as_bytes().chunks(255).map(|chunk| chunk.iter().filter(ends_cell).count()).sum()
}

struct Splitter<'a> {
    text: &'a str,
    separator: u8,
    /// Whether the text is only the start of a file, so that an open quote is no error.
    is_sample: bool,
    /// The next byte to read, and the line that it is in.
    position: usize,
    line: u32,
    grid: Grid,
    /// The number of cells in the last line that had several.
    usual_length: usize,
    /// The cells that had doubled quotes, with single ones. In the grid's text they follow the file's.
    unescaped: String,
}

impl<'a> Splitter<'a> {
    fn new(text: &'a str, separator: u8, expected_cells: usize) -> Self {
        let mut grid = Grid::with_capacity(expected_cells);
        grid.separator = Some(separator);
        Self {
            text,
            separator,
            is_sample: false,
            position: 0,
            line: 1,
            grid,
            usual_length: 0,
            unescaped: String::new(),
        }
    }

    fn take_all_lines(&mut self) -> Result<()> {
        let bytes = self.text.as_bytes();
        while self.position < bytes.len() {
            // A quoted cell may span several lines, and its row is known by the first.
            let first_line = self.line;
            if self.separator == SPACE {
                self.take_spaced_line();
            } else {
                self.take_delimited_line()?;
            }
            self.grid.end_row(first_line)?;
            self.position += if bytes[self.position..].starts_with(b"\r\n") { 2 } else { 1 };
            self.line = self.line.saturating_add(1);
        }
        Ok(())
    }

    #[inline]
    fn take_delimited_line(&mut self) -> Result<()> {
        let cells_before = self.grid.cell_count();
        loop {
            self.take_cell(self.grid.cell_count() - cells_before)?;
            if self.separator == NONE || self.text.as_bytes().get(self.position) != Some(&self.separator) {
                if self.grid.cell_count() > cells_before + 1 {
                    self.usual_length = self.grid.cell_count() - cells_before;
                }
                return Ok(());
            }
            self.position += 1;
            if self.grid.cell_count() - cells_before > MOST_CELLS_IN_LINE {
                return Err(limits::too_many_columns());
            }
        }
    }

    /// Takes the cell in that column, and stops at the separator or the line break after it.
    #[inline]
    fn take_cell(&mut self, column: usize) -> Result<()> {
        let bytes = self.text.as_bytes();
        let start = self.position;
        let first_visible = self.after_spaces(start);
        if bytes.get(first_visible) == Some(&b'"')
            && !self.is_stray_quote(first_visible, column)
            && self.try_quoted_cell(first_visible + 1)?
        {
            return Ok(());
        }
        let length = bytes[start..].iter().position(|&byte| self.ends_cell(byte));
        self.position = length.map_or(bytes.len(), |length| start + length);
        self.push(start..self.position);
        Ok(())
    }

    /// Whether the quote at a `position` is no more than a sign in its cell, as a ditto mark is. Its line
    /// then has the usual number of cells if it is split at every separator, and so has the line of the next
    /// quote.
    fn is_stray_quote(&self, position: usize, column: usize) -> bool {
        let bytes = self.text.as_bytes();
        let stands_alone =
            bytes.get(self.after_spaces(position + 1)).is_none_or(|&next| self.ends_cell(next));
        let closing = self.closing_quote(position + 1);
        let spans_lines = closing.is_some_and(|end| bytes[position..end].iter().copied().any(is_line_break));
        if !stands_alone && !spans_lines {
            return false;
        }
        let cells_from = |start: usize| {
            let line = bytes[start..].iter().take_while(|byte| !is_line_break(**byte));
            1 + line.filter(|byte| **byte == self.separator).count()
        };
        if column + cells_from(position) != self.usual_length {
            return false;
        }
        let Some(end) = closing.filter(|_| spans_lines) else { return true };
        let last_line = bytes[..end].iter().copied().rposition(is_line_break).map_or(0, |before| before + 1);
        // A quote that starts a cell closes none.
        let starts_cell = end == last_line || bytes[end - 1] == self.separator;
        (stands_alone && starts_cell && end > last_line) || cells_from(last_line) == self.usual_length
    }

    /// Takes a cell whose quote opens just before `start`. Returns false, and takes nothing, if the quotes
    /// are part of its text, as in `"A" mix`.
    fn try_quoted_cell(&mut self, start: usize) -> Result<bool> {
        let Some(end) = self.closing_quote(start) else {
            return if self.is_sample { Ok(false) } else { Err(self.unclosed_quote()) };
        };
        let inside = &self.text[start..end];
        let line_breaks =
            inside.matches('\n').count() + inside.matches('\r').count() - inside.matches("\r\n").count();
        let after = self.after_spaces(end + 1);
        if self.text.as_bytes().get(after).is_some_and(|&next| !self.ends_cell(next)) {
            // A quote in a later line that text follows opens another cell, so this one was never closed.
            return if line_breaks > 0 && !self.is_sample { Err(self.unclosed_quote()) } else { Ok(false) };
        }
        if inside.contains('"') {
            let cell = inside.replace("\"\"", "\"");
            let offset = self.text.len() + self.unescaped.len();
            self.grid.push(offset..offset + cell.len(), CellKind::Word);
            self.unescaped += &cell;
        } else {
            self.push(start..end);
        }
        self.position = after;
        self.line = self.line.saturating_add(line_breaks as u32);
        Ok(true)
    }

    /// The position of the next quote that is not doubled.
    fn closing_quote(&self, mut position: usize) -> Option<usize> {
        loop {
            position += self.text[position..].find('"')?;
            if self.text.as_bytes().get(position + 1) != Some(&b'"') {
                return Some(position);
            }
            position += 2;
        }
    }

    fn unclosed_quote(&self) -> Error {
        Error::new(format!("line {} opens a quote that is never closed", self.line))
    }

    /// Takes a line whose cells stand between spaces.
    fn take_spaced_line(&mut self) {
        let start = self.position;
        let rest = &self.text[start..];
        let line = &rest[..rest.find(['\n', '\r']).unwrap_or(rest.len())];
        self.position += line.len();
        for span in spaced_cells(line) {
            let cell = &line[span.clone()];
            if cell.len() >= 2 && cell.starts_with('"') && cell.ends_with('"') {
                self.push(start + span.start + 1..start + span.end - 1);
            } else {
                self.push(start + span.start..start + span.end);
            }
        }
    }

    #[inline]
    fn after_spaces(&self, position: usize) -> usize {
        position + self.text.as_bytes()[position..].iter().take_while(|byte| **byte == b' ').count()
    }

    #[inline]
    fn ends_cell(&self, byte: u8) -> bool {
        byte == self.separator || is_line_break(byte)
    }

    #[inline]
    fn push(&mut self, span: Range<usize>) {
        self.grid.push(span.clone(), CellKind::of(trim(&self.text[span])));
    }
}

#[inline]
fn is_line_break(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// The spans of the cells in a line that is split at spaces. Words that belong together stay in one cell.
fn spaced_cells(line: &str) -> Vec<Range<usize>> {
    let has_values = line.split_ascii_whitespace().any(|word| CellKind::of(word).is_value());
    // In a line of names that has wide gaps, a single space is part of a name.
    let has_wide_gaps = !has_values && (line.trim().contains("  ") || line.trim().contains('\t'));
    let mut cells: Vec<Range<usize>> = Vec::new();
    let mut follows_comment_mark = false;
    let mut is_in_quotes = false;
    // The words past the limit on columns need not be split: a few are enough for the line to be refused.
    for word in line.split_ascii_whitespace().take(limits::COLUMNS + 2) {
        let start = word.as_ptr() as usize - line.as_ptr() as usize;
        let end = start + word.len();
        let continues = |cell: &Range<usize>| {
            let is_its_unit = word.starts_with(['[', '(']) && !line[cell.start..].starts_with(['[', '(']);
            let is_close = has_wide_gaps && &line[cell.end..start] == " ";
            follows_comment_mark || is_in_quotes || is_its_unit || is_close
        };
        match cells.last_mut() {
            Some(cell) if continues(cell) => cell.end = end,
            _ => cells.push(start..end),
        }
        follows_comment_mark = matches!(word, "#" | "%") && cells.len() == 1 && !has_values;
        if word.matches('"').count() % 2 == 1 {
            is_in_quotes = !is_in_quotes;
        }
    }
    cells
}
