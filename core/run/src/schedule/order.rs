//! This keeps track of what may run next. Nodes are known here by their positions in the graph.
//!
//! Tasks wait in the order of the longest chain of nodes that depends on them. A long chain that started late
//! would leave the other threads idle at the end of the run.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use pozzolan_pipeline::Graph;

/// A task, by the position of its node in the graph, and its position in the node.
#[derive(Clone, Copy)]
pub struct TaskId {
    pub node: usize,
    pub task: usize,
}

/// Says which nodes have no more inputs to wait for.
pub struct ReadyNodes {
    /// For each node, this has the node at the other end of each link that leads to it.
    dependents: Vec<Vec<usize>>,
    /// For each node, this counts its links to nodes that have not ended.
    awaited_links: Vec<usize>,
    /// The last is taken first.
    ready: Vec<usize>,
}

impl ReadyNodes {
    pub fn new(graph: &Graph) -> Self {
        let mut dependents = vec![Vec::new(); graph.nodes.len()];
        let mut ready = Vec::new();
        // Going backwards makes nodes that are ready together be taken in the order of the graph.
        for (position, node) in graph.nodes.values().enumerate().rev() {
            for needed in node.needs().filter_map(|name| graph.nodes.get_index_of(name)) {
                dependents[needed].push(position);
            }
            if node.needs().next().is_none() {
                ready.push(position);
            }
        }
        let awaited_links = graph.nodes.values().map(|node| node.needs().count()).collect();
        Self { dependents, awaited_links, ready }
    }

    pub fn take_next(&mut self) -> Option<usize> {
        self.ready.pop()
    }

    pub fn is_empty(&self) -> bool {
        self.ready.is_empty()
    }

    /// Notes that a node has ended, with or without a result.
    pub fn end(&mut self, node: usize) {
        for &dependent in &self.dependents[node] {
            self.awaited_links[dependent] -= 1;
            if self.awaited_links[dependent] == 0 {
                self.ready.push(dependent);
            }
        }
    }
}

/// The tasks that have yet to be given to the executor.
pub struct TaskQueue {
    /// For each node, this is the length of the longest chain of nodes that waits for it.
    chain_lengths: Vec<usize>,
    /// No set in here is empty.
    tasks: BTreeMap<Priority, BTreeSet<usize>>,
}

/// The least comes first: the longest chain, and of equal ones the node that is earlier in the graph.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Priority {
    chain_length: Reverse<usize>,
    node: usize,
}

impl TaskQueue {
    pub fn new(graph: &Graph) -> Self {
        let mut chain_lengths = vec![0; graph.nodes.len()];
        // Each node comes after those that it needs, so its length is final when it is reached from the end.
        for (position, node) in graph.nodes.values().enumerate().rev() {
            for needed in node.needs().filter_map(|name| graph.nodes.get_index_of(name)) {
                chain_lengths[needed] = chain_lengths[needed].max(chain_lengths[position] + 1);
            }
        }
        Self { chain_lengths, tasks: BTreeMap::new() }
    }

    fn priority(&self, node: usize) -> Priority {
        Priority { chain_length: Reverse(self.chain_lengths[node]), node }
    }

    pub fn push(&mut self, TaskId { node, task }: TaskId) {
        self.tasks.entry(self.priority(node)).or_default().insert(task);
    }

    /// Lists the nodes that have tasks in the queue, the most urgent first.
    pub fn nodes(&self) -> Vec<usize> {
        self.tasks.keys().map(|priority| priority.node).collect()
    }

    pub fn has_tasks_of(&self, node: usize) -> bool {
        self.tasks.contains_key(&self.priority(node))
    }

    /// Takes up to `most` of a node's tasks out, in their order.
    pub fn take(&mut self, node: usize, most: usize) -> Vec<usize> {
        let priority = self.priority(node);
        let Some(queued) = self.tasks.get_mut(&priority) else { return Vec::new() };
        let taken = std::iter::from_fn(|| queued.pop_first()).take(most).collect();
        if queued.is_empty() {
            self.tasks.remove(&priority);
        }
        taken
    }
}
