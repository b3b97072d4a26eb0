//! `pozzolan check` looks for mistakes in a study, without fitting anything.

use std::process::ExitCode;

use pozzolan_pipeline::Failure;
use pozzolan_run::CheckReport;
use pozzolan_sdk::names;

use crate::exit::CommandResult;
use crate::flags::{Global, StudyFlags};
use crate::progress::tell_notice;
use crate::terminal::{say_done, tell};

/// Find every mistake that needs no fit, in the pipeline and in its tables
#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    study: StudyFlags,
}

impl Check {
    pub fn run(self, global: &Global) -> CommandResult {
        let mut study = self.study.open(global)?;
        let CheckReport { nodes, troubles, notices, unread, withheld } =
            pozzolan_run::check(&mut study, global.jobs())?;
        for notice in &notices {
            tell_notice(notice);
        }
        if !withheld.is_empty() {
            let nodes = names::list(withheld);
            tell(format!(
                "note: {nodes} would run code from the folder; --trust agrees to that, and checks more"
            ));
        }
        if !unread.is_empty() {
            tell(format!(
                "note: only the columns of {} were checked, as the files are large",
                names::list(unread)
            ));
        }
        if !troubles.is_empty() {
            return Err(Failure { is_mistake: false, diagnostics: troubles });
        }
        say_done(format!("No mistakes in {}.", names::count(nodes, "node")), global.json);
        Ok(ExitCode::SUCCESS)
    }
}
