//! This file finds the columns that name the *source* of each row: the paper, the lab or the plant.
//!
//! Tests from one source share their materials and their habits. A model that has seen some of them predicts
//! the others too well, so a table that is gathered from several sources is split between those.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Groups, names};

use super::labels;
use super::steadiness::{self, Steadiness};

/// With fewer sources, holding one out would leave too little to learn from, and their column is a feature.
const FEWEST_SOURCES: usize = 5;

/// Returns those of the `candidates` that name enough sources, with the one to group by first. That is the
/// column of papers, unless each paper belongs to one of the labs or plants in another column.
///
/// `amounts` has the amounts of each row's mix.
pub fn find(data: &Table, candidates: &[Column], amounts: &Table) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for column in candidates {
        if let Some(source) = SourceColumn::examine(data, column, amounts)? {
            found.push(source);
        }
    }
    found.sort_by_key(|source| (!source.names_papers, source.groups.firsts.len()));
    if let Some(wider) = (1..found.len()).find(|&position| found[position].encloses(&found[0])) {
        found.swap(0, wider);
    }
    Ok(found.into_iter().map(|source| source.name).collect())
}

/// Groups the rows by their source. One that is written only beside its first row holds for those below.
pub fn groups_of(data: &Table, name: &str) -> Result<Groups> {
    let mut cells = data.texts(name)?;
    if is_mostly_empty(data, name)? {
        for row in 1..cells.len() {
            if cells[row].is_none() {
                cells[row] = cells[row - 1].clone();
            }
        }
    }
    Ok(Groups::of(cells.iter().map(|cell| cell.as_deref().map(names::fold))))
}

fn is_mostly_empty(data: &Table, name: &str) -> Result<bool> {
    Ok(2 * data.array(name)?.logical_null_count() > data.rows())
}

struct SourceColumn {
    name: String,
    names_papers: bool,
    groups: Groups,
}

impl SourceColumn {
    /// Returns `None` unless the column names enough sources.
    fn examine(data: &Table, column: &Column, amounts: &Table) -> Result<Option<Self>> {
        let name = &column.name;
        let is_named_so = labels::is_named_as_source(column);
        if !is_named_so && column.kind != ColumnKind::Text {
            return Ok(None);
        }
        let levels = steadiness::rows_by_level(data, name)?;
        let texts = data.take(&steadiness::first_rows(&levels))?.texts(name)?;
        let citations = texts.iter().flatten().filter(|text| labels::is_citation(text)).count();
        let holds_citations = 2 * citations > levels.len();
        if !(is_named_so || holds_citations) || levels.len() < FEWEST_SOURCES {
            return Ok(None);
        }

        let numbers = data.numbers(name).unwrap_or_default();
        let has_fractions = numbers.iter().any(|number| number.fract().abs() > 0.0);
        // A `reference` that is new in over four rows of five, or for every mix, is the lab's label for
        // those.
        let is_new_in_most_rows = 5 * levels.len() > 4 * data.rows() && !is_mostly_empty(data, name)?;
        if has_fractions || is_new_in_most_rows {
            return Ok(None);
        }
        let groups = groups_of(data, name)?;
        if Steadiness::of(&groups.rows(), amounts)?.is_total() {
            return Ok(None);
        }
        let names_papers = holds_citations || labels::is_named_as_paper(column);
        Ok(Some(Self { name: name.clone(), names_papers, groups }))
    }

    /// Says whether it has fewer groups than another, and splits none of those.
    fn encloses(&self, other: &Self) -> bool {
        let group_of = &self.groups.of_row;
        let stays_whole = |rows: &Vec<usize>| rows.iter().all(|&row| group_of[row] == group_of[rows[0]]);
        self.groups.firsts.len() < other.groups.firsts.len() && other.groups.rows().iter().all(stays_whole)
    }
}
