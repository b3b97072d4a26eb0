//! This module makes cracks of the jumps that were found on a frame's horizontal lines of points.
//!
//! Jumps are first linked from line to line, upwards, into pieces. Pieces are then joined end to end, or as
//! branches, since a real crack forks, and is lost wherever its speckles flake off.
//!
//! All the constants here were chosen by trial. Distances are in spacings of the points.

use std::cmp::Reverse;

use pozzolan_sdk::statistics::{ends, median};

use super::jumps::{Jump, Resolution};

/// A crack's stem must cross this many lines. With fewer, more noise is taken for short cracks.
const FEWEST_LINES: usize = 4;
/// The openings on all of a crack's lines must add up to this many times the least opening. A larger number
/// drops more cracks that are both short and fine.
const LEAST_TOTAL_OPENING: f64 = 12.0;
/// A piece may be missed on this many lines in a row. With more, unrelated jumps are linked more often.
const MOST_MISSED_LINES: usize = 3;
/// From one line to the next a piece may move sideways by this much, and by one spacing more for each line
/// that it is missed on. A larger distance follows flatter cracks, but may cross over to a neighbour.
const MOST_SIDEWAYS: f64 = 2.2;
/// A piece continues a stem if it starts within this distance of the stem's end. A larger one bridges wider
/// holes in the field, but may join two cracks.
const LONGEST_BRIDGE: f64 = 8.0;
/// A piece is a branch of a clearly longer path that passes within `FORK_DISTANCE` of one of its ends, or of
/// any path that passes within `ALONGSIDE_DISTANCE` of both. Larger distances merge neighbouring cracks.
const FORK_DISTANCE: f64 = 3.0;
const ALONGSIDE_DISTANCE: f64 = 2.5;
/// A branch that forks off has fewer jumps than this share of its path's. Without that limit, one line on
/// which two cracks blur into each other would make them one.
const LONGEST_FORK_SHARE: f64 = 0.75;
/// A crack's greatest opening is taken after a median over this many lines, so that no single line sets it.
const SMOOTHING_LINES: usize = 3;

/// Each path has at least one jump, and runs from the bottom.
#[derive(Debug)]
pub struct Crack {
    pub stem: Vec<Jump>,
    branches: Vec<Vec<Jump>>,
}

impl Crack {
    /// The stem, and then the branches.
    pub fn paths(&self) -> impl Iterator<Item = &Vec<Jump>> {
        std::iter::once(&self.stem).chain(&self.branches)
    }

    pub fn jumps(&self) -> impl Iterator<Item = &Jump> {
        self.paths().flatten()
    }

    /// The lower end of the stem.
    pub fn start(&self) -> &Jump {
        &self.stem[0]
    }

    /// The upper end of the stem.
    pub fn end(&self) -> &Jump {
        &self.stem[self.stem.len() - 1]
    }

    pub fn greatest_opening(&self) -> f64 {
        let windows = self.paths().flat_map(|path| path.windows(SMOOTHING_LINES.min(path.len())));
        let [_, greatest] = ends(windows.map(|window| median(window.iter().map(|jump| jump.opening))));
        greatest
    }
}

/// The cracks from the left, given the jumps on each line from the bottom.
pub fn cracks(jumps_by_line: Vec<Vec<Jump>>, resolution: Resolution) -> Vec<Crack> {
    // One flaw in the images disturbs all the lines within a subset, so a crack must cross more than those.
    let lines_in_subset = (resolution.subset / resolution.spacing) as usize;
    let fewest_lines = FEWEST_LINES.max(lines_in_subset + 1).min(jumps_by_line.len());

    let mut pieces = linked_pieces(jumps_by_line, resolution);
    pieces.retain(|piece| piece.len() >= fewest_lines.div_ceil(2));
    let mut cracks = joined(pieces, resolution.spacing);
    cracks.retain(|crack| {
        let total_opening: f64 = crack.jumps().map(|jump| jump.opening).sum();
        crack.stem.len() >= fewest_lines && total_opening >= LEAST_TOTAL_OPENING * resolution.least_opening
    });
    cracks.sort_by(|a, b| a.start().x.total_cmp(&b.start().x));
    cracks
}

/// A piece of a crack, while it is followed upwards.
struct OpenPiece {
    jumps: Vec<Jump>,
    last_line: usize,
}

impl OpenPiece {
    /// How far off a jump on `line` is, in spacings sideways plus lines missed. `None` means that it is too
    /// far, or that the piece has a jump on that line already.
    fn distance_to(&self, jump: &Jump, line: usize, resolution: Resolution) -> Option<f64> {
        let missed_lines = (line - self.last_line).checked_sub(1)?;
        let sideways = (self.jumps.last()?.x - jump.x).abs() / resolution.spacing;
        // A jump's place is no surer than half a subset.
        let allowed = MOST_SIDEWAYS.max(0.5 * resolution.subset / resolution.spacing) + missed_lines as f64;
        if missed_lines <= MOST_MISSED_LINES && sideways <= allowed {
            Some(sideways + missed_lines as f64)
        } else {
            None
        }
    }
}

/// On each line, the widest jump first continues the nearest piece, or else starts a new one.
fn linked_pieces(jumps_by_line: Vec<Vec<Jump>>, resolution: Resolution) -> Vec<Vec<Jump>> {
    let mut pieces: Vec<OpenPiece> = Vec::new();
    for (line, mut jumps) in jumps_by_line.into_iter().enumerate() {
        jumps.sort_by(|a, b| b.opening.total_cmp(&a.opening));
        for jump in jumps {
            let nearest = pieces
                .iter_mut()
                .filter_map(|piece| Some((piece.distance_to(&jump, line, resolution)?, piece)))
                .min_by(|(a, _), (b, _)| a.total_cmp(b));
            match nearest {
                Some((_, piece)) => {
                    piece.jumps.push(jump);
                    piece.last_line = line;
                }
                None => pieces.push(OpenPiece { jumps: vec![jump], last_line: line }),
            }
        }
    }
    pieces.into_iter().map(|piece| piece.jumps).collect()
}

/// Each piece, the longest first, lengthens a stem at its top or its bottom, or becomes a branch, or else
/// starts a crack.
fn joined(mut pieces: Vec<Vec<Jump>>, spacing: f64) -> Vec<Crack> {
    pieces.sort_by_key(|piece| Reverse(piece.len()));
    let mut cracks: Vec<Crack> = Vec::new();
    for piece in pieces {
        let start = piece[0];
        let end = piece[piece.len() - 1];
        if let Some(below) = cracks.iter_mut().find(|crack| can_bridge(crack.end(), &start, spacing)) {
            below.stem.extend(piece);
        } else if let Some(above) = cracks.iter_mut().find(|crack| can_bridge(&end, crack.start(), spacing)) {
            above.stem.splice(0..0, piece);
        } else if let Some(beside) =
            cracks.iter_mut().find(|crack| crack.paths().any(|path| is_branch_of(&piece, path, spacing)))
        {
            beside.branches.push(piece);
        } else {
            cracks.push(Crack { stem: piece, branches: Vec::new() });
        }
    }
    cracks
}

/// Whether a path that ends at `lower` goes on at `upper`. The two may overlap by one line.
fn can_bridge(lower: &Jump, upper: &Jump, spacing: f64) -> bool {
    upper.y >= lower.y - spacing && lower.distance_to(upper) / spacing <= LONGEST_BRIDGE
}

fn is_branch_of(piece: &[Jump], path: &[Jump], spacing: f64) -> bool {
    let distance_from_path =
        |end: &Jump| path.iter().map(|jump| jump.distance_to(end) / spacing).fold(f64::MAX, f64::min);
    let at_start = distance_from_path(&piece[0]);
    let at_end = distance_from_path(&piece[piece.len() - 1]);

    let runs_alongside = at_start.max(at_end) <= ALONGSIDE_DISTANCE;
    let is_short = (piece.len() as f64) < LONGEST_FORK_SHARE * path.len() as f64;
    runs_alongside || (is_short && at_start.min(at_end) <= FORK_DISTANCE)
}

#[cfg(test)]
mod tests {
    use pozzolan_fields::Cloud;
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;
    use crate::cracks::jumps::{self, Points};

    /// A crack that is widest at y = 0, and closes at y = 150.
    struct Wedge {
        mouth_x: f64,
        lean: f64,
        mouth_opening: f64,
    }

    impl Wedge {
        fn x_at(&self, y: f64) -> f64 {
            self.mouth_x + self.lean * y
        }

        fn opening_at(&self, y: f64) -> f64 {
            self.mouth_opening * (1.0 - y / 150.0).max(0.0)
        }

        /// The displacement along x that it causes, smeared over a width of 8.
        fn displacement(&self, x: f64, y: f64) -> f64 {
            self.opening_at(y) * ((x - self.x_at(y)) / 8.0 + 0.5).clamp(0.0, 1.0)
        }
    }

    const WEDGES: [Wedge; 2] = [
        Wedge { mouth_x: 100.0, lean: 0.0, mouth_opening: 0.4 },
        Wedge { mouth_x: 250.0, lean: 0.5, mouth_opening: 0.2 },
    ];

    /// The cracks of a field with both wedges, which is also stretched, turned and noisy.
    fn cracks_among_scattered_points() -> Vec<Crack> {
        let mut random = random::seeded(4);
        let [mut xs, mut ys, mut us, mut vs] = [const { Vec::new() }; 4];
        for i in 0..3200 {
            let x = 5.0 * f64::from(i % 80) + random.random_range(-1.2..1.2);
            let y = 5.0 * f64::from(i / 80) + random.random_range(-1.2..1.2);
            let cracking: f64 = WEDGES.iter().map(|wedge| wedge.displacement(x, y)).sum();
            xs.push(x);
            ys.push(y);
            us.push(0.002 * random::normal(&mut random) + 3e-4 * x - 0.02 * y + cracking);
            vs.push(0.002 * random::normal(&mut random) + 0.02 * x);
        }
        let cloud = Cloud::new(&xs, &ys);
        let points = Points { x: &xs, y: &ys, u: &us, v: &vs };
        let resolution = Resolution { spacing: cloud.spacing, subset: 0.0, least_opening: 0.02 };
        cracks(jumps::on_each_line(&cloud.rows(), points, resolution), resolution)
    }

    #[test]
    fn two_wedges_are_found_among_scattered_noisy_and_turned_points() {
        let found = cracks_among_scattered_points();
        assert_eq!(found.len(), 2, "{found:?}");
        for (Crack { stem, .. }, wedge) in found.iter().zip(WEDGES) {
            assert!(stem.len() > 18, "{stem:?}");
            assert!(stem.iter().all(|jump| (jump.x - wedge.x_at(jump.y)).abs() < 6.0), "{stem:?}");
            let errors = stem.iter().map(|jump| (jump.opening - wedge.opening_at(jump.y)).abs());
            assert!(median(errors) < 0.01, "{stem:?}");
        }
    }
}
