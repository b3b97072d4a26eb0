//! Columns without their values: what a check can know about a table before it exists.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array, StringArray};
use arrow_schema::{DataType, Field, Schema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::units::{self, Conversion, Disagreement};
use crate::{Annotation, ColumnRole, Error, Result, Unit, bail, names};

/// The key of a column's unit in its field's metadata.
const UNIT: &str = "unit";
/// The key of the [`Disagreement`] on a column's unit, as JSON.
const DISAGREEMENT: &str = "pozzolan:disagreement";
/// The keys of a [`ColumnRole`]: its name, and the column that it belongs to.
const ROLE: &str = "pozzolan:role";
const ROLE_OF: &str = "pozzolan:of";
/// The keys that name the column of [`RowUnits`], for plain and for squared values.
const UNIT_IN: &str = "pozzolan:unit_in";
const SQUARED_UNIT_IN: &str = "pozzolan:squared_unit_in";
const EXTENSION: &str = "ARROW:extension:name";
/// The extension type of a binary column whose cells are PNG, JPEG, BMP or TIFF files.
const IMAGE: &str = "pozzolan.image";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ColumnKind {
    Number,
    Text,
    Boolean,
    /// A date, with or without a time of day.
    Date,
    Image,
    /// No values at all, so it may stand for any kind.
    Empty,
    /// Lists, structs and bytes.
    #[serde(other)]
    Other,
}

impl ColumnKind {
    /// Those of the files that an image cell can hold.
    pub const IMAGE_EXTENSIONS: [&str; 6] = ["png", "bmp", "tif", "tiff", "jpg", "jpeg"];

    pub fn of(field: &Field) -> Self {
        match field.metadata().get(EXTENSION) {
            Some(name) if name == IMAGE => Self::Image,
            _ => Self::of_type(field.data_type()),
        }
    }

    fn of_type(data_type: &DataType) -> Self {
        match data_type {
            DataType::Null => Self::Empty,
            DataType::Boolean => Self::Boolean,
            DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => Self::Text,
            DataType::Date32 | DataType::Date64 | DataType::Timestamp(..) => Self::Date,
            DataType::Dictionary(_, values) => Self::of_type(values),
            numeric if numeric.is_numeric() => Self::Number,
            _ => Self::Other,
        }
    }

    /// Whether [`Table::numbers`](crate::Table::numbers) can read such a column.
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Number | Self::Boolean | Self::Empty)
    }

    /// What such a column holds, for messages.
    pub fn contents(self) -> &'static str {
        match self {
            Self::Number => "numbers",
            Self::Text => "text",
            Self::Boolean => "true or false",
            Self::Date => "dates",
            Self::Image => "images",
            Self::Empty => "nothing",
            Self::Other => "nested values",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "WrittenColumn", into = "WrittenColumn")]
pub struct Column {
    pub name: String,
    pub kind: ColumnKind,
    /// `None` means that the unit is not known. A plain ratio, such as a strain, has [`Unit::ONE`].
    pub unit: Option<Unit>,
    /// For a column of several quantities, which has no one unit: where each row's unit stands.
    pub row_units: Option<RowUnits>,
    pub role: Option<ColumnRole>,
}

/// The column of text that gives each row's unit, as `unit` does for the errors in a table of scores.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RowUnits {
    pub column: String,
    /// Whether the values are in the square of that unit, as a mean squared error is.
    #[serde(default)]
    pub is_squared: bool,
}

/// A column as JSON, in which a unit is only its text.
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

impl From<Column> for WrittenColumn {
    fn from(column: Column) -> Self {
        let disagreement = column.disagreement().cloned();
        let Column { name, kind, unit, row_units, role } = column;
        let of = role.as_ref().and_then(ColumnRole::of).map(String::from);
        let role = role.map(|role| role.name().into());
        Self { name, kind, unit, disagreement, row_units, role, of }
    }
}

impl From<WrittenColumn> for Column {
    fn from(written: WrittenColumn) -> Self {
        let unit = written.unit.map(|unit| unit.with_disagreement(written.disagreement));
        let role = written.role.map(|name| ColumnRole::from_parts(&name, written.of));
        Self { name: written.name, kind: written.kind, unit, row_units: written.row_units, role }
    }
}

impl Column {
    pub fn new(name: impl Into<String>, kind: ColumnKind) -> Self {
        Self { name: name.into(), kind, unit: None, row_units: None, role: None }
    }

    pub fn number(name: impl Into<String>, unit: Option<Unit>) -> Self {
        Self { unit, ..Self::new(name, ColumnKind::Number) }
    }

    /// A column of plain ratios, such as strains, which convert to %, ‰ and µε.
    pub fn ratio(name: impl Into<String>) -> Self {
        Self::number(name, Some(Unit::ONE))
    }

    pub fn text(name: impl Into<String>) -> Self {
        Self::new(name, ColumnKind::Text)
    }

    /// Another column of the same kind and unit. It has no role, since it need not mean what this one does.
    pub fn renamed(&self, name: impl Into<String>) -> Self {
        Self { name: name.into(), role: None, ..self.clone() }
    }

    pub fn in_role(self, role: ColumnRole) -> Self {
        Self { role: Some(role), ..self }
    }

    /// Says that each row's unit stands in another column.
    pub fn with_units_in(self, column: &str) -> Self {
        Self { row_units: Some(RowUnits { column: column.into(), is_squared: false }), ..self }
    }

    /// Says that each row's unit is the square of the one that stands in another column.
    pub fn with_squared_units_in(self, column: &str) -> Self {
        Self { row_units: Some(RowUnits { column: column.into(), is_squared: true }), ..self }
    }

    /// The column for the lower end of this one's prediction interval.
    pub fn lower_end(&self) -> Self {
        self.companion(ColumnRole::Lower { of: self.name.clone() })
    }

    /// The column for the upper end of this one's prediction interval.
    pub fn upper_end(&self) -> Self {
        self.companion(ColumnRole::Upper { of: self.name.clone() })
    }

    /// The column for the test results that this predicted one is compared with.
    pub fn measured(&self) -> Self {
        self.companion(ColumnRole::Measured { of: self.name.clone() })
    }

    /// The column that marks the rows outside the data that a model was fitted on.
    pub fn outside() -> Self {
        Self::new("", ColumnKind::Boolean).companion(ColumnRole::Outside)
    }

    /// The column that says why a row has no value, or one that needs care.
    pub fn reason() -> Self {
        Self::text("").companion(ColumnRole::Reason)
    }

    /// A column of this kind and unit that has a role, and the name that users know it by.
    fn companion(&self, role: ColumnRole) -> Self {
        self.renamed(role.visible_name()).in_role(role)
    }

    /// The same column in a table whose columns have been renamed. `new_name` gives the name that a column has there,
    /// or `None` if it is gone. A role or a unit that belongs to a column which is gone is dropped.
    pub fn following(&self, new_name: impl Fn(&str) -> Option<String>) -> Self {
        let role = self.role.as_ref().and_then(|role| match role.of() {
            Some(of) => Some(role.belonging_to(&new_name(of)?)),
            None => Some(role.clone()),
        });
        let row_units = self
            .row_units
            .as_ref()
            .and_then(|units| Some(RowUnits { column: new_name(&units.column)?, ..*units }));
        Self { role, row_units, ..self.clone() }
    }

    pub fn of(field: &Field) -> Self {
        let disagreement =
            field.metadata().get(DISAGREEMENT).and_then(|json| serde_json::from_str(json).ok());
        let unit = field.metadata().get(UNIT).map(|text| Unit::named(text).with_disagreement(disagreement));
        let text = |key: &str| field.metadata().get(key).cloned();
        let role = text(ROLE).map(|name| ColumnRole::from_parts(&name, text(ROLE_OF)));
        let row_units = match text(SQUARED_UNIT_IN) {
            Some(column) => Some(RowUnits { column, is_squared: true }),
            None => text(UNIT_IN).map(|column| RowUnits { column, is_squared: false }),
        };
        Self { name: field.name().clone(), kind: ColumnKind::of(field), unit, row_units, role }
    }

    pub fn field(&self, data_type: DataType) -> Field {
        let mut field = Field::new(&self.name, data_type, true);
        if let Some(unit) = &self.unit {
            field.metadata_mut().insert(UNIT, unit.to_string());
        }
        if let Some(disagreement) = self.disagreement() {
            field.metadata_mut().insert(DISAGREEMENT, serde_json::json!(disagreement).to_string());
        }
        if let Some(RowUnits { column, is_squared }) = &self.row_units {
            field.metadata_mut().insert(if *is_squared { SQUARED_UNIT_IN } else { UNIT_IN }, column);
        }
        if let Some(role) = &self.role {
            field.metadata_mut().insert(ROLE, role.name());
        }
        if let Some(of) = self.role.as_ref().and_then(ColumnRole::of) {
            field.metadata_mut().insert(ROLE_OF, of);
        }
        if self.kind == ColumnKind::Image {
            field.metadata_mut().insert(EXTENSION, IMAGE);
        }
        field
    }

    /// The unit that is written beside its numbers. A plain ratio has none.
    pub fn shown_unit(&self) -> Option<&Unit> {
        self.unit.as_ref().filter(|unit| **unit != Unit::ONE)
    }

    /// See [`Unit::disagreement`].
    pub fn disagreement(&self) -> Option<&Disagreement> {
        self.unit.as_ref()?.disagreement()
    }

    /// The same column with its unit fixed, whatever the files that it came from say.
    pub fn settled(&self) -> Self {
        Self { unit: self.unit.as_ref().map(Unit::settled), ..self.clone() }
    }

    /// Fails if this column has numbers with no unit, and the files of `wanted` disagree on the one to assume.
    pub fn may_take_unit_of(&self, wanted: &Column) -> Result<()> {
        match wanted.disagreement() {
            Some(disagreement) if self.kind == ColumnKind::Number && self.unit.is_none() => {
                Err(disagreement.error(&format!("the unit of `{}`, which has none,", self.name), &[]))
            }
            _ => Ok(()),
        }
    }

    /// The name with its unit, as in a CSV header or on an axis: `strength [MPa]`.
    pub fn heading(&self) -> String {
        match self.shown_unit() {
            Some(unit) => format!("{} [{unit}]", self.name),
            None => self.name.clone(),
        }
    }

    /// One of its values for reading, with the unit: `41.25 MPa`.
    pub fn amount(&self, value: f64) -> String {
        self.shown_unit().iter().fold(names::round(value), |number, unit| format!("{number} {unit}"))
    }

    /// Checks that this column can stand for `wanted`, and says how its numbers must change to do so.
    pub fn conversion_to(&self, wanted: &Column) -> Result<Option<Conversion>> {
        let fits = self.kind == wanted.kind
            || self.kind == ColumnKind::Empty
            || (self.kind.is_numeric() && wanted.kind.is_numeric());
        if !fits {
            let (has, needs) = (self.kind.contents(), wanted.kind.contents());
            bail!("column `{}` holds {has}, not {needs}", self.name);
        }
        match (&self.unit, &wanted.unit) {
            (Some(from), Some(to)) => {
                let conversion = from.to_for_column(to, &self.name);
                conversion.map_err(|error| error.context(format!("column `{}`", self.name)))
            }
            _ => Ok(None),
        }
    }
}

impl From<&str> for Column {
    /// A column with no unit, whose kind follows from the values that it is given.
    fn from(name: &str) -> Self {
        Self::new(name, ColumnKind::Empty)
    }
}

impl From<&Column> for Column {
    fn from(column: &Column) -> Self {
        column.clone()
    }
}

/// The columns of a table, and the table's own metadata.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub columns: Vec<Column>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub metadata: BTreeMap<String, String>,
    /// What messages call the table.
    #[serde(skip)]
    pub label: Option<String>,
}

impl Layout {
    /// The annotation that names the columns which tell the results of a list or a matrix apart.
    pub const CHOICES: &str = "pozzolan:choices";
    /// The annotation that gives a dataset's columns their roles. Datasets are never stacked.
    pub const DATASET: &str = "pozzolan:dataset";

    /// The columns that the host has added to tell the results of a list or a matrix apart.
    pub fn choices(&self) -> Vec<String> {
        let mut choices: Vec<String> = self.annotation(Self::CHOICES).unwrap_or_default();
        choices.retain(|choice| self.names().any(|name| name == choice));
        choices
    }

    pub fn new(columns: impl IntoIterator<Item = Column>) -> Self {
        Self { columns: columns.into_iter().collect(), ..Self::default() }
    }

    pub fn of(schema: &Schema) -> Self {
        let columns = schema.fields().iter().map(|field| Column::of(field)).collect();
        Self { columns, metadata: schema.metadata.clone().into(), label: None }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// The column of that name, regardless of case and spacing where that is unambiguous.
    pub fn get(&self, name: &str) -> Option<&Column> {
        self.position(name).map(|i| &self.columns[i])
    }

    /// The column that has a role.
    ///
    /// A spreadsheet has no place for metadata, so there a column takes the role by bearing its visible name, such
    /// as `strength_measured`.
    pub fn with_role(&self, role: &ColumnRole) -> Option<&Column> {
        let declared = self.columns.iter().find(|column| column.role.as_ref() == Some(role));
        declared.or_else(|| self.get(&role.visible_name()).filter(|column| column.role.is_none()))
    }

    /// Where [`get`](Self::get) finds a column.
    ///
    /// A bracket that reads as a unit may stand on one side alone: `Load (T)` finds the column `Load` in tonnes,
    /// and `Pond ash` finds `Pond ash (PA)`.
    pub fn position(&self, name: &str) -> Option<usize> {
        if let Some(position) = names::position(name, self.names()) {
            return Some(position);
        }
        if let (bare, Some(unit)) = units::split_heading(name) {
            let position = names::position(&bare, self.names())?;
            return (self.columns[position].unit == Some(unit)).then_some(position);
        }
        let is_abbreviated = |known: &str| {
            let bracket = known.strip_suffix(')').and_then(|known| known.rsplit_once('('));
            bracket.is_some_and(|(bare, inside)| {
                inside.len() > 1 && names::fold(bare) == names::fold(name) && Unit::parse(inside).is_some()
            })
        };
        let mut fitting = (0..self.columns.len()).filter(|&i| is_abbreviated(&self.columns[i].name));
        fitting.next().filter(|_| fitting.next().is_none())
    }

    /// The same layout with every column [`settled`](Column::settled).
    pub fn settled(&self) -> Self {
        Self { columns: self.columns.iter().map(Column::settled).collect(), ..self.clone() }
    }

    /// Like [`get`](Self::get), with an error that suggests the name that was meant.
    pub fn column(&self, name: &str) -> Result<&Column> {
        self.get(name).ok_or_else(|| {
            Error::new(format!("{} has no column `{name}`", self.called()))
                .suggest(&units::split_heading(name).0, self.names())
        })
    }

    /// What a message calls the table.
    pub fn called(&self) -> String {
        self.label.as_ref().map_or("the table".into(), |label| format!("`{label}`"))
    }

    /// A column that must hold numbers.
    pub fn number(&self, name: &str) -> Result<&Column> {
        let column = self.column(name)?;
        column.conversion_to(&Column::number(name, None))?;
        Ok(column)
    }

    /// Checks that the table can supply each of `wanted`, in a unit that converts.
    pub fn supplies(&self, wanted: &[Column]) -> Result<()> {
        let lacking: Vec<&str> =
            wanted.iter().map(|w| w.name.as_str()).filter(|name| self.get(name).is_none()).collect();
        if lacking.len() > 3 {
            let error = Error::new(format!("{} has no column {}", self.called(), names::list(lacking)));
            return Err(error.help(format!("it has {}", names::list(self.names()))));
        }
        let supply = |wanted: &Column| {
            let found = self.column(&wanted.name)?;
            found.conversion_to(wanted)?;
            found.may_take_unit_of(wanted)
        };
        Error::all(wanted.iter().filter_map(|wanted| supply(wanted).err()))
    }

    /// Adds a column, or replaces the one with exactly its name.
    pub fn with(mut self, column: Column) -> Self {
        match self.columns.iter_mut().find(|other| other.name == column.name) {
            Some(other) => *other = column,
            None => self.columns.push(column),
        }
        self
    }

    /// Adds predicted columns. One that has such a name already is kept as `NAME_measured`.
    pub fn followed_by(&self, added: &[Column]) -> Self {
        let all = Self::new(self.columns.iter().chain(added).cloned());
        let keep = |column: &Column| match added
            .iter()
            .find(|other| names::fold(&other.name) == names::fold(&column.name))
        {
            Some(predicted) => Column {
                name: all.free_name(&column.measured().name),
                role: predicted.measured().role,
                ..column.clone()
            },
            None => column.clone(),
        };
        Self::new(self.columns.iter().map(keep).chain(added.iter().cloned()))
            .annotated(Self::CHOICES, &self.choices())
    }

    /// `name`, with underscores added until no column has it.
    pub fn free_name(&self, name: &str) -> String {
        let mut name = name.to_string();
        while self.names().any(|taken| taken == name) {
            name.push('_');
        }
        name
    }

    /// Reads what [`annotated`](Self::annotated) or [`Table::annotated`](crate::Table::annotated) wrote.
    pub fn annotation<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.metadata.get(key)?).ok()
    }

    /// The annotation `A`, if the table has it. One that cannot be read is an error.
    pub fn read_annotation<A: Annotation>(&self) -> Result<Option<A>> {
        let Some(json) = self.metadata.get(A::KEY) else { return Ok(None) };
        match serde_json::from_str(json) {
            Ok(annotation) => Ok(Some(annotation)),
            Err(error) => bail!("the metadata `{}` of {} is damaged: {error}", A::KEY, self.called()),
        }
    }

    pub fn with_annotation<A: Annotation>(self, annotation: &A) -> Self {
        self.annotated(A::KEY, annotation)
    }

    /// Keeps `value` as JSON in the table's metadata. For what an operator reads, define an [`Annotation`].
    pub fn annotated(mut self, key: &str, value: &impl Serialize) -> Self {
        self.metadata.insert(key.into(), serde_json::json!(value).to_string());
        self
    }
}

/// Values that can be a column. A number that is not finite becomes a missing one.
pub trait IntoArray {
    fn into_array(self) -> ArrayRef;
}

impl IntoArray for ArrayRef {
    fn into_array(self) -> ArrayRef {
        self
    }
}

impl IntoArray for Vec<f64> {
    fn into_array(self) -> ArrayRef {
        if self.iter().all(|value| value.is_finite()) {
            return Arc::new(Float64Array::from(self));
        }
        Arc::new(self.into_iter().map(|value| value.is_finite().then_some(value)).collect::<Float64Array>())
    }
}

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
