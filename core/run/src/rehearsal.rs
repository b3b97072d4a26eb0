//! The `check` command: plans every node, runs the quick ones, and plans the rest again with what those gave.
//!
//! Some mistakes show only in the values, such as a feature that gives the target away, and some columns are known
//! only once a table has been read. The quick nodes run in a cache of their own, so a check leaves the study as it was.

use std::collections::HashSet;

use pozzolan_sdk::description::Role;
use pozzolan_sdk::{Error, Layout, Shape};

use crate::check::graph::Node;
use crate::check::{Checked, KnownShapes, Scope};
use crate::schedule::Computed;
use crate::store::{Header, Store};
use crate::worker::protocol::Held;
use crate::{Diagnostic, Failure, Request, Study};

/// A node that reads more than this is only planned, which keeps a check to a few seconds.
const MOST_BYTES: u64 = 50_000_000;
const MOST_FILES: usize = 1000;

/// What a check has found in a pipeline that has no mistakes of its own.
pub struct Verdict {
    pub nodes: usize,
    /// What will make a node fail, such as a broken file.
    pub troubles: Vec<Diagnostic>,
    /// The quick nodes whose files are too large or too many for their values to have been looked at.
    pub unread: Vec<String>,
}

impl Study {
    pub fn check(&mut self) -> Result<Verdict, Failure> {
        let checked = self.prepare(Scope::Everything)?;
        let (quick, unread) = self.quick_nodes(&checked);
        let mut verdict = Verdict { nodes: checked.graph.nodes.len(), troubles: checked.troubles, unread };
        if !verdict.troubles.is_empty() || quick.is_empty() {
            return Ok(verdict);
        }

        let scratch = tempfile::Builder::new().prefix("check-").tempdir_in(self.store.folder())?;
        let mut rehearsal = self.with_cache(scratch.path())?;
        let request = Request { nodes: quick, forced: Vec::new() };
        let outcome = rehearsal.compute(&request, None, None, &mut |_| {}, |study, _, computed, _| {
            let errors = computed.nodes.iter().flat_map(|ended| ended.report.errors.clone());
            Ok(Some((Vec::from_iter(errors), shapes(computed, &study.store))))
        })?;
        let (errors, known) = outcome.ok_or_else(|| Error::new("interrupted"))?;

        verdict.troubles = errors;
        match self.prepare_knowing(Scope::Everything, known) {
            Ok(checked) => verdict.troubles.extend(checked.troubles),
            Err(mut failure) => {
                // A node that has failed may report the same mistake when it is planned.
                verdict.troubles.retain(|trouble| !failure.diagnostics.contains(trouble));
                failure.diagnostics.append(&mut verdict.troubles);
                return Err(failure);
            }
        }
        Ok(verdict)
    }

    /// The nodes that are quick, run no code and need only such nodes; and those that would be but for their files.
    fn quick_nodes(&self, checked: &Checked) -> (Vec<String>, Vec<String>) {
        let with_code = self.registry.nodes_with_code(&checked.pipeline);
        let mut quick = Vec::new();
        let mut unread = Vec::new();
        let mut taken: HashSet<&str> = HashSet::new();
        for (name, node) in &checked.graph.nodes {
            let description = &node.operator.description;
            let is_quick = description.quick && description.role == Role::Operator;
            if !is_quick || with_code.contains(name) || !node.needs().all(|needed| taken.contains(needed)) {
                continue;
            }
            if reads_too_much(node) {
                unread.push(name.clone());
            } else {
                taken.insert(name);
                quick.push(name.clone());
            }
        }
        (quick, unread)
    }
}

fn reads_too_much(node: &Node) -> bool {
    let files = || node.variants.iter().flat_map(|variant| &variant.files);
    let bytes: u64 = files().flat_map(|found| &found.fingerprint).map(|content| content.stamp.bytes).sum();
    files().count() > MOST_FILES || bytes > MOST_BYTES
}

/// What the outputs of each finished node hold.
fn shapes(computed: &Computed, store: &Store) -> KnownShapes {
    let mut known = KnownShapes::new();
    for (node, outputs) in &computed.finished {
        let mut ports = Vec::new();
        for output in outputs {
            let values = output.values.iter().map(|(choices, held)| (choices.clone(), shape(held, store)));
            ports.push(values.collect());
        }
        known.insert(node.clone(), ports);
    }
    known
}

fn shape(held: &Held, store: &Store) -> Shape {
    match held {
        Held::Table(stack) => Shape::Table(Layout::of(&stack.schema)),
        Held::Other(stored) => match store.header(stored.header) {
            Some(Header::Model(signature)) => Shape::Model(signature.as_ref().clone()),
            _ => Shape::Unknown,
        },
    }
}
