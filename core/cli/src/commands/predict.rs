//! `pozzolan predict` applies a saved model to data files, without any study.

use std::process::ExitCode;

use crate::exit::CommandResult;
use crate::flags::{Global, ReadingFlags};
use crate::inline::{InlinePipeline, Reading};
use crate::listing::{self, FormatFlag};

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
    reading: ReadingFlags,
    #[command(flatten)]
    format: FormatFlag,
}

impl Predict {
    pub fn run(self, global: &Global) -> CommandResult {
        let format = self.format.chosen(global.json);
        let mut pipeline = InlinePipeline::new(global)?;
        pipeline.load_model(&self.model, self.trust)?;
        pipeline.read_data(Reading {
            paths: &self.data,
            assignments: &self.reading.settings,
            explains: false,
        })?;
        pipeline.apply("predict", "predictions")?;
        pipeline.run("predictions", |shown| listing::print(shown, format))?;
        Ok(ExitCode::SUCCESS)
    }
}
