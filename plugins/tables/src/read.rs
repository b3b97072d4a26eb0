//! Implements `table.read`, which reads a lab's files as one table.
//!
//! The host runs it once for each file and stacks the results. The reading itself is in `pozzolan_reading`.

use pozzolan_reading::Options;
use pozzolan_sdk::action::Action;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::protocol::Level;

/// Reads delimited text, xlsx, xls, ods, Parquet, JSON Lines and MATLAB files, and stacks the files into one
/// table.
///
/// It finds the separator, the encoding, the decimal mark, the header and the units by itself, and passes
/// over titles and footers. What is ambiguous is reported with its line and column. The other settings
/// override its guesses: `pozzolan inspect FILE` shows those, and `docs/reading.md` gives the rules and the
/// limits.
///
/// Each file is read on its own, so one new file costs one task. Columns are matched by name. Where the files
/// give one different units, it is converted to one of them, SI first, and a number that meets it later needs
/// its own unit, as in `strength >= 50 MPa`. With `units`, the column has one unit whatever files arrive.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Read {
    /// The file, or a pattern such as `data/*.csv`. A `{name}` in it matches like `*`, and becomes a column.
    #[schemars(extend("counts" = ["age"]))]
    path: Glob,
    #[serde(flatten)]
    options: Options,
    /// Says how each file was read.
    #[serde(default)]
    explain: bool,
}

impl Operator for Read {
    const NAME: &str = "table.read";
    const INPUTS: &[Port] = &[];
    const OUTPUTS: &[Port] = &[Port::table("data", "The rows of all the files.")];
    const EXAMPLE: &str = "uses: table.read\nwith: { path: data/strength*.csv }";
    const EXAMPLE_RESULT: &str = "\
        cement [kg/m3],water [kg/m3],age [d],strength [MPa]\n\
        540,162,28,79.99\n\
        540,162,28,61.89\n\
        … 1030 rows";

    /// It names no extensions, since it goes by a file's content. So it gets every file that no other reader
    /// claims.
    fn actions() -> Vec<Action> {
        vec![Action::reading(&[])]
    }

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        self.options.plan(plan);
        let file = plan.file()?.clone();
        match pozzolan_reading::glance(&file.path, &self.options) {
            Ok(layout) => Some(vec![layout?.into()]),
            Err(error) => {
                // Another file may well have the sheet or the line that a setting names, so this one is
                // blamed.
                plan.trouble(error.unplaced().context(&file.name));
                None
            }
        }
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let file = task.file()?;
        let (table, account) = pozzolan_reading::read(&file.path, &self.options, task.host)
            .map_err(|error| error.context(&file.name))?;
        if self.explain {
            task.host.note(format!("how {} was read:\n  {}", file.name, account.steps.join("\n  ")));
        }
        for notice in account.notices {
            match notice.level {
                Level::Warning => task.host.warn(notice.text),
                _ => task.host.note(notice.text),
            }
        }
        Ok(vec![table.into()])
    }
}
