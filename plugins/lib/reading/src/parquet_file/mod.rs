//! Reads a Parquet file as a table.
//!
//! A file that Pozzolan wrote comes back with its units, its columns' roles and its annotations. One from
//! another program is brought to the few Arrow types that the other readers give, so that files of any format
//! stack.

mod pandas_index;
mod size;
mod times;

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;

use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use pozzolan_sdk::annotations::Choices;
use pozzolan_sdk::arrow_array::ArrayRef;
use pozzolan_sdk::arrow_schema::DataType;
use pozzolan_sdk::{Column, ColumnKind, Error, IntoArray, Layout, Result, Table, Unit, units};

use crate::Account;

const ROWS_PER_BATCH: usize = 1 << 16;
/// Pozzolan's annotations are the metadata whose keys start with this. Their values are JSON.
const ANNOTATION_PREFIX: &str = "pozzolan:";
/// This key gives the version of the file's format, and says nothing of the table.
const FORMAT_KEY: &str = "pozzolan:format";
const HELP_FOR_DAMAGE: &str = "write the file again, or save its table without that metadata";

type Reader = ParquetRecordBatchReaderBuilder<File>;

pub fn read(path: &Path, account: &mut Account) -> Result<Table> {
    size::check_with_texts(File::open(path)?)?;
    read_rows(Reader::try_new(File::open(path)?)?, account)
}

/// The table without its rows, unless it takes their values to tell which columns it has.
pub fn read_without_rows(path: &Path) -> Result<Option<Table>> {
    let reader = Reader::try_new(File::open(path)?)?;
    size::check_declared(reader.metadata(), path.metadata()?.len())?;
    if reader.schema().fields().iter().any(|field| pandas_index::is_level(field.name())) {
        return Ok(None);
    }
    read_rows(reader.with_limit(0), &mut Account::default()).map(Some)
}

fn read_rows(reader: Reader, account: &mut Account) -> Result<Table> {
    let zones = times::written_zones(reader.metadata().file_metadata());
    let stored = read_as_stored(reader)?;
    let mut layout = stored.layout();
    let mut arrays = Vec::new();
    for (column, array) in layout.columns.iter_mut().zip(stored.batch().columns()) {
        let zone = zones.get(&column.name).map(String::as_str);
        let converted = with_usual_type(column, array, zone, account);
        arrays.push(converted.map_err(|error| error.context(format!("column `{}`", column.name)))?);
    }
    pandas_index::settle(&mut layout, &mut arrays, account);
    let columns = with_units_from_names(&layout.columns);
    let table = Table::from_columns(stored.rows(), columns.into_iter().zip(arrays));
    copy_annotations(&layout, table)
}

fn read_as_stored(reader: Reader) -> Result<Table> {
    let schema = reader.schema().clone();
    let mut parts = Vec::new();
    for batch in reader.with_batch_size(ROWS_PER_BATCH).build()? {
        // A batch comes without the file's metadata.
        parts.push(Table::from(batch?.with_schema(schema.clone())?));
    }
    Table::concat(&schema, &parts)
}

/// A column's values as 64-bit numbers, plain text, or timestamps without a zone. The column is changed to
/// match them.
fn with_usual_type(
    column: &mut Column,
    array: &ArrayRef,
    written_zone: Option<&str>,
    account: &mut Account,
) -> Result<ArrayRef> {
    match (column.kind, array.data_type()) {
        (ColumnKind::Number, DataType::Int64) => Ok(array.clone()),
        (ColumnKind::Number, _) => Ok(numbers(array)?.into_array()),
        (ColumnKind::Text, _) | (_, DataType::Time32(_) | DataType::Time64(_)) => {
            column.kind = ColumnKind::Text;
            Ok(arrow_cast::cast(array, &DataType::Utf8)?)
        }
        (_, DataType::Timestamp(unit, Some(zone))) => {
            let zone = written_zone.unwrap_or(zone);
            account.note(format!("`{}` has the time on the clock in {zone}, without that zone", column.name));
            times::on_local_clock(array, *unit, zone)
        }
        (_, DataType::Duration(unit)) => {
            *column = Column::number(units::split_heading(&column.name).0, Unit::parse("s"));
            times::in_seconds(array, *unit)
        }
        _ => Ok(array.clone()),
    }
}

/// Converts numbers of any type. Most types go by way of text, which takes much memory unless done in parts.
fn numbers(array: &ArrayRef) -> Result<Vec<f64>> {
    let mut numbers = Vec::with_capacity(array.len());
    for start in (0..array.len()).step_by(ROWS_PER_BATCH) {
        let rows = ROWS_PER_BATCH.min(array.len() - start);
        numbers.extend(Table::new(rows).with("values", array.slice(start, rows)).numbers("values")?);
    }
    Ok(numbers)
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
