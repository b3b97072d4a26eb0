//! A node's *basis* is all that its results depend on.
//!
//! The keys of its tasks come from the basis, and so does the reason that is given for running them. So the
//! two cannot disagree.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::{IndexMap, IndexSet};
use pozzolan_pipeline::{Link, Node, Registry};
use pozzolan_sdk::names;
use pozzolan_sdk::protocol::{SettingsJson, Versions};
use pozzolan_sdk::schema::plain;
use pozzolan_store::{Dependencies, Digest, VERSION};
use pozzolan_worker::probes;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// One line has room for this many changed files or packages, and for two values of this length together.
const MOST_LISTED_IN_A_LINE: usize = 3;
const LONGEST_VALUES_IN_A_LINE: usize = 80;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    /// This is the version of the host.
    pub pozzolan: String,
    pub operator: String,
    /// There is one for each combination of the node's `matrix`.
    pub settings: Vec<SettingsJson>,
    pub seed: u64,
    /// The key is the name of the port.
    pub inputs: IndexMap<String, Vec<InputUsed>>,
    /// The key is the file's path from the pipeline's folder.
    pub files: BTreeMap<String, Digest>,
    /// The key is the name of an operator that the tasks called.
    pub plugins: BTreeMap<String, PluginUsed>,
    /// These are the versions of the other software that the tasks used, such as an interpreter's packages.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub software: Versions,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InputUsed {
    pub node: String,
    /// This is the link as the pipeline spells it. No key covers it, so renaming a node runs nothing.
    pub label: String,
    /// This is `None` if that node has no result.
    pub hash: Option<Digest>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PluginUsed {
    pub name: String,
    pub version: String,
    pub hash: Digest,
}

/// How much to say of the changes between two bases.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Only a few files are named, and no long values are given.
    OneLine,
    Full,
}

impl Detail {
    fn most_listed(self) -> usize {
        match self {
            Self::OneLine => MOST_LISTED_IN_A_LINE,
            Self::Full => usize::MAX,
        }
    }
}

impl Basis {
    /// Gathers what is known before the node's tasks have run, given the hash of what each link brings.
    pub(crate) fn of(node: &Node, seed: u64, hash_of: impl Fn(&Link) -> Option<Digest>) -> Self {
        let used = |link: &Link| InputUsed {
            node: link.node.clone(),
            label: link.label.clone(),
            hash: hash_of(link),
        };
        let inputs = node
            .inputs
            .iter()
            .map(|input| (input.port.name.to_string(), input.links.iter().map(used).collect()));
        let files = node
            .files()
            .filter_map(|file| Some((file.source.name.clone(), file.fingerprint.as_ref().ok()?.digest)));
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

    /// Makes the key of one task. `inputs` has the name of each port, with the hashes of what the task gets
    /// there.
    pub(crate) fn key(&self, variant: usize, inputs: &[(&str, Vec<Digest>)], file: Option<&str>) -> Digest {
        let file = file.map(|name| (name, self.files.get(name)));
        Digest::of(&(&self.pozzolan, &self.operator, &self.settings[variant], self.seed, inputs, file))
    }

    /// Adds what one of the node's tasks asked the host for while it ran.
    pub(crate) fn add_dependencies(&mut self, dependencies: &Dependencies, registry: &Registry) {
        for (name, digest) in &dependencies.files {
            if let Some(digest) = digest {
                self.files.insert(name.clone(), *digest);
            }
        }
        for (_, versions) in &dependencies.probes {
            self.software.extend(versions.clone().unwrap_or_default());
        }
        for operator in dependencies.operators.keys() {
            self.add_operator(operator, registry);
        }
    }

    pub(crate) fn add_operator(&mut self, name: &str, registry: &Registry) {
        if !self.plugins.contains_key(name)
            && let Some(operator) = registry.get(name)
        {
            let plugin = &operator.plugin;
            let used = PluginUsed {
                name: plugin.name.clone(),
                version: plugin.version.clone(),
                hash: plugin.library.digest,
            };
            self.plugins.insert(name.into(), used);
        }
    }

    /// Says in words how this differs from an earlier basis of the node.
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
        changes.extend(self.setting_changes(old, detail));
        changes.extend(self.file_changes(old, detail));
        changes.extend(self.plugin_changes(old));
        if !self.software.is_empty() && !old.software.is_empty() {
            changes.extend(
                probes::differences(&old.software, &self.software).into_iter().take(detail.most_listed()),
            );
        }
        let ports: IndexSet<&String> = self.inputs.keys().chain(old.inputs.keys()).collect();
        changes.extend(ports.into_iter().filter_map(|port| self.input_change(old, port)));
        changes
    }

    /// Gives a setting's value as text, or the list of its values if a matrix varies it.
    pub fn setting(&self, name: &str) -> String {
        let values: IndexSet<String> =
            self.settings.iter().map(|settings| plain(settings.get(name).unwrap_or(&Json::Null))).collect();
        let values = Vec::from_iter(values);
        if values.len() == 1 { values.concat() } else { format!("[{}]", values.join(", ")) }
    }

    fn setting_changes(&self, old: &Self, detail: Detail) -> Vec<String> {
        let names: BTreeSet<&String> =
            self.settings.iter().chain(&old.settings).flat_map(SettingsJson::keys).collect();
        let mut changes = Vec::new();
        for name in names {
            let before = old.setting(name);
            let now = self.setting(name);
            if before == now {
                continue;
            }
            if detail == Detail::Full || before.len() + now.len() <= LONGEST_VALUES_IN_A_LINE {
                changes.push(format!("the setting `{name}` changed from {before} to {now}"));
            } else {
                changes.push(format!("the setting `{name}` changed"));
            }
        }
        changes
    }

    fn file_changes(&self, old: &Self, detail: Detail) -> Vec<String> {
        let mut changes = Vec::new();
        for (name, now) in &self.files {
            match old.files.get(name) {
                None => changes.push(format!("{name} is new")),
                Some(before) if before != now => changes.push(format!("{name} changed")),
                Some(_) => {}
            }
        }
        for name in old.files.keys().filter(|name| !self.files.contains_key(*name)) {
            changes.push(format!("{name} is gone"));
        }
        let unlisted = changes.len().saturating_sub(detail.most_listed());
        if unlisted > 0 {
            changes.truncate(detail.most_listed());
            changes.push(format!("{} changed", names::count(unlisted, "more file")));
        }
        changes
    }

    fn plugin_changes(&self, old: &Self) -> Vec<String> {
        let mut rebuilt = BTreeSet::new();
        for (operator, now) in &self.plugins {
            if old.plugins.get(operator).is_some_and(|before| before.hash != now.hash) {
                rebuilt.insert(&now.name);
            }
        }
        rebuilt.into_iter().map(|name| format!("the plugin `{name}` changed")).collect()
    }

    fn input_change(&self, old: &Self, port: &str) -> Option<String> {
        let now = self.inputs_on(port);
        let before = old.inputs_on(port);
        if labels(now) != labels(before) {
            return Some(format!("its `{port}` is {} in place of {}", labels(now), labels(before)));
        }
        let mut changed = Vec::new();
        for (now, before) in now.iter().zip(before) {
            // An input that has no result yet may still come out the same.
            if now.hash.is_some() && now.hash != before.hash {
                changed.push(&now.label);
            }
        }
        if changed.is_empty() { None } else { Some(format!("its input {} changed", names::list(changed))) }
    }

    fn inputs_on(&self, port: &str) -> &[InputUsed] {
        self.inputs.get(port).map_or(&[], Vec::as_slice)
    }
}

fn labels(inputs: &[InputUsed]) -> String {
    if inputs.is_empty() { "nothing".into() } else { names::list(inputs.iter().map(|input| &input.label)) }
}
