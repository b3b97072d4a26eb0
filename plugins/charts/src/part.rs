//! A part is some rows of a chart's table: all of them, those of a panel, or those of a series.
//!
//! It reads their columns, names them as the user wants them printed, and splits into smaller parts.

use pozzolan_sdk::indexmap::IndexSet;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use crate::figure::{Xy, drawable};
use crate::page::{MOST_PANELS, Page};
use crate::units;

/// This is printed for an empty cell.
const BLANK: &str = "(blank)";
/// More series than this mean that a column of measurements was taken for one of names.
const MOST_SERIES: usize = 5000;
/// These columns say whose result a row is, so they are saved with the numbers behind every figure.
const ALWAYS_PLOTTED: [&str; 5] = ["learner", "target", "output", "output_unit", "unit"];

#[derive(Clone)]
pub struct Part<'a> {
    /// This tells it from the other parts of the same split, as `age = 28 d` does.
    pub heading: String,
    pub table: Table,
    page: &'a Page,
    pub host: Host,
}

impl<'a> Part<'a> {
    pub fn new(table: Table, page: &'a Page, host: Host) -> Self {
        Self { heading: String::new(), table, page, host }
    }

    /// Gives a part that has the same heading, and other rows or columns.
    pub fn with_table(&self, table: Table) -> Self {
        Self { heading: self.heading.clone(), table, page: self.page, host: self.host }
    }

    /// Gives a part that has the same heading, and only these rows.
    pub fn take(&self, rows: &[usize]) -> Result<Self> {
        Ok(self.with_table(self.table.take(rows)?))
    }

    pub fn rows(&self) -> usize {
        self.table.rows()
    }

    pub fn has(&self, column: &str) -> bool {
        self.table.array(column).is_ok()
    }

    /// Gives a column's numbers, with NaN for the missing ones.
    pub fn numbers(&self, column: &str) -> Result<Vec<f64>> {
        self.table.numbers(column)
    }

    /// Gives each row's numbers in two columns.
    pub fn pairs(&self, x: &str, y: &str) -> Result<Vec<Xy>> {
        Ok(self.numbers(x)?.into_iter().zip(self.numbers(y)?).collect())
    }

    /// Gives a name as it is printed, which the setting `labels` may change.
    pub fn printed(&self, name: &str) -> String {
        self.page.printed(name)
    }

    /// Gives a column's cells as they are printed.
    pub fn printed_cells(&self, column: &str) -> Result<Vec<String>> {
        let cells = self.table.texts(column)?;
        Ok(cells.iter().map(|cell| self.printed(cell.as_deref().unwrap_or(BLANK))).collect())
    }

    /// Gives the text that every row has in a column, as it is printed, if there is one.
    pub fn common_text(&self, column: &str) -> Option<String> {
        let cells = self.table.texts(column).ok()?;
        let first = cells.first()?;
        if cells.iter().any(|cell| cell != first) {
            return None;
        }
        Some(self.printed(first.as_deref()?))
    }

    /// Gives the name of what the rows' model predicts, if that is one thing.
    pub fn output(&self) -> Option<String> {
        self.common_text("output").or_else(|| self.common_text("target"))
    }

    /// Gives a column's unit as it is printed. It fails if these rows differ in it.
    pub fn unit(&self, column: &str) -> Result<Option<String>> {
        units::of_column(&self.table, column)
    }

    /// Sorts columns into groups of one unit, which can share an axis. A group holds positions in `columns`.
    pub fn group_by_unit(&self, columns: &[&str]) -> Result<Vec<Vec<usize>>> {
        let mut groups = IndexMap::<Option<String>, Vec<usize>>::new();
        for (i, column) in columns.iter().enumerate() {
            groups.entry(self.unit(column)?).or_default().push(i);
        }
        Ok(groups.into_values().collect())
    }

    /// Gives a column's name and unit for an axis, such as `strength [MPa]`.
    pub fn label(&self, column: &str) -> Result<String> {
        let name = self.table.column(column)?.name;
        self.label_as(&self.printed(&name), column)
    }

    /// Gives any text with a column's unit after it.
    pub fn label_as(&self, text: &str, column: &str) -> Result<String> {
        let caveat = self.table.column(column)?.caveat();
        match self.unit(column)? {
            Some(unit) => Ok(format!("{text}{caveat} [{unit}]")),
            None => Ok(format!("{text}{caveat}")),
        }
    }

    pub fn require_rows(&self) -> Result<()> {
        if self.rows() == 0 {
            bail!("there is nothing to draw: the table has no rows");
        }
        Ok(())
    }

    /// Keeps the rows that have a number in each of these columns. The user is told of the others.
    pub fn complete_rows(&self, columns: &[&str]) -> Result<Self> {
        let mut is_complete = vec![true; self.rows()];
        let mut lacking = Vec::new();
        for name in columns {
            let values = self.numbers(name)?;
            if !values.iter().all(|&value| drawable(value)) {
                lacking.push(format!("`{name}`"));
            }
            for (is_complete, value) in is_complete.iter_mut().zip(values) {
                *is_complete &= drawable(value);
            }
        }
        self.require_rows()?;
        if lacking.is_empty() {
            return Ok(self.clone());
        }
        let lacking = lacking.join(" or ");
        let kept: Vec<usize> = (0..self.rows()).filter(|&row| is_complete[row]).collect();
        if kept.is_empty() {
            bail!("there is nothing to draw: every row lacks a finite {lacking}");
        }
        let left_out = names::count(self.rows() - kept.len(), "row");
        self.host.note(format!("left out {left_out} of {}, for lack of a finite {lacking}", self.rows()));
        self.take(&kept)
    }

    /// Gives the columns that tell results apart: those of `usual` that the table has, and then those that
    /// the host has added where it stacked the results of a list or a matrix.
    pub fn key_columns(&self, usual: &[&str]) -> Vec<String> {
        let layout = self.table.layout();
        let present = usual.iter().filter_map(|name| layout.get(name));
        let mut keys: IndexSet<String> = present.map(|column| column.name.clone()).collect();
        keys.extend(layout.choices());
        keys.into_iter().collect()
    }

    fn varies(&self, column: &str) -> bool {
        self.table.texts(column).is_ok_and(|cells| cells.iter().any(|cell| *cell != cells[0]))
    }

    /// Gives the columns that name a series: the `given` ones, or else the `usual` ones that the user has not
    /// taken for the panels. Those that are the same throughout are left out. If all are, the first stays, so
    /// that the one series still has a name.
    pub fn series_columns(&self, given: Option<&[ColumnName]>, usual: Vec<String>) -> Vec<String> {
        let mut columns: Vec<String> = match given {
            Some(given) => given.iter().map(ToString::to_string).collect(),
            None => usual.into_iter().filter(|name| !self.is_chosen_for_panels(name)).collect(),
        };
        if columns.iter().any(|name| self.varies(name)) {
            columns.retain(|name| self.varies(name));
        } else {
            columns.truncate(1);
        }
        columns
    }

    /// Tells whether the user has set `by`.
    pub fn has_chosen_panels(&self) -> bool {
        self.page.by.is_some()
    }

    fn is_chosen_for_panels(&self, column: &str) -> bool {
        let chosen = self.page.by.as_deref().unwrap_or_default();
        chosen.iter().any(|name| names::fold(name) == names::fold(column))
    }

    /// Gives a part for each panel. It splits by the setting `by`, or else by the
    /// [`key_columns`](Self::key_columns) other than those that the chart shows `within_panels`.
    pub fn panels(&self, usual: &[&str], within_panels: &[String]) -> Result<Vec<Self>> {
        let mut by: Vec<String> = match &self.page.by {
            Some(by) => by.iter().map(ToString::to_string).collect(),
            None => self.key_columns(usual).into_iter().filter(|key| !within_panels.contains(key)).collect(),
        };
        by.retain(|name| self.varies(name));
        self.split_into(&by, MOST_PANELS, "panels")
    }

    /// Gives a part for each combination of values in these columns, in the table's order.
    pub fn split(&self, by: &[String]) -> Result<Vec<Self>> {
        self.split_into(by, MOST_SERIES, "series")
    }

    /// Gives a part for each value of one column, in the table's order.
    pub fn split_by(&self, column: &str) -> Result<Vec<Self>> {
        self.split(&[column.into()])
    }

    /// There may be at most `most` parts, which the message calls by `plural_noun`.
    fn split_into(&self, by: &[String], most: usize, plural_noun: &str) -> Result<Vec<Self>> {
        let groups = self.table.groups(by)?.rows();
        if groups.len() > most {
            let by = names::list(by);
            let count = groups.len();
            let message = format!("splitting by {by} makes {count} {plural_noun}, and at most {most} fit");
            return Err(Error::new(message).help("split by columns that have fewer values"));
        }
        let mut parts = Vec::with_capacity(groups.len());
        for rows in groups {
            parts.push(Self { heading: self.describe_row(rows[0], by)?, ..self.take(&rows)? });
        }
        Ok(parts)
    }

    /// Puts a row's cells in these columns into words, such as `forest, age = 28 d`.
    pub fn describe_row(&self, row: usize, columns: &[String]) -> Result<String> {
        let cells = self.table.cells(row, columns)?;
        let is_all_blank = cells.iter().all(Option::is_none);
        let mut phrases = Vec::new();
        for (name, cell) in columns.iter().zip(&cells) {
            // A setting that only some learners have says nothing of the others, so its empty cell is
            // left out.
            if cell.is_some() || is_all_blank {
                phrases.push(self.describe_cell(&self.table.column(name)?, cell.as_deref()));
            }
        }
        Ok(phrases.join(", "))
    }

    /// A text speaks for itself, while a number needs its column's name and unit.
    fn describe_cell(&self, column: &Column, cell: Option<&str>) -> String {
        let name = self.printed(&column.name);
        match (cell, column.shown_unit()) {
            (Some(text), _) if column.kind == ColumnKind::Text => self.describe_text(text),
            (Some(number), Some(unit)) => format!("{name} = {number} {}", units::printed(&unit.to_string())),
            (Some(number), None) => format!("{name} = {number}"),
            (None, _) => format!("{name} = {BLANK}"),
        }
    }

    /// The host writes a choice that is a list of names as JSON, such as `["a","b"]`. That becomes `a + b`.
    fn describe_text(&self, text: &str) -> String {
        let Some(list) = text.strip_prefix("[\"").and_then(|rest| rest.strip_suffix("\"]")) else {
            return self.printed(text);
        };
        let names: Vec<String> = list.split("\",\"").map(|name| self.printed(name)).collect();
        names.join(" + ")
    }

    /// Gives the numbers behind a figure: the columns that tell results and panels apart, those of the
    /// `drawn` ones that the table has, and the columns in which their units stand.
    pub fn plotted(&self, drawn: &[&str]) -> Result<Table> {
        let layout = self.table.layout();
        let by = self.page.by.as_deref().unwrap_or_default();
        let wanted = by.iter().map(AsRef::as_ref).chain(drawn.iter().copied());
        let columns: Vec<&Column> = wanted.filter_map(|name| layout.get(name)).collect();
        let row_units = columns.iter().filter_map(|column| column.row_units.as_ref());
        let unit_columns = row_units.filter_map(|units| layout.get(&units.column));

        let mut names: IndexSet<String> = self.key_columns(&ALWAYS_PLOTTED).into_iter().collect();
        for column in columns.iter().copied().chain(unit_columns) {
            names.insert(column.name.clone());
        }
        self.table.select(names)
    }
}

/// Joins the parts of a heading with commas, and leaves out those that are empty.
pub fn join_headings(outer: &str, inner: &str) -> String {
    if outer.is_empty() || inner.is_empty() { format!("{outer}{inner}") } else { format!("{outer}, {inner}") }
}
