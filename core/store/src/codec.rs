//! How each kind of value is written as Parquet. `docs/formats.md` specifies it.

use std::io::Write;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, LargeBinaryArray};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::basic::Compression;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use pozzolan_sdk::wire::Packed;
use pozzolan_sdk::{Parts, Result, Table, Value, bail};

use crate::Digest;

/// The key, in a file's metadata, of the version of this format.
const FORMAT_KEY: &str = "pozzolan:format";
const FORMAT: u32 = 1;
/// The key of the hash of the pieces of a value that is no table.
const PIECES_KEY: &str = "pozzolan:pieces";
const PIECE: &str = "piece";
/// This bounds the memory that writing a large table takes.
const ROWS_AT_ONCE: usize = 128 * 1024;

/// What a file is written for. Compressing measurements takes longer than reading them from a lab's file.
#[derive(Clone, Copy, PartialEq)]
pub enum Aim {
    Speed,
    Size,
}

/// Writes a value, and returns the number of rows if it is a table.
pub fn write(value: Value<Parts>, aim: Aim, file: &mut (dyn Write + Send)) -> Result<usize> {
    match value {
        Value::Table(parts) => write_table(parts, aim, file),
        other => write_table(to_pieces(&other)?.into(), aim, file).map(|_| 0),
    }
}

fn write_table(parts: Parts, aim: Aim, file: &mut (dyn Write + Send)) -> Result<usize> {
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_max_row_group_row_count(Some(ROWS_AT_ONCE))
        .set_key_value_metadata(Some(vec![KeyValue::new(FORMAT_KEY.into(), FORMAT.to_string())]));
    // Measurements seldom repeat, and finding that out takes longer than writing them.
    for field in parts.schema().fields().iter().filter(|field| field.data_type().is_floating()) {
        let column = || field.name().as_str().into();
        properties = properties.set_column_dictionary_enabled(column(), false);
        if aim == Aim::Speed {
            properties = properties
                .set_column_compression(column(), Compression::UNCOMPRESSED)
                .set_column_statistics_enabled(column(), EnabledStatistics::None);
        }
    }
    let mut writer = ArrowWriter::try_new(file, parts.schema().clone(), Some(properties.build()))?;
    let mut rows = 0;
    for part in parts {
        let part = part?;
        rows += part.rows();
        writer.write(part.batch())?;
    }
    writer.close()?;
    Ok(rows)
}

pub fn read(file: Vec<u8>) -> Result<Value<Parts>> {
    let builder = ParquetRecordBatchReaderBuilder::try_new(bytes::Bytes::from(file))?;
    let mut schema = builder.schema().as_ref().clone();
    match schema.metadata.remove(FORMAT_KEY).and_then(|format| format.parse::<u32>().ok()) {
        Some(FORMAT) => {}
        Some(later) => bail!("it has version {later} of the format, from a later release"),
        None => bail!("it was not written by Pozzolan"),
    }
    let is_table = !schema.metadata.contains_key(PIECES_KEY);
    let schema = Arc::new(schema);
    // In one piece, so that an operator gets a part for each file.
    let rows = builder.metadata().file_metadata().num_rows().max(1) as usize;
    let batches = builder.with_batch_size(rows).build()?;
    let parts =
        Parts::new(schema.clone(), batches.map(move |batch| Ok(batch?.with_schema(schema.clone())?.into())));
    if is_table { Ok(Value::Table(parts)) } else { from_pieces(&parts.whole()?) }
}

/// Whether a Parquet file holds a value that is no table. Only its footer is read.
pub fn has_pieces(file: std::fs::File) -> Result<bool> {
    Ok(ParquetRecordBatchReaderBuilder::try_new(file)?.schema().metadata.contains_key(PIECES_KEY))
}

fn digest<'a>(pieces: impl Iterator<Item = &'a [u8]>) -> Digest {
    Digest::of(&pieces.map(Digest::of_bytes).collect::<Vec<_>>())
}

/// The value's JSON in the first row, and each table that it holds as an Arrow stream in a further one.
fn to_pieces(value: &Value<Parts>) -> Result<Table> {
    let Packed { data, tables } = Packed::new(value)?;
    let mut pieces = vec![serde_json::to_vec(&data)?];
    for table in tables {
        pieces.push(table.to_stream()?);
    }
    let array: ArrayRef = Arc::new(LargeBinaryArray::from_iter_values(&pieces));
    Ok(Table::new(pieces.len())
        .with(PIECE, array)
        .annotated(PIECES_KEY, &digest(pieces.iter().map(Vec::as_slice))))
}

fn from_pieces(table: &Table) -> Result<Value<Parts>> {
    let pieces = table.array(PIECE)?.as_binary_opt::<i64>();
    let pieces: Vec<&[u8]> = pieces.into_iter().flatten().flatten().collect();
    let whole = table.layout().annotation(PIECES_KEY) == Some(digest(pieces.iter().copied()));
    let Some((json, streams)) = pieces.split_first().filter(|_| whole) else { bail!("it is damaged") };
    Packed {
        data: serde_json::from_slice(json)?,
        tables: streams.iter().copied().map(Table::from_stream).collect::<Result<_>>()?,
    }
    .unpack()
}
