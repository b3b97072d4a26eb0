//! The settings `vary`, `fix` and `cases`, matched against the inputs that the models need.

use std::fmt;

use pozzolan_contracts::variables::{Spacing, Wanted, Written};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;
use pozzolan_sdk::{Place, names};

use crate::brief::Brief;
use crate::scope::Source;
use crate::{chain, possible};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Vary {
    Ranges(IndexMap<String, Option<Written>>),
    Names(OneOrMany<ColumnName>),
}

impl Default for Vary {
    fn default() -> Self {
        Self::Names(OneOrMany::default())
    }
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

    /// A table with this in every row of a further column.
    pub fn added(&self, column: &Column, table: Table) -> Table {
        let rows = table.rows();
        match self {
            Self::Number(number) => table.with(column, vec![*number; rows]),
            Self::Boolean(holds) => table.with(column, vec![*holds; rows]),
            Self::Text(text) => table.with(column, vec![text.as_str(); rows]),
        }
    }

    /// For a message, with the column's unit.
    pub fn shown(&self, column: &Column) -> String {
        if let Self::Number(number) = self { column.amount(*number) } else { self.to_string() }
    }

    fn quantity(&self) -> Option<Quantity> {
        match self {
            Self::Number(number) => Some((*number).into()),
            Self::Text(text) => Quantity::parse(text).filter(|quantity| quantity.unit.is_some()),
            Self::Boolean(_) => None,
        }
    }

    /// The column that it fills, where no model says what that is.
    fn column(&self, name: &str) -> Column {
        match (self.quantity(), self) {
            (Some(quantity), _) => Column::number(name, quantity.unit),
            (None, Self::Boolean(_)) => Column::new(name, ColumnKind::Boolean),
            (None, _) => Column::text(name),
        }
    }

    /// Becomes a label, or a number in the column's unit.
    fn adopt(&mut self, column: &Column) -> Result<()> {
        match (column.kind, self.quantity()) {
            (ColumnKind::Text, _) => *self = Self::Text(self.to_string()),
            (kind, Some(quantity)) if kind.is_numeric() => *self = Self::Number(quantity.in_unit_of(column)?),
            (kind, None) if kind.is_numeric() && self.number().is_some() => {}
            (kind, _) => {
                bail!("`{}` holds {}, so it cannot be fixed at `{self}`", column.name, kind.contents())
            }
        }
        Ok(())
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
    /// What is missing is the data's: an end of a range, or the labels of a column of text.
    Varied(Wanted),
    /// From a table of candidates.
    Listed,
    Fixed(Fixed),
    /// One for each case.
    Cases(Vec<Fixed>),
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
        matches!(self.rule, Rule::Varied(_) | Rule::Listed)
    }

    /// What it is held at in a case, unless it is varied.
    pub fn value_in(&self, case: Option<usize>) -> Option<&Fixed> {
        match &self.rule {
            Rule::Fixed(value) => Some(value),
            Rule::Cases(values) => values.get(case?),
            Rule::Varied(_) | Rule::Listed => None,
        }
    }

    /// The values and the ends of ranges that the settings give it, with NaN for an end that is left to the data.
    fn written_numbers(&self) -> Vec<f64> {
        match &self.rule {
            Rule::Fixed(value) => value.number().into_iter().collect(),
            Rule::Cases(values) => values.iter().filter_map(Fixed::number).collect(),
            Rule::Varied(Wanted::Range(ends, _)) => ends.iter().map(|end| end.unwrap_or(f64::NAN)).collect(),
            Rule::Varied(Wanted::Choice(values)) => {
                values.iter().filter_map(pozzolan_contracts::variables::number).collect()
            }
            Rule::Listed => vec![f64::NAN],
        }
    }

    pub fn is_always_zero(&self) -> bool {
        self.written_numbers().iter().all(|number| *number == 0.0)
    }

    /// Takes on the column of a model, if the rule can fill that.
    fn adopt(&mut self, column: &Column) -> Result<()> {
        let (name, contents) = (&column.name, column.kind.contents());
        let written = std::mem::replace(&mut self.column, column.clone());
        match (&mut self.rule, column.kind) {
            (Rule::Fixed(value), _) => value.adopt(column)?,
            (Rule::Cases(values), _) => values.iter_mut().try_for_each(|value| value.adopt(column))?,
            (Rule::Listed, ColumnKind::Text) => {}
            (Rule::Listed, _) => {
                written.conversion_to(column)?;
                written.may_take_unit_of(column)?;
            }
            (Rule::Varied(Wanted::Range([None, None], _) | Wanted::Choice(_)), ColumnKind::Text) => {}
            (Rule::Varied(Wanted::Choice(values)), _)
                if values.iter().any(|value| pozzolan_contracts::variables::number(value).is_none()) =>
            {
                bail!("`{name}` holds {contents}, and so must its choices")
            }
            (Rule::Varied(wanted @ Wanted::Range([None, None], _)), ColumnKind::Boolean) => {
                *wanted = Wanted::Choice(vec![false.into(), true.into()]);
            }
            (Rule::Varied(Wanted::Choice(_)), ColumnKind::Boolean) => {}
            (Rule::Varied(_), ColumnKind::Number | ColumnKind::Empty) => {
                self.column.kind = ColumnKind::Number
            }
            (Rule::Varied(_), _) => {
                return Err(Error::new(format!("`{name}` holds {contents}, and only numbers have a range"))
                    .help("list its values as `{ choice: [a, b] }`, or give it one under `fix`"));
            }
        }
        Ok(())
    }
}

fn open() -> Rule {
    Rule::Varied(Wanted::Range([None; 2], Spacing::default()))
}

fn variables(vary: &Vary, needed: &Layout, errors: &mut Vec<Error>) -> Vec<Input> {
    let mut variable = |name: &str, written: Option<&Written>, place: Place| {
        let as_written = Column::number(name, written.and_then(Written::unit));
        let wanted = written.and_then(|written| {
            let wanted = written.wanted(needed.get(name).unwrap_or(&as_written));
            wanted.map_err(|error| errors.push(error.at(place.clone()))).ok()
        });
        let is_text =
            matches!(&wanted, Some(Wanted::Choice(values)) if values.iter().any(|value| value.is_string()));
        let column = if is_text { Column::text(name) } else { as_written };
        Input { column, rule: wanted.map_or_else(open, Rule::Varied), place }
    };
    match vary {
        Vary::Names(names) => names.placed(at!("vary")).map(|(at, name)| variable(name, None, at)).collect(),
        Vary::Ranges(all) => {
            all.iter().map(|(name, own)| variable(name, own.as_ref(), at!("vary", name).key())).collect()
        }
    }
}

/// The inputs that any case sets, and then the others under `fix`. That also fills in for a case.
fn constants(brief: &Brief, errors: &mut Vec<Error>) -> Vec<Input> {
    let find = |values: &IndexMap<String, Fixed>, name: &str| {
        Some(values[names::position(name, values.keys().map(String::as_str))?].clone())
    };
    let is_new = |inputs: &[Input], name: &str| {
        inputs.iter().all(|input| names::fold(&input.column.name) != names::fold(name))
    };
    let mut cased: Vec<Input> = Vec::new();
    for (case, own) in &brief.cases {
        if !case.starts_with(char::is_alphabetic) || !case.chars().all(|c| c.is_alphanumeric() || c == '_') {
            let error = Error::new(format!("a formula cannot name the case `{case}`"))
                .help("use a word, such as `day7`");
            errors.push(error.at(at!("cases", case).key()));
        }
        for (name, value) in own {
            let fill = |(other, own): (&String, &IndexMap<String, Fixed>)| {
                find(own, name).or_else(|| find(&brief.fix, name)).unwrap_or_else(|| {
                    let error = Error::new(format!("the case `{other}` has no `{name}`"))
                        .help("give it one, or one under `fix`");
                    errors.push(error.at(at!("cases", other).key()));
                    value.clone()
                })
            };
            if is_new(&cased, name) {
                let rule = Rule::Cases(brief.cases.iter().map(fill).collect());
                cased.push(Input { column: value.column(name), rule, place: at!("cases", case, name).key() });
            }
        }
    }
    let fixed = brief.fix.iter().filter(|(name, _)| is_new(&cased, name)).map(|(name, value)| Input {
        column: value.column(name),
        rule: Rule::Fixed(value.clone()),
        place: at!("fix", name).key(),
    });
    let fixed: Vec<Input> = fixed.collect();
    cased.into_iter().chain(fixed).collect()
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
pub fn resolve(
    brief: &Brief,
    sources: &[Source],
    listed: Option<&Layout>,
    errors: &mut Vec<Error>,
) -> Vec<Input> {
    let needed = Layout::new(needed(sources, errors));
    let all_known = sources.iter().all(Source::has_known_inputs);
    let mentioned = brief.mentioned();
    let (mut declared, constants) = (variables(&brief.vary, &needed, errors), constants(brief, errors));
    if let Some(listed) = listed {
        if !declared.is_empty() {
            errors.push(Error::new("with `candidates`, there is nothing to `vary`").at(at!("vary").key()));
        }
        // A list of candidates often has empty columns for the results.
        let taken =
            constants.iter().map(|input| &input.column).chain(sources.iter().flat_map(Source::results));
        let taken: Vec<String> = taken.map(|column| names::fold(&column.name)).collect();
        let own = listed.columns.iter().filter(|column| !taken.contains(&names::fold(&column.name)));
        declared = own
            .map(|column| Input {
                column: column.clone(),
                rule: Rule::Listed,
                place: Place::port("candidates"),
            })
            .collect();
    }
    declared.extend(constants);
    let is_declared = |column: &&Column| declared.iter().any(|i| needed.get(&i.column.name) == Some(column));
    let mut unset: Vec<&Column> = needed.columns.iter().filter(|column| !is_declared(column)).collect();
    unset.retain(|column| chain::givers(&column.name, sources).is_empty());

    let mut inputs: Vec<Input> = Vec::new();
    for mut input in declared {
        let (name, place) = (input.column.name.clone(), input.place.clone());
        let mut fail = |error: Error| errors.push(error.at(place.clone()));
        let unknown = || Error::new(format!("no model has an input `{name}`"));
        if let Some(column) = needed.get(&name) {
            input.adopt(column).unwrap_or_else(&mut fail);
        } else if matches!(input.rule, Rule::Listed) {
            // It is carried along, like the mix's name.
        } else if let Some(meant) = names::closest(&name, unset.iter().map(|column| column.name.as_str())) {
            fail(unknown().suggest(&name, [meant]));
            input.column = needed.get(meant).cloned().unwrap_or(input.column);
            unset.retain(|column| column.name != input.column.name);
        } else if all_known && names::position(&name, mentioned.iter().map(String::as_str)).is_none() {
            fail(unknown().suggest(&name, needed.names()));
        }
        if needed.get(&name).is_none() && matches!(input.rule, Rule::Fixed(_) | Rule::Cases(_)) {
            let column = input.column.clone();
            input.adopt(&column).unwrap_or_else(&mut fail);
        }
        possible::check(&input.column, &input.written_numbers(), sources).unwrap_or_else(&mut fail);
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
    // A model that is not known yet may give any of them.
    let may_be_fed = sources.iter().any(|source| source.signature.is_none());
    for column in unset.into_iter().filter(|_| !may_be_fed) {
        errors.push(neither_varied_nor_fixed(column, listed.is_some()));
        inputs.push(Input { column: column.clone(), rule: open(), place: at!("vary") });
    }
    inputs
}

fn neither_varied_nor_fixed(column: &Column, has_candidates: bool) -> Error {
    let (list, place) = if has_candidates {
        ("the candidates", Place::port("candidates"))
    } else {
        ("`vary`", at!("vary").key())
    };
    Error::new(format!("the input `{}` is neither varied nor fixed", column.name))
        .help(format!(
            "add it to {list}, give it a value under `fix`, or add a model that has it as an output"
        ))
        .at(place)
}
