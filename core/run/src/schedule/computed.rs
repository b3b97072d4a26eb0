//! These types hold what a pass over the graph has given: how each node ended, and its outputs.

use std::collections::HashMap;

use indexmap::IndexSet;
use pozzolan_pipeline::{Diagnostic, Link, Node};
use pozzolan_store::{Digest, Output};

use crate::basis::Basis;
use crate::node_report::NodeReport;

/// A graph in which every node has ended.
pub struct Computed {
    /// These are in the order of the graph.
    pub nodes: Vec<EndedNode>,
    pub outputs: NodeOutputs,
    /// Whether a task failed for a cause in the machine, which may pass.
    pub is_worth_retrying: bool,
}

impl Computed {
    /// Whether every node has a result.
    pub fn is_good(&self) -> bool {
        self.nodes.iter().all(|ended| ended.report.state.is_good())
    }

    pub(crate) fn errors(&self) -> Vec<Diagnostic> {
        self.nodes.iter().flat_map(|ended| ended.report.errors.clone()).collect()
    }
}

pub struct EndedNode {
    pub report: NodeReport,
    pub basis: Basis,
    /// These are the keys of its tasks.
    pub keys: Vec<Digest>,
}

/// The outputs of each node that has a result, with one for each of its ports.
#[derive(Default)]
pub struct NodeOutputs(HashMap<String, Vec<Output>>);

impl NodeOutputs {
    pub fn get(&self, node: &str) -> Option<&Vec<Output>> {
        self.0.get(node)
    }

    pub(crate) fn insert(&mut self, node: &str, outputs: Vec<Output>) {
        self.0.insert(node.into(), outputs);
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&String, &Vec<Output>)> {
        self.0.iter()
    }

    pub(crate) fn of_link(&self, link: &Link) -> Option<&Output> {
        self.get(&link.node)?.get(link.position())
    }

    pub(crate) fn digest(&self, link: &Link) -> Option<Digest> {
        self.of_link(link).map(|output| output.digest)
    }

    /// Names the nodes that a node needs, and that have no result.
    pub(crate) fn missing_for<'a>(&self, node: &'a Node) -> IndexSet<&'a str> {
        node.needs().filter(|name| !self.0.contains_key(*name)).collect()
    }
}
