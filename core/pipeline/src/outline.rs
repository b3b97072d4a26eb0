//! A pipeline's graph, in forms that people and drawing programs read.

use std::fmt::Write;

use crate::check::graph::{Graph, Link, Resolver};
use crate::{Failure, Study};

pub struct Outline(Graph);

impl Study {
    /// The graph of all nodes. It needs no data, and no settings are checked.
    pub fn outline(&mut self) -> Result<Outline, Failure> {
        let pipeline = self.load()?;
        let mut resolver = Resolver::new(&pipeline, &self.registry);
        let graph = resolver.graph();
        let problems = pipeline.mistakes.iter().chain(&resolver.mistakes).flat_map(|error| &error.problems);
        let mistakes: Vec<_> = problems.map(|problem| pipeline.source.locate(problem)).collect();
        if mistakes.is_empty() { Ok(Outline(graph)) } else { Err(Failure::mistakes(mistakes)) }
    }
}

/// Names have only letters, digits, `_`, `-` and `.`, so quotes are all that they need in any of these forms.
impl Outline {
    /// A line for each node, after those that it needs.
    pub fn text(&self) -> String {
        let nodes = || self.0.nodes.values();
        let names = nodes().map(|node| node.name.chars().count()).max().unwrap_or(0);
        let operators = nodes().map(|node| node.operator.description.name.chars().count()).max().unwrap_or(0);
        let mut lines = Vec::new();
        for node in nodes() {
            let labels =
                |links: &[Link]| links.iter().map(|link| link.label.as_str()).collect::<Vec<_>>().join(", ");
            let inputs: Vec<String> = node
                .inputs
                .iter()
                .map(|input| format!("{}: {}", input.port.name, labels(&input.links)))
                .collect();
            let inputs = if inputs.is_empty() { String::new() } else { format!("<- {}", inputs.join("; ")) };
            lines.push(
                format!("{:names$}  {:operators$}  {inputs}", node.name, node.operator.description.name)
                    .trim_end()
                    .to_string(),
            );
        }
        lines.join("\n")
    }

    /// Each link: from, to, and the output that it takes where that is not the first.
    pub fn edges(&self) -> impl Iterator<Item = (&str, &str, Option<&str>)> {
        let links = self
            .0
            .nodes
            .values()
            .flat_map(|node| node.inputs.iter().flat_map(|i| &i.links).map(move |link| (link, node)));
        links.map(|(link, node)| {
            let port =
                link.port.filter(|&i| i > 0).map(|i| self.0.nodes[&link.node].outputs()[i].name.as_ref());
            (link.node.as_str(), node.name.as_str(), port)
        })
    }

    /// Each node's name and operator.
    pub fn nodes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.nodes.values().map(|node| (node.name.as_str(), node.operator.description.name.as_str()))
    }

    pub fn dot(&self) -> String {
        let mut text = String::from("digraph study {\n  rankdir=LR;\n  node [shape=box, style=rounded];\n");
        self.nodes()
            .for_each(|(name, operator)| _ = writeln!(text, "  \"{name}\" [label=\"{name}\\n{operator}\"];"));
        for (from, to, port) in self.edges() {
            _ = writeln!(
                text,
                "  \"{from}\" -> \"{to}\"{};",
                port.map(|port| format!(" [label=\"{port}\"]")).unwrap_or_default()
            );
        }
        text + "}"
    }

    pub fn mermaid(&self) -> String {
        const KEYWORDS: [&str; 12] = [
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
        // An id cannot be quoted, so a name that would not parse gives way to a number.
        let id = |name: &str| match name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !name.starts_with('_')
        {
            true if !KEYWORDS.contains(&name) => name.to_string(),
            _ => format!("_{}", self.0.nodes.get_index_of(name).unwrap_or_default()),
        };
        let mut text = String::from("flowchart LR");
        self.nodes()
            .for_each(|(name, operator)| _ = write!(text, "\n  {}[\"{name}<br>{operator}\"]", id(name)));
        for (from, to, port) in self.edges() {
            _ = write!(
                text,
                "\n  {} -->{} {}",
                id(from),
                port.map(|port| format!("|\"{port}\"|")).unwrap_or_default(),
                id(to)
            );
        }
        text
    }
}
