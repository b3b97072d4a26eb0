//! Each material of a design may lie within its tested range while their total lies far outside: a mix with
//! the least of every powder has no binder at all. This rule keeps such a total within what was tested.

use pozzolan_mixes::materials::Constituents;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{names, statistics};

use crate::problem::WEIGHING_TOLERANCE;

pub struct Total {
    /// This is what it is a total of, in words.
    what: &'static str,
    columns: Vec<Column>,
    tested_range: [f64; 2],
}

impl Total {
    /// Returns the rule for the sum of some columns, unless no tested mix has a value in them all.
    pub fn new(what: &'static str, columns: Vec<Column>, tested: &Table) -> Result<Option<Self>> {
        let tested_range = statistics::ends(sums(&columns, tested)?);
        Ok(Some(Self { what, columns, tested_range }).filter(|_| tested_range[1] > 0.0))
    }

    /// Returns the rule for the binder, if the mixes have several powders in one unit.
    pub fn of_binder(tested: &Table) -> Result<Option<Self>> {
        let mut powders = Constituents::of(tested)?.0;
        powders.retain(|powder| powder.part.is_powder() && !powder.is_share());
        let columns: Vec<Column> = powders.into_iter().map(|powder| powder.column).collect();
        if columns.len() < 2 || columns.iter().any(|column| column.unit != columns[0].unit) {
            return Ok(None);
        }
        Self::new("binder", columns, tested)
    }

    pub fn reads(&self, column: &Column) -> bool {
        self.columns.iter().any(|summed| summed.name == column.name)
    }

    pub fn departures(&self, designs: &Table) -> Result<Vec<f64>> {
        let [least, most] = self.tested_range;
        let half_width = (most - least) / 2.0 + WEIGHING_TOLERANCE * most;
        let sums = sums(&self.columns, designs)?;
        Ok(sums.into_iter().map(|sum| (sum - least.midpoint(most)) / half_width).collect())
    }

    pub fn in_words(&self) -> String {
        let [least, most] = self.tested_range;
        format!(
            "have a {} of {} to {}, as in the tested mixes",
            self.what,
            names::round(least),
            self.columns[0].amount(most)
        )
    }
}

fn sums(columns: &[Column], mixes: &Table) -> Result<Vec<f64>> {
    let mut sums = vec![0.0; mixes.rows()];
    for column in columns {
        for (sum, amount) in sums.iter_mut().zip(mixes.numbers(&column.name)?) {
            *sum += amount;
        }
    }
    Ok(sums)
}
