//! An outline is a pipeline's graph in forms that people and drawing programs read.
//!
//! Names have only letters, digits, `_`, `-` and `.`, so quotes are all that they need in any of these forms.

use crate::diagnostic::Failure;
use crate::graph::{Graph, Node};
use crate::pipeline::Pipeline;
use crate::registry::Registry;
use crate::resolver::Resolver;

/// Mermaid cannot take one of these words as the id of a node.
const MERMAID_KEYWORDS: [&str; 12] = [
    "end",
    "graph",
    "flowchart",
    "subgraph",
    "style",
    "class",
    "classDef",
    "click",
    "call",
    "href",
    "linkStyle",
    "interpolate",
];

pub struct Outline(Graph);

pub struct Edge<'a> {
    pub from: &'a str,
    pub to: &'a str,
    /// This names the output that the edge takes, unless that is the first.
    pub port: Option<&'a str>,
}

impl Outline {
    /// Makes the graph of all nodes. It needs no data, and no settings are checked.
    pub fn of(pipeline: &Pipeline, registry: &Registry) -> Result<Self, Failure> {
        let mut resolver = Resolver::new(pipeline, registry);
        let graph = resolver.graph();
        let problems = pipeline.mistakes.iter().chain(&resolver.mistakes).flat_map(|error| &error.problems);
        let mistakes: Vec<_> = problems.map(|problem| pipeline.source.locate(problem)).collect();
        if mistakes.is_empty() { Ok(Self(graph)) } else { Err(Failure::mistakes(mistakes)) }
    }

    /// Gives each node's name and its operator's.
    pub fn nodes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.nodes.values().map(|node| (node.name.as_str(), node.operator.description.name.as_str()))
    }

    pub fn edges(&self) -> Vec<Edge<'_>> {
        let mut edges = Vec::new();
        for node in self.0.nodes.values() {
            for link in node.links() {
                let port = if link.position() > 0 { Some(self.0.port(link).name.as_ref()) } else { None };
                edges.push(Edge { from: &link.node, to: &node.name, port });
            }
        }
        edges
    }

    /// Gives a line for each node, after those that it needs.
    pub fn text(&self) -> String {
        let name_width = self.nodes().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        let operator_width = self.nodes().map(|(_, operator)| operator.chars().count()).max().unwrap_or(0);
        let mut lines = Vec::new();
        for (name, node) in &self.0.nodes {
            let operator = &node.operator.description.name;
            let line = format!("{name:name_width$}  {operator:operator_width$}  {}", inputs_in_words(node));
            lines.push(line.trim_end().to_string());
        }
        lines.join("\n")
    }

    /// Gives the graph in the language of Graphviz.
    pub fn dot(&self) -> String {
        let mut text = String::from("digraph study {\n  rankdir=LR;\n  node [shape=box, style=rounded];\n");
        for (name, operator) in self.nodes() {
            text += &format!("  \"{name}\" [label=\"{name}\\n{operator}\"];\n");
        }
        for Edge { from, to, port } in self.edges() {
            let label = port.map(|port| format!(" [label=\"{port}\"]")).unwrap_or_default();
            text += &format!("  \"{from}\" -> \"{to}\"{label};\n");
        }
        text + "}"
    }

    pub fn mermaid(&self) -> String {
        let mut text = String::from("flowchart LR");
        for (name, operator) in self.nodes() {
            text += &format!("\n  {}[\"{name}<br>{operator}\"]", self.mermaid_id(name));
        }
        for Edge { from, to, port } in self.edges() {
            let label = port.map(|port| format!("|\"{port}\"|")).unwrap_or_default();
            text += &format!("\n  {} -->{label} {}", self.mermaid_id(from), self.mermaid_id(to));
        }
        text
    }

    /// An id cannot be quoted, so a name that would not parse gives way to `_` and the node's number.
    fn mermaid_id(&self, name: &str) -> String {
        let is_plain = name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
        if is_plain && !name.starts_with('_') && !MERMAID_KEYWORDS.contains(&name) {
            return name.into();
        }
        format!("_{}", self.0.nodes.get_index_of(name).unwrap_or_default())
    }
}

/// Gives a text such as `<- data: tests; learner: linear, forest`.
fn inputs_in_words(node: &Node) -> String {
    let mut ports = Vec::new();
    for input in &node.inputs {
        let labels: Vec<&str> = input.links.iter().map(|link| link.label.as_str()).collect();
        ports.push(format!("{}: {}", input.port.name, labels.join(", ")));
    }
    if ports.is_empty() { String::new() } else { format!("<- {}", ports.join("; ")) }
}
