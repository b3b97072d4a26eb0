//! `pozzolan graph`.

use std::process::ExitCode;

use pozzolan_pipeline::Edge;
use serde_json::json;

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
        say(match self.format {
            _ if global.json => {
                let nodes: Vec<_> = outline
                    .nodes()
                    .map(|(node, operator)| json!({ "node": node, "operator": operator }))
                    .collect();
                let edges: Vec<_> = outline
                    .edges()
                    .into_iter()
                    .map(|Edge { from, to, port }| json!({ "from": from, "to": to, "port": port }))
                    .collect();
                json!({ "event": "graph", "nodes": nodes, "edges": edges }).to_string()
            }
            Format::Text => outline.text(),
            Format::Mermaid => outline.mermaid(),
            Format::Dot => outline.dot(),
        });
        Ok(ExitCode::SUCCESS)
    }
}
