//! The settings `fix` and `cases` hold an input of the models at one value, such as an age of `28 d`.
//!
//! YAML gives a number with a unit as text. So what a value means is known only once it meets the column
//! that it fills, and is converted for that.

use std::fmt;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum FixedValue {
    Number(f64),
    Boolean(bool),
    Text(String),
}

impl FixedValue {
    /// Returns the value as a number, unless it is text. True is 1 and false is 0.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Number(number) => Some(number),
            Self::Boolean(flag) => Some(f64::from(flag)),
            Self::Text(_) => None,
        }
    }

    /// Returns the table with this value in every row of `column`, which is added or replaced.
    pub fn fill(&self, column: &Column, table: Table) -> Table {
        let rows = table.rows();
        match self {
            Self::Number(number) => table.with(column, vec![*number; rows]),
            Self::Boolean(flag) => table.with(column, vec![*flag; rows]),
            Self::Text(text) => table.with(column, vec![text.as_str(); rows]),
        }
    }

    /// Writes the value for a message, with the column's unit if it is a number.
    pub fn describe(&self, column: &Column) -> String {
        match self {
            Self::Number(number) => column.amount(*number),
            Self::Boolean(_) | Self::Text(_) => self.to_string(),
        }
    }

    /// Returns the column that the value implies by itself, for an input that no model describes.
    pub fn implied_column(&self, name: &str) -> Column {
        if let Some(quantity) = self.quantity() {
            Column::number(name, quantity.unit)
        } else if matches!(self, Self::Boolean(_)) {
            Column::new(name, ColumnKind::Boolean)
        } else {
            Column::text(name)
        }
    }

    /// Turns the value into a label for a column of text, or else into a number in the column's unit.
    pub fn convert_for(&mut self, column: &Column) -> Result<()> {
        if column.kind == ColumnKind::Text {
            *self = Self::Text(self.to_string());
            return Ok(());
        }
        if column.kind.is_numeric() {
            if let Some(quantity) = self.quantity() {
                *self = Self::Number(quantity.in_unit_of(column)?);
                return Ok(());
            }
            if matches!(self, Self::Boolean(_)) {
                return Ok(());
            }
        }
        bail!("`{}` holds {}, so it cannot be fixed at `{self}`", column.name, column.kind.contents())
    }

    /// Text counts as a quantity only if it has a unit, because a label may look like a bare number.
    fn quantity(&self) -> Option<Quantity> {
        match self {
            Self::Number(number) => Some((*number).into()),
            Self::Text(text) => Quantity::parse(text).filter(|quantity| quantity.unit.is_some()),
            Self::Boolean(_) => None,
        }
    }
}

impl fmt::Display for FixedValue {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Boolean(flag) => flag.fmt(formatter),
            Self::Text(text) => text.fmt(formatter),
        }
    }
}
