//! This module measures a crack's length and widths, in pixels.
//!
//! `skeleton` finds the paths along the middle of the crack's branches, `centre_line` smooths each, and
//! `ruler` takes a width across it. This file says where widths are taken, and adds the results up.
//!
//! A branch's *depth* is the distance from its path to its edge, which is half its width. A wide branch is
//! measured more coarsely, so most of the constants here grow with the depth. All were chosen by trial.

mod centre_line;
mod geometry;
mod ruler;
mod skeleton;

use pozzolan_imaging::cracks::Piece;
use pozzolan_sdk::statistics::{mean, median};

use self::centre_line::CentreLine;
use self::geometry::{Direction, Point, moved, reversed, rightwards};
pub use self::ruler::Ruler;
use self::skeleton::Branch;

/// A width is taken at every second point of a line, and less often by one for each `DEPTH_PER_EXTRA_STEP`
/// pixels of depth. Larger steps are faster, but may pass over the widest place.
const WIDTH_STEP: usize = 2;
const DEPTH_PER_EXTRA_STEP: usize = 8;
/// The greatest width is a median over this many widths, and about one more for each pixel of depth. With
/// fewer, one pore at the crack's edge would set it.
const MEDIAN_WINDOW: usize = 5;
/// A line's direction is taken over this many points on each side, plus its depth. At a tip there is only one
/// side, so `TIP_TANGENT_REACH` and twice the depth are taken. Larger ones are steadier, but cut bends.
const TANGENT_REACH: usize = 4;
const TIP_TANGENT_REACH: usize = 6;
/// An edge is sought up to twice the branch's greatest depth, which counts as at least this. A larger limit
/// takes more of the junctions for wide places.
const LEAST_DEPTH_FOR_SEARCH: f64 = 2.0;
/// A tip's shoulders lie this share of the way from the centre line to each edge. With a smaller share, more
/// of a pointed tip counts towards the length.
const SHOULDER_SHARE: f64 = 0.7;

pub struct Size {
    /// The length of all the branches together.
    pub length: f64,
    pub mean_width: f64,
    pub max_width: f64,
    pub widest_place: Point,
}

#[derive(Clone, Copy)]
struct Width {
    pixels: f64,
    place: Point,
}

impl Size {
    /// Measures a crack whose pixels are at most `gap` apart.
    pub fn of(crack: &Piece, gap: u32, ruler: Ruler) -> Self {
        let mut length = 0.0;
        let mut all_widths = Vec::new();
        let mut widest = Width { pixels: 0.0, place: [0.0; 2] };
        for branch in skeleton::branches(crack, gap) {
            let measured = BranchRuler::new(&branch, ruler);
            length += measured.line.length() + measured.tip_at_start();
            if branch.is_stem {
                length += measured.tip_at_end();
            }

            let widths = measured.widths();
            for smoothed in measured.running_medians(&widths) {
                if smoothed.pixels > widest.pixels {
                    widest = smoothed;
                }
            }
            all_widths.extend(widths.iter().map(|width| width.pixels));
        }

        if all_widths.is_empty() {
            return Self::from_area(crack, length);
        }
        let mean_width = mean(all_widths);
        Self { length, mean_width, max_width: widest.pixels.max(mean_width), widest_place: widest.place }
    }

    /// A crack that is all gaps and junctions has no width to take, so its area must give one.
    fn from_area(crack: &Piece, length: f64) -> Self {
        let width = crack.area as f64 / length;
        let bounds = crack.bounds;
        let middle = [bounds.left.midpoint(bounds.right), bounds.top.midpoint(bounds.bottom)];
        Self { length, mean_width: width, max_width: width.max(0.0), widest_place: middle.map(f64::from) }
    }
}

/// A ruler that is set up for one branch.
struct BranchRuler<'a> {
    ruler: Ruler<'a>,
    line: CentreLine,
    /// The median depth, in whole pixels.
    depth: usize,
    /// How far from the line an edge is sought.
    edge_limit: f64,
}

impl<'a> BranchRuler<'a> {
    fn new(branch: &Branch, ruler: Ruler<'a>) -> Self {
        let depths = || branch.points.iter().map(|point| point.depth);
        Self {
            ruler,
            line: CentreLine::of(branch),
            depth: median(depths()) as usize,
            edge_limit: 2.0 * depths().fold(LEAST_DEPTH_FOR_SEARCH, f64::max),
        }
    }

    /// The widths along the line, wherever one can be taken.
    fn widths(&self) -> Vec<Width> {
        let mut widths = Vec::new();
        for i in (0..self.line.points.len()).step_by(WIDTH_STEP + self.depth / DEPTH_PER_EXTRA_STEP) {
            let place = self.line.points[i];
            let along = self.line.tangent(i, TANGENT_REACH + self.depth);
            if let Some(pixels) = self.ruler.width(place, along, self.edge_limit) {
                widths.push(Width { pixels, place });
            }
        }
        widths
    }

    /// The median of each run of neighbouring widths, at the place of the middle one.
    fn running_medians(&self, widths: &[Width]) -> impl Iterator<Item = Width> {
        let odd_size = MEDIAN_WINDOW + 2 * (self.depth / 2);
        widths.windows(odd_size.min(widths.len()).max(1)).map(|window| Width {
            pixels: median(window.iter().map(|width| width.pixels)),
            place: window[window.len() / 2].place,
        })
    }

    fn tip_at_start(&self) -> f64 {
        self.tip_length(self.line.points[0], reversed(self.tangent_at_tip(0)))
    }

    fn tip_at_end(&self) -> f64 {
        let last = self.line.points.len() - 1;
        self.tip_length(self.line.points[last], self.tangent_at_tip(last))
    }

    fn tangent_at_tip(&self, i: usize) -> Direction {
        self.line.tangent(i, TIP_TANGENT_REACH + 2 * self.depth)
    }

    /// How far the crack goes on beyond a free end of its line. That is the mean at its two shoulders, so a
    /// square end counts whole, and a round one in part.
    fn tip_length(&self, end: Point, outwards: Direction) -> f64 {
        let half_width = self.ruler.edges(end, outwards, self.edge_limit).width() / 2.0;
        // The outermost half pixel is the edge's blur.
        let shoulder_offset = SHOULDER_SHARE * (half_width - 0.5).max(0.0);
        let beyond_shoulder = |offset: f64| {
            let shoulder = moved(end, rightwards(outwards), offset);
            self.ruler.distance_to_edge(shoulder, outwards, 2.0 * self.edge_limit)
        };
        beyond_shoulder(-shoulder_offset) / 2.0 + beyond_shoulder(shoulder_offset) / 2.0
    }
}
