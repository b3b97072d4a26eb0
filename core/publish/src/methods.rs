//! Writes the paragraph that says what a run did, from what its operators say of themselves.
//!
//! A learner or an optimizer has a [`phrase`](pozzolan_sdk::description::Description::phrase), and other
//! operators report sentences as they run. Both may hold placeholders such as `{depth}`, and marks such as
//! `{@Breiman}`, which say whom to cite.

use indexmap::IndexSet;
use pozzolan_pipeline::Registry;
use pozzolan_run::basis::Basis;
use pozzolan_sdk::description::Description;
use pozzolan_sdk::names;
use pozzolan_sdk::schema::plain;
use serde_json::Value as Json;

use crate::record::NodeRecord;

const AUTHOR_MARK: &str = "{@";

pub struct Paragraph {
    pub text: String,
    /// The numbers in the text's brackets count these from 1.
    pub citations: Vec<String>,
}

/// Describes the nodes that have a result. A source is cited once, by the first node that uses it.
pub fn paragraph(nodes: &[NodeRecord], registry: &Registry) -> Paragraph {
    let mut sentences = IndexSet::new();
    let mut citations = IndexSet::new();
    for node in nodes.iter().filter(|node| node.report.state.is_good()) {
        let Some(operator) = registry.get(&node.basis.operator) else { continue };
        let phrase = filled(&operator.description.phrase, &node.basis);
        let cited_before = citations.len();
        citations.extend(direct_citations(node, &operator.description, &phrase));
        citations.extend(indirect_citations(node, nodes, registry));
        let numbers: Vec<String> =
            (cited_before + 1..=citations.len()).map(|number| number.to_string()).collect();
        sentences.extend(sentences_of(node, &phrase, &numbers));
    }
    Paragraph { text: Vec::from_iter(sentences).join(" "), citations: Vec::from_iter(citations) }
}

/// Gives the sources of a node's operator: all of them, or only those whose authors it has marked.
fn direct_citations(node: &NodeRecord, description: &Description, phrase: &str) -> Vec<String> {
    let says =
        |mark: &str| phrase.contains(mark) || node.report.methods.iter().any(|text| text.contains(mark));
    let mut citations = description.citations.clone();
    if says(AUTHOR_MARK) {
        citations.retain(|citation| {
            let author = citation.split([',', ' ']).next().unwrap_or_default();
            says(&format!("{AUTHOR_MARK}{author}}}"))
        });
    }
    citations
}

/// Gives the sources of the other operators that a node called. One that has a node in the study is left out,
/// because that node cites only what its settings call for.
fn indirect_citations(node: &NodeRecord, nodes: &[NodeRecord], registry: &Registry) -> Vec<String> {
    let mut citations = Vec::new();
    for name in node.basis.plugins.keys() {
        let has_node = nodes.iter().any(|other| other.basis.operator == *name);
        if !has_node && let Some(operator) = registry.get(name) {
            citations.extend_from_slice(&operator.description.citations);
        }
    }
    citations
}

/// Gives the sentences on one node. The last ends with the numbers of the sources that are new with it.
fn sentences_of(node: &NodeRecord, phrase: &str, citation_numbers: &[String]) -> Vec<String> {
    let name = format!("`{}`", node.report.node);
    let mut sentences = Vec::new();
    if !phrase.is_empty() {
        sentences.push(format!("{name} is {}.", without_author_marks(phrase)));
    }
    for text in &node.report.methods {
        let before_marks = text.split(AUTHOR_MARK).next().unwrap_or_default();
        sentences.push(with_ports(&before_marks.replace("{node}", &name), &node.basis));
    }
    if !citation_numbers.is_empty() {
        let last =
            sentences.pop().unwrap_or_else(|| format!("{name} was made by `{}`.", node.basis.operator));
        sentences.push(format!("{} [{}].", last.trim_end_matches('.'), citation_numbers.join(", ")));
    }
    sentences
}

fn without_author_marks(phrase: &str) -> String {
    phrase.split(AUTHOR_MARK).map(|piece| piece.split_once('}').map_or(piece, |(_, rest)| rest)).collect()
}

/// Fills in a phrase. A part in square brackets is left out unless all its placeholders can be filled.
fn filled(phrase: &str, basis: &Basis) -> String {
    let mut text = String::new();
    for (i, part) in phrase.split(['[', ']']).enumerate() {
        let part = with_settings(with_ports(part, basis), basis);
        let is_in_brackets = i % 2 == 1;
        let has_placeholder = part.replace(AUTHOR_MARK, "").contains('{');
        if !(is_in_brackets && has_placeholder) {
            text += &part;
        }
    }
    text
}

/// Replaces each `{PORT}` by the nodes on that port.
fn with_ports(text: &str, basis: &Basis) -> String {
    let mut text = text.to_string();
    for (port, inputs) in &basis.inputs {
        let nodes = names::joined(inputs.iter().map(|input| format!("`{}`", input.label)));
        text = text.replace(&format!("{{{port}}}"), &nodes);
    }
    text
}

/// Replaces each `{SETTING}` by its values, of which a `matrix` gives several, and removes each
/// `{SETTING=VALUE}` that holds. The placeholder of an empty setting stays.
fn with_settings(mut text: String, basis: &Basis) -> String {
    let Some(first_combination) = basis.settings.first() else { return text };
    for name in first_combination.keys() {
        let values: IndexSet<String> =
            basis.settings.iter().filter_map(|settings| settings.get(name)).map(in_words).collect();
        for value in &values {
            text = text.replace(&format!("{{{name}={value}}}"), "");
        }
        if !values.contains("") {
            text = text.replace(&format!("{{{name}}}"), &Vec::from_iter(values).join(" or "));
        }
    }
    text
}

fn in_words(setting: &Json) -> String {
    match setting {
        Json::Null => String::new(),
        Json::Array(items) => names::joined(items.iter().map(plain)),
        Json::Object(map) => names::joined(map.keys().map(|key| format!("`{key}`"))),
        other => plain(other),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_phrase_has_the_settings_that_ran_and_leaves_out_the_empty_ones() {
        let settings = [4, 8].map(|trees| {
            serde_json::from_value(json!({ "trees": trees, "depth": null, "layers": [3, 2] })).unwrap()
        });
        let basis = Basis { settings: settings.into(), ..Basis::default() };
        assert_eq!(
            filled("{trees} trees[ of depth {depth}][ in {layers}]", &basis),
            "4 or 8 trees in 3 and 2"
        );
        assert_eq!(filled("[{trees=4}few{@Breiman}][{trees=500}many]", &basis), "few{@Breiman}");
    }
}
