//! Sorts the rows below a header into units, data and footers.

use std::ops::Range;

use pozzolan_sdk::{Error, spelling};

use crate::Options;
use crate::beside::side_by_side;
use crate::blocks::{Block, is_units_row, unit_in};
use crate::grid::{Class, Grid};

/// The first row has the names, and the rest are data.
pub fn plain(grid: &Grid) -> Block {
    let mut block = Block {
        columns: 0..grid.extent(0),
        names: Some(0),
        rows: (1..grid.len() as u32).collect(),
        ..Block::default()
    };
    check_lengths(grid, &mut block);
    block
}

/// The tables in `rows`, whose first has the `names` if there are any. Rows above `floor` are another table's.
pub fn gather(
    grid: &Grid,
    names: Option<usize>,
    floor: usize,
    rows: Range<usize>,
    options: &Options,
) -> Vec<Block> {
    let mut block = Block { names, ..Block::default() };
    let mut first = rows.start + usize::from(names.is_some());
    let numeric = numeric_columns(grid, first..rows.end);
    if let Some(names) = names {
        let start = |row: usize| grid.filled(row).next().map(|(column, _)| column);
        let is_group = |row: &usize| {
            !grid.is_after_gap(row + 1)
                && !grid.has_values(*row)
                && (!grid.is_title(*row) || start(*row) > start(names))
        };
        block.groups = (floor.max(names.saturating_sub(2))..names).rev().take_while(is_group).collect();
        block.groups.reverse();
        first = subheaders(grid, &mut block, first..rows.end, &numeric, options);
    }
    block.rows = (first as u32..rows.end as u32).collect();
    let width = block.groups.iter().chain(&block.names).map(|&row| grid.extent(row)).max();
    block.columns = 0..width.unwrap_or(numeric.len());
    let mut blocks = side_by_side(grid, block);
    for block in &mut blocks {
        let judge = Judge { grid, numeric: &numeric, columns: block.columns.clone(), names: block.names };
        match options.footer {
            Some(count) => {
                let footer = block.rows.split_off(block.rows.len().saturating_sub(count));
                skip(block, "`footer` says so", footer);
            }
            None => judge.trim_footer(block),
        }
        judge.drop_interjections(block, options.footer.is_none());
        check_lengths(grid, block);
    }
    blocks
}

fn skip(block: &mut Block, reason: &'static str, rows: Vec<u32>) {
    if !rows.is_empty() {
        block.skipped.push((reason, rows.into_iter().map(|row| row as usize).collect()));
    }
}

/// For each column, whether the first rows that have values have them there rather than words.
fn numeric_columns(grid: &Grid, rows: Range<usize>) -> Vec<bool> {
    let mut balance: Vec<i32> = Vec::new();
    for row in rows.filter(|&row| grid.has_values(row)).take(200) {
        balance.resize(balance.len().max(grid.extent(row)), 0);
        for (balance, class) in balance.iter_mut().zip(grid.classes(row)) {
            *balance += 2 * i32::from(class.is_value()) - i32::from(*class == Class::Word);
        }
    }
    balance.into_iter().map(|balance| balance > 0).collect()
}

/// Takes the rows between the names and the data: units, further names, remarks. Returns the first of the data.
fn subheaders(
    grid: &Grid,
    block: &mut Block,
    rows: Range<usize>,
    numeric: &[bool],
    options: &Options,
) -> usize {
    for row in rows.clone() {
        let words: Vec<usize> = grid
            .filled(row)
            .map(|(column, _)| column)
            .filter(|&c| grid.class(row, c) == Class::Word)
            .collect();
        let is_repeated = |column: &usize| {
            block.names.is_some_and(|names| grid.cell(names, *column) == grid.cell(row, *column))
        };
        let above_numbers = words.iter().filter(|column| numeric.get(**column) == Some(&true)).count();
        let only_there =
            above_numbers > 0 && words.iter().all(|c| numeric.get(*c) != Some(&false) || is_repeated(c));
        let seems_units = || {
            is_units_row(grid, row)
                && (above_numbers > 0 || words.iter().all(|&c| grid.cell(row, c).starts_with(['[', '('])))
        };
        let only_dashes =
            row == rows.start && grid.filled(row).all(|(_, cell)| matches!(unit_in(cell), Some(None)));
        if block.units.is_none() && options.units_row.unwrap_or_else(|| only_dashes || seems_units()) {
            block.units = Some(row);
        } else if row == rows.start
            && row + 1 < rows.end
            && block.names.is_some_and(|names| subdivides(grid, names, row))
        {
            block.groups.extend(block.names.replace(row));
        } else if grid.has_values(row) || !only_there || row > rows.start + 3 {
            return row;
        } else if words == [0] && block.names.is_some_and(|names| grid.extent(names) > 1) {
            skip(block, "a remark", vec![row as u32]);
        } else if block.units.is_none() && words.len() > 1 {
            block.groups.extend(block.names.replace(row));
        } else {
            return row;
        }
    }
    rows.end
}

/// Whether a row has numbers for names, such as ages, under a heading that spans several columns.
fn subdivides(grid: &Grid, names: usize, row: usize) -> bool {
    let is_repeated = |column: usize| grid.cell(row, column) == grid.cell(names, column);
    let is_spanned = |c: usize| c > 1 && ["", grid.cell(names, c - 1)].contains(&grid.cell(names, c));
    let is_whole = |cell: &str| cell.bytes().all(|byte| byte.is_ascii_digit());
    let Some((left, _)) = grid.filled(names).next() else { return false };
    (grid.class(row, left) == Class::Empty || is_repeated(left))
        && grid.class(row + 1, left) != Class::Empty
        && grid
            .filled(row)
            .all(|(c, cell)| is_repeated(c) || (is_whole(cell) && (is_spanned(c) || is_spanned(c + 1))))
        && grid.filled(row).any(|(c, cell)| is_whole(cell) && is_spanned(c))
}

/// A row of a text file with more cells than the header has names is an error. One with fewer is filled up.
fn check_lengths(grid: &Grid, block: &mut Block) {
    let Some(names) = block.names.filter(|_| grid.separator.is_some()) else { return };
    let (width, mut rows) = (grid.classes(names).len(), block.rows.iter().map(|&row| row as usize));
    let spills = |&row: &usize| {
        (width..grid.extent(row).min(block.columns.end.max(width + 1)))
            .any(|c| grid.class(row, c) != Class::Empty)
    };
    if let Some(long) = rows.clone().find(spills) {
        let (line, cells) = (grid.rows_called(&[long]), grid.extent(long));
        let error = Error::new(format!(
            "{line} has {cells} cells, but the header in {} has {width}",
            grid.rows_called(&[names])
        ));
        block.fault = Some(error.help(
            "look for a separator or a decimal comma in a cell without quotes, or set `header` or `range`",
        ));
    }
    let due = grid.extent(names).min(block.columns.end);
    let short: Vec<usize> = rows.by_ref().filter(|&row| grid.classes(row).len() < due).collect();
    if !short.is_empty() {
        block
            .doubts
            .push(format!("too few cells in {}: the last columns are left empty", grid.rows_called(&short)));
    }
    block.columns.end = block.columns.end.min(width.max(block.columns.start));
}

const COMMENT_MARKS: [char; 4] = ['#', '%', '/', '*'];

/// Whether a [`Judge`] might take a row that has numbers for no data, because this cell comes before them.
pub fn may_be_remark(cell: &str) -> bool {
    let is_numbered = cell.ends_with(|c: char| c.is_ascii_digit());
    cell.starts_with(COMMENT_MARKS)
        || cell.ends_with(':')
        || (!is_numbered && spelling::names_statistic(cell).is_some())
}

struct Judge<'a> {
    grid: &'a Grid,
    numeric: &'a [bool],
    columns: Range<usize>,
    names: Option<usize>,
}

impl Judge<'_> {
    /// How many of a row's cells in columns of numbers pass the test.
    fn among_numbers(&self, row: usize, test: impl Fn(Class) -> bool) -> usize {
        self.columns
            .clone()
            .filter(|&column| self.numeric.get(column) == Some(&true) && test(self.grid.class(row, column)))
            .count()
    }

    /// The first cell of a row with anything in it, if that is a word.
    fn label(&self, row: usize) -> Option<&str> {
        let first = self.columns.clone().find(|&column| self.grid.class(row, column) != Class::Empty)?;
        (self.grid.class(row, first) == Class::Word).then(|| self.grid.cell(row, first))
    }

    fn statistic(&self, row: usize) -> Option<bool> {
        // After a label such as the mix, it may stand in place of the specimen's number.
        let among_numbers = || {
            let is_word =
                |c: &usize| self.numeric.get(*c) == Some(&true) && self.grid.class(row, *c) == Class::Word;
            let column = self.columns.clone().take(3).find(is_word).filter(|_| self.grid.has_values(row))?;
            spelling::names_statistic(self.grid.cell(row, column)).filter(|is_sure| *is_sure)
        };
        spelling::names_statistic(self.label(row)?).or_else(among_numbers)
    }

    fn is_comment(&self, row: usize) -> bool {
        let is_marked = |label: &str| {
            // `#3` is a specimen.
            let is_numbered = label.trim_start_matches(['#', ' ']).parse::<u32>().is_ok();
            !is_numbered
                && (label.starts_with("# ")
                    || (label.starts_with(COMMENT_MARKS) && !self.grid.has_values(row)))
        };
        self.label(row).is_some_and(is_marked)
    }

    /// Whether a row has the look of the table's own: mostly values in the columns of numbers, and no more cells.
    fn fits(&self, row: usize) -> bool {
        let (values, words) =
            (self.among_numbers(row, Class::is_value), self.among_numbers(row, |class| class == Class::Word));
        let length = self.grid.classes(row).len();
        let due = self.names.filter(|_| self.grid.separator.is_some()).map(|names| self.grid.extent(names));
        let is_sparse = 2 * self.columns.clone().filter(|&c| self.grid.class(row, c) != Class::Empty).count()
            <= self.columns.len();
        let is_cut_short = due.is_some_and(|due| length < due) && is_sparse;
        let has_numbers = self.numeric.contains(&true);
        !is_cut_short
            && !self.is_note(row)
            && (!has_numbers
                || values > words
                || (values > 0
                    && values == words
                    && self.grid.count(row, |class| class != Class::Empty) >= self.columns.len())
                || (words == 0 && !is_sparse))
    }

    /// Whether a row is a sentence or a `name: value`, wherever it stands.
    fn is_note(&self, row: usize) -> bool {
        let Some(label) = self.label(row).filter(|_| self.columns.len() > 1 || self.numeric == [true]) else {
            return false;
        };
        let is_lone = self.grid.is_title(row) && (self.columns.len() > 1 || label.contains(' '));
        let is_unlike_a_name = self.among_numbers(row, |class| class == Class::Word) > 0
            || label.split(' ').count() > 3
            || label.contains(':');
        let lacks_cells = self.grid.separator.is_some() && self.grid.classes(row).len() == 1;
        self.is_comment(row) || label.ends_with(':') || (is_lone && (is_unlike_a_name || lacks_cells))
    }

    /// Takes notes and statistics off the end. What follows an empty row must look like data to be taken for it.
    fn trim_footer(&self, block: &mut Block) {
        let rows = &block.rows;
        let mut end = rows.len();
        loop {
            let before = end;
            while end > 0
                && (self.is_note(rows[end - 1] as usize) || self.statistic(rows[end - 1] as usize).is_some())
            {
                end -= 1;
            }
            let chunk = rows[..end]
                .iter()
                .rposition(|&row| self.grid.is_after_gap(row as usize))
                .filter(|start| *start > 0);
            if let Some(start) =
                chunk.filter(|&start| !rows[start..end].iter().any(|&row| self.fits(row as usize)))
            {
                end = start;
            }
            if end == before {
                break;
            }
        }
        // In a table of statistics, they are the data.
        let is_statistic = |row: &&u32| self.statistic(**row as usize).is_some();
        let (above, below) = (
            rows[..end].iter().take(50).filter(is_statistic).count(),
            rows[end..].iter().filter(is_statistic).count(),
        );
        if below > 0 && (end == 0 || 5 * above > 2 * end) {
            end = rows.iter().rposition(|row| is_statistic(&row)).map_or(end, |last| last + 1);
        }
        let statistics: Vec<u32> = rows[end..].iter().filter(is_statistic).copied().collect();
        let words = |row: u32| self.grid.count(row as usize, |class| class == Class::Word);
        if let [only] = statistics[..]
            && end > 0
            && self.statistic(only as usize) == Some(false)
            && !self.grid.is_after_gap(only as usize)
            && words(only) >= words(rows[end - 1])
        {
            let (line, label) =
                (self.grid.rows_called(&[only as usize]), self.label(only as usize).unwrap_or_default());
            let notes = rows.iter().rev().take_while(|row| **row != only).count();
            let error =
                Error::new(format!("{line} (`{label}`) may be data, or a statistic of the rows above"));
            block.fault = Some(error.help(format!(
                "set `footer: {notes}` to keep it, or `footer: {}` to leave it out",
                notes + 1
            )));
        }
        let footer = block.rows.split_off(end);
        skip(block, "a footer (`footer: 0` keeps it)", footer);
    }

    /// Takes out comments, repeated headers, and subtotals.
    fn drop_interjections(&self, block: &mut Block, subtotals: bool) {
        let heads: Vec<usize> = block.names.into_iter().chain(block.units).collect();
        let is_sum = |row: u32| subtotals && self.statistic(row as usize) == Some(true);
        let is_other = |row: u32| {
            self.is_comment(row as usize)
                || heads.iter().any(|&head| self.grid.filled(head).eq(self.grid.filled(row as usize)))
        };
        let suspects = block.rows.iter().copied().filter(|&row| self.label(row as usize).is_some());
        let (mut sums, others): (Vec<u32>, Vec<u32>) =
            suspects.filter(|&row| is_sum(row) || is_other(row)).partition(|&row| is_sum(row));
        let statistics = || block.rows.iter().filter(|&&row| self.statistic(row as usize).is_some()).count();
        if !sums.is_empty() && 5 * statistics() > 2 * block.rows.len() {
            sums.clear();
        }
        if !sums.is_empty() || !others.is_empty() {
            block.rows.retain(|row| sums.binary_search(row).is_err() && others.binary_search(row).is_err());
        }
        skip(block, "totals or means of the rows above (`footer: 0` keeps them)", sums);
        skip(block, "comments, or the header again", others);
    }
}
