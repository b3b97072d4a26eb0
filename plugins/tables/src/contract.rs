//! Contracts: what a kind of table must hold, as the files in `schemas/` and `docs/contracts.md` give it.

use std::collections::HashSet;

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Contract {
    #[serde(default, rename = "description")]
    _description: String,
    /// The columns that together tell the rows apart, in a table that has them all.
    #[serde(default)]
    pub key: Vec<String>,
    pub columns: Vec<Term>,
}

/// What a contract asks of one column.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Term {
    pub name: String,
    #[serde(default)]
    pub description: String,
    kind: Kind,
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
    above: Option<f64>,
    max: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Number,
    Text,
    Boolean,
    Date,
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

impl Contract {
    pub fn parse(json: &str) -> Result<Self> {
        let contract: Self = serde_json::from_str(json.trim_start_matches('\u{feff}'))?;
        let (mut errors, mut seen) = (Vec::new(), HashSet::new());
        for term in &contract.columns {
            let mut object = |what: String| errors.push(Error::new(format!("column `{}` {what}", term.name)));
            if !seen.insert(&term.name) {
                object("is listed twice".into());
            }
            for text in term.unit.iter().filter(|text| Unit::from_setting(text).is_err()) {
                object(format!("is in `{text}`, which is not a unit that is known"));
            }
            let lowest = term.min.or(term.above);
            if term.kind != Kind::Number && (!term.unit.is_empty() || lowest.or(term.max).is_some()) {
                object("has a unit or a range, but holds no numbers".into());
            }
            if lowest.zip(term.max).is_some_and(|(lowest, highest)| lowest > highest) {
                object("has a range that ends before it starts".into());
            }
        }
        for name in contract.key.iter().filter(|name| !seen.contains(name)) {
            let error = Error::new(format!("the key `{name}` is not among the columns"));
            errors.push(error.suggest(name, contract.columns.iter().map(|term| &term.name)));
        }
        Error::all(errors).map(|()| contract)
    }
}

impl Term {
    /// What `found` becomes under this term. A plain ratio has the unit [`Unit::ONE`].
    pub fn wanted(&self, found: &Column) -> Result<Column> {
        let kind = match self.kind {
            Kind::Number => ColumnKind::Number,
            Kind::Text => ColumnKind::Text,
            Kind::Boolean => ColumnKind::Boolean,
            Kind::Date => ColumnKind::Date,
        };
        let fits = match (found.kind, kind) {
            (ColumnKind::Image | ColumnKind::Other, _) => false,
            // Text where numbers are due is judged cell by cell, so that the rows at fault can be named.
            (ColumnKind::Empty, _) | (_, ColumnKind::Text) | (ColumnKind::Text, ColumnKind::Number) => true,
            (own, wanted) => own == wanted,
        };
        if !fits {
            bail!("column `{}` holds {}, not {}", found.name, found.kind.contents(), kind.contents());
        }
        let mut units = self.unit.iter().filter_map(|text| Unit::from_setting(text).ok());
        let has_range = [self.min, self.above, self.max].iter().flatten().any(|limit| *limit != 0.0);
        if let Some(disagreement) = found.disagreement().filter(|_| has_range && self.unit.is_empty()) {
            return Err(
                disagreement.error(&format!("the unit of the contract's range for `{}`", self.name), &[])
            );
        }
        let unit = match &found.unit {
            _ if kind != ColumnKind::Number => None,
            own if self.unit.is_empty() => own.clone(),
            Some(own) => Some(units.find(|unit| own.converts_to(unit)).ok_or_else(|| {
                let units = self.unit.join(" or ");
                Error::new(format!(
                    "column `{}` is in {own}, which cannot be converted to {units}",
                    found.name
                ))
            })?),
            None => units.next(),
        };
        // Nothing says how a column without values would store its dates.
        let is_untyped = found.kind == ColumnKind::Empty && !matches!(self.kind, Kind::Number | Kind::Text);
        Ok(Column { unit, ..Column::new(&self.name, if is_untyped { found.kind } else { kind }) })
    }

    /// How a number lies outside the range, if it does.
    pub fn excess(&self, x: f64) -> Option<String> {
        // A conversion's rounding must not carry a value over a limit that it lies on.
        let slack = |limit: f64| 1e-12 * limit.abs();
        let say = |how: &str, limit: f64| format!("is {how} {}", names::round(limit));
        (self.min.filter(|&min| x < min - slack(min)).map(|min| say("below", min)))
            .or_else(|| self.above.filter(|&above| x <= above).map(|above| say("not above", above)))
            .or_else(|| self.max.filter(|&max| x > max + slack(max)).map(|max| say("above", max)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_contracts_are_sound_and_describe_every_column() {
        for built_in in [BuiltIn::Mixes, BuiltIn::Specimens, BuiltIn::Curves, BuiltIn::StrainField] {
            assert!(built_in.contract().unwrap().columns.iter().all(|term| !term.description.is_empty()));
        }
    }
}
