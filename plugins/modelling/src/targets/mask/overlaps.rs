//! This file compares the predicted masks of some rows with the measured ones, and lays the result out as the
//! tables of `model.validate` and `model.score`.
//!
//! A mask is a cell with the bytes of a PNG, JPEG, BMP or TIFF file, which is why this plugin holds those
//! decoders.

use pozzolan_imaging::cracks::{self, Overlap};
use pozzolan_imaging::pictures;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Headline, names};

use super::scores;
use crate::targets::columns;
use crate::targets::photos::CHUNK;
use crate::targets::scored_columns::rows_with_value;

/// Some rows of a table, each with how it was predicted.
pub struct Overlaps {
    /// The name of the target.
    target: String,
    /// The position of each row in its table.
    pub rows: Vec<usize>,
    pub each: Vec<Overlap>,
}

impl Overlaps {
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
            let predicted = model.predict(&chunk, host)?;
            let predicted = pictures::cells(&predicted, &model.signature.outputs[0].name)?;
            each.extend(compare(&pictures::cells(&chunk, measured)?, &predicted, host)?);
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
        let each = compare(&pictures::cells(table, measured)?, &pictures::cells(table, predicted)?, host)?;
        Ok(Self { target: target.into(), rows, each })
    }

    /// Returns the scores of all rows together, as a table of one row.
    pub fn scores(&self) -> Table {
        Self::with_scores(Table::new(1), &self.target, std::slice::from_ref(self))
    }

    /// Adds the columns of scores to a table that has a row for each of the `splits`.
    pub fn with_scores(mut table: Table, target: &str, splits: &[Self]) -> Table {
        table = table.with("target", vec![target; splits.len()]);
        let scores_by_split = Vec::from_iter(splits.iter().map(|split| scores::all(&split.each)));
        for (position, name) in scores::NAMES.into_iter().enumerate() {
            table = table.with(name, Vec::from_iter(scores_by_split.iter().map(|scores| scores[position])));
        }
        let rows: Vec<i64> = splits.iter().map(|split| split.rows.len() as i64).collect();
        table = table.with("rows", rows);
        let columns = table.layout().names().map(String::from).collect();
        table.with_annotation(&Headline { columns, least: None })
    }

    /// Returns a row for each comparison. `position` gives the position of a row in the table that the user
    /// sees.
    pub fn predictions(&self, position: impl Fn(usize) -> usize) -> Table {
        scores::with_row_columns(
            columns::numbered_rows(self.rows.iter().map(|&row| position(row))),
            &self.each,
        )
    }

    pub fn confusion(&self) -> Table {
        scores::confusion(&self.each)
    }

    pub fn tell_user(&self, host: Host) {
        let f1 = names::round(scores::all(&self.each)[0]);
        let rows = names::count(self.rows.len(), "row");
        host.finding(format!("The `f1` for `{}` is {f1} on {rows}.", self.target));
    }
}

fn compare(measured: &[&[u8]], predicted: &[&[u8]], host: Host) -> Result<Vec<Overlap>> {
    host.map(measured.len(), |row| {
        let found = cracks::decode(predicted[row])?;
        let truth = cracks::decode_for(measured[row], found.dimensions().into())?;
        Ok(Overlap::of(&truth, &found))
    })
}
