//! Places the nodes of a graph in layers, from left to right, so that few of its links cross.
//!
//! A link that skips layers gets a waypoint in each, which is ordered like a node. So no link runs through a
//! box. Each layer is then sorted by the mean height of its neighbours, which is the barycentre method.

use std::collections::HashMap;

pub const BOX_HEIGHT: f64 = 40.0;
/// The least space between two slots of a layer, in pixels.
const GAP: f64 = 12.0;
/// The number of passes over the layers was chosen by trial. Fewer may leave more crossings. It is odd, so
/// that the last pass goes from left to right.
const SWEEPS: usize = 7;

/// A node, or a waypoint at which the links from one node pass through a layer.
pub struct Slot {
    /// The position of the node, or `None` for a waypoint.
    pub node: Option<usize>,
    pub layer: usize,
    /// The slots in the layer before from which links lead here.
    pub sources: Vec<usize>,
    /// The distance of its middle from the top.
    pub y: f64,
}

impl Slot {
    fn height(&self) -> f64 {
        if self.node.is_some() { BOX_HEIGHT } else { 0.0 }
    }
}

pub struct LayeredGraph {
    pub slots: Vec<Slot>,
    /// The slots of each layer, from top to bottom.
    pub layers: Vec<Vec<usize>>,
    pub height: f64,
}

impl LayeredGraph {
    /// `needs` has, for each node, the positions of the nodes that it needs. They must be lower than its own.
    pub fn new(needs: &[Vec<usize>]) -> Self {
        let slots = slots(needs);
        let mut layers = vec![Vec::new(); slots.iter().map(|slot| slot.layer + 1).max().unwrap_or(0)];
        for (i, slot) in slots.iter().enumerate() {
            layers[slot.layer].push(i);
        }
        let mut height: f64 = 0.0;
        for layer in &layers {
            height = height.max(least_height(&slots, layer));
        }
        let mut graph = Self { slots, layers, height };
        graph.reduce_crossings();
        graph
    }

    fn reduce_crossings(&mut self) {
        let sources: Vec<Vec<usize>> = self.slots.iter().map(|slot| slot.sources.clone()).collect();
        let mut targets = vec![Vec::new(); self.slots.len()];
        for (i, slot) in self.slots.iter().enumerate() {
            for &source in &slot.sources {
                targets[source].push(i);
            }
        }
        for sweep in 0..SWEEPS {
            let is_forwards = sweep % 2 == 0;
            let behind = if is_forwards { &sources } else { &targets };
            let ahead = if is_forwards { &targets } else { &sources };
            for step in 0..self.layers.len() {
                let position = if is_forwards { step } else { self.layers.len() - 1 - step };
                let layer = &mut self.layers[position];
                // A slot with no neighbour behind it goes by those ahead, once they have been placed.
                let barycentre = |i: usize| {
                    let neighbours = if behind[i].is_empty() && sweep > 0 { &ahead[i] } else { &behind[i] };
                    mean_y(&self.slots, neighbours)
                };
                layer.sort_by(|&i, &j| barycentre(i).total_cmp(&barycentre(j)));
                spread_evenly(&mut self.slots, layer, self.height);
            }
        }
    }
}

fn layers_of_nodes(needs: &[Vec<usize>]) -> Vec<usize> {
    let mut layers = vec![0; needs.len()];
    for i in 0..needs.len() {
        layers[i] = needs[i].iter().map(|&needed| layers[needed] + 1).max().unwrap_or(0);
    }
    // Each node then moves as near as it can to those that use it, which shortens the links.
    let mut latest: Vec<Option<usize>> = vec![None; needs.len()];
    for i in (0..needs.len()).rev() {
        if let Some(layer) = latest[i] {
            layers[i] = layer;
        }
        for &needed in &needs[i] {
            let layer_before = layers[i] - 1;
            latest[needed] = Some(latest[needed].map_or(layer_before, |layer| layer.min(layer_before)));
        }
    }
    layers
}

/// Gives a slot for each node, in their order, and after those the waypoints.
fn slots(needs: &[Vec<usize>]) -> Vec<Slot> {
    let layers = layers_of_nodes(needs);
    let mut slots = Vec::new();
    for (i, &layer) in layers.iter().enumerate() {
        slots.push(Slot { node: Some(i), layer, sources: Vec::new(), y: 0.0 });
    }
    // All links from one node share their waypoints.
    let mut waypoints = HashMap::new();
    for i in 0..needs.len() {
        for &needed in &needs[i] {
            let mut source = needed;
            for layer in layers[needed] + 1..layers[i] {
                source = *waypoints.entry((needed, layer)).or_insert_with(|| {
                    slots.push(Slot { node: None, layer, sources: vec![source], y: 0.0 });
                    slots.len() - 1
                });
            }
            slots[i].sources.push(source);
        }
    }
    slots
}

fn least_height(slots: &[Slot], layer: &[usize]) -> f64 {
    layer.iter().map(|&i| slots[i].height() + GAP).sum()
}

fn mean_y(slots: &[Slot], chosen: &[usize]) -> f64 {
    chosen.iter().map(|&i| slots[i].y).sum::<f64>() / chosen.len().max(1) as f64
}

fn spread_evenly(slots: &mut [Slot], layer: &[usize], height: f64) {
    let spare = (height - least_height(slots, layer)) / (layer.len() + 1) as f64;
    let mut top = 0.0;
    for &i in layer {
        slots[i].y = (top + spare + (GAP + slots[i].height()) / 2.0).round();
        top += spare + GAP + slots[i].height();
    }
}
