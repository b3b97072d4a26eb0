//! `report.html`: one file that needs no network, made from a run's record and its values.
//!
//! It reads from the answer, through how far that can be trusted, to the figures, the tables and what went in.

pub mod graph;
mod inputs;
mod markup;
mod outputs;
pub mod summary;
mod table;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use pozzolan_run::LastOutputs;
use pozzolan_sdk::Result;
use pozzolan_store::Store;
use sha2::{Digest, Sha256};

use self::graph::Drawn;
pub use self::markup::prose;
use self::outputs::Articles;
pub use self::outputs::facts;
use crate::record::RunRecord;
use crate::seal;

pub const STYLE: &str = include_str!("style.css");
const SCRIPT: &str = include_str!("sort.js");

pub fn render(record: &RunRecord, published: Option<&LastOutputs>, store: &Store) -> Result<String> {
    let title = record.pipeline.title.as_ref().unwrap_or(&record.pipeline.file);
    let started = minute(&record.started);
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
                (failure(record))
                @if let Some(caveat) = &record.pipeline.caveat { p.warnings { (prose(caveat)) } }
                @for (id, heading, body) in &sections { section id=(id) { h2 { (heading) } (body) } }
                script type="module" { (PreEscaped(&script)) }
            }
        }
    };
    Ok(format!("{}\n<!-- {} -->\n", page.into_string(), seal::BLANK))
}

fn failure(record: &RunRecord) -> Markup {
    let heading = match &record.unfinished {
        Some(_) => "A later run has not ended",
        None if !record.ok => "The last run failed",
        None if !record.out_of_date().is_empty() => "The last run was of some nodes only",
        None => return html! {},
    };
    let errors = record.mistakes.iter().chain(record.nodes.iter().flat_map(|node| &node.report.errors));
    html! {
        section.failure {
            h2 { (heading) }
            @if let Some(started) = &record.unfinished {
                p { "It started at " (minute(started)) " UTC, and is still at work or was stopped." }
            }
            (summary::lacking(record))
            @for error in errors { pre { (error.rendered) } }
        }
    }
}

/// A time from a record, to the minute.
fn minute(time: &str) -> String {
    time.get(..16).unwrap_or_default().replace('T', " ")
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
