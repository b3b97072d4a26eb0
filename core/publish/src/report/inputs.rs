//! Writes the parts of the report that say what went in: nodes, settings, files and plugins.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};
use pozzolan_run::basis::Basis;
use pozzolan_sdk::schema::plain;

use super::markup::prose;
use crate::record::{NodeRecord, RunRecord};

/// The report lists this many data files. The record has them all.
const MOST_FILES: usize = 200;

/// Lists each node, with why it ran or did not.
pub fn nodes(record: &RunRecord) -> Markup {
    html! {
        div.scroll { table.nodes {
            thead { tr {
                th { "Node" }
                th { "State" }
                th.number { "Seconds" }
                th { "Why, and with which settings" }
            } }
            tbody { @for node in &record.nodes { (node_row(node)) } }
        } }
    }
}

fn node_row(NodeRecord { report, basis, .. }: &NodeRecord) -> Markup {
    html! {
        tr {
            td { (report.node) br; span.quiet { (basis.operator) } }
            td { span class={ "state " (report.state.word()) } { (report.state.word()) } }
            td.number { (format!("{:.2}", report.seconds + report.seconds_cached)) }
            td {
                (prose(&report.reason))
                @for notice in &report.notices { p.notice { (prose(&notice.text)) } }
                (settings(basis))
            }
        }
    }
}

/// Lists those settings of a node that are not empty.
fn settings(basis: &Basis) -> Markup {
    let Some(first_combination) = basis.settings.first() else { return html! {} };
    let mut settings = Vec::new();
    for name in first_combination.keys() {
        let value = basis.setting(name);
        if !matches!(value.as_str(), "" | "null" | "[]" | "{}") {
            settings.push(html! { dt { (name) } dd { (value) } });
        }
    }
    html! {
        @if !settings.is_empty() {
            details { summary { "Settings" } dl { @for setting in settings { (setting) } } }
        }
    }
}

/// Gives all that it takes to repeat the run: its parameters, its files and plugins, and the pipeline's text.
pub fn section(record: &RunRecord) -> Markup {
    let files: BTreeMap<_, _> = record.nodes.iter().flat_map(|node| &node.basis.files).collect();
    let plugins = record.nodes.iter().flat_map(|node| node.basis.plugins.values());
    let plugins: BTreeSet<_> = plugins.map(|plugin| (&plugin.name, &plugin.version, plugin.hash)).collect();
    html! {
        dl {
            @for (name, value) in &record.params { dt { (name) } dd { (plain(value)) } }
            dt { "seed" } dd { (record.seed) }
        }
        div.scroll.rows style="--columns:2" { table {
            thead { tr { th.text { "File or plugin" } th.text { "BLAKE3 hash" } } }
            tbody {
                @for (name, hash) in files.iter().take(MOST_FILES) {
                    tr { td.text { (name) } td.text { code { (hash.short()) } } }
                }
                @for (name, version, hash) in plugins {
                    tr { td.text { "plugin " (name) " " (version) } td.text { code { (hash.short()) } } }
                }
            }
        } }
        @if files.len() > MOST_FILES { p.quiet { (files.len() - MOST_FILES) " more files are in run.json." } }
        details { summary { (record.pipeline.file) } pre { (record.pipeline.text) } }
    }
}
