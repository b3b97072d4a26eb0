//! `table.read`: a lab's files as one table.

use pozzolan_sdk::SourceFile;
use pozzolan_sdk::prelude::*;

/// Enough rows to tell what a column holds.
const ROWS_TO_PLAN: usize = 1000;

/// Reads CSV and Parquet files, and stacks them into one table.
///
/// A unit in brackets after a column's name, as in `strength [MPa]` or `Load (kN)`, becomes the column's unit.
/// Each file is read on its own, so one new file costs one task. Columns are matched by name, and converted to
/// the unit of the first file that has them.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Read {
    /// The file, or a pattern such as `data/*.csv`. A `{name}` in it matches like `*`, and becomes a column.
    path: Glob,
    /// The units of columns whose headings have none, such as `{ Time: d }`.
    #[serde(default)]
    units: IndexMap<String, String>,
}

impl Operator for Read {
    const NAME: &str = "table.read";
    const INPUTS: &[Port] = &[];
    const OUTPUTS: &[Port] = &[Port::table("data", "The rows of all the files.")];
    const EXAMPLE: &str = "uses: table.read\nwith: { path: data/strength*.csv }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        for (name, unit) in self.units.iter().filter(|(_, unit)| Unit::parse(unit).is_none()) {
            plan.problem(at!("units", name), Error::new(format!("`{unit}` is not a unit that is known")));
        }
        let table = self.read(plan.file()?, ROWS_TO_PLAN).map_err(|error| plan.trouble(error)).ok()?;
        Some(vec![table.layout().into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        Ok(vec![self.read(task.file()?, usize::MAX)?.into()])
    }
}

impl Read {
    fn read(&self, file: &SourceFile, most_rows: usize) -> Result<Table> {
        let mut table =
            pozzolan_reading::read(&file.path, most_rows).map_err(|error| error.context(&file.name))?;
        for (name, unit) in &self.units {
            if let Ok(column @ Column { unit: None, .. }) = table.column(name) {
                let values = table.array(name)?.clone();
                table = table.with(Column { unit: Unit::parse(unit), ..column }, values);
            }
        }
        Ok(table)
    }
}
