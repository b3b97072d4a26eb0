//! `model.fit` and `model.validate` both take a dataset and a learner. This file checks in their plans that
//! the two go together, and picks the *sample*: the rows of the dataset that can be learned from.

use pozzolan_contracts::{DatasetColumns, dataset};
use pozzolan_mixes::laws::{Law, Laws};
use pozzolan_sdk::Place;
use pozzolan_sdk::arrow_array::new_empty_array;
use pozzolan_sdk::arrow_schema::DataType;
use pozzolan_sdk::formula::Derivation;
use pozzolan_sdk::prelude::*;

/// What a plan knows of the dataset on the port `data`.
pub struct PlannedDataset {
    pub layout: Layout,
    pub columns: DatasetColumns,
    pub target_kind: TargetKind,
}

impl PlannedDataset {
    /// Notes a problem if the table is no dataset, or if the learner on the port `learner` does not take its
    /// kind of target. So the user learns of that before anything is fitted.
    pub fn check(plan: &mut Plan) -> Option<Self> {
        let (layout, columns) = DatasetColumns::plan(plan)?;
        let target_kind = plan.check(Place::port("data"), columns.kind_of_target(&layout))?;
        let dataset = Self { layout, columns, target_kind };
        if let Some(learner) = plan.declaration("learner")
            && let Err(error) = learner.check_target(target_kind)
        {
            // One mistyped cell turns a column of numbers into text, so the fault may lie with the column.
            let target = &dataset.targets()[0];
            let help = format!(
                "the target `{}` holds {}: choose a learner for {}, or correct that column",
                target.name,
                target.kind.contents(),
                target_kind.plural()
            );
            plan.problem(Place::port("learner"), error.help(help));
        }
        Some(dataset)
    }

    pub fn targets(&self) -> Vec<Column> {
        dataset::columns(&self.layout, &self.columns.targets)
    }
}

/// Returns a table that has these columns and no rows.
pub fn no_rows(layout: &Layout) -> Table {
    let no_values = |kind: ColumnKind| {
        new_empty_array(&match kind {
            ColumnKind::Number => DataType::Float64,
            ColumnKind::Text => DataType::Utf8,
            ColumnKind::Boolean => DataType::Boolean,
            ColumnKind::Date => DataType::Date32,
            ColumnKind::Empty => DataType::Null,
            ColumnKind::Image | ColumnKind::Other => DataType::LargeBinary,
        })
    };
    Table::from_columns(0, layout.columns.iter().map(|column| (column.clone(), no_values(column.kind))))
}

/// The rows of a dataset that have a value for some target, in the order of fitting.
pub struct Sample {
    pub columns: DatasetColumns,
    pub target_kind: TargetKind,
    /// The position of each of these rows in the dataset.
    pub rows: Vec<usize>,
    /// The rows with all the dataset's columns.
    pub table: Table,
    /// The rows as a learner gets them.
    pub training: Training,
    /// The features are annotated with these.
    pub laws: Laws,
}

impl Sample {
    pub fn new(dataset: &Table) -> Result<Self> {
        let layout = dataset.layout();
        let columns = DatasetColumns::of(&layout)?;
        let target_kind = columns.kind_of_target(&layout)?;
        let targets = dataset.select(&columns.targets)?;
        let gaps: Vec<_> = targets.columns().map(|(_, cells)| cells.logical_nulls()).collect();
        let mut rows = columns.fitting_order(dataset)?;
        rows.retain(|&row| gaps.iter().any(|gaps| gaps.as_ref().is_none_or(|gaps| gaps.is_valid(row))));
        if rows.is_empty() {
            bail!("no row has a value for the target");
        }
        let table = dataset.take(&rows)?;
        let laws = find_laws(&table, &columns)?;
        let training = Training {
            features: laws.annotate(for_learner(&table, &columns.features)?),
            targets: for_learner(&table, &columns.targets)?,
            groups: table.numbers(&columns.group)?.into_iter().map(|group| group as u32).collect(),
        };
        Ok(Self { columns, target_kind, rows, table, training, laws })
    }

    /// Gives a model these columns of the dataset in place of its features.
    pub fn with_features(mut self, features: &[Column], host: Host) -> Result<Self> {
        self.training.features = self.table.conform(features, host)?;
        self.columns.features = features.iter().map(|feature| feature.name.clone()).collect();
        Ok(self)
    }

    pub fn group_count(&self) -> usize {
        pozzolan_mixes::count_groups(&self.training.groups)
    }
}

/// Finds the laws that hold for the targets. A strength that was logged with a negative sign obeys none.
fn find_laws(table: &Table, columns: &DatasetColumns) -> Result<Laws> {
    /// So many rows are enough to tell which way a feature moves.
    const MOST_ROWS: usize = 2000;
    let rows: Vec<usize> = (0..table.rows()).step_by(table.rows().div_ceil(MOST_ROWS)).collect();
    let layout = table.layout();
    let inputs = table.conform(&dataset::columns(&layout, &columns.inputs), Host::NONE)?.take(&rows)?;
    let derivation = Derivation::bind(&columns.derive, &inputs.layout().settled())?;
    let mut targets = dataset::columns(&layout, &columns.targets);
    targets.retain(|target| {
        table.numbers(&target.name).is_ok_and(|values| !values.iter().any(|value| *value < 0.0))
    });
    let lifted: Vec<Law> =
        Law::ALL.into_iter().filter(|law| columns.lifted.iter().any(|name| name == law.name())).collect();
    Laws::find(&inputs, &derivation, &columns.features, &targets, &lifted)
}

/// Selects some columns. Every learner gets its numbers as doubles, whatever type a file held them in.
fn for_learner(table: &Table, names: &[String]) -> Result<Table> {
    let mut columns = dataset::columns(&table.layout(), names);
    for column in &mut columns {
        if column.kind.is_numeric() {
            column.kind = ColumnKind::Number;
        }
    }
    table.conform(&columns, Host::NONE)
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::Declaration;
    use pozzolan_sdk::protocol::Planned;
    use serde_json::json;

    use super::*;
    use crate::fit::Fit;
    use crate::validate::Validate;

    /// Plans an operator for a dataset with this target, and a learner that takes these kinds of target.
    fn plan(operator: impl Operator, target: Column, taken: &[TargetKind]) -> Result<()> {
        let columns = json!({
            "targets": [target.name], "features": ["cement"], "inputs": ["cement"], "derive": {},
            "group": "group", "grouping": "",
        });
        let columns: DatasetColumns = serde_json::from_value(columns)?;
        let layout = Layout::new([Column::number("cement", None), Column::number("group", None), target]);
        let data = Planned::new("dataset", layout.with_annotation(&columns).into());

        let description = json!({ "name": "learn.some", "role": "learner", "targets": taken });
        let declaration = Declaration::new(&serde_json::from_value(description)?, IndexMap::new());
        let learner = Planned { declaration: Some(declaration), ..Planned::new("some", Shape::Unknown) };

        let mut plan =
            Plan::new([("data".into(), vec![data]), ("learner".into(), vec![learner])].into(), None);
        assert!(operator.plan(&mut plan).is_some());
        plan.verdict()
    }

    #[test]
    fn a_learner_for_another_kind_of_target_is_refused_in_the_plan() {
        let targets = [Column::number("y", None), Column::text("y"), Column::new("y", ColumnKind::Image)];
        for (target, kind) in targets.into_iter().zip(TargetKind::ALL) {
            for taken in TargetKind::ALL {
                let fitting = plan(Fit::default(), target.clone(), &[*taken]);
                assert_eq!(fitting.is_ok(), taken == kind, "{fitting:?}");
                assert_eq!(plan(Validate::default(), target.clone(), &[*taken]), fitting);
            }
        }
    }

    #[test]
    fn the_refusal_names_the_learner_and_the_column() {
        let refusal = plan(Fit::default(), Column::text("strength"), &[TargetKind::Number]).unwrap_err();
        assert_eq!(refusal.problems[0].at, Some(Place::port("learner")));
        assert_eq!(
            refusal.to_string(),
            "`learn.some` predicts numbers, not classes (the target `strength` holds text: choose a learner \
             for classes, or correct that column)"
        );
    }
}
