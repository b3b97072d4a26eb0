//! All that a node's results depend on. The keys of its tasks, and the reason given for running them, both come
//! from here.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use pozzolan_sdk::names;
use pozzolan_sdk::protocol::{SettingsJson, Versions};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::check::graph::{Link, Node};
use crate::plugins::Registry;
use crate::store::Reached;
use crate::wording::plain;
use crate::{Digest, VERSION, probes};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    /// The version of the host.
    pub pozzolan: String,
    pub operator: String,
    /// One for each combination of the node's `matrix`.
    pub settings: Vec<SettingsJson>,
    pub seed: u64,
    pub inputs: IndexMap<String, Vec<Source>>,
    /// By their paths from the pipeline's folder.
    pub files: BTreeMap<String, Digest>,
    /// By the names of the operators that the tasks called.
    pub plugins: BTreeMap<String, PluginUsed>,
    /// The versions of the other software that the tasks used, such as an interpreter's packages.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub software: Versions,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub node: String,
    /// As the pipeline spells it. No key covers it.
    pub label: String,
    /// `None` where that node has no result.
    pub hash: Option<Digest>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PluginUsed {
    pub name: String,
    pub version: String,
    pub hash: Digest,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// For one line: a few files, and no long values.
    Brief,
    Full,
}

impl Basis {
    /// What is known before the node's tasks have run, given the hash of what each link holds.
    pub fn of(node: &Node, seed: u64, hash: impl Fn(&Link) -> Option<Digest>) -> Self {
        let source =
            |link: &Link| Source { node: link.node.clone(), label: link.label.clone(), hash: hash(link) };
        let inputs = node
            .inputs
            .iter()
            .map(|input| (input.port.name.to_string(), input.links.iter().map(source).collect()));
        let files = node.variants.iter().flat_map(|variant| &variant.files);
        let files = files
            .filter_map(|found| Some((found.file.name.clone(), found.fingerprint.as_ref().ok()?.digest)));
        Self {
            pozzolan: VERSION.into(),
            operator: node.operator.description.name.clone(),
            settings: node.variants.iter().map(|variant| variant.settings.clone()).collect(),
            seed,
            inputs: inputs.collect(),
            files: files.collect(),
            plugins: BTreeMap::new(),
            software: Versions::new(),
        }
    }

    /// The key of the task for one variant, the content of one value or part on each port, and one file.
    pub fn key(&self, variant: usize, inputs: &[(&str, Vec<Digest>)], file: Option<&str>) -> Digest {
        let file = file.map(|name| (name, self.files.get(name)));
        Digest::of(&(&self.pozzolan, &self.operator, &self.settings[variant], self.seed, inputs, file))
    }

    /// Adds what a task reached through the host.
    pub fn reach(&mut self, reached: &Reached, registry: &Registry) {
        self.files.extend(reached.files.iter().filter_map(|(name, digest)| Some((name.clone(), (*digest)?))));
        self.software.extend(reached.probes.iter().filter_map(|(_, versions)| versions.clone()).flatten());
        reached.operators.keys().for_each(|operator| self.reach_operator(operator, registry));
    }

    pub fn reach_operator(&mut self, operator: &str, registry: &Registry) {
        if let Some(plugin) =
            registry.get(operator).map(|found| &found.plugin).filter(|_| !self.plugins.contains_key(operator))
        {
            let used = PluginUsed {
                name: plugin.name.clone(),
                version: plugin.version.clone(),
                hash: plugin.library.digest,
            };
            self.plugins.insert(operator.into(), used);
        }
    }

    /// How this differs from an earlier basis of the node, in words.
    pub fn changes(&self, old: &Self, detail: Detail) -> Vec<String> {
        if self.operator != old.operator {
            return vec![format!("it uses `{}` in place of `{}`", self.operator, old.operator)];
        }
        let mut changes = Vec::new();
        if self.pozzolan != old.pozzolan {
            changes.push(format!("Pozzolan changed from {} to {}", old.pozzolan, self.pozzolan));
        }
        if self.seed != old.seed {
            changes.push(format!("the seed changed from {} to {}", old.seed, self.seed));
        }
        let names: BTreeSet<&String> =
            self.settings.iter().chain(&old.settings).flat_map(SettingsJson::keys).collect();
        for (name, before, now) in names.into_iter().map(|name| (name, old.setting(name), self.setting(name)))
        {
            if before != now {
                let short = detail == Detail::Full || before.len() + now.len() <= 80;
                let values = if short { format!(" from {before} to {now}") } else { String::new() };
                changes.push(format!("the setting `{name}` changed{values}"));
            }
        }
        changes.extend(self.file_changes(old, if detail == Detail::Full { usize::MAX } else { 3 }));
        let rebuilt = self
            .plugins
            .iter()
            .filter(|(operator, now)| old.plugins.get(*operator).is_some_and(|then| then.hash != now.hash));
        let rebuilt: BTreeSet<&String> = rebuilt.map(|(_, plugin)| &plugin.name).collect();
        changes.extend(rebuilt.into_iter().map(|name| format!("the plugin `{name}` changed")));
        if !self.software.is_empty() && !old.software.is_empty() {
            let most = if detail == Detail::Full { usize::MAX } else { 3 };
            changes.extend(probes::differences(&old.software, &self.software).take(most));
        }
        let ports: indexmap::IndexSet<&String> = self.inputs.keys().chain(old.inputs.keys()).collect();
        changes.extend(ports.into_iter().filter_map(|port| self.input_change(old, port)));
        changes
    }

    /// A setting's value as text, or the list of its values where a matrix varies it.
    pub fn setting(&self, name: &str) -> String {
        let values: indexmap::IndexSet<String> =
            self.settings.iter().map(|settings| plain(settings.get(name).unwrap_or(&Json::Null))).collect();
        let joined = values.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
        if values.len() == 1 { joined } else { format!("[{joined}]") }
    }

    fn file_changes(&self, old: &Self, most: usize) -> Vec<String> {
        let present = self.files.iter().filter_map(|(name, now)| match old.files.get(name) {
            None => Some((name, "is new")),
            Some(before) => (before != now).then_some((name, "changed")),
        });
        let gone =
            old.files.keys().filter(|name| !self.files.contains_key(*name)).map(|name| (name, "is gone"));
        let all: Vec<(&String, &str)> = present.chain(gone).collect();
        let mut changes: Vec<String> =
            all.iter().take(most).map(|(name, change)| format!("{name} {change}")).collect();
        if all.len() > most {
            changes.push(format!("{} changed", names::count(all.len() - most, "more file")));
        }
        changes
    }

    fn input_change(&self, old: &Self, port: &str) -> Option<String> {
        let [now, before] = [self, old].map(|basis| basis.inputs.get(port).map_or(&[][..], Vec::as_slice));
        let labels = |sources: &[Source]| match sources {
            [] => "nothing".to_string(),
            _ => names::list(sources.iter().map(|source| &source.label)),
        };
        let differs = |(now, before): &(&Source, &Source)| now.hash.is_some() && now.hash != before.hash;
        let changed: Vec<Source> =
            now.iter().zip(before).filter(differs).map(|(now, _)| now.clone()).collect();
        if labels(now) != labels(before) {
            return Some(format!("its `{port}` is {} in place of {}", labels(now), labels(before)));
        }
        (!changed.is_empty()).then(|| format!("its input {} changed", labels(&changed)))
    }
}
