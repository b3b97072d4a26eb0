//! Resolves a pipeline's names into a graph: operators, ports, links and their order.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;
use pozzolan_sdk::description::Role;
use pozzolan_sdk::{Error, Place, Port, Result, names};

use super::variant::Variant;
use crate::pipeline::{Declared, Pipeline, Reference, Resources, node_place};
use crate::plugins::{Operator, Registry};

/// The nodes whose operators exist, each after those that it needs. Until a check has passed, a link may lead to
/// a node that is not here.
#[derive(Default)]
pub struct Graph {
    pub nodes: IndexMap<String, Node>,
}

pub struct Node {
    pub name: String,
    pub operator: Arc<Operator>,
    pub inputs: Vec<Input>,
    pub timeout: Option<Duration>,
    pub resources: Option<Resources>,
    /// One for each combination of its `matrix`. The check fills them in.
    pub variants: Vec<Variant>,
}

pub struct Input {
    pub port: Port,
    pub links: Vec<Link>,
    pub listed: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub node: String,
    /// The position of an output. `None` stands for the first, or for all of them among a study's outputs.
    pub port: Option<usize>,
    /// As the pipeline spells it.
    pub label: String,
}

impl Node {
    pub fn needs(&self) -> impl Iterator<Item = &str> {
        self.inputs.iter().flat_map(|input| &input.links).map(|link| link.node.as_str())
    }

    /// What each of its tasks would ask of a cluster, or `None` if they are better run here. A learner or an optimizer
    /// does its work within the tasks that use it, so those take its resources, unless they have their own.
    pub fn demand(&self, graph: &Graph) -> Option<Resources> {
        let description = &self.operator.description;
        let given = self.given_resources(graph).cloned();
        given
            .or_else(|| (!description.quick).then(Resources::default))
            .filter(|_| description.role == Role::Operator)
    }

    fn given_resources<'a>(&'a self, graph: &'a Graph) -> Option<&'a Resources> {
        let needed = self.needs().filter_map(|name| graph.nodes.get(name));
        let mut recipes = needed.filter(|node| node.operator.description.role != Role::Operator);
        self.resources.as_ref().or_else(|| recipes.find_map(|node| node.given_resources(graph)))
    }

    pub fn outputs(&self) -> &[Port] {
        &self.operator.description.outputs
    }
}

pub struct Resolver<'a> {
    pipeline: &'a Pipeline,
    registry: &'a Registry,
    /// Operators whose names stand in a node's place, and where each first does.
    pub implicit: IndexMap<String, Place>,
    pub mistakes: Vec<Error>,
}

impl<'a> Resolver<'a> {
    pub fn new(pipeline: &'a Pipeline, registry: &'a Registry) -> Self {
        Self { pipeline, registry, implicit: IndexMap::new(), mistakes: Vec::new() }
    }

    fn operator_of(&self, node: &str) -> Option<&'a Arc<Operator>> {
        self.registry
            .get(self.pipeline.nodes.get(node).map_or(Some(node), |declared| declared.uses.as_deref())?)
    }

    /// The link that a reference means, and the port at its end where that is known.
    pub fn link(&mut self, reference: &Reference) -> Result<(Link, Option<&'a Port>)> {
        let text = reference.text.as_str();
        let link = |node: &str, port| Link { node: node.into(), port, label: text.into() };
        let outputs = |node| self.operator_of(node).map(|operator| operator.description.outputs.as_slice());
        if self.pipeline.nodes.contains_key(text) {
            return Ok((link(text, None), outputs(text).and_then(<[Port]>::first)));
        }
        let own_port = text.rsplit_once('.').filter(|(node, _)| self.pipeline.nodes.contains_key(*node));
        if let Some((node, port)) = own_port {
            let Some(ports) = outputs(node) else { return Ok((link(node, None), None)) };
            if let Some(i) = ports.iter().position(|known| known.name == port) {
                return Ok((link(node, Some(i)), Some(&ports[i])));
            }
        }
        if let Some(operator) = self.registry.get(text) {
            self.implicit.entry(text.into()).or_insert_with(|| reference.place.clone());
            return Ok((link(text, None), operator.description.outputs.first()));
        }
        Err(match own_port {
            Some((node, port)) => Error::new(format!("`{node}` has no output `{port}`"))
                .suggest(port, outputs(node).into_iter().flatten().map(|known| &known.name)),
            None => self.unknown_node(text),
        })
    }

    fn unknown_node(&self, text: &str) -> Error {
        let nodes = self.pipeline.nodes.keys().map(String::as_str);
        let operators = self.registry.operators().map(|operator| operator.description.name.as_str());
        let before_dot = text.split('.').next().unwrap_or(text);
        let meant = names::closest(text, nodes.clone().chain(operators))
            .or(names::closest(before_dot, nodes.clone()));
        let error = Error::new(format!("there is no node or operator `{text}`"));
        if text.starts_with('[') {
            return error.help("--set gives a list only to a parameter whose default is a list");
        }
        meant.map_or_else(
            || error.clone().suggest(text, nodes),
            |meant| error.clone().help(format!("did you mean `{meant}`?")),
        )
    }

    /// Builds the graph. Call it after the outputs have been linked, which may bring in operators.
    pub fn graph(&mut self) -> Graph {
        let mut nodes = Vec::new();
        for (name, declared) in &self.pipeline.nodes {
            nodes.extend(self.node(name, declared));
        }
        // The default of an input may bring in a further one.
        let mut done = 0;
        while let Some(name) = self.implicit.get_index(done).map(|(name, _)| name.clone()) {
            nodes.extend(self.node(&name, &Declared { uses: Some(name.clone()), ..Declared::default() }));
            done += 1;
        }
        self.ordered(nodes.into_iter().map(|node| (node.name.clone(), node)).collect())
    }

    fn node(&mut self, name: &str, declared: &Declared) -> Option<Node> {
        let place = node_place(name);
        let found = declared.uses.as_ref().map(|uses| self.registry.find(uses));
        let operator = found
            .and_then(|found| found.map_err(|error| self.mistakes.push(error.at(place.join("uses")))).ok());
        let ports = operator.map_or(&[][..], |operator| &operator.description.inputs);
        let uses = declared.uses.as_deref().unwrap_or_default();
        let mut inputs = Vec::new();
        for (typed, connection) in &declared.inputs {
            let place = place.join("in").join(typed);
            let mut port = ports.iter().find(|port| port.name == *typed);
            if port.is_none() && operator.is_some() {
                let error = Error::new(format!("`{uses}` has no input `{typed}`")).help("it has no inputs");
                self.mistakes
                    .push(error.suggest(typed, ports.iter().map(|port| &port.name)).at(place.clone().key()));
                // Going on with the port that was meant spares the user a second message, that it is missing.
                let free = ports.iter().filter(|port| !declared.inputs.contains_key(port.name.as_ref()));
                let meant = names::closest(typed, free.map(|port| port.name.as_ref()));
                port = ports.iter().find(|port| Some(port.name.as_ref()) == meant);
            }
            if connection.references.is_empty() && !port.is_some_and(|port| port.optional && port.many) {
                self.mistakes.push(Error::new(format!("nothing is connected to `{typed}`")).at(place));
            }
            let mut links: Vec<Link> = Vec::new();
            for reference in &connection.references {
                let link = self.connect(reference, port);
                if links.contains(&link) {
                    let error = Error::new(format!("`{}` is listed twice", link.label));
                    self.mistakes.push(error.at(reference.place.clone()));
                }
                links.push(link);
            }
            inputs.extend(port.map(|port| Input { port: port.clone(), links, listed: connection.listed }));
        }
        for (port, text) in ports.iter().filter_map(|port| Some((port, port.default.as_ref()?))) {
            if inputs.iter().all(|input| input.port.name != port.name) {
                let link =
                    self.connect(&Reference { text: text.to_string(), place: place.clone() }, Some(port));
                inputs.push(Input { port: port.clone(), links: vec![link], listed: false });
            }
        }
        for port in ports
            .iter()
            .filter(|port| !port.optional && inputs.iter().all(|input| input.port.name != port.name))
        {
            let error =
                Error::new(format!("`{uses}` needs {} on its input `{}`", port.kind.noun(), port.name));
            self.mistakes
                .push(error.help(format!("add `in: {{ {}: NODE }}`", port.name)).at(place.join("in")));
        }
        // The order in which they were typed must not matter.
        inputs.sort_by_key(|input| ports.iter().position(|port| port.name == input.port.name));
        Some(Node {
            name: name.into(),
            operator: operator?.clone(),
            inputs,
            timeout: declared.timeout,
            resources: declared.resources.clone(),
            variants: Vec::new(),
        })
    }

    /// A link that leads nowhere stands for one that is wrong.
    fn connect(&mut self, reference: &Reference, port: Option<&Port>) -> Link {
        let error = match (self.link(reference), port) {
            (Ok((link, Some(given))), Some(port)) if given.kind != port.kind => {
                let (given, needed) = (given.kind.noun(), port.kind.noun());
                let fits = |node: &&String| {
                    self.operator_of(node).is_some_and(|o| o.description.outputs[0].kind == port.kind)
                };
                let fitting: Vec<&String> = self.pipeline.nodes.keys().filter(fits).collect();
                Error::new(format!(
                    "`{}` is {given}, but the input `{}` takes {needed}",
                    link.label, port.name
                ))
                .help(match fitting[..] {
                    [] => format!("no node gives {needed} yet"),
                    [only] => format!("did you mean `{only}`?"),
                    _ => format!("choose from {}", names::list(fitting)),
                })
            }
            (Ok((link, _)), _) => return link,
            (Err(error), _) => error,
        };
        self.mistakes.push(error.at(reference.place.clone()));
        Link { node: String::new(), port: None, label: reference.text.clone() }
    }

    fn ordered(&mut self, nodes: IndexMap<String, Node>) -> Graph {
        let mut needs = DiGraph::<(), ()>::new();
        nodes.values().for_each(|_| _ = needs.add_node(()));
        for (i, node) in nodes.values().enumerate() {
            for needed in node.needs().filter_map(|name| nodes.get_index_of(name)) {
                needs.add_edge(NodeIndex::new(i), NodeIndex::new(needed), ());
            }
        }
        for mut cycle in
            kosaraju_scc(&needs).into_iter().filter(|c| c.len() > 1 || needs.contains_edge(c[0], c[0]))
        {
            cycle.sort();
            let members: Vec<&str> = cycle.iter().map(|i| nodes[i.index()].name.as_str()).collect();
            let declared =
                self.pipeline.nodes[members[0]].inputs.values().flat_map(|connection| &connection.references);
            let mut closing =
                declared.filter(|r| r.text.split('.').next().is_some_and(|node| members.contains(&node)));
            let place = closing.next().map_or(node_place(members[0]), |reference| reference.place.clone());
            let message = match members[..] {
                [only] => format!("`{only}` is its own input, which makes a cycle"),
                _ => format!("{} need each other in a cycle", names::list(&members)),
            };
            self.mistakes
                .push(Error::new(message).help("connect this input to a node that comes earlier").at(place));
        }
        let (mut order, mut walk) = (Vec::new(), DfsPostOrder::empty(&needs));
        for start in needs.node_indices() {
            walk.move_to(start);
            order.extend(std::iter::from_fn(|| walk.next(&needs)));
        }
        let mut nodes: Vec<Option<(String, Node)>> = nodes.into_iter().map(Some).collect();
        Graph { nodes: order.into_iter().filter_map(|i| nodes[i.index()].take()).collect() }
    }
}

impl Graph {
    /// The names of `targets` and of all that they need.
    pub fn upstream<'a>(&'a self, targets: impl Iterator<Item = &'a str>) -> HashSet<String> {
        let (mut found, mut open): (HashSet<String>, Vec<&str>) = (HashSet::new(), targets.collect());
        while let Some(name) = open.pop() {
            if found.insert(name.into()) {
                open.extend(self.nodes.get(name).into_iter().flat_map(Node::needs));
            }
        }
        found
    }

    /// The nodes that no other uses.
    pub fn leaves(&self) -> Vec<Link> {
        let used: HashSet<&str> = self.nodes.values().flat_map(Node::needs).collect();
        let leaves = self.nodes.keys().filter(|name| !used.contains(name.as_str()));
        leaves.map(|name| Link { node: name.clone(), port: None, label: name.clone() }).collect()
    }
}
