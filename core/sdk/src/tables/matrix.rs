//! Plain numbers in rows and columns, as learners and optimizers want them.

use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array};
use serde::{Deserialize, Serialize};

use crate::{Error, Host, Result, Table, bail};

/// A matrix that is stored row after row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "StoredMatrix", try_from = "StoredMatrix")]
pub struct Matrix {
    rows: usize,
    columns: usize,
    values: Vec<f64>,
}

impl Matrix {
    /// A matrix of `values`, which are given row after row.
    ///
    /// # Panics
    /// If there are not `rows * columns` values.
    pub fn new(rows: usize, columns: usize, values: Vec<f64>) -> Self {
        assert_eq!(values.len(), rows * columns, "a value for each cell");
        Self { rows, columns, values }
    }

    /// A matrix whose cells are `value(row, column)`, computed row after row.
    pub fn from_fn(rows: usize, columns: usize, mut value: impl FnMut(usize, usize) -> f64) -> Self {
        let mut values = Vec::with_capacity(rows * columns);
        for row in 0..rows {
            values.extend((0..columns).map(|column| value(row, column)));
        }
        Self { rows, columns, values }
    }

    /// A matrix of these columns, each of which has `rows` numbers.
    pub fn from_columns(rows: usize, columns: &[Vec<f64>]) -> Self {
        Self::from_fn(rows, columns.len(), |row, column| columns[column][row])
    }

    /// Every column of a table, with NaN for the missing numbers.
    pub fn from_table(table: &Table) -> Result<Self> {
        let fields = table.batch().schema_ref().fields();
        let columns = fields.iter().map(|field| table.numbers(field.name())).collect::<Result<Vec<_>>>()?;
        Ok(Self::from_columns(table.rows(), &columns))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// All the numbers, row after row.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The numbers of one row.
    #[inline]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.columns..][..self.columns]
    }

    /// The numbers of one row, to be changed.
    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.values[row * self.columns..][..self.columns]
    }

    /// Each row in turn.
    pub fn iter_rows(&self) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
        (0..self.rows).map(|row| self.row(row))
    }

    /// A copy of the numbers of one column.
    pub fn column(&self, column: usize) -> Vec<f64> {
        self.iter_rows().map(|row| row[column]).collect()
    }

    /// A number for each row, computed for `chunk` rows at a time on the threads that are free.
    pub fn in_chunks(
        &self,
        chunk: usize,
        host: Host,
        compute: impl Fn(&Self) -> Result<Vec<f64>> + Sync,
    ) -> Result<Vec<f64>> {
        self.compute_in_chunks(chunk, host, &compute)
    }

    #[inline(never)]
    fn compute_in_chunks(
        &self,
        chunk: usize,
        host: Host,
        compute: &(dyn Fn(&Self) -> Result<Vec<f64>> + Sync),
    ) -> Result<Vec<f64>> {
        let results = host.map(self.rows.div_ceil(chunk), |index| {
            let rows: Vec<usize> = (index * chunk..self.rows.min((index + 1) * chunk)).collect();
            compute(&self.take(&rows))
        })?;
        Ok(results.concat())
    }

    /// These rows, in this order.
    pub fn take(&self, rows: &[usize]) -> Self {
        Self::new(rows.len(), self.columns, rows.iter().flat_map(|&row| self.row(row)).copied().collect())
    }
}

/// A matrix as it is saved and sent. The values are a table of one column, which keeps every bit and is
/// quicker than JSON.
#[derive(Serialize, Deserialize)]
struct StoredMatrix {
    rows: usize,
    columns: usize,
    values: Table,
}

impl From<Matrix> for StoredMatrix {
    fn from(Matrix { rows, columns, values }: Matrix) -> Self {
        // The array is made here, because `IntoArray` would turn an infinite number into a missing one.
        let array: ArrayRef = Arc::new(Float64Array::from(values));
        Self { rows, columns, values: Table::new(array.len()).with("value", array) }
    }
}

impl TryFrom<StoredMatrix> for Matrix {
    type Error = Error;

    fn try_from(StoredMatrix { rows, columns, values }: StoredMatrix) -> Result<Self> {
        if rows.checked_mul(columns) != Some(values.rows()) {
            bail!("a matrix of {rows} by {columns} has {} values", values.rows());
        }
        Ok(Self { rows, columns, values: values.numbers("value")? })
    }
}
