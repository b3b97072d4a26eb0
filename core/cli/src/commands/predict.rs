//! `pozzolan predict`.

use pozzolan_engine::{Options, Study};
use serde_json::json;

use crate::Outcome;
use crate::flags::Global;
use crate::listing::FormatFlag;

/// Apply a saved model to the rows of a data file
#[derive(clap::Args)]
pub struct Predict {
    /// A model that a run has saved, such as results/strength.model.parquet
    model: String,
    /// The files with the model's inputs, in any units that convert
    #[arg(required = true)]
    data: Vec<String>,
    #[command(flatten)]
    format: FormatFlag,
}

impl Predict {
    pub fn run(self, global: &Global) -> Outcome {
        let pipeline = json!({
            "pozzolan": 1,
            "params": { "model": self.model, "data": self.data },
            "nodes": {
                "model": { "uses": "model.load", "with": { "path": "$model" } },
                "data": { "uses": "table.read", "with": { "path": "$data" } },
                "predictions": { "uses": "model.predict", "in": { "model": "model", "data": "data" } },
            },
        });
        let cache = tempfile::tempdir()?;
        let study =
            Study::inline(pipeline, Options { cache: Some(cache.path().into()), ..global.options() })?;
        super::show::print(study, "predictions", self.format.chosen(global.json))
    }
}
