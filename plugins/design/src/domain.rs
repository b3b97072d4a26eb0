//! The designs that a search may try: how points of the unit cube become inputs, and which were tested.

use std::collections::{BTreeSet, HashSet};

use pozzolan_contracts::variables::{Variable, Wanted};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, RngExt};
use pozzolan_sdk::{IntoArray, names};
use serde_json::Value as Json;

use crate::dataless;
use crate::inputs::{Fixed, Input, Rule};
use crate::problem::Problem;
use crate::surrogate::Surrogate;

/// Of a model with more tested rows than this, an even sample is tried as start points.
pub const MOST_TESTED: usize = 5000;
/// Amounts that differ by less than this share of their range are the same.
pub const SAME: f64 = 0.02;
pub const OUTSIDE: &str = "set `extrapolate: true` to search outside the data all the same";

#[derive(Clone, Copy)]
struct Range {
    low: f64,
    high: f64,
}

impl Range {
    fn of(values: &[f64]) -> Option<Self> {
        let [low, high] =
            pozzolan_sdk::statistics::ends(values.iter().copied().filter(|value| value.is_finite()));
        (low <= high).then_some(Self { low, high })
    }

    fn within(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    fn is_empty(self) -> bool {
        self.low > self.high
    }

    fn describe(self, column: &Column) -> String {
        let unit = column.shown_unit().map_or(String::new(), |unit| format!(" {unit}"));
        match self.low == self.high {
            true => format!("{}{unit}", names::round(self.low)),
            false => format!("{} to {}{unit}", names::round(self.low), names::round(self.high)),
        }
    }
}

pub struct Domain<'a> {
    problem: &'a Problem,
    /// One for each coordinate.
    variables: Vec<(&'a Column, Variable)>,
    /// The training inputs of each model that has them.
    tested: Vec<Table>,
    /// Those of their rows that [agree with the fixed inputs](Self::as_fixed).
    pub cast: Vec<Table>,
}

impl<'a> Domain<'a> {
    pub fn new(
        problem: &'a Problem,
        models: &[impl Surrogate],
        extrapolate: bool,
        host: Host,
    ) -> Result<Self> {
        let tested: Vec<Table> =
            models.iter().filter_map(|m| m.tested().transpose()).collect::<Result<_>>()?;
        let (mut variables, mut errors) = (Vec::new(), Vec::new());
        for Input { column, rule, place } in &problem.inputs {
            let check =
                |value: &Fixed| if extrapolate { Ok(()) } else { check_fixed(column, value, &tested) };
            let checked = match rule {
                Rule::Varied(wanted) => variable(column, wanted, &tested, extrapolate, host)
                    .map(|own| variables.push((column, own))),
                Rule::Listed => Ok(()),
                Rule::Fixed(value) => check(value),
                Rule::Cases(values) => values.iter().try_for_each(check),
            };
            errors.extend(checked.err().map(|error| error.at(place.clone())));
        }
        Error::all(errors)?;
        let domain = Self { problem, variables, tested, cast: Vec::new() };
        Ok(Self {
            cast: domain.tested.iter().map(|table| domain.as_fixed(table)).collect::<Result<_>>()?,
            ..domain
        })
    }

    /// The mixes that were cast with each fixed input at its value. Age does not count, as a mix has every age.
    pub fn as_fixed(&self, mixes: &Table) -> Result<Table> {
        let mut rows: Vec<usize> = (0..mixes.rows()).collect();
        for Input { column, rule, .. } in &self.problem.inputs {
            let Rule::Fixed(value) = rule else { continue };
            if pozzolan_mixes::is_age(column) || mixes.column(&column.name).is_err() {
                continue;
            }
            if let Some(number) = value.number() {
                let (values, ranges) =
                    (numbers(mixes, column)?.unwrap_or_default(), tested_ranges(column, &self.tested)?);
                let slack =
                    ranges.iter().map(|own| SAME * (own.high - own.low)).fold(1e-9 * number.abs(), f64::max);
                rows.retain(|&row| (values[row] - number).abs() <= slack);
            } else {
                let labels = mixes.texts(&column.name)?;
                rows.retain(|&row| labels[row] == Some(value.to_string()));
            }
        }
        mixes.take(&rows)
    }

    /// See [`Space::steps`].
    pub fn steps(&self) -> Vec<usize> {
        self.variables.iter().map(|(_, variable)| variable.steps()).collect()
    }

    /// The inputs of the design at each point.
    pub fn designs(&self, points: &Matrix) -> Table {
        let varied = self.variables.iter().enumerate().map(|(i, (column, variable))| {
            let all = points.iter_rows().map(|point| point[i]);
            let values = match column.kind {
                ColumnKind::Text => all
                    .map(|x| pozzolan_contracts::variables::text(&variable.value(x)))
                    .collect::<Vec<_>>()
                    .into_array(),
                ColumnKind::Boolean => {
                    all.map(|x| variable.number(x) != 0.0).collect::<Vec<_>>().into_array()
                }
                _ => all.map(|x| variable.number(x)).collect::<Vec<_>>().into_array(),
            };
            ((*column).clone(), values)
        });
        self.problem.with_fixed(Table::from_columns(points.rows(), varied))
    }

    /// The point nearest to each row, with NaN for a variable that it lacks. Also says whether each is in range.
    pub fn points(&self, table: &Table) -> Result<(Matrix, Vec<bool>)> {
        let (mut columns, mut is_inside) = (Vec::new(), vec![true; table.rows()]);
        for (column, variable) in &self.variables {
            let values: Vec<Json> = match column.kind {
                ColumnKind::Text => {
                    table.texts(&column.name).unwrap_or_default().into_iter().map(Json::from).collect()
                }
                _ => numbers(table, column)?.into_iter().flatten().map(Json::from).collect(),
            };
            let value = |row: usize| values.get(row).unwrap_or(&Json::Null);
            is_inside
                .iter_mut()
                .enumerate()
                .for_each(|(row, is_inside)| *is_inside &= variable.spans(value(row)));
            columns.push(
                (0..table.rows()).map(|row| variable.coordinate(value(row)).unwrap_or(f64::NAN)).collect(),
            );
        }
        Ok((Matrix::from_columns(table.rows(), &columns), is_inside))
    }

    /// The distinct points of the mixes that were [`cast`](Self::cast) with every variable within its range.
    pub fn tested_inside(&self) -> Result<Matrix> {
        let (mut seen, mut inside) = (HashSet::new(), Vec::new());
        for table in &self.cast {
            let (points, is_inside) = self.points(table)?;
            let rows = points.iter_rows().zip(is_inside).step_by(table.rows().div_ceil(MOST_TESTED).max(1));
            for (point, _) in
                rows.filter(|(point, is_inside)| *is_inside && !point.iter().any(|x| x.is_nan()))
            {
                if seen.insert(point.iter().map(|x| x.to_bits()).collect::<Vec<_>>()) {
                    inside.extend(point);
                }
            }
        }
        Ok(Matrix::new(seen.len(), self.variables.len(), inside))
    }

    /// The distinct points nearest to the tested rows. A variable that a row lacks is drawn at random.
    pub fn tested_points(&self, seed: u64) -> Result<Matrix> {
        let (mut random, mut seen, mut points) = (random::seeded(seed), HashSet::new(), Vec::new());
        for table in &self.tested {
            for known in self.points(table)?.0.iter_rows().step_by(table.rows().div_ceil(MOST_TESTED).max(1))
            {
                if seen.insert(known.iter().map(|x| x.to_bits()).collect::<Vec<_>>()) {
                    points.extend(known.iter().map(|&x| if x.is_nan() { random.random() } else { x }));
                }
            }
        }
        Ok(Matrix::new(seen.len(), self.variables.len(), points))
    }
}

fn variable(
    input: &Column,
    wanted: &Wanted,
    tested: &[Table],
    extrapolate: bool,
    host: Host,
) -> Result<Variable> {
    let values: Vec<Json> = match (wanted, input.kind) {
        (Wanted::Choice(values), ColumnKind::Text) => {
            values.iter().map(|value| pozzolan_contracts::variables::text(value).into()).collect()
        }
        (Wanted::Choice(values), _) => values.clone(),
        (Wanted::Range(..), ColumnKind::Text) => {
            let common = tested_labels(input, tested)?.into_iter().reduce(|a, b| &a & &b);
            common.into_iter().flatten().map(Json::from).collect()
        }
        (Wanted::Range(ends, spacing), _) => {
            let Range { low, high } = range(input, *ends, tested, extrapolate, host)?;
            return Variable::range(&input.name, low, high, *spacing);
        }
    };
    if values.is_empty() {
        return Err(dataless::no_labels(&input.name));
    }
    for value in values.iter().filter(|_| !extrapolate) {
        check_fixed(input, &Fixed::deserialize(value)?, tested)?;
    }
    Ok(Variable::Choice(values))
}

/// The labels of an input in each model's data.
fn tested_labels(input: &Column, tested: &[Table]) -> Result<Vec<BTreeSet<String>>> {
    let tables = tested.iter().filter(|table| table.column(&input.name).is_ok());
    tables.map(|table| Ok(table.texts(&input.name)?.into_iter().flatten().collect())).collect()
}

/// A model's tested values of an input, in the design's unit, if it has that input.
fn numbers(tested: &Table, input: &Column) -> Result<Option<Vec<f64>>> {
    let Ok(own) = tested.column(&input.name) else { return Ok(None) };
    let values = tested.numbers(&own.name)?;
    Ok(Some(match own.conversion_to(input)? {
        Some(conversion) => conversion.apply_all(values),
        None => values,
    }))
}

/// The range of an input in each model's data.
fn tested_ranges(input: &Column, tested: &[Table]) -> Result<Vec<Range>> {
    let columns = tested.iter().map(|table| numbers(table, input)).collect::<Result<Vec<_>>>()?;
    Ok(columns.iter().flatten().filter_map(|values| Range::of(values)).collect())
}

fn range(
    input: &Column,
    ends: [Option<f64>; 2],
    tested: &[Table],
    extrapolate: bool,
    host: Host,
) -> Result<Range> {
    let (name, ranges) = (&input.name, tested_ranges(input, tested)?);
    let data = ranges.iter().copied().reduce(Range::within);
    let (Some(low), Some(high)) =
        (ends[0].or(data.map(|data| data.low)), ends[1].or(data.map(|data| data.high)))
    else {
        return Err(dataless::no_range(name));
    };
    let wanted = Range { low, high };
    let Some(data) = data else { return Ok(wanted) };
    if let Some(constant) = ranges.iter().find(|range| range.low == range.high) {
        let value = constant.describe(input);
        host.warn(format!(
            "`{name}` is {value} in all of a model's data, so the model cannot know its effect"
        ));
    }
    let inside = wanted.within(data);
    if extrapolate && !wanted.is_empty() {
        return Ok(wanted);
    }
    if inside.is_empty() {
        let message = match data.is_empty() {
            true => format!("the models' data have no range of `{name}` in common"),
            false => {
                format!("the range of `{name}` lies outside the data, which has {}", data.describe(input))
            }
        };
        return Err(Error::new(message).help(format!("give both ends of a range, and {OUTSIDE}")));
    }
    if (inside.low, inside.high) != (low, high) {
        let range = inside.describe(input);
        host.note(format!("`{name}` is kept inside the data, at {range}: `extrapolate: true` lifts that"));
    }
    Ok(inside)
}

fn check_fixed(input: &Column, value: &Fixed, tested: &[Table]) -> Result<()> {
    let outside = |data: String| {
        Err(Error::new(format!("`{}` at {value} is outside the data, which has {data}", input.name))
            .help(OUTSIDE))
    };
    if let Some(number) = value.number() {
        let mut ranges = tested_ranges(input, tested)?.into_iter();
        let missed = ranges.find(|range| !(range.low..=range.high).contains(&number));
        return missed.map_or(Ok(()), |range| outside(range.describe(input)));
    }
    let missed =
        tested_labels(input, tested)?.into_iter().find(|labels| !labels.contains(&value.to_string()));
    missed.map_or(Ok(()), |labels| outside(names::list(labels)))
}
