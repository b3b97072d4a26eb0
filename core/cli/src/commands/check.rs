//! `pozzolan check`.

use std::process::ExitCode;

use pozzolan_engine::Failure;
use pozzolan_sdk::names;
use serde_json::json;

use crate::Outcome;
use crate::flags::{Global, StudyFlags};
use crate::terminal::{say, tell};

/// Find every mistake in operators, ports, settings, columns and units, and run nothing
#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    study: StudyFlags,
}

impl Check {
    pub fn run(self, global: &Global) -> Outcome {
        let mut study = self.study.open(global)?;
        let (nodes, troubles) = study.check()?;
        if !study.withheld().is_empty() {
            let nodes = names::list(study.withheld());
            tell(format!(
                "note: {nodes} would run code from the folder; --trust agrees to that, and checks more"
            ));
        }
        if !troubles.is_empty() {
            return Err(Failure { is_mistake: false, diagnostics: troubles });
        }
        match global.json {
            true => say(json!({ "event": "done", "ok": true })),
            false => say(format!("No mistakes in {}.", names::count(nodes, "node"))),
        }
        Ok(ExitCode::SUCCESS)
    }
}
