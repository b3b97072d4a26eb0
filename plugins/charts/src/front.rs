//! What a table of designs says of its objectives.

use pozzolan_sdk::Annotation;
use pozzolan_sdk::annotations::Front;

use crate::chart::prelude::*;

pub struct Objectives {
    pub front: Front,
    /// Those that the table still has, the maximised ones first.
    pub names: Vec<String>,
}

impl Objectives {
    pub fn of(layout: &Layout) -> Self {
        let front: Front = layout.annotation(Front::KEY).unwrap_or_default();
        let found = front.maximize.iter().chain(&front.minimize).filter_map(|name| layout.number(name).ok());
        Self { names: found.map(|column| column.name.clone()).collect(), front }
    }

    /// A column's label, which says which way is better.
    pub fn label(&self, part: &Part, column: &str) -> Result<String> {
        let name = part.table.column(column)?.name;
        let direction = match (self.front.maximize.contains(&name), self.front.minimize.contains(&name)) {
            (true, _) => " (higher is better)",
            (_, true) => " (lower is better)",
            _ => "",
        };
        Ok(part.label(column)? + direction)
    }

    /// The columns that tell several fronts in one table apart.
    pub fn series(&self, data: &Part) -> Vec<String> {
        data.series_columns(None, data.and_choices(&Vec::from_iter(self.front.series.as_deref())))
    }
}
