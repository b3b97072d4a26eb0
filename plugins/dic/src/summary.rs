//! What the operators share that turn each frame into a few rows.

use pozzolan_fields::Frame;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;

pub const FIELD: Port = Port::table("field", "A field, from `dic.read`, `dic.correlate` or `dic.strain`.");

/// Enough frames to show what the faulty ones have in common.
const MOST_ERRORS: usize = 5;

/// The columns that name a frame, followed by these.
pub fn layout(field: &Layout, columns: impl IntoIterator<Item = Column>) -> Layout {
    let labels = Layout { columns: pozzolan_fields::labels(field), label: None, ..field.clone() };
    columns.into_iter().fold(labels, Layout::with)
}

/// A column in the unit of the field's positions.
pub fn length(name: &str, field: &Layout) -> Column {
    Column::number(name, pozzolan_fields::length(field))
}

/// A setting that is a size, in the unit of the field's positions.
pub fn size(name: &str, setting: Option<&Quantity>, field: &Layout) -> Result<Option<f64>> {
    let Some(setting) = setting else { return Ok(None) };
    let size = setting.in_unit_of(&length("x", field)).map_err(|error| error.at(at!(name)))?;
    if size < 0.0 {
        return Err(Error::new(format!("`{name}` must not be below zero")).at(at!(name)));
    }
    Ok(Some(size))
}

/// For each output, the tables that `work` makes of the frames, one after the other.
pub fn of_frames<const N: usize>(
    task: &Task,
    mut work: impl FnMut(&Frame) -> Result<[Table; N]>,
) -> Result<Outputs> {
    let (mut all, mut errors) = ([const { Vec::new() }; N], Vec::new());
    for frame in pozzolan_fields::frames(task.input("field")?) {
        task.host.proceed()?;
        match work(&frame?) {
            Ok(tables) => all.iter_mut().zip(tables).for_each(|(all, table)| all.push(table)),
            Err(error) => errors.push(error),
        }
        if errors.len() == MOST_ERRORS {
            break;
        }
    }
    Error::all(errors)?;
    let joined = |tables: &Vec<Table>| match tables.first() {
        Some(first) => Ok(Table::concat(first.batch().schema_ref(), tables)?.into()),
        None => bail!("the field has no points"),
    };
    all.iter().map(joined).collect()
}
