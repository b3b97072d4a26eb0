//! A column of patches: in each cell a list of channels, each a list of rows from the top, each a list of numbers.

use std::sync::Arc;

use pozzolan_sdk::arrow_array::cast::AsArray;
use pozzolan_sdk::arrow_array::types::Float32Type;
use pozzolan_sdk::arrow_array::{Array, ArrayRef, FixedSizeListArray, Float32Array};
use pozzolan_sdk::arrow_schema::Field;

pub struct Patches {
    /// The channels, rows and columns of each.
    pub shape: [usize; 3],
    pub values: Vec<f32>,
}

impl Patches {
    /// `None` for any other column, and for one with an empty cell.
    pub fn of(column: &ArrayRef) -> Option<Self> {
        let (mut array, mut shape) = (column, [0; 3]);
        for side in &mut shape {
            let list = array
                .as_fixed_size_list_opt()
                .filter(|list| list.null_count() == 0 && list.value_length() > 0)?;
            (array, *side) = (list.values(), list.value_length() as usize);
        }
        Some(Self { shape, values: array.as_primitive_opt::<Float32Type>()?.values().to_vec() })
    }

    pub fn column(self) -> ArrayRef {
        self.shape.iter().rev().fold(Arc::new(Float32Array::from(self.values)), |items: ArrayRef, &side| {
            let field = Arc::new(Field::new_list_field(items.data_type().clone(), true));
            Arc::new(FixedSizeListArray::new(field, side as i32, items, None))
        })
    }
}
