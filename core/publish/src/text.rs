//! Writes tables as CSV and as JSON, with every digit, so that they read back as they were.

use std::io::Write;

use arrow_array::cast::AsArray;
use pozzolan_sdk::spelling::{TEXT_MARK, TextCheck, guarded};
use pozzolan_sdk::{ColumnKind, Parts, Result, Table};
use serde_json::Value as Json;

/// Rows are turned into text this many at a time, which limits the memory that the text takes.
const CHUNK_ROWS: usize = 8192;

fn chunks(parts: Parts) -> impl Iterator<Item = Result<Table>> {
    parts.flat_map(|part| match part {
        Ok(table) => (0..table.rows()).step_by(CHUNK_ROWS).map(|start| Ok(chunk_at(&table, start))).collect(),
        Err(error) => vec![Err(error)],
    })
}

fn chunk_at(table: &Table, start: usize) -> Table {
    table.batch().slice(start, CHUNK_ROWS.min(table.rows() - start)).into()
}

/// Gives each column's name with its unit. A column of text that would be read back as something else, such
/// as specimens called `007`, gets a mark that says that it is text.
pub fn headings(read: &dyn Fn() -> Parts) -> Result<Vec<String>> {
    let columns = read().layout().columns;
    let text_columns: Vec<usize> =
        (0..columns.len()).filter(|&i| columns[i].kind == ColumnKind::Text).collect();
    let mut checks = vec![TextCheck::default(); columns.len()];
    if !text_columns.is_empty() {
        for table in chunks(read()) {
            let table = table?;
            for &i in &text_columns {
                for cell in table.texts_at(i)?.iter().flatten() {
                    checks[i].add(cell);
                }
            }
        }
    }
    let mut headings = Vec::new();
    for (column, check) in columns.iter().zip(&checks) {
        let heading = column.heading();
        headings.push(if check.needs_mark() { format!("{heading} {TEXT_MARK}") } else { heading });
    }
    Ok(headings)
}

/// Writes CSV, in which text that a spreadsheet would run as a formula is guarded by an apostrophe. `read`
/// must give the table afresh each time.
pub fn write_csv(read: &dyn Fn() -> Parts, file: &mut dyn Write) -> Result<()> {
    let columns = read().layout().columns;
    let mut writer = csv::Writer::from_writer(file);
    writer.write_record(headings(read)?.iter().map(|heading| guarded(heading).into_owned()))?;
    for table in chunks(read()) {
        let table = table?;
        let texts = (0..columns.len()).map(|i| table.texts_at(i)).collect::<Result<Vec<_>>>()?;
        for row in 0..table.rows() {
            for (column, cells) in columns.iter().zip(&texts) {
                let cell = cells[row].as_deref().unwrap_or_default();
                let field = if column.kind == ColumnKind::Number { cell.into() } else { guarded(cell) };
                writer.write_field(field.as_bytes())?;
            }
            // A record with no further fields ends the line.
            writer.write_record(None::<&[u8]>)?;
        }
    }
    Ok(writer.flush()?)
}

/// Gives each row as the values of its columns.
pub fn json_rows(table: &Table) -> Result<Vec<Vec<Json>>> {
    let mut rows = vec![Vec::new(); table.rows()];
    for (i, (column, array)) in table.columns().enumerate() {
        let values: Vec<Json> = if let Some(flags) = array.as_boolean_opt() {
            flags.iter().map(Json::from).collect()
        } else if column.kind == ColumnKind::Number {
            table.texts_at(i)?.into_iter().map(json_number).collect()
        } else {
            table.texts_at(i)?.into_iter().map(Json::from).collect()
        };
        for (row, value) in rows.iter_mut().zip(values) {
            row.push(value);
        }
    }
    Ok(rows)
}

/// A number is taken from its text, so that a whole one has no `.0`. One that JSON cannot hold becomes null.
fn json_number(text: Option<String>) -> Json {
    text.and_then(|text| text.parse::<serde_json::Number>().ok()).into()
}

/// Writes a list with an object for each row, whose keys are the columns' names.
pub fn write_json(parts: Parts, file: &mut dyn Write) -> Result<()> {
    let layout = parts.layout();
    let mut separator = "\n";
    file.write_all(b"[")?;
    for table in chunks(parts) {
        for row in json_rows(&table?)? {
            let object: serde_json::Map<_, _> = layout.names().map(String::from).zip(row).collect();
            write!(file, "{separator}{}", Json::from(object))?;
            separator = ",\n";
        }
    }
    Ok(file.write_all(b"\n]\n")?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn csv_keeps_text_as_text_and_every_digit_of_numbers() {
        let table = Table::new(3)
            .with("=name", vec!["=1+1", "a,b", "'-x"])
            .with("x", vec![-1.0, 0.1 + 0.2, f64::NAN]);
        let mut written = Vec::new();
        write_csv(&|| table.clone().into(), &mut written).unwrap();
        assert_eq!(
            String::from_utf8(written).unwrap(),
            "'=name,x\n'=1+1,-1\n\"a,b\",0.30000000000000004\n''-x,\n"
        );
    }
}
