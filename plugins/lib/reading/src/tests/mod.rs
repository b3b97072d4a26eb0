//! Tests the whole reader, from the bytes of a file to its table. This file has what those tests share.

mod formats;
mod lab_sheets;
mod long_files;
mod matlab_files;
mod parquet_files;
mod random_files;
mod sparse_json;
mod styles;
mod text;
mod workbook_details;
mod workbooks;

use pozzolan_sdk::random::{Random, RngExt};
use pozzolan_sdk::{ColumnKind, Host, Result, Table};
use serde_json::{Value as Json, json};

use crate::Account;

/// Reads a file that has these bytes, with these settings.
fn read(bytes: impl AsRef<[u8]>, options: Json) -> Result<(Table, Account)> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(file.path(), bytes)?;
    crate::read(file.path(), &serde_json::from_value(options)?, Host::NONE)
}

/// The table that a file gives, on one line, or else the error.
fn outcome(bytes: impl AsRef<[u8]>, options: Json) -> String {
    match read(bytes, options) {
        Ok((table, _)) => on_one_line(&table),
        Err(error) => error.to_string(),
    }
}

/// Reads each file with no settings, and reports all that do not give their expected table or error.
#[track_caller]
fn assert_reads(cases: &[(&str, &str)]) {
    let mut failures = Vec::new();
    for (file, expected) in cases {
        let found = outcome(file, json!({}));
        if found != *expected {
            failures.push(format!("{file:?}\n  gave {found}\n  not  {expected}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// All that the reader tells the user about a file, on one line.
fn notices(bytes: impl AsRef<[u8]>) -> String {
    let (_, account) = read(bytes, json!({})).unwrap();
    Vec::from_iter(account.notices.into_iter().map(|notice| notice.text)).join("|")
}

/// Writes a table with `|` between its rows, a comma between its cells, and quotes round its text.
fn on_one_line(table: &Table) -> String {
    let mut rows = vec![Vec::new(); table.rows() + 1];
    for (position, (column, _)) in table.columns().enumerate() {
        rows[0].push(column.heading());
        for (row, cell) in rows[1..].iter_mut().zip(table.texts_at(position).unwrap()) {
            row.push(match cell {
                Some(text) if column.kind == ColumnKind::Text => format!("'{text}'"),
                other => other.unwrap_or_default(),
            });
        }
    }
    join_rows(&rows)
}

fn join_rows(rows: &[Vec<String>]) -> String {
    rows.iter().map(|cells| cells.join(",")).collect::<Vec<_>>().join("|")
}

/// A text as Windows saves it in UTF-16, with a byte order mark.
fn utf_16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn pick<T: Copy>(random: &mut Random, choices: &[T]) -> T {
    choices[random.random_range(0..choices.len())]
}
