//! What the writer of CSV results and the reader of tables must agree on, so that a result reads back the
//! same.

use std::borrow::Cow;

use crate::{Unit, names, units};

/// It follows the name of a column whose cells are text exactly as they stand, whatever they look like.
pub const TEXT_MARK: &str = "[text]";

/// The cells that say that there is no value, in any case. None is longer than `LONGEST_MISSING` bytes.
const MISSING: [&str; 10] = ["", "-", "--", "---", "–", "—", "nan", "n/a", "#n/a", "null"];
const LONGEST_MISSING: usize = 4;

/// The folded labels of rows that sum others up, and that can hardly be the name of a mix or a specimen.
const SURE_STATISTICS: [&str; 12] = [
    "total",
    "totals",
    "subtotal",
    "grandtotal",
    "sum",
    "mean",
    "meanvalue",
    "average",
    "avg",
    "summe",
    "gesamt",
    "mittelwert",
];
/// The folded labels of such rows that may also be the name of a mix or a specimen.
const LIKELY_STATISTICS: [&str; 16] = [
    "sd",
    "std",
    "stdev",
    "stddev",
    "standarddeviation",
    "standardabweichung",
    "cv",
    "cov",
    "coefficientofvariation",
    "variance",
    "median",
    "min",
    "minimum",
    "max",
    "maximum",
    "count",
];
/// A cell of more bytes than this is not looked at as the label of a statistic.
const LONGEST_STATISTIC: usize = 40;

/// How the names of the months start, in English and German.
const MONTHS: [&str; 17] = [
    "jan", "feb", "mar", "mär", "mrz", "apr", "may", "mai", "jun", "jul", "aug", "sep", "oct", "okt", "nov",
    "dec", "dez",
];
/// The letters that may stand in a number with an exponent, or in a time of day.
const LETTERS_IN_NUMBERS: [&str; 8] = ["e", "E", "T", "Z", "AM", "PM", "am", "pm"];
/// The words that the reader may take for a value, or for the lack of one.
const WORDS_FOR_VALUES: [&str; 9] = ["true", "false", "inf", "infinity", "na", "n.a.", "none", "nd", "n.d."];

fn needs_guard(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    bare.starts_with(['\t', '\r']) || bare.trim_start().starts_with(['=', '+', '-', '@', '#', '%'])
}

/// Puts an apostrophe before a text that a spreadsheet would run as a formula, or a reader take for a
/// comment.
pub fn guarded(text: &str) -> Cow<'_, str> {
    if needs_guard(text) { format!("'{text}").into() } else { text.into() }
}

/// Takes off the apostrophe that [`guarded`] has put before a text.
pub fn unguarded(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(text)
}

/// Whether a cell says that there is no value, in a column of any kind.
pub fn means_missing(cell: &str) -> bool {
    cell.len() <= LONGEST_MISSING && MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// Whether a cell is the label of a row that sums others up.
///
/// It is `Some(true)` if it can hardly be anything else, as `Total`, and `Some(false)` if it can, as `SD`.
pub fn names_statistic(cell: &str) -> Option<bool> {
    if cell.len() > LONGEST_STATISTIC {
        return None;
    }
    let (label, _) = units::split_heading(cell);
    let label = names::fold(&label.replace(['.', ':'], ""));
    if SURE_STATISTICS.contains(&label.as_str()) {
        Some(true)
    } else if LIKELY_STATISTICS.contains(&label.as_str()) {
        Some(false)
    } else {
        None
    }
}

/// Whether a cell says that it holds the same as the one above it.
pub fn is_ditto_mark(cell: &str) -> bool {
    matches!(cell, "\"" | "”" | "“" | "″" | "〃" | "''" | "-do-" | "-\"-" | "ditto" | "Ditto")
}

/// Whether a cell is an identifier such as `007`, which makes its whole column text.
pub fn is_padded_number(cell: &str) -> bool {
    cell.len() > 1 && cell.starts_with('0') && has_only_digits(cell)
}

fn has_only_digits(cell: &str) -> bool {
    cell.bytes().all(|byte| byte.is_ascii_digit())
}

/// Finds out whether a column of text needs the [`TEXT_MARK`], because the reader would take it for something
/// else.
#[derive(Clone, Default)]
pub struct TextCheck {
    /// The number of cells that can only be read as text.
    plain_texts: usize,
    /// The number of cells that look like numbers, dates or other values.
    lookalikes: usize,
    has_padded_number: bool,
    /// Whether a lookalike has more than digits, as `1.5` has.
    has_punctuated_lookalike: bool,
    /// Whether the reader would change a cell, or take its row for one that holds no data.
    has_misleading_cell: bool,
}

impl TextCheck {
    /// Looks at one more cell of the column.
    pub fn add(&mut self, cell: &str) {
        if is_plain_text(cell) {
            self.plain_texts += 1;
        } else {
            self.lookalikes += 1;
            self.has_punctuated_lookalike |= !has_only_digits(cell);
        }
        self.has_padded_number |= is_padded_number(cell);
        self.has_misleading_cell |= is_misleading(cell);
    }

    /// Whether the cells so far would read back otherwise than they were written.
    pub fn needs_mark(&self) -> bool {
        let is_mostly_lookalikes = self.lookalikes > 0 && self.lookalikes >= self.plain_texts;
        let reads_as_identifiers = self.has_padded_number && !self.has_punctuated_lookalike;
        self.has_misleading_cell || (is_mostly_lookalikes && !reads_as_identifiers)
    }
}

/// Whether a cell has a word in it, and is no number, date, quantity or other value.
fn is_plain_text(cell: &str) -> bool {
    let is_word_for_value = WORDS_FOR_VALUES.iter().any(|word| word.eq_ignore_ascii_case(cell));
    if is_word_for_value || !cell.contains(char::is_alphabetic) {
        return false;
    }
    let has_digit = cell.contains(|character: char| character.is_ascii_digit());
    !(has_digit && (may_be_number_or_date(cell) || may_be_quantity(cell)))
}

/// Whether the only words in a cell are those of `1.5e3` or `3 May 2024 10:30 AM`.
fn may_be_number_or_date(cell: &str) -> bool {
    let mut words = cell.split(|character: char| !character.is_alphabetic()).filter(|word| !word.is_empty());
    words.all(|word| LETTERS_IN_NUMBERS.contains(&word) || is_month(word))
}

fn is_month(word: &str) -> bool {
    word.len() >= 3 && MONTHS.iter().any(|month| word.to_lowercase().starts_with(month))
}

/// Whether a cell is like `28 d`, `30MPa` or `4 to 8`.
fn may_be_quantity(cell: &str) -> bool {
    let Some(first_letter @ 1..) = cell.find(char::is_alphabetic) else { return false };
    let after_space = cell.split_once(char::is_whitespace).map_or("", |(_, rest)| rest);
    let after_number =
        cell.trim_start_matches(|other: char| other.is_ascii_digit() || "+-.,".contains(other));
    cell[first_letter..].starts_with("to ")
        || [after_space, after_number, &cell[first_letter..]]
            .into_iter()
            .any(|rest| Unit::parse(rest).is_some())
}

/// Whether the reader would trim a cell, or take it for a gap, a comment, a statistic or a heading.
fn is_misleading(cell: &str) -> bool {
    cell.trim() != cell
        || means_missing(cell)
        || is_ditto_mark(cell)
        || cell.starts_with(['#', '%'])
        || names_statistic(cell).is_some()
        || units::split_heading(cell).1.is_some()
}
