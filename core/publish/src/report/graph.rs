//! Draws a study's graph from left to right, in layers.

use std::collections::HashMap;

use maud::{Markup, html};
use pozzolan_store::wording::shortened;

use crate::record::NodeRecord;

const BOX_HEIGHT: f64 = 40.0;
const GAP: f64 = 12.0;
const BETWEEN_LAYERS: f64 = 56.0;
/// The width of a character of the monospaced face, at the size of a node's name.
const CHARACTER: f64 = 7.9;
const LONGEST_NAME: usize = 28;

pub struct Drawn<'a> {
    pub name: &'a str,
    pub operator: &'a str,
    pub state: &'a str,
    pub needs: Vec<&'a str>,
}

impl<'a> From<&'a NodeRecord> for Drawn<'a> {
    fn from(NodeRecord { report, basis, .. }: &'a NodeRecord) -> Self {
        let needs = basis.inputs.values().flatten().map(|source| source.node.as_str()).collect();
        Self { name: &report.node, operator: &basis.operator, state: report.state.word(), needs }
    }
}

/// A node, or a place where links from one node pass through a layer.
struct Slot<'a> {
    node: Option<&'a Drawn<'a>>,
    layer: usize,
    /// Slots in the layer before.
    before: Vec<usize>,
    y: f64,
}

impl Slot<'_> {
    fn height(&self) -> f64 {
        if self.node.is_some() { BOX_HEIGHT } else { 0.0 }
    }
}

/// `nodes` are in an order in which each follows those that it needs.
fn slots<'a>(nodes: &'a [Drawn]) -> Vec<Slot<'a>> {
    let position: HashMap<&str, usize> = nodes.iter().enumerate().map(|(i, node)| (node.name, i)).collect();
    let needs = |i: usize| {
        let needed = nodes[i].needs.iter().filter_map(|name| position.get(name));
        needed.copied().filter(move |&needed| needed < i)
    };
    let mut layers = vec![0; nodes.len()];
    for i in 0..nodes.len() {
        layers[i] = needs(i).map(|needed| layers[needed] + 1).max().unwrap_or(0);
    }
    // Each node moves as near as it can to those that use it, which shortens the links.
    let mut latest = vec![usize::MAX; nodes.len()];
    for i in (0..nodes.len()).rev() {
        layers[i] = if latest[i] == usize::MAX { layers[i] } else { latest[i] };
        needs(i).for_each(|needed| latest[needed] = latest[needed].min(layers[i] - 1));
    }
    let mut slots: Vec<Slot> = nodes
        .iter()
        .zip(&layers)
        .map(|(node, &layer)| Slot { node: Some(node), layer, before: Vec::new(), y: 0.0 })
        .collect();
    let mut passing = HashMap::new();
    for i in 0..nodes.len() {
        for needed in needs(i) {
            let mut last = needed;
            for layer in layers[needed] + 1..layers[i] {
                last = *passing.entry((needed, layer)).or_insert_with(|| {
                    slots.push(Slot { node: None, layer, before: vec![last], y: 0.0 });
                    slots.len() - 1
                });
            }
            slots[i].before.push(last);
        }
    }
    slots
}

/// Orders each layer by the mean height of its neighbours, sweeping back and forth. Returns the full height.
fn arrange(slots: &mut [Slot], layers: &mut [Vec<usize>]) -> f64 {
    let extent =
        |slots: &[Slot], layer: &[usize]| layer.iter().map(|&i| slots[i].height() + GAP).sum::<f64>();
    let height = layers.iter().map(|layer| extent(slots, layer)).fold(0.0, f64::max);
    let mut after = vec![Vec::new(); slots.len()];
    slots
        .iter()
        .enumerate()
        .for_each(|(i, slot)| slot.before.iter().for_each(|&earlier| after[earlier].push(i)));
    for sweep in 0..7 {
        let forwards = sweep % 2 == 0;
        for step in 0..layers.len() {
            let layer = &mut layers[if forwards { step } else { layers.len() - 1 - step }];
            let pull = |i: usize| {
                let preferred = if forwards { &slots[i].before } else { &after[i] };
                let neighbours = if preferred.is_empty() && sweep > 0 {
                    [&slots[i].before[..], &after[i]].concat()
                } else {
                    preferred.clone()
                };
                neighbours.iter().map(|&other| slots[other].y).sum::<f64>() / neighbours.len().max(1) as f64
            };
            layer.sort_by(|&a, &b| pull(a).total_cmp(&pull(b)));
            let spare = (height - extent(slots, layer)) / (layer.len() + 1) as f64;
            let mut top = 0.0;
            for &i in layer.iter() {
                slots[i].y = (top + spare + (GAP + slots[i].height()) / 2.0).round();
                top += spare + GAP + slots[i].height();
            }
        }
    }
    height
}

pub fn draw(nodes: &[Drawn]) -> Markup {
    let mut slots = slots(nodes);
    let mut layers = vec![Vec::new(); slots.iter().map(|slot| slot.layer + 1).max().unwrap_or(0)];
    slots.iter().enumerate().for_each(|(i, slot)| layers[slot.layer].push(i));
    let height = arrange(&mut slots, &mut layers);
    let mut spans: Vec<(f64, f64)> = Vec::new();
    for layer in &layers {
        let names = layer.iter().filter_map(|&i| slots[i].node).flat_map(|node| [node.name, node.operator]);
        let characters = names.map(|name| shortened(name, LONGEST_NAME).chars().count()).max().unwrap_or(0);
        let left = spans.last().map_or(1.0, |(_, right)| right + BETWEEN_LAYERS);
        spans.push((left, left + (characters as f64 * CHARACTER).ceil() + 12.0));
    }
    let width = spans.last().map_or(0.0, |(_, right)| right + 1.0);
    html! {
        svg.graph viewBox={ "0 0 " (width) " " (height) } width=(width) role="img" aria-label="The graph of the study" {
            @for slot in &slots {
                @let ((left, right), y) = (spans[slot.layer], slot.y);
                @for earlier in slot.before.iter().map(|&i| &slots[i]) {
                    @let (start, middle) = (spans[earlier.layer].1, left - BETWEEN_LAYERS / 2.0);
                    path d=(format!("M{start} {0}C{middle} {0} {middle} {y} {left} {y}", earlier.y)) {}
                    @if slot.node.is_some() { polygon points=(format!("{left},{y} {0},{1} {0},{2}", left - 7.0, y - 3.5, y + 3.5)) {} }
                }
                @if let Some(node) = slot.node {
                    g class=(node.state) data-node=(node.name) {
                        title { (node.name) ": " (node.state) }
                        rect x=(left) y=(y - BOX_HEIGHT / 2.0) width=(right - left) height=(BOX_HEIGHT) rx="5" {}
                        text x=((left + right) / 2.0) y=(y - 3.0) { (shortened(node.name, LONGEST_NAME)) }
                        text.operator x=((left + right) / 2.0) y=(y + 12.0) { (shortened(node.operator, LONGEST_NAME)) }
                    }
                } @else {
                    path d=(format!("M{left} {y}H{right}")) {}
                }
            }
        }
    }
}
