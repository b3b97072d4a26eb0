//! A Parquet file as a table.

use std::fs::File;
use std::path::Path;

use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use pozzolan_sdk::arrow_array::make_array;
use pozzolan_sdk::arrow_schema::DataType;
use pozzolan_sdk::{Column, ColumnKind, IntoArray, Layout, Result, Table, units};

use crate::limits;

pub fn read(path: &Path, most_rows: usize) -> Result<Table> {
    let builder = ParquetRecordBatchReaderBuilder::try_new(File::open(path)?)?;
    let (metadata, schema) = (builder.metadata(), builder.schema().clone());
    limits::table_size(metadata.file_metadata().num_rows() as usize, schema.fields().len())?;
    limits::file_size(
        metadata
            .row_groups()
            .iter()
            .fold(0, |sum: u64, group| sum.saturating_add(group.total_byte_size() as u64)),
    )?;
    let batches = builder.with_limit(most_rows).with_batch_size(1 << 16).build()?;
    let stored =
        Table::concat(&schema, &batches.map(|batch| Ok(batch?.into())).collect::<Result<Vec<_>>>()?)?;

    let (mut layout, mut arrays) = (Layout::default(), Vec::new());
    for (i, (column, array)) in stored.columns().enumerate() {
        arrays.push(match (column.kind, array.data_type()) {
            (ColumnKind::Number, DataType::Int64) => array.clone(),
            (ColumnKind::Number, _) => {
                Table::new(stored.rows()).with("x", array.clone()).numbers("x")?.into_array()
            }
            (ColumnKind::Text, _) => stored.texts_at(i)?.into_array(),
            // The values are in UTC, whatever zone they are to be shown in.
            (_, DataType::Timestamp(unit, Some(_))) => make_array(
                array.to_data().into_builder().data_type(DataType::Timestamp(*unit, None)).build()?,
            ),
            _ => array.clone(),
        });
        // Other programs have no place for a unit but the name.
        let (name, unit) = if column.unit.is_some() {
            (column.name.clone(), column.settled().unit)
        } else {
            units::split_heading(&column.name)
        };
        layout.columns.push(Column { name: layout.free_name(&name), unit, ..column });
    }
    let ours =
        schema.metadata.iter().filter(|(key, _)| key.starts_with("pozzolan:") && *key != "pozzolan:format");
    let annotations =
        ours.filter_map(|(key, json)| Some((key, serde_json::from_str::<serde_json::Value>(json).ok()?)));
    let table = Table::from_columns(stored.rows(), layout.columns.into_iter().zip(arrays));
    Ok(annotations.fold(table, |table, (key, value)| table.annotated(key, &value)))
}
