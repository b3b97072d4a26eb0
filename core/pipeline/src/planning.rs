//! This walks the graph and plans each node with what its inputs are expected to hold. So a column that is
//! missing at the end of a long pipeline is found before anything has run.
//!
//! The plugins' replies are cached, so that a run which is fully cached loads no plugin.

use std::collections::HashMap;

use indexmap::IndexMap;
use pozzolan_sdk::protocol::{PlanReply, PlanRequest, Planned};
use pozzolan_sdk::{Declaration, Error, Kind, Layout, Result, Shape};
use pozzolan_store::choice::{self, StackGroup};
use pozzolan_store::reconcile::{PartLayout, reconcile};
use pozzolan_store::{Alternatives, Choice, Digest, Section, Store, VERSION};

use crate::combinations::{Combination, combinations};
use crate::file_plans::FilePlans;
use crate::graph::{Link, Node};
use crate::planner::Planner;
use crate::variant::{Variant, place_at_node};

/// For some nodes that have run, this has the true shapes on each of their output ports.
pub type KnownShapes = HashMap<String, Vec<Alternatives<Shape>>>;

/// What is known of a value before it exists.
#[derive(Clone, Default)]
struct Expected {
    shape: Shape,
    /// Only the node of a learner or an optimizer has this.
    declaration: Option<Declaration>,
}

impl From<Shape> for Expected {
    fn from(shape: Shape) -> Self {
        Self { shape, declaration: None }
    }
}

/// The plans of one variant of a node, with one combination of its inputs.
struct VariantPlans<'a> {
    variant: usize,
    combination: &'a Combination<Expected>,
    files: FilePlans,
}

/// What one task is expected to give.
struct ExpectedTask<'a> {
    /// Messages call the task by this name.
    origin: String,
    choices: Vec<Choice>,
    combination: &'a Combination<Expected>,
    /// There is one for each output, or none if the plugin cannot tell.
    shapes: &'a [Shape],
}

pub struct Planning<'a> {
    store: &'a Store,
    planner: &'a mut dyn Planner,
    /// This has each output port of the nodes that have run or been planned.
    outputs: HashMap<String, Vec<Alternatives<Expected>>>,
    pub mistakes: Vec<Error>,
    /// These will make a node fail although the pipeline is right, as a broken file or a crashing plugin
    /// does.
    pub troubles: Vec<Error>,
}

impl<'a> Planning<'a> {
    pub fn new(store: &'a Store, planner: &'a mut dyn Planner, known: KnownShapes) -> Self {
        let expected = |port: Alternatives<Shape>| -> Alternatives<Expected> {
            port.into_iter().map(|(choices, shape)| (choices, shape.into())).collect()
        };
        let outputs =
            known.into_iter().map(|(node, ports)| (node, ports.into_iter().map(expected).collect()));
        Self { store, planner, outputs: outputs.collect(), mistakes: Vec::new(), troubles: Vec::new() }
    }

    /// Plans a node, which must come after those that it needs. Its variants get their settings in the one
    /// spelling that the plugin gives them, so that equal settings share a key.
    pub fn plan_node(&mut self, node: &mut Node) {
        let combinations = match combinations(node, |link| self.expected_on(link)) {
            Ok(combinations) => combinations,
            Err(error) => {
                self.mistakes.push(place_at_node(&node.name, error));
                return;
            }
        };
        let mut variants = std::mem::take(&mut node.variants);
        let mut plans = Vec::new();
        for (position, variant) in variants.iter_mut().enumerate() {
            for combination in &combinations {
                let files = self.plan_variant(node, variant, combination);
                plans.push(VariantPlans { variant: position, combination, files });
            }
        }
        node.variants = variants;

        let tasks = expected_tasks(node, &plans);
        // What a node has really given is not replaced by its plan.
        if !tasks.is_empty() && !self.outputs.contains_key(&node.name) {
            let ports =
                (0..node.outputs().len()).map(|port| self.expected_output(node, port, &tasks)).collect();
            self.outputs.insert(node.name.clone(), ports);
        }
    }

    fn expected_on(&self, link: &Link) -> Alternatives<Expected> {
        match self.outputs.get(&link.node) {
            Some(ports) => ports[link.position()].clone(),
            None => unknown(),
        }
    }

    /// Plans the settings first, and then each file if there are any.
    fn plan_variant(
        &mut self,
        node: &Node,
        variant: &mut Variant,
        combination: &Combination<Expected>,
    ) -> FilePlans {
        let operator = &node.operator.description.name;
        if !variant.is_plannable || !self.planner.may_call(operator) {
            return FilePlans::single(Vec::new());
        }
        let mut request = PlanRequest {
            operator: operator.clone(),
            settings: variant.settings.clone(),
            inputs: planned_inputs(combination),
            file: None,
        };
        let key = Digest::of(&(VERSION, node.operator.plugin.library.digest, &request));
        let reply = match self.cached_plan(key, &request) {
            Ok(reply) => reply,
            Err(error) => {
                self.troubles.push(variant.place(&node.name, error));
                return FilePlans::single(Vec::new());
            }
        };
        if let Some(settings) = reply.settings {
            variant.settings = settings;
        }
        if !reply.problems.is_empty() {
            self.mistakes.push(variant.place(&node.name, Error { problems: reply.problems }));
            return FilePlans::single(reply.outputs);
        }
        if variant.files.is_empty() {
            return FilePlans::single(reply.outputs);
        }

        request.settings = variant.settings.clone();
        let files_key = Digest::of(&(key, &node.name, &variant.choices));
        let plans = FilePlans::of(&variant.files, request, files_key, self.store, self.planner);
        // A problem that points at a setting is the pipeline's. Any other is the file's.
        let (of_pipeline, of_files) = plans.problems().cloned().partition(|problem| problem.at.is_some());
        self.mistakes.push(variant.place(&node.name, Error { problems: of_pipeline }));
        self.troubles.push(Error { problems: of_files });
        plans
    }

    fn cached_plan(&mut self, key: Digest, request: &PlanRequest) -> Result<PlanReply> {
        if let Some(reply) = self.store.get(Section::Plans, key) {
            return Ok(reply);
        }
        let reply = self.planner.plan(request)?;
        // A plan that cannot be kept is asked for again.
        self.store.put(Section::Plans, key, &reply).ok();
        Ok(reply)
    }

    fn expected_output(
        &mut self,
        node: &Node,
        port: usize,
        tasks: &[ExpectedTask],
    ) -> Alternatives<Expected> {
        if node.outputs()[port].kind == Kind::Table {
            return self.expected_tables(node, port, tasks);
        }
        let mut values = Vec::new();
        for task in tasks {
            let shape = task.shapes.get(port).cloned().unwrap_or_default();
            values.push((
                task.choices.clone(),
                Expected { shape, declaration: declaration(node, task.combination) },
            ));
        }
        values
    }

    /// Stacks the tasks' layouts just as a run will stack their tables.
    fn expected_tables(
        &mut self,
        node: &Node,
        port: usize,
        tasks: &[ExpectedTask],
    ) -> Alternatives<Expected> {
        let mut parts = Vec::new();
        for task in tasks {
            let Some(Shape::Table(layout)) = task.shapes.get(port) else { return unknown() };
            parts.push(PartLayout { origin: &task.origin, layout });
        }
        let are_datasets = parts.iter().any(|part| part.layout.metadata.contains_key(Layout::DATASET));
        let mut values = Vec::new();
        for group in choice::stack_groups(tasks.iter().map(|task| task.choices.as_slice()), are_datasets) {
            let shape = stacked_shape(&group, &parts).unwrap_or_else(|error| {
                self.troubles.push(place_at_node(&node.name, error));
                Shape::Unknown
            });
            values.push((group.choices.to_vec(), shape.into()));
        }
        values
    }
}

/// Stands for an output of which nothing is known.
fn unknown() -> Alternatives<Expected> {
    vec![(Vec::new(), Expected::default())]
}

fn planned_inputs(combination: &Combination<Expected>) -> IndexMap<String, Vec<Planned>> {
    let planned = |(label, expected): &(String, Expected)| Planned {
        declaration: expected.declaration.clone(),
        ..Planned::new(label, expected.shape.clone())
    };
    combination
        .inputs
        .iter()
        .map(|(port, values)| (port.clone(), values.iter().map(planned).collect()))
        .collect()
}

/// Says which targets and settings a learner or an optimizer takes, with those that are nested in it.
fn declaration(node: &Node, combination: &Combination<Expected>) -> Option<Declaration> {
    if !node.is_recipe() {
        return None;
    }
    let mut nested = IndexMap::new();
    for input in node.inputs.iter().filter(|input| matches!(input.port.kind, Kind::Learner | Kind::Optimizer))
    {
        let values = &combination.inputs[input.port.name.as_ref()];
        // One that an operator will put together is not known yet. It limits nothing, but keeps its place in
        // the list, by which the settings of the others are named.
        let declarations =
            values.iter().map(|(_, expected)| expected.declaration.clone().unwrap_or_default());
        nested.insert(input.port.name.to_string(), declarations.collect());
    }
    Some(Declaration::new(&node.operator.description, nested))
}

fn expected_tasks<'a>(node: &Node, plans: &'a [VariantPlans]) -> Vec<ExpectedTask<'a>> {
    let mut tasks = Vec::new();
    for VariantPlans { variant, combination, files } in plans {
        let variant = &node.variants[*variant];
        for (position, (file_name, shapes)) in files.shapes().enumerate() {
            let from_path = variant.files.get(position).map_or(&[][..], |file| &file.choices);
            let choices = [&combination.choices, &variant.choices, from_path].concat();
            let origin = if file_name.is_empty() { choice::describe(&choices) } else { file_name.clone() };
            tasks.push(ExpectedTask { origin, choices, combination, shapes });
        }
    }
    tasks
}

/// `parts` has the layout of each task of the node.
fn stacked_shape(group: &StackGroup, parts: &[PartLayout]) -> Result<Shape> {
    let mut distinct: Vec<PartLayout> = Vec::new();
    for member in &group.members {
        let part = parts[member.task];
        // Most files share the very same layout, and comparing addresses is much quicker than comparing
        // columns.
        let is_same =
            |known: &PartLayout| std::ptr::eq(known.layout, part.layout) || known.layout == part.layout;
        if !distinct.iter().any(is_same) {
            distinct.push(part);
        }
    }
    let reconciled = reconcile(&distinct, group.members.iter().flat_map(|member| member.choices))?;
    Ok(reconciled.into_layout().into())
}
