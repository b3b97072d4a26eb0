//! A node's results for the page: a table a page at a time, its pictures, and files to save.

use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, BooleanArray, UInt32Array};
use arrow_schema::SortOptions;
use pozzolan_publish::grid::Grid;
use pozzolan_publish::{text, workbook};
use pozzolan_sdk::{Column, ColumnKind, Error, Parts, Result, Table};
use pozzolan_store::{Digest, Stack, Store, ValueRef, codec};
use serde_json::{Value as Json, json};

use crate::board::Seen;
use crate::reply::{Call, Refusal, Reply};

const MOST_ROWS: usize = 10_000;

/// The value that a call names by `output` and, where that holds several, `value`.
pub struct Named {
    pub name: String,
    value_ref: ValueRef,
}

impl Named {
    pub fn by(call: &Call, seen: &Seen) -> Result<Self, Refusal> {
        let (name, position): (String, _) =
            (call.required("output")?, call.optional("value")?.unwrap_or(0usize));
        let results = || seen.nodes.iter().flat_map(|(node, card)| card.results(node));
        let unknown = || {
            Error::new(format!("there is no result `{name}`")).suggest(&name, results().map(|(own, ..)| own))
        };
        let (.., output) =
            results().find(|(own, ..)| *own == name).ok_or_else(|| Refusal::missing(unknown()))?;
        if call.query.get("hash").is_some_and(|hash| *hash != output.digest.to_string()) {
            return Err(Refusal::new(hyper::StatusCode::CONFLICT, format!("`{name}` has changed meanwhile")));
        }
        let beyond = || Refusal::missing(Error::new(format!("`{name}` has no value {position}")));
        Ok(Self { value_ref: output.values.get(position).ok_or_else(beyond)?.1.clone(), name })
    }

    pub fn stack(&self) -> Result<&Stack, Refusal> {
        match &self.value_ref {
            ValueRef::Table(stack) => Ok(stack),
            ValueRef::Other(_) => Err(Refusal::bad(format!("`{}` is not a table", self.name))),
        }
    }

    /// Reads only the part that has the row.
    pub fn row(&self, mut row: usize, store: &Store) -> Result<Table, Refusal> {
        let stack = self.stack()?;
        for part in &stack.parts {
            if row < part.object.rows {
                let single = Stack {
                    schema: stack.schema.clone(),
                    choice_columns: stack.choice_columns,
                    parts: vec![part.clone()],
                };
                return Ok(single.read(store).whole()?.take(&[row])?);
            }
            row -= part.object.rows;
        }
        Err(Refusal::missing(Error::new(format!("`{}` has no such row", self.name))))
    }

    pub fn picture(&self, call: &Call, store: &Store) -> Result<Reply, Refusal> {
        let (row, column): (_, String) = (self.row(call.required("row")?, store)?, call.required("column")?);
        let cells = row.array(&column).map_err(Refusal::missing)?;
        let (media_type, extension) = match column.as_str() {
            "svg" => ("image/svg+xml", "svg"),
            "pdf" => ("application/pdf", "pdf"),
            "picture" | "thumbnail" => ("image/jpeg", "jpg"),
            // A browser tells the kinds of bitmap apart by their first bytes.
            _ => ("image/png", "png"),
        };
        let cells = arrow_cast::cast(cells, &arrow_schema::DataType::LargeBinary)
            .map_err(|error| Refusal::mistake(error.into()))?;
        let bytes = cells
            .as_binary::<i64>()
            .iter()
            .flatten()
            .next()
            .ok_or_else(|| Refusal::missing(Error::new("the cell is empty")))?;
        // An `img` shows an attachment all the same, and opening one can run nothing here.
        Ok(Reply::new(media_type, bytes.to_vec()).saved_as(&format!("{}.{extension}", self.name)))
    }

    pub fn download(&self, call: &Call, store: &Store) -> Result<Reply, Refusal> {
        let (name, mut file) = (&self.name, Vec::new());
        let stack = match &self.value_ref {
            ValueRef::Table(stack) => stack,
            ValueRef::Other(stored) => {
                let kind = store.read(stored)?.kind();
                return Ok(Reply::new("application/octet-stream", store.bytes(stored)?)
                    .saved_as(&format!("{name}.{kind}.parquet")));
            }
        };
        let (read, format) = (|| stack.read(store), call.optional("format")?.unwrap_or(String::from("csv")));
        match format.as_str() {
            "csv" => text::write_csv(&read, &mut file)?,
            "parquet" => _ = codec::write(read().into(), codec::Aim::Size, &mut file)?,
            "xlsx" if fits_workbook(stack) => workbook::write(&read, &mut file)?,
            _ => {
                return Err(Refusal::bad(
                    "`format` must be csv, parquet or, for a table of modest size, xlsx",
                ));
            }
        }
        Ok(Reply::new("application/octet-stream", file).saved_as(&format!("{name}.{format}")))
    }
}

pub fn fits_workbook(stack: &Stack) -> bool {
    workbook::fits(stack.rows(), stack.schema.fields().len())
}

/// The table whole, with only a mark for each picture, since those may fill gigabytes.
pub fn without_pictures(parts: Parts) -> Result<Table> {
    let marked = |table: Table| {
        let column = |(column, array): (Column, &ArrayRef)| match column.kind {
            ColumnKind::Image => {
                let marks: ArrayRef =
                    Arc::new(BooleanArray::from_iter((0..array.len()).map(|i| Some(array.is_valid(i)))));
                (Column::new(column.name, ColumnKind::Boolean), marks)
            }
            _ => (column, array.clone()),
        };
        Table::from_columns(table.rows(), table.columns().map(column))
    };
    let none = marked(Table::concat(parts.schema(), &[])?);
    Table::concat(none.batch().schema_ref(), &parts.map(|part| part.map(marked)).collect::<Result<Vec<_>>>()?)
}

/// The table that was last paged through, in the order that was last asked for.
#[derive(Default)]
pub struct Pager(Mutex<Option<Opened>>);

struct Opened {
    digest: Digest,
    table: Table,
    sorted: Option<((usize, bool), UInt32Array)>,
}

impl Pager {
    pub fn page(&self, named: &Named, call: &Call, store: &Store) -> Result<Json, Refusal> {
        let (start, limit) =
            (call.optional("start")?.unwrap_or(0usize), call.optional("limit")?.unwrap_or(50));
        if limit > MOST_ROWS {
            return Err(Refusal::bad(format!("`limit` may be up to {MOST_ROWS}")));
        }
        let (stack, digest) = (named.stack()?, named.value_ref.digest());
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let opened = match last.take().filter(|opened| opened.digest == digest) {
            Some(opened) => last.insert(opened),
            None => last.insert(Opened { digest, table: without_pictures(stack.read(store))?, sorted: None }),
        };
        let mut rows: Vec<usize> = (start..start.saturating_add(limit).min(opened.table.rows())).collect();
        let layout = pozzolan_sdk::Layout::of(&stack.schema);
        if let Some(name) = call.query.get("sort") {
            let column = layout.column(name).map_err(Refusal::mistake)?;
            let position = layout.columns.iter().position(|own| own == column).unwrap_or_default();
            let order = opened
                .order((position, call.optional("descending")?.unwrap_or(false)))
                .map_err(Refusal::mistake)?;
            rows.iter_mut().for_each(|row| *row = order.value(*row) as usize);
        }
        let values = text::json_rows(&opened.table.take(&rows)?)?;
        let annotation =
            |(key, text): (&String, &String)| Some((key.clone(), serde_json::from_str::<Json>(text).ok()?));
        Ok(json!({
            "total": opened.table.rows(),
            "columns": layout.columns,
            "annotations": layout.metadata.iter().filter_map(annotation).collect::<serde_json::Map<_, _>>(),
            "positions": rows,
            "cells": Grid::new(layout.columns.clone(), &values).rows,
            "rows": values,
        }))
    }
}

impl Opened {
    fn order(&mut self, by: (usize, bool)) -> Result<&UInt32Array> {
        let order = match self.sorted.take().filter(|(own, _)| *own == by) {
            Some((_, order)) => order,
            None => {
                let options = SortOptions { descending: by.1, nulls_first: false };
                arrow_ord::sort::sort_to_indices(self.table.batch().column(by.0), Some(options), None)?
            }
        };
        Ok(&self.sorted.insert((by, order)).1)
    }
}
