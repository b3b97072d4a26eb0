//! The top of the report: what was found, and how far it can be trusted.

use indexmap::IndexMap;
use maud::{Markup, html};
use pozzolan_sdk::protocol::Level;
use pozzolan_sdk::{Kind, Tag, names};
use serde_json::Value as Json;

use super::{prose, table};
use crate::results::record::{NodeRecord, RunRecord, Scores};
use crate::wording::plain;

fn warnings(record: &RunRecord) -> Vec<String> {
    let notices =
        record.nodes.iter().flat_map(|node| node.report.notices.iter().map(move |notice| (node, notice)));
    let warnings = notices.filter(|(_, notice)| notice.level == Level::Warning);
    warnings
        .map(|(node, notice)| format!("`{}`: {}", node.report.node, notice.text))
        .chain(record.warnings.clone())
        .collect()
}

/// A sentence on the best row for each thing that is scored.
fn best(scores: &Scores) -> Vec<String> {
    let Some(least) = scores.least else { return Vec::new() };
    let (rivals, subjects): (Vec<usize>, Vec<usize>) =
        scores.keys.iter().partition(|&&key| key < scores.choices);
    let cells = |row: &[Json], keys: &[usize]| {
        keys.iter().filter(|&&key| !row[key].is_null()).map(|&key| plain(&row[key])).collect::<Vec<_>>()
    };
    let mut groups: IndexMap<Vec<String>, Vec<(f64, &[Json])>> = IndexMap::new();
    for row in &scores.rows {
        groups
            .entry(cells(row, &subjects))
            .or_default()
            .extend(row[least].as_f64().map(|score| (score, &row[..])));
    }
    let sentence = |(subject, rows): (&Vec<String>, &Vec<(f64, &[Json])>)| {
        let (score, row) = rows.iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
        let (column, who) = (&scores.columns[least], names::list(cells(row, &rivals)));
        let amount = [&[column.amount(*score)], subject.get(1..).unwrap_or_default()].concat().join(" ");
        let (name, subject) = (&column.name, subject.first()?);
        Some(match (rows.len(), who.is_empty()) {
            (1, true) => format!("The `{name}` for `{subject}` is {amount}."),
            (1, false) => format!("The `{name}` of {who} for `{subject}` is {amount}."),
            (count, _) => format!(
                "Of the {count} that were scored, {who} has the least `{name}` for `{subject}`: {amount}."
            ),
        })
    };
    groups.iter().filter_map(sentence).collect()
}

/// The findings, those of the designs first, and then the results that lead.
pub fn answer(record: &RunRecord, lead: &[Markup]) -> Markup {
    let mut findings = Vec::new();
    for NodeRecord { report, .. } in &record.nodes {
        let scored = record.scores.iter().filter(|scores| scores.node == report.node).flat_map(best);
        findings.extend(scored.chain(report.findings.clone()).map(|text| (&report.node, text)));
    }
    let place = |name: &String| {
        let position = record.results.iter().position(|result| result.node == *name);
        (position.is_none_or(|i| record.results[i].tag != Some(Tag::Front)), position.unwrap_or(usize::MAX))
    };
    findings.sort_by_key(|(node, _)| place(node));
    let doubts = warnings(record).len();
    html! {
        @if !findings.is_empty() {
            ul.findings { @for (node, text) in &findings { li { (prose(text)) " " span.quiet { "(" (node) ")" } } } }
        }
        @if doubts > 0 && findings.len() + lead.len() > 0 {
            p.warnings { "Read the " a href="#trust" { (names::count(doubts, "warning")) } " before you rely on this." }
        }
        @for article in lead { (article) }
    }
}

pub fn trust(record: &RunRecord) -> Markup {
    let notes = |name: &String| {
        let node = record.nodes.iter().filter(|node| node.report.node == *name);
        let notes = node.flat_map(|node| &node.report.notices).filter(|notice| notice.level == Level::Note);
        html! { @for note in notes { p.notice { (prose(&note.text)) } } }
    };
    let is_unscored = record.scores.is_empty()
        && record.results.iter().any(|own| own.kind == Kind::Model || own.tag == Some(Tag::Front));
    let warnings = warnings(record);
    html! {
        @for scores in &record.scores {
            article { h3 { (scores.node) } (table::rows(&scores.grid(), scores.rows.len(), table::MOST_BYTES / 8)) (notes(&scores.node)) }
        }
        @if is_unscored { p { "Nothing in this run scores a model on rows that it has not seen." } }
        @for (node, rows) in &record.dropped {
            p { code { (node) } " dropped " (names::count(*rows, "row")) "." } (notes(node))
        }
        @if !warnings.is_empty() {
            div.warnings { h3 { "Warnings" } ul { @for warning in &warnings { li { (prose(warning)) } } } }
        } @else if record.ok && !record.scores.is_empty() {
            p { "There were no warnings." }
        }
    }
}
