//! `pozzolan inspect`.

use pozzolan_engine::{Failure, Options, Study};
use serde_json::{Value as Json, json};

use crate::Outcome;
use crate::flags::Global;
use crate::listing::FormatFlag;

/// Print a data file as `table.read` reads it, and on standard error how
#[derive(clap::Args)]
pub struct Inspect {
    file: String,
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
            let (name, value) = pozzolan_engine::setting_from(assignment).map_err(Failure::mistake)?;
            settings[name] = value;
        }
        params["reading"] = settings;
        nodes["data"] = json!({ "uses": reader, "with": "$reading" });
        Ok(json!({ "pozzolan": 1, "params": params, "nodes": nodes }))
    }
}

impl Inspect {
    pub fn run(mut self, global: &Global) -> Outcome {
        self.reading.settings.insert(0, "explain=true".into());
        let (pipeline, cache) = (
            self.reading.pipeline("table.read", self.file.into(), json!({}), json!({}))?,
            tempfile::tempdir()?,
        );
        let study =
            Study::inline(pipeline, Options { cache: Some(cache.path().into()), ..global.options() })?;
        super::show::print(study, "data", self.format.chosen(global.json))
    }
}
