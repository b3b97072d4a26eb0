//! Reads a long text file that is one clean table, much faster than a grid of all its cells would allow.
//!
//! The start and the end of the file are analysed like any other file. All the rows are then parsed on all
//! cores, straight into columns. At the first cell that the usual way might read differently, or would remark
//! on, this way gives up, and the file is read cell by cell. So it never changes a result. Throughout this
//! module, `None` means giving up.

mod parser;

use pozzolan_sdk::{Column, ColumnKind, Host, IntoArray, Result, Table, spelling};

use self::parser::{MarksSeen, ParsedRows, RowParser, line_end};
use crate::blocks::{self, Block};
use crate::cell::{CellKind, trim};
use crate::grid::Grid;
use crate::headings::{self, Heading};
use crate::number::DecimalMark;
use crate::preamble::Preamble;
use crate::text::separator::{NONE, SPACE};
use crate::text::split;
use crate::{Account, Options, columns, transposed};

/// So many bytes at the start are analysed. More would see past a longer preamble, and take longer.
const START_BYTES: usize = 64 << 10;
/// So many bytes at the end are analysed with them. A longer footer is left to the usual way.
const END_BYTES: usize = 16 << 10;
/// The start must hold this many rows of data to be trusted as a sample. The value is a judgement.
const FEWEST_SAMPLE_ROWS: usize = 20;

/// The table, with what the usual way would say of it. On giving up, the account is left as it was.
pub fn read(
    text: &str,
    separator: u8,
    options: &Options,
    account: &mut Account,
    host: Host,
) -> Option<Result<Table>> {
    let start = &text[..line_end(text, START_BYTES)];
    if !suits_settings(separator, options) || text.len() <= 2 * start.len() {
        return None;
    }
    let end = &text[line_end(text, text.len() - END_BYTES)..];
    let both_ends = format!("{start}{end}");
    if both_ends.replace("\r\n", "").contains('\r') {
        return None;
    }
    let mut grid = split::split(both_ends, separator).ok()?;
    if transposed::seems_transposed(&grid) {
        return None;
    }
    let blocks = blocks::find(&grid, options).ok()?;
    let block = only_clean_table(&blocks)?;
    let mut pending = Account::default();
    let headings = headings::read(&grid, block, &mut pending).ok()?;
    if headings.len() != grid.kinds(block.names_row?).len() {
        return None;
    }
    let (sample, sample_decimal) =
        columns::read(&grid, &block.rows, &headings, options, &mut Account::default(), Host::NONE).ok()?;
    let is_numeric: Vec<bool> =
        sample.columns().map(|(column, _)| column.kind == ColumnKind::Number).collect();

    let lines_in_start = start.matches('\n').count();
    let first_line = grid.line(block.rows[0] as usize) as usize;
    let last_line = grid.line(*block.rows.last()? as usize) as usize;
    if is_numeric.len() != headings.len() || first_line > lines_in_start || last_line <= lines_in_start {
        return None;
    }
    let header_bytes: usize = start.split_inclusive('\n').take(first_line - 1).map(str::len).sum();
    let footer_bytes: usize = end.split_inclusive('\n').skip(last_line - lines_in_start).map(str::len).sum();
    let body = &text[header_bytes..text.len() - footer_bytes];
    let mark = sample_decimal.unwrap_or(DecimalMark::Point);
    let parser = RowParser { separator, decimal: mark, is_numeric: &is_numeric };
    let parsed = parser.parse(body.trim_end_matches(['\r', '\n']), host)?;

    let is_mark_settled = options.decimal.is_some() || (separator == b',' && mark == DecimalMark::Point);
    let mut numeric_columns = select(&headings, &is_numeric, true).zip(&parsed.marks_seen);
    if numeric_columns.any(|(heading, seen)| needs_second_look(heading, *seen, is_mark_settled)) {
        return None;
    }
    let has_sure_mark = parsed.marks_seen.iter().any(|seen| seen.sure);
    let decimal = if has_sure_mark { Some(mark) } else { sample_decimal };
    if decimal == Some(DecimalMark::Comma) {
        pending.step("decimal commas");
    }
    let others =
        read_other_columns(&parsed, select(&headings, &is_numeric, false), options, &mut pending, host)?;
    let table = interleave(&headings, &is_numeric, parsed.numbers, &others)?;

    grid.skip_lines_after(lines_in_start as u32, (first_line + parsed.lines - 1 - last_line) as u32);
    block.describe(&grid, options, account);
    account.include(&pending);
    Some(Preamble::above(block, &grid, &blocks).add_columns(table, decimal, options, account))
}

/// Settings that pick rows or change what a cell means are left to the usual way.
fn suits_settings(separator: u8, options: &Options) -> bool {
    matches!(options, Options { block: None, range: None, header: None, footer: None, transpose: None, .. })
        && options.missing.is_empty()
        && options.types.is_empty()
        && ![NONE, SPACE].contains(&separator)
}

/// The last block, if only preambles stand above it, and there is nothing to remark on among its rows.
fn only_clean_table(blocks: &[Block]) -> Option<&Block> {
    let (last, above) = blocks.split_last()?;
    let data = *last.rows.first()? as usize..*last.rows.last()? as usize;
    let is_clean = !last.skipped_rows().any(|row| data.contains(&row))
        && last.repeats.is_empty()
        && last.warnings.is_empty()
        && last.rows.len() >= FEWEST_SAMPLE_ROWS;
    if is_clean && above.iter().all(|block| block.is_preamble) { Some(last) } else { None }
}

/// The headings of the columns of numbers, or of the other columns.
fn select<'a>(
    headings: &'a [Heading],
    is_numeric: &[bool],
    wanted: bool,
) -> impl Iterator<Item = &'a Heading> {
    let flagged = headings.iter().zip(is_numeric);
    flagged.filter(move |(_, is_numeric)| **is_numeric == wanted).map(|(heading, _)| heading)
}

/// Whether the usual way might take a column for labels such as `1.10`, or ask about its decimal mark.
fn needs_second_look(heading: &Heading, seen: MarksSeen, is_mark_settled: bool) -> bool {
    let has_labels_with_marks = heading.is_label() && (seen.sure || seen.ambiguous);
    has_labels_with_marks || (!is_mark_settled && seen.ambiguous && !seen.sure)
}

/// Reads the columns that are not numbers in the usual way, from a grid of only their cells.
fn read_other_columns<'a>(
    parsed: &ParsedRows,
    headings: impl Iterator<Item = &'a Heading>,
    options: &Options,
    account: &mut Account,
    host: Host,
) -> Option<Table> {
    let mut headings: Vec<Heading> = headings.cloned().collect();
    if headings.is_empty() {
        return Some(Table::new(parsed.rows));
    }
    for (column, heading) in headings.iter_mut().enumerate() {
        heading.column = column;
    }
    let mut grid = Grid::with_capacity(parsed.rows * (headings.len() + 1));
    for row in parsed.other_cells.iter().flat_map(|chunk| chunk.chunks(headings.len())) {
        for cell in row {
            if spelling::is_ditto_mark(trim(cell)) {
                return None;
            }
            let span = grid.store(cell);
            grid.push(span, CellKind::of(trim(cell)));
        }
        // A grid drops a row that has nothing in it, so each gets one more cell that counts as something.
        grid.push(0..0, CellKind::Missing);
        grid.end_row(0).ok()?;
    }
    let rows: Vec<u32> = (0..parsed.rows as u32).collect();
    let mut remarks = Account::default();
    let (table, decimal) = columns::read(&grid, &rows, &headings, options, &mut remarks, host).ok()?;
    // A notice from this grid would give wrong lines, and numbers in it have a say in the file's decimal
    // mark.
    let has_numbers = table.columns().any(|(column, _)| column.kind == ColumnKind::Number);
    if !remarks.notices.is_empty() || has_numbers || decimal != options.decimal {
        return None;
    }
    // With that setting, these steps would say "decimal commas" a second time.
    if options.decimal != Some(DecimalMark::Comma) {
        account.steps.extend(remarks.steps);
    }
    Some(table)
}

/// Puts the columns of numbers and the others together, in the file's order.
fn interleave(
    headings: &[Heading],
    is_numeric: &[bool],
    numbers: Vec<Vec<f64>>,
    others: &Table,
) -> Option<Table> {
    let mut numbers = numbers.into_iter();
    let mut other_columns = others.columns();
    let mut columns = Vec::new();
    for (heading, &is_numeric) in headings.iter().zip(is_numeric) {
        if is_numeric {
            columns.push((
                Column::number(&heading.name, heading.unit_of_numbers()),
                numbers.next()?.into_array(),
            ));
        } else {
            let (column, values) = other_columns.next()?;
            columns.push((column, values.clone()));
        }
    }
    Some(Table::from_columns(others.rows(), columns))
}
