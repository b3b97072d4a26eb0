//! Which file each row of a table comes from, for messages that send the user to the right place.

use std::ops::Range;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{Annotation, ColumnRole, Table, names};

/// A message lists this many rows.
const MOST_LISTED: usize = 20;

/// The annotation that the host puts on a table whose port is [`traced`](crate::Port::traced).
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Origins(pub Vec<Origin>);

/// A run of rows that come from one file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Origin {
    /// The file's path from the pipeline's folder. It is empty for rows that an operator has put together.
    pub file: String,
    /// The positions of the rows in the table.
    pub rows: Range<usize>,
    /// Whether these are all the file's rows, so that they can be counted off in the file.
    pub is_whole: bool,
    /// Where each of the rows stands in the file, if the table has a column with the role
    /// [`Place`](ColumnRole::Place).
    #[serde(skip)]
    pub places: Vec<Option<String>>,
}

/// What a row's number is counted within.
#[derive(PartialEq, Eq, Hash)]
enum CountedIn<'a> {
    /// The table, since no file is known.
    Table,
    File(&'a str),
    /// Those rows of a file that are still in the table.
    PartOfFile(&'a str),
    /// Nothing, since the row says where it stands in this file.
    Words(&'a str),
}

impl Annotation for Origins {
    const KEY: &str = "pozzolan:origins";
}

impl Origins {
    /// Takes the annotation off a table, so that it does not pass into a result whose rows may differ.
    ///
    /// Origins serve only messages. So if they are absent or damaged, all rows count as put together by an
    /// operator.
    pub fn take_from(table: Table) -> (Table, Self) {
        let unknown =
            Origin { file: String::new(), rows: 0..table.rows(), is_whole: false, places: Vec::new() };
        let layout = table.layout();
        let mut origins: Self = match layout.read_annotation() {
            Ok(Some(origins)) => origins,
            _ => Self(vec![unknown]),
        };
        if let Some(column) = layout.with_role(&ColumnRole::Place)
            && let Ok(places) = table.texts(&column.name)
        {
            for origin in &mut origins.0 {
                origin.places = places.get(origin.rows.clone()).unwrap_or_default().to_vec();
            }
        }
        let mut batch = table.batch().clone();
        batch.schema_metadata_mut().remove(Self::KEY);
        (batch.into(), origins)
    }

    /// Names rows for a message, as in `data/a.csv, data rows 3 and 17`.
    pub fn describe(&self, rows: &[usize]) -> String {
        let mut numbers_by_place: IndexMap<CountedIn, Vec<String>> = IndexMap::new();
        for &row in rows.iter().take(MOST_LISTED) {
            let (place, number) = self.locate(row);
            numbers_by_place.entry(place).or_default().push(number);
        }
        let mut phrases = Vec::new();
        for (place, mut numbers) in numbers_by_place {
            numbers.dedup();
            let noun = if numbers.len() == 1 { "row" } else { "rows" };
            let numbers = names::joined(numbers);
            phrases.push(match place {
                CountedIn::Table => format!("{noun} {numbers} of the table"),
                CountedIn::File(file) => format!("{file}, data {noun} {numbers}"),
                CountedIn::PartOfFile(file) => format!("{noun} {numbers} of those that come from {file}"),
                CountedIn::Words("") => numbers,
                CountedIn::Words(file) => format!("{file}, {numbers}"),
            });
        }
        if rows.len() > MOST_LISTED {
            phrases.push(format!("and {}", names::count(rows.len() - MOST_LISTED, "more row")));
        }
        phrases.join("; ")
    }

    /// Returns what a row is counted within, and its number there.
    fn locate(&self, row: usize) -> (CountedIn<'_>, String) {
        let Some(origin) = self.of_row(row) else { return (CountedIn::Table, (row + 1).to_string()) };
        let within = row - origin.rows.start;
        match origin.places.get(within) {
            Some(Some(place)) => (CountedIn::Words(&origin.file), place.clone()),
            _ if origin.file.is_empty() => (CountedIn::Table, (row + 1).to_string()),
            _ if origin.is_whole => (CountedIn::File(&origin.file), (within + 1).to_string()),
            _ => (CountedIn::PartOfFile(&origin.file), (within + 1).to_string()),
        }
    }

    /// The run of rows that holds this one.
    pub fn of_row(&self, row: usize) -> Option<&Origin> {
        self.0.get(self.0.partition_point(|origin| origin.rows.end <= row))
    }
}
