//! This resolves a pipeline's names into a graph: its operators, its ports, its links and their order.
//!
//! It goes on past each mistake with a best guess, so that the user hears of all mistakes at once, and of
//! none that only follows from another.

use std::sync::Arc;

use indexmap::IndexMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;
use pozzolan_sdk::{Error, Place, Port, Result, names};

use crate::graph::{Graph, Input, Link, Node};
use crate::pipeline::{Connection, DeclaredNode, Pipeline, Reference, node_place};
use crate::registry::{Operator, Registry};

pub struct Resolver<'a> {
    pipeline: &'a Pipeline,
    registry: &'a Registry,
    /// An operator's bare name may stand in a node's place, and then makes an *implicit* node with its
    /// defaults. This has each of those, with the place where it first stands.
    pub implicit_nodes: IndexMap<String, Place>,
    pub mistakes: Vec<Error>,
}

/// What a reference leads to.
pub struct Target<'a> {
    pub link: Link,
    /// The port is not known if the node's operator does not exist.
    port: Option<&'a Port>,
}

impl<'a> Resolver<'a> {
    pub fn new(pipeline: &'a Pipeline, registry: &'a Registry) -> Self {
        Self { pipeline, registry, implicit_nodes: IndexMap::new(), mistakes: Vec::new() }
    }

    /// Gives the outputs of a node in the file, if its operator exists.
    fn outputs_of(&self, node: &str) -> Option<&'a [Port]> {
        let operator = self.registry.get(self.pipeline.nodes.get(node)?.uses.as_deref()?)?;
        Some(&operator.description.outputs)
    }

    /// Takes a reference for a node, or else for `node.port`, or else for an operator.
    pub fn resolve(&mut self, reference: &Reference) -> Result<Target<'a>> {
        let text = reference.text.as_str();
        let link = |node: &str, port| Link { node: node.into(), port, label: text.into() };
        if self.pipeline.nodes.contains_key(text) {
            return Ok(Target {
                link: link(text, None),
                port: self.outputs_of(text).and_then(<[Port]>::first),
            });
        }
        let node_and_port = text.rsplit_once('.').filter(|(node, _)| self.pipeline.nodes.contains_key(*node));
        if let Some((node, port)) = node_and_port {
            let Some(outputs) = self.outputs_of(node) else {
                return Ok(Target { link: link(node, None), port: None });
            };
            if let Some(position) = outputs.iter().position(|output| output.name == port) {
                return Ok(Target { link: link(node, Some(position)), port: Some(&outputs[position]) });
            }
        }
        if let Some(operator) = self.registry.get(text) {
            self.implicit_nodes.entry(text.into()).or_insert_with(|| reference.place.clone());
            return Ok(Target { link: link(text, None), port: operator.description.outputs.first() });
        }
        let Some((node, port)) = node_and_port else { return Err(self.unknown_node(text)) };
        let known = self.outputs_of(node).unwrap_or_default().iter().map(|output| &output.name);
        Err(Error::new(format!("`{node}` has no output `{port}`")).suggest(port, known))
    }

    fn unknown_node(&self, text: &str) -> Error {
        let error = Error::new(format!("there is no node or operator `{text}`"));
        if text.starts_with('[') {
            return error.help("--set gives a list only to a parameter whose default is a list");
        }
        let nodes = self.pipeline.nodes.keys().map(String::as_str);
        let operators = self.registry.operators().map(|operator| operator.description.name.as_str());
        let meant = names::closest(text, nodes.clone().chain(operators))
            .or_else(|| names::closest(before_dot(text), nodes.clone()));
        match meant {
            Some(meant) => error.help(format!("did you mean `{meant}`?")),
            None => error.suggest(text, nodes),
        }
    }

    /// Builds the graph. Call it after the study's outputs have been resolved, which may add implicit nodes.
    pub fn graph(&mut self) -> Graph {
        let mut nodes = IndexMap::new();
        for (name, declared) in &self.pipeline.nodes {
            if let Some(node) = self.node(name, declared) {
                nodes.insert(name.clone(), node);
            }
        }
        // The list may grow meanwhile, since the default of an input is an implicit node too.
        let mut next = 0;
        while let Some((name, _)) = self.implicit_nodes.get_index(next) {
            let name = name.clone();
            let declared = DeclaredNode { uses: Some(name.clone()), ..DeclaredNode::default() };
            if let Some(node) = self.node(&name, &declared) {
                nodes.insert(name, node);
            }
            next += 1;
        }
        let needs = dependency_graph(&nodes);
        self.report_cycles(&nodes, &needs);
        Graph { nodes: in_dependency_order(nodes, &needs) }
    }

    /// A node whose operator does not exist is left out, but its references are still checked.
    fn node(&mut self, name: &str, declared: &DeclaredNode) -> Option<Node> {
        let place = node_place(name);
        let operator = self.find_operator(declared, &place);
        let mut inputs = Vec::new();
        for (typed, connection) in &declared.inputs {
            let place = place.join("in").join(typed);
            let port = operator.and_then(|operator| self.find_port(operator, typed, declared, &place));
            if connection.references.is_empty() && !port.is_some_and(|port| port.optional && port.many) {
                self.mistakes.push(Error::new(format!("nothing is connected to `{typed}`")).at(place));
            }
            let links = self.connect_all(connection, port);
            if let Some(port) = port {
                inputs.push(Input { port: port.clone(), links, is_list: connection.is_list });
            }
        }
        let operator = operator?;
        self.complete_inputs(operator, &mut inputs, &place);
        Some(Node {
            name: name.into(),
            operator: operator.clone(),
            inputs,
            timeout: declared.timeout,
            resources: declared.resources.clone(),
            variants: Vec::new(),
        })
    }

    fn find_operator(&mut self, declared: &DeclaredNode, place: &Place) -> Option<&'a Arc<Operator>> {
        match self.registry.find(declared.uses.as_deref()?) {
            Ok(operator) => Some(operator),
            Err(error) => {
                self.mistakes.push(error.at(place.join("uses")));
                None
            }
        }
    }

    /// Finds the input that is `typed`. For one that is misspelled, it goes on with the port that was meant.
    /// That spares the user a second message, which would say that this port is missing.
    fn find_port(
        &mut self,
        operator: &'a Operator,
        typed: &str,
        declared: &DeclaredNode,
        place: &Place,
    ) -> Option<&'a Port> {
        let ports = &operator.description.inputs;
        if let Some(port) = ports.iter().find(|port| port.name == typed) {
            return Some(port);
        }
        let error = Error::new(format!("`{}` has no input `{typed}`", operator.description.name))
            // A suggestion replaces this help, if there is any port to suggest.
            .help("it has no inputs")
            .suggest(typed, ports.iter().map(|port| &port.name));
        self.mistakes.push(error.at(place.clone().key()));
        let names = ports.iter().map(|port| port.name.as_ref());
        let meant = names::closest(typed, names.filter(|name| !declared.inputs.contains_key(*name)))?;
        ports.iter().find(|port| port.name == meant)
    }

    /// Connects the defaults of the ports that the node leaves open, and reports those that it must connect.
    fn complete_inputs(&mut self, operator: &Operator, inputs: &mut Vec<Input>, place: &Place) {
        let ports = &operator.description.inputs;
        let is_connected = !inputs.is_empty();
        for port in ports {
            if inputs.iter().any(|input| input.port.name == port.name) {
                continue;
            }
            if let Some(default) = &port.default {
                let link =
                    self.connect(&Reference { text: default.to_string(), place: place.clone() }, Some(port));
                inputs.push(Input { port: port.clone(), links: vec![link], is_list: false });
            } else if !port.optional {
                let message = format!(
                    "`{}` needs {} on its input `{}`",
                    operator.description.name,
                    port.kind.noun(),
                    port.name
                );
                let help = if is_connected {
                    format!("add `{}: NODE` under `in`", port.name)
                } else {
                    format!("add `in: {{ {}: NODE }}`", port.name)
                };
                let error = Error::new(message).help(help);
                self.mistakes.push(error.at(place.join("in")));
            }
        }
        // The order in which the inputs were typed must not change a task's key.
        inputs.sort_by_key(|input| ports.iter().position(|port| port.name == input.port.name));
    }

    fn connect_all(&mut self, connection: &Connection, input: Option<&Port>) -> Vec<Link> {
        let mut links = Vec::new();
        for reference in &connection.references {
            let link = self.connect(reference, input);
            if links.contains(&link) {
                // A list to compare may start with a parameter, whose value then stands in it twice.
                if input.is_some_and(|port| !port.many) {
                    continue;
                }
                let error = Error::new(format!("`{}` is listed twice", link.label));
                self.mistakes.push(error.at(reference.place.clone()));
            }
            links.push(link);
        }
        links
    }

    /// A reference that is wrong gives a link that leads nowhere.
    fn connect(&mut self, reference: &Reference, input: Option<&Port>) -> Link {
        let linked = self.resolve(reference).and_then(|target| {
            self.check_kind(&target, input)?;
            Ok(target.link)
        });
        linked.unwrap_or_else(|error| {
            self.mistakes.push(error.at(reference.place.clone()));
            Link { node: String::new(), port: None, label: reference.text.clone() }
        })
    }

    /// Fails if an output is known to give another kind of value than an input takes.
    fn check_kind(&self, target: &Target, input: Option<&Port>) -> Result<()> {
        let Some(output) = target.port else { return Ok(()) };
        let Some(input) = input.filter(|input| !input.takes(output.kind)) else { return Ok(()) };
        let needed = input.kind.noun();
        let fits =
            |node: &&String| self.outputs_of(node).is_some_and(|outputs| outputs[0].kind == input.kind);
        let fitting: Vec<&String> = self.pipeline.nodes.keys().filter(fits).collect();
        let help = match fitting[..] {
            [] => format!("no node gives {needed} yet"),
            [only] => format!("did you mean `{only}`?"),
            _ => format!("choose from {}", names::list(fitting)),
        };
        let message = format!(
            "`{}` is {}, but the input `{}` takes {needed}",
            target.link.label,
            output.kind.noun(),
            input.name
        );
        Err(Error::new(message).help(help))
    }

    fn report_cycles(&mut self, nodes: &IndexMap<String, Node>, needs: &DiGraph<(), ()>) {
        for mut component in kosaraju_scc(needs) {
            let is_cycle = component.len() > 1 || needs.contains_edge(component[0], component[0]);
            if !is_cycle {
                continue;
            }
            component.sort();
            let members: Vec<&str> =
                component.iter().map(|index| nodes[index.index()].name.as_str()).collect();
            let message = match members[..] {
                [only] => format!("`{only}` is its own input, which makes a cycle"),
                _ => format!("{} need each other in a cycle", names::list(&members)),
            };
            let error = Error::new(message).help("connect this input to a node that comes earlier");
            self.mistakes.push(error.at(self.place_of_cycle(&members)));
        }
    }

    /// Points at the reference by which the first member of a cycle needs another.
    fn place_of_cycle(&self, members: &[&str]) -> Place {
        let connections =
            self.pipeline.nodes.get(members[0]).into_iter().flat_map(|node| node.inputs.values());
        let mut references = connections.flat_map(|connection| &connection.references);
        match references.find(|reference| members.contains(&before_dot(&reference.text))) {
            Some(reference) => reference.place.clone(),
            None => node_place(members[0]),
        }
    }
}

fn before_dot(text: &str) -> &str {
    text.split_once('.').map_or(text, |(before, _)| before)
}

/// Each node has its position as its index, and an edge to each node that it needs.
fn dependency_graph(nodes: &IndexMap<String, Node>) -> DiGraph<(), ()> {
    let mut needs = DiGraph::new();
    for _ in nodes {
        needs.add_node(());
    }
    for (position, node) in nodes.values().enumerate() {
        for needed in node.needs().filter_map(|name| nodes.get_index_of(name)) {
            needs.add_edge(NodeIndex::new(position), NodeIndex::new(needed), ());
        }
    }
    needs
}

/// Puts each node after those that it needs, and otherwise keeps to the order of the file. Unlike a
/// topological sort, this also works where there is a cycle.
fn in_dependency_order(nodes: IndexMap<String, Node>, needs: &DiGraph<(), ()>) -> IndexMap<String, Node> {
    let mut unplaced: Vec<Option<Node>> = nodes.into_values().map(Some).collect();
    let mut ordered = IndexMap::new();
    let mut walk = DfsPostOrder::empty(needs);
    for start in needs.node_indices() {
        walk.move_to(start);
        while let Some(index) = walk.next(needs) {
            if let Some(node) = unplaced[index.index()].take() {
                ordered.insert(node.name.clone(), node);
            }
        }
    }
    ordered
}
