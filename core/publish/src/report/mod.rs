//! Writes `report.html`, one file that needs no network, from a run's record and its values.
//!
//! It reads from the answer, through how far that can be trusted, to the figures, the tables and what went
//! in.

pub mod graph;
mod inputs;
mod layout;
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

struct Section {
    id: &'static str,
    heading: &'static str,
    body: Markup,
}

/// Gives the report's text, whose seal is still blank. `published` has the values of the results.
pub fn render(record: &RunRecord, published: Option<&LastOutputs>, store: &Store) -> Result<String> {
    let title = record.pipeline.title.as_ref().unwrap_or(&record.pipeline.file);
    let started = to_the_minute(&record.started);
    let sections = sections(record, Articles::of(record, published, store)?);
    // A browser reads every line break as `\n` before it takes the hash, whatever git has made of the file.
    let script = SCRIPT.replace("\r\n", "\n");
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(security_policy(&script));
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header {
                    h1 { (title) }
                    p.quiet { (record.pipeline.file) " · " (started) " UTC · Pozzolan " (record.pozzolan) }
                    nav {
                        @for Section { id, heading, .. } in &sections {
                            a href={ "#" (id) } { (heading) } " "
                        }
                    }
                }
                (failure(record))
                @if let Some(caveat) = &record.pipeline.caveat { p.warnings { (prose(caveat)) } }
                @for Section { id, heading, body } in &sections {
                    section id=(id) { h2 { (heading) } (body) }
                }
                script type="module" { (PreEscaped(&script)) }
            }
        }
    };
    Ok(format!("{}\n<!-- {} -->\n", page.into_string(), seal::BLANK))
}

/// Gives the sections that have anything to show.
fn sections(record: &RunRecord, articles: Articles) -> Vec<Section> {
    let nodes: Vec<_> = record.nodes.iter().map(Drawn::from).collect();
    let figures = html! { @for figure in &articles.figures { (figure) } };
    let tables = html! { @for article in &articles.others { (article) } };
    let study = html! { div.scroll { (graph::draw(&nodes)) } (inputs::nodes(record)) };
    let mut sections = vec![
        Section { id: "answer", heading: "The answer", body: summary::answer(record, &articles.lead) },
        Section { id: "trust", heading: "How far to trust it", body: summary::trust(record) },
        Section { id: "figures", heading: "Figures", body: figures },
        Section { id: "tables", heading: "Tables and models", body: tables },
        Section { id: "methods", heading: "Methods", body: methods(record) },
        Section { id: "study", heading: "The study", body: study },
        Section { id: "inputs", heading: "What went in", body: inputs::section(record) },
    ];
    sections.retain(|section| !section.body.0.is_empty());
    sections
}

/// The report holds text from the lab's files, so the browser may fetch nothing, and run only this script.
fn security_policy(script: &str) -> String {
    let hash = STANDARD.encode(Sha256::digest(script));
    format!("default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{hash}'")
}

/// Warns, above all else, if some of the results are missing or out of date.
fn failure(record: &RunRecord) -> Markup {
    let heading = if record.unfinished.is_some() {
        "A later run has not ended"
    } else if !record.ok {
        "The last run failed"
    } else if !record.out_of_date().is_empty() {
        "The last run was of some nodes only"
    } else {
        return html! {};
    };
    let errors = record.mistakes.iter().chain(record.nodes.iter().flat_map(|node| &node.report.errors));
    html! {
        section.failure {
            h2 { (heading) }
            @if let Some(started) = &record.unfinished {
                p { "It started at " (to_the_minute(started)) " UTC, and is still at work or was stopped." }
            }
            (summary::lacking(record))
            @for error in errors { pre { (error.rendered) } }
        }
    }
}

/// Shows a time from a record to the minute.
fn to_the_minute(time: &str) -> String {
    time.get(.."2026-01-31T09:45".len()).unwrap_or_default().replace('T', " ")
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
