//! This module finds where cracks cross each horizontal line of a frame's points.
//!
//! A *segment* is the stretch between two neighbouring valid points of a line. Its *opening* is how much
//! longer it has grown than the line's usual strain explains. A change of length is used, and not one of `u`,
//! because a rotation does not alter it. Correlation smears a crack over a few segments, so a *jump* is a
//! peak of the openings together with its flanks.
//!
//! The constants here were chosen by trial, but for the one that comes from the normal distribution.

use std::ops::RangeInclusive;

use pozzolan_sdk::statistics::median;

/// A point is left out if it lies less than this many spacings to the right of the last, as scattered points
/// in one strip may. A smaller number admits segments that run across the line more than along it.
const SHORTEST_SEGMENT: f64 = 0.3;
/// A line's usual strain is the median of the strains that exceed the plain median by at most
/// `USUAL_STRAIN_SPREADS` times their spread, which is `SPREAD_PER_DEVIATION` times the median deviation
/// below it. Larger numbers let close cracks raise the usual strain, which makes them seem narrower.
const USUAL_STRAIN_SPREADS: f64 = 2.0;
const SPREAD_PER_DEVIATION: f64 = 1.5;
/// The standard deviation of a normal distribution, over its median absolute deviation.
const NORMAL_DEVIATION_PER_MEDIAN: f64 = 1.4826;
/// A segment may be a jump's peak if it opens by this many standard deviations of the noise. A larger number
/// misses cracks that are smeared widely.
const PEAK_OVER_NOISE: f64 = 2.0;
/// A whole jump must open by this many standard deviations. A smaller number takes more noise for cracks.
const JUMP_OVER_NOISE: f64 = 5.0;
/// A flank has faded where it falls below this share of its peak. A larger share loses more of the opening.
const FADED_SHARE: f64 = 0.05;
/// Another jump begins where the openings rise to this many times the lowest since the peak. A smaller number
/// parts close cracks sooner, and splits more single ones.
const RISE_FROM_VALLEY: f64 = 2.0;
/// A jump is judged together with this many segments on each side, and must reach further than that from the
/// ends of its line, where points stray most. A larger number leaves a wider margin without cracks.
const SURROUNDING_SEGMENTS: usize = 2;
/// With those segments, a jump must keep this share of its opening. A smaller share admits more stray points.
const LASTING_SHARE: f64 = 0.5;

/// The positions and the displacements of a frame's points.
#[derive(Clone, Copy)]
pub struct Points<'a> {
    pub x: &'a [f64],
    pub y: &'a [f64],
    pub u: &'a [f64],
    pub v: &'a [f64],
}

/// The lengths that limit what can be found in a frame.
#[derive(Clone, Copy)]
pub struct Resolution {
    /// The distance between neighbouring points.
    pub spacing: f64,
    /// The side of the subsets, over which the correlation smears a crack. It is zero if it is not known.
    pub subset: f64,
    pub least_opening: f64,
}

/// The place where a crack crosses a line, and how far it has opened there.
#[derive(Clone, Copy, Debug)]
pub struct Jump {
    pub x: f64,
    pub y: f64,
    pub opening: f64,
}

impl Jump {
    pub fn distance_to(&self, other: &Self) -> f64 {
        (self.x - other.x).hypot(self.y - other.y)
    }
}

struct Segment {
    /// The position of its middle.
    x: f64,
    y: f64,
    length: f64,
    opening: f64,
}

/// The jumps on each of the `lines`, whose points run from the left.
pub fn on_each_line(lines: &[Vec<usize>], points: Points, resolution: Resolution) -> Vec<Vec<Jump>> {
    let lines: Vec<Vec<Segment>> =
        lines.iter().map(|line| segments(line, points, resolution.spacing)).collect();
    // Cracks only lengthen a segment, so the shortened ones show the noise.
    let shortenings = lines.iter().flatten().map(|segment| -segment.opening).filter(|amount| *amount > 0.0);
    // With no shortened segment the median is NaN, which `max` turns into zero.
    let noise = (NORMAL_DEVIATION_PER_MEDIAN * median(shortenings)).max(0.0);
    lines.iter().map(|segments| Line::new(segments, noise, resolution).jumps()).collect()
}

fn segments(line: &[usize], Points { x, y, u, v }: Points, spacing: f64) -> Vec<Segment> {
    let mut valid: Vec<usize> = line.iter().copied().filter(|&i| (u[i] + v[i]).is_finite()).collect();
    valid.dedup_by(|next, last| x[*next] - x[*last] < SHORTEST_SEGMENT * spacing);

    let mut segments = Vec::new();
    for &[left, right] in valid.array_windows() {
        let [span_x, span_y] = [x[right] - x[left], y[right] - y[left]];
        let length = span_x.hypot(span_y);
        let deformed_length = (span_x + (u[right] - u[left])).hypot(span_y + (v[right] - v[left]));
        segments.push(Segment {
            x: x[left].midpoint(x[right]),
            y: y[left].midpoint(y[right]),
            length,
            opening: deformed_length - length,
        });
    }
    let usual_strain =
        usual_strain(segments.iter().map(|segment| segment.opening / segment.length).collect());
    for segment in &mut segments {
        segment.opening -= usual_strain * segment.length;
    }
    segments
}

/// The strain of the concrete between the cracks. Where cracks lie close together most segments touch one, so
/// the plain median would be too high.
fn usual_strain(strains: Vec<f64>) -> f64 {
    let middle = median(strains.iter().copied());
    let deviations_below = strains.iter().filter(|strain| **strain < middle).map(|strain| middle - strain);
    let spread = (SPREAD_PER_DEVIATION * median(deviations_below)).max(0.0);
    median(strains.into_iter().filter(|strain| *strain <= middle + USUAL_STRAIN_SPREADS * spread))
}

/// One line's segments, while they are shared out among its jumps.
struct Line<'a> {
    segments: &'a [Segment],
    is_taken: Vec<bool>,
    /// The standard deviation of a segment's opening where there is no crack.
    noise: f64,
    resolution: Resolution,
}

impl<'a> Line<'a> {
    fn new(segments: &'a [Segment], noise: f64, resolution: Resolution) -> Self {
        Self { segments, is_taken: vec![false; segments.len()], noise, resolution }
    }

    /// Each peak takes its flanks, the highest peak first.
    fn jumps(mut self) -> Vec<Jump> {
        let segments = self.segments;
        let mut peaks: Vec<usize> =
            (0..segments.len()).filter(|&i| segments[i].opening > PEAK_OVER_NOISE * self.noise).collect();
        peaks.sort_by(|&a, &b| segments[b].opening.total_cmp(&segments[a].opening));

        let mut jumps = Vec::new();
        for peak in peaks {
            if self.is_taken[peak] {
                continue;
            }
            let first = self.end_of_flank(peak, (0..peak).rev());
            let last = self.end_of_flank(peak, peak + 1..segments.len());
            self.is_taken[first..=last].fill(true);

            let jump = merged(&segments[first..=last]);
            let is_wide_enough =
                jump.opening >= self.resolution.least_opening.max(JUMP_OVER_NOISE * self.noise);
            if is_wide_enough && !self.is_stray(first..=last, jump.opening) {
                jumps.push(jump);
            }
        }
        jumps
    }

    /// The last segment that belongs to a peak, going `outwards` from it. The flank ends where it fades, or
    /// rises again out of a deep valley. Neither ends it within a subset's side of the peak, since two cracks
    /// that close cannot be told apart.
    fn end_of_flank(&self, peak: usize, outwards: impl Iterator<Item = usize>) -> usize {
        let top = &self.segments[peak];
        let mut end = peak;
        let mut lowest = top.opening;
        for i in outwards.take_while(|&i| !self.is_taken[i]) {
            let Segment { x, opening, .. } = self.segments[i];
            let is_within_subset = (x - top.x).abs() < self.resolution.subset;
            let has_faded = opening < self.noise.max(FADED_SHARE * top.opening);
            let rises_again = opening > RISE_FROM_VALLEY * lowest + self.noise;
            if !is_within_subset && (has_faded || rises_again) {
                break;
            }
            if !has_faded {
                end = i;
            }
            lowest = lowest.min(opening);
        }
        end
    }

    /// Whether a jump over these segments may come from one wrong point. Such a point lengthens one segment
    /// and shortens the next, so the opening does not last.
    fn is_stray(&self, span: RangeInclusive<usize>, opening: f64) -> bool {
        let count = self.segments.len();
        let first = span.start().saturating_sub(SURROUNDING_SEGMENTS);
        let end = count.min(span.end() + SURROUNDING_SEGMENTS + 1);
        let lasts = total_opening(&self.segments[first..end]) > LASTING_SHARE * opening;

        let inner = SURROUNDING_SEGMENTS..count.saturating_sub(SURROUNDING_SEGMENTS);
        let reaches_inner = span.into_iter().any(|i| inner.contains(&i));
        !(lasts && reaches_inner)
    }
}

fn total_opening(segments: &[Segment]) -> f64 {
    segments.iter().map(|segment| segment.opening).sum()
}

/// One jump with the whole opening of these segments, at their centroid by opening.
fn merged(segments: &[Segment]) -> Jump {
    let weight = |segment: &Segment| segment.opening.max(0.0);
    let total_weight: f64 = segments.iter().map(weight).sum();
    Jump {
        x: segments.iter().map(|segment| weight(segment) * segment.x).sum::<f64>() / total_weight,
        y: segments.iter().map(|segment| weight(segment) * segment.y).sum::<f64>() / total_weight,
        opening: total_opening(segments),
    }
}
