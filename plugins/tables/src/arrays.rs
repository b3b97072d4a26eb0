//! Moves values between columns: gathering rows, and bringing columns to one unit and one way of storage.

use std::sync::Arc;

use pozzolan_sdk::IntoArray;
use pozzolan_sdk::arrow_array::cast::AsArray;
use pozzolan_sdk::arrow_array::{
    Array, ArrayRef, RecordBatch, RecordBatchOptions, TimestampMicrosecondArray, UInt64Array, new_null_array,
    types,
};
use pozzolan_sdk::arrow_schema::{DataType, Metadata, Schema, SchemaRef, TimeUnit};
use pozzolan_sdk::arrow_select::{concat, take};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::units::Conversion;

/// The most cells that an operator makes where its result can outgrow its inputs.
pub const MOST_CELLS: usize = 100_000_000;

/// The schema of a layout whose columns are stored in these ways.
pub fn schema(layout: &Layout, storage: impl IntoIterator<Item = DataType>) -> SchemaRef {
    let fields: Vec<_> = layout.columns.iter().zip(storage).map(|(column, way)| column.field(way)).collect();
    let metadata = layout.metadata.iter().fold(Metadata::default(), |all, (k, v)| all.with(k, v));
    Arc::new(Schema::new_with_metadata(fields, metadata))
}

/// A table with the layout's columns and annotations, and one array for each column.
pub fn assemble(layout: &Layout, rows: usize, arrays: Vec<ArrayRef>) -> Result<Table> {
    let schema = schema(layout, arrays.iter().map(|array| array.data_type().clone()));
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(schema, arrays, &options)?.into())
}

/// The values at these positions, and an empty cell for each `None`.
pub fn gather(array: &ArrayRef, rows: impl Iterator<Item = Option<usize>>) -> Result<ArrayRef> {
    if array.is_empty() {
        return Ok(new_null_array(array.data_type(), rows.count()));
    }
    let indices: UInt64Array = rows.map(|row| row.map(|row| row as u64)).collect();
    Ok(take::take(array, &indices, None)?)
}

/// Arrays of one type, one after the other.
pub fn chain(arrays: &[ArrayRef]) -> Result<ArrayRef> {
    Ok(concat::concat(&arrays.iter().map(AsRef::as_ref).collect::<Vec<_>>())?)
}

/// For each cell, whether it holds a value. NaN and infinity do not count.
pub fn filled(array: &ArrayRef) -> Vec<bool> {
    if let Some(numbers) = array.as_primitive_opt::<types::Float64Type>() {
        return numbers.iter().map(|number| number.is_some_and(f64::is_finite)).collect();
    }
    array.logical_nulls().map_or_else(|| vec![true; array.len()], |nulls| nulls.iter().collect())
}

/// Rows as users count them, from 1.
pub fn row_numbers(rows: impl Iterator<Item = usize>) -> Vec<i64> {
    rows.map(|row| row as i64 + 1).collect()
}

/// A way of storage that holds the values of all these, for a column of that kind.
pub fn storage<'a>(
    kind: ColumnKind,
    ways: impl IntoIterator<Item = &'a DataType>,
    converts: bool,
) -> DataType {
    let mut ways = ways.into_iter().filter(|way| **way != DataType::Null);
    let first = ways.next().unwrap_or(&DataType::Null);
    match kind {
        ColumnKind::Text => DataType::Utf8,
        _ if !converts && ways.all(|way| way == first) => first.clone(),
        ColumnKind::Number => DataType::Float64,
        ColumnKind::Date => DataType::Timestamp(TimeUnit::Microsecond, None),
        _ => first.clone(),
    }
}

/// A column's values, converted, and stored in a way that [`storage`] chose.
pub fn store(table: &Table, name: &str, conversion: Option<Conversion>, way: &DataType) -> Result<ArrayRef> {
    let array = table.array(name)?;
    let unlike = || Error::new(format!("column `{name}` is stored as {}, not as {way}", array.data_type()));
    Ok(match (array.data_type(), way, conversion) {
        (DataType::Null, ..) => new_null_array(way, array.len()),
        (_, DataType::Float64, Some(conversion)) => conversion.apply_all(table.numbers(name)?).into_array(),
        (own, ..) if own == way => array.clone(),
        (_, DataType::Float64, _) => table.numbers(name)?.into_array(),
        (_, DataType::Utf8, _) => table.texts(name)?.into_array(),
        (_, DataType::Timestamp(TimeUnit::Microsecond, None), _) => {
            Arc::new(microseconds(array).ok_or_else(unlike)?)
        }
        _ => return Err(unlike()),
    })
}

fn microseconds(dates: &ArrayRef) -> Option<TimestampMicrosecondArray> {
    use types::*;
    let milli = |x: i64| x.checked_mul(1000);
    Some(match dates.data_type() {
        DataType::Date32 => {
            dates.as_primitive::<Date32Type>().unary_opt(|days| i64::from(days).checked_mul(86_400_000_000))
        }
        DataType::Date64 => dates.as_primitive::<Date64Type>().unary_opt(milli),
        DataType::Timestamp(unit, _) => match unit {
            TimeUnit::Second => dates.as_primitive::<TimestampSecondType>().unary_opt(|x| milli(milli(x)?)),
            TimeUnit::Millisecond => dates.as_primitive::<TimestampMillisecondType>().unary_opt(milli),
            TimeUnit::Microsecond => dates.as_primitive::<TimestampMicrosecondType>().unary(|x| x),
            TimeUnit::Nanosecond => dates.as_primitive::<TimestampNanosecondType>().unary(|x| x / 1000),
        },
        _ => return None,
    })
}

/// How numbers in one column's unit become numbers in another's. Where either has none, they stay as they are.
pub fn conversion(from: &Column, to: &Column) -> Result<Option<Conversion>> {
    from.may_take_unit_of(to)?;
    to.may_take_unit_of(from)?;
    Column::number(&from.name, from.unit.clone()).conversion_to(&Column::number(&to.name, to.unit.clone()))
}

/// Like [`conversion`], and tells the user what is converted or assumed. `whose` follows the column's name.
pub fn announce(from: &Column, to: &Column, whose: &str, host: Host) -> Result<Option<Conversion>> {
    let conversion = conversion(from, to)?;
    let name = &from.name;
    match (&from.unit, &to.unit) {
        _ if from.kind != ColumnKind::Number => {}
        (Some(found), Some(wanted)) if conversion.is_some() => {
            host.note(format!(
                "`{name}`{whose} was converted from {} to {}",
                found.called(),
                wanted.called()
            ));
        }
        (None, Some(unit)) | (Some(unit), None) if *unit == Unit::ONE => {}
        (None, Some(wanted)) => host.note(format!("`{name}`{whose} has no unit, and is taken as {wanted}")),
        (Some(found), None) => host.note(format!(
            "`{name}`{whose} is in {found}, and is used as it stands: the column that it meets has no unit"
        )),
        _ => {}
    }
    Ok(conversion)
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::arrow_array::{Date32Array, TimestampSecondArray};

    use super::*;

    #[test]
    fn days_and_times_share_a_column() {
        let (days, times): (ArrayRef, ArrayRef) =
            (Arc::new(Date32Array::from(vec![1])), Arc::new(TimestampSecondArray::from(vec![90])));
        let way = storage(ColumnKind::Date, [days.data_type(), times.data_type()], false);
        let table = Table::new(1).with("a", days).with("b", times);
        let both = chain(&["a", "b"].map(|name| store(&table, name, None, &way).unwrap())).unwrap();
        let texts = Table::new(2).with("c", both).texts("c").unwrap();
        assert_eq!(texts, [Some("1970-01-02T00:00:00".into()), Some("1970-01-01T00:01:30".into())]);
    }
}
