//! Rows as points in a space in which each column's range has length 1.

use std::collections::BTreeMap;

use pozzolan_sdk::{ColumnKind, Matrix, Result, Table};
use serde::{Deserialize, Serialize};

/// The place of a missing value, far from every real one.
pub const MISSING: f64 = -1e3;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    Numbers {
        low: f64,
        high: f64,
        has_gaps: bool,
        /// The step, such as 1 or 0.1, to which some of the values seem to have been rounded.
        rounded_to: Option<f64>,
    },
    /// Different labels lie at least 1 apart.
    Labels(BTreeMap<String, usize>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Axis {
    pub name: String,
    pub scale: Scale,
}

/// The axes of a table's columns of numbers and text.
pub fn axes(table: &Table) -> Result<Vec<Axis>> {
    let mut axes = Vec::new();
    for (column, _) in table.columns() {
        let scale = if column.kind.is_numeric() {
            let numbers = table.numbers(&column.name)?;
            let known = || numbers.iter().copied().filter(|x| x.is_finite());
            let [low, high] = Some(pozzolan_sdk::statistics::ends(known()))
                .filter(|own| own[0] <= own[1])
                .unwrap_or_default();
            let is_mixed = |step: &f64| {
                let is_round = |x: &f64| (x / step - (x / step).round()).abs() < 1e-6;
                known().filter(|x| *x != 0.0).any(|x| is_round(&x)) && !known().all(|x| is_round(&x))
            };
            // A step that is large beside the range would have wiped the differences out.
            let rounded_to =
                [1.0, 0.1, 0.01, 0.001].into_iter().find(|step| 5.0 * step <= high - low).filter(is_mixed);
            Scale::Numbers { low, high, has_gaps: known().count() < numbers.len(), rounded_to }
        } else if column.kind == ColumnKind::Text {
            let mut labels = BTreeMap::new();
            for label in table.texts(&column.name)?.into_iter().flatten() {
                let next = labels.len();
                labels.entry(label).or_insert(next);
            }
            Scale::Labels(labels)
        } else {
            continue;
        };
        axes.push(Axis { name: column.name, scale });
    }
    Ok(axes)
}

impl Axis {
    /// The length of the range, or for a constant its size.
    pub fn span(low: f64, high: f64) -> f64 {
        [high - low, high.abs(), 1.0].into_iter().find(|span| *span > 0.0).unwrap_or(1.0)
    }

    fn coordinates(&self, table: &Table) -> Result<Vec<f64>> {
        Ok(match &self.scale {
            Scale::Numbers { low, high, .. } => {
                let place = |x: f64| {
                    if x.is_finite() {
                        ((x - low) / Self::span(*low, *high)).clamp(-1e9, 1e9)
                    } else {
                        MISSING
                    }
                };
                table.numbers(&self.name)?.into_iter().map(place).collect()
            }
            Scale::Labels(labels) => {
                let place = |label: String| labels.get(&label).map_or(2.0 * MISSING, |&i| i as f64);
                table.texts(&self.name)?.into_iter().map(|label| label.map_or(MISSING, place)).collect()
            }
        })
    }
}

/// The rows of a table along some axes.
pub fn points(axes: &[Axis], table: &Table) -> Result<Matrix> {
    let columns = axes.iter().map(|axis| axis.coordinates(table));
    Ok(Matrix::from_columns(table.rows(), &columns.collect::<Result<Vec<_>>>()?))
}
