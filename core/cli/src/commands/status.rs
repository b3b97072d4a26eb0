//! `pozzolan status` says what the next run would do, from the cache and the results folder.

use std::process::ExitCode;

use console::style;
use pozzolan_publish::{Claimant, OutOfDate};
use pozzolan_run::{Freshness, NodeStatus};
use pozzolan_sdk::names;
use serde_json::json;

use crate::exit::{CommandResult, exit_status};
use crate::flags::{Global, RequestFlags, StudyFlags};
use crate::terminal::{self, event, printable, say};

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
        let status = match pozzolan_run::status(&mut study, &self.request.request()) {
            Ok(status) => status,
            Err(failure) => {
                terminal::print_failure(&failure, last.as_ref(), global.json);
                return Ok(exit_status(&failure));
            }
        };
        let work =
            PendingWork { unwritten: claimant.unwritten(&status.cached_outputs), nodes: status.nodes, last };
        if global.json {
            work.print_json();
        } else {
            work.print();
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// What the next run has to do.
struct PendingWork {
    nodes: Vec<NodeStatus>,
    /// These outputs are in the cache, but not in the results folder.
    unwritten: Vec<String>,
    /// These are the last results, if the run after them failed or has not ended.
    last: Option<OutOfDate>,
}

impl PendingWork {
    fn count(&self, state: Freshness) -> usize {
        self.nodes.iter().filter(|node| node.state == state).count()
    }

    fn out_of_date(&self) -> Vec<&str> {
        self.last.as_ref().map(|last| last.record.out_of_date()).unwrap_or_default()
    }

    fn is_up_to_date(&self) -> bool {
        self.count(Freshness::Stale) == 0 && self.unwritten.is_empty() && self.out_of_date().is_empty()
    }

    fn print_json(&self) {
        for node in &self.nodes {
            event("node", node);
        }
        say(json!({
            "event": "done",
            "ok": true,
            "up_to_date": self.is_up_to_date(),
            "unwritten": self.unwritten,
            "out_of_date": self.out_of_date(),
        }));
    }

    fn print(&self) {
        let pending: Vec<&NodeStatus> =
            self.nodes.iter().filter(|node| node.state != Freshness::Cached).collect();
        let name_width = pending.iter().map(|node| node.node.chars().count()).max().unwrap_or(0);
        for node in pending {
            say(line(node, name_width));
        }
        if !self.unwritten.is_empty() {
            let outputs = names::list(&self.unwritten);
            say(format!("{} the results of {outputs}, from the cache", style("will write").green()));
        }
        let cached = self.count(Freshness::Cached);
        if self.is_up_to_date() {
            say(format!("Up to date: all {cached} nodes are cached."));
        } else {
            let stale = self.count(Freshness::Stale);
            let waiting = self.count(Freshness::Waiting);
            say(format!("\n{stale} will run, {waiting} may, {cached} cached."));
        }
        if let Some(last) = &self.last
            && let Some(sentence) = terminal::kept_results(&last.record)
        {
            let ending = if last.record.unfinished.is_some() { "has not ended" } else { "failed" };
            say(format!("The last run {ending}. {sentence}"));
        }
    }
}

fn line(node: &NodeStatus, name_width: usize) -> String {
    let word =
        if node.state == Freshness::Stale { style("will run").green() } else { style("may run ").yellow() };
    let tasks = node.tasks_stale + node.tasks_cached;
    let share = if tasks > 1 { format!("{} of {tasks} tasks  ", node.tasks_stale) } else { String::new() };
    format!("{word} {:name_width$}  {share}{}", node.node, printable(&node.reason))
}
