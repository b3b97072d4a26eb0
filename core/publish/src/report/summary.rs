//! The top of the report: what was found, and how far it can be trusted.

use indexmap::{IndexMap, IndexSet};
use maud::{Markup, html};
use pozzolan_sdk::protocol::{Level, Notice};
use pozzolan_sdk::schema::plain;
use pozzolan_sdk::{Kind, Tag, names};
use serde_json::Value as Json;

use super::markup::{out_of_date, prose};
use super::table;
use crate::record::{RunRecord, Scores};

/// What a node said when it last had a result.
struct Said<'a> {
    node: &'a String,
    findings: &'a [String],
    notices: &'a [Notice],
    scores: Vec<&'a Scores>,
    /// It is empty unless this is out of date.
    mark: Markup,
}

fn said(record: &RunRecord) -> Vec<Said<'_>> {
    let is_superseded = !record.mistakes.is_empty() || record.unfinished.is_some();
    let current = record.nodes.iter().map(|node| &node.report).map(|report| Said {
        node: &report.node,
        findings: &report.findings,
        notices: &report.notices,
        scores: record.scores.iter().filter(|scores| scores.node == report.node).collect(),
        mark: html! { @if is_superseded { " " (out_of_date(&record.id)) } },
    });
    let earlier = record.earlier.iter().map(|earlier| Said {
        node: &earlier.node,
        findings: &earlier.findings,
        notices: &earlier.notices,
        scores: earlier.scores.iter().collect(),
        mark: html! { " " (out_of_date(&earlier.run)) },
    });
    current.chain(earlier).collect()
}

fn warnings(record: &RunRecord) -> Vec<Markup> {
    let mut warnings = Vec::new();
    for Said { node, notices, mark, .. } in said(record) {
        for notice in notices.iter().filter(|notice| notice.level == Level::Warning) {
            warnings.push(html! { code { (node) } ": " (prose(&notice.text)) (mark) });
        }
    }
    warnings.extend(record.warnings.iter().map(|warning| prose(warning)));
    warnings
}

/// Names the results that are an earlier run's, and those that no run has made.
pub fn lacking(record: &RunRecord) -> Markup {
    let stale = record.out_of_date();
    let unmade = record.results.iter().filter(|result| !result.up_to_date).map(|result| result.node.as_str());
    let unmade: IndexSet<&str> = unmade.filter(|node| !stale.contains(node)).collect();
    html! {
        @if !stale.is_empty() {
            p {
                "These results are from an earlier run, and are out of date: "
                (prose(&names::list(stale))) "."
            }
        }
        @if !unmade.is_empty() { p { "These results are missing: " (prose(&names::list(unmade))) "." } }
    }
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
    for said in said(record) {
        for text in said.scores.into_iter().flat_map(best).chain(said.findings.to_vec()) {
            let finding = html! { (prose(&text)) " " span.quiet { "(" (said.node) ")" } (said.mark) };
            findings.push((said.node, finding));
        }
    }
    let place = |name: &String| {
        let position = record.results.iter().position(|result| result.node == *name);
        (position.is_none_or(|i| record.results[i].tag != Some(Tag::Front)), position.unwrap_or(usize::MAX))
    };
    findings.sort_by_key(|(node, _)| place(node));
    let doubts = warnings(record).len();
    html! {
        @if !findings.is_empty() {
            ul.findings { @for (_, finding) in &findings { li { (finding) } } }
        }
        @if doubts > 0 && findings.len() + lead.len() > 0 {
            p.warnings { "Read the " a href="#trust" { (names::count(doubts, "warning")) } " before you rely on this." }
        }
        @for article in lead { (article) }
    }
}

pub fn trust(record: &RunRecord) -> Markup {
    let said = said(record);
    let notes = |name: &String| {
        let node = said.iter().filter(|said| said.node == name);
        let notes = node.flat_map(|said| said.notices).filter(|notice| notice.level == Level::Note);
        html! { @for note in notes { p.notice { (prose(&note.text)) } } }
    };
    let is_unscored = record.ok
        && said.iter().all(|said| said.scores.is_empty())
        && record.results.iter().any(|own| own.kind == Kind::Model || own.tag == Some(Tag::Front));
    let warnings = warnings(record);
    html! {
        @for Said { node, scores, mark, .. } in &said {
            @for scores in scores {
                article {
                    h3 { (node) (mark) }
                    (table::rows(&scores.grid(), scores.rows.len(), table::MOST_BYTES / 8))
                    (notes(node))
                }
            }
        }
        @if is_unscored { p { "Nothing in this run scores a model on rows that it has not seen." } }
        @for (node, rows) in &record.dropped {
            p { code { (node) } " dropped " (names::count(*rows, "row")) "." } (notes(node))
        }
        @if !warnings.is_empty() {
            div.warnings { h3 { "Warnings" } ul { @for warning in &warnings { li { (warning) } } } }
        } @else if record.ok && !record.scores.is_empty() {
            p { "There were no warnings." }
        }
    }
}
