//! Ends a node: puts its tasks' results together, and says how it went and why it ran.

use pozzolan_sdk::Error;
use pozzolan_sdk::protocol::Notice;

use super::basis::{Basis, Detail};
use super::event::{self, Event, NodeReport, State};
use super::tasks::Task;
use super::{Active, Ended, Pass, repeats, tasks};
use crate::check::graph::Node;
use crate::check::variant::Variant;
use crate::notices::{self, BareNames};

const MOST_ERRORS: usize = 10;

impl Pass<'_> {
    /// Ends a node whose tasks have all ended.
    pub(super) fn conclude(&mut self, i: usize) {
        let Some(Active { mut basis, tasks, results, .. }) = self.active.remove(&i) else { return };
        let node = self.nodes[i];
        let (mut report, mut done, mut errors) = (NodeReport::default(), Vec::new(), Vec::new());
        for (task, result) in tasks.iter().zip(results.iter().flatten()) {
            match result {
                Ok(record) => {
                    let (count, seconds) = match self.with.fresh.contains(&task.key) {
                        true => (&mut report.tasks_ran, &mut report.seconds),
                        false => (&mut report.tasks_cached, &mut report.seconds_cached),
                    };
                    (*count, *seconds) = (*count + 1, *seconds + record.seconds);
                    basis.reach(&record.reached, self.with.cache.registry);
                    done.push((task, record));
                }
                Err(error) => {
                    let mut error = node.variants[task.variant].place(&node.name, error.clone());
                    error
                        .problems
                        .iter_mut()
                        .for_each(|problem| problem.message = task.prefixed(&problem.message));
                    errors.push(error);
                    report.tasks_failed += 1;
                }
            }
        }
        if errors.is_empty() {
            match tasks::assemble(node, &done, self.with.cache.store) {
                Ok((outputs, mut notices)) => {
                    notices.extend(repeats::warnings(node, &tasks, &outputs, self.with.cache.store));
                    self.finished.insert(node.name.clone(), outputs);
                    report.state = if report.tasks_ran > 0 { State::Ran } else { State::Cached };
                    report.reason = self.reason(node, &basis, report.state);
                    report.tell(self.folded(notices, &tasks));
                }
                Err(error) => errors.push(Variant::default().place(&node.name, error)),
            }
        }
        let report = if errors.is_empty() { report } else { self.failure(report, errors) };
        self.end(i, Ended { report, basis, keys: tasks.iter().map(|task| task.key).collect() });
    }

    fn folded(&self, notices: Vec<Notice>, tasks: &[Task]) -> Vec<Notice> {
        if notices.len() < 2 {
            return notices;
        }
        let files = self.nodes.iter().flat_map(|node| &node.variants).flat_map(|variant| &variant.files);
        let file_names = files.map(|found| found.file.name.as_str());
        let bare_names: BareNames = file_names.chain(tasks.iter().map(|task| task.origin.as_str())).collect();
        notices::fold(notices, &bare_names)
    }

    fn reason(&self, node: &Node, basis: &Basis, state: State) -> String {
        let changes =
            self.with.memory.basis(&node.name).map(|old| basis.changes(old, Detail::Brief).join("; "));
        match (state, changes) {
            _ if self.with.forced.contains(&node.name) => "it was forced".into(),
            (State::Ran, None) => "it has not run before".into(),
            (State::Ran, Some(changes)) if changes.is_empty() => "its result was not in the cache".into(),
            (State::Ran, Some(changes)) => changes,
            (_, Some(changes)) if changes.is_empty() => event::UNCHANGED.into(),
            (_, Some(changes)) => format!("{changes}; the cache had all that this needs"),
            (_, None) => "the cache had its result".into(),
        }
    }

    pub(super) fn failure(&self, report: NodeReport, errors: Vec<Error>) -> NodeReport {
        let problems = errors.iter().flat_map(|error| &error.problems).take(MOST_ERRORS);
        let errors: Vec<_> =
            problems.map(|problem| self.with.checked.pipeline.source.locate(problem)).collect();
        let reason = errors.iter().map(|error| error.message.as_str()).collect::<Vec<_>>().join("; ");
        NodeReport { state: State::Failed, reason, errors, ..report }
    }

    pub(super) fn end(&mut self, i: usize, mut ended: Ended) {
        let name = &self.nodes[i].name;
        ended.report.node = name.clone();
        self.with.pool.cancel(|task| task.node == *name && !self.waiting.contains_key(&task.key));
        self.with.board.iter().for_each(|board| board.end(&ended.report, self.finished.get(name)));
        (self.with.observer)(&Event::Node(&ended.report));
        self.ended[i] = Some(ended);
        for &dependent in &self.dependents[i] {
            self.unfinished_inputs[dependent] -= 1;
            if self.unfinished_inputs[dependent] == 0 {
                self.ready.push(dependent);
            }
        }
    }
}
