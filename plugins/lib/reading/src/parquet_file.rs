//! Reads a Parquet file as a table.
//!
//! A file that Pozzolan wrote comes back with its units, its columns' roles and its annotations. One from
//! another program is brought to the few Arrow types that the other readers give, so that files of any format
//! stack.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;

use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use pozzolan_sdk::annotations::Choices;
use pozzolan_sdk::arrow_array::{ArrayRef, make_array};
use pozzolan_sdk::arrow_schema::DataType;
use pozzolan_sdk::{Column, ColumnKind, Error, IntoArray, Layout, Result, Table, units};

use crate::limits;

const ROWS_PER_BATCH: usize = 1 << 16;
/// Pozzolan's annotations are the metadata whose keys start with this. Their values are JSON.
const ANNOTATION_PREFIX: &str = "pozzolan:";
/// This key gives the version of the file's format, and says nothing of the table.
const FORMAT_KEY: &str = "pozzolan:format";
const HELP_FOR_DAMAGE: &str = "write the file again, or save its table without that metadata";

/// Reads the first rows of a file, or all of them if it has no more than `most_rows`.
pub fn read(path: &Path, most_rows: usize) -> Result<Table> {
    let stored = read_as_stored(path, most_rows)?;
    let layout = stored.layout();
    let mut arrays = Vec::new();
    for (position, column) in layout.columns.iter().enumerate() {
        arrays.push(with_usual_type(&stored, position, column.kind)?);
    }
    let columns = with_units_from_names(&layout.columns);
    let table = Table::from_columns(stored.rows(), columns.into_iter().zip(arrays));
    copy_annotations(&layout, table)
}

fn read_as_stored(path: &Path, most_rows: usize) -> Result<Table> {
    let builder = ParquetRecordBatchReaderBuilder::try_new(File::open(path)?)?;
    let schema = builder.schema().clone();
    let metadata = builder.metadata();
    limits::check_table_size(metadata.file_metadata().num_rows() as usize, schema.fields().len())?;
    let mut unpacked_bytes: u64 = 0;
    for row_group in metadata.row_groups() {
        unpacked_bytes = unpacked_bytes.saturating_add(row_group.total_byte_size() as u64);
    }
    limits::check_file_size(unpacked_bytes)?;

    let mut parts = Vec::new();
    for batch in builder.with_limit(most_rows).with_batch_size(ROWS_PER_BATCH).build()? {
        // A batch comes without the file's metadata.
        parts.push(Table::from(batch?.with_schema(schema.clone())?));
    }
    Table::concat(&schema, &parts)
}

/// A column's values as 64-bit numbers, plain text, or timestamps without a zone.
fn with_usual_type(stored: &Table, position: usize, kind: ColumnKind) -> Result<ArrayRef> {
    let array = stored.batch().column(position);
    Ok(match (kind, array.data_type()) {
        (ColumnKind::Number, DataType::Int64) => array.clone(),
        // A file may have two columns of one name, so this one is taken out before it is asked for by name.
        (ColumnKind::Number, _) => {
            Table::new(stored.rows()).with("values", array.clone()).numbers("values")?.into_array()
        }
        (ColumnKind::Text, _) => stored.texts_at(position)?.into_array(),
        // The values are in UTC, whatever zone they are to be shown in.
        (_, DataType::Timestamp(unit, Some(_))) => {
            let without_zone = DataType::Timestamp(*unit, None);
            make_array(array.to_data().into_builder().data_type(without_zone).build()?)
        }
        _ => array.clone(),
    })
}

/// The columns with distinct names. One without a unit takes that in its name, as in `load [kN]`, since other
/// programs have no better place for it.
fn with_units_from_names(stored: &[Column]) -> Vec<Column> {
    let mut layout = Layout::default();
    let mut new_names = HashMap::new();
    for column in stored {
        let (name, unit) = match &column.unit {
            Some(unit) => (column.name.clone(), Some(unit.settled())),
            None => units::split_heading(&column.name),
        };
        let name = layout.free_name(&name);
        new_names.entry(column.name.as_str()).or_insert_with(|| name.clone());
        layout.columns.push(Column { name, unit, ..column.clone() });
    }
    layout.columns.iter().map(|column| column.following(|name| new_names.get(name).cloned())).collect()
}

/// Gives the table the file's annotations. One that is damaged is an error, since a dataset that silently
/// became a plain table would lose the groups that keep its scores honest.
fn copy_annotations(stored: &Layout, mut table: Table) -> Result<Table> {
    for (key, json) in &stored.metadata {
        if !key.starts_with(ANNOTATION_PREFIX) || key == FORMAT_KEY {
            continue;
        }
        let value: serde_json::Value = serde_json::from_str(json).map_err(|error| {
            Error::new(format!("the metadata `{key}` of the table is damaged: {error}")).help(HELP_FOR_DAMAGE)
        })?;
        table = table.annotated(key, &value);
    }
    // Each operator checks the contents of the annotations that it reads. This one concerns every table.
    stored.read_annotation::<Choices>().map_err(|error| error.help(HELP_FOR_DAMAGE))?;
    Ok(table)
}
