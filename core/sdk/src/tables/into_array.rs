//! The Rust values that can be made a column of a table.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array, StringArray};

/// Values that can be a column. A number that is not finite becomes a missing one.
pub trait IntoArray {
    /// The values as an Arrow array.
    fn into_array(self) -> ArrayRef;
}

impl IntoArray for ArrayRef {
    fn into_array(self) -> ArrayRef {
        self
    }
}

impl IntoArray for Vec<f64> {
    fn into_array(self) -> ArrayRef {
        // With nothing missing, the array takes over the vector and copies nothing.
        if self.iter().all(|value| value.is_finite()) {
            return Arc::new(Float64Array::from(self));
        }
        let cells = self.into_iter().map(|value| if value.is_finite() { Some(value) } else { None });
        Arc::new(cells.collect::<Float64Array>())
    }
}

/// Implements [`IntoArray`] for vectors of the values that each type of array is made from.
macro_rules! into_array {
    ($($array:ty: $($value:ty),+;)+) => {$($(
        impl IntoArray for Vec<$value> {
            fn into_array(self) -> ArrayRef {
                Arc::new(<$array>::from(self))
            }
        }
    )+)+};
}

into_array! {
    Int64Array: i64, Option<i64>;
    BooleanArray: bool, Option<bool>;
    StringArray: String, Option<String>, &str, Option<&str>;
}
