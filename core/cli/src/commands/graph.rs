//! `pozzolan graph` prints a pipeline's nodes and links. It needs no data, and runs nothing.

use std::process::ExitCode;

use pozzolan_pipeline::{Edge, Outline};
use serde_json::{Value as Json, json};

use crate::exit::CommandResult;
use crate::flags::{Global, StudyFlags};
use crate::terminal::say;

/// Print the graph of a pipeline's nodes
#[derive(clap::Args)]
pub struct Graph {
    #[command(flatten)]
    study: StudyFlags,
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Mermaid,
    /// For Graphviz
    Dot,
}

impl Graph {
    pub fn run(self, global: &Global) -> CommandResult {
        let outline = self.study.open(global)?.outline()?;
        if global.json {
            say(graph_event(&outline));
        } else {
            say(match self.format {
                Format::Text => outline.text(),
                Format::Mermaid => outline.mermaid(),
                Format::Dot => outline.dot(),
            });
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn graph_event(outline: &Outline) -> Json {
    let nodes: Vec<Json> =
        outline.nodes().map(|(node, operator)| json!({ "node": node, "operator": operator })).collect();
    let mut edges = Vec::new();
    for Edge { from, to, port } in outline.edges() {
        edges.push(json!({ "from": from, "to": to, "port": port }));
    }
    json!({ "event": "graph", "nodes": nodes, "edges": edges })
}
