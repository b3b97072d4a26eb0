//! Tables as text: CSV, JSON, and rounded cells for reading.

use std::io::Write;

use arrow_array::cast::AsArray;
use pozzolan_sdk::spelling::{TEXT_MARK, TextCheck, guarded};
use pozzolan_sdk::{Column, ColumnKind, Parts, Result, Table, names};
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

/// A table as a person reads it.
pub struct Grid {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<String>>,
}

impl Grid {
    /// Numbers in a column get the same decimals, enough to give its typical one four digits. One to
    /// which that would leave under three digits, or over six, is rounded on its own.
    pub fn new(columns: Vec<Column>, rows: &[Vec<Json>]) -> Self {
        let decimals = |i: usize| {
            let mut sizes: Vec<f64> =
                rows.iter().filter_map(|row| row[i].as_f64()).map(f64::abs).filter(|x| *x > 0.0).collect();
            sizes.sort_by(f64::total_cmp);
            let wanted = sizes.get(sizes.len() / 2).map_or(0.0, |typical| 3.0 - typical.log10().floor());
            let exact = |decimals: &usize| sizes.iter().all(|x| format!("{x:.decimals$}").parse() == Ok(*x));
            (-9.0..=8.0)
                .contains(&wanted)
                .then(|| (0..wanted.max(0.0) as usize).find(exact).unwrap_or(wanted.max(0.0) as usize))
        };
        let suits = |x: f64, decimals: usize| {
            let digits = x.abs().log10().floor() + 1.0 + decimals as f64;
            x.abs() < 1e15 && ((3.0..=6.0).contains(&digits) || format!("{x:.decimals$}").parse() == Ok(x))
        };
        let decimals: Vec<Option<usize>> = (0..columns.len()).map(decimals).collect();
        let cell = |(value, decimals): (&Json, &Option<usize>)| match (value, value.as_f64(), decimals) {
            (Json::Null, ..) => String::new(),
            (_, Some(x), Some(decimals)) if suits(x, *decimals) => format!("{x:.decimals$}"),
            (_, Some(x), _) => names::round(x),
            _ => crate::stack::plain(value),
        };
        Self { columns, rows: rows.iter().map(|row| row.iter().zip(&decimals).map(cell).collect()).collect() }
    }

    /// The first `most` rows of a table.
    pub fn of(parts: Parts, most: usize) -> Result<Self> {
        let (columns, mut rows) = (parts.layout().columns, Vec::new());
        for table in parts {
            rows.extend(json_rows(&table?.head(most - rows.len()))?);
            if rows.len() == most {
                break;
            }
        }
        Ok(Self::new(columns, &rows))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_numbers_among_large_ones_keep_their_digits() {
        let rows = [5123.4, 6001.2, 7000.9, 0.35127, 0.0].map(|x| vec![Json::from(x)]);
        let grid = Grid::new(vec![Column::number("measured", None)], &rows);
        assert_eq!(grid.rows.concat(), ["5123", "6001", "7001", "0.3513", "0"]);
    }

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
