//! This module drops the matches that look sound alone, but stand out from the others in their frame. A
//! subset that straddles a crack, or has hardly any texture, may still converge.
//!
//! All the constants here were chosen by trial. Larger limits keep more points near cracks and edges, and
//! more wrong ones among them.

use pozzolan_sdk::statistics::median;

use super::grid::{Grid, Neighbour};
use super::pair::Match;

/// A match's mismatch, which is 1 less its correlation, may be this many times the median.
const MOST_MISMATCH_RATIO: f64 = 1.7;
/// A mismatch up to this is always allowed, however good the other matches are.
const ALLOWED_MISMATCH: f64 = 0.1;
/// A match's uncertainty may be this many times the median.
const MOST_UNCERTAINTY_RATIO: f64 = 5.0;
/// An uncertainty up to this many pixels is always allowed.
const ALLOWED_UNCERTAINTY: f64 = 0.02;
/// An island of fewer matched points than this, with no other beside it, may have matched by chance. A larger
/// number also drops small fragments between cracks.
const SMALLEST_ISLAND: usize = 4;

/// Empties the doubtful ones among the matches of a grid's points.
pub fn drop_doubtful(grid: &Grid, matches: &mut [Option<Match>]) {
    drop_outliers(matches);
    drop_islands(grid, matches);
}

fn drop_outliers(matches: &mut [Option<Match>]) {
    let usual_mismatch = median(matches.iter().flatten().map(|found| 1.0 - found.correlation));
    let usual_uncertainty = median(matches.iter().flatten().map(|found| found.uncertainty));
    let most_mismatch = (MOST_MISMATCH_RATIO * usual_mismatch).max(ALLOWED_MISMATCH);
    let most_uncertainty = (MOST_UNCERTAINTY_RATIO * usual_uncertainty).max(ALLOWED_UNCERTAINTY);
    for found in matches {
        if found.is_some_and(|found| {
            1.0 - found.correlation > most_mismatch || found.uncertainty > most_uncertainty
        }) {
            *found = None;
        }
    }
}

fn drop_islands(grid: &Grid, matches: &mut [Option<Match>]) {
    // A grid of only one or two points must not lose them for that.
    let smallest = SMALLEST_ISLAND.min(grid.centres.iter().flatten().count());
    let mut is_unvisited: Vec<bool> = matches.iter().map(Option::is_some).collect();
    for first in 0..matches.len() {
        if !is_unvisited[first] {
            continue;
        }
        let island = visit_island(grid, first, &mut is_unvisited);
        if island.len() < smallest {
            for point in island {
                matches[point] = None;
            }
        }
    }
}

/// The unvisited points that can be reached from `first`, which all become visited.
fn visit_island(grid: &Grid, first: usize, is_unvisited: &mut [bool]) -> Vec<usize> {
    is_unvisited[first] = false;
    let mut island = vec![first];
    let mut next = 0;
    while next < island.len() {
        for Neighbour { point, .. } in grid.neighbours(island[next]) {
            if is_unvisited[point] {
                is_unvisited[point] = false;
                island.push(point);
            }
        }
        next += 1;
    }
    island
}
