//! This turns points of the unit cube into designs, and tested mixes into points.

use std::collections::HashSet;

use pozzolan_contracts::variables::{self, Spacing, Variable};
use pozzolan_mixes::materials::Part;
use pozzolan_mixes::vocabulary;
use pozzolan_sdk::IntoArray;
use pozzolan_sdk::arrow_array::ArrayRef;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, RngExt};
use serde_json::Value as Json;

use super::bounds::{Bounds, Extrapolation};
use super::levels::{self, Levels};
use crate::models::{MOST_TESTED_ROWS, Surrogate, TestedInputs, evenly_spaced_rows, numbers_for};
use crate::problem::{Assignment, Problem};
use crate::proportions;

/// Amounts that differ by less than this share of their range count as the same, since no batch is weighed
/// out exactly. It was chosen by trial: a larger share takes more tested mixes for one and the same.
pub const SAME_AMOUNT: f64 = 0.02;
/// Where the data have no range, amounts are the same if they differ by no more than this share of their
/// size. That allows for the rounding in a conversion of units.
const ROUNDING: f64 = 1e-9;

/// Where nothing has been tested, a material is absent or has at least this share of its range.
const LEAST_UNTESTED_DOSE: f64 = 0.1;
/// Less of a powder than this share of its range is a trace, even if some table has one.
const TRACE_OF_A_POWDER: f64 = 0.05;

pub struct DesignSpace<'a> {
    problem: &'a Problem,
    /// There is one axis for each coordinate of a point.
    axes: Vec<Axis<'a>>,
    /// There is one for each variable that is a range of numbers.
    pub levels: Vec<Levels>,
    pub tested: TestedInputs,
    pub extrapolation: Extrapolation,
    /// For each model with data, these are the tested rows that [agree](Self::matching_fixed_inputs) with the
    /// fixed inputs. Only they can be compared with a design.
    pub comparable_tests: Vec<Table>,
}

/// A design variable, with the values that it may take.
struct Axis<'a> {
    column: &'a Column,
    variable: Variable,
    /// For an amount that is rounded for weighing, a unit has so many steps.
    steps_per_unit: Option<f64>,
}

impl<'a> DesignSpace<'a> {
    /// Fails with every input whose range or value the models' data do not allow.
    pub fn new(
        problem: &'a Problem,
        models: &[impl Surrogate],
        extrapolation: Extrapolation,
        host: Host,
    ) -> Result<Self> {
        let tested = TestedInputs::of(models)?;
        let bounds = Bounds { tested: &tested, extrapolation, host };
        let mut axes = Vec::new();
        let mut errors = Vec::new();
        for input in &problem.inputs {
            match Axis::of(&input.column, &input.assignment, &bounds) {
                Ok(Some(axis)) => axes.push(axis),
                Ok(None) => {}
                Err(error) => errors.push(error.at(input.place.clone())),
            }
        }
        Error::all(errors)?;

        let mut levels = Vec::new();
        for (position, axis) in axes.iter_mut().enumerate() {
            let mut least_dose = None;
            let is_weighed = Part::of(axis.column) != Part::Other || vocabulary::is_material(axis.column);
            if let Variable::Range { low, high, spacing } = axis.variable
                && problem.is_castable
                && is_weighed
            {
                let is_untested = low == 0.0 && tested.ranges(axis.column)?.is_empty();
                least_dose = if is_untested {
                    Some(LEAST_UNTESTED_DOSE * high)
                } else {
                    let trace =
                        if Part::of(axis.column).is_powder() { TRACE_OF_A_POWDER * high } else { 0.0 };
                    tested.least_dose(axis.column)?.map(|dose| dose.max(trace))
                };
                if spacing == Spacing::default() {
                    axis.steps_per_unit = Some(levels::steps_per_unit(low, high));
                }
            }
            levels.extend(Levels::of(position, &axis.variable, axis.steps_per_unit, least_dose));
        }

        let mut space = Self { problem, axes, levels, tested, extrapolation, comparable_tests: Vec::new() };
        for table in &space.tested.tables {
            let comparable = space.matching_fixed_inputs(table)?;
            space.comparable_tests.push(comparable);
        }
        Ok(space)
    }

    pub fn dimensions(&self) -> usize {
        self.axes.len()
    }

    /// Returns the number of values of each variable, or 0 for one that is continuous.
    pub fn steps(&self) -> Vec<usize> {
        self.axes.iter().map(|axis| axis.variable.steps()).collect()
    }

    /// Returns what an optimizer must know of the space, as yet without start points or a budget.
    pub fn for_optimizer(&self, objectives: usize) -> Space {
        Space { dimensions: self.dimensions(), objectives, steps: self.steps(), ..Space::default() }
    }

    /// Returns the positions of the coordinates whose variables are continuous.
    pub fn continuous_coordinates(&self) -> Vec<usize> {
        (0..self.axes.len()).filter(|&i| self.axes[i].variable.steps() == 0).collect()
    }

    /// Returns the design at each point: its variables, and then the inputs that are fixed in all cases.
    pub fn designs(&self, points: &Matrix) -> Table {
        let mut columns = Vec::with_capacity(self.axes.len());
        for (i, axis) in self.axes.iter().enumerate() {
            let coordinates = points.iter_rows().map(|point| point[i]);
            columns.push((axis.column.clone(), axis.values_at(coordinates)));
        }
        self.problem.with_fixed_inputs(Table::from_columns(points.rows(), columns))
    }

    /// Like [`designs`](Self::designs), but a variable of whole numbers also takes the values between those,
    /// so that a formula has a slope in it.
    pub fn designs_between_steps(&self, points: &Matrix) -> Table {
        let mut designs = self.designs(points);
        for (i, axis) in self.axes.iter().enumerate() {
            if let Variable::Range { low, high, spacing: Spacing { whole: true, log: false } } = axis.variable
            {
                let value = |point: &[f64]| (low - 0.5 + point[i] * (high - low + 1.0)).clamp(low, high);
                designs = designs.with(axis.column, Vec::from_iter(points.iter_rows().map(value)));
            }
        }
        designs
    }

    /// Returns the point that is nearest to each mix, with NaN for a variable that the mix lacks.
    pub fn nearest_points(&self, mixes: &Table) -> Result<Matrix> {
        let mut columns = Vec::new();
        for axis in &self.axes {
            let values = axis.values_in(mixes)?;
            let coordinates = values.iter().map(|value| axis.variable.coordinate(value).unwrap_or(f64::NAN));
            columns.push(coordinates.collect());
        }
        Ok(Matrix::from_columns(mixes.rows(), &columns))
    }

    /// Says of each mix whether all its variables are within their ranges or among their choices.
    pub fn contains(&self, mixes: &Table) -> Result<Vec<bool>> {
        let mut are_inside = vec![true; mixes.rows()];
        for axis in &self.axes {
            for (is_inside, value) in are_inside.iter_mut().zip(axis.values_in(mixes)?) {
                *is_inside &= axis.variable.spans(&value);
            }
        }
        Ok(are_inside)
    }

    /// Returns the mixes that were cast with each fixed input at its value. A fixed age does not count, since
    /// a mix passes through every age.
    pub fn matching_fixed_inputs(&self, mixes: &Table) -> Result<Table> {
        let mut rows: Vec<usize> = (0..mixes.rows()).collect();
        for input in &self.problem.inputs {
            let column = &input.column;
            let Assignment::Fixed(value) = &input.assignment else { continue };
            if pozzolan_mixes::is_age(column) || mixes.column(&column.name).is_err() {
                continue;
            }
            if let Some(number) = value.number() {
                let values = numbers_for(column, mixes)?.unwrap_or_default();
                let mut tolerance = ROUNDING * number.abs();
                for range in self.tested.ranges(column)? {
                    tolerance = tolerance.max(SAME_AMOUNT * (range.high - range.low));
                }
                rows.retain(|&row| (values[row] - number).abs() <= tolerance);
            } else {
                let labels = mixes.texts(&column.name)?;
                let wanted = Some(value.to_string());
                rows.retain(|&row| labels[row] == wanted);
            }
        }
        mixes.take(&rows)
    }

    /// Returns the distinct points of the tested mixes that are designs of this space: they agree with the
    /// fixed inputs, and every variable is within its range.
    pub fn tested_designs(&self) -> Result<Matrix> {
        let mut seen = HashSet::new();
        let mut coordinates = Vec::new();
        for table in &self.comparable_tests {
            let points = self.nearest_points(table)?;
            let is_inside = self.contains(table)?;
            for row in evenly_spaced_rows(table.rows(), MOST_TESTED_ROWS) {
                let point = points.row(row);
                let is_complete = !point.iter().any(|coordinate| coordinate.is_nan());
                if is_inside[row] && is_complete && seen.insert(bits_of(point)) {
                    coordinates.extend(point);
                }
            }
        }
        Ok(Matrix::new(seen.len(), self.dimensions(), coordinates))
    }

    /// Returns the distinct points that are nearest to the tested rows, for an optimizer to start from. A
    /// variable that a row lacks is drawn at random.
    pub fn points_near_tests(&self, seed: u64) -> Result<Matrix> {
        let mut random = random::seeded(seed);
        let mut seen = HashSet::new();
        let mut coordinates = Vec::new();
        for table in &self.tested.tables {
            let points = self.nearest_points(table)?;
            for row in evenly_spaced_rows(table.rows(), MOST_TESTED_ROWS) {
                let point = points.row(row);
                if !seen.insert(bits_of(point)) {
                    continue;
                }
                for &coordinate in point {
                    coordinates.push(if coordinate.is_nan() { random.random() } else { coordinate });
                }
            }
        }
        Ok(Matrix::new(seen.len(), self.dimensions(), coordinates))
    }
}

/// Floating-point numbers cannot be kept in a set, but their bits can.
fn bits_of(point: &[f64]) -> Vec<u64> {
    point.iter().map(|coordinate| coordinate.to_bits()).collect()
}

impl<'a> Axis<'a> {
    /// Returns the axis of an input that an optimizer varies. Any other input has none, and is only checked.
    fn of(column: &'a Column, assignment: &Assignment, bounds: &Bounds) -> Result<Option<Self>> {
        match assignment {
            Assignment::Varied(wanted) => {
                return Ok(Some(Self {
                    column,
                    variable: bounds.of_variable(column, wanted)?,
                    steps_per_unit: None,
                }));
            }
            Assignment::FromCandidates => {}
            Assignment::Fixed(value) => bounds.check_value(column, value)?,
            Assignment::PerCase(values) => {
                for value in values {
                    bounds.check_value(column, value)?;
                }
            }
        }
        Ok(None)
    }

    fn values_at(&self, coordinates: impl Iterator<Item = f64>) -> ArrayRef {
        let variable = &self.variable;
        match self.column.kind {
            ColumnKind::Text => {
                let labels = coordinates.map(|coordinate| variables::text(&variable.value(coordinate)));
                labels.collect::<Vec<String>>().into_array()
            }
            ColumnKind::Boolean => {
                let flags = coordinates.map(|coordinate| variable.number(coordinate) != 0.0);
                flags.collect::<Vec<bool>>().into_array()
            }
            _ => coordinates
                .map(|coordinate| self.tidied(variable.number(coordinate)))
                .collect::<Vec<f64>>()
                .into_array(),
        }
    }

    /// A coordinate cannot stand for a round amount exactly, so one that is round but for its last digits is
    /// made so.
    #[inline]
    fn tidied(&self, amount: f64) -> f64 {
        let Some(steps_per_unit) = self.steps_per_unit else { return amount };
        let steps = amount * steps_per_unit;
        if (steps - steps.round()).abs() < ROUNDING * steps.abs().max(1.0) {
            steps.round() / steps_per_unit
        } else {
            amount
        }
    }

    /// Returns each mix's value of the variable, which is null where the mix lacks it.
    fn values_in(&self, mixes: &Table) -> Result<Vec<Json>> {
        let mut values: Vec<Json> = if self.column.kind == ColumnKind::Text {
            mixes.texts(&self.column.name).unwrap_or_default().into_iter().map(Json::from).collect()
        } else {
            let mut numbers = numbers_for(self.column, mixes)?;
            if let (None, &Variable::Range { high, .. }) = (&numbers, &self.variable) {
                numbers = proportions::of_tested_mixes(self.column, high, mixes)?;
            }
            numbers.unwrap_or_default().into_iter().map(Json::from).collect()
        };
        values.resize(mixes.rows(), Json::Null);
        Ok(values)
    }
}
