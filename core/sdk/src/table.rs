//! A table in memory: an Arrow record batch whose columns carry units.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchOptions, UInt64Array};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{DataType, FieldRef, Metadata, Schema, SchemaRef};
use serde::Serialize;

use crate::{Annotation, Column, ColumnKind, Host, IntoArray, Layout, Result, Unit, names};

/// Cloning a table, or picking its columns, copies no values.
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
        let field =
            |(column, array): (Column, ArrayRef)| (Arc::new(column.field(array.data_type().clone())), array);
        let (fields, arrays) = columns.into_iter().map(field).unzip();
        Self::assemble(fields, arrays, Metadata::default(), rows)
    }

    fn assemble(fields: Vec<FieldRef>, arrays: Vec<ArrayRef>, metadata: Metadata, rows: usize) -> Self {
        let schema = Arc::new(Schema::new_with_metadata(fields, metadata));
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        Self(RecordBatch::try_new_with_options(schema, arrays, &options).expect("a value for each row"))
    }

    /// Adds a column, or replaces the one with exactly its name.
    ///
    /// # Panics
    /// If there is not one value for each row.
    pub fn with(self, column: impl Into<Column>, values: impl IntoArray) -> Self {
        let array = values.into_array();
        let field = Arc::new(column.into().field(array.data_type().clone()));
        let (schema, mut arrays, rows) = self.0.into_parts();
        let mut fields = schema.fields().to_vec();
        match fields.iter().position(|other| other.name() == field.name()) {
            Some(i) => (fields[i], arrays[i]) = (field, array),
            None => {
                fields.push(field);
                arrays.push(array);
            }
        }
        Self::assemble(fields, arrays, schema.metadata.clone(), rows)
    }

    /// Adds every column of `other`, replacing those of the same name.
    pub fn beside(self, other: &Table) -> Self {
        other.columns().fold(self, |table, (column, array)| table.with(column, array.clone()))
    }

    /// See [`Layout::followed_by`].
    pub fn followed_by(&self, added: &Table) -> Self {
        let (layout, arrays) = (
            self.layout().followed_by(&added.layout().columns),
            self.0.columns().iter().chain(added.0.columns()),
        );
        Self::from_columns(self.rows(), layout.columns.iter().cloned().zip(arrays.cloned()))
            .annotated(Layout::CHOICES, &layout.choices())
    }

    pub fn with_annotation<A: Annotation>(self, annotation: &A) -> Self {
        self.annotated(A::KEY, annotation)
    }

    /// Keeps `value` as JSON in the table's metadata. For what an operator reads, define an [`Annotation`].
    pub fn annotated(self, key: &str, value: &impl Serialize) -> Self {
        let (schema, arrays, rows) = self.0.into_parts();
        let metadata = schema.metadata.clone().with(key, serde_json::json!(value).to_string());
        Self::assemble(schema.fields().to_vec(), arrays, metadata, rows)
    }

    pub fn rows(&self) -> usize {
        self.0.num_rows()
    }

    pub fn batch(&self) -> &RecordBatch {
        &self.0
    }

    pub fn layout(&self) -> Layout {
        Layout::of(self.0.schema_ref())
    }

    pub fn columns(&self) -> impl Iterator<Item = (Column, &ArrayRef)> {
        self.0.schema_ref().fields().iter().map(|field| Column::of(field)).zip(self.0.columns())
    }

    fn position(&self, name: &str) -> Result<usize> {
        let known = self.0.schema_ref().fields().iter().map(|field| field.name().as_str());
        let position = names::position(name, known).or_else(|| self.layout().position(name));
        position.ok_or_else(|| self.layout().column(name).expect_err("no such column"))
    }

    /// The column of that name, regardless of case and spacing where that is unambiguous.
    pub fn column(&self, name: &str) -> Result<Column> {
        Ok(Column::of(self.0.schema_ref().field(self.position(name)?)))
    }

    pub fn array(&self, name: &str) -> Result<&ArrayRef> {
        Ok(self.0.column(self.position(name)?))
    }

    /// A column's numbers, with NaN for the missing ones. True is 1 and false is 0.
    pub fn numbers(&self, name: &str) -> Result<Vec<f64>> {
        let i = self.position(name)?;
        let field = self.0.schema_ref().field(i);
        if !ColumnKind::of(field).is_numeric() {
            self.layout().number(name)?;
        }
        // Arrow's `cast` would do this in a line, and add megabytes to every plugin.
        let array = self.0.column(i);
        fn filled<T>(values: impl IntoIterator<Item = Option<T>>, number: impl Fn(T) -> f64) -> Vec<f64> {
            values.into_iter().map(|value| value.map_or(f64::NAN, &number)).collect()
        }
        Ok(match array.data_type() {
            DataType::Float64 if array.null_count() == 0 => {
                array.as_primitive::<Float64Type>().values().to_vec()
            }
            DataType::Float64 => filled(array.as_primitive::<Float64Type>(), |x| x),
            DataType::Int64 => filled(array.as_primitive::<Int64Type>(), |x| x as f64),
            DataType::Boolean => filled(array.as_boolean(), f64::from),
            _ => filled(self.texts_at(i)?, |text| text.parse().unwrap_or(f64::NAN)),
        })
    }

    /// Any column as text. Numbers keep every digit, and whole ones have no decimal point.
    pub fn texts(&self, name: &str) -> Result<Vec<Option<String>>> {
        self.texts_at(self.position(name)?)
    }

    /// One row's [`texts`](Self::texts) in these columns.
    pub fn cells(&self, row: usize, names: &[impl AsRef<str>]) -> Result<Vec<Option<String>>> {
        let own = self.select(names)?.take(&[row])?;
        (0..names.len()).map(|i| Ok(own.texts_at(i)?.remove(0))).collect()
    }

    /// Like [`texts`](Self::texts), for the column in that position.
    pub fn texts_at(&self, position: usize) -> Result<Vec<Option<String>>> {
        let array = self.0.column(position);
        if let Some(numbers) = array.as_primitive_opt::<Float64Type>() {
            let plain = |x: f64| x == 0.0 || (1e-7..1e21).contains(&x.abs());
            let text = |x: f64| if plain(x) { x.to_string() } else { format!("{x:e}") };
            return Ok(numbers.iter().map(|number| number.map(text)).collect());
        }
        let image = ColumnKind::of(self.0.schema_ref().field(position)) == ColumnKind::Image;
        let formatter = ArrayFormatter::try_new(array, &FormatOptions::default())?;
        let nulls = array.logical_nulls();
        let cell = |row| match nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            true => Ok(None),
            false if image => Ok(Some("(image)".to_string())),
            false => Ok(Some(formatter.value(row).try_to_string()?)),
        };
        (0..self.rows()).map(cell).collect()
    }

    /// These columns, in this order.
    pub fn select<S: AsRef<str>>(&self, names: impl IntoIterator<Item = S>) -> Result<Self> {
        let positions: Vec<usize> =
            names.into_iter().map(|name| self.position(name.as_ref())).collect::<Result<_>>()?;
        Ok(Self(self.0.project(&positions)?))
    }

    /// These rows, in this order. A row may be taken more than once.
    pub fn take(&self, rows: &[usize]) -> Result<Self> {
        let indices = UInt64Array::from_iter_values(rows.iter().map(|&row| row as u64));
        let take = |array| arrow_select::take::take(array, &indices, None);
        let arrays = self.0.columns().iter().map(|array| take(array)).collect::<Result<_, _>>()?;
        let schema = self.0.schema_ref();
        Ok(Self::assemble(schema.fields().to_vec(), arrays, schema.metadata.clone(), rows.len()))
    }

    /// The first rows, or all if there are fewer.
    pub fn head(&self, rows: usize) -> Self {
        Self(self.0.slice(0, rows.min(self.rows())))
    }

    /// The rows of tables that all have `schema`, one table after the other.
    pub fn concat(schema: &SchemaRef, tables: &[Table]) -> Result<Self> {
        match tables {
            [only] => Ok(only.clone()),
            _ => Ok(Self(arrow_select::concat::concat_batches(schema, tables.iter().map(Table::batch))?)),
        }
    }

    /// In Arrow's streaming format.
    pub fn to_stream(&self) -> Result<Vec<u8>> {
        let mut writer = StreamWriter::try_new(Vec::new(), self.0.schema_ref())?;
        writer.write(&self.0)?;
        Ok(writer.into_inner()?)
    }

    pub fn from_stream(stream: &[u8]) -> Result<Self> {
        let reader = StreamReader::try_new(stream, None)?;
        let schema = reader.schema();
        Self::concat(&schema, &reader.map(|batch| Ok(batch?.into())).collect::<Result<Vec<_>>>()?)
    }

    /// The `wanted` columns under their names, in their order and units, with numbers as `f64`.
    /// The user is told of each conversion, and of each unit that had to be assumed.
    pub fn conform(&self, wanted: &[Column], host: Host) -> Result<Self> {
        let conform = |wanted: &Column| {
            let i = self.position(&wanted.name)?;
            let (found, array) = (Column::of(self.0.schema_ref().field(i)), self.0.column(i));
            // Labels such as `1` and `2a` look like numbers in a table that holds only the first kind.
            if wanted.kind == ColumnKind::Text && array.data_type() != &DataType::Utf8 {
                return Ok((wanted.clone(), self.texts_at(i)?.into_array()));
            }
            let conversion = found.conversion_to(wanted)?;
            match (&found.unit, &wanted.unit) {
                (Some(from), Some(to)) if conversion.is_some() => {
                    host.note(format!(
                        "`{}` was converted from {} to {}",
                        found.name,
                        from.called(),
                        to.called()
                    ));
                }
                (None, Some(unit)) | (Some(unit), None) if *unit == Unit::ONE => {}
                (None, Some(to)) => host.note(format!("`{}` has no unit, and is taken as {to}", found.name)),
                (Some(from), None) => {
                    host.note(format!(
                        "`{}` is in {from}, and is used as it stands: no unit is known for it",
                        found.name
                    ));
                }
                _ => {}
            }
            let array = match conversion {
                Some(conversion) => conversion.apply_all(self.numbers(&found.name)?).into_array(),
                None if wanted.kind.is_numeric() && array.data_type() != &DataType::Float64 => {
                    self.numbers(&found.name)?.into_array()
                }
                None => array.clone(),
            };
            Ok((wanted.clone(), array))
        };
        Ok(Self::from_columns(self.rows(), wanted.iter().map(conform).collect::<Result<Vec<_>>>()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conforming_matches_names_loosely_and_converts_units() {
        let table = Table::new(2)
            .with("mix", vec![1.0, 2.0])
            .with(Column::number("Fly Ash", Unit::parse("t/m3")), vec![0.1, f64::NAN]);
        let wanted = [Column::number("fly_ash", Unit::parse("kg/m3")), Column::text("mix")];
        let conformed = table.conform(&wanted, Host::NONE).unwrap();
        assert_eq!(conformed.layout().columns, wanted);
        assert_eq!(conformed.texts("fly_ash").unwrap(), [Some("100".into()), None]);
        assert_eq!(conformed.texts("mix").unwrap(), [Some("1".into()), Some("2".into())]);

        let error = table.conform(&[Column::number("fly_ash", Unit::parse("MPa"))], Host::NONE).unwrap_err();
        assert_eq!(error.to_string(), "column `Fly Ash`: t/m3 cannot be converted to MPa");
    }
}
