//! A request says which of a study's nodes the user wants.

use pozzolan_pipeline::{Checked, Failure, Scope};
use pozzolan_sdk::Error;

#[derive(Clone, Default)]
pub struct Request {
    /// If this is empty, the pipeline's `outputs` are wanted.
    pub nodes: Vec<String>,
    /// These nodes run even if they are cached.
    pub forced: Vec<String>,
}

impl Request {
    pub(crate) fn of_nodes(nodes: Vec<String>) -> Self {
        Self { nodes, forced: Vec::new() }
    }

    pub(crate) fn scope(&self) -> Scope<'_> {
        if self.nodes.is_empty() { Scope::Outputs } else { Scope::Nodes(&self.nodes) }
    }

    /// Fails if a forced node is not among those that will run, since the user may have misspelled it.
    pub(crate) fn check_forced(&self, checked: &Checked) -> Result<(), Failure> {
        let nodes = &checked.graph.nodes;
        let unknown = self.forced.iter().filter(|name| !nodes.contains_key(*name));
        let errors = unknown.map(|name| {
            Error::new(format!("--force: this run has no node `{name}`")).suggest(name, nodes.keys())
        });
        Error::all(errors).map_err(Failure::mistake)
    }
}
