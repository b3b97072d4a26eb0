//! A chart that computes what it draws, such as quartiles or densities, collects those numbers here. They
//! become its output `data`, so that a reader can check the figure or draw it again.

use pozzolan_sdk::Table;

use crate::figure::script;

/// This builds a table row by row. It has some columns of text, and then some of numbers. Their counts are
/// part of the type, so that a row of the wrong length does not compile.
pub struct ComputedTable<const TEXTS: usize, const NUMBERS: usize> {
    columns: Columns,
}

impl<const TEXTS: usize, const NUMBERS: usize> ComputedTable<TEXTS, NUMBERS> {
    /// Starts a table whose columns have these names.
    pub fn new(texts: [&'static str; TEXTS], numbers: [&'static str; NUMBERS]) -> Self {
        Self { columns: Columns::new(&texts, &numbers) }
    }

    pub fn add_row(&mut self, texts: [&str; TEXTS], numbers: [f64; NUMBERS]) {
        self.columns.add_row(&texts, &numbers);
    }

    /// A column of text that is empty throughout is left out, as `panel` is where there is only one.
    pub fn finish(self) -> Table {
        self.columns.into_table()
    }
}

/// This does the work for tables of every width, so that it is compiled only once.
struct Columns {
    rows: usize,
    texts: Vec<(&'static str, Vec<String>)>,
    numbers: Vec<(&'static str, Vec<f64>)>,
}

impl Columns {
    fn new(texts: &[&'static str], numbers: &[&'static str]) -> Self {
        Self {
            rows: 0,
            texts: texts.iter().map(|&name| (name, Vec::new())).collect(),
            numbers: numbers.iter().map(|&name| (name, Vec::new())).collect(),
        }
    }

    fn add_row(&mut self, texts: &[&str], numbers: &[f64]) {
        for ((_, cells), text) in self.texts.iter_mut().zip(texts) {
            cells.push(script::plain(text));
        }
        for ((_, cells), number) in self.numbers.iter_mut().zip(numbers) {
            cells.push(*number);
        }
        self.rows += 1;
    }

    fn into_table(self) -> Table {
        let mut table = Table::new(self.rows);
        for (name, cells) in self.texts {
            if cells.iter().any(|cell| !cell.is_empty()) {
                table = table.with(name, cells);
            }
        }
        for (name, cells) in self.numbers {
            table = table.with(name, cells);
        }
        table
    }
}
