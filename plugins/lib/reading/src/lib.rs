//! Reads a lab's files into tables.

use std::fs::File;
use std::path::Path;

use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use pozzolan_sdk::{Column, ColumnKind, IntoArray, Result, Table, bail, units};

/// Reads a CSV or Parquet file, or only its first rows.
pub fn read(path: &Path, most_rows: usize) -> Result<Table> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("parquet")) {
        let builder = ParquetRecordBatchReaderBuilder::try_new(File::open(path)?)?.with_limit(most_rows);
        let schema = builder.schema().clone();
        return Table::concat(
            &schema,
            &builder.build()?.map(|batch| Ok(batch?.into())).collect::<Result<Vec<_>>>()?,
        );
    }
    let mut reader = csv::ReaderBuilder::new().trim(csv::Trim::All).from_path(path)?;
    let headings = reader.headers()?.clone();
    let rows = reader
        .records()
        .take(most_rows)
        .collect::<Result<Vec<_>, _>>()
        .map_err(|error| pozzolan_sdk::Error::new(error.to_string().replace("line: ", "line ")))?;
    let mut table = Table::new(rows.len());
    for (i, heading) in headings.iter().enumerate() {
        let (name, unit) = units::split_heading(heading);
        if table.layout().names().any(|known| known == name) {
            bail!("two columns are named `{name}`");
        }
        let cells = || rows.iter().map(|row| Some(&row[i]).filter(|cell| !cell.is_empty()));
        let values = match cells()
            .map(|cell| cell.map_or(Ok(f64::NAN), str::parse))
            .collect::<Result<Vec<f64>, _>>()
        {
            Ok(numbers) => numbers.into_array(),
            Err(_) => cells().collect::<Vec<_>>().into_array(),
        };
        table = table.with(Column { name, kind: ColumnKind::Empty, unit }, values);
    }
    Ok(table)
}
