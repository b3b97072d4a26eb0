//! Works on the Arrow arrays behind a table's columns: it gathers rows, joins arrays, and brings them to one
//! type.
//!
//! Arrow's `cast` would do the last of these, but it adds megabytes to a plugin, and few casts are needed
//! here.

use std::sync::Arc;

use pozzolan_sdk::IntoArray;
use pozzolan_sdk::arrow_array::cast::AsArray;
use pozzolan_sdk::arrow_array::types::{
    Date32Type, Date64Type, Float64Type, TimestampMicrosecondType, TimestampMillisecondType,
    TimestampNanosecondType, TimestampSecondType,
};
use pozzolan_sdk::arrow_array::{
    Array, ArrayRef, RecordBatch, RecordBatchOptions, TimestampMicrosecondArray, UInt64Array, new_null_array,
};
use pozzolan_sdk::arrow_schema::{DataType, Metadata, Schema, SchemaRef, TimeUnit};
use pozzolan_sdk::arrow_select;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::units::Conversion;

/// The most cells that an operator makes where its result can outgrow its inputs. The operators' manuals
/// state it.
pub const MOST_CELLS: usize = 100_000_000;
const MICROSECONDS_PER_DAY: i64 = 86_400_000_000;

/// The schema of a layout whose columns have these Arrow types.
pub fn schema(layout: &Layout, types: impl IntoIterator<Item = DataType>) -> SchemaRef {
    let fields: Vec<_> =
        layout.columns.iter().zip(types).map(|(column, data_type)| column.field(data_type)).collect();
    let mut metadata = Metadata::default();
    for (key, value) in &layout.metadata {
        metadata.insert(key, value);
    }
    Arc::new(Schema::new_with_metadata(fields, metadata))
}

/// A table with the layout's columns and annotations, and one array for each column.
pub fn assemble(layout: &Layout, rows: usize, arrays: Vec<ArrayRef>) -> Result<Table> {
    let schema = schema(layout, arrays.iter().map(|array| array.data_type().clone()));
    with_schema(schema, rows, arrays)
}

/// A table of these arrays. The number of rows is given, since there may be no columns.
pub fn with_schema(schema: SchemaRef, rows: usize, arrays: Vec<ArrayRef>) -> Result<Table> {
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(schema, arrays, &options)?.into())
}

/// The values at these positions, and an empty cell for each `None`.
pub fn gather(array: &ArrayRef, positions: impl Iterator<Item = Option<usize>>) -> Result<ArrayRef> {
    if array.is_empty() {
        return Ok(new_null_array(array.data_type(), positions.count()));
    }
    let indices: UInt64Array = positions.map(|position| position.map(|position| position as u64)).collect();
    Ok(arrow_select::take::take(array, &indices, None)?)
}

/// Joins arrays of one type, one after the other.
pub fn concat(arrays: &[ArrayRef]) -> Result<ArrayRef> {
    let borrowed: Vec<&dyn Array> = arrays.iter().map(AsRef::as_ref).collect();
    Ok(arrow_select::concat::concat(&borrowed)?)
}

/// The values as [`Table::texts`] spells them.
pub fn texts(array: ArrayRef) -> Result<Vec<Option<String>>> {
    Table::new(array.len()).with("values", array).texts_at(0)
}

/// The values as [`Table::numbers`] reads them.
pub fn numbers(array: ArrayRef) -> Result<Vec<f64>> {
    Table::new(array.len()).with("values", array).numbers("values")
}

/// For each cell, whether it holds a value. NaN and infinity do not count.
pub fn filled(array: &ArrayRef) -> Vec<bool> {
    if let Some(numbers) = array.as_primitive_opt::<Float64Type>() {
        return numbers.iter().map(|number| number.is_some_and(f64::is_finite)).collect();
    }
    match array.logical_nulls() {
        Some(validity) => validity.iter().collect(),
        None => vec![true; array.len()],
    }
}

/// A column of rows as users count them, from 1.
pub fn row_numbers(rows: impl Iterator<Item = usize>) -> Vec<i64> {
    rows.map(|row| row as i64 + 1).collect()
}

/// A column with one value for each of some items.
pub fn column_of<'a, Item, Value>(items: &'a [Item], value: impl Fn(&'a Item) -> Value) -> Vec<Value> {
    items.iter().map(value).collect()
}

/// A type for a column of this kind that can hold the values of all these types. Numbers whose unit is
/// converted become floats, even if all of them are integers.
pub fn common_type<'a>(
    kind: ColumnKind,
    types: impl IntoIterator<Item = &'a DataType>,
    is_converted: bool,
) -> DataType {
    let mut types = types.into_iter().filter(|data_type| **data_type != DataType::Null);
    let first = types.next().unwrap_or(&DataType::Null);
    match kind {
        ColumnKind::Text => DataType::Utf8,
        _ if !is_converted && types.all(|other| other == first) => first.clone(),
        ColumnKind::Number => DataType::Float64,
        ColumnKind::Date => DataType::Timestamp(TimeUnit::Microsecond, None),
        _ => first.clone(),
    }
}

/// A column's values, converted to another unit if need be, in a type that [`common_type`] chose.
pub fn cast(
    table: &Table,
    name: &str,
    conversion: Option<Conversion>,
    wanted: &DataType,
) -> Result<ArrayRef> {
    let array = table.array(name)?;
    let stored = array.data_type();
    let impossible = || Error::new(format!("column `{name}` is stored as {stored}, not as {wanted}"));
    Ok(match (wanted, conversion) {
        _ if *stored == DataType::Null => new_null_array(wanted, array.len()),
        (DataType::Float64, Some(conversion)) => conversion.apply_all(table.numbers(name)?).into_array(),
        _ if stored == wanted => array.clone(),
        (DataType::Float64, None) => table.numbers(name)?.into_array(),
        (DataType::Utf8, _) => table.texts(name)?.into_array(),
        (DataType::Timestamp(TimeUnit::Microsecond, None), _) => {
            Arc::new(to_microseconds(array).ok_or_else(impossible)?)
        }
        _ => return Err(impossible()),
    })
}

/// Turns dates of any type into timestamps. One that lies too far off for those is left empty.
fn to_microseconds(dates: &ArrayRef) -> Option<TimestampMicrosecondArray> {
    let from_days = |days: i32| i64::from(days).checked_mul(MICROSECONDS_PER_DAY);
    let from_seconds = |seconds: i64| seconds.checked_mul(1_000_000);
    let from_milliseconds = |milliseconds: i64| milliseconds.checked_mul(1000);
    Some(match dates.data_type() {
        DataType::Date32 => dates.as_primitive::<Date32Type>().unary_opt(from_days),
        DataType::Date64 => dates.as_primitive::<Date64Type>().unary_opt(from_milliseconds),
        DataType::Timestamp(TimeUnit::Second, _) => {
            dates.as_primitive::<TimestampSecondType>().unary_opt(from_seconds)
        }
        DataType::Timestamp(TimeUnit::Millisecond, _) => {
            dates.as_primitive::<TimestampMillisecondType>().unary_opt(from_milliseconds)
        }
        // This copy drops the time zone.
        DataType::Timestamp(TimeUnit::Microsecond, _) => {
            dates.as_primitive::<TimestampMicrosecondType>().unary(|microseconds| microseconds)
        }
        DataType::Timestamp(TimeUnit::Nanosecond, _) => {
            dates.as_primitive::<TimestampNanosecondType>().unary(|nanoseconds| nanoseconds / 1000)
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::arrow_array::{Date32Array, TimestampSecondArray};

    use super::*;

    #[test]
    fn days_and_times_share_a_column() {
        let days: ArrayRef = Arc::new(Date32Array::from(vec![1]));
        let times: ArrayRef = Arc::new(TimestampSecondArray::from(vec![90]));
        let common = common_type(ColumnKind::Date, [days.data_type(), times.data_type()], false);
        let table = Table::new(1).with("day", days).with("time", times);
        let both = concat(&["day", "time"].map(|name| cast(&table, name, None, &common).unwrap())).unwrap();
        let expected = [Some("1970-01-02T00:00:00".into()), Some("1970-01-01T00:01:30".into())];
        assert_eq!(texts(both).unwrap(), expected);
    }
}
