//! `pozzolan diff` compares the records of two runs, or lists a study's runs.

use std::process::ExitCode;

use console::style;
use pozzolan_pipeline::Failure;
use pozzolan_publish::diff;
use pozzolan_publish::history::History;
use pozzolan_publish::record::RunRecord;
use pozzolan_run::State;
use pozzolan_sdk::{Result, bail};
use serde_json::json;

use crate::exit::CommandResult;
use crate::flags::{Global, StudyFlags};
use crate::terminal::{event, printable, say};
use crate::{listing, moves};

/// Say what changed between two runs: files, settings, plugins, scores and chosen designs
///
/// A run is its id, the number of runs before the last, or a run.json file. Two such files need no pipeline.
#[derive(clap::Args)]
pub struct Diff {
    #[command(flatten)]
    study: StudyFlags,
    /// The older run [default: 1, the one before the last]
    old: Option<String>,
    /// The newer run [default: 0, the last]
    new: Option<String>,
    /// List the runs instead
    #[arg(long)]
    list: bool,
}

impl Diff {
    pub fn run(self, global: &Global) -> CommandResult {
        let is_record_file = self.study.pipeline.extension().is_some_and(|extension| extension == "json");
        let diff = if is_record_file {
            self.compare_files().map_err(Failure::mistake)?
        } else {
            let history = History::of(&self.study.open(global)?.paths);
            if self.list {
                list_runs(&history, global.json);
                return Ok(ExitCode::SUCCESS);
            }
            self.compare_runs(&history).map_err(Failure::mistake)?
        };
        if global.json {
            event("diff", &diff);
        } else {
            print(&diff);
        }
        Ok(ExitCode::SUCCESS)
    }

    /// With two files and no pipeline, each argument stands one place earlier than its field's name says.
    fn compare_files(&self) -> Result<diff::Diff> {
        let Some(second_file) = &self.old else { bail!("give a second run.json to compare it with") };
        let old = RunRecord::read(&self.study.pipeline)?;
        let new = RunRecord::read(second_file.as_ref())?;
        Ok(diff::Diff::between(&old, &new))
    }

    fn compare_runs(&self, history: &History) -> Result<diff::Diff> {
        if self.old.is_none() && history.ids().len() < 2 {
            bail!("the study has not run twice, so there is nothing to compare");
        }
        let old = history.find(self.old.as_deref().unwrap_or("1"))?;
        let new = history.find(self.new.as_deref().unwrap_or("0"))?;
        Ok(diff::Diff::between(&old, &new))
    }
}

fn list_runs(history: &History, json: bool) {
    let ids = history.ids();
    for (i, id) in ids.iter().enumerate() {
        let back = ids.len() - 1 - i;
        let mut state = "damaged";
        let mut ran = 0;
        if let Ok(record) = history.read(id) {
            state = if record.ok { "ok" } else { "failed" };
            ran = record.nodes.iter().filter(|node| node.report.state == State::Ran).count();
        }
        if json {
            say(json!({ "event": "run", "id": id, "back": back, "state": state, "nodes_ran": ran }));
        } else {
            say(format!("{back:4}  {id}  {state:7} {ran} ran"));
        }
    }
}

fn print(diff: &diff::Diff) {
    say(printable(&format!("From run {} to run {}", diff.old, diff.new)));
    if diff.params.is_empty() && diff.nodes.is_empty() && diff.scores.is_empty() {
        say("Nothing changed.");
        return;
    }
    if !diff.params.is_empty() {
        say(format!("\n{}", style("params").bold()));
    }
    for param in &diff.params {
        say(printable(&format!("  {}: {} → {}", param.name, param.old, param.new)));
    }
    for node in &diff.nodes {
        let changes = printable(&node.changes.join("\n  "));
        say(format!("\n{}\n  {changes}", style(printable(&node.node)).bold()));
    }
    for (node, grid) in moves::tables(&diff.scores).into_iter().chain(moves::tables(&diff.designs)) {
        say(format!("\n{} moved\n{}", style(printable(node)).bold(), listing::aligned(&grid)));
    }
}
