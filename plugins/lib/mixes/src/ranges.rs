//! This file keeps what was tested of each input on its own: the range of its numbers, or its labels.
//!
//! A row with a value beyond those is outside the data. The ranges hold no test, so a model that is sent to
//! others can keep them.

use pozzolan_sdk::offers::TestedValues;
use pozzolan_sdk::{Result, Table};
use serde::{Deserialize, Serialize};

use crate::ages::TestedAges;
use crate::coordinates::{self, Axis, Scale};

/// A conversion of units may move a tested value by its last digit, so this share of a range is no excess.
const ROUNDING: f64 = 1e-12;

/// What was tested of each column of a table.
#[derive(Clone, Serialize, Deserialize)]
pub struct Ranges {
    axes: Vec<Axis>,
    ages: Option<TestedAges>,
}

impl Ranges {
    pub fn of(tested: &Table) -> Result<Self> {
        Ok(Self { axes: coordinates::axes(tested)?, ages: TestedAges::of(tested)? })
    }

    /// Returns the values that count as tested in a column.
    pub fn tested_values(&self, name: &str) -> TestedValues {
        let Some(axis) = self.axes.iter().find(|axis| axis.name == name) else {
            return TestedValues::Unknown;
        };
        match &axis.scale {
            Scale::Numbers { low, high, .. } => TestedValues::Numbers([*low, *high]),
            Scale::Labels(labels) => TestedValues::Texts(labels.keys().cloned().collect()),
        }
    }

    /// Returns the least tested value of a column of numbers.
    pub fn least(&self, name: &str) -> Option<f64> {
        match self.tested_values(name) {
            TestedValues::Numbers([low, _]) => Some(low),
            TestedValues::Texts(_) | TestedValues::Unknown => None,
        }
    }

    /// Returns, for each row, the names of the columns in which it has a value that is not among the
    /// [tested ones](Self::tested_values). [`widen`](Self::widen) puts every such row outside the data.
    pub fn beyond(&self, rows: &Table) -> Result<Vec<Vec<String>>> {
        let mut names_by_row = vec![Vec::new(); rows.rows()];
        for axis in &self.axes {
            for (names, excess) in names_by_row.iter_mut().zip(excesses(axis, rows)?) {
                if excess > ROUNDING {
                    names.push(axis.name.clone());
                }
            }
        }
        Ok(names_by_row)
    }

    /// Raises the distance of a row that is beyond a range to at least 1, plus the share of the range by
    /// which it is. The same goes for a row at an age that too few tests have.
    pub fn widen(&self, distances: &mut [f64], rows: &Table) -> Result<()> {
        for axis in &self.axes {
            for (distance, excess) in distances.iter_mut().zip(excesses(axis, rows)?) {
                if excess > ROUNDING {
                    *distance = distance.max(1.0 + excess);
                }
            }
        }
        if let Some(ages) = &self.ages {
            ages.widen(distances, rows)?;
        }
        Ok(())
    }
}

/// Returns how far each row lies beyond an axis, as a share of its range. A new label counts as 1, and so
/// does a missing number where no test lacked one.
fn excesses(axis: &Axis, rows: &Table) -> Result<Vec<f64>> {
    match &axis.scale {
        &Scale::Numbers { low, high, has_gaps, .. } => {
            let span = coordinates::span(low, high);
            let excess = |value: f64| {
                if value.is_nan() { f64::from(!has_gaps) } else { (low - value).max(value - high) / span }
            };
            Ok(rows.numbers(&axis.name)?.into_iter().map(excess).collect())
        }
        Scale::Labels(labels) => {
            let is_new = |label: Option<String>| label.is_some_and(|label| !labels.contains_key(&label));
            Ok(rows.texts(&axis.name)?.into_iter().map(|label| f64::from(is_new(label))).collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_with_a_value_beyond_the_tested_ones_is_outside() {
        let tested = Table::new(2).with("water", vec![150.0, 200.0]).with("cement", vec!["II", "I"]);
        let ranges = Ranges::of(&tested).unwrap();
        assert_eq!(ranges.tested_values("water"), TestedValues::Numbers([150.0, 200.0]));
        assert_eq!(ranges.tested_values("cement"), TestedValues::Texts(vec!["I".into(), "II".into()]));
        assert_eq!(ranges.tested_values("photo"), TestedValues::Unknown);

        let rows = Table::new(4)
            .with("water", vec![200.0_f64.next_up(), 200.001, f64::NAN, 100.0])
            .with("cement", vec!["I", "I", "I", "III"]);
        assert_eq!(
            ranges.beyond(&rows).unwrap(),
            [vec![], vec!["water"], vec!["water"], vec!["water", "cement"]]
        );
        let mut distances = [0.0; 4];
        ranges.widen(&mut distances, &rows).unwrap();
        assert_eq!(distances.map(|distance| distance > 1.0), [false, true, true, true]);
    }
}
