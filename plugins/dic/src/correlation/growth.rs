//! Reliability-guided growth (Pan, 2009): each matched point gives its neighbours their guess, the best first.
//!
//! The grid is cut into tiles, which grow side by side and see each other's points only between rounds. So the result
//! does not depend on the threads. Growth stops at a crack, and seeds from the FFT start it again on the other side.

use std::collections::{BinaryHeap, VecDeque};

use pozzolan_sdk::{Host, Result};

use super::search::Search;
use super::subset::{Match, Pair, Subset};
use super::warp::Warp;

/// The points along a tile's side.
const TILE: usize = 24;
/// In pixels, around the displacement of the nearest matched point.
const NEAR: usize = 32;
/// The most seeds that are sought far and wide.
const FAR_SEEDS: usize = 40;
/// Fewer matched points than this, with none beside them, may be chance.
const SMALLEST_ISLAND: usize = 4;

/// The pixel at which each point lies, row after row. A point may be left out.
pub struct Grid {
    pub columns: usize,
    pub centres: Vec<Option<[i32; 2]>>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    found: Option<Match>,
    /// A bit for each neighbour whose guess has failed.
    tried: u8,
}

struct Growth<'a> {
    pair: &'a Pair<'a>,
    grid: &'a Grid,
    /// The points of each tile, rising.
    tiles: Vec<Vec<usize>>,
    nodes: Vec<Node>,
    host: Host,
}

impl Grid {
    /// Each with the bit for the direction in which it lies. Opposite directions are two places apart.
    fn neighbours(&self, point: usize) -> impl Iterator<Item = (usize, usize)> {
        let (column, below) = (point % self.columns, point + self.columns);
        let (left, right) =
            ((column > 0).then(|| point - 1), (column + 1 < self.columns).then_some(point + 1));
        let all =
            [left, point.checked_sub(self.columns), right, (below < self.centres.len()).then_some(below)];
        all.into_iter()
            .enumerate()
            .filter_map(|(way, other)| Some((way, other.filter(|&other| self.centres[other].is_some())?)))
    }

    /// `before` has the displacements in the last frame, or is empty.
    pub fn correlate(&self, pair: &Pair, before: &[Option<Match>], host: Host) -> Result<Vec<Option<Match>>> {
        let across = self.columns.div_ceil(TILE);
        let mut tiles = vec![Vec::new(); across * (self.centres.len() / self.columns).div_ceil(TILE)];
        for point in (0..self.centres.len()).filter(|&point| self.centres[point].is_some()) {
            tiles[point / self.columns / TILE * across + point % self.columns / TILE].push(point);
        }
        let mut growth =
            Growth { pair, grid: self, tiles, nodes: vec![Node::default(); self.centres.len()], host };
        let (half, points) = (pair.options.half, growth.tiles.iter().map(Vec::len).sum::<usize>());
        let (near, far) =
            (Search::new(half, NEAR.min(pair.options.search)), Search::new(half, pair.options.search));
        // Seeds that are a subset apart look at different pixels.
        let fine = (2 * half).div_ceil(pair.options.step).max((points / 4000).isqrt());
        growth.sow(&near, TILE, before)?;
        growth.sow(&far, (points / FAR_SEEDS).isqrt().max(1), before)?;
        growth.sow(&near, fine, before)?;
        Ok(growth.without_islands(SMALLEST_ISLAND.min(points)))
    }
}

/// A subset that straddles a crack, or has hardly any texture, may still converge. It stands out from the others.
fn drop_outliers(all: &mut [Option<Match>]) {
    let usual = |of: fn(&Match) -> f64| pozzolan_sdk::statistics::median(all.iter().flatten().map(of));
    let (mismatch, uncertainty) =
        ((1.7 * usual(|own| 1.0 - own.correlation)).max(0.1), (5.0 * usual(|own| own.uncertainty)).max(0.02));
    for own in all {
        own.take_if(|own| 1.0 - own.correlation > mismatch || own.uncertainty > uncertainty);
    }
}

impl Growth<'_> {
    /// For each point, the displacement of the nearest that has one: in this frame, or else in the last.
    fn expected(&self, before: &[Option<Match>]) -> Vec<Option<[f64; 2]>> {
        let known = |point: usize| self.nodes[point].found.or(before.get(point).copied().flatten());
        let mut all: Vec<_> =
            (0..self.nodes.len()).map(|point| Some(known(point)?.warp.at([0.0; 2]))).collect();
        let mut open: VecDeque<usize> = (0..all.len()).filter(|&point| all[point].is_some()).collect();
        while let Some(point) = open.pop_front() {
            for (_, other) in self.grid.neighbours(point) {
                if all[other].is_none() {
                    all[other] = all[point];
                    open.push_back(other);
                }
            }
        }
        all
    }

    /// Seeks the unmatched points on a lattice of that `spacing`, and grows from them until nothing changes.
    fn sow(&mut self, search: &Search, spacing: usize, before: &[Option<Match>]) -> Result<()> {
        let (columns, rows) = (self.grid.columns, self.nodes.len() / self.grid.columns);
        let is_on = |place: usize, count: usize| place % spacing == spacing.min(count) / 2;
        let (expected, mut sows) = (self.expected(before), true);
        loop {
            let seed = |subset: &mut Subset, point: usize| {
                let centre = self.grid.centres[point]
                    .filter(|_| is_on(point % columns, columns) && is_on(point / columns, rows))?;
                subset.solve(
                    centre,
                    Warp::shift(search.find(self.pair, centre, expected[point].unwrap_or_default())?),
                )
            };
            let grown = self
                .host
                .map(self.tiles.len(), |tile| Ok(self.grow(&self.tiles[tile], sows.then_some(&seed))))?;
            let mut has_grown = false;
            for (&point, node) in
                self.tiles.iter().zip(grown).flat_map(|(tile, nodes)| tile.iter().zip(nodes))
            {
                has_grown |= node.found.is_some() && self.nodes[point].found.is_none();
                self.nodes[point] = node;
            }
            if !has_grown {
                return Ok(());
            }
            sows = false;
        }
    }

    /// A tile's nodes, once it has grown from its matched points, from those around it, and from any seeds. Nothing,
    /// if it was complete.
    fn grow(&self, tile: &[usize], seed: Option<&impl Fn(&mut Subset, usize) -> Option<Match>>) -> Vec<Node> {
        if tile.iter().all(|&point| self.nodes[point].found.is_some()) {
            return Vec::new();
        }
        let (mut nodes, mut subset) =
            (tile.iter().map(|&point| self.nodes[point]).collect::<Vec<_>>(), Subset::new(self.pair));
        // The correlation of a matched point, which is positive and so sorts as its bits do, and that point.
        let mut open: BinaryHeap<(u64, usize)> = BinaryHeap::new();
        for &point in tile.iter().filter(|&&point| self.nodes[point].found.is_none()) {
            let untried =
                self.grid.neighbours(point).filter(|(way, _)| self.nodes[point].tried & 1 << way == 0);
            open.extend(
                untried
                    .filter_map(|(_, other)| Some((self.nodes[other].found?.correlation.to_bits(), other))),
            );
        }
        let mut seeds = 0..if seed.is_some() { tile.len() } else { 0 };
        loop {
            while let Some((_, point)) = open.pop() {
                let source = tile.binary_search(&point).map_or(self.nodes[point], |i| nodes[i]);
                let (Some(Match { warp, .. }), Some(from)) = (source.found, self.grid.centres[point]) else {
                    continue;
                };
                for (way, other) in self.grid.neighbours(point) {
                    let (Ok(i), Some(centre)) = (tile.binary_search(&other), self.grid.centres[other]) else {
                        continue;
                    };
                    if nodes[i].found.is_none() && nodes[i].tried & 1 << (way ^ 2) == 0 {
                        nodes[i].tried |= 1 << (way ^ 2);
                        nodes[i].found = subset.solve(
                            centre,
                            warp.about([0, 1].map(|axis| f64::from(centre[axis] - from[axis]))),
                        );
                        open.extend(nodes[i].found.map(|own| (own.correlation.to_bits(), other)));
                    }
                }
            }
            let Some(i) = seeds.find(|&i| nodes[i].found.is_none()) else { return nodes };
            nodes[i].found = seed.and_then(|seed| seed(&mut subset, tile[i]));
            open.extend(nodes[i].found.map(|own| (own.correlation.to_bits(), tile[i])));
        }
    }

    fn without_islands(&self, smallest: usize) -> Vec<Option<Match>> {
        let mut all: Vec<Option<Match>> = self.nodes.iter().map(|node| node.found).collect();
        drop_outliers(&mut all);
        let mut is_seen: Vec<bool> = all.iter().map(Option::is_none).collect();
        for first in 0..all.len() {
            let (mut island, mut next) =
                (Vec::from_iter((!std::mem::replace(&mut is_seen[first], true)).then_some(first)), 0);
            while let Some(&point) = island.get(next) {
                let others = self.grid.neighbours(point).map(|(_, other)| other);
                island.extend(others.filter(|&other| !std::mem::replace(&mut is_seen[other], true)));
                next += 1;
            }
            if island.len() < smallest {
                island.into_iter().for_each(|point| all[point] = None);
            }
        }
        all
    }
}
