//! These parts of the page are HTML from the server, because the report has them too. `maud` escapes every
//! text in them.

use maud::{Markup, html};
use pozzolan_publish::export;
use pozzolan_publish::record::RunRecord;
use pozzolan_publish::report::graph::{self, Drawn};
use pozzolan_publish::report::{self, prose};
use pozzolan_run::NodeReport;
use pozzolan_sdk::protocol::Level;
use pozzolan_sdk::schema::plain;
use pozzolan_sdk::{Port, Result, Tag};
use pozzolan_store::{Stack, Store, ValueRef, choice};

use crate::outputs::fits_workbook;
use crate::study::{NamedOutput, NodeState, StudyState};

/// Of a node's `matrix`, the settings of this many combinations are listed.
const MOST_COMBINATIONS: usize = 20;

pub fn graph(state: &StudyState) -> Markup {
    let nodes = state.nodes.values().map(|node| Drawn {
        name: &node.name,
        operator: node.operator_name(),
        state: node.status(),
        needs: node.needs(),
    });
    graph::draw(&nodes.collect::<Vec<_>>())
}

pub fn summary(record: Option<&RunRecord>) -> Markup {
    let Some(record) = record else {
        return html! { p.quiet { "No run has ended yet." } };
    };
    html! {
        @if let Some(caveat) = &record.pipeline.caveat { p.warnings { (prose(caveat)) } }
        @if !record.out_of_date().is_empty() { div.failure { (report::summary::lacking(record)) } }
        (report::summary::answer(record, &[]))
        details #trust { summary { "How far to trust it" } (report::summary::trust(record)) }
        p { a href="report.html" { "Download the report" } }
    }
}

pub fn node(node: &NodeState, is_up_to_date: bool, store: &Store) -> Result<Markup> {
    let first_paragraph = node.operator.description.documentation.split("\n\n").next().unwrap_or_default();
    let outputs = node.named_outputs();
    Ok(html! {
        h3 {
            (node.name) " "
            span.quiet { (node.operator_name()) } " "
            span class={ "state " (node.status()) } { (node.status()) }
        }
        p { (prose(first_paragraph)) }
        (inputs_and_settings(node))
        @if let Some(report) = &node.report { (messages(report)) }
        @if !is_up_to_date && !outputs.is_empty() { p { span.stale { "from an earlier run" } } }
        @for (i, named) in outputs.iter().enumerate() {
            details open[i == 0] data-output=(named.name) { (output(named, store)?) }
        }
    })
}

fn inputs_and_settings(node: &NodeState) -> Markup {
    html! {
        dl { @for (port, link) in &node.inputs { dt { "in: " (port) } dd { (link.label) } } }
        @for settings in node.settings.iter().take(MOST_COMBINATIONS) {
            dl {
                @for (name, value) in settings {
                    @if !value.is_null() { dt { (name) } dd { code { (plain(value)) } } }
                }
            }
        }
        @if node.settings.len() > MOST_COMBINATIONS {
            p.quiet { (MOST_COMBINATIONS) " of " (node.settings.len()) " combinations." }
        }
    }
}

fn messages(report: &NodeReport) -> Markup {
    html! {
        @for error in &report.errors { div.failure { pre { (error.rendered) } } }
        @if report.errors.is_empty() { p.quiet { "Why: " (prose(&report.reason)) "." } }
        @for finding in &report.findings { p { (prose(finding)) } }
        @for notice in &report.notices {
            @let class = if notice.level == Level::Warning { "warnings" } else { "notice" };
            p class=(class) { (prose(&notice.text)) }
        }
    }
}

fn output(named: &NamedOutput, store: &Store) -> Result<Markup> {
    Ok(html! {
        summary { (named.name) }
        p.quiet { (prose(&named.port.documentation)) }
        @for (position, (choices, stored)) in named.output.values.iter().enumerate() {
            @if !choices.is_empty() { p.quiet { "For " (choice::describe(choices)) } }
            (value(stored, named.port, &query_for(named, position), store)?)
        }
    })
}

/// With this query, a call names one value of an output.
fn query_for(named: &NamedOutput, position: usize) -> String {
    form_urlencoded::Serializer::new(String::new())
        .append_pair("output", &named.name)
        .append_pair("value", &position.to_string())
        .append_pair("hash", &named.output.digest.to_string())
        .finish()
}

/// A table is left for the script to fill, a page at a time.
fn value(value: &ValueRef, port: &Port, query: &str, store: &Store) -> Result<Markup> {
    Ok(match value {
        ValueRef::Other(stored) => html! {
            (report::facts(&store.read(stored)?))
            p.downloads { "Download: " a href={ "api/download?" (query) } { (port.kind) } }
        },
        ValueRef::Table(stack) if port.tag == Some(Tag::Figure) => figures(stack, query, store)?,
        ValueRef::Table(_) if port.tag == Some(Tag::Gallery) => html! {
            div data-table=(query) data-gallery {}
        },
        ValueRef::Table(stack) => html! {
            div data-table=(query) {}
            p.downloads {
                "Download: "
                @for format in download_formats(stack) {
                    a href={ "api/download?" (query) "&format=" (format) } { (format) } " "
                }
            }
        },
    })
}

fn download_formats(stack: &Stack) -> &'static [&'static str] {
    if fits_workbook(stack) { &["csv", "xlsx", "parquet"] } else { &["csv", "parquet"] }
}

fn figures(stack: &Stack, query: &str, store: &Store) -> Result<Markup> {
    let address = |row: usize, format: &str| format!("api/picture?{query}&row={row}&column={format}");
    Ok(html! {
        @for (row, picture) in export::figures(stack, store)?.iter().enumerate() {
            figure {
                img src=(address(row, "svg")) alt=(picture.caption);
                figcaption {
                    (picture.caption)
                    @if !picture.choices.is_empty() { " For " (picture.choices.join(", ")) "." }
                }
                p.downloads {
                    "Download: "
                    a href=(address(row, "svg")) { "svg" } " "
                    @for (format, _) in &picture.files { a href=(address(row, format)) { (format) } " " }
                }
            }
        }
    })
}
