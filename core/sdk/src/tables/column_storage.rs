//! The two forms in which a column is stored and sent: as an Arrow field with metadata, and as JSON.
//!
//! Both are in users' files and in the C interface, so their keys must not change.

use arrow_schema::{DataType, Field};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::column_kind::{EXTENSION_KEY, IMAGE_EXTENSION_TYPE};
use crate::units::Disagreement;
use crate::{Column, ColumnKind, ColumnRole, RowUnits, Unit};

const UNIT_KEY: &str = "unit";
/// The value is the [`Disagreement`] on the unit, as JSON.
const DISAGREEMENT_KEY: &str = "pozzolan:disagreement";
/// The value is the name of a [`ColumnRole`].
const ROLE_KEY: &str = "pozzolan:role";
/// The value is the column that the role belongs to.
const ROLE_OF_KEY: &str = "pozzolan:of";
/// The value is the column that gives each row's unit.
const UNIT_IN_KEY: &str = "pozzolan:unit_in";
/// The value is the column that gives the unit whose square each row is in.
const SQUARED_UNIT_IN_KEY: &str = "pozzolan:squared_unit_in";

impl Column {
    /// The column that an Arrow field describes.
    pub fn of(field: &Field) -> Self {
        let metadata = |key: &str| field.metadata().get(key);
        let disagreement = metadata(DISAGREEMENT_KEY).and_then(|json| serde_json::from_str(json).ok());
        let unit = metadata(UNIT_KEY).map(|text| Unit::named(text).with_disagreement(disagreement));
        let role =
            metadata(ROLE_KEY).map(|name| ColumnRole::from_parts(name, metadata(ROLE_OF_KEY).cloned()));
        let row_units = match metadata(SQUARED_UNIT_IN_KEY) {
            Some(column) => Some(RowUnits { column: column.clone(), is_squared: true }),
            None => {
                metadata(UNIT_IN_KEY).map(|column| RowUnits { column: column.clone(), is_squared: false })
            }
        };
        Self { name: field.name().clone(), kind: ColumnKind::of(field), unit, row_units, role }
    }

    /// The Arrow field for this column, when its values have that type.
    pub fn field(&self, data_type: DataType) -> Field {
        let mut field = Field::new(&self.name, data_type, true);
        let metadata = field.metadata_mut();
        if let Some(unit) = &self.unit {
            metadata.insert(UNIT_KEY, unit.to_string());
        }
        if let Some(disagreement) = self.disagreement() {
            metadata.insert(DISAGREEMENT_KEY, serde_json::json!(disagreement).to_string());
        }
        if let Some(row_units) = &self.row_units {
            let key = if row_units.is_squared { SQUARED_UNIT_IN_KEY } else { UNIT_IN_KEY };
            metadata.insert(key, &row_units.column);
        }
        if let Some(role) = &self.role {
            metadata.insert(ROLE_KEY, role.name());
            if let Some(owner) = role.of() {
                metadata.insert(ROLE_OF_KEY, owner);
            }
        }
        if self.kind == ColumnKind::Image {
            metadata.insert(EXTENSION_KEY, IMAGE_EXTENSION_TYPE);
        }
        field
    }
}

/// A column as JSON. A unit is only its text there, so the disagreement on it is a field of its own.
#[derive(Serialize, Deserialize)]
struct WrittenColumn {
    name: String,
    kind: ColumnKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    unit: Option<Unit>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    disagreement: Option<Disagreement>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    row_units: Option<RowUnits>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    role: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    of: Option<String>,
}

impl WrittenColumn {
    #[inline(never)]
    fn new(column: &Column) -> Self {
        let role = column.role.as_ref();
        Self {
            name: column.name.clone(),
            kind: column.kind,
            unit: column.unit.clone(),
            disagreement: column.disagreement().cloned(),
            row_units: column.row_units.clone(),
            role: role.map(|role| role.name().into()),
            of: role.and_then(ColumnRole::of).map(String::from),
        }
    }

    #[inline(never)]
    fn into_column(self) -> Column {
        let unit = self.unit.map(|unit| unit.with_disagreement(self.disagreement));
        let role = self.role.map(|name| ColumnRole::from_parts(&name, self.of));
        Column { name: self.name, kind: self.kind, unit, row_units: self.row_units, role }
    }
}

impl Serialize for Column {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        WrittenColumn::new(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Column {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        WrittenColumn::deserialize(deserializer).map(WrittenColumn::into_column)
    }
}
