//! Statistics such as `mean(strength)`: reading them, and checking them against a table's columns.

mod tally;

use pozzolan_sdk::formula::{Bound, Formula};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::units::{self, Conversion};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Statistic {
    Count,
    Sum,
    Mean,
    Std,
    Cov,
    Min,
    Max,
    Median,
    First,
    Last,
}

const STATISTICS: [(&str, Statistic); 10] = [
    ("count", Statistic::Count),
    ("sum", Statistic::Sum),
    ("mean", Statistic::Mean),
    ("std", Statistic::Std),
    ("cov", Statistic::Cov),
    ("min", Statistic::Min),
    ("max", Statistic::Max),
    ("median", Statistic::Median),
    ("first", Statistic::First),
    ("last", Statistic::Last),
];

impl Statistic {
    /// Whether the result is one of the values themselves, where they are of that kind.
    fn picks(self, kind: ColumnKind) -> bool {
        let is_ordered = matches!(kind, ColumnKind::Text | ColumnKind::Date | ColumnKind::Boolean);
        matches!(self, Self::First | Self::Last) || (matches!(self, Self::Min | Self::Max) && is_ordered)
    }

    /// The column that holds this statistic of `values`.
    pub fn column(self, values: &Column) -> Result<Column> {
        match self {
            _ if self.picks(values.kind) => Ok(values.clone()),
            Self::Count => Ok(Column::number(&values.name, None)),
            _ if !values.kind.is_numeric() => {
                bail!("`{}` holds {}, not numbers", values.name, values.kind.contents())
            }
            Self::Cov => Ok(Column::number(&values.name, None)),
            _ => Ok(Column::number(&values.name, values.unit.clone())),
        }
    }
}

enum Argument {
    Rows,
    Column(String),
    Formula(Bound),
}

/// A statistic of a column or a formula, bound to a table's columns.
pub struct Aggregate {
    pub statistic: Statistic,
    /// The column that it fills.
    pub column: Column,
    argument: Argument,
    kind: ColumnKind,
    /// For a coefficient of variation in per cent.
    afterwards: Option<Conversion>,
}

/// The statistic and its argument, which is padded so that a mistake in it has its place in the whole text.
fn split(text: &str) -> Result<(Statistic, String)> {
    let shapeless = || {
        Error::new(format!("`{}` is not one statistic, such as `mean(strength)`", text.trim()))
            .help("to calculate with statistics, follow this node with `table.derive`")
    };
    let (name, rest) = text.split_once('(').ok_or_else(shapeless)?;
    let inside = rest.trim_end().strip_suffix(')').ok_or_else(shapeless)?;
    let (mut depth, mut quote) = (0, None);
    for c in inside.chars() {
        match (quote, c) {
            (Some(open), _) => quote = Some(open).filter(|&open| open != c),
            (None, '`' | '\'' | '"') => quote = Some(c),
            (None, '(') => depth += 1,
            (None, ')') if depth == 0 => return Err(shapeless()),
            (None, ')') => depth -= 1,
            _ => {}
        }
    }
    let word = name.trim();
    if !word.chars().all(char::is_alphanumeric) {
        return Err(shapeless());
    }
    let Some((_, statistic)) = STATISTICS.iter().find(|(known, _)| known.eq_ignore_ascii_case(word)) else {
        let error = Error::new(format!("there is no statistic `{word}`")).span(0..name.len());
        return Err(error.suggest(word, STATISTICS.map(|(known, _)| known)));
    };
    Ok((*statistic, " ".repeat(name.len() + 1) + inside))
}

impl Aggregate {
    /// What can be checked without knowing the table's columns.
    pub fn check(text: &str) -> Result<()> {
        split(text).map(drop)
    }

    /// The aggregate for one entry of a setting, `heading: text`.
    pub fn bind(heading: &str, text: &str, layout: &Layout) -> Result<Self> {
        let ((name, unit), (statistic, inside)) = (units::split_heading(heading), split(text)?);
        let is_plain = matches!(statistic, Statistic::Count | Statistic::Cov);
        let wanted = unit.as_ref().filter(|_| !is_plain);
        // A formula would read `a - b` as a difference even where a column `ab` exists.
        let column =
            layout.get(inside.trim()).filter(|column| column.name == inside.trim() || !inside.contains('-'));
        let mut aggregate = match (inside.trim(), column) {
            ("" | "*", _) if statistic == Statistic::Count => Self::count(&name),
            ("", _) => bail!("this statistic needs a column, as in `mean(strength)`"),
            (_, Some(column)) if wanted.is_none() => Self::of(statistic, column, &name)?,
            (_, Some(column)) if column.kind == ColumnKind::Empty => {
                Self::of(statistic, &Column { unit: unit.clone(), ..column.clone() }, &name)?
            }
            (_, column) => {
                let quoted = column.map(|column| format!("`{}`", column.name));
                let bound = Formula::parse(quoted.as_ref().unwrap_or(&inside))?.bind_in(layout, wanted)?;
                let plain = Self::of(statistic, &bound.column(inside.trim()), &name)?;
                Self { argument: Argument::Formula(bound), ..plain }
            }
        };
        if let Some(unit) = unit.filter(|_| is_plain) {
            if statistic == Statistic::Count || !Unit::ONE.converts_to(&unit) {
                bail!("this statistic is a plain number, and cannot be in {unit}");
            }
            (aggregate.afterwards, aggregate.column.unit) = (Unit::ONE.to(&unit)?, Some(unit));
        }
        Ok(aggregate)
    }

    /// The number of rows.
    pub fn count(name: &str) -> Self {
        let (statistic, column) = (Statistic::Count, Column::number(name, None));
        Self { statistic, column, argument: Argument::Rows, kind: ColumnKind::Number, afterwards: None }
    }

    pub fn of(statistic: Statistic, values: &Column, name: &str) -> Result<Self> {
        let (column, argument) =
            (statistic.column(values)?.renamed(name), Argument::Column(values.name.clone()));
        Ok(Self { statistic, column, argument, kind: values.kind, afterwards: None })
    }

    /// The columns that it reads.
    pub fn sources(&self) -> &[String] {
        match &self.argument {
            Argument::Rows => &[],
            Argument::Column(name) => std::slice::from_ref(name),
            Argument::Formula(bound) => bound.columns(),
        }
    }

    /// The conversions that its formula makes, each as `from psi to MPa`.
    pub fn conversions(&self) -> &[String] {
        if let Argument::Formula(bound) = &self.argument { bound.conversions() } else { &[] }
    }
}
