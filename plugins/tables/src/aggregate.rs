//! Statistics such as `mean(strength)`: reading them, and working them out for each group, part by part.

use std::collections::BTreeMap;

use pozzolan_sdk::arrow_array::ArrayRef;
use pozzolan_sdk::formula::{Bound, Formula};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::quantile;
use pozzolan_sdk::units::Conversion;
use pozzolan_sdk::{IntoArray, units};

use crate::cells;
use crate::moments::Moments;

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

    pub fn start(&self) -> Tally<'_> {
        let state = match self.statistic {
            statistic if statistic.picks(self.kind) => State::Picks(Picks::default()),
            Statistic::Count => State::Counts(Vec::new()),
            Statistic::Median => State::Values(Vec::new()),
            _ => State::Moments(Vec::new()),
        };
        Tally { aggregate: self, state, passed_over: 0 }
    }
}

/// An aggregate while the parts go by.
pub struct Tally<'a> {
    aggregate: &'a Aggregate,
    state: State,
    /// The rows that had no value for it.
    pub passed_over: usize,
}

/// An entry for each group.
enum State {
    Counts(Vec<i64>),
    Moments(Vec<Moments>),
    Values(Vec<Vec<f64>>),
    Picks(Picks),
}

/// Values of any kind, kept as Arrow holds them.
#[derive(Default)]
struct Picks {
    pieces: Vec<ArrayRef>,
    held: usize,
    /// Each group's position in the pieces.
    positions: Vec<Option<usize>>,
    /// Each group's value as text, by which words and dates are ordered.
    texts: Vec<Option<String>>,
}

impl Picks {
    fn add(&mut self, statistic: Statistic, values: &Table, of_row: &[usize], groups: usize) -> Result<()> {
        let array = values.array("values")?;
        let is_ordered = matches!(statistic, Statistic::Min | Statistic::Max);
        let mut texts = if is_ordered { values.texts_at(0)? } else { Vec::new() };
        self.positions.resize(groups, None);
        self.texts.resize(if is_ordered { groups } else { 0 }, None);
        let mut chosen = BTreeMap::new();
        for (row, _) in cells::filled(array).into_iter().enumerate().filter(|(_, filled)| *filled) {
            let group = of_row[row];
            let is_better = match statistic {
                Statistic::Min => self.texts[group].is_none() || texts[row] < self.texts[group],
                Statistic::Max => texts[row] > self.texts[group],
                Statistic::First => self.positions[group].is_none() && !chosen.contains_key(&group),
                _ => true,
            };
            if is_better {
                chosen.insert(group, row);
            }
            if is_better && is_ordered {
                self.texts[group] = texts[row].take();
            }
        }
        for (i, &group) in chosen.keys().enumerate() {
            self.positions[group] = Some(self.held + i);
        }
        if !chosen.is_empty() || self.pieces.is_empty() {
            self.held += chosen.len();
            self.pieces.push(cells::gather(array, chosen.into_values().map(Some))?);
        }
        // Values that later ones have displaced must not pile up.
        if self.held > 2 * groups {
            (self.pieces, self.held) = (vec![self.gather()?], groups);
            self.positions.iter_mut().enumerate().for_each(|(i, position)| *position = position.and(Some(i)));
        }
        Ok(())
    }

    fn gather(&self) -> Result<ArrayRef> {
        cells::gather(&cells::chain(&self.pieces)?, self.positions.iter().copied())
    }
}

impl Tally<'_> {
    /// Takes in a part, given each row's group and the number of groups so far.
    pub fn add(&mut self, part: &Table, of_row: &[usize], groups: usize) -> Result<()> {
        let array = match &self.aggregate.argument {
            Argument::Rows => vec![true; part.rows()].into_array(),
            Argument::Column(name) => part.array(name)?.clone(),
            Argument::Formula(bound) => bound.evaluate(part)?,
        };
        let filled = cells::filled(&array);
        self.passed_over += filled.iter().filter(|filled| !**filled).count();
        let values = Table::new(part.rows()).with("values", array);
        let numbers = || Ok::<_, Error>(of_row.iter().copied().zip(values.numbers("values")?));
        match &mut self.state {
            State::Counts(counts) => {
                counts.resize(groups, 0);
                if self.aggregate.kind == ColumnKind::Boolean {
                    numbers()?.for_each(|(group, x)| counts[group] += i64::from(x == 1.0));
                } else {
                    of_row.iter().zip(filled).for_each(|(&group, filled)| counts[group] += i64::from(filled));
                }
            }
            State::Moments(moments) => {
                moments.resize(groups, Moments::default());
                numbers()?.for_each(|(group, x)| moments[group].add(x));
            }
            State::Values(held) => {
                held.resize(groups, Vec::new());
                numbers()?.filter(|(_, x)| x.is_finite()).for_each(|(group, x)| held[group].push(x));
            }
            State::Picks(picks) => picks.add(self.aggregate.statistic, &values, of_row, groups)?,
        }
        Ok(())
    }

    /// A value for each group, once at least one part has been added.
    pub fn finish(self) -> Result<ArrayRef> {
        let Aggregate { statistic, afterwards, .. } = self.aggregate;
        let of_moments = |moments: &Moments| match statistic {
            _ if moments.count == 0.0 => f64::NAN,
            Statistic::Sum => moments.sum,
            Statistic::Std => moments.std(),
            Statistic::Cov => {
                let ratio = moments.std() / moments.mean().abs();
                afterwards.map_or(ratio, |conversion| conversion.apply(ratio))
            }
            Statistic::Min => moments.min,
            Statistic::Max => moments.max,
            _ => moments.mean(),
        };
        let median = |mut values: Vec<f64>| {
            values.sort_unstable_by(f64::total_cmp);
            quantile(&values, 0.5)
        };
        Ok(match self.state {
            State::Counts(counts) => counts.into_array(),
            State::Moments(moments) => moments.iter().map(of_moments).collect::<Vec<_>>().into_array(),
            State::Values(held) => held.into_iter().map(median).collect::<Vec<_>>().into_array(),
            State::Picks(picks) => picks.gather()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_result_does_not_depend_on_the_parts() {
        let table = Table::new(12)
            .with("x", (0..12).map(|i| if i == 11 { f64::NAN } else { f64::from(i) }).collect::<Vec<_>>())
            .with("word", "kcbaxyzmnopq".chars().map(String::from).collect::<Vec<_>>());
        let of_row: Vec<usize> = (0..12).map(|row| row % 2).collect();
        for (text, expected) in [
            ("count()", ["6", "6"]),
            ("count(x)", ["6", "5"]),
            ("count(x > 7)", ["2", "1"]),
            ("sum(2 * x)", ["60", "50"]),
            ("median(x)", ["5", "5"]),
            ("last(x)", ["10", "9"]),
            ("first(word)", ["k", "c"]),
            ("min(word)", ["b", "a"]),
            ("max(word)", ["z", "y"]),
        ] {
            let aggregate = Aggregate::bind("result", text, &table.layout()).unwrap();
            for size in [1, 5, 12] {
                let mut tally = aggregate.start();
                for rows in Vec::from_iter(0..12).chunks(size) {
                    tally.add(&table.take(rows).unwrap(), &of_row[rows[0]..][..rows.len()], 2).unwrap();
                }
                let found = Table::new(2).with("result", tally.finish().unwrap()).texts_at(0).unwrap();
                assert_eq!(found, expected.map(|text| Some(text.into())), "{text} in parts of {size}");
            }
        }
    }
}
