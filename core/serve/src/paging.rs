//! This gives a table a page at a time, sorted as a whole.
//!
//! A visitor pages through one table at a time. So the last one stays in memory, with its last order.

use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::{ArrayRef, BooleanArray, UInt32Array};
use arrow_ord::sort::sort_to_indices;
use arrow_schema::SortOptions;
use pozzolan_publish::grid::Grid;
use pozzolan_publish::text::json_rows;
use pozzolan_sdk::{Column, ColumnKind, Layout, Parts, Result, Table};
use pozzolan_store::{Digest, Store};
use serde_json::{Map, Value as Json, json};

use crate::http::{Call, Refusal};
use crate::outputs::NamedValue;

const DEFAULT_ROWS: usize = 50;
const MOST_ROWS: usize = 10_000;

#[derive(Default)]
pub struct Pager {
    last_table: Mutex<Option<OpenTable>>,
}

struct OpenTable {
    digest: Digest,
    table: Table,
    /// This has the last order that was asked for, and the positions of the rows in it.
    sorted: Option<(Order, UInt32Array)>,
}

#[derive(Clone, Copy, PartialEq)]
struct Order {
    column: usize,
    descending: bool,
}

impl Pager {
    pub fn page(&self, named: &NamedValue, call: &Call, store: &Store) -> Result<Json, Refusal> {
        let start: usize = call.optional("start")?.unwrap_or(0);
        let limit = call.optional("limit")?.unwrap_or(DEFAULT_ROWS);
        if limit > MOST_ROWS {
            return Err(Refusal::bad(format!("`limit` may be up to {MOST_ROWS}")));
        }
        let stack = named.as_table()?;
        let layout = Layout::of(&stack.schema);
        let digest = named.value.digest();

        let mut last_table = self.last_table.lock().unwrap_or_else(PoisonError::into_inner);
        let open = match last_table.take().filter(|open| open.digest == digest) {
            Some(open) => open,
            None => OpenTable { digest, table: read_without_pictures(stack.read(store))?, sorted: None },
        };
        let open = last_table.insert(open);

        let end = start.saturating_add(limit).min(open.table.rows());
        let positions: Vec<usize> = match requested_order(call, &layout)? {
            Some(order) => {
                let sorted = open.positions_in(order).map_err(Refusal::mistake)?;
                (start..end).map(|rank| sorted.value(rank) as usize).collect()
            }
            None => (start..end).collect(),
        };
        let rows = json_rows(&open.table.take(&positions)?)?;
        Ok(json!({
            "total": open.table.rows(),
            "columns": layout.columns,
            "annotations": annotations(&layout),
            "positions": positions,
            "cells": Grid::new(layout.columns.clone(), &rows).rows,
            "rows": rows,
        }))
    }
}

impl OpenTable {
    fn positions_in(&mut self, order: Order) -> Result<&UInt32Array> {
        let positions = match self.sorted.take() {
            Some((last_order, positions)) if last_order == order => positions,
            _ => {
                let options = SortOptions { descending: order.descending, nulls_first: false };
                sort_to_indices(self.table.batch().column(order.column), Some(options), None)?
            }
        };
        let (_, positions) = self.sorted.insert((order, positions));
        Ok(positions)
    }
}

fn requested_order(call: &Call, layout: &Layout) -> Result<Option<Order>, Refusal> {
    let Some(name) = call.query.get("sort") else { return Ok(None) };
    let found = layout.column(name).map_err(Refusal::mistake)?;
    let column = layout.position(&found.name).unwrap_or_default();
    Ok(Some(Order { column, descending: call.optional("descending")?.unwrap_or(false) }))
}

/// A file from another program may have metadata that is not JSON, which is no annotation.
fn annotations(layout: &Layout) -> Map<String, Json> {
    let mut annotations = Map::new();
    for (key, text) in &layout.metadata {
        if let Ok(value) = serde_json::from_str(text) {
            annotations.insert(key.clone(), value);
        }
    }
    annotations
}

/// Reads a table whole, with only true or false for each picture, since those may fill gigabytes.
pub fn read_without_pictures(parts: Parts) -> Result<Table> {
    let empty = without_pictures(Table::concat(parts.schema(), &[])?);
    let tables = parts.map(|part| part.map(without_pictures)).collect::<Result<Vec<_>>>()?;
    Table::concat(empty.batch().schema_ref(), &tables)
}

fn without_pictures(table: Table) -> Table {
    let mut columns: Vec<(Column, ArrayRef)> = Vec::new();
    for (column, array) in table.columns() {
        if column.kind == ColumnKind::Image {
            let has_picture: BooleanArray = (0..array.len()).map(|row| Some(array.is_valid(row))).collect();
            columns.push((Column::new(column.name, ColumnKind::Boolean), Arc::new(has_picture)));
        } else {
            columns.push((column, array.clone()));
        }
    }
    Table::from_columns(table.rows(), columns)
}
