//! A lattice arranges the rows of a table by their `x` and `y`, and turns their values into coloured tiles
//! and contours. Its levels need not be evenly spaced, and some of its nodes may have no row.

use pozzolan_sdk::{Error, Result};

use crate::figure::{Color, Span, Tile, Xy, thinning};
use crate::order;

/// A lattice has at most so many nodes, which bounds the memory that a table can ask for.
const MOST_NODES: usize = 250_000;
/// Rows that fill fewer than one node in so many are scattered points, and no grid.
const MOST_NODES_PER_ROW: usize = 4;

pub struct Lattice {
    /// These are the different values along the horizontal axis, in ascending order.
    x_levels: Vec<f64>,
    y_levels: Vec<f64>,
    /// This is the table's row at each node, for one level of `y` after the other.
    rows: Vec<Option<usize>>,
}

impl Lattice {
    /// Makes the lattice of rows that lie at these places, none of which may be missing.
    pub fn of(places: &[Xy]) -> Result<Self> {
        let x_levels = distinct(places.iter().map(|&(x, _)| x).collect());
        let y_levels = distinct(places.iter().map(|&(_, y)| y).collect());
        let nodes = x_levels.len().saturating_mul(y_levels.len());
        if nodes > MOST_NODES.min(MOST_NODES_PER_ROW * places.len()) {
            let message =
                format!("the {} rows do not fill a grid of at most {MOST_NODES} points", places.len());
            return Err(
                Error::new(message).help("fit a model, and connect the `surfaces` of `explain.dependence`")
            );
        }
        let mut rows = vec![None; nodes];
        for (row, &(x, y)) in places.iter().enumerate() {
            let i = x_levels.partition_point(|&level| level < x);
            let j = y_levels.partition_point(|&level| level < y);
            let earlier_row = rows[j * x_levels.len() + i].replace(row);
            if earlier_row.is_some() {
                let error = Error::new(format!("two rows lie at ({x}, {y})"));
                return Err(error.help("tell them apart with `by`, or take their mean"));
            }
        }
        Ok(Self { x_levels, y_levels, rows })
    }

    pub fn node_count(&self) -> usize {
        self.rows.len()
    }

    /// Gives the table's row at level `i` of `x` and level `j` of `y`.
    fn row_at(&self, i: usize, j: usize) -> Option<usize> {
        self.rows[j * self.x_levels.len() + i]
    }

    /// Keeps at most so many evenly chosen levels along each axis.
    pub fn thinned(&self, most_levels: usize) -> Self {
        let kept_x = thinning::even_ranks(self.x_levels.len(), most_levels);
        let kept_y = thinning::even_ranks(self.y_levels.len(), most_levels);
        let mut rows = Vec::new();
        for &j in &kept_y {
            rows.extend(kept_x.iter().map(|&i| self.row_at(i, j)));
        }
        Self {
            x_levels: kept_x.iter().map(|&i| self.x_levels[i]).collect(),
            y_levels: kept_y.iter().map(|&j| self.y_levels[j]).collect(),
            rows,
        }
    }

    /// Covers the lattice with about `steps` tiles along each axis, or with one for each node if those are
    /// more. Their values are interpolated, as the contours are, so that the two agree. `color` is given the
    /// row of a tile's nearest node, and the tile's value.
    pub fn tiles(&self, values: &[f64], steps: usize, color: impl Fn(usize, f64) -> Color) -> Vec<Tile> {
        let x_strips = strips(&self.x_levels, steps);
        let mut tiles = Vec::new();
        for y_strip in strips(&self.y_levels, steps) {
            for x_strip in &x_strips {
                let Some(nearest_row) = self.row_at(x_strip.level, y_strip.level) else { continue };
                let mut value = 0.0;
                for (j, y_weight) in y_strip.weights() {
                    for (i, x_weight) in x_strip.weights() {
                        value += y_weight * x_weight * values[self.row_at(i, j).unwrap_or(nearest_row)];
                    }
                }
                tiles.push(Tile {
                    from: (x_strip.from, y_strip.from),
                    to: (x_strip.to, y_strip.to),
                    color: color(nearest_row, value),
                });
            }
        }
        tiles
    }

    /// Gives the segments of the contour at a height, by marching squares: in each cell between four nodes,
    /// it joins the places where the edges cross that height.
    pub fn contour(&self, values: &[f64], height: f64) -> Vec<[Xy; 2]> {
        let node = |i: usize, j: usize| Node {
            x: self.x_levels[i],
            y: self.y_levels[j],
            value: self.row_at(i, j).map_or(f64::NAN, |row| values[row]),
        };
        let mut segments = Vec::new();
        for i in 1..self.x_levels.len() {
            for j in 1..self.y_levels.len() {
                let corners = [node(i - 1, j - 1), node(i, j - 1), node(i, j), node(i - 1, j)];
                let crossings: Vec<Xy> =
                    (0..4).filter_map(|k| crossing(corners[k], corners[(k + 1) % 4], height)).collect();
                let (pairs, _) = crossings.as_chunks::<2>();
                segments.extend_from_slice(pairs);
            }
        }
        segments
    }
}

fn distinct(values: Vec<f64>) -> Vec<f64> {
    let mut levels = order::sorted_drawable(values);
    levels.dedup();
    levels
}

#[derive(Clone, Copy)]
struct Node {
    x: f64,
    y: f64,
    value: f64,
}

/// Finds where the edge between two nodes crosses a height, if it does and both have a value.
fn crossing(from: Node, to: Node, height: f64) -> Option<Xy> {
    let share = (height - from.value) / (to.value - from.value);
    if (from.value < height) == (to.value < height) || !share.is_finite() {
        return None;
    }
    Some((from.x + share * (to.x - from.x), from.y + share * (to.y - from.y)))
}

/// A strip is the extent along one axis of a row or a column of tiles.
struct Strip {
    from: f64,
    to: f64,
    /// This is the position of the nearest level.
    level: usize,
    /// This is the position of the next level on the strip's side, or `level` itself at an end.
    neighbour: usize,
    /// The strip's middle lies this share of the way to the neighbour.
    share: f64,
}

impl Strip {
    /// Gives the two levels between which its value is interpolated, each with its weight.
    fn weights(&self) -> [(usize, f64); 2] {
        [(self.level, 1.0 - self.share), (self.neighbour, self.share)]
    }
}

/// Cuts an axis into about `steps` strips. Each level has the stretch half way to its neighbours, and at
/// least one strip.
fn strips(levels: &[f64], steps: usize) -> Vec<Strip> {
    let last = levels.len() - 1;
    let axis_length = levels[last] - levels[0];
    let mut strips = Vec::new();
    for (level, &position) in levels.iter().enumerate() {
        let previous = level.saturating_sub(1);
        let next = (level + 1).min(last);
        let [low, high] = if levels.len() == 1 {
            let span = Span::of([position]);
            [span.low(), span.high()]
        } else {
            [position.midpoint(levels[previous]), position.midpoint(levels[next])]
        };
        let cuts = (steps as f64 * (high - low) / axis_length).clamp(1.0, steps as f64) as usize;
        let edge = |k: usize| low + (high - low) * k as f64 / cuts as f64;
        for k in 0..cuts {
            let from = edge(k);
            let to = edge(k + 1);
            let middle = from.midpoint(to);
            let neighbour = if middle < position { previous } else { next };
            let share =
                if neighbour == level { 0.0 } else { (middle - position) / (levels[neighbour] - position) };
            strips.push(Strip { from, to, level, neighbour, share });
        }
    }
    strips
}
