//! Says what describes a format, and has what several of them need.

use crate::blocks::Block;
use crate::grid::Grid;
use crate::number::DecimalMark;

pub struct Format {
    /// What it is called, with its article.
    pub name: &'static str,
    /// Its files start with this.
    pub signature: &'static str,
    /// Finds what the first lines say of how the others are written.
    pub spelling: fn(&[&str]) -> Spelling,
    /// Finds the tables. It may put right the cells that the format leaves empty or incomplete.
    pub blocks: fn(&mut Grid) -> Vec<Block>,
}

/// How a file's cells are written, as far as it says.
#[derive(Default)]
pub struct Spelling {
    pub separator: Option<u8>,
    pub decimal: Option<DecimalMark>,
}

/// The decimal mark that a format has named by writing it.
pub fn decimal_mark(written: &str) -> Option<DecimalMark> {
    match written.trim() {
        "." => Some(DecimalMark::Point),
        "," => Some(DecimalMark::Comma),
        _ => None,
    }
}

/// The number in a cell of a header. These formats group no thousands, so any mark is the decimal one.
pub fn plain_number(cell: &str) -> Option<f64> {
    cell.trim().replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite())
}

/// Spells a time that has been computed, without the errors of rounding in its last digits.
pub fn spell_time(seconds: f64) -> String {
    let rounded: f64 = format!("{seconds:.13e}").parse().unwrap_or(seconds);
    rounded.to_string()
}
