//! `pozzolan inspect`.

use std::path::Path;
use std::process::ExitCode;

use pozzolan_pipeline::Failure;
use pozzolan_run::Shown;
use pozzolan_sdk::Value;
use pozzolan_store::saved;
use serde_json::{Value as Json, json};

use crate::exit::CommandResult;
use crate::flags::Global;
use crate::listing::{self, Format, FormatFlag};
use crate::terminal::{Console, Mode, say};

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

#[derive(clap::Args)]
pub struct ReadingFlags {
    /// A setting of `table.read`, such as decimal=comma or preamble=true
    #[arg(long = "set", visible_alias = "with", value_name = "NAME=VALUE")]
    settings: Vec<String>,
}

impl ReadingFlags {
    /// A pipeline whose node `data` reads `files`, beside other `nodes`. Whatever the user typed is passed as a
    /// parameter, in which a `$` means nothing.
    pub fn pipeline(
        &self,
        reader: &str,
        files: Json,
        mut params: Json,
        mut nodes: Json,
    ) -> Result<Json, Failure> {
        let mut settings = json!({ "path": files });
        for assignment in &self.settings {
            let (name, value) = pozzolan_pipeline::setting_from(assignment).map_err(Failure::mistake)?;
            settings[name] = value;
        }
        params["reading"] = settings;
        nodes["data"] = json!({ "uses": reader, "with": "$reading" });
        Ok(json!({ "pozzolan": 1, "params": params, "nodes": nodes }))
    }
}

impl Inspect {
    pub fn run(mut self, global: &Global) -> CommandResult {
        let format = self.format.chosen(global.json);
        let cache = tempfile::tempdir()?;
        if saved::is_saved_value(self.file.as_ref()) {
            return self.describe_model(global, cache.path(), format);
        }
        self.reading.settings.insert(0, "explain=true".into());
        let pipeline = self.reading.pipeline("table.read", self.file.into(), json!({}), json!({}))?;
        super::show::print(global.inline_runner(pipeline, cache.path())?, "data", format)
    }

    fn describe_model(self, global: &Global, cache: &Path, format: Format) -> CommandResult {
        let pipeline = json!({
            "pozzolan": 1,
            "params": { "model": self.file },
            "nodes": {
                "model": { "uses": "model.load", "with": { "path": "$model", "trust": self.trust } },
                "description": { "uses": "model.describe", "in": { "model": "model" } },
            },
        });
        let mut runner = global.inline_runner(pipeline, cache)?;
        if format != Format::Table {
            return super::show::print(runner, "description", format);
        }
        let mut console = Console::new(Mode::Notices);
        pozzolan_run::show(&mut runner, "description", &mut console, print_sentences)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Prints each row as a line of its own, since an aligned table would cut the sentences short.
fn print_sentences(shown: Shown) -> pozzolan_sdk::Result<()> {
    for (_, value) in shown.values {
        let Value::Table(read) = value else { continue };
        let description = read().whole()?;
        for (topic, detail) in description.texts("topic")?.iter().flatten().zip(description.texts("detail")?)
        {
            say(listing::printable(&format!("{topic}: {}", detail.unwrap_or_default())));
        }
    }
    Ok(())
}
