//! A sheet leaves a cell empty where it would only repeat the one above, and where a mix has none of a
//! material. This file fills in both.

use pozzolan_sdk::prelude::*;

/// Says for each row whether all these columns are empty in it.
pub fn are_all_empty(sheet: &Table, names: &[impl AsRef<str>]) -> Result<Vec<bool>> {
    let mut are_empty = vec![true; sheet.rows()];
    for name in names {
        for (is_empty, cell) in are_empty.iter_mut().zip(sheet.texts(name.as_ref())?) {
            *is_empty &= cell.is_none();
        }
    }
    Ok(are_empty)
}

/// Says for each row whether it has a text in its first cell, and nothing else.
pub fn are_titles(sheet: &Table) -> Result<Vec<bool>> {
    let layout = sheet.layout();
    let Some((first, others)) = layout.columns.split_first() else { return Ok(Vec::new()) };
    let others = are_all_empty(sheet, &Vec::from_iter(others.iter().map(|column| &column.name)))?;
    let cells = sheet.texts(&first.name)?.into_iter().zip(others);
    Ok(cells.map(|(cell, is_alone)| first.kind == ColumnKind::Text && cell.is_some() && is_alone).collect())
}

pub fn section(layout: &Layout) -> Column {
    Column::text(layout.free_name("section"))
}

/// Gives each row the last title above it, in a first column. The titles' own rows stay, so that each row
/// keeps its number.
pub fn with_sections(sheet: &Table) -> Result<Table> {
    let mut titles: Vec<Option<String>> = Vec::new();
    for (cell, is_title) in sheet.texts_at(0)?.into_iter().zip(are_titles(sheet)?) {
        titles.push(if is_title { cell } else { titles.last().cloned().flatten() });
    }
    Ok(Table::new(sheet.rows()).with(section(&sheet.layout()), titles).beside(sheet))
}

pub fn filled_down(mut sheet: Table, names: &[ColumnName]) -> Result<Table> {
    if names.is_empty() {
        return Ok(sheet);
    }
    let mut sources: Vec<usize> = Vec::new();
    for (row, is_empty) in are_all_empty(&sheet, names)?.into_iter().enumerate() {
        sources.push(sources.last().copied().filter(|_| is_empty).unwrap_or(row));
    }
    for (column, values) in sheet.select(names)?.take(&sources)?.columns() {
        sheet = sheet.with(column, values.clone());
    }
    Ok(sheet)
}

/// Returns a material's column as it is once it has its zeros. One that is wholly empty then holds numbers.
pub fn material(layout: &Layout, name: &str) -> Result<Column> {
    match layout.column(name)? {
        kind if kind.kind == ColumnKind::Text && kind.unit.is_none() => Ok(kind.clone()),
        _ => Ok(Column { kind: ColumnKind::Number, ..layout.number(name)?.clone() }),
    }
}

pub fn with_zeros(mut sheet: Table, names: &[ColumnName]) -> Result<Table> {
    for name in names {
        let column = material(&sheet.layout(), name)?;
        sheet = if column.kind == ColumnKind::Text {
            let kinds = sheet.texts(name)?.into_iter().map(|kind| kind.unwrap_or("none".into()));
            sheet.with(column, Vec::from_iter(kinds))
        } else {
            let amounts =
                sheet.numbers(name)?.into_iter().map(|amount| if amount.is_nan() { 0.0 } else { amount });
            sheet.with(column, Vec::from_iter(amounts))
        };
    }
    Ok(sheet)
}
