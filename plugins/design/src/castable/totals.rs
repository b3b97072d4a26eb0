//! Each material of a design may lie within its tested range while their total lies far outside: a mix with
//! the least of every powder has no binder at all. This rule keeps such a total within what was tested.

use pozzolan_mixes::materials::{Constituent, Constituents, Part, Role, names_an_activator};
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

    /// Returns the rules for the binder, for the alkalis that may activate it, and for those with the water. A
    /// total counts only if it has several amounts in one unit.
    pub fn all_in(tested: &Table) -> Result<Vec<Self>> {
        let mut amounts = Constituents::of(tested)?.0;
        amounts.retain(|amount| !amount.is_share() && Role::of(&amount.column) != Role::Other);
        let columns = |belongs: &dyn Fn(&Constituent) -> bool| {
            Vec::from_iter(
                amounts.iter().filter(|amount| belongs(amount)).map(|amount| amount.column.clone()),
            )
        };
        let activators = columns(&|amount| names_an_activator(&amount.column.name));
        let mut totals = vec![("total binder", columns(&|amount| amount.part.is_powder()))];
        if !activators.is_empty() {
            totals.push((
                "total liquid",
                [columns(&|amount| amount.part == Part::Water), activators.clone()].concat(),
            ));
            totals.push(("total activator", activators));
        }
        let mut rules = Vec::new();
        for (what, columns) in totals {
            if columns.len() > 1 && columns.iter().all(|column| column.unit == columns[0].unit) {
                rules.extend(Self::new(what, columns, tested)?);
            }
        }
        Ok(rules)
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
