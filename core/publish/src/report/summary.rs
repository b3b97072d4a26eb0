//! Writes the top of the report: what was found, and how far it can be trusted. The live page shows it too.

use indexmap::{IndexMap, IndexSet};
use maud::{Markup, html};
use pozzolan_sdk::protocol::{Level, Notice};
use pozzolan_sdk::schema::plain;
use pozzolan_sdk::{Column, Kind, Tag, names};
use serde_json::Value as Json;

use super::markup::{out_of_date, prose};
use super::table;
use crate::record::{RunRecord, Scores};

/// A table of scores may take this much of the space that all tables have.
const BYTES_OF_SCORES: usize = table::MOST_BYTES / 8;

/// What a node said when it last had a result, which may have been in an earlier run.
struct NodeSummary<'a> {
    node: &'a str,
    findings: &'a [String],
    notices: &'a [Notice],
    scores: Vec<&'a Scores>,
    /// This is empty unless the summary is out of date.
    stale_mark: Markup,
}

fn node_summaries(record: &RunRecord) -> Vec<NodeSummary<'_>> {
    let is_superseded = !record.mistakes.is_empty() || record.unfinished.is_some();
    let current = record.nodes.iter().map(|node| &node.report).map(|report| NodeSummary {
        node: &report.node,
        findings: &report.findings,
        notices: &report.notices,
        scores: record.scores.iter().filter(|scores| scores.node == report.node).collect(),
        stale_mark: html! { @if is_superseded { " " (out_of_date(&record.id)) } },
    });
    let earlier = record.earlier.iter().map(|earlier| NodeSummary {
        node: &earlier.node,
        findings: &earlier.findings,
        notices: &earlier.notices,
        scores: earlier.scores.iter().collect(),
        stale_mark: html! { " " (out_of_date(&earlier.run)) },
    });
    current.chain(earlier).collect()
}

fn warnings(record: &RunRecord) -> Vec<Markup> {
    let mut warnings = Vec::new();
    for NodeSummary { node, notices, stale_mark, .. } in node_summaries(record) {
        for notice in notices.iter().filter(|notice| notice.level == Level::Warning) {
            warnings.push(html! { code { (node) } ": " (prose(&notice.text)) (stale_mark) });
        }
    }
    warnings.extend(record.warnings.iter().map(|warning| prose(warning)));
    warnings
}

/// Names the results that are an earlier run's, and those that no run has made.
pub fn lacking(record: &RunRecord) -> Markup {
    let stale = record.out_of_date();
    let not_renewed = record.results.iter().filter(|result| !result.up_to_date);
    let missing: IndexSet<&str> =
        not_renewed.map(|result| result.node.as_str()).filter(|node| !stale.contains(node)).collect();
    html! {
        @if !stale.is_empty() {
            p {
                "These results are from an earlier run, and are out of date: "
                (prose(&names::list(stale))) "."
            }
        }
        @if !missing.is_empty() { p { "These results are missing: " (prose(&names::list(missing))) "." } }
    }
}

/// Shows the findings, those of the designs first, and then the results in `lead`.
pub fn answer(record: &RunRecord, lead: &[Markup]) -> Markup {
    let mut summaries = node_summaries(record);
    summaries.sort_by_key(|summary| rank(record, summary.node));
    let mut findings = Vec::new();
    for NodeSummary { node, findings: reported, scores, stale_mark, .. } in summaries {
        let mut sentences: Vec<String> = scores.into_iter().flat_map(sentences_on_best).collect();
        sentences.extend_from_slice(reported);
        for sentence in sentences {
            findings.push(html! { (prose(&sentence)) " " span.quiet { "(" (node) ")" } (stale_mark) });
        }
    }
    let warning_count = warnings(record).len();
    let has_answer = !findings.is_empty() || !lead.is_empty();
    html! {
        @if !findings.is_empty() {
            ul.findings { @for finding in &findings { li { (finding) } } }
        }
        @if has_answer && warning_count > 0 {
            p.warnings {
                "Read the " a href="#trust" { (names::count(warning_count, "warning")) }
                " before you rely on this."
            }
        }
        @for article in lead { (article) }
    }
}

/// The order in which nodes' findings are shown. The number is the node's position among the results.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Designs(usize),
    OtherResult(usize),
    NoResult,
}

fn rank(record: &RunRecord, node: &str) -> Rank {
    match record.results.iter().position(|result| result.node == node) {
        Some(position) if record.results[position].tag == Some(Tag::Front) => Rank::Designs(position),
        Some(position) => Rank::OtherResult(position),
        None => Rank::NoResult,
    }
}

/// One of the rows that score the same thing.
struct Candidate {
    /// The choices that made the row, such as its learner.
    choices: Vec<String>,
    score: f64,
}

/// Gives a sentence on the best row for each thing that is scored.
fn sentences_on_best(scores: &Scores) -> Vec<String> {
    let Some(least) = scores.least else { return Vec::new() };
    let (choice_keys, subject_keys) = scores.choice_and_subject_keys();
    let mut by_subject: IndexMap<Vec<String>, Vec<Candidate>> = IndexMap::new();
    for row in &scores.rows {
        let candidates = by_subject.entry(filled_cells(row, &subject_keys)).or_default();
        if let Some(score) = row[least].as_f64() {
            candidates.push(Candidate { choices: filled_cells(row, &choice_keys), score });
        }
    }
    let column = &scores.columns[least];
    by_subject
        .iter()
        .filter_map(|(subject, candidates)| sentence_on_best(column, subject, candidates))
        .collect()
}

fn filled_cells(row: &[Json], positions: &[usize]) -> Vec<String> {
    positions.iter().map(|&i| &row[i]).filter(|cell| !cell.is_null()).map(plain).collect()
}

/// The first of the subject's cells names what was scored. Any others, such as its unit, follow the amount.
fn sentence_on_best(column: &Column, subject_cells: &[String], candidates: &[Candidate]) -> Option<String> {
    let best = candidates.iter().min_by(|left, right| left.score.total_cmp(&right.score))?;
    let (subject, qualifiers) = subject_cells.split_first()?;
    let mut amount = column.amount(best.score);
    for qualifier in qualifiers {
        amount += &format!(" {qualifier}");
    }
    let name = &column.name;
    let winner = names::list(&best.choices);
    let count = candidates.len();
    Some(if count > 1 {
        format!("Of the {count} that were scored, {winner} has the least `{name}` for `{subject}`: {amount}.")
    } else if winner.is_empty() {
        format!("The `{name}` for `{subject}` is {amount}.")
    } else {
        format!("The `{name}` of {winner} for `{subject}` is {amount}.")
    })
}

/// Shows the scores, the rows that were dropped, and the warnings.
pub fn trust(record: &RunRecord) -> Markup {
    let summaries = node_summaries(record);
    let rests_on_model =
        record.results.iter().any(|result| result.kind == Kind::Model || result.tag == Some(Tag::Front));
    let is_unscored =
        record.ok && rests_on_model && summaries.iter().all(|summary| summary.scores.is_empty());
    let warnings = warnings(record);
    html! {
        @for summary in &summaries {
            @for scores in &summary.scores {
                article {
                    h3 { (summary.node) (summary.stale_mark) }
                    (table::rows(&scores.grid(), scores.rows.len(), BYTES_OF_SCORES))
                    (notes(&summaries, summary.node))
                }
            }
        }
        @if is_unscored { p { "Nothing in this run scores a model on rows that it has not seen." } }
        @for (node, rows) in &record.dropped {
            p { code { (node) } " dropped " (names::count(*rows, "row")) "." }
            (notes(&summaries, node))
        }
        @if !warnings.is_empty() {
            div.warnings { h3 { "Warnings" } ul { @for warning in &warnings { li { (warning) } } } }
        } @else if record.ok && !record.scores.is_empty() {
            p { "There were no warnings." }
        }
    }
}

fn notes(summaries: &[NodeSummary], node: &str) -> Markup {
    let notices = summaries.iter().filter(|summary| summary.node == node).flat_map(|summary| summary.notices);
    let notes = notices.filter(|notice| notice.level == Level::Note);
    html! { @for note in notes { p.notice { (prose(&note.text)) } } }
}
