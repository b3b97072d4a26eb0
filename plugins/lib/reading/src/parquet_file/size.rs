//! Refuses a Parquet file that would unpack past the limits, before any of it is kept in memory.
//!
//! A file stores a repeated value only once, so the sizes in its metadata say little of the table's size.

use std::fs::File;

use parquet::basic::Type;
use parquet::column::reader::ColumnReader;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use parquet::file::reader::{FileReader, SerializedFileReader};
use pozzolan_sdk::Result;

use crate::limits;

/// A number takes this many bytes in a table, and a text takes no more than this besides its letters.
const BYTES_PER_VALUE: u64 = 8;
/// Texts are measured in batches that take no more memory than this, and have no more than so many rows.
const BATCH_BYTES: i64 = 64 << 20;
const BATCH_ROWS: i64 = 1024;

/// Checks all that the metadata tells, and returns the bytes that the table takes without its texts.
pub fn check_declared(metadata: &ParquetMetaData, file_bytes: u64) -> Result<u64> {
    let columns = metadata.file_metadata().schema_descr().root_schema().get_fields().len();
    limits::check_table_size(metadata.file_metadata().num_rows() as usize, columns)?;
    let mut stored_bytes: u64 = 0;
    let mut table_bytes: u64 = 0;
    for chunk in metadata.row_groups().iter().flat_map(|row_group| row_group.columns()) {
        stored_bytes = stored_bytes.saturating_add(chunk.uncompressed_size() as u64);
        // A column of lists has more values than rows.
        table_bytes =
            table_bytes.saturating_add((chunk.num_values() as u64).saturating_mul(value_width(chunk)));
    }
    limits::check_unpacked_size(stored_bytes.max(table_bytes), file_bytes)?;
    Ok(table_bytes)
}

fn value_width(chunk: &ColumnChunkMetaData) -> u64 {
    match chunk.column_type() {
        Type::FIXED_LEN_BYTE_ARRAY => BYTES_PER_VALUE.max(chunk.column_descr().type_length() as u64),
        _ => BYTES_PER_VALUE,
    }
}

/// Checks the size of the whole table. That takes a pass over its texts, in which none of them is kept.
pub fn check_with_texts(file: File) -> Result<()> {
    let file_bytes = file.metadata()?.len();
    let reader = SerializedFileReader::new(file)?;
    let mut table_bytes = check_declared(reader.metadata(), file_bytes)?;
    for i in 0..reader.num_row_groups() {
        let row_group = reader.get_row_group(i)?;
        for (position, chunk) in row_group.metadata().columns().iter().enumerate() {
            let ColumnReader::ByteArrayColumnReader(mut column) = row_group.get_column_reader(position)?
            else {
                continue;
            };
            // No text is longer than the chunk that it is stored in.
            let rows = (BATCH_BYTES / chunk.uncompressed_size().max(1)).clamp(1, BATCH_ROWS) as usize;
            loop {
                let mut texts = Vec::new();
                let (_, _, levels) =
                    column.read_records(rows, Some(&mut Vec::new()), Some(&mut Vec::new()), &mut texts)?;
                if levels == 0 {
                    break;
                }
                table_bytes += texts.iter().map(|text| text.len() as u64).sum::<u64>();
                limits::check_unpacked_size(table_bytes, file_bytes)?;
            }
        }
    }
    Ok(())
}
