//! Reads the columns of a table as plain numbers or as text, whatever Arrow type they have.
//!
//! The usual types are read directly. Only the rare ones go through Arrow's formatter, whose crate is built
//! without optimisation. Arrow's `cast` is not used at all, since it would add megabytes to every plugin.

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::DataType;

use crate::{ColumnKind, Result, Table};

/// A number of a size outside this range is written with an exponent, in place of a long run of zeros.
const SIZES_WITHOUT_EXPONENT: std::ops::Range<f64> = 1e-7..1e21;

impl Table {
    /// A column's numbers, with NaN for the missing ones. True is 1 and false is 0.
    pub fn numbers(&self, name: &str) -> Result<Vec<f64>> {
        let position = self.position(name)?;
        if !ColumnKind::of(self.field(position)).is_numeric() {
            // This fails, and says what the column holds.
            self.layout().number(name)?;
        }
        let array = self.batch().column(position);
        Ok(match array.data_type() {
            DataType::Float64 if array.null_count() == 0 => {
                array.as_primitive::<Float64Type>().values().to_vec()
            }
            DataType::Float64 => as_numbers(array.as_primitive::<Float64Type>(), |number| number),
            DataType::Int64 => as_numbers(array.as_primitive::<Int64Type>(), |whole| whole as f64),
            DataType::Boolean => as_numbers(array.as_boolean(), f64::from),
            DataType::Null => vec![f64::NAN; array.len()],
            _ => as_numbers(self.texts_at(position)?, |text| text.parse().unwrap_or(f64::NAN)),
        })
    }

    /// Any column as text. Numbers keep every digit, and whole ones have no decimal point.
    pub fn texts(&self, name: &str) -> Result<Vec<Option<String>>> {
        self.texts_at(self.position(name)?)
    }

    /// Like [`texts`](Self::texts), for the column in that position.
    pub fn texts_at(&self, position: usize) -> Result<Vec<Option<String>>> {
        let array = self.batch().column(position);
        if ColumnKind::of(self.field(position)) == ColumnKind::Image {
            return texts_by_row(array, &|_| Ok("(image)".to_string()));
        }
        Ok(match array.data_type() {
            DataType::Float64 => as_texts(array.as_primitive::<Float64Type>(), number_as_text),
            DataType::Int64 => as_texts(array.as_primitive::<Int64Type>(), |whole| whole.to_string()),
            DataType::Boolean => as_texts(array.as_boolean(), |flag| flag.to_string()),
            DataType::Utf8 => as_texts(array.as_string::<i32>(), String::from),
            DataType::Null => vec![None; array.len()],
            _ => formatted_by_arrow(array)?,
        })
    }

    /// One row's [`texts`](Self::texts) in these columns.
    pub fn cells(&self, row: usize, names: &[impl AsRef<str>]) -> Result<Vec<Option<String>>> {
        self.select(names)?.all_cells(row)
    }

    #[inline(never)]
    fn all_cells(&self, row: usize) -> Result<Vec<Option<String>>> {
        let only_row = self.take(&[row])?;
        let mut cells = Vec::new();
        for position in 0..only_row.batch().num_columns() {
            cells.push(only_row.texts_at(position)?.remove(0));
        }
        Ok(cells)
    }
}

fn as_numbers<T>(cells: impl IntoIterator<Item = Option<T>>, number: impl Fn(T) -> f64) -> Vec<f64> {
    cells.into_iter().map(|cell| cell.map_or(f64::NAN, &number)).collect()
}

fn as_texts<T>(
    cells: impl IntoIterator<Item = Option<T>>,
    text: impl Fn(T) -> String,
) -> Vec<Option<String>> {
    cells.into_iter().map(|cell| cell.map(&text)).collect()
}

fn number_as_text(number: f64) -> String {
    if number == 0.0 || SIZES_WITHOUT_EXPONENT.contains(&number.abs()) {
        number.to_string()
    } else {
        format!("{number:e}")
    }
}

fn formatted_by_arrow(array: &ArrayRef) -> Result<Vec<Option<String>>> {
    let formatter = ArrayFormatter::try_new(array, &FormatOptions::default())?;
    texts_by_row(array, &|row| Ok(formatter.value(row).try_to_string()?))
}

/// The text that `text_of_row` gives for each row that has a value.
fn texts_by_row(
    array: &ArrayRef,
    text_of_row: &dyn Fn(usize) -> Result<String>,
) -> Result<Vec<Option<String>>> {
    let nulls = array.logical_nulls();
    let mut texts = Vec::with_capacity(array.len());
    for row in 0..array.len() {
        let is_missing = nulls.as_ref().is_some_and(|nulls| nulls.is_null(row));
        texts.push(if is_missing { None } else { Some(text_of_row(row)?) });
    }
    Ok(texts)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::{Float32Array, NullArray};

    use super::*;
    use crate::IntoArray;

    #[test]
    fn the_usual_types_get_the_text_that_arrow_would_give_them() {
        let arrays = [
            vec![Some(0), Some(i64::MIN), None, Some(i64::MAX)].into_array(),
            vec![Some(true), None, Some(false), Some(true)].into_array(),
            vec![Some(""), Some(" a\n\"µ\""), None, Some("007")].into_array(),
            Arc::new(NullArray::new(4)),
        ];
        for array in arrays {
            for slice in [array.clone(), array.slice(1, 2)] {
                let table = Table::new(slice.len()).with("cell", slice.clone());
                assert_eq!(table.texts("cell").unwrap(), formatted_by_arrow(&slice).unwrap());
            }
        }
    }

    #[test]
    fn a_number_keeps_every_digit() {
        let table = Table::new(4).with("cell", vec![28.0, 0.1 + 0.2, 1.5e-9, 1e21]);
        let texts: Vec<String> = table.texts("cell").unwrap().into_iter().flatten().collect();
        assert_eq!(texts, ["28", "0.30000000000000004", "1.5e-9", "1e21"]);
    }

    #[test]
    fn a_single_precision_number_is_read_as_it_is_written() {
        let array: ArrayRef = Arc::new(Float32Array::from(vec![0.1]));
        assert_eq!(Table::new(1).with("cell", array).numbers("cell").unwrap(), [0.1]);
    }
}
