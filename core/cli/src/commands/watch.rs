//! `pozzolan watch`.

use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use console::style;
use pozzolan_publish::record::Scores;
use pozzolan_publish::{Audience, Conclusion, Outcome, Publisher, diff};
use pozzolan_run::{Event, Listener};
use pozzolan_serve::{Listen, Page};
use serde_json::json;

use crate::exit::CommandResult;
use crate::flags::{Global, PageFlags, RequestFlags, StudyFlags};
use crate::terminal::{self, Console, say};
use crate::{listing, moves};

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
    pub fn run(self, global: &Global) -> CommandResult {
        self.watch.run(self.serve.then(|| self.page.listen()), global)
    }
}

impl WatchFlags {
    pub fn run(self, page: Option<Listen>, global: &Global) -> CommandResult {
        let mut runner = self.study.open_to_run(global)?;
        let page = page.map(|listen| Page::serve(&runner, &listen)).transpose()?;
        match &page {
            Some(page) if global.json => say(json!({ "event": "serving", "url": page.url })),
            Some(page) => say(format!("The page is at {}\n", style(&page.url).bold())),
            None => {}
        }
        super::run::stop_on_interrupt(&runner);
        let mut watcher =
            Watcher { console: Console::for_run(global.json), page, json: global.json, scores: Vec::new() };
        let mut publisher = Publisher::new(&runner.study, &mut watcher);
        pozzolan_run::watch(&mut runner, self.request.request(), self.rescan, &mut publisher);
        watcher.console.clear();
        Ok(ExitCode::SUCCESS)
    }
}

struct Watcher {
    console: Console,
    page: Option<Page>,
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

/// The page hears everything first, so that it is up to date by the time that a script reads the event.
impl Listener for Watcher {
    fn on_event(&mut self, event: &Event) {
        if let Some(page) = &mut self.page {
            page.on_event(event);
        }
        self.console.on_event(event);
    }
}

impl Audience for Watcher {
    fn on_conclusion(&mut self, conclusion: &Conclusion) {
        if let Some(page) = &mut self.page {
            page.on_conclusion(conclusion);
        }
        self.console.clear();
        match &conclusion.outcome {
            Outcome::Published(published) => {
                self.scores(&published.record.scores);
                self.console.finish(published);
                self.console.hides_cached = true;
            }
            Outcome::Failed(failure) => {
                terminal::failure(failure, conclusion.out_of_date.as_ref(), self.json)
            }
            Outcome::Stopped => return,
        }
        if !self.json {
            let now = humantime::format_rfc3339_seconds(SystemTime::now());
            say(format!("{}\n", style(format!("{now}  Watching for changes; Ctrl-C stops.")).dim()));
        }
    }
}
