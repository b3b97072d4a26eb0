//! This module reads and writes the columns of a table of images, in which each cell holds one image file.

use std::sync::Arc;

use pozzolan_sdk::arrow_array::cast::AsArray;
use pozzolan_sdk::arrow_array::{ArrayRef, LargeBinaryArray};
use pozzolan_sdk::prelude::*;

/// The columns that [`with_sizes`] adds.
const SIZE_COLUMNS: [&str; 2] = ["width", "height"];

/// The table's first column of images, which holds the photos if it also has masks.
pub fn column_of(layout: &Layout) -> Result<&Column> {
    match layout.columns.iter().find(|column| column.kind == ColumnKind::Image) {
        Some(column) => Ok(column),
        None => Err(Error::new(format!("{} has no images", layout.called())).help("connect `image.read`")),
    }
}

/// The columns that say which image a row is: all but the images and their sizes.
pub fn labels(layout: &Layout) -> Vec<Column> {
    let is_label =
        |column: &&Column| column.kind != ColumnKind::Image && !SIZE_COLUMNS.contains(&column.name.as_str());
    layout.columns.iter().filter(is_label).cloned().collect()
}

/// The file in each row of a column. An empty cell is an error.
pub fn cells<'a>(table: &'a Table, name: &str) -> Result<Vec<&'a [u8]>> {
    let array = table.array(name)?;
    let files: Option<Vec<&[u8]>> = if let Some(large) = array.as_binary_opt::<i64>() {
        large.iter().collect()
    } else if let Some(small) = array.as_binary_opt::<i32>() {
        small.iter().collect()
    } else {
        bail!("`{name}` holds no images");
    };
    files.ok_or_else(|| Error::new(format!("a row has no image in `{name}`")))
}

/// The values of a column with one of these files in each row.
pub fn column(files: &[impl AsRef<[u8]>]) -> ArrayRef {
    Arc::new(LargeBinaryArray::from_iter_values(files))
}

/// Adds each image's `width` and `height`.
pub fn with_sizes(mut table: Table, sizes: &[[u32; 2]]) -> Table {
    for (axis, name) in SIZE_COLUMNS.into_iter().enumerate() {
        let pixels: Vec<i64> = sizes.iter().map(|size| i64::from(size[axis])).collect();
        table = table.with(Column::number(name, Unit::parse("px")), pixels);
    }
    table
}
