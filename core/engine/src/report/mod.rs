//! `report.html`: one file that needs no network, made from a run's record and its values.

mod graph;
mod inputs;
mod outputs;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use pozzolan_sdk::protocol::Level;
use pozzolan_sdk::{Result, names};

use crate::memory::Published;
use crate::results::folder::BLANK_SEAL;
use crate::results::record::RunRecord;
use crate::store::Store;

pub fn render(record: &RunRecord, published: Option<&Published>, store: &Store) -> Result<String> {
    let title = record.pipeline.title.as_ref().unwrap_or(&record.pipeline.file);
    let started = record.started.get(..16).unwrap_or_default().replace('T', " ");
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'";
                title { (title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header {
                    h1 { (title) }
                    p.quiet { (record.pipeline.file) " · " (started) " UTC · Pozzolan " (record.pozzolan) }
                }
                (problems(record))
                (outputs::section(record, published, store)?)
                section {
                    h2 { "The study" }
                    div.scroll { (graph::draw(&record.nodes)) }
                    (inputs::nodes(record))
                }
                (inputs::section(record))
            }
        }
    };
    Ok(format!("{}\n<!-- {BLANK_SEAL} -->\n", page.into_string()))
}

/// Text in which what stands in backticks is set as code.
fn prose(text: &str) -> Markup {
    html! {
        @for (i, piece) in text.split('`').enumerate() {
            @if i % 2 == 1 { code { (piece) } } @else { (piece) }
        }
    }
}

/// All that a reader must know before trusting the rest.
fn problems(record: &RunRecord) -> Markup {
    let stale: indexmap::IndexSet<&String> =
        record.results.iter().filter(|r| !r.up_to_date).map(|r| &r.node).collect();
    let errors = record.mistakes.iter().chain(record.nodes.iter().flat_map(|node| &node.report.errors));
    let of_nodes =
        record.nodes.iter().flat_map(|node| node.report.notices.iter().map(move |notice| (node, notice)));
    let of_nodes = of_nodes.filter(|(_, notice)| notice.level == Level::Warning);
    let warnings: Vec<String> = of_nodes
        .map(|(node, notice)| format!("`{}`: {}", node.report.node, notice.text))
        .chain(record.warnings.clone())
        .collect();
    html! {
        @if !record.ok || !stale.is_empty() {
            section.failure {
                h2 { @if record.ok { "The last run was of some nodes only" } @else { "The last run failed" } }
                @if !stale.is_empty() {
                    p { (prose(&format!("These results are missing or out of date: {}.", names::list(stale)))) }
                }
                @for error in errors { pre { (error.rendered) } }
            }
        }
        @if !warnings.is_empty() {
            section.warnings {
                h2 { "Warnings" }
                ul { @for warning in &warnings { li { (prose(warning)) } } }
            }
        }
    }
}
