//! The designs that a search may try: how points of the unit cube become inputs, and which were tested.

use std::collections::{BTreeSet, HashSet};

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, RngExt};
use pozzolan_sdk::{IntoArray, names};

use crate::inputs::{Fixed, Input, Rule};
use crate::problem::Problem;
use crate::surrogate::Surrogate;

/// Of a model with more tested rows than this, an even sample is tried as start points.
const MOST_TESTED: usize = 5000;
const OUTSIDE: &str = "set `extrapolate: true` to search outside the data all the same";

#[derive(Clone, Copy)]
struct Range {
    low: f64,
    high: f64,
}

impl Range {
    fn of(values: &[f64]) -> Option<Self> {
        let known = || values.iter().copied().filter(|value| value.is_finite());
        Some(Self { low: known().reduce(f64::min)?, high: known().reduce(f64::max)? })
    }

    fn within(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    fn is_empty(self) -> bool {
        self.low > self.high
    }

    fn value(self, coordinate: f64) -> f64 {
        (self.low * (1.0 - coordinate) + self.high * coordinate).clamp(self.low, self.high)
    }

    fn coordinate(self, value: f64) -> Option<f64> {
        let share = if self.high > self.low { (value - self.low) / (self.high - self.low) } else { 0.0 };
        share.is_finite().then(|| share.clamp(0.0, 1.0).abs())
    }

    fn describe(self, column: &Column) -> String {
        let unit = column.unit.as_ref().map_or(String::new(), |unit| format!(" {unit}"));
        match self.low == self.high {
            true => format!("{}{unit}", names::round(self.low)),
            false => format!("{} to {}{unit}", names::round(self.low), names::round(self.high)),
        }
    }
}

pub struct Domain {
    /// One for each coordinate.
    variables: Vec<(Column, Range)>,
    fixed: Vec<(Column, Fixed)>,
    /// The training inputs of each model that has them.
    tested: Vec<Table>,
}

impl Domain {
    pub fn new(problem: &Problem, models: &[impl Surrogate], host: Host) -> Result<Self> {
        let tested: Vec<Table> =
            models.iter().filter_map(|m| m.tested().transpose()).collect::<Result<_>>()?;
        let (mut variables, mut fixed, mut errors) = (Vec::new(), Vec::new(), Vec::new());
        for Input { column, rule, place } in &problem.inputs {
            let checked = match rule {
                Rule::Range(ends) => range(column, *ends, &tested, problem.extrapolate, host)
                    .map(|range| variables.push((column.clone(), range))),
                Rule::Fixed(value) => {
                    fixed.push((column.clone(), value.clone()));
                    if problem.extrapolate { Ok(()) } else { check_fixed(column, value, &tested) }
                }
            };
            errors.extend(checked.err().map(|error| error.at(place.clone())));
        }
        Error::all(errors)?;
        Ok(Self { variables, fixed, tested })
    }

    /// The inputs of the design at each point.
    pub fn designs(&self, points: &Matrix) -> Table {
        let varied = self.variables.iter().enumerate().map(|(i, (column, range))| {
            let values: Vec<f64> = points.iter_rows().map(|point| range.value(point[i])).collect();
            (column.clone(), values.into_array())
        });
        let fixed = self.fixed.iter().map(|(column, value)| (column.clone(), value.repeated(points.rows())));
        Table::from_columns(points.rows(), varied.chain(fixed))
    }

    /// The distinct points nearest to the tested rows. A variable that a row lacks is drawn at random.
    pub fn tested_points(&self, seed: u64) -> Result<Matrix> {
        let (mut random, mut seen, mut points) = (random::seeded(seed), HashSet::new(), Vec::new());
        for table in &self.tested {
            let columns = self.variables.iter().map(|(column, _)| numbers(table, column));
            let columns = columns.collect::<Result<Vec<_>>>()?;
            for row in (0..table.rows()).step_by(table.rows().div_ceil(MOST_TESTED).max(1)) {
                let known: Vec<Option<f64>> = (self.variables.iter().zip(&columns))
                    .map(|((_, range), values)| range.coordinate(values.as_ref()?[row]))
                    .collect();
                if seen.insert(known.iter().map(|x| x.map(f64::to_bits)).collect::<Vec<_>>()) {
                    points.extend(known.iter().map(|x| x.unwrap_or_else(|| random.random())));
                }
            }
        }
        Ok(Matrix::new(seen.len(), self.variables.len(), points))
    }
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
        return Err(Error::new(format!("`{name}` has no range, since no model was fitted on it"))
            .help(format!("write `vary` as a map, with `{name}: [low, high]`")));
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
        Err(Error::new(format!("`{}` is fixed at {value}, outside the data, which has {data}", input.name))
            .help(OUTSIDE))
    };
    if let Some(number) = value.number() {
        let mut ranges = tested_ranges(input, tested)?.into_iter();
        let missed = ranges.find(|range| !(range.low..=range.high).contains(&number));
        return missed.map_or(Ok(()), |range| outside(range.describe(input)));
    }
    for table in tested.iter().filter(|table| table.column(&input.name).is_ok()) {
        let labels: BTreeSet<String> = table.texts(&input.name)?.into_iter().flatten().collect();
        if !labels.contains(&value.to_string()) {
            return outside(names::list(labels));
        }
    }
    Ok(())
}
