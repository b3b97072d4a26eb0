//! The rows of a dataset that can be learned from.

use pozzolan_sdk::prelude::*;

use crate::interval::Calibration;
use crate::possible;
use pozzolan_contracts::dataset::DatasetColumns;

pub struct Sample {
    pub roles: DatasetColumns,
    /// The positions, in the dataset, of the rows that have a target, in the order of fitting.
    pub rows: Vec<usize>,
    /// Those rows.
    pub table: Table,
    pub training: Training,
}

impl Sample {
    pub fn new(dataset: &Table) -> Result<Self> {
        let roles = DatasetColumns::of(&dataset.layout())?;
        let gaps: Vec<_> =
            dataset.select(&roles.targets)?.columns().map(|(_, cells)| cells.logical_nulls()).collect();
        let has_one =
            |row: &usize| gaps.iter().any(|gaps| gaps.as_ref().is_none_or(|gaps| gaps.is_valid(*row)));
        let rows: Vec<usize> = roles.fitting_order(dataset)?.into_iter().filter(has_one).collect();
        if rows.is_empty() {
            bail!("no row has a value for the target");
        }
        let table = dataset.take(&rows)?;
        // Every learner gets its numbers as doubles, whatever type a file held them in.
        let typed = |names: &[String]| {
            let mut columns = pozzolan_contracts::dataset::columns(&table.layout(), names);
            columns.iter_mut().filter(|c| c.kind.is_numeric()).for_each(|c| c.kind = ColumnKind::Number);
            table.conform(&columns, Host::NONE)
        };
        let groups = table.numbers(&roles.group)?.into_iter().map(|group| group as u32).collect();
        let training =
            Training { features: typed(&roles.features)?, targets: typed(&roles.targets)?, groups };
        Ok(Self { roles, rows, table, training })
    }

    pub fn groups(&self) -> usize {
        pozzolan_mixes::count(&self.training.groups)
    }

    /// For each target, whether no prediction of it may be negative.
    pub fn floors(&self) -> Result<Vec<bool>> {
        let inputs = self.table.select(&self.roles.inputs)?.layout().columns;
        let mut floors = Vec::new();
        for (target, _) in self.training.targets.columns() {
            let is_ever_negative =
                self.training.targets.numbers(&target.name)?.iter().any(|value| *value < 0.0);
            floors.push(!is_ever_negative && possible::has_floor(&target, &inputs));
        }
        Ok(floors)
    }

    /// How its intervals are calibrated for that coverage.
    pub fn calibration(&self, coverage: f64) -> Calibration<'_> {
        Calibration { groups: &self.training.groups, coverage, are_sources: self.roles.source.is_some() }
    }
}
