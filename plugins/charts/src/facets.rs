//! Splitting a table's rows into panels.

use pozzolan_sdk::indexmap::IndexSet;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

/// More would not be legible on a page.
const MOST: usize = 48;
pub const BLANK: &str = "(blank)";

/// The rows of one panel.
pub struct Facet {
    pub heading: String,
    pub rows: Vec<usize>,
}

/// A facet for each combination of the columns `by` among `rows`, in the table's order.
pub fn split(table: &Table, by: &[String], rows: &[usize]) -> Result<Vec<Facet>> {
    let columns = by.iter().map(|name| table.texts(name)).collect::<Result<Vec<_>>>()?;
    let mut groups: IndexMap<Vec<Option<&str>>, Vec<usize>> = IndexMap::new();
    for &row in rows {
        groups.entry(columns.iter().map(|column| column[row].as_deref()).collect()).or_default().push(row);
    }
    if groups.len() > MOST {
        let message =
            format!("splitting by {} makes {} panels, and at most {MOST} fit", names::list(by), groups.len());
        return Err(Error::new(message).help("name other columns in `by`, or set `by: []` for one panel"));
    }
    let described = by.iter().map(|name| table.column(name)).collect::<Result<Vec<_>>>()?;
    let varies =
        |i: usize| groups.keys().any(|key| groups.first().is_some_and(|(first, _)| key[i] != first[i]));
    let shown: Vec<usize> = (0..by.len()).filter(|&i| varies(i)).collect();
    let facet = |(key, rows): (Vec<Option<&str>>, Vec<usize>)| {
        // A setting that only some learners have says nothing of the others.
        let filled = shown.iter().filter(|&&i| key[i].is_some() || shown.iter().all(|&i| key[i].is_none()));
        let parts: Vec<String> = filled.map(|&i| phrase(&described[i], key[i])).collect();
        Facet { heading: parts.join(", "), rows }
    };
    Ok(groups.into_iter().map(facet).collect())
}

/// A name speaks for itself, while a number needs its column's name and unit.
fn phrase(column: &Column, value: Option<&str>) -> String {
    match (value, &column.unit) {
        (Some(text), _) if column.kind == ColumnKind::Text && text.parse::<f64>().is_err() => text.into(),
        (Some(number), Some(unit)) => format!("{} = {number} {unit}", column.name),
        (value, _) => format!("{} = {}", column.name, value.unwrap_or(BLANK)),
    }
}

/// The columns to split by where the user names none: those of `usual` that the table has, and those that
/// tell stacked results apart.
pub fn choices(table: &Table, usual: &[&str]) -> Vec<String> {
    let layout = table.layout();
    let usual = usual.iter().filter_map(|&name| Some(layout.get(name)?.name.clone()));
    usual.chain(layout.choices()).collect::<IndexSet<_>>().into_iter().collect()
}

/// `column` as it is in each facet. A table of several quantities gives their units in a column `unit`.
pub fn with_units(table: &Table, column: &Column, facets: &[Facet]) -> Result<Vec<Column>> {
    if column.unit.is_some() || table.layout().get("unit").is_none() {
        return Ok(vec![column.clone(); facets.len()]);
    }
    let units = table.texts("unit")?;
    let in_facet = |facet: &Facet| {
        let Some(unit) = uniform(&units, &facet.rows) else {
            let message = format!("one panel would mix values of `{}` in different units", column.name);
            return Err(Error::new(message).help("add `unit` to `by`"));
        };
        Ok(Column {
            unit: unit.as_deref().filter(|unit| !unit.is_empty()).map(Unit::named),
            ..column.clone()
        })
    };
    facets.iter().map(in_facet).collect()
}

/// For each facet, the value that all its rows have in the column `name`, if there is one.
pub fn subjects(table: &Table, name: &str, facets: &[Facet]) -> Vec<Option<String>> {
    let values = table.texts(name).ok();
    facets.iter().map(|facet| uniform(values.as_ref()?, &facet.rows)?.clone()).collect()
}

fn uniform<'a, T: PartialEq>(values: &'a [T], rows: &[usize]) -> Option<&'a T> {
    let first = &values[*rows.first()?];
    rows.iter().all(|&row| values[row] == *first).then_some(first)
}

pub fn check(plan: &mut Plan, layout: &Layout, by: Option<&OneOrMany<ColumnName>>) {
    for (place, name) in by.into_iter().flat_map(|by| by.placed(at!("by"))) {
        plan.check(place, layout.column(name));
    }
}
