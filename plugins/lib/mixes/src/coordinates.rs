//! Rows become points in a space in which each column's range has length 1.
//!
//! In that space kilograms of cement, litres of admixture and labels can be compared, so both the grouping of
//! tests and the distance from the tested mixes are worked out in it.

use std::collections::BTreeMap;

use pozzolan_sdk::{ColumnKind, Matrix, Result, Table, statistics};
use serde::{Deserialize, Serialize};

/// Two rows are one mix if no coordinate differs by more than this. It was chosen by trial: a larger value
/// joins mixes that were designed to differ, and a smaller one parts copies that were rounded differently.
pub const TOLERANCE: f64 = 0.02;

/// A missing value has this coordinate, which is far from every real one.
pub const MISSING: f64 = -1e3;
/// A label that no test had is as far from the missing value as that is from the known labels.
const UNKNOWN_LABEL: f64 = 2.0 * MISSING;
/// Coordinates are cut off here, so that their squares stay finite.
const FARTHEST: f64 = 1e9;

/// Labs round their amounts to one of these steps.
const ROUNDING_STEPS: [f64; 4] = [1.0, 0.1, 0.01, 0.001];
/// A step that the range holds fewer times than this would have wiped the differences out.
const FEWEST_STEPS_IN_RANGE: f64 = 5.0;

/// The values that a column has. It is stored in shared models.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    Numbers {
        low: f64,
        high: f64,
        /// Whether some of the values are missing.
        has_gaps: bool,
        /// The step, such as 1 or 0.1, to which some of the values seem to have been rounded.
        rounded_to: Option<f64>,
    },
    /// Each label with its coordinate. Different labels lie at least 1 apart.
    Labels(BTreeMap<String, usize>),
}

impl Scale {
    fn of_numbers(numbers: &[f64]) -> Self {
        let known: Vec<f64> = numbers.iter().copied().filter(|number| number.is_finite()).collect();
        let [low, high] = if known.is_empty() { [0.0, 0.0] } else { statistics::ends(known.iter().copied()) };
        let step = ROUNDING_STEPS.into_iter().find(|step| FEWEST_STEPS_IN_RANGE * step <= high - low);
        Self::Numbers {
            low,
            high,
            has_gaps: known.len() < numbers.len(),
            rounded_to: step.filter(|step| is_partly_rounded(&known, *step)),
        }
    }

    fn of_labels(cells: Vec<Option<String>>) -> Self {
        let mut labels = BTreeMap::new();
        for label in cells.into_iter().flatten() {
            let next = labels.len();
            labels.entry(label).or_insert(next);
        }
        Self::Labels(labels)
    }
}

/// Says whether some of the numbers are multiples of a step, and others are not. A zero says nothing.
fn is_partly_rounded(numbers: &[f64], step: f64) -> bool {
    let is_multiple = |number: &f64| (number / step - (number / step).round()).abs() < 1e-6;
    numbers.iter().any(|number| *number != 0.0 && is_multiple(number)) && !numbers.iter().all(is_multiple)
}

/// One dimension of the space.
#[derive(Clone, Serialize, Deserialize)]
pub struct Axis {
    /// The name of the column.
    pub name: String,
    pub scale: Scale,
}

impl Axis {
    pub fn has_numbers(&self) -> bool {
        matches!(self.scale, Scale::Numbers { .. })
    }

    fn coordinates(&self, table: &Table) -> Result<Vec<f64>> {
        match &self.scale {
            Scale::Numbers { low, high, .. } => {
                let numbers = table.numbers(&self.name)?;
                Ok(numbers.into_iter().map(|number| number_coordinate(number, *low, *high)).collect())
            }
            Scale::Labels(labels) => {
                let cells = table.texts(&self.name)?;
                Ok(cells.into_iter().map(|label| label_coordinate(label, labels)).collect())
            }
        }
    }
}

#[inline]
fn number_coordinate(number: f64, low: f64, high: f64) -> f64 {
    if number.is_finite() { ((number - low) / span(low, high)).clamp(-FARTHEST, FARTHEST) } else { MISSING }
}

fn label_coordinate(label: Option<String>, labels: &BTreeMap<String, usize>) -> f64 {
    let Some(label) = label else { return MISSING };
    labels.get(&label).map_or(UNKNOWN_LABEL, |&position| position as f64)
}

/// Returns the length that counts as 1 on an axis: that of the range, or for a constant its size.
#[inline]
pub fn span(low: f64, high: f64) -> f64 {
    if high - low > 0.0 {
        high - low
    } else if high.abs() > 0.0 {
        high.abs()
    } else {
        1.0
    }
}

/// Returns an axis for each of a table's columns of numbers and of text.
pub fn axes(table: &Table) -> Result<Vec<Axis>> {
    let mut axes = Vec::new();
    for (column, _) in table.columns() {
        let scale = if column.kind.is_numeric() {
            Scale::of_numbers(&table.numbers(&column.name)?)
        } else if column.kind == ColumnKind::Text {
            Scale::of_labels(table.texts(&column.name)?)
        } else {
            continue;
        };
        axes.push(Axis { name: column.name, scale });
    }
    Ok(axes)
}

/// Returns the coordinates of a table's rows, with a column for each axis.
pub fn points(axes: &[Axis], table: &Table) -> Result<Matrix> {
    let columns = axes.iter().map(|axis| axis.coordinates(table)).collect::<Result<Vec<_>>>()?;
    Ok(Matrix::from_columns(table.rows(), &columns))
}
