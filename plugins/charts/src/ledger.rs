//! The numbers behind a figure that has computed them itself.

use pozzolan_sdk::prelude::*;

/// A table in the making, with some columns of text and then some of numbers.
pub struct Ledger<const TEXTS: usize, const NUMBERS: usize> {
    headings: ([&'static str; TEXTS], [&'static str; NUMBERS]),
    rows: Vec<([String; TEXTS], [f64; NUMBERS])>,
}

impl<const TEXTS: usize, const NUMBERS: usize> Ledger<TEXTS, NUMBERS> {
    pub fn new(texts: [&'static str; TEXTS], numbers: [&'static str; NUMBERS]) -> Self {
        Self { headings: (texts, numbers), rows: Vec::new() }
    }

    pub fn add(&mut self, texts: [&str; TEXTS], numbers: [f64; NUMBERS]) {
        self.rows.push((texts.map(String::from), numbers));
    }

    /// A column of text that is empty throughout is left out.
    pub fn table(self) -> Table {
        let mut table = Table::new(self.rows.len());
        for i in (0..TEXTS).filter(|&i| self.rows.iter().any(|row| !row.0[i].is_empty())) {
            table = table
                .with(self.headings.0[i], self.rows.iter().map(|row| row.0[i].as_str()).collect::<Vec<_>>());
        }
        (0..NUMBERS).fold(table, |table, i| {
            table.with(self.headings.1[i], self.rows.iter().map(|row| row.1[i]).collect::<Vec<_>>())
        })
    }
}
