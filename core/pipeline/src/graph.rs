//! The graph is a pipeline with its names resolved: each node has its operator, and links to the nodes that
//! it needs. A run follows it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use indexmap::{IndexMap, IndexSet};
use pozzolan_sdk::Port;
use pozzolan_sdk::description::Role;
use pozzolan_sdk::protocol::Notice;

use crate::registry::Operator;
use crate::resources::Resources;
use crate::variant::{DataFile, Variant};

#[derive(Default)]
pub struct Graph {
    /// Each node comes after those that it needs. A node whose operator does not exist is left out, so until
    /// a check has passed, a link may lead to a node that is not here.
    pub nodes: IndexMap<String, Node>,
}

pub struct Node {
    pub name: String,
    pub operator: Arc<Operator>,
    /// These are the connected ports, in the order in which the operator declares them.
    pub inputs: Vec<Input>,
    pub timeout: Option<Duration>,
    pub resources: Option<Resources>,
    /// There is one for each combination of its `matrix`. The check fills them in.
    pub variants: Vec<Variant>,
}

pub struct Input {
    pub port: Port,
    pub links: Vec<Link>,
    /// Whether the links were written as a list. The results then get a column that names each link.
    pub is_list: bool,
}

/// A link leads to an output of a node.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub node: String,
    /// This is the position of the output. `None` stands for the first or, among a study's outputs, for all.
    pub port: Option<usize>,
    /// This is the link as the pipeline spells it.
    pub label: String,
}

impl Link {
    /// The position of the output that an input takes.
    pub fn position(&self) -> usize {
        self.port.unwrap_or(0)
    }
}

impl Node {
    pub fn links(&self) -> impl Iterator<Item = &Link> {
        self.inputs.iter().flat_map(|input| &input.links)
    }

    /// Names the node at the end of each link, so one that is linked twice comes twice.
    pub fn needs(&self) -> impl Iterator<Item = &str> {
        self.links().map(|link| link.node.as_str())
    }

    /// Lists the files that the patterns of all its variants have matched.
    pub fn files(&self) -> impl Iterator<Item = &DataFile> {
        self.variants.iter().flat_map(|variant| &variant.files)
    }

    /// Says how its patterns have split the names of files, and which files they have left out.
    pub fn pattern_notices(&self) -> Vec<Notice> {
        let distinct: IndexSet<&Notice> = self.variants.iter().flat_map(|variant| &variant.notices).collect();
        distinct.into_iter().cloned().collect()
    }

    pub fn outputs(&self) -> &[Port] {
        &self.operator.description.outputs
    }

    /// Whether it only describes a learner or an optimizer, whose work is done by the nodes that use it.
    pub fn is_recipe(&self) -> bool {
        self.operator.description.role != Role::Operator
    }
}

impl Graph {
    /// Gives the output port that a link leads to. The graph must have passed its check.
    pub fn port(&self, link: &Link) -> &Port {
        &self.nodes[&link.node].outputs()[link.position()]
    }

    /// Names `targets` and all that they need.
    pub fn upstream<'a>(&'a self, targets: impl IntoIterator<Item = &'a str>) -> HashSet<String> {
        let mut found = HashSet::new();
        let mut to_visit: Vec<&str> = targets.into_iter().collect();
        while let Some(name) = to_visit.pop() {
            if found.insert(name.to_string())
                && let Some(node) = self.nodes.get(name)
            {
                to_visit.extend(node.needs());
            }
        }
        found
    }

    /// Gives a link to each node that no other uses.
    pub(crate) fn leaves(&self) -> Vec<Link> {
        let used: HashSet<&str> = self.nodes.values().flat_map(Node::needs).collect();
        let leaves = self.nodes.keys().filter(|name| !used.contains(name.as_str()));
        leaves.map(|name| Link { node: name.clone(), port: None, label: name.clone() }).collect()
    }

    /// Says what each task of a node would ask of a cluster. It is `None` if they are better run here.
    pub fn cluster_resources(&self, node: &Node) -> Option<Resources> {
        if node.is_recipe() {
            return None;
        }
        match self.given_resources(node) {
            Some(given) => Some(given.clone()),
            None if node.operator.description.quick => None,
            None => Some(Resources::default()),
        }
    }

    /// A learner or an optimizer does its work within the tasks that use it. So those take its resources,
    /// unless their node gives any.
    fn given_resources<'a>(&'a self, node: &'a Node) -> Option<&'a Resources> {
        if node.resources.is_some() {
            return node.resources.as_ref();
        }
        let needed = node.needs().filter_map(|name| self.nodes.get(name));
        needed.filter(|needed| needed.is_recipe()).find_map(|recipe| self.given_resources(recipe))
    }
}
