//! JSON Lines, or a JSON list of objects, as a grid.

use pozzolan_sdk::indexmap::IndexSet;
use pozzolan_sdk::{Result, bail};
use serde_json::{Deserializer, Value as Json};

use crate::grid::{Class, Grid, trim};
use crate::limits;

/// Gives `visit` each row with its line, or in a list its number.
fn each_row(text: &str, mut visit: impl FnMut(u32, &Json) -> Result<()>) -> Result<()> {
    let (mut stream, mut line, mut counted) = (Deserializer::from_str(text).into_iter::<Json>(), 1, 0);
    while let Some(value) = stream.next() {
        line += text[counted..stream.byte_offset()].matches('\n').count() as u32;
        counted = stream.byte_offset();
        match value.map_err(|error| pozzolan_sdk::Error::new(format!("it is not valid JSON: {error}")))? {
            Json::Array(rows) => rows.iter().zip(line..).try_for_each(|(row, number)| visit(number, row))?,
            row => visit(line, &row)?,
        }
    }
    Ok(())
}

/// The values of an object. Those of one inside it are named `outer.inner`.
fn flatten<'a>(prefix: &str, value: &'a Json, cells: &mut Vec<(String, &'a Json)>) {
    match value {
        Json::Object(entries) => {
            let name = |key: &String| if prefix.is_empty() { key.clone() } else { format!("{prefix}.{key}") };
            entries.iter().for_each(|(key, value)| flatten(&name(key), value, cells));
        }
        _ => cells.push((prefix.into(), value)),
    }
}

fn cells(line: u32, row: &Json) -> Result<Vec<(String, &Json)>> {
    if !row.is_object() {
        bail!("line {line} is not a JSON object");
    }
    let mut cells = Vec::new();
    flatten("", row, &mut cells);
    Ok(cells)
}

/// Python writes `NaN` and `Infinity`, which JSON lacks. They become null.
fn standardised(text: String) -> String {
    if !text.contains("NaN") && !text.contains("Infinity") {
        return text;
    }
    let (mut standard, mut in_string) = (String::with_capacity(text.len()), false);
    for piece in text.split_inclusive('"') {
        match in_string {
            true => standard += piece,
            false => {
                standard += &["-Infinity", "Infinity", "NaN"]
                    .iter()
                    .fold(piece.to_string(), |piece, word| piece.replace(word, "null"))
            }
        }
        let backslashes = piece.bytes().rev().skip(1).take_while(|byte| *byte == b'\\').count();
        in_string ^= backslashes % 2 == 0;
    }
    standard
}

pub fn read(text: String) -> Result<Grid> {
    let text = &standardised(text);
    let (mut names, mut rows) = (IndexSet::new(), 0);
    each_row(text, |line, row| {
        names.extend(cells(line, row)?.into_iter().map(|(name, _)| name));
        rows += 1;
        limits::table_size(rows, names.len())
    })?;
    let mut grid = Grid::default();
    grid.is_plain = true;
    for name in &names {
        let span = grid.store(name);
        grid.push(span, Class::Word);
    }
    grid.end_row(1)?;
    each_row(text, |line, row| {
        let mut placed = vec![(0..0, Class::Missing); names.len()];
        for (name, value) in cells(line, row)? {
            placed[names.get_index_of(&name).unwrap_or_default()] = match value {
                Json::Null => continue,
                Json::String(text) => (grid.store(text), Class::of(trim(text))),
                Json::Number(number) => (grid.store(&number.to_string()), Class::Exact),
                other => (grid.store(&other.to_string()), Class::Word),
            };
        }
        placed.into_iter().for_each(|(span, class)| grid.push(span, class));
        limits::file_size(grid.text.len() as u64)?;
        grid.end_row(line)
    })?;
    Ok(grid)
}
