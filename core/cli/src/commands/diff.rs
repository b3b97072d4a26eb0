//! `pozzolan diff`.

use std::process::ExitCode;

use console::style;
use pozzolan_pipeline::Failure;
use pozzolan_publish::diff;
use pozzolan_publish::history::History;
use pozzolan_publish::record::RunRecord;
use pozzolan_run::State;
use pozzolan_sdk::Error;
use serde_json::json;

use crate::exit::CommandResult;
use crate::flags::{Global, StudyFlags};
use crate::listing::{self, printable};
use crate::moves;
use crate::terminal::{event, say};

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
        let (old, new) = match (&self.old, self.study.pipeline.extension().is_some_and(|e| e == "json")) {
            (Some(new), true) => (RunRecord::read(&self.study.pipeline), RunRecord::read(new.as_ref())),
            (None, true) => {
                return Err(Failure::mistake(Error::new("give a second run.json to compare it with")));
            }
            _ => {
                let history = History::of(&self.study.open(global)?.paths);
                if self.list {
                    return list(&history, global.json);
                }
                if self.old.is_none() && history.ids().len() < 2 {
                    return Err(Failure::mistake(Error::new(
                        "the study has not run twice, so there is nothing to compare",
                    )));
                }
                (
                    history.find(self.old.as_deref().unwrap_or("1")),
                    history.find(self.new.as_deref().unwrap_or("0")),
                )
            }
        };
        let diff = diff::Diff::between(&old.map_err(Failure::mistake)?, &new.map_err(Failure::mistake)?);
        if global.json {
            event("diff", &diff)
        } else {
            print(&diff)
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn list(history: &History, as_json: bool) -> CommandResult {
    let ids = history.ids();
    for (i, id) in ids.iter().enumerate() {
        let (back, record) = (ids.len() - 1 - i, history.read(id));
        let ran = record
            .iter()
            .flat_map(|record| &record.nodes)
            .filter(|node| node.report.state == State::Ran)
            .count();
        let state = record.map_or("damaged", |record| if record.ok { "ok" } else { "failed" });
        match as_json {
            true => say(json!({ "event": "run", "id": id, "back": back, "state": state, "nodes_ran": ran })),
            false => say(format!("{back:4}  {id}  {state:7} {ran} ran")),
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn print(diff: &diff::Diff) {
    say(printable(&format!("From run {} to run {}", diff.old, diff.new)));
    if diff.params.is_empty() && diff.nodes.is_empty() && diff.scores.is_empty() {
        return say("Nothing changed.");
    }
    if !diff.params.is_empty() {
        say(format!("\n{}", style("params").bold()));
        diff.params
            .iter()
            .for_each(|param| say(printable(&format!("  {}: {} → {}", param.name, param.old, param.new))));
    }
    for node in &diff.nodes {
        say(format!(
            "\n{}\n  {}",
            style(printable(&node.node)).bold(),
            printable(&node.changes.join("\n  "))
        ));
    }
    for (node, grid) in [&diff.scores, &diff.designs].into_iter().flat_map(|own| moves::tables(own)) {
        say(format!("\n{} moved\n{}", style(printable(node)).bold(), listing::aligned(&grid)));
    }
}
