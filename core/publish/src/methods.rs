//! The paragraph that says what a run did, from what its operators say of themselves.

use indexmap::IndexSet;
use pozzolan_pipeline::Registry;
use pozzolan_run::basis::Basis;
use pozzolan_sdk::names;
use pozzolan_sdk::schema::plain;
use serde_json::Value as Json;

use crate::record::NodeRecord;

/// The paragraph, and the sources to which its numbers in brackets refer.
pub fn paragraph(nodes: &[NodeRecord], registry: &Registry) -> (String, Vec<String>) {
    let (mut sentences, mut sources) = (IndexSet::new(), IndexSet::new());
    for NodeRecord { report, basis, .. } in nodes.iter().filter(|node| node.report.state.is_good()) {
        let Some(description) = registry.get(&basis.operator).map(|operator| &operator.description) else {
            continue;
        };
        let reached =
            basis.plugins.keys().filter_map(|name| registry.get(name)).map(|operator| &operator.description);
        let phrase = filled(&description.phrase, basis);
        let used = |source: &&String| {
            let author = source.split([',', ' ']).next().unwrap_or_default();
            let says = |mark: &str| report.methods.iter().chain([&phrase]).any(|text| text.contains(mark));
            !says("{@") || says(&format!("{{@{author}}}"))
        };
        // An operator that has a node of its own cites what its settings call for.
        let has_node = |name: &str| nodes.iter().any(|node| node.basis.operator == name);
        let reached = reached.filter(|other| !has_node(&other.name)).flat_map(|other| &other.citations);
        let cited = description.citations.iter().filter(used).chain(reached);
        let known = sources.len();
        sources.extend(cited.cloned());
        let new: Vec<String> = (known + 1..=sources.len()).map(|number| number.to_string()).collect();
        let name = format!("`{}`", report.node);
        let said = report.methods.iter().filter_map(|text| text.split("{@").next());
        let mut own: Vec<String> =
            said.map(|text| with_ports(&text.replace("{node}", &name), basis)).collect();
        if !phrase.is_empty() {
            let words: Vec<&str> =
                phrase.split("{@").map(|part| part.split_once('}').map_or(part, |(_, rest)| rest)).collect();
            own.insert(0, format!("{name} is {}.", words.concat()));
        } else if own.is_empty() && !new.is_empty() {
            own.push(format!("{name} was made by `{}`.", basis.operator));
        }
        if let Some(last) = own.last_mut().filter(|_| !new.is_empty()) {
            *last = format!("{} [{}].", last.trim_end_matches('.'), new.join(", "));
        }
        sentences.extend(own);
    }
    (Vec::from_iter(sentences).join(" "), sources.into_iter().collect())
}

fn with_ports(text: &str, basis: &Basis) -> String {
    basis.inputs.iter().fold(text.into(), |text, (port, sources)| {
        text.replace(
            &format!("{{{port}}}"),
            &names::joined(sources.iter().map(|source| format!("`{}`", source.label))),
        )
    })
}

/// See [`Description::phrase`](pozzolan_sdk::description::Description::phrase).
fn filled(phrase: &str, basis: &Basis) -> String {
    let written = |value: &Json| match value {
        Json::Null => String::new(),
        Json::Array(items) => names::joined(items.iter().map(plain)),
        Json::Object(map) => names::joined(map.keys().map(|key| format!("`{key}`"))),
        other => plain(other),
    };
    let fill = |(i, part): (usize, &str)| {
        let mut part = with_ports(part, basis);
        for name in basis.settings.iter().take(1).flat_map(|settings| settings.keys()) {
            let values: IndexSet<String> =
                basis.settings.iter().filter_map(|settings| settings.get(name)).map(written).collect();
            for value in &values {
                part = part.replace(&format!("{{{name}={value}}}"), "");
            }
            if !values.contains("") {
                part = part.replace(&format!("{{{name}}}"), &Vec::from_iter(values).join(" or "));
            }
        }
        let is_unfilled = part.replace("{@", "").contains('{');
        if i % 2 == 1 && is_unfilled { String::new() } else { part }
    };
    phrase.split(['[', ']']).enumerate().map(fill).collect()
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
