//! Shows a run as it goes: with progress bars on a terminal, as plain lines elsewhere, or as JSON.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use console::{Alignment, measure_text_width, pad_str, style};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use pozzolan_pipeline::Failure;
use pozzolan_publish::Published;
use pozzolan_publish::record::RunRecord;
use pozzolan_run::{Event, Listener, NodeProgress, NodeReport, Runner, Shown, State};
use pozzolan_sdk::Result;
use pozzolan_sdk::protocol::{Level, Notice};
use serde_json::json;

use crate::terminal::{self, event, from_current_folder, printable, say, tell};

/// A node that is done sooner than this gets no bar, which would only flicker.
const BEFORE_BAR: Duration = Duration::from_millis(150);
const BETWEEN_PROGRESS_EVENTS: Duration = Duration::from_millis(200);
/// A bar counts in whole steps, and is full at this many.
const BAR_STEPS: u64 = 1000;
const BAR_TEMPLATE: &str = "{spinner:.cyan}       {prefix}  {bar:24.cyan/dim} {elapsed:>3} {wide_msg}";

/// Runs what `NODE` or `NODE.port` needs, and hands its values to `take`. Standard output is left to that.
pub fn show_output(
    mut runner: Runner,
    output: &str,
    take: impl FnMut(Shown) -> Result<()>,
) -> Result<(), Failure> {
    pozzolan_run::show(&mut runner, output, &mut Console::new(Mode::Notices), take)
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// Each event is a line of JSON.
    Json,
    /// Each node gets a line when it ends.
    Lines,
    /// Only notices are shown, on standard error, since standard output carries a result.
    Notices,
}

pub struct Console {
    mode: Mode,
    display: MultiProgress,
    /// The bar of each node that is at work.
    bars: HashMap<String, ProgressBar>,
    /// When each node that is at work last had its progress printed as JSON.
    last_progress: HashMap<String, Instant>,
    name_width: usize,
    printed_lines: HashSet<String>,
    /// Whether to leave out the nodes that did not run.
    pub hides_cached: bool,
}

impl Console {
    fn new(mode: Mode) -> Self {
        Self {
            mode,
            display: MultiProgress::new(),
            bars: HashMap::new(),
            last_progress: HashMap::new(),
            name_width: 0,
            printed_lines: HashSet::new(),
            hides_cached: false,
        }
    }

    pub fn for_run(json: bool) -> Self {
        Self::new(if json { Mode::Json } else { Mode::Lines })
    }

    fn start(&mut self, nodes: Vec<&String>) {
        self.clear_progress();
        self.name_width = nodes.iter().map(|name| measure_text_width(name)).max().unwrap_or(0);
        if self.mode == Mode::Json {
            say(json!({ "event": "start", "nodes": nodes }));
        }
    }

    fn show_progress(&mut self, progress: &NodeProgress) {
        let NodeProgress { node, share, tasks_done, tasks, label } = *progress;
        if self.mode == Mode::Json {
            if self.last_progress.get(node).is_none_or(|last| last.elapsed() >= BETWEEN_PROGRESS_EVENTS) {
                self.last_progress.insert(node.into(), Instant::now());
                event("progress", progress);
            }
            return;
        }
        if !self.bars.contains_key(node) {
            self.bars.insert(node.into(), self.new_bar(node));
        }
        let bar = &self.bars[node];
        let counted = if tasks > 1 { format!("{tasks_done}/{tasks} tasks ") } else { String::new() };
        bar.set_message(format!("{counted}{}", printable(label)));
        bar.set_position(bar.position().max((share * BAR_STEPS as f64) as u64));
    }

    fn new_bar(&self, node: &str) -> ProgressBar {
        let bar = self.display.add(ProgressBar::new(BAR_STEPS));
        bar.set_style(
            ProgressStyle::with_template(BAR_TEMPLATE).expect("a valid template").progress_chars("━╸─"),
        );
        bar.set_prefix(self.padded(node));
        if !self.display.is_hidden() {
            bar.enable_steady_tick(BEFORE_BAR);
        }
        bar
    }

    fn padded(&self, node: &str) -> String {
        pad_str(node, self.name_width, Alignment::Left, None).into_owned()
    }

    fn end_node(&mut self, report: &NodeReport) {
        self.last_progress.remove(&report.node);
        if let Some(bar) = self.bars.remove(&report.node) {
            bar.finish_and_clear();
            self.display.remove(&bar);
        }
        // A run that starts over meets its finished nodes again.
        let is_new = self.printed_lines.insert(self.line(report));
        if is_new || self.mode == Mode::Json {
            self.display.suspend(|| self.print_node(report));
        }
    }

    /// Ends the showing of a run.
    pub fn clear(&mut self) {
        self.printed_lines.clear();
        self.clear_progress();
    }

    fn clear_progress(&mut self) {
        self.last_progress.clear();
        for (_, bar) in self.bars.drain() {
            bar.finish_and_clear();
        }
    }

    fn print_node(&self, report: &NodeReport) {
        match self.mode {
            Mode::Json => {
                event("node", report);
                terminal::print_errors(&report.errors, false);
            }
            Mode::Lines if self.hides_cached && report.is_unchanged() => {}
            Mode::Lines => {
                say(self.line(report));
                for notice in &report.notices {
                    say(format!("        {}: {}", level_of(notice), printable(&notice.text)));
                }
                terminal::print_errors(&report.errors, false);
            }
            Mode::Notices => {
                for notice in &report.notices {
                    tell_notice(notice);
                }
            }
        }
    }

    /// Says in one line how a node ended, and why it ran.
    fn line(&self, report: &NodeReport) -> String {
        let tasks = report.tasks_ran + report.tasks_cached + report.tasks_failed;
        let of_tasks =
            |part: usize| if tasks > 1 { format!("{part} of {tasks} tasks") } else { String::new() };
        let reason = report.reason.clone();
        let mut details = match report.state {
            State::Ran => vec![format!("{:.2} s", report.seconds), of_tasks(report.tasks_ran), reason],
            State::Cached if report.is_unchanged() => Vec::new(),
            State::Cached | State::Skipped => vec![reason],
            State::Failed => vec![of_tasks(report.tasks_failed)],
        };
        details.retain(|detail| !detail.is_empty());
        let word = style(format!("{:7}", report.state.word()));
        let word = match report.state {
            State::Ran => word.green(),
            State::Cached => word.dim(),
            State::Failed => word.red().bold(),
            State::Skipped => word.yellow(),
        };
        format!("{word} {}  {}", self.padded(&report.node), printable(&details.join("  "))).trim_end().into()
    }

    /// Ends a run, and says what it found and where the report is.
    pub fn finish(&mut self, Published { record, report, record_file }: &Published) {
        self.clear();
        for warning in &record.warnings {
            tell(format!("{}: {}", style("warning").for_stderr().yellow(), printable(warning)));
        }
        if self.mode == Mode::Json {
            say(json!({
                "event": "done",
                "ok": record.ok,
                "run": record.id,
                "report": report.to_string_lossy(),
                "record": record_file.to_string_lossy(),
                "warnings": record.warnings,
                "out_of_date": record.out_of_date(),
            }));
            return;
        }
        for node in &record.nodes {
            for finding in &node.report.findings {
                say(format!("\n{}  {}", style(&node.report.node).bold(), printable(finding)));
            }
        }
        if !record.ok
            && let Some(sentence) = terminal::kept_results(record)
        {
            say(format!("\n{sentence}"));
        }
        let report = from_current_folder(report).display();
        say(format!("\n{}, in {:.2} s. Report: {report}", count_by_state(record), record.seconds));
    }
}

impl Listener for Console {
    fn on_event(&mut self, event: &Event) {
        match event {
            Event::Start(checked) => self.start(checked.graph.nodes.keys().collect()),
            Event::Progress(progress) => self.show_progress(progress),
            Event::Printed(text) => self.display.suspend(|| tell(printable(text))),
            Event::Node { report, .. } => self.end_node(report),
            Event::RescansOnly(reason) => {
                tell(format!("note: changes in some folders will be found by rescans alone ({reason})"));
            }
            Event::Loading { .. } | Event::Loaded(_) | Event::End => {}
        }
    }
}

/// Prints a warning or a note on standard error.
pub fn tell_notice(notice: &Notice) {
    tell(format!("{}: {}", level_of(notice).for_stderr(), printable(&notice.text)));
}

fn level_of(notice: &Notice) -> console::StyledObject<&'static str> {
    if notice.level == Level::Warning { style("warning").yellow() } else { style("note").dim() }
}

/// Gives a text such as `3 ran, 5 cached`.
fn count_by_state(record: &RunRecord) -> String {
    let mut counts = Vec::new();
    for state in [State::Ran, State::Cached, State::Failed, State::Skipped] {
        let nodes = record.nodes.iter().filter(|node| node.report.state == state).count();
        if nodes > 0 {
            counts.push(format!("{nodes} {}", state.word()));
        }
    }
    counts.join(", ")
}
