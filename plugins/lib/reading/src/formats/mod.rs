//! Reads the text formats that name themselves in their first line, by their own rules.
//!
//! Each has a file, which says where the names, the units and the readings stand. From there on they are read
//! as any other table is. A setting that says where the table lies overrules a format's rules.

mod catman;
mod labview;
mod mts;
mod toa5;

use pozzolan_sdk::{Host, Result, Table};

use crate::blocks::{self, Block};
use crate::grid::Grid;
use crate::number::DecimalMark;
use crate::tabulate::{self, SearchedGrid};
use crate::text::{guess, separator, split};
use crate::{Account, Options};

const ALL: [&Format; 4] = [&labview::FORMAT, &toa5::FORMAT, &mts::FORMAT, &catman::FORMAT];

/// What a format states of itself stands within so many lines from its top.
const LINES_OF_OPENING: usize = 30;

pub struct Format {
    /// What it is called, with its article.
    name: &'static str,
    /// Its files start with this.
    signature: &'static str,
    /// Finds what the first lines say of how the others are written.
    spelling: fn(&[&str]) -> Spelling,
    /// Finds the tables. It may put right the cells that the format leaves empty or incomplete.
    blocks: fn(&mut Grid) -> Vec<Block>,
}

/// How a file's cells are written, as far as it says.
#[derive(Default)]
struct Spelling {
    separator: Option<u8>,
    decimal: Option<DecimalMark>,
}

/// The format that a text names, unless the user has said where its table lies.
pub fn recognise(text: &str, options: &Options) -> Option<&'static Format> {
    let Options { header: None, range: None, transpose: None, units_row: None, footer: None, .. } = options
    else {
        return None;
    };
    let start = text
        .trim_start_matches(|character: char| character.is_whitespace() || "\u{feff}\"".contains(character));
    ALL.into_iter().find(|format| start.starts_with(format.signature))
}

impl Format {
    pub fn read(&self, text: String, options: &Options, account: &mut Account, host: Host) -> Result<Table> {
        account.step(self.name);
        let opening: Vec<&str> = text.trim_start().lines().take(LINES_OF_OPENING).collect();
        let stated = (self.spelling)(&opening);
        // A file that has been through a spreadsheet may no longer be written as it says.
        let is_used = |separator: &u8| text.as_bytes().contains(separator);
        let separator = match (&options.separator, stated.separator.filter(is_used)) {
            (Some(name), _) => separator::named(name)?,
            (None, Some(separator)) => separator,
            (None, None) => guess::likeliest_separator(&text),
        };
        account.step(separator::describe(separator));
        let mut grid = split::split(text, separator)?;
        grid.stated_decimal = stated.decimal;
        grid.mark_missing(&options.missing);
        let segments = (self.blocks)(&mut grid);
        let blocks = blocks::join_segments(&grid, segments)?;
        tabulate::read_chosen(&[SearchedGrid { grid, blocks }], options, account, host)
    }
}

/// The decimal mark that a format has named by writing it.
fn decimal_mark(written: &str) -> Option<DecimalMark> {
    match written.trim() {
        "." => Some(DecimalMark::Point),
        "," => Some(DecimalMark::Comma),
        _ => None,
    }
}

/// The number in a cell of a header. These formats group no thousands, so any mark is the decimal one.
fn plain_number(cell: &str) -> Option<f64> {
    cell.trim().replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite())
}

/// Spells a time that has been computed, without the errors of rounding in its last digits.
fn spell_time(seconds: f64) -> String {
    let rounded: f64 = format!("{seconds:.13e}").parse().unwrap_or(seconds);
    rounded.to_string()
}
