//! What the writer of CSV results and the reader of tables must agree on, so that a result reads back the same.

use std::borrow::Cow;

use crate::{Unit, names, units};

/// Follows the name of a column whose cells are text exactly as they stand, whatever they look like.
pub const TEXT_MARK: &str = "[text]";

fn needs_guard(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    bare.starts_with(['\t', '\r']) || bare.trim_start().starts_with(['=', '+', '-', '@', '#', '%'])
}

/// Puts an apostrophe before a text that a spreadsheet would run as a formula, or a reader take for a comment.
pub fn guarded(text: &str) -> Cow<'_, str> {
    if needs_guard(text) { format!("'{text}").into() } else { text.into() }
}

/// Takes that apostrophe off again.
pub fn unguarded(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(text)
}

/// Whether a cell says that there is no value, in a column of any kind.
pub fn means_missing(cell: &str) -> bool {
    const WORDS: [&str; 10] = ["", "-", "--", "---", "–", "—", "nan", "n/a", "#n/a", "null"];
    cell.len() <= 4 && WORDS.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// Whether a cell is the label of a row that sums others up, and if so whether it can hardly be anything else.
pub fn names_statistic(cell: &str) -> Option<bool> {
    const SURE: [&str; 12] = [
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
    const LIKELY: [&str; 16] = [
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
    if cell.len() > 40 {
        return None;
    }
    let word = names::fold(&units::split_heading(cell).0.replace(['.', ':'], ""));
    SURE.contains(&word.as_str()).then_some(true).or(LIKELY.contains(&word.as_str()).then_some(false))
}

/// Whether a cell is an identifier such as `007`, which makes its whole column text.
pub fn is_padded_number(cell: &str) -> bool {
    cell.len() > 1 && cell.starts_with('0') && cell.bytes().all(|byte| byte.is_ascii_digit())
}

/// Finds out whether a column of text needs the [`TEXT_MARK`].
#[derive(Clone, Default)]
pub struct TextCheck {
    words: usize,
    others: usize,
    padded: bool,
    punctuated: bool,
    misleading: bool,
}

impl TextCheck {
    pub fn add(&mut self, cell: &str) {
        const MONTHS: [&str; 17] = [
            "jan", "feb", "mar", "mär", "mrz", "apr", "may", "mai", "jun", "jul", "aug", "sep", "oct", "okt",
            "nov", "dec", "dez",
        ];
        const NOT_WORDS: [&str; 9] = ["true", "false", "inf", "infinity", "na", "n.a.", "none", "nd", "n.d."];
        let is_month =
            |word: &str| word.len() >= 3 && MONTHS.iter().any(|month| word.to_lowercase().starts_with(month));
        let words = || cell.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
        let is_number_or_date = words()
            .all(|word| ["e", "E", "T", "Z", "AM", "PM", "am", "pm"].contains(&word) || is_month(word));
        let has_unit = cell.starts_with(|c: char| !c.is_alphabetic())
            && cell.split_once(char::is_whitespace).is_some_and(|(_, rest)| Unit::parse(rest).is_some());
        let is_word = !NOT_WORDS.iter().any(|word| word.eq_ignore_ascii_case(cell))
            && words().next().is_some()
            && !(cell.contains(|c: char| c.is_ascii_digit()) && (is_number_or_date || has_unit));
        *(if is_word { &mut self.words } else { &mut self.others }) += 1;
        self.padded |= is_padded_number(cell);
        self.punctuated |= !is_word && !cell.bytes().all(|byte| byte.is_ascii_digit());
        self.misleading |= cell.trim() != cell
            || means_missing(cell)
            || cell.starts_with(['#', '%'])
            || names_statistic(cell).is_some()
            || units::split_heading(cell).1.is_some();
    }

    pub fn needs_mark(&self) -> bool {
        self.misleading || (self.others > 0 && self.others >= self.words && (!self.padded || self.punctuated))
    }
}
