mod long;
mod styles;
mod text;
mod workbooks;

use pozzolan_sdk::{ColumnKind, Host, Result, Table};
use serde_json::Value as Json;

use crate::Account;

fn read(bytes: impl AsRef<[u8]>, options: Json) -> Result<(Table, Account)> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(file.path(), bytes)?;
    crate::read(file.path(), &serde_json::from_value(options)?, Host::NONE)
}

/// A table on one line: `|` between rows, a comma between cells, and quotes round text.
fn shown(table: &Table) -> String {
    let cells = |(i, (column, _)): (usize, (pozzolan_sdk::Column, _))| {
        let show = |cell: Option<String>| {
            cell.map(|cell| if column.kind == ColumnKind::Text { format!("'{cell}'") } else { cell })
        };
        [column.heading()]
            .into_iter()
            .chain(table.texts_at(i).unwrap().into_iter().map(|cell| show(cell).unwrap_or_default()))
            .collect()
    };
    let columns: Vec<Vec<String>> = table.columns().enumerate().map(cells).collect();
    let row = |row: usize| columns.iter().map(|column| column[row].as_str()).collect::<Vec<_>>().join(",");
    (0..=table.rows()).map(row).collect::<Vec<_>>().join("|")
}

/// The table, or the error.
fn outcome(bytes: impl AsRef<[u8]>, options: Json) -> String {
    read(bytes, options).map_or_else(|error| error.to_string(), |(table, _)| shown(&table))
}
