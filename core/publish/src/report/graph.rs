//! Draws a study's graph as SVG, from left to right. The live page uses the same drawing.

use std::collections::HashMap;

use maud::{Markup, html};
use pozzolan_store::wording::shortened;

use super::layout::{BOX_HEIGHT, LayeredGraph, Slot};
use crate::record::NodeRecord;

// All lengths are in pixels.
const BETWEEN_LAYERS: f64 = 56.0;
/// The width of a character of the monospaced face, at the size of a node's name.
const CHARACTER_WIDTH: f64 = 7.9;
/// A box is this much wider than its text.
const PADDING: f64 = 12.0;
/// This keeps the outlines of the outermost boxes within the picture.
const MARGIN: f64 = 1.0;
const ARROWHEAD: f64 = 7.0;
// The two lines of text in a box stand this far above and below its middle.
const NAME_ABOVE: f64 = 3.0;
const OPERATOR_BELOW: f64 = 12.0;
/// Names are cut to this many characters.
const LONGEST_NAME: usize = 28;

/// A node, as far as the drawing shows it.
pub struct Drawn<'a> {
    pub name: &'a str,
    pub operator: &'a str,
    pub state: &'a str,
    /// The names of the nodes on its inputs.
    pub needs: Vec<&'a str>,
}

impl<'a> From<&'a NodeRecord> for Drawn<'a> {
    fn from(NodeRecord { report, basis, .. }: &'a NodeRecord) -> Self {
        let needs = basis.inputs.values().flatten().map(|source| source.node.as_str()).collect();
        Self { name: &report.node, operator: &basis.operator, state: report.state.word(), needs }
    }
}

/// The left and the right side of a layer's boxes.
#[derive(Clone, Copy)]
struct Sides {
    left: f64,
    right: f64,
}

/// `nodes` must be in an order in which each follows those that it needs.
pub fn draw(nodes: &[Drawn]) -> Markup {
    let graph = LayeredGraph::new(&positions_of_needs(nodes));
    let sides = sides_of_layers(&graph, nodes);
    let width = sides.last().map_or(0.0, |last| last.right + MARGIN);
    let view_box = format!("0 0 {width} {}", graph.height);
    html! {
        svg.graph viewBox=(view_box) width=(width) role="img" aria-label="The graph of the study" {
            @for slot in &graph.slots {
                @for &source in &slot.sources { (link(&graph.slots[source], slot, &sides)) }
                @if let Some(node) = slot.node {
                    (node_box(&nodes[node], sides[slot.layer], slot.y))
                } @else {
                    (line_through_layer(sides[slot.layer], slot.y))
                }
            }
        }
    }
}

/// Gives, for each node, the positions of the earlier nodes that it needs.
fn positions_of_needs(nodes: &[Drawn]) -> Vec<Vec<usize>> {
    let positions: HashMap<&str, usize> = nodes.iter().enumerate().map(|(i, node)| (node.name, i)).collect();
    let mut needs = Vec::new();
    for (i, node) in nodes.iter().enumerate() {
        let needed = node.needs.iter().filter_map(|name| positions.get(name));
        needs.push(needed.copied().filter(|&position| position < i).collect());
    }
    needs
}

/// Each layer is as wide as its longest text.
fn sides_of_layers(graph: &LayeredGraph, nodes: &[Drawn]) -> Vec<Sides> {
    let mut sides = Vec::new();
    let mut left = MARGIN;
    for layer in &graph.layers {
        let members = layer.iter().filter_map(|&i| graph.slots[i].node).map(|position| &nodes[position]);
        let texts = members.flat_map(|node| [node.name, node.operator]);
        let characters = texts.map(|text| shortened(text, LONGEST_NAME).chars().count()).max().unwrap_or(0);
        let right = left + (characters as f64 * CHARACTER_WIDTH).ceil() + PADDING;
        sides.push(Sides { left, right });
        left = right + BETWEEN_LAYERS;
    }
    sides
}

/// Draws a curve between two layers, with an arrowhead if it ends at a node.
fn link(source: &Slot, target: &Slot, sides: &[Sides]) -> Markup {
    let start = sides[source.layer].right;
    let end = sides[target.layer].left;
    let middle = end - BETWEEN_LAYERS / 2.0;
    let start_y = source.y;
    let y = target.y;
    let barbs = end - ARROWHEAD;
    let upper_barb = y - ARROWHEAD / 2.0;
    let lower_barb = y + ARROWHEAD / 2.0;
    html! {
        path d=(format!("M{start} {start_y}C{middle} {start_y} {middle} {y} {end} {y}")) {}
        @if target.node.is_some() {
            polygon points=(format!("{end},{y} {barbs},{upper_barb} {barbs},{lower_barb}")) {}
        }
    }
}

fn line_through_layer(Sides { left, right }: Sides, y: f64) -> Markup {
    html! { path d=(format!("M{left} {y}H{right}")) {} }
}

fn node_box(node: &Drawn, Sides { left, right }: Sides, y: f64) -> Markup {
    let middle = (left + right) / 2.0;
    html! {
        g class=(node.state) data-node=(node.name) {
            title { (node.name) ": " (node.state) }
            rect x=(left) y=(y - BOX_HEIGHT / 2.0) width=(right - left) height=(BOX_HEIGHT) rx="5" {}
            text x=(middle) y=(y - NAME_ABOVE) { (shortened(node.name, LONGEST_NAME)) }
            text.operator x=(middle) y=(y + OPERATOR_BELOW) { (shortened(node.operator, LONGEST_NAME)) }
        }
    }
}
