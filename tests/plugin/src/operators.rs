//! Defines operators that use the host's services, and that fail or wait when a test asks them to.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, thread};

use pozzolan_sdk::action::Action;
use pozzolan_sdk::arrow_array::{ArrayRef, BinaryArray};
use pozzolan_sdk::prelude::*;

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    Error,
    Panic,
    Abort,
    Segfault,
    Hang,
}

impl Fault {
    /// Fails in this way. Only `Error` returns.
    pub fn trigger(self) -> Result<()> {
        match self {
            Self::Error => bail!("the rig is broken"),
            Self::Panic => panic!("the rig blew up"),
            Self::Abort => std::process::abort(),
            #[allow(unsafe_code)]
            // SAFETY: This write is unsound on purpose, because the tests need a plugin that crashes.
            Self::Segfault => unsafe { std::ptr::dangling_mut::<u64>().write_volatile(1) },
            Self::Hang => loop {
                thread::park();
            },
        }
        Ok(())
    }
}

/// Passes a table on.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    fault: Option<Fault>,
    /// A line to print.
    print: Option<String>,
    /// Warnings to give.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    warn: Vec<String>,
    /// A file whose text becomes the column `note`.
    note: Option<FilePath>,
    /// A folder at which the task waits, until a file named `open` is there.
    gate: Option<String>,
}

/// Adds a dot to a file that is named by this process, so that a test can count the tasks that have started.
/// It then waits until the test opens the gate.
fn wait_at(gate: &Path, host: Host) -> Result<()> {
    let path = gate.join(std::process::id().to_string());
    fs::File::options().create(true).append(true).open(path)?.write_all(b".")?;
    while !gate.join("open").exists() {
        host.progress(1, 2, "at the gate")?;
        thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}

impl Operator for Step {
    const NAME: &str = "test.step";
    const INPUTS: &[Port] = &[Port::table("data", "A table.")];
    const OUTPUTS: &[Port] = &[Port::table("data", "The table.")];
    const EXAMPLE: &str = "uses: test.step\nin: { data: tests }";

    fn plan(&self, _: &mut Plan) -> Option<Vec<Shape>> {
        None
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let mut data: Table = task.input("data")?;
        if let Some(line) = &self.print {
            print!("{line}");
        }
        for warning in &self.warn {
            task.host.warn(warning);
        }
        if let Some(note) = &self.note {
            let notes = vec![fs::read_to_string(task.host.file(note)?)?; data.rows()];
            data = data.with("note", notes);
        }
        if let Some(gate) = &self.gate {
            wait_at(Path::new(gate), task.host)?;
        }
        if let Some(fault) = self.fault {
            fault.trigger()?;
        }
        Ok(vec![data.into()])
    }
}

/// Counts a table's rows and parts, and sums its numbers, one part at a time.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Total {}

impl Operator for Total {
    const NAME: &str = "test.total";
    const INPUTS: &[Port] = &[Port::table("data", "A table.")];
    const OUTPUTS: &[Port] = &[Port::table("total", "One row.").tagged(Tag::Scores)];
    const EXAMPLE: &str = "uses: test.total\nin: { data: tests }";

    fn plan(&self, _: &mut Plan) -> Option<Vec<Shape>> {
        None
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let mut parts = 0;
        let mut rows = 0;
        let mut images = 0;
        let mut sum = 0.0;
        for part in task.input::<Parts>("data")? {
            let part = part?;
            parts += 1;
            rows += part.rows() as i64;
            for (column, _) in part.columns() {
                match column.kind {
                    ColumnKind::Number => {
                        sum += part.numbers(&column.name)?.iter().filter(|x| x.is_finite()).sum::<f64>()
                    }
                    ColumnKind::Image => images += part.rows() as i64,
                    _ => {}
                }
            }
        }
        let total =
            Table::new(1).with("parts", vec![parts]).with("rows", vec![rows]).with("images", vec![images]);
        Ok(vec![total.with("sum", vec![sum]).into()])
    }
}

/// Takes each file as an image.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pictures {
    path: Glob,
}

impl Operator for Pictures {
    const NAME: &str = "test.pictures";
    const INPUTS: &[Port] = &[];
    const OUTPUTS: &[Port] = &[Port::table("data", "A row for each file.")];
    const EXAMPLE: &str = "uses: test.pictures\nwith: { path: '*.png' }";

    fn actions() -> Vec<Action> {
        vec![Action::reading(&["scan"])]
    }

    fn plan(&self, _: &mut Plan) -> Option<Vec<Shape>> {
        None
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let image: ArrayRef = Arc::new(BinaryArray::from_iter_values([fs::read(&task.file()?.path)?]));
        Ok(vec![Table::new(1).with(Column::new("image", ColumnKind::Image), image).into()])
    }
}
