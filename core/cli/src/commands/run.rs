//! `pozzolan run`.

use std::process::ExitCode;

use pozzolan_sdk::Error;

use crate::Outcome;
use crate::flags::{Global, RequestFlags, StudyFlags};
use crate::terminal::Console;

/// Run what is out of date, and write the results and the report
#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    study: StudyFlags,
    #[command(flatten)]
    request: RequestFlags,
}

impl Run {
    pub fn run(self, global: &Global) -> Outcome {
        let (mut study, mut console) = (self.study.open(global)?, Console::for_run(global.json));
        let published = study.run(&self.request.request(), &mut |event| console.observe(event));
        console.clear();
        let published = published?.ok_or_else(|| Error::new("interrupted"))?;
        console.finish(&published);
        Ok(if published.record.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
