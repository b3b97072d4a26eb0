//! These test the scheduler with a real check and a real store, but a fake planner and a fake executor.

mod fakes;

use std::collections::HashSet;

use pozzolan_pipeline::{Checked, Checker, Folders, KnownShapes, Scope};
use pozzolan_sdk::Error;
use pozzolan_store::{Digest, Snapshot, Store};
use pozzolan_worker::probes::Probes;
use pozzolan_worker::protocol::{Outcome, Setup};
use serde_json::{Value as Json, json};
use tempfile::TempDir;

use self::fakes::{FakeExecutor, FakePlanner};
use super::{Computed, Pass, PassOptions, Restart, Scheduler, TaskCache};
use crate::event::Event;
use crate::memory::StudyMemory;
use crate::node_report::State;

/// Makes a node that adds an amount to the results of other nodes.
fn add(amount: i32, terms: &[&str]) -> Json {
    json!({ "uses": "add", "in": { "terms": terms }, "with": { "amount": amount } })
}

/// What lasts from one pass to the next.
struct Bench {
    _folder: TempDir,
    store: Store,
    executor: FakeExecutor,
    fresh: HashSet<Digest>,
    /// These are the events of the last pass, in words.
    events: Vec<String>,
}

impl Bench {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::at(folder.path());
        store.enter().unwrap();
        let executor = FakeExecutor::new(store.clone());
        Self { _folder: folder, store, executor, fresh: HashSet::new(), events: Vec::new() }
    }

    fn check(&self, nodes: &Json) -> Checked {
        let pipeline =
            pozzolan_pipeline::from_json(json!({ "pozzolan": 1, "nodes": nodes }), Folders::default(), &[]);
        let checker = Checker {
            registry: fakes::registry().into(),
            store: &self.store,
            planner: &mut FakePlanner,
            snapshot: &mut Snapshot::default(),
            known: KnownShapes::new(),
        };
        checker.check(pipeline, Scope::Outputs).unwrap()
    }

    /// Makes a pass that is given up once it has waited for `most_waits` tasks, and then has no result.
    fn pass(
        &mut self,
        nodes: &Json,
        options: PassOptions,
        most_waits: usize,
    ) -> Result<Option<Computed>, Restart> {
        let checked = self.check(nodes);
        self.events.clear();
        self.executor.started.clear();
        self.executor.cancelled.clear();
        let mut snapshot = Snapshot::default();
        let mut listener = |event: &Event| self.events.push(in_words(event));
        let memory = StudyMemory::default();
        let probes = Probes::new(&Setup::default());
        let mut scheduler = Scheduler::start(Pass {
            checked: &checked,
            options,
            cache: TaskCache { checked: &checked, store: &self.store, snapshot: &mut snapshot, probes },
            memory: &memory,
            fresh: &mut self.fresh,
            executor: &mut self.executor,
            listener: &mut listener,
        });
        let mut waits = 0;
        loop {
            scheduler.advance();
            if scheduler.is_complete() {
                let computed = scheduler.finish();
                self.fresh.clear();
                return Ok(Some(computed));
            }
            if waits == most_waits {
                return Ok(None);
            }
            scheduler.wait(None)?;
            waits += 1;
        }
    }

    fn run_with(&mut self, nodes: &Json, options: PassOptions) -> Computed {
        self.pass(nodes, options, usize::MAX).unwrap().unwrap()
    }

    fn run(&mut self, nodes: &Json) -> Computed {
        self.run_with(nodes, PassOptions::default())
    }

    /// Starts a run, and gives it up once that many tasks have finished.
    fn interrupt_after(&mut self, tasks: usize, nodes: &Json) {
        assert!(self.pass(nodes, PassOptions::default(), tasks).unwrap().is_none());
    }

    fn result(&self, computed: &Computed, node: &str) -> f64 {
        let (_, value) = &computed.outputs.get(node).unwrap()[0].values[0];
        fakes::number_in(value, &self.store)
    }
}

fn in_words(event: &Event) -> String {
    match event {
        Event::Start(checked) => format!("start with {} nodes", checked.graph.nodes.len()),
        Event::Progress(progress) => {
            format!("{} at {}/{}", progress.node, progress.tasks_done, progress.tasks)
        }
        Event::Node { report, outputs } => {
            assert_eq!(outputs.is_some(), report.state.is_good());
            format!("{} {}", report.node, report.state.word())
        }
        _ => "another event".into(),
    }
}

fn nodes_in(state: State, computed: &Computed) -> Vec<&str> {
    let reports = computed.nodes.iter().map(|ended| &ended.report);
    reports.filter(|report| report.state == state).map(|report| report.node.as_str()).collect()
}

/// `top` needs `left` and `right`, which both need `base`.
fn diamond() -> Json {
    json!({
        "top": add(1000, &["left", "right"]),
        "left": add(10, &["base"]),
        "right": add(100, &["base"]),
        "base": add(1, &[]),
    })
}

#[test]
fn a_node_starts_only_after_those_that_it_needs() {
    let mut bench = Bench::new();
    bench.executor.slots = 4;
    let computed = bench.run(&diamond());
    let started = &bench.executor.started;
    assert_eq!((started.len(), started[0].as_str(), started[3].as_str()), (4, "base", "top"));
    assert_eq!(bench.result(&computed, "top"), 1112.0);
}

#[test]
fn the_longest_chain_goes_first_and_otherwise_the_order_of_the_file() {
    let nodes = json!({
        "alone": add(1, &[]),
        "short": add(2, &[]),
        "short_end": add(3, &["short"]),
        "long": add(4, &[]),
        "long_middle": add(5, &["long"]),
        "long_end": add(6, &["long_middle"]),
    });
    let mut bench = Bench::new();
    bench.run(&nodes);
    assert_eq!(bench.executor.started, ["long", "short", "long_middle", "alone", "short_end", "long_end"]);
}

#[test]
fn a_second_run_is_all_cached_but_for_a_forced_node() {
    let mut bench = Bench::new();
    assert_eq!(nodes_in(State::Ran, &bench.run(&diamond())).len(), 4);

    let computed = bench.run(&diamond());
    assert!(bench.executor.started.is_empty());
    assert_eq!(nodes_in(State::Cached, &computed).len(), 4);
    assert_eq!(bench.result(&computed, "top"), 1112.0);

    bench.run_with(&diamond(), PassOptions { forced: &["left".into()], ..PassOptions::default() });
    assert_eq!(bench.executor.started, ["left"]);
}

#[test]
fn a_change_stops_at_an_output_that_comes_out_the_same() {
    let mut bench = Bench::new();
    let mut nodes = diamond();
    bench.run(&nodes);

    nodes["left"]["with"]["note"] = "it changes the key alone".into();
    bench.run(&nodes);
    assert_eq!(bench.executor.started, ["left"]);

    nodes["left"] = add(20, &["base"]);
    let computed = bench.run(&nodes);
    assert_eq!(bench.executor.started, ["left", "top"]);
    assert_eq!(bench.result(&computed, "top"), 1122.0);
}

#[test]
fn equal_tasks_of_two_nodes_run_once() {
    let mut bench = Bench::new();
    let computed = bench.run(&json!({ "first": add(1, &[]), "twin": add(1, &[]) }));
    assert_eq!(bench.executor.started, ["first"]);
    assert_eq!(nodes_in(State::Ran, &computed), ["first", "twin"]);
}

#[test]
fn a_failed_task_blocks_only_what_follows_it() {
    let mut bench = Bench::new();
    let mut nodes = diamond();
    nodes["left"] = json!({ "uses": "add", "in": { "terms": "base" }, "matrix": { "amount": [10, -1, 20] } });
    let computed = bench.run(&nodes);
    assert_eq!(nodes_in(State::Ran, &computed), ["base", "right"]);
    assert_eq!(nodes_in(State::Failed, &computed), ["left"]);
    assert_eq!(nodes_in(State::Skipped, &computed), ["top"]);
    assert_eq!(computed.errors()[0].message, "amount=-1: the amount is negative");
    assert!(!computed.is_worth_retrying);

    // The failed node's other tasks ran all the same, and are not run again once it is mended.
    nodes["left"]["matrix"]["amount"][1] = 30.into();
    assert!(bench.run(&nodes).is_good());
    assert_eq!(bench.executor.started, ["left", "top"]);
}

#[test]
fn a_failure_of_the_machine_is_worth_retrying() {
    let mut bench = Bench::new();
    bench.executor.next_outcome = Some(Outcome::MachineFailed(Error::new("the disk is full")));
    assert!(bench.run(&diamond()).is_worth_retrying);
}

#[test]
fn a_changed_file_asks_for_another_pass_until_the_last_try() {
    let mut bench = Bench::new();
    let changed = Outcome::FileChanged("log.csv".into());
    bench.executor.next_outcome = Some(changed.clone());
    assert_eq!(bench.pass(&diamond(), PassOptions::default(), usize::MAX).err(), Some(Restart::FileChanged));

    bench.executor.next_outcome = Some(changed);
    let computed = bench.run_with(&diamond(), PassOptions { is_last_try: true, ..PassOptions::default() });
    assert_eq!(computed.errors()[0].message, "log.csv keeps changing while it is read");
}

#[test]
fn the_next_pass_cancels_the_tasks_that_are_stale_and_takes_over_the_rest() {
    let mut bench = Bench::new();
    bench.executor.slots = 3;
    bench.interrupt_after(0, &json!({ "kept": add(1, &[]), "edited": add(2, &[]), "deleted": add(3, &[]) }));
    assert_eq!(bench.executor.started, ["kept", "edited", "deleted"]);

    let computed = bench.run(&json!({ "kept": add(1, &[]), "edited": add(20, &[]) }));
    assert_eq!(bench.executor.cancelled, ["deleted", "edited"]);
    assert_eq!(bench.executor.started, ["edited"]);
    assert_eq!(nodes_in(State::Ran, &computed), ["kept", "edited"]);
}

#[test]
fn a_task_whose_input_is_about_to_change_gives_up_its_thread() {
    let mut bench = Bench::new();
    bench.interrupt_after(1, &json!({ "data": add(1, &[]), "model": add(10, &["data"]) }));
    assert_eq!(bench.executor.started, ["data", "model"]);

    // The pass is given up before any task has finished, so `model` has not been reached.
    bench.interrupt_after(0, &json!({ "data": add(2, &[]), "model": add(10, &["data"]) }));
    assert_eq!(bench.executor.cancelled, ["model"]);
    assert_eq!(bench.executor.started, ["data"]);
}

#[test]
fn what_an_interrupted_pass_finished_counts_as_run() {
    let mut bench = Bench::new();
    bench.interrupt_after(1, &diamond());
    let computed = bench.run(&diamond());
    assert!(!bench.executor.started.contains(&"base".into()));
    assert_eq!(nodes_in(State::Ran, &computed).len(), 4);
}

#[test]
fn the_events_tell_of_each_node_once_and_after_its_progress() {
    let mut bench = Bench::new();
    let nodes = json!({
        "data": { "uses": "add", "matrix": { "amount": [1, 2] } },
        "broken": add(-1, &["data"]),
        "report": add(0, &["broken"]),
    });
    bench.run(&nodes);
    let first = ["start with 3 nodes", "data at 0/2", "data at 1/2", "data ran"];
    let last = ["broken at 0/1", "broken failed", "report skipped"];
    assert_eq!(bench.events, [&first[..], &last].concat());

    bench.run(&nodes);
    assert_eq!(bench.events, [&["start with 3 nodes", "data cached"][..], &last].concat());
}
