//! Reads the text formats that name themselves in their first line, by their own rules.
//!
//! Each has a file, which says where the names, the units and the readings stand. From there on they are read
//! as any other table is. A setting that says where the table lies overrules a format's rules.

mod catman;
mod format;
mod labview;
mod mts;
mod toa5;

use pozzolan_sdk::{Host, Result, Table};

use self::format::Format;
use crate::blocks;
use crate::tabulate::{self, SearchedGrid};
use crate::text::{guess, separator, split};
use crate::{Account, Options};

const ALL: [&Format; 4] = [&labview::FORMAT, &toa5::FORMAT, &mts::FORMAT, &catman::FORMAT];

/// What a format states of itself stands within so many lines from its top.
const LINES_OF_OPENING: usize = 30;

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
