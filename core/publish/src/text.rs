//! Tables as text: CSV and JSON, with every digit.

use std::io::Write;

use arrow_array::cast::AsArray;
use pozzolan_sdk::spelling::{TEXT_MARK, TextCheck, guarded};
use pozzolan_sdk::{Column, ColumnKind, Parts, Result, Table};
use serde_json::Value as Json;

/// Rows are turned into text this many at a time.
const CHUNK: usize = 8192;

fn chunks(parts: Parts) -> impl Iterator<Item = Result<Table>> {
    parts.flat_map(|part| match part {
        Ok(table) => {
            let chunk = |start: usize| Ok(table.batch().slice(start, CHUNK.min(table.rows() - start)).into());
            (0..table.rows()).step_by(CHUNK).map(chunk).collect()
        }
        Err(error) => vec![Err(error)],
    })
}

/// Each column's name with its unit, or with the mark of a text that would otherwise be read back as something else.
pub fn headings(read: &dyn Fn() -> Parts) -> Result<Vec<String>> {
    let columns = read().layout().columns;
    let texts =
        || columns.iter().enumerate().filter(|(_, column)| column.kind == ColumnKind::Text).map(|(i, _)| i);
    let mut checks = vec![TextCheck::default(); columns.len()];
    for table in texts().next().map(|_| chunks(read())).into_iter().flatten() {
        let table = table?;
        for i in texts() {
            table.texts_at(i)?.iter().flatten().for_each(|cell| checks[i].add(cell));
        }
    }
    let heading = |(column, check): (&Column, &TextCheck)| match check.needs_mark() {
        true => format!("{} {TEXT_MARK}", column.heading()),
        false => column.heading(),
    };
    Ok(columns.iter().zip(&checks).map(heading).collect())
}

/// `read` gives the table afresh each time.
pub fn write_csv(read: &dyn Fn() -> Parts, file: &mut dyn Write) -> Result<()> {
    let columns = read().layout().columns;
    let mut writer = csv::Writer::from_writer(file);
    writer.write_record(headings(read)?.iter().map(|heading| guarded(heading).into_owned()))?;
    for table in chunks(read()) {
        let table = table?;
        let texts = (0..columns.len()).map(|i| table.texts_at(i)).collect::<Result<Vec<_>>>()?;
        for row in 0..table.rows() {
            for (column, texts) in columns.iter().zip(&texts) {
                let text = texts[row].as_deref().unwrap_or_default();
                writer.write_field(
                    if column.kind == ColumnKind::Number { text.into() } else { guarded(text) }.as_bytes(),
                )?;
            }
            writer.write_record(None::<&[u8]>)?;
        }
    }
    Ok(writer.flush()?)
}

/// Each row as the values of its columns.
pub fn json_rows(table: &Table) -> Result<Vec<Vec<Json>>> {
    let mut rows = vec![Vec::new(); table.rows()];
    for (i, (column, array)) in table.columns().enumerate() {
        let values: Vec<Json> = match (column.kind, array.as_boolean_opt()) {
            (_, Some(flags)) => flags.iter().map(Json::from).collect(),
            (ColumnKind::Number, _) => {
                let number =
                    |text: Option<String>| text.and_then(|text| text.parse::<serde_json::Number>().ok());
                table.texts_at(i)?.into_iter().map(|text| number(text).into()).collect()
            }
            _ => table.texts_at(i)?.into_iter().map(Json::from).collect(),
        };
        rows.iter_mut().zip(values).for_each(|(row, value)| row.push(value));
    }
    Ok(rows)
}

/// A list with an object for each row, whose keys are the columns' names.
pub fn write_json(parts: Parts, file: &mut dyn Write) -> Result<()> {
    let (layout, mut separator) = (parts.layout(), "\n");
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
