//! `pozzolan inspect` shows how a data file is read, or what a saved model holds, without any study.

use std::process::ExitCode;

use pozzolan_run::Shown;
use pozzolan_sdk::{Result, Value};
use pozzolan_store::saved;

use crate::exit::CommandResult;
use crate::flags::{Global, ReadingFlags};
use crate::inline::{DATA_NODE, InlinePipeline, Reading};
use crate::listing::{self, Format, FormatFlag};
use crate::terminal::{printable, say};

/// Print a data file as `table.read` reads it, and on standard error how; or say what a saved model holds
#[derive(clap::Args)]
pub struct Inspect {
    file: String,
    /// Let the code in a model from `python.learner` run, with all your rights
    #[arg(long)]
    trust: bool,
    #[command(flatten)]
    reading: ReadingFlags,
    #[command(flatten)]
    format: FormatFlag,
}

impl Inspect {
    pub fn run(self, global: &Global) -> CommandResult {
        let format = self.format.chosen(global.json);
        let mut pipeline = InlinePipeline::new(global)?;
        if saved::is_saved_value(self.file.as_ref()) {
            pipeline.load_model(&self.file, self.trust)?;
            pipeline.apply("describe", "description")?;
            pipeline.run("description", |shown| print_description(shown, format))?;
        } else {
            let assignments = &self.reading.settings;
            pipeline.read_data(Reading { paths: &[self.file], assignments, explains: true })?;
            pipeline.run(DATA_NODE, |shown| listing::print(shown, format))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// For reading, each row is printed as `topic: detail`, since an aligned table would cut the sentences short.
fn print_description(shown: Shown, format: Format) -> Result<()> {
    if format != Format::Table {
        return listing::print(shown, format);
    }
    for (_, value) in shown.values {
        let Value::Table(read) = value else { continue };
        let table = read().whole()?;
        let columns = (0..table.columns().count()).map(|i| table.texts_at(i)).collect::<Result<Vec<_>>>()?;
        for row in 0..table.rows() {
            let cells: Vec<&str> = columns.iter().map(|cells| cells[row].as_deref().unwrap_or("")).collect();
            say(printable(&cells.join(": ")));
        }
    }
    Ok(())
}
