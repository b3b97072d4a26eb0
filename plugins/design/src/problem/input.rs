//! Each input of a design is either a design variable, which takes many values, or fixed by the settings.

use pozzolan_contracts::variables::{self, Spacing, Wanted};
use pozzolan_sdk::Place;
use pozzolan_sdk::prelude::*;

use super::fixed_value::FixedValue;

pub struct DesignInput {
    /// The column takes its name, kind and unit from the first model that needs it.
    pub column: Column,
    pub assignment: Assignment,
    /// The place where its name is written, at which its mistakes are reported.
    pub place: Place,
}

/// This says how a design gets the value of an input.
pub enum Assignment {
    /// An optimizer chooses it. The models' data supply what the settings leave open: an end of a range, or
    /// the labels of a column of text.
    Varied(Wanted),
    /// It comes from a row of a table of candidates.
    FromCandidates,
    /// It is the same for every design.
    Fixed(FixedValue),
    /// It has one value in each of the cases, in their order.
    PerCase(Vec<FixedValue>),
}

impl Assignment {
    /// Lets an input vary over all the values that the models' data have.
    pub fn over_tested_values() -> Self {
        Self::Varied(Wanted::Range([None, None], Spacing::default()))
    }
}

impl DesignInput {
    /// Says whether the input differs from one design to another.
    pub fn is_variable(&self) -> bool {
        matches!(self.assignment, Assignment::Varied(_) | Assignment::FromCandidates)
    }

    /// Returns the value at which the input is held in a case. With no case, only a value that all cases
    /// share is returned.
    pub fn value_in(&self, case: Option<usize>) -> Option<&FixedValue> {
        match &self.assignment {
            Assignment::Fixed(value) => Some(value),
            Assignment::PerCase(values) => values.get(case?),
            Assignment::Varied(_) | Assignment::FromCandidates => None,
        }
    }

    /// Returns the values and the ends of ranges that the settings give, with NaN for what they leave open.
    pub fn written_numbers(&self) -> Vec<f64> {
        match &self.assignment {
            Assignment::Fixed(value) => value.number().into_iter().collect(),
            Assignment::PerCase(values) => values.iter().filter_map(FixedValue::number).collect(),
            Assignment::Varied(Wanted::Range(ends, _)) => {
                ends.iter().map(|end| end.unwrap_or(f64::NAN)).collect()
            }
            Assignment::Varied(Wanted::Choice(values)) => {
                values.iter().filter_map(variables::number).collect()
            }
            Assignment::FromCandidates => vec![f64::NAN],
        }
    }

    pub fn is_always_zero(&self) -> bool {
        self.written_numbers().iter().all(|number| *number == 0.0)
    }

    /// Takes on the name, kind and unit of a model's input, and fails if its values do not suit those.
    pub fn adopt(&mut self, column: &Column) -> Result<()> {
        let as_written = std::mem::replace(&mut self.column, column.clone());
        match &mut self.assignment {
            Assignment::Fixed(value) => value.convert_for(column)?,
            Assignment::PerCase(values) => {
                for value in values {
                    value.convert_for(column)?;
                }
            }
            // Labels may look like numbers, so any column of the candidates can supply a text.
            Assignment::FromCandidates if column.kind == ColumnKind::Text => {}
            Assignment::FromCandidates => {
                as_written.conversion_to(column)?;
                as_written.may_take_unit_of(column)?;
            }
            Assignment::Varied(wanted) => {
                suit_to_column(wanted, column)?;
                if column.kind == ColumnKind::Empty {
                    self.column.kind = ColumnKind::Number;
                }
            }
        }
        Ok(())
    }
}

/// Checks that a variable's range or choices can fill a column. A flag with no range gets its two values.
fn suit_to_column(wanted: &mut Wanted, column: &Column) -> Result<()> {
    let name = &column.name;
    let contents = column.kind.contents();
    let is_open = matches!(wanted, Wanted::Range([None, None], _));
    let is_choice = matches!(wanted, Wanted::Choice(_));

    if column.kind == ColumnKind::Text && (is_open || is_choice) {
        return Ok(());
    }
    if let Wanted::Choice(values) = wanted
        && values.iter().any(|value| variables::number(value).is_none())
    {
        bail!("`{name}` holds {contents}, and so must its choices");
    }
    match column.kind {
        ColumnKind::Number | ColumnKind::Empty => Ok(()),
        ColumnKind::Boolean if is_choice => Ok(()),
        ColumnKind::Boolean if is_open => {
            *wanted = Wanted::Choice(vec![false.into(), true.into()]);
            Ok(())
        }
        _ => Err(Error::new(format!("`{name}` holds {contents}, and only numbers have a range"))
            .help("list its values as `{ choice: [a, b] }`, or give it one under `fix`")),
    }
}
