//! Brings a table to the columns that a model needs: their names, their order, their units and their types.

use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;

use crate::{Column, ColumnKind, Host, IntoArray, Result, Table, Unit};

impl Table {
    /// The `wanted` columns under their names, in their order and units, with numbers as `f64`.
    ///
    /// The user is told of each conversion, and of each unit that had to be assumed.
    pub fn conform(&self, wanted: &[Column], host: Host) -> Result<Self> {
        let mut columns = Vec::with_capacity(wanted.len());
        for column in wanted {
            columns.push((column.clone(), self.conformed_values(column, host)?));
        }
        Ok(Self::from_columns(self.rows(), columns))
    }

    fn conformed_values(&self, wanted: &Column, host: Host) -> Result<ArrayRef> {
        let position = self.position(&wanted.name)?;
        let found = Column::of(self.field(position));
        let array = self.batch().column(position);
        // Labels such as `1` and `2a` look like numbers in a table that holds only the first kind.
        if wanted.kind == ColumnKind::Text && array.data_type() != &DataType::Utf8 {
            return Ok(self.texts_at(position)?.into_array());
        }
        let conversion = found.conversion_to(wanted)?;
        if let Some(note) = note_on_units(&found, wanted, conversion.is_some()) {
            host.note(note);
        }
        if let Some(conversion) = conversion {
            return Ok(conversion.apply_all(self.numbers(&found.name)?).into_array());
        }
        if wanted.kind.is_numeric() && array.data_type() != &DataType::Float64 {
            return Ok(self.numbers(&found.name)?.into_array());
        }
        Ok(array.clone())
    }
}

/// What the user should know when `found` stands for `wanted`, if anything.
fn note_on_units(found: &Column, wanted: &Column, is_converted: bool) -> Option<String> {
    let name = &found.name;
    match (&found.unit, &wanted.unit) {
        (Some(from), Some(to)) if is_converted => {
            Some(format!("`{name}` was converted from {} to {}", from.called(), to.called()))
        }
        // A plain ratio is written with no unit, so nothing is assumed here.
        (None, Some(unit)) | (Some(unit), None) if *unit == Unit::ONE => None,
        (None, Some(to)) => Some(format!("`{name}` has no unit, and is taken as {to}")),
        (Some(from), None) => {
            Some(format!("`{name}` is in {from}, and is used as it stands: no unit is known for it"))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conforming_matches_names_loosely_and_converts_units() {
        let table = Table::new(2)
            .with("mix", vec![1.0, 2.0])
            .with(Column::number("Fly Ash", Unit::parse("t/m3")), vec![0.1, f64::NAN]);
        let wanted = [Column::number("fly_ash", Unit::parse("kg/m3")), Column::text("mix")];
        let conformed = table.conform(&wanted, Host::NONE).unwrap();
        assert_eq!(conformed.layout().columns, wanted);
        assert_eq!(conformed.texts("fly_ash").unwrap(), [Some("100".into()), None]);
        assert_eq!(conformed.texts("mix").unwrap(), [Some("1".into()), Some("2".into())]);

        let error = table.conform(&[Column::number("fly_ash", Unit::parse("MPa"))], Host::NONE).unwrap_err();
        assert_eq!(error.to_string(), "column `Fly Ash`: t/m3 cannot be converted to MPa");
    }
}
