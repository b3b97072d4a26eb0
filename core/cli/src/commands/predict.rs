//! `pozzolan predict`.

use std::path::Path;

use serde_json::json;

use crate::exit::CommandResult;
use crate::flags::Global;
use crate::listing::FormatFlag;

/// Apply a saved model to the rows of a data file
#[derive(clap::Args)]
pub struct Predict {
    /// A model that a run has saved, such as results/strength.model.parquet
    model: String,
    /// The files with the model's inputs, in any units that convert, or photos or their folder
    #[arg(required = true)]
    data: Vec<String>,
    /// Let the code in a model from `python.learner` run, with all your rights
    #[arg(long)]
    trust: bool,
    #[command(flatten)]
    reading: super::inspect::ReadingFlags,
    #[command(flatten)]
    format: FormatFlag,
}

fn is_photo(path: &Path) -> bool {
    path.extension().is_some_and(|own| {
        pozzolan_sdk::ColumnKind::IMAGE_EXTENSIONS.iter().any(|known| own.eq_ignore_ascii_case(known))
    })
}

fn has_photos(path: &Path) -> bool {
    is_photo(path)
        || std::fs::read_dir(path).into_iter().flatten().flatten().any(|entry| is_photo(&entry.path()))
}

impl Predict {
    pub fn run(self, global: &Global) -> CommandResult {
        let nodes = json!({
            "model": { "uses": "model.load", "with": { "path": "$model", "trust": self.trust } },
            "predictions": { "uses": "model.predict", "in": { "model": "model", "data": "data" } },
        });
        let reader =
            if self.data.iter().all(|own| has_photos(own.as_ref())) { "image.read" } else { "table.read" };
        let pipeline =
            self.reading.pipeline(reader, self.data.into(), json!({ "model": self.model }), nodes)?;
        let cache = tempfile::tempdir()?;
        let runner = global.inline_runner(pipeline, cache.path())?;
        super::show::print(runner, "predictions", self.format.chosen(global.json))
    }
}
