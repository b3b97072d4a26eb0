//! Reads a contract, which says what a kind of table must hold, for `table.require`.
//!
//! The built-in contracts are the JSON files in `schemas/`, and `docs/contracts.md` describes their form.

use std::collections::HashSet;

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

/// A value may pass a limit by this share of it, so that the rounding in a conversion of units does not carry
/// one over a limit that it lies on.
const ROUNDING_TOLERANCE: f64 = 1e-12;

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BuiltIn {
    /// A row for each mix, with its batch masses.
    Mixes,
    /// A row for each specimen, with its dimensions and its result.
    Specimens,
    /// A row for each reading of a testing machine.
    Curves,
    /// A row for each point of a displacement or strain field.
    StrainField,
}

impl BuiltIn {
    pub fn contract(self) -> Result<Contract> {
        Contract::parse(match self {
            Self::Mixes => include_str!("../../../schemas/mixes.json"),
            Self::Specimens => include_str!("../../../schemas/specimens.json"),
            Self::Curves => include_str!("../../../schemas/curves.json"),
            Self::StrainField => include_str!("../../../schemas/strain_field.json"),
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Contract {
    /// This is only for people who read the file.
    #[serde(default, rename = "description")]
    _description: String,
    /// The columns that together tell the rows apart, in a table that has them all.
    #[serde(default)]
    pub key: Vec<String>,
    pub columns: Vec<Requirement>,
}

/// What a contract asks of one column.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Requirement {
    pub name: String,
    #[serde(default)]
    pub description: String,
    kind: RequiredKind,
    /// The first of these that the column converts to is the one that it gets. `1` is a plain ratio.
    #[serde(default)]
    unit: OneOrMany<String>,
    /// Whether the table must have the column.
    #[serde(default)]
    pub required: bool,
    /// Whether each row must have a value in it.
    #[serde(default)]
    pub complete: bool,
    min: Option<f64>,
    /// A lower limit that a value must not lie on.
    above: Option<f64>,
    max: Option<f64>,
}

/// The kinds of column that a contract can ask for.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum RequiredKind {
    Number,
    Text,
    Boolean,
    Date,
}

impl Contract {
    /// Fails with every mistake in the contract itself.
    pub fn parse(json: &str) -> Result<Self> {
        let without_byte_order_mark = json.trim_start_matches('\u{feff}');
        let contract: Self = serde_json::from_str(without_byte_order_mark)?;
        let mut errors = Vec::new();
        let mut listed = HashSet::new();
        for requirement in &contract.columns {
            let name = &requirement.name;
            if !listed.insert(name) {
                errors.push(Error::new(format!("column `{name}` is listed twice")));
            }
            for mistake in requirement.mistakes() {
                errors.push(Error::new(format!("column `{name}` {mistake}")));
            }
        }
        for name in contract.key.iter().filter(|name| !listed.contains(name)) {
            let error = Error::new(format!("the key `{name}` is not among the columns"));
            errors.push(error.suggest(name, contract.names()));
        }
        Error::all(errors)?;
        Ok(contract)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.columns.iter().map(|requirement| requirement.name.as_str())
    }
}

impl Requirement {
    /// What is wrong with the requirement itself. Each text continues a sentence that starts with the column.
    fn mistakes(&self) -> Vec<String> {
        let mut mistakes = Vec::new();
        for text in self.unit.iter().filter(|text| Unit::from_setting(text).is_err()) {
            mistakes.push(format!("is in `{text}`, which is not a unit that is known"));
        }
        if self.kind != RequiredKind::Number && (!self.unit.is_empty() || self.limits().next().is_some()) {
            mistakes.push("has a unit or a range, but holds no numbers".into());
        }
        if let (Some(lowest), Some(highest)) = (self.min.or(self.above), self.max)
            && lowest > highest
        {
            mistakes.push("has a range that ends before it starts".into());
        }
        mistakes
    }

    fn limits(&self) -> impl Iterator<Item = f64> {
        [self.min, self.above, self.max].into_iter().flatten()
    }

    /// What the column that was `found` becomes: it gets the contract's name, kind and unit, and keeps its
    /// role.
    pub fn conformed(&self, found: &Column) -> Result<Column> {
        let kind = self.kind_for(found)?;
        // A limit of 0 is the same in any unit. Any other needs one, which files that disagree cannot give.
        if let Some(disagreement) = found.disagreement()
            && self.unit.is_empty()
            && self.limits().any(|limit| limit != 0.0)
        {
            let subject = format!("the unit of the contract's range for `{}`", self.name);
            return Err(disagreement.error(&subject, &[]));
        }
        let unit = if kind == ColumnKind::Number { self.unit_for(found)? } else { None };
        // A column that has one unit no longer takes each row's from another column.
        let row_units = if unit.is_some() { None } else { found.row_units.clone() };
        Ok(Column { name: self.name.clone(), kind, unit, row_units, role: found.role.clone() })
    }

    fn kind_for(&self, found: &Column) -> Result<ColumnKind> {
        let required = match self.kind {
            RequiredKind::Number => ColumnKind::Number,
            RequiredKind::Text => ColumnKind::Text,
            RequiredKind::Boolean => ColumnKind::Boolean,
            RequiredKind::Date => ColumnKind::Date,
        };
        let fits = match (found.kind, required) {
            (ColumnKind::Image | ColumnKind::Other, _) => false,
            // Nothing says how a column without values would store its flags or dates, so it stays as it is.
            (ColumnKind::Empty, ColumnKind::Boolean | ColumnKind::Date) => return Ok(ColumnKind::Empty),
            (ColumnKind::Empty, _) | (_, ColumnKind::Text) => true,
            // Text where numbers are due is judged cell by cell, so that the rows at fault can be named.
            (ColumnKind::Text, ColumnKind::Number) => true,
            _ => found.kind == required,
        };
        if !fits {
            bail!("column `{}` holds {}, not {}", found.name, found.kind.contents(), required.contents());
        }
        Ok(required)
    }

    fn unit_for(&self, found: &Column) -> Result<Option<Unit>> {
        if self.unit.is_empty() {
            return Ok(found.unit.clone());
        }
        let mut allowed = self.unit.iter().filter_map(|text| Unit::from_setting(text).ok());
        let Some(found_unit) = &found.unit else { return Ok(allowed.next()) };
        let Some(unit) = allowed.find(|unit| found_unit.converts_to(unit)) else {
            let allowed = self.unit.join(" or ");
            bail!("column `{}` is in {found_unit}, which cannot be converted to {allowed}", found.name);
        };
        Ok(Some(unit))
    }

    /// How a number lies outside the range, as in `is below 0`, if it does.
    pub fn breach_of_range(&self, value: f64) -> Option<String> {
        let tolerance = |limit: f64| ROUNDING_TOLERANCE * limit.abs();
        let (relation, limit) = match *self {
            Self { min: Some(min), .. } if value < min - tolerance(min) => ("below", min),
            Self { above: Some(above), .. } if value <= above => ("not above", above),
            Self { max: Some(max), .. } if value > max + tolerance(max) => ("above", max),
            _ => return None,
        };
        Some(format!("is {relation} {}", names::round(limit)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_contracts_are_sound_and_describe_every_column() {
        for built_in in [BuiltIn::Mixes, BuiltIn::Specimens, BuiltIn::Curves, BuiltIn::StrainField] {
            for requirement in built_in.contract().unwrap().columns {
                assert!(!requirement.description.is_empty(), "{}", requirement.name);
            }
        }
    }
}
