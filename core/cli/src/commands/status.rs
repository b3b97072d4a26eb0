//! `pozzolan status`.

use std::process::ExitCode;

use console::style;
use pozzolan_publish::Claimant;
use pozzolan_run::Freshness;
use serde_json::json;

use crate::exit::{CommandResult, exit_status};
use crate::flags::{Global, RequestFlags, StudyFlags};
use crate::listing::printable;
use crate::terminal::{self, event, say};

/// Say what would run and why, and run nothing
#[derive(clap::Args)]
pub struct Status {
    #[command(flatten)]
    study: StudyFlags,
    #[command(flatten)]
    request: RequestFlags,
}

impl Status {
    pub fn run(self, global: &Global) -> CommandResult {
        let mut study = self.study.open(global)?;
        let claimant = Claimant::of(&study.paths);
        let last = claimant.out_of_date();
        let pozzolan_run::Status { nodes, cached_outputs } =
            match pozzolan_run::status(&mut study, &self.request.request()) {
                Ok(status) => status,
                Err(failure) => {
                    terminal::failure(&failure, last.as_ref(), global.json);
                    return Ok(exit_status(&failure));
                }
            };
        let unwritten = claimant.unwritten(&cached_outputs);
        let out_of_date = last.as_ref().map(|last| last.record.out_of_date()).unwrap_or_default();
        let count = |state| nodes.iter().filter(|node| node.state == state).count();
        let (stale, waiting, cached) =
            (count(Freshness::Stale), count(Freshness::Waiting), count(Freshness::Cached));
        let is_up_to_date = stale == 0 && unwritten.is_empty() && out_of_date.is_empty();
        if global.json {
            nodes.iter().for_each(|node| event("node", node));
            say(json!({
                "event": "done",
                "ok": true,
                "up_to_date": is_up_to_date,
                "unwritten": unwritten,
                "out_of_date": out_of_date,
            }));
            return Ok(ExitCode::SUCCESS);
        }
        let pending = || nodes.iter().filter(|node| node.state != Freshness::Cached);
        let width = pending().map(|node| node.node.chars().count()).max().unwrap_or(0);
        for node in pending() {
            let word = if node.state == Freshness::Stale {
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
        if is_up_to_date {
            say(format!("Up to date: all {cached} nodes are cached."));
        } else {
            say(format!("\n{stale} will run, {waiting} may, {cached} cached."));
        }
        if let Some(last) = &last
            && let Some(sentence) = terminal::kept_results(&last.record)
        {
            let fate = if last.record.unfinished.is_some() { "has not ended" } else { "failed" };
            say(format!("The last run {fate}. {sentence}"));
        }
        Ok(ExitCode::SUCCESS)
    }
}
