//! `pozzolan watch`.

use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use console::style;
use pozzolan_engine::results::record::Scores;
use pozzolan_engine::results::{OutOfDate, Published, diff};
use pozzolan_engine::{Audience, Event, Failure, Listen};
use serde_json::json;

use super::serve::PageFlags;
use crate::flags::{Global, RequestFlags, StudyFlags};
use crate::terminal::{self, Console, say, tell};
use crate::{Outcome, listing, moves};

/// Run, then run again whenever the data, the pipeline or a plugin changes
#[derive(clap::Args)]
#[command(mut_group("PageFlags", |group| group.requires("serve")))]
pub struct Watch {
    #[command(flatten)]
    watch: WatchFlags,
    /// Also serve the live page, as `serve` does
    #[arg(long)]
    serve: bool,
    #[command(flatten)]
    page: PageFlags,
}

#[derive(clap::Args)]
pub struct WatchFlags {
    #[command(flatten)]
    study: StudyFlags,
    #[command(flatten)]
    request: RequestFlags,
    /// How often to look for changes that send no event, as on a network share [default: 2s, or less often where
    /// there are many files]
    #[arg(long, value_name = "TIME", value_parser = between_rescans)]
    rescan: Option<Duration>,
}

fn between_rescans(text: &str) -> Result<Duration, String> {
    let allowed = Duration::from_millis(50)..=Duration::from_secs(86_400);
    humantime::parse_duration(text)
        .ok()
        .filter(|time| allowed.contains(time))
        .ok_or("give a time from 50ms to 1day".into())
}

impl Watch {
    pub fn run(self, global: &Global) -> Outcome {
        self.watch.run(self.serve.then(|| self.page.listen()), global)
    }
}

impl WatchFlags {
    pub fn run(self, page: Option<Listen>, global: &Global) -> Outcome {
        let mut study = self.study.open_to_run(global)?;
        match page.map(|listen| study.serve(&listen)).transpose()? {
            Some(url) if global.json => say(json!({ "event": "serving", "url": url })),
            Some(url) => say(format!("The page is at {}\n", style(url).bold())),
            None => {}
        }
        super::run::stop_on_interrupt(&study);
        let mut watcher =
            Watcher { console: Console::for_run(global.json), json: global.json, scores: Vec::new() };
        study.watch(self.request.request(), self.rescan, &mut watcher);
        watcher.console.clear();
        Ok(ExitCode::SUCCESS)
    }
}

struct Watcher {
    console: Console,
    json: bool,
    /// The last scores of each node that has had any.
    scores: Vec<Scores>,
}

impl Watcher {
    /// Prints the tables that are new whole, and of the others how they moved.
    fn scores(&mut self, now: &[Scores]) {
        let changes = diff::score_changes(&self.scores, now);
        if self.json && !changes.is_empty() {
            say(json!({ "event": "scores", "changes": changes }));
        }
        let moved = moves::tables(&changes);
        for scores in now.iter().filter(|_| !self.json) {
            let name = style(&scores.node).bold();
            match moved.iter().find(|(node, _)| *node == scores.node) {
                Some((_, grid)) => say(format!("\n{name} moved\n{}", listing::aligned(grid))),
                None if self.scores.iter().any(|known| known.node == scores.node) => {
                    say(format!("\n{name} did not move"))
                }
                None => terminal::scores(scores),
            }
        }
        self.scores.retain(|old| now.iter().all(|new| new.node != old.node));
        self.scores.extend_from_slice(now);
    }
}

impl Audience for Watcher {
    fn observe(&mut self, event: &Event) {
        self.console.observe(event);
    }

    fn finished(&mut self, run: Result<Published, Failure>, out_of_date: Option<OutOfDate>) {
        self.console.clear();
        match &run {
            Ok(published) => {
                self.scores(&published.record.scores);
                self.console.finish(published);
                self.console.hides_cached = true;
            }
            Err(failure) => terminal::failure(failure, out_of_date.as_ref(), self.json),
        }
        if !self.json {
            let now = humantime::format_rfc3339_seconds(SystemTime::now());
            say(format!("{}\n", style(format!("{now}  Watching for changes; Ctrl-C stops.")).dim()));
        }
    }

    fn rescans_only(&mut self, reason: &str) {
        tell(format!("note: changes in some folders will be found by rescans alone ({reason})"));
    }
}
