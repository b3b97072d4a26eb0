//! This module stores patches in a column. A patch is a frame resampled as a small picture for a network.
//!
//! Each cell is a list of channels, each channel a list of rows from the top, and each row a list of numbers.
//! The lists have fixed sizes, so the column's type tells the shape of the patches.

use std::sync::Arc;

use pozzolan_sdk::arrow_array::cast::AsArray;
use pozzolan_sdk::arrow_array::types::Float32Type;
use pozzolan_sdk::arrow_array::{Array, ArrayRef, FixedSizeListArray, Float32Array};
use pozzolan_sdk::arrow_schema::Field;

pub struct Patches {
    /// The number of channels, rows and columns in each patch.
    pub shape: [usize; 3],
    /// The numbers of all the patches, one patch after the other.
    pub values: Vec<f32>,
}

impl Patches {
    /// The patches in a column. There are none in a column of anything else, or in one with an empty cell.
    pub fn of(column: &ArrayRef) -> Option<Self> {
        let mut shape = [0; 3];
        let mut items = column;
        for size in &mut shape {
            let lists = items.as_fixed_size_list_opt()?;
            if lists.null_count() > 0 || lists.value_length() <= 0 {
                return None;
            }
            *size = lists.value_length() as usize;
            items = lists.values();
        }
        let values = items.as_primitive_opt::<Float32Type>()?.values().to_vec();
        Some(Self { shape, values })
    }

    /// A column with a cell for each patch.
    pub fn column(self) -> ArrayRef {
        let mut items: ArrayRef = Arc::new(Float32Array::from(self.values));
        for &size in self.shape.iter().rev() {
            let field = Arc::new(Field::new_list_field(items.data_type().clone(), true));
            items = Arc::new(FixedSizeListArray::new(field, size as i32, items, None));
        }
        items
    }
}
