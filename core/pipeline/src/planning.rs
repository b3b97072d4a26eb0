//! Asks each node's plugin to check it against the columns that will reach it. The replies are cached.

use std::borrow::Cow;
use std::collections::HashMap;

use pozzolan_sdk::protocol::{PlanReply, PlanRequest, Planned};
use pozzolan_sdk::{Error, Kind, Layout, Problem, Result, Shape};
use serde::{Deserialize, Serialize};

use super::fan::{self, Combination, Values};
use super::graph::{Link, Node};
use super::variant::{Found, Variant};
use crate::stack::{self, Choice};
use crate::store::{Shelf, Store};
use crate::worker::pool::Pool;
use crate::{Digest, VERSION};

/// For each of some nodes, what each of its outputs holds.
pub type KnownShapes = HashMap<String, Vec<Values<Shape>>>;

pub struct Planner<'a> {
    store: &'a Store,
    pool: &'a mut Pool,
    /// Those of the nodes that have run or been planned.
    shapes: KnownShapes,
    pub mistakes: Vec<Error>,
    /// What will make a node fail although the pipeline is right: a broken file, a plugin that crashes.
    pub troubles: Vec<Error>,
}

/// What a task will give, for each of its files if it has any. Thousands of files have few different shapes.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct FilePlans {
    /// Each different list of shapes, with the first file that has it.
    shapes: Vec<(String, Vec<Shape>)>,
    files: Vec<FilePlan>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct FilePlan {
    /// The hash of the file's name and content. `None` where the plan is not worth remembering.
    of: Option<Digest>,
    /// A position among the shapes.
    shapes: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    problems: Vec<Problem>,
}

/// What one task, or one file of it, will give.
struct Foreseen<'a> {
    origin: String,
    choices: Vec<Choice>,
    shapes: &'a [Shape],
}

impl<'a> Planner<'a> {
    pub fn new(store: &'a Store, pool: &'a mut Pool, shapes: KnownShapes) -> Self {
        Self { store, pool, shapes, mistakes: Vec::new(), troubles: Vec::new() }
    }

    /// Plans a node, after those that it needs, and gives its variants their settings in canonical form.
    pub fn node(&mut self, node: &mut Node) {
        let values = |link: &Link| match self.shapes.get(&link.node) {
            Some(outputs) => outputs[link.port.unwrap_or(0)].clone(),
            None => vec![(Vec::new(), Shape::Unknown)],
        };
        let combinations = match fan::combinations(node, values) {
            Ok(combinations) => combinations,
            Err(error) => return self.mistakes.push(Variant::default().place(&node.name, error)),
        };
        let mut variants = std::mem::take(&mut node.variants);
        let mut plans = Vec::new();
        for (i, variant) in variants.iter_mut().enumerate() {
            for combination in &combinations {
                plans.push((i, combination, self.task(node, variant, combination)));
            }
        }
        let mut foreseen = Vec::new();
        for (i, combination, plans) in &plans {
            let variant = &variants[*i];
            for (file, FilePlan { shapes, .. }) in plans.files.iter().enumerate() {
                let captured = variant.files.get(file).map_or(&[][..], |found| &found.choices);
                let choices = [&combination.choices, &variant.choices, captured].concat();
                let (origin, shapes) = &plans.shapes[*shapes];
                let origin = if origin.is_empty() { fan::describe(&choices) } else { origin.clone() };
                foreseen.push(Foreseen { origin, choices, shapes });
            }
        }
        if !foreseen.is_empty() && !self.shapes.contains_key(&node.name) {
            let outputs =
                node.outputs().iter().enumerate().map(|(i, port)| self.output(node, i, port.kind, &foreseen));
            let outputs = outputs.collect();
            self.shapes.insert(node.name.clone(), outputs);
        }
        node.variants = variants;
    }

    fn task(&mut self, node: &Node, variant: &mut Variant, combination: &Combination<Shape>) -> FilePlans {
        let only =
            |shapes| FilePlans { shapes: vec![(String::new(), shapes)], files: vec![FilePlan::default()] };
        if !variant.plannable || self.pool.setup().forbids(&node.operator.description.name) {
            return only(Vec::new());
        }
        let planned = |(label, shape): &(String, Shape)| Planned::new(label, shape.clone());
        let inputs = combination
            .inputs
            .iter()
            .map(|(port, values)| (port.clone(), values.iter().map(planned).collect()));
        let operator = node.operator.description.name.clone();
        let mut request = PlanRequest {
            operator,
            settings: variant.settings.clone(),
            inputs: inputs.collect(),
            file: None,
        };
        let key = Digest::of(&(VERSION, node.operator.plugin.library.digest, &request));
        let reply = match self.ask(key, &request) {
            Ok(reply) => reply,
            Err(error) => {
                self.troubles.push(variant.place(&node.name, error));
                return only(Vec::new());
            }
        };
        if let Some(settings) = reply.settings {
            variant.settings = settings;
        }
        let sound = reply.problems.is_empty();
        self.mistakes.push(variant.place(&node.name, Error { problems: reply.problems }));
        if variant.files.is_empty() || !sound {
            return only(reply.outputs);
        }
        request.settings = variant.settings.clone();
        let plans = self.files(Digest::of(&(key, &node.name, &variant.choices)), request, &variant.files);
        // A problem that points at a setting is the pipeline's. Any other is the file's.
        let (placed, unplaced) = plans
            .files
            .iter()
            .flat_map(|file| file.problems.clone())
            .partition(|problem| problem.at.is_some());
        self.mistakes.push(variant.place(&node.name, Error { problems: placed }));
        self.troubles.push(Error { problems: unplaced });
        plans
    }

    /// The plans of all a node's files are cached together, since creating a file costs more than planning one.
    fn files(&mut self, key: Digest, mut request: PlanRequest, files: &[Found]) -> FilePlans {
        let earlier: FilePlans = self.store.get(Shelf::Plans, key).unwrap_or_default();
        let known: HashMap<Digest, &FilePlan> =
            earlier.files.iter().filter_map(|plan| Some((plan.of?, plan))).collect();
        let mut plans = FilePlans::default();
        for found in files {
            let of = found
                .fingerprint
                .as_ref()
                .ok()
                .map(|content| Digest::of(&(&found.file.name, content.digest)));
            let (plan, shapes) = match of.and_then(|of| known.get(&of)) {
                Some(&plan) => (plan.clone(), Cow::Borrowed(&earlier.shapes[plan.shapes].1)),
                None => {
                    request.file = Some(found.file.clone());
                    let asked = found
                        .fingerprint
                        .clone()
                        .and_then(|content| Ok((self.pool.plan(&request)?, content)));
                    let (of, PlanReply { outputs, problems, .. }) = match asked {
                        Ok((reply, content)) if content.holds(&found.file.path) => (of, reply),
                        // A file that is still being written proves nothing about the pipeline.
                        Ok(_) => (None, PlanReply::default()),
                        Err(error) => (None, PlanReply { problems: error.problems, ..PlanReply::default() }),
                    };
                    (FilePlan { of, shapes: 0, problems }, Cow::Owned(outputs))
                }
            };
            let shapes = plans.shapes.iter().position(|(_, known)| *known == *shapes).unwrap_or_else(|| {
                plans.shapes.push((found.file.name.clone(), shapes.into_owned()));
                plans.shapes.len() - 1
            });
            plans.files.push(FilePlan { shapes, ..plan });
        }
        if plans != earlier {
            _ = self.store.put(Shelf::Plans, key, &plans);
        }
        plans
    }

    fn ask(&mut self, key: Digest, request: &PlanRequest) -> Result<PlanReply> {
        if let Some(reply) = self.store.get(Shelf::Plans, key) {
            return Ok(reply);
        }
        let reply = self.pool.plan(request)?;
        // A plan that cannot be kept is asked for again.
        _ = self.store.put(Shelf::Plans, key, &reply);
        Ok(reply)
    }

    fn output<'t>(
        &mut self,
        node: &Node,
        port: usize,
        kind: Kind,
        foreseen: &[Foreseen<'t>],
    ) -> Values<Shape> {
        if kind != Kind::Table {
            return foreseen
                .iter()
                .map(|task| (task.choices.clone(), task.shapes.get(port).cloned().unwrap_or_default()))
                .collect();
        }
        let layout = |task: &'_ Foreseen<'t>| match task.shapes.get(port) {
            Some(Shape::Table(layout)) => Some(layout),
            _ => None,
        };
        let Some(layouts) = foreseen.iter().map(layout).collect::<Option<Vec<&Layout>>>() else {
            return vec![(Vec::new(), Shape::Unknown)];
        };
        let are_datasets = layouts.iter().any(|layout| layout.metadata.contains_key(Layout::DATASET));
        let stack = |(outer, members): stack::Pile| {
            let mut distinct: Vec<(&str, &Layout)> = Vec::new();
            for &(i, _) in &members {
                if distinct.iter().all(|(_, known)| !std::ptr::eq(*known, layouts[i]) && *known != layouts[i])
                {
                    distinct.push((&foreseen[i].origin, layouts[i]));
                }
            }
            let stacked = stack::reconcile(&distinct, members.iter().flat_map(|(_, inner)| *inner));
            let stacked =
                stacked.map_err(|error| self.troubles.push(Variant::default().place(&node.name, error)));
            (outer.to_vec(), stacked.map_or(Shape::Unknown, |stacked| stacked.layout().into()))
        };
        stack::piles(foreseen.iter().map(|task| task.choices.as_slice()), are_datasets)
            .into_iter()
            .map(stack)
            .collect()
    }
}
