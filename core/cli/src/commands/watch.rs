//! `pozzolan watch` runs a study whenever something changes, and says each time how its scores moved.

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
use crate::interrupt::stop_on_interrupt;
use crate::progress::Console;
use crate::terminal::{self, say};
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
    /// How often to look for changes that send no event, as on a network share [default: 2s, or less often
    /// where there are many files]
    #[arg(long, value_name = "TIME", value_parser = parse_rescan_time)]
    rescan: Option<Duration>,
}

fn parse_rescan_time(text: &str) -> Result<Duration, String> {
    let allowed = Duration::from_millis(50)..=Duration::from_secs(86_400);
    match humantime::parse_duration(text) {
        Ok(time) if allowed.contains(&time) => Ok(time),
        _ => Err("give a time from 50ms to 1day".into()),
    }
}

impl Watch {
    pub fn run(self, global: &Global) -> CommandResult {
        let listen = if self.serve { Some(self.page.listen()) } else { None };
        self.watch.run(listen, global)
    }
}

impl WatchFlags {
    /// Watches until the user stops it. With `listen`, it also serves the page.
    pub fn run(self, listen: Option<Listen>, global: &Global) -> CommandResult {
        let mut runner = self.study.open_to_run(global)?;
        let mut page = None;
        if let Some(listen) = listen {
            let served = Page::serve(&runner, &listen)?;
            if global.json {
                say(json!({ "event": "serving", "url": served.url }));
            } else {
                say(format!("The page is at {}\n", style(&served.url).bold()));
            }
            page = Some(served);
        }
        stop_on_interrupt(&runner);
        let mut display = WatchDisplay {
            console: Console::for_run(global.json),
            page,
            json: global.json,
            scores: Vec::new(),
        };
        let mut publisher = Publisher::new(&runner.study, &mut display);
        pozzolan_run::watch(&mut runner, self.request.request(), self.rescan, &mut publisher);
        display.console.clear();
        Ok(ExitCode::SUCCESS)
    }
}

/// Shows each run of a watch on the terminal, and on the page if there is one.
struct WatchDisplay {
    console: Console,
    page: Option<Page>,
    json: bool,
    /// The last scores of each node that has had any.
    scores: Vec<Scores>,
}

impl WatchDisplay {
    /// Says how the scores have moved since the last run, and remembers them for the next.
    fn print_scores(&mut self, tables: &[Scores]) {
        let changes = diff::score_changes(&self.scores, tables);
        if !self.json {
            self.print_tables(tables, &changes);
        } else if !changes.is_empty() {
            say(json!({ "event": "scores", "changes": changes }));
        }
        self.scores.retain(|old| tables.iter().all(|new| new.node != old.node));
        self.scores.extend_from_slice(tables);
    }

    /// A table is printed whole only the first time.
    fn print_tables(&self, tables: &[Scores], changes: &[diff::ScoreChange]) {
        let moved = moves::tables(changes);
        for scores in tables {
            let name = style(&scores.node).bold();
            if let Some((_, grid)) = moved.iter().find(|(node, _)| *node == scores.node) {
                say(format!("\n{name} moved\n{}", listing::aligned(grid)));
            } else if self.scores.iter().any(|known| known.node == scores.node) {
                say(format!("\n{name} did not move"));
            } else {
                listing::print_scores(scores);
            }
        }
    }
}

/// The page hears everything first, so that it is up to date by the time that a script reads the event.
impl Listener for WatchDisplay {
    fn on_event(&mut self, event: &Event) {
        if let Some(page) = &mut self.page {
            page.on_event(event);
        }
        self.console.on_event(event);
    }
}

impl Audience for WatchDisplay {
    fn on_conclusion(&mut self, conclusion: &Conclusion) {
        if let Some(page) = &mut self.page {
            page.on_conclusion(conclusion);
        }
        self.console.clear();
        match &conclusion.outcome {
            Outcome::Published(published) => {
                self.print_scores(&published.record.scores);
                self.console.finish(published);
                self.console.hides_cached = true;
            }
            Outcome::Failed(failure) => {
                terminal::print_failure(failure, conclusion.out_of_date.as_ref(), self.json)
            }
            Outcome::Stopped => return,
        }
        if !self.json {
            let now = humantime::format_rfc3339_seconds(SystemTime::now());
            say(format!("{}\n", style(format!("{now}  Watching for changes; Ctrl-C stops.")).dim()));
        }
    }
}
