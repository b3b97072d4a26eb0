//! One node's work: splitting it into tasks, finding those in the cache, and putting their results together.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use pozzolan_sdk::protocol::{Level, Notice};
use pozzolan_sdk::{Kind, Layout, Result};

use super::basis::Basis;
use crate::Digest;
use crate::check::fan::{self, Combination, Values};
use crate::check::graph::{Link, Node};
use crate::check::variant::Found;
use crate::plugins::Registry;
use crate::probes::Probes;
use crate::stack::{self, Choice, Stack};
use crate::store::{Header, Record, Shelf, Store};
use crate::survey::Survey;
use crate::worker::protocol::{Held, Job};
use crate::{disk, glob};

/// What an output of a finished node holds.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Output {
    pub values: Values<Held>,
    pub digest: Digest,
}

/// The outputs of the nodes that have them.
pub type Finished = HashMap<String, Vec<Output>>;

pub fn output<'a>(finished: &'a Finished, link: &Link) -> Option<&'a Output> {
    finished.get(&link.node)?.get(link.port.unwrap_or(0))
}

pub struct Task<'a> {
    pub key: Digest,
    pub variant: usize,
    combination: Arc<Combination<Held>>,
    /// The position of its part in the table that the operator takes part by part.
    part: Option<usize>,
    file: Option<&'a Found>,
    choices: Vec<Choice>,
    /// What messages call it, among the node's tasks.
    pub origin: String,
}

/// The tasks of a node whose inputs have all finished.
pub fn split<'a>(node: &'a Node, basis: &Basis, finished: &Finished) -> Result<Vec<Task<'a>>> {
    let values = |link: &Link| output(finished, link).map(|output| output.values.clone()).unwrap_or_default();
    let is_gathered = node.inputs.iter().any(|input| input.port.gathers && !input.links.is_empty());
    let mapped = node.inputs.iter().position(|input| input.port.by_part && !is_gathered);
    let mut tasks = Vec::new();
    for combination in fan::combinations(node, values)?.into_iter().map(Arc::new) {
        let mut inputs: Vec<(&str, Vec<Digest>)> = Vec::new();
        for (i, (port, values)) in combination.inputs.iter().enumerate() {
            let mut digests: Vec<Digest> =
                values.iter().filter(|_| Some(i) != mapped).map(|(_, held)| held.digest()).collect();
            if node.inputs[i].port.traced {
                digests.extend(values.iter().map(|(_, held)| Digest::of(&held.origins())));
            }
            inputs.push((port, digests));
        }
        let parts = mapped.and_then(|port| match &combination.inputs[port][0].1 {
            Held::Table(stack) => Some((port, stack, stack.part_digests())),
            Held::Other(_) => None,
        });
        for (v, variant) in node.variants.iter().enumerate() {
            let shared = [combination.choices.as_slice(), &variant.choices].concat();
            let mut add = |key, part, file: Option<&'a Found>, source: &str| {
                let origin = [source, &fan::describe(&shared)]
                    .iter()
                    .filter(|s| !s.is_empty())
                    .copied()
                    .collect::<Vec<_>>()
                    .join(", ");
                let choices = [&shared[..], file.map_or(&[][..], |found| &found.choices)].concat();
                tasks.push(Task {
                    key,
                    variant: v,
                    combination: combination.clone(),
                    part,
                    file,
                    choices,
                    origin,
                });
            };
            match &parts {
                Some((port, stack, digests)) => {
                    for (i, (part, digest)) in stack.parts.iter().zip(digests).enumerate() {
                        inputs[*port].1 = vec![*digest];
                        add(basis.key(v, &inputs, None), Some(i), None, &part.origin);
                    }
                }
                None if variant.files.is_empty() => add(basis.key(v, &inputs, None), None, None, ""),
                None => {
                    for found in &variant.files {
                        add(
                            basis.key(v, &inputs, Some(&found.file.name)),
                            None,
                            Some(found),
                            &found.file.name,
                        );
                    }
                }
            }
        }
    }
    Ok(tasks)
}

impl Task<'_> {
    /// Whether it works on one file or one part, of several.
    pub fn is_by_part(&self) -> bool {
        self.part.is_some() || self.file.is_some()
    }

    /// Whether a table of that many rows, which it has made, has a row for each of a file's.
    fn keeps_whole_file(&self, node: &Node, rows: usize) -> bool {
        let Some(part) = self.part else { return self.file.is_some() };
        let mapped =
            node.inputs.iter().zip(self.combination.inputs.values()).find(|(input, _)| input.port.by_part);
        match mapped.map(|(_, values)| values.as_slice()) {
            Some([(_, Held::Table(stack))]) => {
                stack.parts[part].is_whole_file && stack.parts[part].stored.rows == rows
            }
            _ => false,
        }
    }

    /// What to put before one of its messages, to say which task it comes from. A reader names its own file.
    pub fn prefixed(&self, message: &str) -> String {
        let named =
            self.origin.is_empty() || self.file.is_some_and(|found| message.contains(&found.file.name));
        if named { message.into() } else { format!("{}: {message}", self.origin) }
    }

    pub fn job(&self, node: &Node, basis: &Basis, copies_file: bool, pass: u64) -> Result<Job> {
        let (mut settings, mut inputs) =
            (basis.settings[self.variant].clone(), self.combination.inputs.clone());
        for (input, values) in node.inputs.iter().zip(inputs.values_mut()) {
            if let (true, Some(part), [(_, Held::Table(stack))]) =
                (input.port.by_part, self.part, &mut values[..])
            {
                *stack = Arc::new(stack.only(part));
            }
        }
        let mut file = None;
        if let Some((setting, found)) = node.operator.glob_setting().zip(self.file) {
            settings.insert(setting.into(), found.file.name.clone().into());
            file = Some((found.file.clone(), found.fingerprint.clone()?));
        }
        let (role, outputs) =
            (node.operator.description.role, node.outputs().iter().map(|port| port.kind).collect());
        let traced = node.inputs.iter().filter(|input| input.port.traced);
        Ok(Job {
            traced: traced.map(|input| input.port.name.to_string()).collect(),
            key: self.key,
            operator: basis.operator.clone(),
            role,
            settings,
            seed: basis.seed,
            inputs,
            file,
            copies_file,
            outputs,
            pass,
        })
    }
}

/// Decides whether a task's record still holds.
pub struct Cache<'a> {
    pub store: &'a Store,
    pub registry: &'a Registry,
    pub survey: &'a mut Survey,
    pub folder: &'a Path,
    pub probes: Probes,
    /// Whether to hash each value, and not just to see that it is there. It is set once damage has been found.
    pub thorough: bool,
}

impl Cache<'_> {
    /// For each task, its record if that still holds.
    pub fn look_up(&mut self, tasks: &[Task]) -> Vec<Option<Record>> {
        let stored = disk::read_each(tasks, 32, |task| {
            self.store.get(Shelf::Tasks, task.key).filter(|record| self.has_outputs(record))
        });
        stored
            .into_iter()
            .zip(tasks)
            .map(|(record, task)| record.filter(|record| self.is_current(record, task)))
            .collect()
    }

    pub fn holds(&mut self, record: &Record, task: &Task) -> bool {
        self.has_outputs(record) && self.is_current(record, task)
    }

    fn has_outputs(&self, record: &Record) -> bool {
        record
            .outputs
            .iter()
            .all(|stored| self.store.has(stored) && (!self.thorough || self.store.is_intact(stored)))
    }

    /// Whether all that the task reached is as it was.
    fn is_current(&mut self, record: &Record, task: &Task) -> bool {
        let reached = &record.reached;
        let same_labels = |(port, labels): (&String, &Vec<String>)| {
            task.combination.inputs.get(port).into_iter().flatten().map(|(label, _)| label).eq(labels)
        };
        reached.operators.iter().all(|(operator, digest)| self.registry.digest(operator) == Some(*digest))
            && reached.labels.iter().all(same_labels)
            && reached.files.iter().all(|(name, digest)| self.file(name) == *digest)
            && reached.probes.iter().all(|(probe, then)| self.probes.ask(probe).is_ok_and(|now| now == *then))
    }

    /// The hash of a file by its path from the pipeline's folder.
    pub fn file(&mut self, name: &str) -> Option<Digest> {
        self.survey.look(&self.folder.join(glob::expand_home(name))).ok().map(|known| known.digest)
    }
}

/// The outputs of a node, from the record of each of its tasks, and what the user should be told of them.
pub fn assemble(
    node: &Node,
    results: &[(&Task, &Record)],
    store: &Store,
) -> Result<(Vec<Output>, Vec<Notice>)> {
    let mut told: indexmap::IndexMap<&Notice, Vec<&Task>> = Default::default();
    for (task, record) in results {
        record.notices.iter().for_each(|notice| told.entry(notice).or_default().push(task));
    }
    let attribute = |(notice, tasks): (&Notice, Vec<&Task>)| {
        let text = match tasks.len() {
            all if all == results.len() || notice.level == Level::Method => notice.text.clone(),
            1 => tasks[0].prefixed(&notice.text),
            some => format!("{} and {} more: {}", tasks[0].origin, some - 1, notice.text),
        };
        Notice { level: notice.level, text }
    };
    let mut notices: Vec<Notice> = told.into_iter().map(attribute).collect();
    let mut outputs = Vec::new();
    for (i, port) in node.outputs().iter().enumerate() {
        let mut values: Values<Held> = Vec::new();
        if port.kind == Kind::Table {
            let header = results.first().and_then(|(_, record)| store.header(record.outputs[i].header));
            let are_datasets =
                matches!(header, Some(Header::Table(s)) if s.metadata.contains_key(Layout::DATASET));
            for (outer, members) in
                stack::piles(results.iter().map(|(task, _)| task.choices.as_slice()), are_datasets)
            {
                let member =
                    |(t, inner): (usize, _)| (results[t].0.origin.as_str(), inner, results[t].1.outputs[i]);
                let (mut stack, told) =
                    Stack::new(&members.iter().copied().map(member).collect::<Vec<_>>(), store)?;
                for (part, (task, _)) in stack.parts.iter_mut().zip(members) {
                    part.is_whole_file = results[task].0.keeps_whole_file(node, part.stored.rows);
                }
                notices
                    .extend(told.into_iter().filter(|notice| !notices.contains(notice)).collect::<Vec<_>>());
                values.push((outer.to_vec(), Held::Table(Arc::new(stack))));
            }
        } else {
            values.extend(
                results.iter().map(|(task, record)| (task.choices.clone(), Held::Other(record.outputs[i]))),
            );
        }
        let digest =
            Digest::of(&values.iter().map(|(choices, held)| (choices, held.digest())).collect::<Vec<_>>());
        outputs.push(Output { values, digest });
    }
    Ok((outputs, notices))
}
