//! This writes the rows of a table as JSON objects, in which each value comes after its column's name.

use pozzolan_publish::text::json_rows;
use pozzolan_sdk::{Result, Table};
use serde_json::{Map, Value as Json};

pub fn objects(table: &Table) -> Result<Vec<Map<String, Json>>> {
    let layout = table.layout();
    let rows = json_rows(table)?.into_iter();
    Ok(rows.map(|row| layout.names().map(String::from).zip(row).collect()).collect())
}

/// A table without rows gives an empty object.
pub fn first_object(table: &Table) -> Result<Map<String, Json>> {
    Ok(objects(table)?.into_iter().next().unwrap_or_default())
}
