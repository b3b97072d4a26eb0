//! What a watched study has told the page.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use bytes::Bytes;
use indexmap::IndexMap;
use pozzolan_pipeline::{Checked, Diagnostic, Link, Operator};
use pozzolan_publish::record::RunRecord;
use pozzolan_publish::{OutOfDate, Outcome};
use pozzolan_run::{LastOutputs, NodeReport, RunControl, StudyMemory};
use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::{Error, Port, Result};
use pozzolan_store::{Digest, Output};
use pozzolan_worker::protocol::Setup;
use serde_json::{Value as Json, json};

use crate::controls::{self, Control};

pub struct Board {
    seen: Mutex<Seen>,
    moved: Condvar,
    control: RunControl,
}

#[derive(Default)]
pub struct Seen {
    /// Grows with every change. It starts at the time, so that a restart is a change too.
    version: u64,
    title: String,
    running: bool,
    pub mistakes: Vec<Diagnostic>,
    pub nodes: IndexMap<String, Card>,
    controls: Vec<Control>,
    /// The `--set` of the command line.
    given: Vec<String>,
    chosen: SettingsJson,
    pub setup: Arc<Setup>,
    /// Of the last run that reached its end.
    pub record: Option<Arc<RunRecord>>,
    pub report: Bytes,
}

#[derive(Clone)]
pub struct Card {
    pub operator: Arc<Operator>,
    pub inputs: Vec<(String, Link)>,
    /// For each combination of its `matrix`.
    pub settings: Vec<SettingsJson>,
    /// Since when it is at work, how far it has come, and at what.
    progress: Option<(Instant, f64, String)>,
    /// How it ended in this run.
    pub report: Option<NodeReport>,
    /// The last that it gave.
    pub outputs: Vec<Output>,
}

impl Card {
    pub fn state(&self) -> &'static str {
        match (&self.report, &self.progress) {
            (Some(report), _) => report.state.word(),
            (None, Some(_)) => "running",
            (None, None) => "waiting",
        }
    }

    /// Each output that has a result, by its name as `show` takes it.
    pub fn results<'a>(&'a self, node: &'a str) -> impl Iterator<Item = (String, &'a Port, &'a Output)> {
        let outputs = self.operator.description.outputs.iter().zip(&self.outputs).enumerate();
        outputs.map(move |(i, (port, output))| {
            (if i == 0 { node.into() } else { format!("{node}.{}", port.name) }, port, output)
        })
    }
}

impl Seen {
    pub fn card(&self, node: &str) -> Result<&Card> {
        let unknown =
            || Error::new(format!("this run has no node `{node}`")).suggest(node, self.nodes.keys());
        self.nodes.get(node).ok_or_else(unknown)
    }

    pub fn is_up_to_date(&self, node: &str) -> bool {
        let report = self.nodes.get(node).and_then(|card| card.report.as_ref());
        self.mistakes.is_empty() && report.is_some_and(|report| report.state.is_good())
    }

    pub fn state(&self) -> Json {
        let node = |(name, card): (&String, &Card)| {
            let (report, progress) = (card.report.as_ref(), card.progress.as_ref());
            let result = |(name, port, output): (String, &Port, &Output)| json!({ "name": name, "kind": port.kind, "tag": port.tag, "hash": output.digest });
            json!({
                "node": name,
                "operator": card.operator.description.name,
                "needs": card.inputs.iter().map(|(_, link)| &link.node).collect::<Vec<_>>(),
                "state": card.state(),
                "share": progress.map(|own| own.1),
                "seconds": report.map(|own| own.seconds + own.seconds_cached).or(progress.map(|own| own.0.elapsed().as_secs_f64())),
                "reason": report.map(|own| &own.reason).or(progress.map(|own| &own.2)),
                "up_to_date": self.is_up_to_date(name),
                "settings": Digest::of(&card.settings),
                "outputs": card.results(name).map(result).collect::<Vec<_>>(),
            })
        };
        let control = |control: &Control| {
            let mut json = json!(control);
            json["value"] = self.chosen.get(&control.name).unwrap_or(&control.default).clone();
            json
        };
        let is_kept =
            |own: &&String| own.split_once('=').is_some_and(|(name, _)| !self.chosen.contains_key(name));
        let set = self.given.iter().filter(is_kept).cloned().chain(controls::assignments(&self.chosen));
        json!({
            "version": self.version,
            "title": self.title,
            "running": self.running,
            "run": self.record.as_ref().map(|record| &record.id),
            "out_of_date": self.record.as_ref().map(|record| record.out_of_date()).unwrap_or_default(),
            "mistakes": self.mistakes,
            "nodes": self.nodes.iter().map(node).collect::<Vec<_>>(),
            "params": self.controls.iter().map(control).collect::<Vec<_>>(),
            "set": set.collect::<Vec<_>>(),
        })
    }
}

impl Board {
    /// `given` has the `--set` of the command line.
    pub fn new(control: RunControl, given: Vec<String>) -> Self {
        let version = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        let seen = Mutex::new(Seen { version, running: true, given, ..Seen::default() });
        Self { seen, moved: Condvar::new(), control }
    }

    pub fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits, for `patience` at most, until the version is another than `known`.
    pub fn seen_after(&self, known: Option<u64>, patience: Duration) -> MutexGuard<'_, Seen> {
        let waited = self.moved.wait_timeout_while(self.seen(), patience, |seen| Some(seen.version) == known);
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    fn change<T>(&self, change: impl FnOnce(&mut Seen) -> T) -> T {
        let mut seen = self.seen();
        seen.version += 1;
        self.moved.notify_all();
        change(&mut seen)
    }

    /// Takes parameters from the page, all or none. Null gives one its default again.
    pub fn choose(&self, values: &SettingsJson) -> Result<()> {
        self.change(|seen| {
            let mut chosen = seen.chosen.clone();
            for (name, value) in values {
                let control =
                    seen.controls.iter().find(|control| control.name == *name).ok_or_else(|| {
                        let known = seen.controls.iter().map(|control| &control.name);
                        Error::new(format!("the pipeline has no parameter `{name}`")).suggest(name, known)
                    })?;
                match (!value.is_null()).then(|| control.accept(value)).transpose()? {
                    Some(value) if value != control.default => chosen.insert(name.clone(), value),
                    _ => chosen.shift_remove(name),
                };
            }
            if chosen != seen.chosen {
                (seen.chosen, seen.running) = (chosen, true);
                self.control.set_assignments(controls::assignments(&seen.chosen).collect());
                self.control.restart();
            }
            Ok(())
        })
    }

    /// The study is about to read its file.
    pub fn begin(&self) {
        self.change(|seen| seen.running = true);
    }

    /// Takes the controls of the file as it now is, and drops the page's assignments that it no longer allows.
    pub fn offer(&self, controls: Vec<Control>, setup: Arc<Setup>) {
        self.change(|seen| {
            seen.chosen.retain(|name, value| {
                controls.iter().any(|own| own.name == *name && own.accept(value).is_ok())
            });
            seen.controls = controls;
            seen.setup = setup;
            self.control.set_assignments(controls::assignments(&seen.chosen).collect());
        });
    }

    pub fn plan(&self, Checked { pipeline, graph, .. }: &Checked) {
        self.change(|seen| {
            let mut before = std::mem::take(&mut seen.nodes);
            for (name, node) in &graph.nodes {
                let same = before
                    .swap_remove(name)
                    .filter(|old| old.operator.description.name == node.operator.description.name);
                let links = node.inputs.iter().flat_map(|input| {
                    input.links.iter().map(|link| (input.port.name.to_string(), link.clone()))
                });
                let mut settings: Vec<_> =
                    node.variants.iter().map(|variant| variant.settings.clone()).collect();
                // The check has taken the pattern of files out.
                if let Some((glob, declared)) = node.operator.glob_setting().zip(pipeline.nodes.get(name)) {
                    settings
                        .iter_mut()
                        .for_each(|own| own[glob] = declared.settings.get(glob).cloned().into());
                }
                let outputs = same.map(|old| old.outputs).unwrap_or_default();
                let card = Card {
                    operator: node.operator.clone(),
                    inputs: links.collect(),
                    settings,
                    progress: None,
                    report: None,
                    outputs,
                };
                seen.nodes.insert(name.clone(), card);
            }
            seen.title = pipeline.title.clone().unwrap_or(pipeline.source.name.clone());
            seen.mistakes.clear();
        });
    }

    pub fn progress(&self, node: &str, share: f64, label: &str) {
        self.change(|seen| {
            let Some(card) = seen.nodes.get_mut(node) else { return };
            let since = card.progress.as_ref().map_or_else(Instant::now, |own| own.0);
            card.progress = Some((since, share, label.into()));
        });
    }

    pub fn end(&self, report: &NodeReport, outputs: Option<&[Output]>) {
        self.change(|seen| {
            let Some(card) = seen.nodes.get_mut(&report.node) else { return };
            (card.progress, card.report) = (None, Some(report.clone()));
            if let Some(outputs) = outputs {
                card.outputs = outputs.to_vec();
            }
        });
    }

    /// Gives each node that has had no result since the server started its last published one.
    pub fn recall(&self, memory: &StudyMemory, published: &LastOutputs) {
        self.change(|seen| {
            for (name, card) in seen.nodes.iter_mut().filter(|(_, card)| card.outputs.is_empty()) {
                let operator = &card.operator.description.name;
                if memory.basis(name).is_some_and(|basis| basis.operator == *operator) {
                    card.outputs = published.get(name).cloned().unwrap_or_default();
                }
            }
        });
    }

    /// `out_of_date` has the last results, as they are marked after a failure.
    pub fn finish(&self, outcome: &Outcome, out_of_date: Option<&OutOfDate>) {
        let shown = match outcome {
            Outcome::Published(published) => Some((&published.record, &published.report)),
            Outcome::Failed(_) | Outcome::Stopped => out_of_date.map(|last| (&last.record, &last.report)),
        };
        let shown = shown.map(|(record, report)| (record.clone(), std::fs::read(report).unwrap_or_default()));
        self.change(|seen| {
            seen.running = self.control.wants_restart();
            if let Some((record, report)) = shown {
                seen.record = Some(record.into());
                seen.report = report.into();
            }
            if let Outcome::Failed(failure) = outcome {
                seen.mistakes.clone_from(&failure.diagnostics);
            }
        });
    }
}
