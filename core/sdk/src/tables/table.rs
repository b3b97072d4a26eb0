//! A table in memory: an Arrow record batch whose columns carry units and roles.
//!
//! This file builds tables and picks their rows and columns. `cells.rs` reads their values.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchOptions, UInt64Array};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{Field, FieldRef, Metadata, Schema, SchemaRef};
use serde::Serialize;

use crate::annotations::Choices;
use crate::{Annotation, Column, IntoArray, Layout, Result, names};

/// Columns of equal length. Cloning a table, or picking its columns, copies no values.
#[derive(Clone, Debug, PartialEq)]
pub struct Table(RecordBatch);

impl From<RecordBatch> for Table {
    fn from(batch: RecordBatch) -> Self {
        Self(batch)
    }
}

impl Table {
    /// A table of that many rows, with no columns yet.
    pub fn new(rows: usize) -> Self {
        Self::assemble(Vec::new(), Vec::new(), Metadata::default(), rows)
    }

    /// A table of these columns, with one array for each.
    ///
    /// # Panics
    /// If an array does not have `rows` values.
    pub fn from_columns(rows: usize, columns: impl IntoIterator<Item = (Column, ArrayRef)>) -> Self {
        Self::collect_columns(rows, &mut columns.into_iter())
    }

    #[inline(never)]
    fn collect_columns(rows: usize, columns: &mut dyn Iterator<Item = (Column, ArrayRef)>) -> Self {
        let mut fields = Vec::new();
        let mut arrays = Vec::new();
        for (column, array) in columns {
            fields.push(Arc::new(column.field(array.data_type().clone())));
            arrays.push(array);
        }
        Self::assemble(fields, arrays, Metadata::default(), rows)
    }

    fn assemble(fields: Vec<FieldRef>, arrays: Vec<ArrayRef>, metadata: Metadata, rows: usize) -> Self {
        let schema = Arc::new(Schema::new_with_metadata(fields, metadata));
        // Arrow cannot tell the number of rows of a table that has no columns.
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        Self(RecordBatch::try_new_with_options(schema, arrays, &options).expect("a value for each row"))
    }

    /// Adds a column, or replaces the one with exactly its name.
    ///
    /// # Panics
    /// If there is not one value for each row.
    pub fn with(self, column: impl Into<Column>, values: impl IntoArray) -> Self {
        self.with_array(column.into(), values.into_array())
    }

    #[inline(never)]
    fn with_array(self, column: Column, array: ArrayRef) -> Self {
        let field = Arc::new(column.field(array.data_type().clone()));
        let (schema, mut arrays, rows) = self.0.into_parts();
        let mut fields = schema.fields().to_vec();
        if let Some(position) = fields.iter().position(|existing| existing.name() == field.name()) {
            fields[position] = field;
            arrays[position] = array;
        } else {
            fields.push(field);
            arrays.push(array);
        }
        Self::assemble(fields, arrays, schema.metadata.clone(), rows)
    }

    /// Adds every column of `other`, replacing those of the same name.
    pub fn beside(mut self, other: &Table) -> Self {
        for (column, array) in other.columns() {
            self = self.with_array(column, array.clone());
        }
        self
    }

    /// Adds a table of predictions, as [`Layout::followed_by`] foretells.
    pub fn followed_by(&self, added: &Table) -> Self {
        let layout = self.layout().followed_by(&added.layout().columns);
        let choices = Choices(layout.choices());
        let arrays = self.0.columns().iter().chain(added.0.columns()).cloned();
        Self::from_columns(self.rows(), layout.columns.into_iter().zip(arrays)).with_annotation(&choices)
    }

    /// Adds an annotation, or replaces the one of its type.
    pub fn with_annotation<A: Annotation>(self, annotation: &A) -> Self {
        self.annotated(A::KEY, annotation)
    }

    /// Keeps `value` as JSON in the table's metadata. For what an operator reads, define an [`Annotation`].
    pub fn annotated(self, key: &str, value: &impl Serialize) -> Self {
        self.with_metadata(key, serde_json::json!(value))
    }

    #[inline(never)]
    fn with_metadata(self, key: &str, json: serde_json::Value) -> Self {
        let (schema, arrays, rows) = self.0.into_parts();
        let metadata = schema.metadata.clone().with(key, json.to_string());
        Self::assemble(schema.fields().to_vec(), arrays, metadata, rows)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.0.num_rows()
    }

    /// The Arrow record batch that holds the values.
    pub fn batch(&self) -> &RecordBatch {
        &self.0
    }

    /// The columns and the metadata, without the values.
    pub fn layout(&self) -> Layout {
        Layout::of(self.0.schema_ref())
    }

    /// Each column with its values.
    pub fn columns(&self) -> impl Iterator<Item = (Column, &ArrayRef)> {
        self.0.schema_ref().fields().iter().map(|field| Column::of(field)).zip(self.0.columns())
    }

    /// Where the column of that name stands.
    pub(super) fn position(&self, name: &str) -> Result<usize> {
        // Making the layout reads every unit, so the names alone are tried first.
        let known = self.0.schema_ref().fields().iter().map(|field| field.name().as_str());
        if let Some(position) = names::position(name, known) {
            return Ok(position);
        }
        let layout = self.layout();
        layout.position(name).ok_or_else(|| layout.missing_column(name))
    }

    pub(super) fn field(&self, position: usize) -> &Field {
        self.0.schema_ref().field(position)
    }

    /// The column of that name, regardless of case and spacing where that is unambiguous.
    pub fn column(&self, name: &str) -> Result<Column> {
        Ok(Column::of(self.field(self.position(name)?)))
    }

    /// The values of the column of that name, as Arrow holds them.
    pub fn array(&self, name: &str) -> Result<&ArrayRef> {
        Ok(self.0.column(self.position(name)?))
    }

    /// These columns, in this order.
    pub fn select<S: AsRef<str>>(&self, names: impl IntoIterator<Item = S>) -> Result<Self> {
        let mut positions = Vec::new();
        for name in names {
            positions.push(self.position(name.as_ref())?);
        }
        self.select_at(&positions)
    }

    #[inline(never)]
    fn select_at(&self, positions: &[usize]) -> Result<Self> {
        Ok(Self(self.0.project(positions)?))
    }

    /// These rows, in this order. A row may be taken more than once.
    pub fn take(&self, rows: &[usize]) -> Result<Self> {
        let indices = UInt64Array::from_iter_values(rows.iter().map(|&row| row as u64));
        let mut arrays = Vec::with_capacity(self.0.num_columns());
        for array in self.0.columns() {
            arrays.push(arrow_select::take::take(array, &indices, None)?);
        }
        let schema = self.0.schema_ref();
        Ok(Self::assemble(schema.fields().to_vec(), arrays, schema.metadata.clone(), rows.len()))
    }

    /// The first rows, or all if there are fewer.
    pub fn head(&self, rows: usize) -> Self {
        Self(self.0.slice(0, rows.min(self.rows())))
    }

    /// The rows of tables that all have `schema`, one table after the other.
    pub fn concat(schema: &SchemaRef, tables: &[Table]) -> Result<Self> {
        if let [only] = tables {
            return Ok(only.clone());
        }
        Ok(Self(arrow_select::concat::concat_batches(schema, tables.iter().map(Table::batch))?))
    }

    /// The table as bytes in Arrow's streaming format.
    pub fn to_stream(&self) -> Result<Vec<u8>> {
        let mut writer = StreamWriter::try_new(Vec::new(), self.0.schema_ref())?;
        writer.write(&self.0)?;
        Ok(writer.into_inner()?)
    }

    /// Reads bytes in Arrow's streaming format into one table.
    pub fn from_stream(stream: &[u8]) -> Result<Self> {
        let reader = StreamReader::try_new(stream, None)?;
        let schema = reader.schema();
        let mut parts = Vec::new();
        for batch in reader {
            parts.push(Self(batch?));
        }
        Self::concat(&schema, &parts)
    }
}
