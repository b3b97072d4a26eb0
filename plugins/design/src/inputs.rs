//! The settings `vary` and `fix`, matched against the inputs that the models need.

use std::fmt;

use pozzolan_sdk::arrow_array::ArrayRef;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{IntoArray, Place, names};

use crate::scope::{self, Source};
use crate::search::DesignSearch;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Vary {
    Ranges(IndexMap<String, Option<[Option<f64>; 2]>>),
    Names(OneOrMany<ColumnName>),
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Fixed {
    Number(f64),
    Boolean(bool),
    Text(String),
}

impl Fixed {
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Number(number) => Some(number),
            Self::Boolean(holds) => Some(f64::from(holds)),
            Self::Text(_) => None,
        }
    }

    pub fn repeated(&self, rows: usize) -> ArrayRef {
        match self {
            Self::Number(number) => vec![*number; rows].into_array(),
            Self::Boolean(holds) => vec![*holds; rows].into_array(),
            Self::Text(text) => vec![text.as_str(); rows].into_array(),
        }
    }
}

impl fmt::Display for Fixed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Boolean(holds) => holds.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

/// How a design gets the value of an input.
pub enum Rule {
    /// An end that is missing is the data's.
    Range([Option<f64>; 2]),
    Fixed(Fixed),
}

pub struct Input {
    /// As the first model that needs it has it.
    pub column: Column,
    pub rule: Rule,
    /// Where its name is written.
    pub place: Place,
}

impl Input {
    pub fn is_varied(&self) -> bool {
        !matches!(self.rule, Rule::Fixed(_))
    }

    /// Takes on the column of a model, if the rule can fill that.
    fn adopt(&mut self, column: &Column) -> Result<()> {
        let (name, contents) = (&column.name, column.kind.contents());
        self.column = column.clone();
        match (&mut self.rule, column.kind) {
            (Rule::Range(_), ColumnKind::Number | ColumnKind::Empty) => self.column.kind = ColumnKind::Number,
            (Rule::Range(_), _) => {
                return Err(Error::new(format!("`{name}` holds {contents}, and only numbers can be varied"))
                    .help("give it a value under `fix`"));
            }
            (Rule::Fixed(value), ColumnKind::Text) => *value = Fixed::Text(value.to_string()),
            (Rule::Fixed(value), kind) if kind.is_numeric() && value.number().is_some() => {}
            (Rule::Fixed(value), _) => bail!("`{name}` holds {contents}, so it cannot be fixed at `{value}`"),
        }
        Ok(())
    }
}

/// The variables and then the fixed inputs, as the settings have them.
fn declared(settings: &DesignSearch) -> Vec<Input> {
    let input = |name: &str, kind, rule, place| Input { column: Column::new(name, kind), rule, place };
    let variable = |name: &str, ends, place| input(name, ColumnKind::Number, Rule::Range(ends), place);
    let mut inputs: Vec<Input> = match &settings.vary {
        Vary::Names(names) => {
            names.placed(at!("vary")).map(|(at, name)| variable(name, [None; 2], at)).collect()
        }
        Vary::Ranges(ranges) => (ranges.iter())
            .map(|(name, ends)| variable(name, ends.unwrap_or_default(), at!("vary", name).key()))
            .collect(),
    };
    inputs.extend(settings.fix.iter().map(|(name, value)| {
        let kind = match value {
            Fixed::Number(_) => ColumnKind::Number,
            Fixed::Boolean(_) => ColumnKind::Boolean,
            Fixed::Text(_) => ColumnKind::Text,
        };
        input(name, kind, Rule::Fixed(value.clone()), at!("fix", name).key())
    }));
    inputs
}

/// The inputs of all the models, each once. They are converted for a model that has another unit.
fn needed(sources: &[Source], errors: &mut Vec<Error>) -> Vec<Column> {
    let mut needed: Vec<(usize, Column)> = Vec::new();
    for (i, source) in sources.iter().enumerate() {
        for column in source.signature.iter().flat_map(|signature| &signature.inputs) {
            let alike = |(model, other): &&mut (usize, Column)| {
                *model != i && names::fold(&other.name) == names::fold(&column.name)
            };
            match needed.iter_mut().find(alike) {
                None => needed.push((i, column.clone())),
                Some((first, known)) => {
                    if let Err(error) = known.conversion_to(column) {
                        let (first, second) = (sources[*first].title(*first), source.title(i));
                        let error = error.context(format!("{first} and {second} disagree on an input"));
                        errors.push(error.at(Place::port("models").join(i)));
                    }
                    known.unit = known.unit.take().or_else(|| column.unit.clone());
                }
            }
        }
    }
    needed.into_iter().map(|(_, column)| column).collect()
}

/// The inputs of a design. After an error they are the best guess, so that one mistake is reported once.
pub fn resolve(settings: &DesignSearch, sources: &[Source], errors: &mut Vec<Error>) -> Vec<Input> {
    let needed = Layout::new(needed(sources, errors));
    let all_known =
        sources.iter().all(|source| source.signature.as_ref().is_some_and(|s| !s.inputs.is_empty()));
    let mentioned = scope::mentioned(settings);
    let declared = declared(settings);
    let is_declared = |column: &&Column| declared.iter().any(|i| needed.get(&i.column.name) == Some(column));
    let mut open: Vec<&Column> = needed.columns.iter().filter(|column| !is_declared(column)).collect();

    let mut inputs: Vec<Input> = Vec::new();
    for mut input in declared {
        let (name, place) = (input.column.name.clone(), input.place.clone());
        let mut fail = |error: Error| errors.push(error.at(place.clone()));
        let unknown = || Error::new(format!("no model has an input `{name}`"));
        if let Some(column) = needed.get(&name) {
            input.adopt(column).unwrap_or_else(&mut fail);
        } else if let Some(meant) = names::closest(&name, open.iter().map(|column| column.name.as_str())) {
            fail(unknown().suggest(&name, [meant]));
            input.column = needed.get(meant).cloned().unwrap_or(input.column);
            open.retain(|column| column.name != input.column.name);
        } else if all_known && names::position(&name, mentioned.iter().map(String::as_str)).is_none() {
            fail(unknown().suggest(&name, needed.names()));
        }
        if let Rule::Range([Some(low), Some(high)]) = input.rule
            && low > high
        {
            fail(
                Error::new(format!("the range of `{name}` runs from {low} down to {high}"))
                    .help("write `[low, high]`"),
            );
        }
        let same = |other: &&Input| match needed.get(&other.column.name) {
            Some(_) => other.column.name == input.column.name,
            None => names::fold(&other.column.name) == names::fold(&name),
        };
        match inputs.iter().find(same) {
            None => inputs.push(input),
            Some(other) if other.is_varied() == input.is_varied() => {
                fail(Error::new(format!("`{name}` is listed twice")));
            }
            Some(_) => {
                fail(Error::new(format!("`{name}` is both varied and fixed")).help("remove one of the two"))
            }
        }
    }

    if !inputs.iter().any(Input::is_varied) {
        errors.push(Error::new("there is nothing to vary").at(at!("vary")));
    }
    for column in open {
        let error = Error::new(format!("the input `{}` is neither varied nor fixed", column.name));
        errors.push(error.help("add it to `vary`, or give it a value under `fix`").at(at!("vary").key()));
        inputs.push(Input { column: column.clone(), rule: Rule::Range([None; 2]), place: at!("vary") });
    }
    inputs
}
