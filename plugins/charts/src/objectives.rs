//! A table of designs says in an annotation which of its columns a search optimised, and in which direction.
//! The charts of a front read that here, and so need no settings.

use pozzolan_sdk::annotations::Front;
use pozzolan_sdk::{Layout, Result};

use crate::part::Part;

pub struct Objectives {
    pub front: Front,
    /// These are the objectives that the table still has, with the maximised ones first.
    pub names: Vec<String>,
}

impl Objectives {
    /// A table that comes from no search has none.
    pub fn of(layout: &Layout) -> Result<Self> {
        let front = layout.read_annotation::<Front>()?.unwrap_or_default();
        let columns =
            front.maximize.iter().chain(&front.minimize).filter_map(|name| layout.number(name).ok());
        let names = columns.map(|column| column.name.clone()).collect();
        Ok(Self { front, names })
    }

    /// Gives a column's label, which for an objective says which way is better.
    pub fn label(&self, part: &Part, column: &str) -> Result<String> {
        let name = part.table.column(column)?.name;
        let mut label = part.label(column)?;
        if self.front.maximize.contains(&name) {
            label += " (higher is better)";
        } else if self.front.minimize.contains(&name) {
            label += " (lower is better)";
        }
        Ok(label)
    }

    /// Gives the columns that tell several fronts in one table apart.
    pub fn series_columns(&self, data: &Part) -> Vec<String> {
        let usual = data.key_columns(self.front.series.as_deref().as_slice());
        data.series_columns(None, usual)
    }
}
