//! The quick way through a long text file that is one clean table. Its start is analysed like any file, and the
//! rest is parsed on all cores, straight into columns. At the first surprise it gives up, and the file is read cell
//! by cell, so it changes no result.

use std::sync::Mutex;

use pozzolan_sdk::{Column, ColumnKind, Host, IntoArray, Result, Table, Unit, spelling};

use crate::blocks::{self, Block};
use crate::grid::{Class, Grid, trim};
use crate::header::{self, Heading};
use crate::number::{self, Spelled};
use crate::options::Mark;
use crate::separator::{NONE, SPACE};
use crate::{Account, Options, body, columns, limits, preamble, split, transposed};

/// The bytes that are analysed, and those that one thread takes at a time.
const START: usize = 64 << 10;
const CHUNK: usize = 256 << 10;

pub fn read(
    text: &str,
    separator: u8,
    options: &Options,
    account: &mut Account,
    host: Host,
) -> Option<Result<Table>> {
    let Options { block: None, range: None, header: None, footer: None, transpose: None, .. } = options
    else {
        return None;
    };
    let is_plain =
        options.missing.is_empty() && options.types.is_empty() && ![NONE, SPACE].contains(&separator);
    let start = &text[..line_end(text, START)];
    if !is_plain || text.len() < 2 * start.len() || start.replace("\r\n", "").contains('\r') {
        return None;
    }
    let grid = split::split(start.into(), separator).ok().filter(|grid| !transposed::seems_so(grid))?;
    let blocks = blocks::find(&grid, options).ok()?;
    let (block, _) = blocks.split_last().filter(|(_, above)| above.iter().all(|block| block.is_preamble))?;
    let mut own = Account::default();
    let headings = header::headings(&grid, block, &mut own).ok()?;
    let is_simple = block.skipped.is_empty() && block.doubts.is_empty() && block.rows.len() >= 20;
    if !is_simple || headings.len() != grid.classes(block.names?).len() {
        return None;
    }
    let (sample, decimal) =
        columns::read(&grid, block, &headings, options, &mut Account::default(), Host::NONE).ok()?;
    let numeric: Vec<bool> = sample.columns().map(|(column, _)| column.kind == ColumnKind::Number).collect();
    let mark = decimal.unwrap_or(Mark::Point);
    let first_line = grid.line(block.rows[0] as usize);
    let offset: usize = start.split_inclusive('\n').take(first_line as usize - 1).map(str::len).sum();
    let body = text[offset..].trim_end_matches(['\r', '\n']);

    let Body { rows, numbers, seen, others } =
        Syntax { separator, mark, numeric: &numeric }.body(body, host)?;
    let is_settled = options.decimal.is_some() || (separator == b',' && mark == Mark::Point);
    let mut of_numbers = headings.iter().zip(&numeric).filter(|(_, is_numeric)| **is_numeric).zip(&seen);
    let has_odd_labels =
        of_numbers.any(|((heading, _), seen)| heading.is_label() && (seen.sure || seen.either));
    if has_odd_labels || (!is_settled && seen.iter().any(|seen| seen.either && !seen.sure)) {
        return None;
    }
    let decimal = decimal.or(seen.iter().any(|seen| seen.sure).then_some(mark));
    if decimal == Some(Mark::Comma) {
        own.how("decimal commas");
    }
    let other_headings =
        headings.iter().zip(&numeric).filter(|(_, is_numeric)| !**is_numeric).map(|pair| pair.0);
    let others = read_others(&others, rows, other_headings, options, &mut own, host)?;
    let (mut numbers, mut others) = (numbers.into_iter(), others.columns());
    let columns = headings.iter().zip(&numeric).map(|(heading, is_numeric)| match is_numeric {
        true => {
            let unit = if heading.is_plain_ratio() { Some(Unit::ONE) } else { heading.unit.clone() };
            let column = Column { unit, ..heading.name.as_str().into() };
            Some((column, numbers.next()?.into_array()))
        }
        false => others.next().map(|(column, array)| (column, array.clone())),
    });
    let table = Table::from_columns(rows, columns.collect::<Option<Vec<_>>>()?);
    account.describe(&grid, block, Some(first_line as usize + rows - 1), options);
    account.steps.extend(own.steps);
    account.notices.extend(own.notices);
    Some(preamble::add(table, &grid, block, &blocks, decimal, options, account))
}

/// Where the line that goes on at `from` ends, after its line break.
fn line_end(text: &str, from: usize) -> usize {
    text.bytes().skip(from).position(|byte| byte == b'\n').map_or(text.len(), |length| from + length + 1)
}

/// Reads the columns that are not numbers in the usual way. `cells` has theirs, row by row.
fn read_others<'a>(
    cells: &[Vec<&str>],
    rows: usize,
    headings: impl Iterator<Item = &'a Heading>,
    options: &Options,
    account: &mut Account,
    host: Host,
) -> Option<Table> {
    let headings: Vec<Heading> =
        headings.enumerate().map(|(column, heading)| Heading { column, ..heading.clone() }).collect();
    if headings.is_empty() {
        return Some(Table::new(rows));
    }
    let mut grid = Grid::with_capacity(rows * (headings.len() + 1));
    for row in cells.iter().flat_map(|cells| cells.chunks(headings.len())) {
        for cell in row {
            let span = grid.store(cell);
            grid.push(span, Class::of(trim(cell)));
        }
        // A grid drops a row that has nothing in it.
        grid.push(0..0, Class::Missing);
        grid.end_row(0).ok()?;
    }
    let (block, mut own) =
        (Block { rows: (0..rows as u32).collect(), ..Block::default() }, Account::default());
    let (table, decimal) = columns::read(&grid, &block, &headings, options, &mut own, host).ok()?;
    account.steps.extend(own.steps.into_iter().filter(|_| options.decimal != Some(Mark::Comma)));
    let has_numbers = table.columns().any(|(column, _)| column.kind == ColumnKind::Number);
    (own.notices.is_empty() && !has_numbers && decimal == options.decimal).then_some(table)
}

/// Whether a column has had a cell that is sure of the decimal mark, and one that could mean thousands.
#[derive(Clone, Copy, Default)]
struct Seen {
    sure: bool,
    either: bool,
}

struct Body<'a> {
    rows: usize,
    /// For each column of numbers.
    numbers: Vec<Vec<f64>>,
    seen: Vec<Seen>,
    /// For each chunk, the cells of the other columns.
    others: Vec<Vec<&'a str>>,
}

struct Syntax<'a> {
    separator: u8,
    mark: Mark,
    numeric: &'a [bool],
}

impl Syntax<'_> {
    fn body<'a>(&self, mut text: &'a str, host: Host) -> Option<Body<'a>> {
        let mut chunks = Vec::new();
        while !text.is_empty() {
            let chunk;
            (chunk, text) = text.split_at(line_end(text, CHUNK));
            chunks.push(chunk);
        }
        let breaks =
            |bytes: &[u8]| usize::from(bytes.iter().map(|&byte| u8::from(byte == b'\n')).sum::<u8>());
        let lines = |i: usize| {
            Ok(chunks[i].as_bytes().chunks(255).map(breaks).sum::<usize>()
                + usize::from(i + 1 == chunks.len()))
        };
        let lengths = host.map(chunks.len(), lines).ok()?;
        let rows = lengths.iter().sum();
        limits::table_size(rows, self.numeric.len()).ok()?;
        let width = self.numeric.iter().filter(|is_numeric| **is_numeric).count();
        let mut numbers: Vec<Vec<f64>> = (0..width).map(|_| vec![0.0; rows]).collect();
        let mut rests: Vec<&mut [f64]> = numbers.iter_mut().map(Vec::as_mut_slice).collect();
        let share = |&length: &usize| {
            rests.iter_mut().map(|rest| rest.split_off_mut(..length)).collect::<Option<_>>().map(Mutex::new)
        };
        let shares: Vec<Mutex<Vec<&mut [f64]>>> = lengths.iter().map(share).collect::<Option<_>>()?;
        let parse = |i: usize| {
            let parsed =
                shares[i].lock().ok().and_then(|mut share| self.chunk(chunks[i], lengths[i], &mut share));
            parsed.ok_or_else(|| pozzolan_sdk::Error::new("a surprise"))
        };
        let (seen, others): (Vec<Vec<Seen>>, _) = host.map(chunks.len(), parse).ok()?.into_iter().unzip();
        let any = |column: usize| Seen {
            sure: seen.iter().any(|seen| seen[column].sure),
            either: seen.iter().any(|seen| seen[column].either),
        };
        drop(shares);
        Some(Body { rows, numbers, seen: (0..width).map(any).collect(), others })
    }

    fn chunk<'a>(
        &self,
        text: &'a str,
        rows: usize,
        numbers: &mut [&mut [f64]],
    ) -> Option<(Vec<Seen>, Vec<&'a str>)> {
        let (bytes, mut at) = (text.as_bytes(), 0);
        let (mut seen, mut others) = (vec![Seen::default(); numbers.len()], Vec::new());
        for row in 0..rows {
            let (mut columns, mut has_values) = (numbers.iter_mut().zip(&mut seen), false);
            for (i, &is_numeric) in self.numeric.iter().enumerate() {
                if is_numeric {
                    let (values, seen) = columns.next()?;
                    values[row] = self.number(text, &mut at, seen)?;
                    has_values |= !values[row].is_nan();
                } else {
                    others.push(
                        self.cell(text, &mut at)
                            .filter(|cell| has_values || !body::may_be_remark(trim(cell)))?,
                    );
                }
                at += match (bytes.get(at..)?, i + 1 == self.numeric.len()) {
                    ([next, ..], false) if *next == self.separator => 1,
                    ([b'\n', ..], true) => 1,
                    ([b'\r', b'\n', ..], true) => 2,
                    ([], true) => 0,
                    _ => return None,
                };
            }
            has_values.then_some(())?;
        }
        Some((seen, others))
    }

    fn cell<'a>(&self, text: &'a str, at: &mut usize) -> Option<&'a str> {
        let is_quoted = text.as_bytes().get(*at) == Some(&b'"');
        let rest = &text[*at + usize::from(is_quoted)..];
        let ends = |byte: u8| matches!(byte, b'"' | b'\r' | b'\n') || (byte == self.separator && !is_quoted);
        let length = rest.bytes().position(ends).unwrap_or(rest.len());
        *at += length + 2 * usize::from(is_quoted);
        (is_quoted == rest[length..].starts_with('"')).then(|| &rest[..length])
    }

    /// Up to 15 digits are a whole number that a double holds, and dividing it by a power of ten rounds rightly.
    #[inline]
    fn number(&self, text: &str, at: &mut usize, seen: &mut Seen) -> Option<f64> {
        const TENS: [f64; 16] =
            [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
        let (bytes, mark) = (text.as_bytes(), if self.mark == Mark::Point { b'.' } else { b',' });
        let is_negative = bytes.get(*at) == Some(&b'-');
        let (start, mut mantissa) = (*at + usize::from(is_negative), 0u64);
        let mut digits = |mut end: usize| {
            while let Some(digit @ 0..=9) = bytes.get(end).map(|byte| byte.wrapping_sub(b'0')) {
                (mantissa, end) = (mantissa.wrapping_mul(10).wrapping_add(u64::from(digit)), end + 1);
            }
            end
        };
        let point = digits(start);
        let has_mark = bytes.get(point) == Some(&mark) && mark != self.separator;
        let end = if has_mark { digits(point + 1) } else { point };
        let (whole, decimals) = (point - start, end - point - usize::from(has_mark));
        let is_over =
            bytes.get(end).is_some_and(|&next| next == self.separator || next == b'\n' || next == b'\r');
        if !is_over || whole == 0 || whole + decimals > 15 || (whole > 1 && bytes[start] == b'0') {
            return self.unusual(trim(self.cell(text, at)?), seen);
        }
        let either = decimals == 3 && whole <= 3 && bytes[start] != b'0';
        (seen.either, seen.sure, *at) = (seen.either | either, seen.sure | (has_mark & !either), end);
        let value = mantissa as i64 as f64 / TENS[decimals];
        Some(if is_negative { -value } else { value })
    }

    #[cold]
    fn unusual(&self, cell: &str, seen: &mut Seen) -> Option<f64> {
        let (value, flag) = match number::read(cell) {
            None => return matches!(Class::of(cell), Class::Empty | Class::Missing).then_some(f64::NAN),
            Some(Spelled::Whole(value)) => {
                return (value.abs() < 1e15 && !spelling::is_padded_number(cell)).then_some(value);
            }
            Some(Spelled::Sure(value, mark)) if mark == self.mark => (value, &mut seen.sure),
            Some(Spelled::Either(value, mark)) if mark == self.mark => (value, &mut seen.either),
            Some(_) => return None,
        };
        *flag = true;
        Some(value)
    }
}
