//! A file or a sheet as rows of cells, before any of them is taken for a name or a number.

use std::ops::Range;

use pozzolan_sdk::setting::ColumnName;
use pozzolan_sdk::{Result, spelling};

use crate::limits;
use crate::options::CellRange;

/// What a cell looks like. The tables in a grid are found from this alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Empty,
    /// `-`, `NaN` and the like.
    Missing,
    /// Missing among numbers, but a label among labels: `NA`, `none`, or a spreadsheet's error.
    Void,
    Word,
    /// Digits and their punctuation: a number, a date or a time.
    Value,
    /// A number that a spreadsheet or JSON holds as such, so that its spelling is not in doubt.
    Exact,
}

impl Class {
    pub fn of(cell: &str) -> Self {
        let (mut digits, mut others) = (false, false);
        for byte in cell.bytes() {
            digits |= byte.is_ascii_digit();
            others |= !matches!(byte, b'0'..=b'9' | b'+'..=b'/' | b':' | b'e' | b'E' | b' ' | b'%' | b'\'' | b'T' | b'Z');
        }
        let is_spacing = |c: char| c.is_ascii_digit() || ".,-+−\u{a0}\u{202f}\u{2009}’".contains(c);
        const VOID: [&str; 12] =
            ["na", "n.a.", "none", "nd", "n.d.", "?", "/", ".", "inf", "-inf", "infinity", "-infinity"];
        match cell.as_bytes() {
            [] => Self::Empty,
            [b'0'..=b'9' | b'+'..=b'.', ..] if digits && !others => Self::Value,
            _ if digits && cell.chars().all(is_spacing) => Self::Value,
            _ if spelling::means_missing(cell) => Self::Missing,
            _ if VOID.iter().any(|word| word.eq_ignore_ascii_case(cell)) || is_error(cell) => Self::Void,
            _ => Self::Word,
        }
    }

    pub fn is_value(self) -> bool {
        matches!(self, Self::Value | Self::Exact)
    }
}

/// `#DIV/0!` or `#NAME?`, in any language.
pub fn is_error(cell: &str) -> bool {
    cell.starts_with('#') && (cell.ends_with(['!', '?']) || cell == "#NV") && !cell.contains(' ')
}

#[derive(Clone, Copy)]
struct Row {
    first_cell: u32,
    line: u32,
    after_gap: bool,
}

/// Rows without any content are not kept. The next one is marked as coming after a gap.
#[derive(Default)]
pub struct Grid {
    /// Cells are ranges of this.
    pub text: String,
    spans: Vec<[u32; 2]>,
    classes: Vec<Class>,
    rows: Vec<Row>,
    /// Where the row that is being added starts, and whether blank ones came before it.
    open: (usize, bool),
    pub sheet: Option<String>,
    /// The separator, for a text file. Rows there have a length of their own.
    pub separator: Option<u8>,
    /// Whether the first row is the header and the rest data, beyond doubt.
    pub is_plain: bool,
    first_column: usize,
    /// For a transposed grid, the line of the file that each column was.
    pub column_lines: Vec<u32>,
}

impl Grid {
    pub fn with_capacity(cells: usize) -> Self {
        Self { spans: Vec::with_capacity(cells), classes: Vec::with_capacity(cells), ..Self::default() }
    }

    /// An empty grid that takes over this one's text and origin.
    pub fn successor(&mut self) -> Self {
        let (text, sheet) = (std::mem::take(&mut self.text), self.sheet.clone());
        Self {
            text,
            sheet,
            separator: self.separator,
            is_plain: self.is_plain,
            first_column: self.first_column,
            ..Self::default()
        }
    }

    /// Adds a cell, which is or will be that part of the text, to the row that is being added.
    #[inline]
    pub fn push(&mut self, span: Range<usize>, class: Class) {
        self.spans.push([span.start as u32, span.end as u32]);
        self.classes.push(class);
    }

    /// Appends to the text, and returns where.
    pub fn store(&mut self, text: &str) -> Range<usize> {
        self.text.push_str(text);
        self.text.len() - text.len()..self.text.len()
    }

    pub fn end_row(&mut self, line: u32) -> Result<()> {
        let (first, after_gap) = self.open;
        if self.classes[first..].iter().all(|class| *class == Class::Empty) {
            self.spans.truncate(first);
            self.classes.truncate(first);
            self.open = (first, true);
            return Ok(());
        }
        limits::table_size(
            1,
            self.classes[first..].iter().rposition(|class| *class != Class::Empty).unwrap_or(0) + 1,
        )?;
        self.rows.push(Row { first_cell: first as u32, line, after_gap });
        self.open = (self.spans.len(), false);
        limits::table_size(self.spans.len(), 1)
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn cell_count(&self) -> usize {
        self.spans.len()
    }

    #[inline]
    fn cells_of(&self, row: usize) -> Range<usize> {
        self.rows[row].first_cell as usize
            ..self.rows.get(row + 1).map_or(self.open.0, |next| next.first_cell as usize)
    }

    #[inline]
    pub fn classes(&self, row: usize) -> &[Class] {
        &self.classes[self.cells_of(row)]
    }

    #[inline]
    pub fn class(&self, row: usize, column: usize) -> Class {
        self.classes(row).get(column).copied().unwrap_or(Class::Empty)
    }

    /// Where a cell is in the text, and its class. A row has empty cells beyond its end.
    #[inline]
    pub fn entry(&self, row: usize, column: usize) -> (Range<usize>, Class) {
        let cells = self.cells_of(row);
        let Some(i) = Some(cells.start + column).filter(|i| *i < cells.end) else {
            return (0..0, Class::Empty);
        };
        (self.spans[i][0] as usize..self.spans[i][1] as usize, self.classes[i])
    }

    /// A cell with the spaces round it.
    pub fn raw(&self, row: usize, column: usize) -> &str {
        &self.text[self.entry(row, column).0]
    }

    pub fn cell(&self, row: usize, column: usize) -> &str {
        trim(self.raw(row, column))
    }

    /// The cells of a row that have anything in them, with their columns.
    pub fn filled(&self, row: usize) -> impl Iterator<Item = (usize, &str)> + Clone {
        let filled = self.classes(row).iter().enumerate().filter(|(_, class)| **class != Class::Empty);
        filled.map(move |(column, _)| (column, self.cell(row, column)))
    }

    pub fn count(&self, row: usize, test: impl Fn(Class) -> bool) -> usize {
        self.classes(row).iter().filter(|class| test(**class)).count()
    }

    pub fn has_values(&self, row: usize) -> bool {
        self.classes(row).iter().any(|class| class.is_value())
    }

    /// The number of columns up to a row's last cell that has anything in it.
    pub fn extent(&self, row: usize) -> usize {
        self.classes(row).iter().rposition(|class| *class != Class::Empty).map_or(0, |last| last + 1)
    }

    /// Whether a row says one thing, in one cell or in all that it is merged across.
    pub fn is_title(&self, row: usize) -> bool {
        let mut cells = self.filled(row).map(|(_, cell)| cell);
        cells.next().is_some_and(|first| cells.all(|cell| cell == first))
    }

    pub fn line(&self, row: usize) -> u32 {
        self.rows[row].line
    }

    pub fn is_after_gap(&self, row: usize) -> bool {
        self.rows[row].after_gap
    }

    pub fn is_transposed(&self) -> bool {
        !self.column_lines.is_empty()
    }

    pub fn mark_missing(&mut self, words: &[ColumnName]) {
        for (span, class) in self.spans.iter().zip(&mut self.classes).filter(|_| !words.is_empty()) {
            let cell = trim(&self.text[span[0] as usize..span[1] as usize]);
            let is_it = |word: &ColumnName| {
                word.eq_ignore_ascii_case(cell)
                    || word.parse::<f64>().is_ok_and(|x| cell.replace(',', ".").parse() == Ok(x))
            };
            if *class != Class::Empty && words.iter().any(is_it) {
                *class = Class::Missing;
            }
        }
    }

    pub fn cropped(mut self, range: &CellRange) -> Result<Self> {
        let mut cropped = Self { first_column: *range.columns.start(), ..self.successor() };
        for row in (0..self.len()).filter(|&row| range.lines.contains(&self.line(row))) {
            cropped.open.1 |= self.is_after_gap(row);
            for column in (0..self.classes(row).len()).filter(|column| range.columns.contains(column)) {
                let (span, class) = self.entry(row, column);
                cropped.push(span, class);
            }
            cropped.end_row(self.line(row))?;
        }
        Ok(cropped)
    }

    fn line_word(&self) -> &'static str {
        if self.sheet.is_some() { "row" } else { "line" }
    }

    /// `line 3`, `lines 1 to 12` or `rows 5, 9`.
    pub fn rows_called(&self, rows: &[usize]) -> String {
        let word = if self.is_transposed() { "column" } else { self.line_word() };
        match rows {
            [only] => format!("{word} {}", self.line(*only)),
            [first, .., last] if last - first < rows.len() => {
                format!("{word}s {} to {}", self.line(*first), self.line(*last))
            }
            _ => {
                let lines: Vec<String> = rows.iter().take(8).map(|&row| self.line(row).to_string()).collect();
                format!("{word}s {}{}", lines.join(", "), if rows.len() > 8 { " and more" } else { "" })
            }
        }
    }

    /// A column of the file as its user knows it: `3` in a text file, and `C` in a sheet.
    pub fn column_called(&self, column: usize) -> String {
        let mut number = self.first_column + column + 1;
        if self.sheet.is_none() {
            return number.to_string();
        }
        let mut letters = String::new();
        while number > 0 {
            letters.insert(0, char::from(b'A' + ((number - 1) % 26) as u8));
            number = (number - 1) / 26;
        }
        letters
    }

    /// Where a cell is in the file.
    pub fn place(&self, row: usize, column: usize) -> String {
        let (line, column) = match self.column_lines.get(column) {
            Some(&line) => (line, self.line(row) as usize - 1),
            None => (self.line(row), column),
        };
        let sheet = self.sheet.as_ref().map(|name| format!("sheet `{name}`, ")).unwrap_or_default();
        format!("{sheet}{} {line}, column {}", self.line_word(), self.column_called(column))
    }
}

/// Takes off spaces of any kind, and the NULs that fixed-width exports pad with.
#[inline]
pub fn trim(cell: &str) -> &str {
    match cell.as_bytes() {
        [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] => cell,
        _ => cell.trim_matches(|c: char| {
            c.is_whitespace() || matches!(c, '\0' | '\u{feff}' | '\u{200b}' | '\u{1a}')
        }),
    }
}
