//! Finds how the numbers of one column become numbers in another column's unit, and tells the user of it.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::units::Conversion;

/// The conversion between two columns' units, whatever their kinds. Where either has no unit there is none,
/// and the numbers stay as they are.
pub fn between(from: &Column, to: &Column) -> Result<Option<Conversion>> {
    from.may_take_unit_of(to)?;
    to.may_take_unit_of(from)?;
    let as_numbers = |column: &Column| Column::number(&column.name, column.unit.clone());
    as_numbers(from).conversion_to(&as_numbers(to))
}

/// Like [`between`], with a note on what is converted or assumed. In the note, `qualifier` follows the
/// column's name, as ` in some rows` does.
pub fn announced(from: &Column, to: &Column, qualifier: &str, host: Host) -> Result<Option<Conversion>> {
    let conversion = between(from, to)?;
    if from.kind != ColumnKind::Number {
        return Ok(conversion);
    }
    let subject = format!("`{}`{qualifier}", from.name);
    match (&from.unit, &to.unit) {
        (Some(found), Some(wanted)) if conversion.is_some() => {
            host.note(format!("{subject} was converted from {} to {}", found.called(), wanted.called()));
        }
        // A plain ratio and a number without a unit look the same to the user.
        (None, Some(unit)) | (Some(unit), None) if *unit == Unit::ONE => {}
        (None, Some(wanted)) => host.note(format!("{subject} has no unit, and is taken as {wanted}")),
        (Some(found), None) => host.note(format!(
            "{subject} is in {found}, and is used as it stands: the column that it meets has no unit"
        )),
        _ => {}
    }
    Ok(conversion)
}
