//! This module matches all the points of a grid in one image, by reliability-guided growth (Pan, 2009).
//!
//! Each matched point gives its neighbours their guess, the best match first. Growth starts at *seeds*, whose
//! guesses come from a search. It stops at a crack, and further seeds start it again on the other side.
//!
//! The grid is cut into tiles, which grow side by side and see each other's points only between rounds. So
//! the result does not depend on the number of threads.

use std::collections::{BinaryHeap, VecDeque};

use pozzolan_sdk::{Host, Result};

use super::grid::{Direction, Grid, Neighbour};
use super::pair::{ImagePair, Match};
use super::screening::drop_doubtful;
use super::search::Search;
use super::subset::SubsetMatcher;
use super::warp::Warp;

/// The number of points along a tile's side. It was chosen by trial: smaller tiles share the work out among
/// more threads, but need more seeds and more rounds.
const TILE_SIDE: usize = 24;
/// A near search looks this many pixels around the displacement of the nearest matched point. It was chosen
/// by trial: a larger reach gets across wider cracks, and its time grows with its square.
const NEAR_REACH: usize = 32;
/// About this many seeds are sought as far as the user allows, which is slow. It was chosen by trial: more
/// seeds find smaller fragments that have moved far.
const FAR_SEEDS: usize = 40;
/// The last seeds are spaced so that there are roughly this many at most. It was chosen by trial: more of
/// them find smaller fragments in a large grid, and take longer where nothing can be matched.
const FINE_SEEDS: usize = 4000;

/// The match of each of the grid's points. `last_matches` are those in the frame before, or are empty.
pub fn match_grid(
    grid: &Grid,
    pair: &ImagePair,
    last_matches: &[Option<Match>],
    host: Host,
) -> Result<Vec<Option<Match>>> {
    let options = pair.options;
    let points = grid.centres.iter().flatten().count();
    let near = Search::new(options.half, NEAR_REACH.min(options.search));
    let far = Search::new(options.half, options.search);
    let far_spacing = (points / FAR_SEEDS).isqrt().max(1);
    // Seeds that are less than a subset apart would look at the same pixels.
    let fine_spacing = (2 * options.half).div_ceil(options.step).max((points / FINE_SEEDS).isqrt());

    let states = vec![PointState::default(); grid.centres.len()];
    let mut growth = Growth { grid, pair, last_matches, tiles: tiles(grid), states, host };
    // One cheap seed in each tile is enough for most images. Later seeds are tried only where points are
    // left.
    growth.grow_from_seeds(&near, TILE_SIDE)?;
    growth.grow_from_seeds(&far, far_spacing)?;
    growth.grow_from_seeds(&near, fine_spacing)?;

    let mut matches: Vec<Option<Match>> = growth.states.iter().map(|state| state.found).collect();
    drop_doubtful(grid, &mut matches);
    Ok(matches)
}

/// The points of each tile, in rising order.
fn tiles(grid: &Grid) -> Vec<Vec<usize>> {
    let tiles_across = grid.columns.div_ceil(TILE_SIDE);
    let mut tiles = vec![Vec::new(); tiles_across * grid.rows().div_ceil(TILE_SIDE)];
    for point in (0..grid.centres.len()).filter(|&point| grid.centres[point].is_some()) {
        let tile_row = point / grid.columns / TILE_SIDE;
        let tile_column = point % grid.columns / TILE_SIDE;
        tiles[tile_row * tiles_across + tile_column].push(point);
    }
    tiles
}

#[derive(Clone, Copy, Default)]
struct PointState {
    found: Option<Match>,
    /// For each [`Direction`], whether the guess of the neighbour there has been tried. None is tried twice.
    tried: [bool; 4],
}

impl PointState {
    fn wants_guess_from(&self, direction: Direction) -> bool {
        self.found.is_none() && !self.tried[direction as usize]
    }
}

/// The whole grid between two rounds.
struct Growth<'a> {
    grid: &'a Grid,
    pair: &'a ImagePair<'a>,
    last_matches: &'a [Option<Match>],
    tiles: Vec<Vec<usize>>,
    states: Vec<PointState>,
    host: Host,
}

/// Where and how seeds are sought.
struct Seeding<'a> {
    search: &'a Search,
    /// Seeds lie on a lattice, this many points apart.
    spacing: usize,
    /// For each point, the displacement around which the search looks.
    expected: Vec<Option<[f64; 2]>>,
}

impl Seeding<'_> {
    fn is_seed(&self, grid: &Grid, point: usize) -> bool {
        // A seed lies in the middle of its cell of the lattice, or of the grid if that is smaller.
        let is_on_lattice = |place: usize, count: usize| place % self.spacing == self.spacing.min(count) / 2;
        is_on_lattice(point % grid.columns, grid.columns) && is_on_lattice(point / grid.columns, grid.rows())
    }
}

impl Growth<'_> {
    /// Searches for the unmatched points on a lattice, and grows from them until nothing changes.
    fn grow_from_seeds(&mut self, search: &Search, spacing: usize) -> Result<()> {
        let seeding = Seeding { search, spacing, expected: self.expected_displacements() };
        let mut has_grown = self.round(Some(&seeding))?;
        while has_grown {
            has_grown = self.round(None)?;
        }
        Ok(())
    }

    /// For each point, the displacement of the nearest that has one, in this frame or else in the last.
    fn expected_displacements(&self) -> Vec<Option<[f64; 2]>> {
        let known = |point: usize| {
            let found = self.states[point].found.or(self.last_matches.get(point).copied().flatten())?;
            Some(found.warp.at([0.0; 2]))
        };
        let mut expected: Vec<Option<[f64; 2]>> = (0..self.states.len()).map(known).collect();
        let mut queue: VecDeque<usize> =
            (0..expected.len()).filter(|&point| expected[point].is_some()).collect();
        while let Some(point) = queue.pop_front() {
            for neighbour in self.grid.neighbours(point) {
                if expected[neighbour.point].is_none() {
                    expected[neighbour.point] = expected[point];
                    queue.push_back(neighbour.point);
                }
            }
        }
        expected
    }

    /// Lets every tile grow as far as it can, and says whether any point was newly matched.
    fn round(&mut self, seeding: Option<&Seeding>) -> Result<bool> {
        let grown = self.host.map(self.tiles.len(), |tile| Ok(self.grow_tile(&self.tiles[tile], seeding)))?;
        let mut has_grown = false;
        for (tile, states) in self.tiles.iter().zip(grown) {
            let Some(states) = states else { continue };
            for (&point, state) in tile.iter().zip(states) {
                has_grown |= state.found.is_some() && self.states[point].found.is_none();
                self.states[point] = state;
            }
        }
        Ok(has_grown)
    }

    /// The new states of a tile's points, or `None` if they were all matched already.
    fn grow_tile(&self, points: &[usize], seeding: Option<&Seeding>) -> Option<Vec<PointState>> {
        if points.iter().all(|&point| self.states[point].found.is_some()) {
            return None;
        }
        let mut tile = TileGrowth::new(self, points);
        tile.spread();
        if let Some(seeding) = seeding {
            for position in 0..points.len() {
                tile.try_seed(position, seeding);
                tile.spread();
            }
        }
        Some(tile.states)
    }
}

/// A matched point that can give its neighbours a guess. The greatest is the most reliable.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Source {
    /// A correlation that counts is positive, and so sorts as its bits do.
    correlation_bits: u64,
    point: usize,
}

impl Source {
    fn new(point: usize, found: &Match) -> Self {
        Self { correlation_bits: found.correlation.to_bits(), point }
    }
}

/// One tile during one round.
struct TileGrowth<'a> {
    growth: &'a Growth<'a>,
    points: &'a [usize],
    /// The state of each of `points`.
    states: Vec<PointState>,
    sources: BinaryHeap<Source>,
    matcher: SubsetMatcher<'a>,
}

impl<'a> TileGrowth<'a> {
    /// The first sources are the matched neighbours of the tile's unmatched points, within it or around it.
    fn new(growth: &'a Growth<'a>, points: &'a [usize]) -> Self {
        let mut sources = BinaryHeap::new();
        for &point in points {
            for neighbour in growth.grid.neighbours(point) {
                if growth.states[point].wants_guess_from(neighbour.direction)
                    && let Some(found) = &growth.states[neighbour.point].found
                {
                    sources.push(Source::new(neighbour.point, found));
                }
            }
        }
        let states = points.iter().map(|&point| growth.states[point]).collect();
        Self { growth, points, states, sources, matcher: SubsetMatcher::new(growth.pair) }
    }

    /// Hands on guesses, always from the best source, until there is no source left.
    fn spread(&mut self) {
        let grid = self.growth.grid;
        while let Some(Source { point, .. }) = self.sources.pop() {
            let state = match self.points.binary_search(&point) {
                Ok(position) => self.states[position],
                Err(_) => self.growth.states[point],
            };
            let (Some(found), Some(centre)) = (state.found, grid.centres[point]) else { continue };
            for neighbour in grid.neighbours(point) {
                self.hand_on(found.warp, centre, neighbour);
            }
        }
    }

    /// Tries the warp of the subset at `from` as the guess for its neighbour, if that is in this tile.
    fn hand_on(&mut self, warp: Warp, from: [i32; 2], neighbour: Neighbour) {
        let Ok(position) = self.points.binary_search(&neighbour.point) else { return };
        let towards_source = neighbour.direction.opposite();
        if !self.states[position].wants_guess_from(towards_source) {
            return;
        }
        self.states[position].tried[towards_source as usize] = true;
        let offset = [0, 1].map(|axis| f64::from(neighbour.centre[axis] - from[axis]));
        self.try_guess(position, neighbour.centre, warp.about(offset));
    }

    /// Searches for the point at a position in the tile, if it is a seed and is still unmatched.
    fn try_seed(&mut self, position: usize, seeding: &Seeding) {
        let Growth { grid, pair, .. } = self.growth;
        let point = self.points[position];
        if self.states[position].found.is_some() || !seeding.is_seed(grid, point) {
            return;
        }
        let expected = seeding.expected[point].unwrap_or_default();
        if let Some(centre) = grid.centres[point]
            && let Some(displacement) = seeding.search.find(pair, centre, expected)
        {
            self.try_guess(position, centre, Warp::translation(displacement));
        }
    }

    fn try_guess(&mut self, position: usize, centre: [i32; 2], guess: Warp) {
        if let Some(found) = self.matcher.refine(centre, guess) {
            self.states[position].found = Some(found);
            self.sources.push(Source::new(self.points[position], &found));
        }
    }
}
