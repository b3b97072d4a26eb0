//! A dataset is a table whose metadata says which columns are its targets, its features and its groups.
//!
//! `model.dataset` writes that annotation. Whatever fits, scores, explains or changes a dataset reads it.

use pozzolan_sdk::Place;
use pozzolan_sdk::prelude::*;

/// The part that each column of a dataset plays.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DatasetColumns {
    pub targets: Vec<String>,
    /// A dataset from the first release does not say this. Use [`kind_of_target`](Self::kind_of_target).
    #[serde(default)]
    pub target_kind: Option<TargetKind>,
    /// The classes of a target that has them, in alphabetical order. A plan, and a table of photos, have
    /// none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<String>,
    /// The columns that a learner sees.
    pub features: Vec<String>,
    /// The measured columns that the features come from. In a plan, none means that they are not known.
    pub inputs: Vec<String>,
    /// The formulas that lead from the inputs to the features.
    pub derive: IndexMap<String, FormulaText>,
    /// The column that numbers the groups.
    pub group: String,
    /// What a group is, in words.
    pub grouping: String,
    /// The column of folds that the user chose.
    pub folds: Option<String>,
    /// The column that gives the age at testing.
    pub age: Option<String>,
    /// The column that names the paper, the lab or the plant, where the groups are those.
    pub source: Option<String>,
    /// The column that gives each row's place in the order of fitting, where that is not the table's order.
    pub order: Option<String>,
    /// The column that says what is doubtful in a row, where anything is.
    pub doubt: Option<String>,
    /// The laws of strength that the user has lifted, by their names.
    #[serde(default)]
    pub lifted: Vec<String>,
}

impl Annotation for DatasetColumns {
    const KEY: &str = Layout::DATASET;
}

impl DatasetColumns {
    /// Reads the annotation of a table, and fails unless that is a dataset which a learner can be fitted on.
    pub fn of(layout: &Layout) -> Result<Self> {
        let table = layout.called();
        let Some(dataset) = layout.read_annotation::<Self>()? else {
            let error = Error::new(format!("{table} is a plain table, not a dataset"));
            return Err(error.help("pass it through `model.dataset`, which names the target"));
        };
        if dataset.targets.is_empty() {
            let error = Error::new(format!("{table} has no target"));
            return Err(error.help("give its `model.dataset` a `target`"));
        }
        let needed = dataset
            .targets
            .iter()
            .chain(&dataset.features)
            .chain(&dataset.inputs)
            .chain([&dataset.group])
            .chain(&dataset.folds);
        Error::all(needed.filter_map(|name| layout.column(name).err()))?;
        Ok(dataset)
    }

    /// Returns the kind of the target. This fails if a later node has put another kind of value in its
    /// column.
    pub fn kind_of_target(&self, layout: &Layout) -> Result<TargetKind> {
        let found = TargetKind::of(&columns(layout, &self.targets));
        let declared = self.target_kind.unwrap_or(found);
        if declared != found {
            let message = format!("the target of {} no longer holds {}", layout.called(), declared.plural());
            return Err(Error::new(message).help("change the column before `model.dataset`, not after it"));
        }
        Ok(declared)
    }

    /// Returns the rows of a dataset in the order in which they are fitted. That order does not depend on the
    /// names of its files.
    pub fn fitting_order(&self, dataset: &Table) -> Result<Vec<usize>> {
        let mut rows: Vec<usize> = (0..dataset.rows()).collect();
        // A later node may have dropped the column.
        if let Some(name) = &self.order
            && dataset.array(name).is_ok()
        {
            let positions = dataset.numbers(name)?;
            rows.sort_by(|&first, &second| positions[first].total_cmp(&positions[second]));
        }
        Ok(rows)
    }

    /// Returns the column of ages, if the table has one.
    pub fn age<'a>(&self, layout: &'a Layout) -> Option<&'a Column> {
        layout.get(self.age.as_ref()?)
    }

    /// Returns the layout and the annotation of the dataset on the port `data`, where they are known. A table
    /// that is no dataset is noted as a problem.
    pub fn plan(plan: &mut Plan) -> Option<(Layout, Self)> {
        let layout = plan.layout("data")?;
        let dataset = plan.check(Place::port("data"), Self::of(&layout))?;
        Some((layout, dataset))
    }
}

/// Returns the named columns of a layout. One without any values counts as a column of numbers.
pub fn columns(layout: &Layout, names: &[String]) -> Vec<Column> {
    let mut found: Vec<Column> = names.iter().filter_map(|name| layout.get(name)).cloned().collect();
    for column in &mut found {
        if column.kind == ColumnKind::Empty {
            column.kind = ColumnKind::Number;
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_kind_of_the_target_must_be_that_of_its_column() {
        let without_kind = json!({
            "targets": ["grade"], "features": [], "inputs": [], "derive": {},
            "group": "group", "grouping": "",
        });
        let mut dataset: DatasetColumns = serde_json::from_value(without_kind).unwrap();
        let layout = Layout::new([Column::text("grade")]);
        assert_eq!(dataset.kind_of_target(&layout), Ok(TargetKind::Class));

        dataset.target_kind = Some(TargetKind::Number);
        let refusal = dataset.kind_of_target(&layout).unwrap_err().to_string();
        assert!(refusal.contains("no longer holds numbers"), "{refusal}");
    }
}
