//! Turns JSON Lines, or a JSON list of objects, into a grid whose first row has the names.
//!
//! Any row may bring a new name, so the text is parsed twice: once for the names, and once for the cells.
//! That takes far less memory than keeping the parsed values.

use pozzolan_sdk::indexmap::IndexSet;
use pozzolan_sdk::{Error, Result, bail};
use serde_json::{Deserializer, Value as Json};

use crate::cell::{CellKind, trim};
use crate::grid::Grid;
use crate::limits;

/// Python writes these, which JSON lacks. The longer of two that overlap comes first.
const NOT_FINITE: [&str; 3] = ["-Infinity", "Infinity", "NaN"];

/// A value in a row, with the name of its column.
struct Field<'a> {
    name: String,
    value: &'a Json,
}

pub fn read(text: String) -> Result<Grid> {
    let text = with_nulls_for_not_finite(text);
    let names = column_names(&text)?;
    let mut grid = Grid::default();
    grid.is_plain = true;
    for name in &names {
        let span = grid.store(name);
        grid.push(span, CellKind::Word);
    }
    grid.end_row(1)?;
    visit_rows(&text, |line, row| add_row(&mut grid, &names, line, row))?;
    Ok(grid)
}

/// The names in all the rows, in the order in which they first appear.
fn column_names(text: &str) -> Result<IndexSet<String>> {
    let mut names = IndexSet::new();
    let mut rows = 0;
    let mut values = 0;
    visit_rows(text, |line, row| {
        let fields = fields(line, row)?;
        rows += 1;
        values += fields.len();
        names.extend(fields.into_iter().map(|field| field.name));
        limits::check_table_size(rows, names.len())?;
        // Each row gets a cell for every name. That is harmless while the file has a byte for each such cell.
        let missing_cells = (rows * names.len()).saturating_sub(values);
        if missing_cells > text.len() {
            limits::check_padding(missing_cells)
                .map_err(|error| error.help("give its rows the same names"))?;
        }
        Ok(())
    })?;
    Ok(names)
}

fn add_row(grid: &mut Grid, names: &IndexSet<String>, line: u32, row: &Json) -> Result<()> {
    let mut cells = vec![(0..0, CellKind::Missing); names.len()];
    for Field { name, value } in fields(line, row)? {
        let column = names.get_index_of(&name).unwrap_or_default();
        cells[column] = match value {
            Json::Null => continue,
            Json::String(text) => (grid.store(text), CellKind::of(trim(text))),
            Json::Number(number) => (grid.store(&number.to_string()), CellKind::Exact),
            other => (grid.store(&other.to_string()), CellKind::Word),
        };
    }
    for (span, kind) in cells {
        grid.push(span, kind);
    }
    limits::check_file_size(grid.text.len() as u64)?;
    grid.end_row(line)
}

/// Gives `visit` each row with the line that it ends in. The rows of a list are numbered on from the list's
/// line.
fn visit_rows(text: &str, mut visit: impl FnMut(u32, &Json) -> Result<()>) -> Result<()> {
    let mut values = Deserializer::from_str(text).into_iter::<Json>();
    let mut line = 1;
    let mut counted_bytes = 0;
    while let Some(value) = values.next() {
        line += text[counted_bytes..values.byte_offset()].matches('\n').count() as u32;
        counted_bytes = values.byte_offset();
        match value.map_err(|error| Error::new(format!("it is not valid JSON: {error}")))? {
            Json::Array(rows) => {
                for (row, number) in rows.iter().zip(line..) {
                    visit(number, row)?;
                }
            }
            row => visit(line, &row)?,
        }
    }
    Ok(())
}

/// The values of a row. Those of an object inside it are named `outer.inner`.
fn fields(line: u32, row: &Json) -> Result<Vec<Field<'_>>> {
    if !row.is_object() {
        bail!("line {line} is not a JSON object");
    }
    let mut fields = Vec::new();
    flatten(String::new(), row, &mut fields)?;
    Ok(fields)
}

fn flatten<'a>(name: String, value: &'a Json, fields: &mut Vec<Field<'a>>) -> Result<()> {
    let Json::Object(entries) = value else {
        fields.push(Field { name, value });
        return limits::check_table_size(1, fields.len());
    };
    if name.len() > limits::NESTED_NAME_BYTES {
        return Err(limits::past(format!("{} bytes for the name of an object", limits::NESTED_NAME_BYTES)));
    }
    for (key, inner) in entries {
        let inner_name = if name.is_empty() { key.clone() } else { format!("{name}.{key}") };
        flatten(inner_name, inner, fields)?;
    }
    Ok(())
}

/// Replaces `NaN` and `Infinity` with `null`, except within strings.
fn with_nulls_for_not_finite(text: String) -> String {
    if !text.contains("NaN") && !text.contains("Infinity") {
        return text;
    }
    let mut standard = String::with_capacity(text.len());
    let mut is_in_string = false;
    for piece in text.split_inclusive('"') {
        if is_in_string {
            standard += piece;
        } else {
            let mut replaced = piece.to_string();
            for word in NOT_FINITE {
                replaced = replaced.replace(word, "null");
            }
            standard += &replaced;
        }
        // A quote after an odd number of backslashes is escaped.
        let backslashes = piece.bytes().rev().skip(1).take_while(|byte| *byte == b'\\').count();
        if backslashes % 2 == 0 {
            is_in_string = !is_in_string;
        }
    }
    standard
}
