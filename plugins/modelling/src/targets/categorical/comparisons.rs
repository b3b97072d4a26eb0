//! This file compares the predicted classes or masks of some rows with the measured ones, and lays the result
//! out as the tables of `model.validate` and `model.score`.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Headline, names};

use super::kind::{Categorical, ColumnIn, NamedScore};
use crate::targets::columns::{self, MEASURED, PREDICTED};

/// So many rows are predicted at once, which bounds the memory for their masks.
const CHUNK: usize = 32;

/// Some rows of a table, each with how it was predicted.
pub struct Comparisons<K: Categorical> {
    /// The name of the target.
    target: String,
    /// The position of each row in its table.
    pub rows: Vec<usize>,
    pub each: Vec<K::Comparison>,
}

impl<K: Categorical> Comparisons<K> {
    pub fn none(target: &str) -> Self {
        Self { target: target.into(), rows: Vec::new(), each: Vec::new() }
    }

    /// Puts the rows of several splits together.
    pub fn pooled(target: &str, splits: &[Self]) -> Self {
        let mut pooled = Self::none(target);
        for split in splits {
            pooled.rows.extend_from_slice(&split.rows);
            pooled.each.extend_from_slice(&split.each);
        }
        pooled
    }

    /// Compares a model's predictions with the column `measured`, in those of the `rows` that have a value
    /// there.
    pub fn of_model(model: &Model, data: &Table, measured: &str, rows: &[usize], host: Host) -> Result<Self> {
        let rows = rows_with_value(data, measured, rows.to_vec())?;
        let mut each = Vec::new();
        for chunk in rows.chunks(CHUNK) {
            let chunk = data.take(chunk)?;
            each.extend(K::compare_with_model(ColumnIn { table: &chunk, name: measured }, model, host)?);
        }
        Ok(Self { target: measured.into(), rows, each })
    }

    /// Compares two columns of a table, in the rows that have both.
    pub fn of_columns(
        target: &str,
        data: &Table,
        measured: &str,
        predicted: &str,
        host: Host,
    ) -> Result<Self> {
        let rows = rows_with_value(data, measured, (0..data.rows()).collect())?;
        let rows = rows_with_value(data, predicted, rows)?;
        let table = &data.take(&rows)?;
        let each = K::compare(ColumnIn { table, name: measured }, ColumnIn { table, name: predicted }, host)?;
        Ok(Self { target: target.into(), rows, each })
    }

    /// Returns the scores of all rows together, as a table of one row.
    pub fn scores(&self) -> Table {
        Self::with_scores(Table::new(1), &self.target, std::slice::from_ref(self))
    }

    /// Adds the columns of scores to a table that has a row for each of the `splits`.
    pub fn with_scores(mut table: Table, target: &str, splits: &[Self]) -> Table {
        table = table.with("target", vec![target; splits.len()]);
        let scores_by_split: Vec<Vec<NamedScore>> =
            splits.iter().map(|split| K::scores(&split.each)).collect();
        // A plan has no splits, so the names are taken from the scores of no rows.
        for (position, NamedScore { name, .. }) in K::scores(&[]).into_iter().enumerate() {
            let values: Vec<f64> = scores_by_split.iter().map(|scores| scores[position].value).collect();
            table = table.with(name, values);
        }
        let rows: Vec<i64> = splits.iter().map(|split| split.rows.len() as i64).collect();
        table = table.with("rows", rows);
        let columns = table.layout().names().map(String::from).collect();
        table.with_annotation(&Headline { columns, least: None })
    }

    /// Returns a row for each comparison. `position` gives the position of a row in the table that the user
    /// sees.
    pub fn predictions(&self, position: impl Fn(usize) -> usize) -> Table {
        K::with_row_columns(columns::numbered_rows(self.rows.iter().map(|&row| position(row))), &self.each)
    }

    pub fn confusion(&self) -> Table {
        let cells = K::confusion(&self.each);
        Table::new(cells.len())
            .with(MEASURED, cells.iter().map(|cell| cell.measured.as_str()).collect::<Vec<_>>())
            .with(PREDICTED, cells.iter().map(|cell| cell.predicted.as_str()).collect::<Vec<_>>())
            .with("count", cells.iter().map(|cell| cell.count).collect::<Vec<_>>())
    }

    /// Tells the user the first score, and what the others mean.
    pub fn tell_user(&self, host: Host) {
        let NamedScore { name, value } = K::scores(&self.each)[0];
        let rows = names::count(self.rows.len(), "row");
        host.finding(format!("The `{name}` for `{}` is {} on {rows}.", self.target, names::round(value)));
        if let Some(remark) = K::remark_on_scores(&self.each) {
            host.note(remark);
        }
    }
}

fn rows_with_value(data: &Table, name: &str, mut rows: Vec<usize>) -> Result<Vec<usize>> {
    if let Some(gaps) = data.array(name)?.logical_nulls() {
        rows.retain(|&row| gaps.is_valid(row));
    }
    Ok(rows)
}
