//! A column without its values: its name, kind, unit and role. A check knows this much before a table exists.

use serde::{Deserialize, Serialize};

use crate::units::{Conversion, Disagreement};
use crate::{ColumnKind, ColumnRole, Result, Unit, bail, names};

/// The role of a probability is this, followed by the name of its class.
const CLASS_ROLE: &str = "probability:";

/// All that is known of a column, apart from its values.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// The name, without the unit.
    pub name: String,
    /// What its cells hold.
    pub kind: ColumnKind,
    /// `None` means that the unit is not known. A plain ratio, such as a strain, has [`Unit::ONE`].
    pub unit: Option<Unit>,
    /// For a column of several quantities, which has no one unit: where each row's unit stands.
    pub row_units: Option<RowUnits>,
    /// What it means to other operators, such as the lower end of a prediction.
    pub role: Option<ColumnRole>,
}

/// The column of text that gives each row's unit, as `unit` does for the errors in a table of scores.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RowUnits {
    /// The name of that column, in the same table.
    pub column: String,
    /// Whether the values are in the square of that unit, as a mean squared error is.
    #[serde(default)]
    pub is_squared: bool,
}

impl Column {
    /// A column with no unit and no role.
    pub fn new(name: impl Into<String>, kind: ColumnKind) -> Self {
        Self { name: name.into(), kind, unit: None, row_units: None, role: None }
    }

    /// A column of numbers.
    pub fn number(name: impl Into<String>, unit: Option<Unit>) -> Self {
        Self { name: name.into(), kind: ColumnKind::Number, unit, row_units: None, role: None }
    }

    /// A column of plain ratios, such as strains, which convert to %, ‰ and µε.
    pub fn ratio(name: impl Into<String>) -> Self {
        Self::number(name, Some(Unit::ONE))
    }

    /// A column of text.
    pub fn text(name: impl Into<String>) -> Self {
        Self::new(name, ColumnKind::Text)
    }

    /// Another column of the same kind and unit. It has no role, since it need not mean what this one does,
    /// but it stays illustrative if this one is.
    pub fn renamed(&self, name: impl Into<String>) -> Self {
        self.with_name(name.into())
    }

    #[inline(never)]
    fn with_name(&self, name: String) -> Self {
        let role = self.role.clone().filter(|role| *role == ColumnRole::Illustrative);
        Self { name, role, ..self.clone() }
    }

    /// The same column with a role.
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

    /// The column for the probability that this one has that class, such as `probability_crushing`.
    pub fn probability_of(&self, class: &str) -> Self {
        let role = ColumnRole::Custom { name: format!("{CLASS_ROLE}{class}"), of: Some(self.name.clone()) };
        Self::number(format!("probability_{class}"), None).in_role(role)
    }

    /// The class whose probability this column holds, if it holds one.
    pub fn class(&self) -> Option<&str> {
        self.role.as_ref()?.name().strip_prefix(CLASS_ROLE)
    }

    /// The column that marks the rows outside the data that a model was fitted on.
    pub fn outside() -> Self {
        Self::new("", ColumnKind::Boolean).companion(ColumnRole::Outside)
    }

    /// The column that says why a row has no value, or one that needs care.
    pub fn reason() -> Self {
        Self::text("").companion(ColumnRole::Reason)
    }

    /// A column of this kind and unit that has a role, and the name that users know that role by.
    fn companion(&self, role: ColumnRole) -> Self {
        self.renamed(role.visible_name()).in_role(role)
    }

    /// The same column in a table whose columns have been renamed.
    ///
    /// `new_name` gives the name that a column has there, or `None` if it is gone. A role or a unit that
    /// belongs to a column which is gone is dropped.
    pub fn following(&self, new_name: impl Fn(&str) -> Option<String>) -> Self {
        self.following_names(&new_name)
    }

    #[inline(never)]
    fn following_names(&self, new_name: &dyn Fn(&str) -> Option<String>) -> Self {
        let mut column = self.clone();
        if let Some(role) = &self.role
            && let Some(owner) = role.of()
        {
            column.role = new_name(owner).map(|owner| role.belonging_to(&owner));
        }
        if let Some(units) = &self.row_units {
            column.row_units = new_name(&units.column).map(|column| RowUnits { column, ..*units });
        }
        column
    }

    /// The unit that is written beside its numbers. A plain ratio has none.
    pub fn shown_unit(&self) -> Option<&Unit> {
        self.unit.as_ref().filter(|unit| **unit != Unit::ONE)
    }

    /// What the files of this column say of its unit, if they disagree. See [`Unit::disagreement`].
    pub fn disagreement(&self) -> Option<&Disagreement> {
        self.unit.as_ref()?.disagreement()
    }

    /// The same column with its unit fixed, whatever the files that it came from say.
    pub fn settled(&self) -> Self {
        Self { unit: self.unit.as_ref().map(Unit::settled), ..self.clone() }
    }

    /// Fails if this column has numbers with no unit, and the files of `wanted` disagree on the one to
    /// assume.
    pub fn may_take_unit_of(&self, wanted: &Column) -> Result<()> {
        let has_bare_numbers = self.kind == ColumnKind::Number && self.unit.is_none();
        if has_bare_numbers && let Some(disagreement) = wanted.disagreement() {
            return Err(disagreement.error(&format!("the unit of `{}`, which has none,", self.name), &[]));
        }
        Ok(())
    }

    /// What follows its name or one of its numbers wherever those are shown. For most columns it is empty.
    pub fn caveat(&self) -> &'static str {
        if self.role == Some(ColumnRole::Illustrative) { " (illustrative)" } else { "" }
    }

    /// The name with its unit, as in a CSV header or on an axis: `strength [MPa]`.
    pub fn heading(&self) -> String {
        match self.shown_unit() {
            Some(unit) => format!("{}{} [{unit}]", self.name, self.caveat()),
            None => format!("{}{}", self.name, self.caveat()),
        }
    }

    /// One of its values, rounded for reading and with the unit: `41.25 MPa`.
    pub fn amount(&self, value: f64) -> String {
        let number = names::round(value);
        match self.shown_unit() {
            Some(unit) => format!("{number} {unit}{}", self.caveat()),
            None => number + self.caveat(),
        }
    }

    /// Checks that this column can stand for `wanted`, and says how its numbers must change to do so.
    pub fn conversion_to(&self, wanted: &Column) -> Result<Option<Conversion>> {
        let has_suitable_kind = self.kind == wanted.kind
            || self.kind == ColumnKind::Empty
            || (self.kind.is_numeric() && wanted.kind.is_numeric());
        if !has_suitable_kind {
            bail!("column `{}` holds {}, not {}", self.name, self.kind.contents(), wanted.kind.contents());
        }
        let (Some(from), Some(to)) = (&self.unit, &wanted.unit) else { return Ok(None) };
        from.to_for_column(to, &self.name).map_err(|error| error.context(format!("column `{}`", self.name)))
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
