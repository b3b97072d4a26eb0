//! Which columns of a dataset are its targets, its features and its groups. This travels in its metadata.

use pozzolan_sdk::Place;
use pozzolan_sdk::prelude::*;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DatasetColumns {
    pub targets: Vec<String>,
    /// A dataset from version 1 does not say: there, the kind is that of the target columns.
    #[serde(default)]
    pub target_kind: Option<TargetKind>,
    /// What a learner sees.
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
    /// The column that gives each row's place in the order of fitting, where that is not the table's own.
    pub order: Option<String>,
    /// The column that says what is doubtful in a row, where anything is.
    pub doubt: Option<String>,
}

impl Annotation for DatasetColumns {
    const KEY: &str = Layout::DATASET;
}

impl DatasetColumns {
    /// The roles of a dataset that a learner can be fitted on.
    pub fn of(layout: &Layout) -> Result<Self> {
        let table = layout.called();
        let Some(roles) = layout.read_annotation::<Self>()? else {
            let error = Error::new(format!("{table} is a plain table, not a dataset"));
            return Err(error.help("pass it through `model.dataset`, which names the target"));
        };
        if roles.targets.is_empty() {
            return Err(
                Error::new(format!("{table} has no target")).help("give its `model.dataset` a `target`")
            );
        }
        let named = roles
            .targets
            .iter()
            .chain(&roles.features)
            .chain(&roles.inputs)
            .chain([&roles.group])
            .chain(&roles.folds);
        Error::all(named.filter_map(|name| layout.column(name).err()))?;
        Ok(roles)
    }

    /// The rows of a dataset in the order in which they are fitted, which does not depend on the names of its files.
    pub fn fitting_order(&self, dataset: &Table) -> Result<Vec<usize>> {
        let mut rows: Vec<usize> = (0..dataset.rows()).collect();
        // A later node may have dropped the column.
        if let Some(name) = self.order.as_ref().filter(|name| dataset.array(name).is_ok()) {
            let positions = dataset.numbers(name)?;
            rows.sort_by(|&a, &b| positions[a].total_cmp(&positions[b]));
        }
        Ok(rows)
    }

    /// The column of ages, if the table has one.
    pub fn age<'a>(&self, layout: &'a Layout) -> Option<&'a Column> {
        layout.get(self.age.as_ref()?)
    }

    /// The layout and the roles of the dataset on the port `data`, where they are known.
    pub fn plan(plan: &mut Plan) -> Option<(Layout, Self)> {
        let layout = plan.layout("data")?;
        let roles = plan.check(Place::port("data"), Self::of(&layout))?;
        Some((layout, roles))
    }
}

/// The named columns of a layout. One without any values counts as numbers.
pub fn columns(layout: &Layout, names: &[String]) -> Vec<Column> {
    let typed = |column: &Column| match column.kind {
        ColumnKind::Empty => Column { kind: ColumnKind::Number, ..column.clone() },
        _ => column.clone(),
    };
    names.iter().filter_map(|name| layout.get(name)).map(typed).collect()
}
