//! This finds the result that a call names, and gives its rows, its pictures, or the whole of it as a file.

use arrow_array::cast::AsArray;
use arrow_schema::DataType;
use axum::http::StatusCode;
use pozzolan_publish::{text, workbook};
use pozzolan_sdk::{Error, Result, Table};
use pozzolan_store::{Stack, Store, ValueRef, codec};

use crate::http::{Call, Refusal, Reply};
use crate::study::{NodeState, StudyState};

const ANY_FILE: &str = "application/octet-stream";

/// This is the value that a call names by `output` and, where that holds several, by `value`.
pub struct NamedValue {
    pub name: String,
    pub value: ValueRef,
}

impl NamedValue {
    pub fn find(call: &Call, state: &StudyState) -> Result<Self, Refusal> {
        let name: String = call.required("output")?;
        let position: usize = call.optional("value")?.unwrap_or(0);
        let outputs: Vec<_> = state.nodes.values().flat_map(NodeState::named_outputs).collect();
        let Some(named) = outputs.iter().find(|named| named.name == name) else {
            let known = outputs.iter().map(|named| &named.name);
            let error = Error::new(format!("there is no result `{name}`")).suggest(&name, known);
            return Err(Refusal::not_found(error));
        };
        if call.query.get("hash").is_some_and(|hash| *hash != named.output.digest.to_string()) {
            return Err(Refusal::new(StatusCode::CONFLICT, format!("`{name}` has changed meanwhile")));
        }
        match named.output.values.get(position) {
            Some((_, value)) => Ok(Self { name, value: value.clone() }),
            None => Err(Refusal::not_found(Error::new(format!("`{name}` has no value {position}")))),
        }
    }

    pub fn as_table(&self) -> Result<&Stack, Refusal> {
        match &self.value {
            ValueRef::Table(stack) => Ok(stack),
            ValueRef::Other(_) => Err(Refusal::bad(format!("`{}` is not a table", self.name))),
        }
    }

    /// Reads only the part of the table that has the row.
    pub fn row(&self, row: usize, store: &Store) -> Result<Table, Refusal> {
        let stack = self.as_table()?;
        let mut row_in_part = row;
        for part in &stack.parts {
            if row_in_part < part.object.rows {
                let only_this_part = Stack {
                    schema: stack.schema.clone(),
                    choice_columns: stack.choice_columns,
                    parts: vec![part.clone()],
                };
                return Ok(only_this_part.read(store).whole()?.take(&[row_in_part])?);
            }
            row_in_part -= part.object.rows;
        }
        Err(Refusal::not_found(Error::new(format!("`{}` has no such row", self.name))))
    }

    pub fn picture(&self, call: &Call, store: &Store) -> Result<Reply, Refusal> {
        let row = self.row(call.required("row")?, store)?;
        let column: String = call.required("column")?;
        let cells = row.array(&column).map_err(Refusal::not_found)?;
        let cells = arrow_cast::cast(cells, &DataType::LargeBinary)
            .map_err(|error| Refusal::mistake(error.into()))?;
        let Some(bytes) = cells.as_binary::<i64>().iter().flatten().next() else {
            return Err(Refusal::not_found(Error::new("the cell is empty")));
        };
        let (media_type, extension) = match column.as_str() {
            "svg" => ("image/svg+xml", "svg"),
            "pdf" => ("application/pdf", "pdf"),
            "picture" | "thumbnail" => ("image/jpeg", "jpg"),
            // A browser tells the kinds of bitmap apart by their first bytes.
            _ => ("image/png", "png"),
        };
        // An `img` shows an attachment all the same, and opening one can run no script on this page.
        Ok(Reply::new(media_type, bytes.to_vec()).saved_as(&format!("{}.{extension}", self.name)))
    }

    pub fn download(&self, call: &Call, store: &Store) -> Result<Reply, Refusal> {
        match &self.value {
            ValueRef::Table(stack) => {
                let format = call.query.get("format").map_or("csv", String::as_str);
                let file = write_table(stack, format, store)?;
                Ok(Reply::new(ANY_FILE, file).saved_as(&format!("{}.{format}", self.name)))
            }
            ValueRef::Other(stored) => {
                let file_name = format!("{}.{}.parquet", self.name, store.read(stored)?.kind());
                Ok(Reply::new(ANY_FILE, store.bytes(stored)?).saved_as(&file_name))
            }
        }
    }
}

fn write_table(stack: &Stack, format: &str, store: &Store) -> Result<Vec<u8>, Refusal> {
    let read = || stack.read(store);
    let mut file = Vec::new();
    match format {
        "csv" => text::write_csv(&read, &mut file)?,
        "parquet" => {
            codec::write(read().into(), codec::Aim::Size, &mut file)?;
        }
        "xlsx" if fits_workbook(stack) => workbook::write(&read, &mut file)?,
        _ => return Err(Refusal::bad("`format` must be csv, parquet or, for a table of modest size, xlsx")),
    }
    Ok(file)
}

pub fn fits_workbook(stack: &Stack) -> bool {
    workbook::fits(stack.rows(), stack.schema.fields().len())
}
