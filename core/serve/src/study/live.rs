//! This shares the study's state between the watch, which changes it, and the requests, which wait for a
//! change. The only thing that flows the other way is a parameter that a visitor sets.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use indexmap::IndexMap;
use pozzolan_pipeline::Checked;
use pozzolan_publish::{OutOfDate, Outcome};
use pozzolan_run::{LastOutputs, NodeReport, RunControl, StudyMemory};
use pozzolan_sdk::Result;
use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_store::Output;
use pozzolan_worker::protocol::Setup;

use super::node::{NodeState, Progress};
use super::state::StudyState;
use crate::actions::Actions;
use crate::controls::{self, Control};

pub struct LiveStudy {
    state: Mutex<StudyState>,
    changed: Condvar,
    run_control: RunControl,
}

impl LiveStudy {
    /// `given_assignments` has the `--set` of the command line.
    pub fn new(run_control: RunControl, given_assignments: Vec<String>) -> Self {
        let version = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        let state = StudyState { version, is_running: true, given_assignments, ..StudyState::default() };
        Self { state: Mutex::new(state), changed: Condvar::new(), run_control }
    }

    pub fn state(&self) -> MutexGuard<'_, StudyState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits until the state has another version than the one that the caller knows, or the time is up.
    pub fn state_after(&self, known: Option<u64>, longest_wait: Duration) -> MutexGuard<'_, StudyState> {
        let is_known = |state: &mut StudyState| Some(state.version) == known;
        let waited = self.changed.wait_timeout_while(self.state(), longest_wait, is_known);
        let (state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        state
    }

    /// Locks the state for a change. The requests that wait for one see it when the lock is released.
    fn change(&self) -> MutexGuard<'_, StudyState> {
        let mut state = self.state();
        state.version += 1;
        self.changed.notify_all();
        state
    }

    /// Takes parameters from the page, all or none. Null gives one its default again.
    pub fn set_params(&self, values: &SettingsJson) -> Result<()> {
        let mut state = self.change();
        let mut chosen = state.chosen_params.clone();
        for (name, value) in values {
            let control = state.control(name)?;
            let value = if value.is_null() { control.default.clone() } else { control.accept(value)? };
            if value == control.default {
                chosen.shift_remove(name);
            } else {
                chosen.insert(name.clone(), value);
            }
        }
        if chosen != state.chosen_params {
            self.run_control.set_assignments(controls::assignments(&chosen));
            self.run_control.restart();
            state.chosen_params = chosen;
            state.is_running = true;
        }
        Ok(())
    }

    pub fn begin_loading(&self) {
        self.change().is_running = true;
    }

    /// Takes what the pipeline file now allows, and drops the visitors' choices that it no longer does.
    pub fn finish_loading(&self, controls: Vec<Control>, actions: Actions, setup: Arc<Setup>) {
        let mut state = self.change();
        state.chosen_params.retain(|name, value| {
            controls.iter().any(|control| control.name == *name && control.accept(value).is_ok())
        });
        state.controls = controls;
        state.actions = actions;
        state.setup = setup;
        self.run_control.set_assignments(controls::assignments(&state.chosen_params));
    }

    /// A node that has kept its name and its operator shows its last outputs until it has new ones.
    pub fn begin_run(&self, checked: &Checked) {
        let mut state = self.change();
        let earlier_nodes = std::mem::replace(&mut state.nodes, waiting_nodes(checked));
        for (name, earlier) in earlier_nodes {
            if let Some(node) = state.nodes.get_mut(&name)
                && node.operator_name() == earlier.operator_name()
            {
                node.outputs = earlier.outputs;
            }
        }
        let pipeline = &checked.pipeline;
        state.title = pipeline.title.as_ref().unwrap_or(&pipeline.source.name).clone();
        state.mistakes.clear();
    }

    pub fn note_progress(&self, name: &str, share: f64, label: &str) {
        let mut state = self.change();
        let Some(node) = state.nodes.get_mut(name) else { return };
        let started = node.progress.as_ref().map_or_else(Instant::now, |progress| progress.started);
        node.progress = Some(Progress { started, share, label: label.into() });
    }

    pub fn finish_node(&self, report: &NodeReport, outputs: Option<&[Output]>) {
        let mut state = self.change();
        let Some(node) = state.nodes.get_mut(&report.node) else { return };
        node.progress = None;
        node.report = Some(report.clone());
        if let Some(outputs) = outputs {
            node.outputs = outputs.to_vec();
        }
    }

    /// Gives each node that has had no result since the server started its last published one.
    pub fn restore_outputs(&self, memory: &StudyMemory, published: &LastOutputs) {
        for (name, node) in &mut self.change().nodes {
            let has_same_operator =
                memory.basis(name).is_some_and(|basis| basis.operator == node.operator_name());
            if node.outputs.is_empty() && has_same_operator {
                node.outputs = published.get(name).cloned().unwrap_or_default();
            }
        }
    }

    /// `out_of_date` has the last results, as they are marked after a failure.
    pub fn finish_run(&self, outcome: &Outcome, out_of_date: Option<&OutOfDate>) {
        let published = match outcome {
            Outcome::Published(published) => Some((&published.record, &published.report)),
            Outcome::Failed(_) | Outcome::Stopped => out_of_date.map(|last| (&last.record, &last.report)),
        };
        // The report is read before the lock is taken, so that no request waits for the disk.
        let shown = published.map(|(record, path)| (record.clone(), std::fs::read(path).unwrap_or_default()));
        let mut state = self.change();
        state.is_running = self.run_control.wants_restart();
        if let Some((record, report)) = shown {
            state.record = Some(record.into());
            state.report = report.into();
        }
        if let Outcome::Failed(failure) = outcome {
            state.mistakes.clone_from(&failure.diagnostics);
        }
    }
}

/// Gives the nodes of a run, before any of them has started.
fn waiting_nodes(checked: &Checked) -> IndexMap<String, NodeState> {
    let mut nodes = IndexMap::new();
    for (name, node) in &checked.graph.nodes {
        let mut inputs = Vec::new();
        for input in &node.inputs {
            inputs.extend(input.links.iter().map(|link| (input.port.name.to_string(), link.clone())));
        }
        let mut settings: Vec<_> = node.variants.iter().map(|variant| variant.settings.clone()).collect();
        // The check has taken a reader's pattern of files out of its settings, but a visitor should see it.
        if let Some(glob) = node.operator.glob_setting()
            && let Some(declared) = checked.pipeline.nodes.get(name)
        {
            for variant in &mut settings {
                variant[glob] = declared.settings.get(glob).cloned().into();
            }
        }
        let waiting = NodeState {
            name: name.clone(),
            operator: node.operator.clone(),
            inputs,
            settings,
            progress: None,
            report: None,
            outputs: Vec::new(),
        };
        nodes.insert(name.clone(), waiting);
    }
    nodes
}
