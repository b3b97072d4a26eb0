//! The `check` command plans every node, runs the quick ones, and plans the rest again with what those gave.
//!
//! Some mistakes show only in the values, such as a feature that gives the target away. Some columns are
//! known only once a table has been read. The quick nodes run in a scratch cache, so a check leaves the study
//! as it was.

use pozzolan_pipeline::{Checked, Diagnostic, Failure, KnownShapes, Node, Scope};
use pozzolan_sdk::protocol::Notice;
use pozzolan_sdk::{Layout, Shape};
use pozzolan_store::{Header, Store, ValueRef};

use crate::event::Event;
use crate::request::Request;
use crate::runner::{Execution, Runner};
use crate::schedule::Computed;
use crate::study::Study;

/// A node that reads more than this is only planned, which keeps a check to a few seconds.
const MOST_BYTES: u64 = 50_000_000;
const MOST_FILES: usize = 1000;

/// What a check has found in a pipeline that has no mistakes.
pub struct CheckReport {
    /// This many nodes were checked.
    pub nodes: usize,
    /// These will make a node fail, as a broken file does.
    pub troubles: Vec<Diagnostic>,
    /// These say how the names of files were split, and which files were left out.
    pub notices: Vec<Notice>,
    /// These nodes are quick, but their files are too large or too many for their values to be looked at.
    pub unread: Vec<String>,
    /// These nodes were passed over, since they run code and the folder is not trusted.
    pub withheld: Vec<String>,
}

/// The quick nodes may use `jobs` threads.
pub fn check(study: &mut Study, jobs: usize) -> Result<CheckReport, Failure> {
    let loaded = study.load()?;
    let withheld = loaded.withheld.clone();
    let checked = study.check(loaded, Scope::Everything, KnownShapes::new())?;
    let QuickNodes { to_run, unread } = QuickNodes::of(&checked);
    let notices = checked.graph.nodes.values().flat_map(Node::pattern_notices).collect();
    let mut troubles = checked.troubles;
    if troubles.is_empty() && !to_run.is_empty() {
        troubles = rehearse(study, to_run, jobs)?;
    }
    Ok(CheckReport { nodes: checked.graph.nodes.len(), troubles, notices, unread, withheld })
}

/// Runs some nodes, and checks the pipeline again with what they gave. It returns the troubles of both steps.
fn rehearse(study: &mut Study, nodes: Vec<String>, jobs: usize) -> Result<Vec<Diagnostic>, Failure> {
    let scratch = tempfile::Builder::new().prefix("check-").tempdir_in(&study.paths.cache)?;
    let mut runner = Runner::new(study.with_cache(scratch.path()), Execution { jobs, uses_cluster: false })?;
    let (mut troubles, known) =
        runner.compute_once(&Request::of_nodes(nodes), &mut |_: &Event| {}, |study, pass| {
            Ok((pass.computed.errors(), true_shapes(pass.computed, &study.cache.store)))
        })?;

    match study.load().and_then(|loaded| study.check(loaded, Scope::Everything, known)) {
        Ok(checked) => {
            troubles.extend(checked.troubles);
            Ok(troubles)
        }
        Err(mut failure) => {
            // A node that has failed may report the same mistake when it is planned.
            troubles.retain(|trouble| !failure.diagnostics.contains(trouble));
            failure.diagnostics.append(&mut troubles);
            Err(failure)
        }
    }
}

/// The nodes that are quick, run no code, and need only nodes that will be run too.
#[derive(Default)]
struct QuickNodes {
    to_run: Vec<String>,
    /// These would be run, but for the size or the number of their files.
    unread: Vec<String>,
}

impl QuickNodes {
    fn of(checked: &Checked) -> Self {
        let with_code = checked.registry.nodes_with_code(&checked.pipeline);
        let mut nodes = Self::default();
        for (name, node) in &checked.graph.nodes {
            let is_quick = node.operator.description.quick && !node.is_recipe() && !with_code.contains(name);
            let has_inputs = node.needs().all(|needed| nodes.to_run.iter().any(|known| known == needed));
            if !is_quick || !has_inputs {
                continue;
            }
            if reads_too_much(node) {
                nodes.unread.push(name.clone());
            } else {
                nodes.to_run.push(name.clone());
            }
        }
        nodes
    }
}

fn reads_too_much(node: &Node) -> bool {
    let readable = node.files().filter_map(|file| file.fingerprint.as_ref().ok());
    let bytes: u64 = readable.map(|fingerprint| fingerprint.stamp.bytes).sum();
    node.files().count() > MOST_FILES || bytes > MOST_BYTES
}

/// Says what the outputs of each finished node hold.
fn true_shapes(computed: &Computed, store: &Store) -> KnownShapes {
    let mut known = KnownShapes::new();
    for (node, outputs) in computed.outputs.iter() {
        let mut ports = Vec::new();
        for output in outputs {
            let shapes = output.values.iter().map(|(choices, value)| (choices.clone(), shape(value, store)));
            ports.push(shapes.collect());
        }
        known.insert(node.clone(), ports);
    }
    known
}

fn shape(value: &ValueRef, store: &Store) -> Shape {
    match value {
        ValueRef::Table(stack) => Shape::Table(Layout::of(&stack.schema)),
        ValueRef::Other(object) => match store.header(object.header) {
            Some(Header::Model(signature)) => Shape::Model(signature.as_ref().clone()),
            _ => Shape::Unknown,
        },
    }
}
