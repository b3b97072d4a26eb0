//! Takes out the rows of a table that are no data: notes and statistics at its end, and comments, repeated
//! headers and subtotals within it.
//!
//! A mean that is read as one more specimen would silently bias every result. So where a last row could be
//! either, the table is refused with the setting that settles it.

use std::ops::Range;

use pozzolan_sdk::{Error, spelling};

use super::block::Block;
use crate::cell::{CellKind, ends_with_digit};
use crate::grid::Grid;

const COMMENT_MARKS: [char; 4] = ['#', '%', '/', '*'];

// These were chosen by trial.
/// Where more than this share of the rows name statistics, those are the table's data. A lower share would
/// keep the means in a table that has one after every two specimens.
const PERCENT_OF_STATISTICS: usize = 40;
/// So many rows above a footer are searched for statistics, to see whether the table is one of those.
const SAMPLED_ROWS: usize = 50;
/// A column of labels whose name has one of these may also name a statistic of the specimens above.
const SPECIMENS: [&str; 5] = ["specimen", "sample", "cube", "cylinder", "prism"];
/// A lone cell with more words than this is a sentence, and not the name of a specimen without results.
const MOST_WORDS_IN_NAME: usize = 3;

/// Whether a row that has numbers might be taken for no data, because this cell comes before them.
pub fn may_start_remark(cell: &str) -> bool {
    cell.starts_with(COMMENT_MARKS)
        || cell.ends_with(':')
        || (!ends_with_digit(cell) && spelling::names_statistic(cell).is_some())
}

/// How sure it is that a row sums others up.
#[derive(Clone, Copy, PartialEq)]
enum Summary {
    /// Its label, such as `Mean`, can hardly be anything else.
    Certain,
    /// Its label, such as `SD`, may also be the name of a mix.
    Possible,
}

/// Tells the rows of one table's data from the others.
pub struct RowClassifier<'a> {
    grid: &'a Grid,
    /// For each column of the grid, whether it holds numbers.
    is_numeric: &'a [bool],
    columns: Range<usize>,
    names_row: Option<usize>,
}

impl<'a> RowClassifier<'a> {
    pub fn new(grid: &'a Grid, block: &Block, is_numeric: &'a [bool]) -> Self {
        Self { grid, is_numeric, columns: block.columns.clone(), names_row: block.names_row }
    }

    /// Takes the other rows out of the block. If the user has given the number of rows in the `footer`, no
    /// row is taken for a statistic.
    pub fn keep_only_data(&self, block: &mut Block, footer: Option<usize>) {
        match footer {
            Some(length) => {
                let footer = block.rows.split_off(block.rows.len().saturating_sub(length));
                block.note_skipped("`footer` says so", &footer);
            }
            None => {
                self.drop_footer(block);
                self.drop_subtotals(block);
            }
        }
        self.drop_comments_and_repeated_headers(block, footer.is_none());
    }

    fn drop_footer(&self, block: &mut Block) {
        let rows = &block.rows;
        let mut end = self.end_of_data(rows);
        // In a table of statistics, they are the data.
        if let Some(last_summary) = rows[end..].iter().rposition(|&row| self.is_summary(row)) {
            let summaries_above = rows[..end].iter().take(SAMPLED_ROWS).filter(|&&row| self.is_summary(row));
            if end == 0 || are_mostly_statistics(summaries_above.count(), end) {
                end += last_summary + 1;
            }
        }
        let footer = block.rows.split_off(end);
        if let Some(error) = self.doubtful_summary(&block.rows, &footer) {
            block.error = Some(error);
        }
        block.note_skipped("a footer (`footer: 0` keeps it)", &footer);
    }

    /// How many of the rows come before the notes and statistics at the end. What follows an empty line must
    /// look like data to be taken for it.
    fn end_of_data(&self, rows: &[u32]) -> usize {
        let mut end = rows.len();
        loop {
            while end > 0 && (self.is_note(rows[end - 1] as usize) || self.is_summary(rows[end - 1])) {
                end -= 1;
            }
            let last_gap = rows[..end].iter().rposition(|&row| self.grid.is_after_gap(row as usize));
            let has_data_from = |start: usize| rows[start..end].iter().any(|&row| self.is_data(row as usize));
            match last_gap {
                Some(start) if start > 0 && !has_data_from(start) => end = start,
                _ => return end,
            }
        }
    }

    /// The error for a footer whose only statistic may just as well be the last row of the data.
    fn doubtful_summary(&self, data: &[u32], footer: &[u32]) -> Option<Error> {
        let last_of_data = *data.last()? as usize;
        let summaries: Vec<usize> = (0..footer.len()).filter(|&i| self.is_summary(footer[i])).collect();
        let [position] = summaries[..] else { return None };
        let row = footer[position] as usize;
        let words_in = |row: usize| self.grid.count(row, CellKind::is_word);
        let looks_like_data = self.summary(row) == Some(Summary::Possible)
            && !self.grid.is_after_gap(row)
            && words_in(row) >= words_in(last_of_data);
        if !looks_like_data {
            return None;
        }
        let line = self.grid.row_called(row);
        let label = self.label(row).unwrap_or_default();
        let error = Error::new(format!("{line} (`{label}`) may be data, or a statistic of the rows above"));
        let rows_below = footer.len() - position - 1;
        Some(error.help(format!(
            "set `footer: {rows_below}` to keep it, or `footer: {}` to leave it out",
            rows_below + 1
        )))
    }

    fn drop_subtotals(&self, block: &mut Block) {
        let mut subtotals: Vec<u32> = Vec::new();
        for &row in &block.rows {
            // `SD` is no mix where it stands right below a mean.
            let follows_subtotal = subtotals.last().is_some_and(|last| last + 1 == row);
            match self.summary(row as usize) {
                Some(Summary::Certain) => subtotals.push(row),
                Some(Summary::Possible) if follows_subtotal => subtotals.push(row),
                _ => {}
            }
        }
        if subtotals.is_empty() {
            return;
        }
        let summaries = block.rows.iter().filter(|&&row| self.is_summary(row)).count();
        if !are_mostly_statistics(summaries, block.rows.len()) {
            remove_rows(block, "totals or means of the rows above (`footer: 0` keeps them)", &subtotals);
        }
    }

    /// Once the subtotals have been looked for, a statistic that is left is data, even if it is like
    /// `# total`.
    fn drop_comments_and_repeated_headers(&self, block: &mut Block, keeps_statistics: bool) {
        let header_rows: Vec<usize> = block.names_row.into_iter().chain(block.units_row).collect();
        let is_interruption = |row: &u32| {
            let row = *row as usize;
            let repeats_header = || header_rows.iter().any(|&header| self.grid.are_same_rows(header, row));
            self.label(row).is_some()
                && (self.is_comment(row) || repeats_header())
                && !(keeps_statistics && self.summary(row) == Some(Summary::Certain))
        };
        let interruptions: Vec<u32> = block.rows.iter().copied().filter(is_interruption).collect();
        remove_rows(block, "comments, or the header again", &interruptions);
    }

    fn holds_numbers(&self, column: usize) -> bool {
        self.is_numeric.get(column) == Some(&true)
    }

    /// How many of a row's cells in columns of numbers are of a kind that passes the test.
    fn count_among_numbers(&self, row: usize, test: impl Fn(CellKind) -> bool) -> usize {
        let numeric_columns = self.columns.clone().filter(|&column| self.holds_numbers(column));
        numeric_columns.filter(|&column| test(self.grid.kind(row, column))).count()
    }

    /// The first cell of a row with anything in it, if that is a word.
    fn label(&self, row: usize) -> Option<&str> {
        let first = self.columns.clone().find(|&column| self.grid.kind(row, column).is_filled())?;
        if self.grid.kind(row, first).is_word() { Some(self.grid.cell(row, first)) } else { None }
    }

    fn is_summary(&self, row: u32) -> bool {
        self.summary(row as usize).is_some()
    }

    fn summary(&self, row: usize) -> Option<Summary> {
        if let Some(summary) = self.label(row).and_then(summary_named) {
            return Some(summary);
        }
        // After a label such as the mix, the statistic's name may stand in place of the specimen's number.
        let may_name_it = |&column: &usize| {
            self.grid.kind(row, column).is_word()
                && (self.holds_numbers(column) || self.names_specimens(column))
        };
        let mut labels = self.columns.clone().filter(may_name_it).map(|column| self.grid.cell(row, column));
        labels.find_map(summary_named).filter(|_| self.grid.has_values(row))
    }

    fn names_specimens(&self, column: usize) -> bool {
        let name = self.names_row.map_or("", |row| self.grid.cell(row, column));
        let starts_with =
            |word: &&str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
        SPECIMENS.iter().any(starts_with)
    }

    fn is_comment(&self, row: usize) -> bool {
        let Some(label) = self.label(row) else { return false };
        // `#3` is a specimen.
        if label.trim_start_matches(['#', ' ']).parse::<u32>().is_ok() {
            return false;
        }
        label.starts_with("# ") || (label.starts_with(COMMENT_MARKS) && !self.grid.has_values(row))
    }

    /// Whether a row is a comment, a sentence or a `name: value`, wherever it stands.
    fn is_note(&self, row: usize) -> bool {
        let has_several_columns = self.columns.len() > 1;
        // In a table that is one column of text, any sentence may be data.
        if !has_several_columns && self.is_numeric != [true] {
            return false;
        }
        let Some(label) = self.label(row) else { return false };
        if self.is_comment(row) || label.ends_with(':') {
            return true;
        }
        let stands_alone = self.grid.is_title(row) && (has_several_columns || label.contains(' '));
        let is_unlike_a_name = self.count_among_numbers(row, CellKind::is_word) > 0
            || label.split(' ').count() > MOST_WORDS_IN_NAME
            || label.contains(':');
        let lacks_separators = self.grid.separator.is_some() && self.grid.kinds(row).len() == 1;
        stands_alone && (is_unlike_a_name || lacks_separators)
    }

    /// Whether a row looks like the table's data: enough cells, and mostly values in the columns of numbers.
    fn is_data(&self, row: usize) -> bool {
        let filled = self.columns.clone().filter(|&column| self.grid.kind(row, column).is_filled()).count();
        let is_sparse = 2 * filled <= self.columns.len();
        let is_shorter_than_header = self.grid.separator.is_some()
            && self.names_row.is_some_and(|names| self.grid.kinds(row).len() < self.grid.extent(names));
        if (is_sparse && is_shorter_than_header) || self.is_note(row) {
            return false;
        }
        if !self.is_numeric.contains(&true) {
            return true;
        }
        let values = self.count_among_numbers(row, CellKind::is_value);
        let words = self.count_among_numbers(row, CellKind::is_word);
        let is_complete = self.grid.count(row, CellKind::is_filled) >= self.columns.len();
        values > words || (values > 0 && values == words && is_complete) || (words == 0 && !is_sparse)
    }
}

fn summary_named(label: &str) -> Option<Summary> {
    let is_certain = spelling::names_statistic(label)?;
    Some(if is_certain { Summary::Certain } else { Summary::Possible })
}

fn are_mostly_statistics(statistics: usize, rows: usize) -> bool {
    100 * statistics > PERCENT_OF_STATISTICS * rows
}

/// Takes rows, which are in rising order, out of a block's data.
fn remove_rows(block: &mut Block, reason: &'static str, rows: &[u32]) {
    if !rows.is_empty() {
        block.rows.retain(|row| rows.binary_search(row).is_err());
        block.note_skipped(reason, rows);
    }
}
