//! The part of the report that says what went in: nodes, settings, files and plugins.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};
use pozzolan_sdk::schema::plain;

use super::markup::prose;
use crate::record::RunRecord;

/// The record has them all.
const MOST_FILES: usize = 200;

pub fn nodes(record: &RunRecord) -> Markup {
    html! {
        div.scroll { table.nodes {
            thead { tr { th { "Node" } th { "State" } th.number { "Seconds" } th { "Why, and with which settings" } } }
            tbody {
                @for node in &record.nodes {
                    @let (report, basis) = (&node.report, &node.basis);
                    tr {
                        td { (report.node) br; span.quiet { (basis.operator) } }
                        td { span class={ "state " (report.state.word()) } { (report.state.word()) } }
                        td.number { (format!("{:.2}", report.seconds + report.seconds_cached)) }
                        td {
                            (prose(&report.reason))
                            @for notice in &report.notices { p.notice { (prose(&notice.text)) } }
                            @let names = basis.settings.iter().take(1).flat_map(|settings| settings.keys());
                            @let settings: Vec<_> = names.map(|name| (name, basis.setting(name))).collect();
                            @let settings: Vec<_> = settings.iter().filter(|(_, v)| !matches!(v.as_str(), "" | "null" | "[]" | "{}")).collect();
                            @if !settings.is_empty() {
                                details { summary { "Settings" } dl { @for (name, value) in settings { dt { (name) } dd { (value) } } } }
                            }
                        }
                    }
                }
            }
        } }
    }
}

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
                @for (name, hash) in files.iter().take(MOST_FILES) { tr { td.text { (name) } td.text { code { (hash.short()) } } } }
                    @for (name, version, hash) in plugins { tr { td.text { "plugin " (name) " " (version) } td.text { code { (hash.short()) } } } }
            }
        } }
        @if files.len() > MOST_FILES { p.quiet { (files.len() - MOST_FILES) " more files are in run.json." } }
        details { summary { (record.pipeline.file) } pre { (record.pipeline.text) } }
    }
}
