//! `pozzolan status`.

use std::process::ExitCode;

use console::style;
use pozzolan_engine::Outlook;
use serde_json::json;

use crate::Outcome;
use crate::flags::{Global, RequestFlags, StudyFlags};
use crate::listing::printable;
use crate::terminal::{event, say};

/// Say what would run and why, and run nothing
#[derive(clap::Args)]
pub struct Status {
    #[command(flatten)]
    study: StudyFlags,
    #[command(flatten)]
    request: RequestFlags,
}

impl Status {
    pub fn run(self, global: &Global) -> Outcome {
        let pozzolan_engine::Status { nodes, unwritten } =
            self.study.open(global)?.status(&self.request.request())?;
        let count = |state| nodes.iter().filter(|node| node.state == state).count();
        let (stale, waiting, cached) =
            (count(Outlook::Stale), count(Outlook::Waiting), count(Outlook::Cached));
        if global.json {
            nodes.iter().for_each(|node| event("node", node));
            say(
                json!({ "event": "done", "ok": true, "up_to_date": stale == 0 && unwritten.is_empty(), "unwritten": unwritten }),
            );
            return Ok(ExitCode::SUCCESS);
        }
        let pending = || nodes.iter().filter(|node| node.state != Outlook::Cached);
        let width = pending().map(|node| node.node.chars().count()).max().unwrap_or(0);
        for node in pending() {
            let word = if node.state == Outlook::Stale {
                style("will run").green()
            } else {
                style("may run ").yellow()
            };
            let tasks = node.tasks_stale + node.tasks_cached;
            let share =
                if tasks > 1 { format!("{} of {tasks} tasks  ", node.tasks_stale) } else { String::new() };
            say(format!("{word} {:width$}  {share}{}", node.node, printable(&node.reason)));
        }
        if !unwritten.is_empty() {
            say(format!(
                "{} the results of {}, from the cache",
                style("will write").green(),
                pozzolan_sdk::names::list(&unwritten)
            ));
        }
        match stale {
            0 if unwritten.is_empty() => say(format!("Up to date: all {cached} nodes are cached.")),
            _ => say(format!("\n{stale} will run, {waiting} may, {cached} cached.")),
        }
        Ok(ExitCode::SUCCESS)
    }
}
