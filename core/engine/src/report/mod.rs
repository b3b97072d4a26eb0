//! `report.html`: one file that needs no network, made from a run's record and its values.
//!
//! It reads from the answer, through how far that can be trusted, to the figures, the tables and what went in.

pub mod graph;
mod inputs;
mod outputs;
pub mod summary;
mod table;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use pozzolan_sdk::{Result, names};
use sha2::{Digest, Sha256};

use self::graph::Drawn;
use self::outputs::Articles;
pub use self::outputs::facts;
use crate::memory::Published;
use crate::results::folder::BLANK_SEAL;
use crate::results::record::RunRecord;
use crate::store::Store;

pub const STYLE: &str = include_str!("style.css");
const SCRIPT: &str = include_str!("sort.js");

pub fn render(record: &RunRecord, published: Option<&Published>, store: &Store) -> Result<String> {
    let title = record.pipeline.title.as_ref().unwrap_or(&record.pipeline.file);
    let started = record.started.get(..16).unwrap_or_default().replace('T', " ");
    let Articles { lead, figures, others } = Articles::of(record, published, store)?;
    let nodes: Vec<_> = record.nodes.iter().map(Drawn::from).collect();
    let sections = [
        ("answer", "The answer", summary::answer(record, &lead)),
        ("trust", "How far to trust it", summary::trust(record)),
        ("figures", "Figures", html! { @for figure in &figures { (figure) } }),
        ("tables", "Tables and models", html! { @for article in &others { (article) } }),
        ("methods", "Methods", methods(record)),
        ("study", "The study", html! { div.scroll { (graph::draw(&nodes)) } (inputs::nodes(record)) }),
        ("inputs", "What went in", inputs::section(record)),
    ];
    let sections: Vec<_> = sections.iter().filter(|(.., body)| !body.0.is_empty()).collect();
    // A browser reads every line break as `\n` before it takes the hash, whatever git has made of the file.
    let script = SCRIPT.replace("\r\n", "\n");
    let policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src";
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content={ (policy) " 'sha256-" (STANDARD.encode(Sha256::digest(&script))) "'" };
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header {
                    h1 { (title) }
                    p.quiet { (record.pipeline.file) " · " (started) " UTC · Pozzolan " (record.pozzolan) }
                    nav { @for (id, heading, _) in &sections { a href={ "#" (id) } { (heading) } " " } }
                }
                @if let Some(caveat) = &record.pipeline.caveat { p.warnings { (prose(caveat)) } }
                (failure(record))
                @for (id, heading, body) in &sections { section id=(id) { h2 { (heading) } (body) } }
                script type="module" { (PreEscaped(&script)) }
            }
        }
    };
    Ok(format!("{}\n<!-- {BLANK_SEAL} -->\n", page.into_string()))
}

/// Text in which what stands in backticks is set as code.
pub fn prose(text: &str) -> Markup {
    html! {
        @for (i, piece) in text.split('`').enumerate() {
            @if i % 2 == 1 { code { (piece) } } @else { (piece) }
        }
    }
}

fn failure(record: &RunRecord) -> Markup {
    let stale: indexmap::IndexSet<&String> =
        record.results.iter().filter(|r| !r.up_to_date).map(|r| &r.node).collect();
    let errors = record.mistakes.iter().chain(record.nodes.iter().flat_map(|node| &node.report.errors));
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
    }
}

fn methods(record: &RunRecord) -> Markup {
    html! {
        @if !record.methods.is_empty() {
            p.methods {
                (prose(&record.methods))
                " The work was done with Pozzolan " (record.pozzolan) " and the seed " (record.seed) "."
            }
            ol.sources { @for citation in &record.citations { li { (citation) } } }
        }
    }
}
