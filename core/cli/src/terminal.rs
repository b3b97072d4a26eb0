//! Shows a run as it goes: progress bars on a terminal, plain lines elsewhere, or JSON.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use console::style;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use pozzolan_pipeline::{Diagnostic, Failure};
use pozzolan_publish::record::{RunRecord, Scores};
use pozzolan_publish::{OutOfDate, Published};
use pozzolan_run::{Event, Listener, NodeProgress, NodeReport, State};
use pozzolan_sdk::names;
use pozzolan_sdk::protocol::Level;
use serde::Serialize;
use serde_json::json;

use crate::listing;

/// A node that is done sooner than this gets no bar, which would only flicker.
const BEFORE_BAR: Duration = Duration::from_millis(150);
const BETWEEN_PROGRESS_EVENTS: Duration = Duration::from_millis(200);

/// Prints a line on standard output. A reader that has gone away must not stop a run half way.
pub fn say(line: impl std::fmt::Display) {
    _ = writeln!(io::stdout(), "{line}");
}

/// Prints a line on standard error.
pub fn tell(line: impl std::fmt::Display) {
    _ = writeln!(io::stderr(), "{line}");
}

/// Prints a struct's fields as a JSON event of that kind.
pub fn event(kind: &str, fields: &impl Serialize) {
    #[derive(Serialize)]
    struct Tagged<'a, T> {
        event: &'a str,
        #[serde(flatten)]
        fields: T,
    }
    say(json!(Tagged { event: kind, fields }));
}

pub fn scores(scores: &Scores) {
    say(format!("\n{}\n{}", style(&scores.node).bold(), listing::aligned(&scores.grid())));
}

pub fn diagnostics(diagnostics: &[Diagnostic], json: bool) {
    for diagnostic in diagnostics {
        let rendered = listing::printable(&diagnostic.rendered);
        let rest = rendered.strip_prefix("error").unwrap_or(&rendered);
        tell(format!("{}{rest}\n", style("error").for_stderr().red().bold()));
        if json {
            event("error", diagnostic);
        }
    }
}

/// `out_of_date` has the results that the failure leaves.
pub fn failure(failure: &Failure, out_of_date: Option<&OutOfDate>, json: bool) {
    diagnostics(&failure.diagnostics, json);
    if failure.diagnostics.len() > 1 {
        tell(names::count(failure.diagnostics.len(), if failure.is_mistake { "mistake" } else { "error" }));
    }
    if json {
        let nodes = out_of_date.map(|last| last.record.out_of_date()).unwrap_or_default();
        say(json!({ "event": "done", "ok": false, "out_of_date": nodes }));
    } else if let Some(OutOfDate { record, report }) = out_of_date
        && let Some(sentence) = kept_results(record)
    {
        tell(format!("{sentence} Report: {}", near(report).display()));
    }
}

/// Names the results that a run which failed, or has not ended, leaves as they were.
pub fn kept_results(record: &RunRecord) -> Option<String> {
    let nodes = record.out_of_date();
    if nodes.is_empty() {
        return None;
    }
    let nodes = listing::printable(&names::list(nodes)).to_string();
    Some(format!("The last good results of {nodes} stay, marked as out of date."))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Json,
    /// A line for each node.
    Lines,
    /// Only notices, on standard error, since standard output carries a result.
    Notices,
}

pub struct Console {
    mode: Mode,
    bars: MultiProgress,
    /// For each node at work: its bar, and when its progress was last reported.
    working: HashMap<String, (ProgressBar, Instant)>,
    name_width: usize,
    /// The lines that this run has printed.
    shown: HashSet<String>,
    /// Whether to leave out the nodes that did not run.
    pub hides_cached: bool,
}

impl Console {
    pub fn new(mode: Mode) -> Self {
        Self {
            mode,
            bars: MultiProgress::new(),
            working: HashMap::new(),
            name_width: 0,
            shown: HashSet::new(),
            hides_cached: false,
        }
    }

    pub fn for_run(json: bool) -> Self {
        Self::new(if json { Mode::Json } else { Mode::Lines })
    }

    fn start(&mut self, nodes: Vec<&String>) {
        self.clear_bars();
        self.name_width = nodes.iter().map(|name| console::measure_text_width(name)).max().unwrap_or(0);
        if self.mode == Mode::Json {
            say(json!({ "event": "start", "nodes": nodes }));
        }
    }

    fn progress(&mut self, progress: &NodeProgress) {
        let NodeProgress { node, share, tasks_done, tasks, label } = *progress;
        if self.mode == Mode::Json {
            if self.working.get(node).is_none_or(|(_, last)| last.elapsed() >= BETWEEN_PROGRESS_EVENTS) {
                self.working.insert(node.to_string(), (ProgressBar::hidden(), Instant::now()));
                event("progress", progress);
            }
            return;
        }
        let counted = if tasks > 1 { format!("{tasks_done}/{tasks} tasks ") } else { String::new() };
        let bar = self.bar(node);
        bar.set_message(format!("{counted}{}", listing::printable(label)));
        bar.set_position(bar.position().max((share * 1000.0) as u64));
    }

    fn end_node(&mut self, report: &NodeReport) {
        if let Some((bar, _)) = self.working.remove(&report.node) {
            bar.finish_and_clear();
            self.bars.remove(&bar);
        }
        // A run that starts over meets its finished nodes again.
        if self.shown.insert(self.line(report)) || self.mode == Mode::Json {
            self.bars.suspend(|| self.node(report));
        }
    }

    fn bar(&mut self, node: &str) -> &ProgressBar {
        let new = || {
            let bar = self.bars.add(ProgressBar::new(1000));
            let template = "{spinner:.cyan}       {prefix}  {bar:24.cyan/dim} {elapsed:>3} {wide_msg}";
            bar.set_style(
                ProgressStyle::with_template(template).expect("a valid template").progress_chars("━╸─"),
            );
            bar.set_prefix(
                console::pad_str(node, self.name_width, console::Alignment::Left, None).into_owned(),
            );
            if !self.bars.is_hidden() {
                bar.enable_steady_tick(BEFORE_BAR);
            }
            (bar, Instant::now())
        };
        &self.working.entry(node.into()).or_insert_with(new).0
    }

    /// Ends the showing of a run.
    pub fn clear(&mut self) {
        self.shown.clear();
        self.clear_bars();
    }

    fn clear_bars(&mut self) {
        self.working.drain().for_each(|(_, (bar, _))| bar.finish_and_clear());
    }

    fn node(&self, report: &NodeReport) {
        match self.mode {
            Mode::Json => event("node", report),
            Mode::Lines if self.hides_cached && report.is_unchanged() => return,
            Mode::Lines => say(self.line(report)),
            Mode::Notices => {}
        }
        for notice in report.notices.iter().filter(|_| self.mode != Mode::Json) {
            let word = match notice.level {
                Level::Warning => style("warning").yellow(),
                _ => style("note").dim(),
            };
            match self.mode {
                Mode::Lines => say(format!("        {word}: {}", listing::printable(&notice.text))),
                _ => tell(format!("{}: {}", word.for_stderr(), listing::printable(&notice.text))),
            }
        }
        if self.mode != Mode::Notices {
            diagnostics(&report.errors, false);
        }
    }

    fn line(&self, report: &NodeReport) -> String {
        let tasks = report.tasks_ran + report.tasks_cached + report.tasks_failed;
        let of = |part: usize| if tasks > 1 { format!("{part} of {tasks} tasks") } else { String::new() };
        let word = style(format!("{:7}", report.state.word()));
        let (word, details) = match report.state {
            State::Ran => (
                word.green(),
                vec![format!("{:.2} s", report.seconds), of(report.tasks_ran), report.reason.clone()],
            ),
            State::Cached if report.is_unchanged() => (word.dim(), Vec::new()),
            State::Cached => (word.dim(), vec![report.reason.clone()]),
            State::Failed => (word.red().bold(), vec![of(report.tasks_failed)]),
            State::Skipped => (word.yellow(), vec![report.reason.clone()]),
        };
        let details: Vec<String> = details.into_iter().filter(|detail| !detail.is_empty()).collect();
        let name = console::pad_str(&report.node, self.name_width, console::Alignment::Left, None);
        format!("{word} {name}  {}", listing::printable(&details.join("  "))).trim_end().into()
    }

    /// Ends a run, and says where the report is.
    pub fn finish(&mut self, Published { record, report, record_file }: &Published) {
        self.clear();
        for warning in &record.warnings {
            tell(format!("{}: {}", style("warning").for_stderr().yellow(), listing::printable(warning)));
        }
        if self.mode == Mode::Json {
            return say(json!({
                "event": "done",
                "ok": record.ok,
                "run": record.id,
                "report": report.to_string_lossy(),
                "record": record_file.to_string_lossy(),
                "warnings": record.warnings,
                "out_of_date": record.out_of_date(),
            }));
        }
        for (node, finding) in record
            .nodes
            .iter()
            .flat_map(|node| node.report.findings.iter().map(|own| (&node.report.node, own)))
        {
            say(format!("\n{}  {}", style(node).bold(), listing::printable(finding)));
        }
        if let Some(sentence) = kept_results(record).filter(|_| !record.ok) {
            say(format!("\n{sentence}"));
        }
        let count = |state: State| match record.nodes.iter().filter(|node| node.report.state == state).count()
        {
            0 => None,
            nodes => Some(format!("{nodes} {}", state.word())),
        };
        let counts: Vec<String> = [State::Ran, State::Cached, State::Failed, State::Skipped]
            .into_iter()
            .filter_map(count)
            .collect();
        say(format!(
            "\n{}, in {:.2} s. Report: {}",
            counts.join(", "),
            record.seconds,
            near(report).display()
        ));
    }
}

impl Listener for Console {
    fn on_event(&mut self, event: &Event) {
        match event {
            Event::Start(checked) => self.start(checked.graph.nodes.keys().collect()),
            Event::Progress(progress) => self.progress(progress),
            Event::Printed(text) => self.bars.suspend(|| tell(listing::printable(text))),
            Event::Node { report, .. } => self.end_node(report),
            Event::RescansOnly(reason) => {
                tell(format!("note: changes in some folders will be found by rescans alone ({reason})"));
            }
            Event::Loading { .. } | Event::Loaded(_) | Event::End => {}
        }
    }
}

/// A path from where the user stands, if it lies below there.
pub fn near(path: &Path) -> &Path {
    std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path)
}
