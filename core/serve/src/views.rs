//! The parts of the page that it shares with the report, as HTML.

use maud::{Markup, html};
use pozzolan_publish::export;
use pozzolan_publish::report::graph::{self, Drawn};
use pozzolan_publish::report::{self, prose};
use pozzolan_sdk::protocol::Level;
use pozzolan_sdk::schema::plain;
use pozzolan_sdk::{Port, Result, Tag};
use pozzolan_store::{Store, ValueRef, choice};

use crate::board::{Board, Card, Seen};
use crate::outputs::fits_workbook;
use crate::reply::Refusal;

const MOST_VARIANTS: usize = 20;

pub fn graph(seen: &Seen) -> Markup {
    let nodes = seen.nodes.iter().map(|(name, card)| Drawn {
        name,
        operator: &card.operator.description.name,
        state: card.state(),
        needs: card.inputs.iter().map(|(_, link)| link.node.as_str()).collect(),
    });
    graph::draw(&nodes.collect::<Vec<_>>())
}

pub fn summary(board: &Board) -> Markup {
    let Some(record) = board.seen().record.clone() else {
        return html! { p.quiet { "No run has ended yet." } };
    };
    html! {
        @if let Some(caveat) = &record.pipeline.caveat { p.warnings { (prose(caveat)) } }
        @if !record.out_of_date().is_empty() { div.failure { (report::summary::lacking(&record)) } }
        (report::summary::answer(&record, &[]))
        details #trust { summary { "How far to trust it" } (report::summary::trust(&record)) }
        p { a href="report.html" { "Download the report" } }
    }
}

pub fn node(board: &Board, name: &str, store: &Store) -> Result<Markup, Refusal> {
    let (card, is_up_to_date) = {
        let seen = board.seen();
        (seen.card(name).map_err(Refusal::missing)?.clone(), seen.is_up_to_date(name))
    };
    let (description, mut results) = (&card.operator.description, Vec::new());
    for (i, (output, port, values)) in card.results(name).enumerate() {
        let shown = values.values.iter().enumerate().map(|(position, (choices, value_ref))| {
            let query = form_urlencoded::Serializer::new(String::new())
                .extend_pairs([
                    ("output", &output),
                    ("value", &position.to_string()),
                    ("hash", &values.digest.to_string()),
                ])
                .finish();
            let body = value(value_ref, port, &query, store)?;
            Ok(html! { @if !choices.is_empty() { p.quiet { "For " (choice::describe(choices)) } } (body) })
        });
        let shown = shown.collect::<Result<Vec<_>>>()?;
        results.push(html! {
            details open[i == 0] data-output=(output) {
                summary { (output) }
                p.quiet { (prose(&port.documentation)) }
                @for value in shown { (value) }
            }
        });
    }
    Ok(html! {
        h3 { (name) " " span.quiet { (description.name) } " " span class={ "state " (card.state()) } { (card.state()) } }
        p { (prose(description.documentation.split("\n\n").next().unwrap_or_default())) }
        (settings(&card))
        @if let Some(report) = &card.report {
            @for error in &report.errors { div.failure { pre { (error.rendered) } } }
            @if report.errors.is_empty() { p.quiet { "Why: " (prose(&report.reason)) "." } }
            @for finding in &report.findings { p { (prose(finding)) } }
            @for notice in &report.notices {
                p class=(if notice.level == Level::Warning { "warnings" } else { "notice" }) { (prose(&notice.text)) }
            }
        }
        @if !is_up_to_date && !results.is_empty() { p { span.stale { "from an earlier run" } } }
        @for result in results { (result) }
    })
}

fn settings(card: &Card) -> Markup {
    html! {
        dl { @for (port, link) in &card.inputs { dt { "in: " (port) } dd { (link.label) } } }
        @for settings in card.settings.iter().take(MOST_VARIANTS) {
            dl { @for (name, value) in settings.iter().filter(|(_, own)| !own.is_null()) { dt { (name) } dd { code { (plain(value)) } } } }
        }
        @if card.settings.len() > MOST_VARIANTS { p.quiet { (MOST_VARIANTS) " of " (card.settings.len()) " combinations." } }
    }
}

/// A table is left for the script to fill, a page at a time.
fn value(value_ref: &ValueRef, port: &Port, query: &str, store: &Store) -> Result<Markup> {
    let cell = |row: usize, column: &str| format!("api/picture?{query}&row={row}&column={column}");
    Ok(match value_ref {
        ValueRef::Other(stored) => html! {
            (report::facts(&store.read(stored)?))
            p.downloads { "Download: " a href={ "api/download?" (query) } { (port.kind) } }
        },
        ValueRef::Table(stack) if port.tag == Some(Tag::Figure) => html! {
            @for (row, picture) in export::figures(stack, store)?.iter().enumerate() {
                figure {
                    img src=(cell(row, "svg")) alt=(picture.caption);
                    figcaption { (picture.caption) @if !picture.choices.is_empty() { " For " (picture.choices.join(", ")) "." } }
                    p.downloads {
                        "Download: "
                        @for format in ["svg"].into_iter().chain(picture.files.iter().map(|own| own.0)) { a href=(cell(row, format)) { (format) } " " }
                    }
                }
            }
        },
        ValueRef::Table(_) if port.tag == Some(Tag::Gallery) => {
            html! { div data-table=(query) data-gallery {} }
        }
        ValueRef::Table(stack) => html! {
            div data-table=(query) {}
            p.downloads {
                "Download: "
                @for format in ["csv", "xlsx", "parquet"].into_iter().filter(|own| *own != "xlsx" || fits_workbook(stack)) {
                    a href={ "api/download?" (query) "&format=" (format) } { (format) } " "
                }
            }
        },
    })
}
