//! What the reader has to say of a file: how it was read, and what was left out or is in doubt.

use pozzolan_sdk::protocol::{Level, Notice};

use crate::Options;
use crate::blocks::Block;
use crate::grid::Grid;

#[derive(Debug, Default)]
pub struct Account {
    /// Each decision that was made, in order.
    pub steps: Vec<String>,
    /// What the user must hear of even without asking.
    pub notices: Vec<Notice>,
    /// Whether a sizeable other table was left out.
    pub(crate) is_partial: bool,
}

impl Account {
    pub(crate) fn how(&mut self, step: impl Into<String>) {
        self.steps.push(step.into());
    }

    pub(crate) fn note(&mut self, text: String) {
        self.notices.push(Notice { level: Level::Note, text });
    }

    pub(crate) fn warn(&mut self, text: String) {
        self.notices.push(Notice { level: Level::Warning, text });
    }

    /// Says where the table lies, and which rows among and after its own are no data.
    ///
    /// `last_line` is for a grid that holds only the start of the table.
    pub(crate) fn describe(
        &mut self,
        grid: &Grid,
        block: &Block,
        last_line: Option<usize>,
        options: &Options,
    ) {
        if let Some(sheet) = &grid.sheet {
            self.how(format!("the sheet `{sheet}` of a workbook"));
        }
        if grid.is_transposed() {
            self.note(
                "the table is transposed: each row of the file is a column (`transpose: false` keeps it)"
                    .into(),
            );
        }
        match block.names {
            Some(row) => self.how(format!("names in {}", grid.rows_called(&[row]))),
            None => self.warn(
                "there is no header, so the columns are numbered (`header: 1` takes the first line)".into(),
            ),
        }
        if !block.groups.is_empty() {
            self.how(format!("names of groups of columns in {}", grid.rows_called(&block.groups)));
        }
        block.units.iter().for_each(|&row| self.how(format!("units in {}", grid.rows_called(&[row]))));
        if let Some((&first, &last)) = block.rows.first().zip(block.rows.last()) {
            self.how(format!(
                "data from {} to {}",
                grid.rows_called(&[first as usize]),
                last_line.map_or_else(|| grid.rows_called(&[last as usize]), |line| format!("line {line}"))
            ));
        }
        let above: Vec<usize> = (0..block.top()).collect();
        if !above.is_empty() && options.preamble.is_none() {
            self.note(format!("passed over {}, above the table", grid.rows_called(&above)));
        }
        for (reason, rows) in &block.skipped {
            self.note(format!("passed over {}: {reason}", grid.rows_called(rows)));
        }
        for doubt in &block.doubts {
            self.warn(doubt.clone());
        }
    }
}
