//! Columns of images.

use std::sync::Arc;

use pozzolan_sdk::arrow_array::cast::AsArray;
use pozzolan_sdk::arrow_array::{ArrayRef, LargeBinaryArray};
use pozzolan_sdk::prelude::*;

/// The table's first column of images.
pub fn column_of(layout: &Layout) -> Result<&Column> {
    let lacking = || Error::new(format!("{} has no images", layout.called())).help("connect `image.read`");
    layout.columns.iter().find(|column| column.kind == ColumnKind::Image).ok_or_else(lacking)
}

/// The columns that say which image a row is.
pub fn labels(layout: &Layout) -> Vec<Column> {
    let is_label =
        |own: &&Column| own.kind != ColumnKind::Image && !["width", "height"].contains(&own.name.as_str());
    layout.columns.iter().filter(is_label).cloned().collect()
}

/// The file in each row of a column.
pub fn cells<'a>(table: &'a Table, name: &str) -> Result<Vec<&'a [u8]>> {
    let array = table.array(name)?;
    let cells: Option<Vec<&[u8]>> = match (array.as_binary_opt::<i64>(), array.as_binary_opt::<i32>()) {
        (Some(large), _) => large.iter().collect(),
        (_, Some(small)) => small.iter().collect(),
        _ => bail!("`{name}` holds no images"),
    };
    cells.ok_or_else(|| Error::new(format!("a row has no image in `{name}`")))
}

pub fn column(files: &[impl AsRef<[u8]>]) -> ArrayRef {
    Arc::new(LargeBinaryArray::from_iter_values(files))
}

/// Adds each image's `width` and `height`.
pub fn with_sizes(table: Table, sizes: &[[u32; 2]]) -> Table {
    let side = |i: usize| sizes.iter().map(|size| i64::from(size[i])).collect::<Vec<_>>();
    table
        .with(Column::number("width", Unit::parse("px")), side(0))
        .with(Column::number("height", Unit::parse("px")), side(1))
}
