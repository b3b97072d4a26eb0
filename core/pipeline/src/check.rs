//! Finds every mistake in a pipeline before any long work, and makes the graph that a run follows.

pub mod fan;
pub mod graph;
mod shapes;
pub mod variant;

use pozzolan_sdk::{Error, Place, Problem};

use self::graph::{Graph, Link, Resolver};
pub use self::shapes::KnownShapes;
use self::shapes::Planner;
use self::variant::Variant;
use crate::pipeline::{Declared, Pipeline, Reference};
use crate::plugins::Registry;
use crate::store::Store;
use crate::survey::Survey;
use crate::worker::pool::Pool;
use crate::{Diagnostic, Failure};

/// More messages than this help nobody.
const MOST_SHOWN: usize = 100;

/// A pipeline without mistakes.
pub struct Checked {
    pub pipeline: Pipeline,
    /// Only the nodes that the outputs need.
    pub graph: Graph,
    pub outputs: Vec<Link>,
    /// What will make a node fail although the pipeline is right.
    pub troubles: Vec<Diagnostic>,
}

pub struct Checker<'a> {
    pub registry: &'a Registry,
    pub store: &'a Store,
    pub pool: &'a mut Pool,
    pub survey: &'a mut Survey,
    /// What the nodes that have run gave, which takes the place of their plans.
    pub known: KnownShapes,
}

/// Which nodes matter.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// All of them, with their files.
    Everything,
    /// The pipeline's outputs. Other nodes are checked too, but their files are left alone.
    Outputs,
    /// These nodes. Mistakes in those that they do not need are passed over.
    Nodes(&'a [String]),
}

impl Checker<'_> {
    pub fn check(self, pipeline: Pipeline, scope: Scope) -> Result<Checked, Failure> {
        let mut resolver = Resolver::new(&pipeline, self.registry);
        let named = |text: &String| Reference { text: text.clone(), place: Place::default() };
        let wanted = match scope {
            Scope::Nodes(names) => Some(names.iter().map(named).collect()),
            _ => pipeline.outputs.clone(),
        };
        let (mut outputs, mut mistakes) = (Vec::new(), pipeline.mistakes.clone());
        for reference in wanted.iter().flatten() {
            match resolver.link(reference) {
                Ok((link, _)) => outputs.push(link),
                Err(error) if reference.place.path.is_empty() => mistakes.push(error),
                Err(error) => mistakes.push(error.at(reference.place.clone())),
            }
        }
        let mut graph = resolver.graph();
        mistakes.append(&mut resolver.mistakes);
        let implicit = resolver.implicit;
        if wanted.is_none() {
            outputs = graph.leaves();
        }
        let needed = graph.upstream(outputs.iter().map(|link| link.node.as_str()));
        // Where a link is broken, there is no telling which nodes will be needed.
        let reads_all = match scope {
            Scope::Everything => true,
            Scope::Outputs => !mistakes.is_empty(),
            Scope::Nodes(_) => false,
        };
        let mut planner = Planner::new(self.store, self.pool, self.known);
        for node in graph.nodes.values_mut() {
            let bare = Declared::default();
            let declared = pipeline.nodes.get(&node.name).unwrap_or(&bare);
            let (variants, errors) = Variant::all(&node.name, declared, &node.operator);
            node.variants = variants;
            mistakes.extend(errors);
            let reads_files = reads_all || needed.contains(&node.name);
            for variant in &mut node.variants {
                let patterns = variant.take_patterns(&node.name, &node.operator, &pipeline);
                let patterns = patterns.map_err(|error| mistakes.push(error)).unwrap_or_default();
                if reads_files {
                    mistakes.extend(variant.missing_files(
                        &node.name,
                        &node.operator,
                        &pipeline.folders.pipeline,
                        self.survey,
                    ));
                }
                for (pattern, text, place) in patterns.into_iter().filter(|_| reads_files) {
                    mistakes.extend(
                        variant
                            .find(&pattern, &text, &pipeline.folders.pipeline, self.survey)
                            .err()
                            .map(|e| e.at(place)),
                    );
                }
            }
            planner.node(node);
        }
        mistakes.append(&mut planner.mistakes);

        let show = |errors: Vec<Error>, only_needed: bool| {
            let mut problems: Vec<Problem> = Vec::new();
            for mut problem in errors.into_iter().flat_map(|error| error.problems) {
                let node = problem.at.as_ref().and_then(node_of).map(String::from);
                // An operator that stands in a node's place has no other place in the file.
                if let Some(place) = node.as_ref().and_then(|node| implicit.get(node)) {
                    (problem.at, problem.span) = (Some(place.clone()), None);
                    problem.help = Some("give it a node of its own, with `uses`, `in` and `with`".into());
                }
                let matters = !only_needed || node.is_none_or(|node| needed.contains(&node));
                if matters && problems.len() < MOST_SHOWN && !problems.contains(&problem) {
                    problems.push(problem);
                }
            }
            problems.iter().map(|problem| pipeline.source.locate(problem)).collect::<Vec<_>>()
        };
        let mistakes = show(mistakes, matches!(scope, Scope::Nodes(_)));
        if !mistakes.is_empty() {
            return Err(Failure::mistakes(mistakes));
        }
        let troubles = show(planner.troubles, false);
        graph.nodes.retain(|name, _| matches!(scope, Scope::Everything) || needed.contains(name));
        Ok(Checked { pipeline, graph, outputs, troubles })
    }
}

/// The node that a place in the file lies in.
fn node_of(place: &Place) -> Option<&str> {
    place.path.get(1).filter(|_| place.path[0] == "nodes").map(String::as_str)
}
