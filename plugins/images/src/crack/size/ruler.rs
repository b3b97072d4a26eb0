//! This module measures a crack's width at one place, to a fraction of a pixel.
//!
//! The crack map says roughly where the edges are, but a map is often wider or narrower than its crack. So
//! the edges are then sought in the photo, where the grey is halfway between the crack's bottom and the
//! surface.
//!
//! All the constants here were chosen by trial. Distances are in pixels.

use image::GrayImage;
use pozzolan_imaging::cracks::ON;
use pozzolan_imaging::pictures::Grey;
use pozzolan_sdk::statistics::median;

use super::geometry::{Direction, Point, moved, reversed, rightwards};

/// The distance between the samples of a profile. A smaller one is slower, and hardly more exact.
const SAMPLE_STEP: f64 = 0.25;
/// The photo's grey is the mean at these distances along the crack. Further ones would take out more noise,
/// but blur a crack that winds.
const ALONG_THE_CRACK: [f64; 3] = [-1.5, 0.0, 1.5];
/// The surface's grey is taken over `SURFACE_WIDTH`, starting `SURFACE_GAP` plus `SURFACE_GAP_PER_WIDTH`
/// times the crack's width outside the map's edge. A smaller gap takes in the crack's blur, and so narrows
/// it.
const SURFACE_WIDTH: f64 = 4.0;
const SURFACE_GAP: f64 = 2.5;
const SURFACE_GAP_PER_WIDTH: f64 = 0.15;
/// A crack has a flat bottom if it is wider than `FLAT_WIDTH`, and its middle half has more than `FLAT_SHARE`
/// of its darkest place's contrast. Smaller numbers take a fine crack's bottom too bright, and so widen it.
const FLAT_WIDTH: f64 = 4.0;
const FLAT_SHARE: f64 = 0.8;

#[derive(Clone, Copy)]
pub struct Ruler<'a> {
    pub map: &'a GrayImage,
    /// The photo has the map's size. Without one, widths are those of the map.
    pub photo: Option<&'a Grey>,
}

/// The distances from a place on the centre line to the map's edges, on each side of the line.
#[derive(Clone, Copy)]
pub struct Edges {
    pub left: f64,
    pub right: f64,
}

impl Edges {
    pub fn width(self) -> f64 {
        self.left + self.right
    }
}

impl Ruler<'_> {
    /// The width at a place where the crack runs `along` a direction. There is none in a gap. Nor is there
    /// one if an edge lies beyond `limit`, as at a junction, where the way across runs along another branch.
    pub fn width(&self, place: Point, along: Direction, limit: f64) -> Option<f64> {
        let edges = self.edges(place, along, limit);
        if !(edges.width() > 0.0 && edges.left < limit && edges.right < limit) {
            return None;
        }
        let in_photo = self.photo.and_then(|photo| CrossSection { photo, place, along }.width(edges));
        Some(in_photo.unwrap_or(edges.width()))
    }

    pub fn edges(&self, place: Point, along: Direction, limit: f64) -> Edges {
        let across = rightwards(along);
        Edges {
            left: self.distance_to_edge(place, reversed(across), limit),
            right: self.distance_to_edge(place, across, limit),
        }
    }

    /// How far the map's crack reaches from a place in a direction, up to `limit` or the photo's edge.
    pub fn distance_to_edge(&self, from: Point, direction: Direction, limit: f64) -> f64 {
        let excess_at = |distance: f64| self.excess_over_threshold(moved(from, direction, distance));
        for step in 0..(limit / SAMPLE_STEP) as usize {
            let distance = step as f64 * SAMPLE_STEP;
            let excess = excess_at(distance);
            if excess < 0.0 {
                if step == 0 {
                    return 0.0;
                }
                // The edge lies between this sample and the last.
                return distance - SAMPLE_STEP * excess / (excess - excess_at(distance - SAMPLE_STEP));
            }
        }
        limit
    }

    /// The map's value less the one at a crack's edge. Outside the photo, the map counts as 0.
    fn excess_over_threshold(&self, place @ [x, y]: Point) -> f64 {
        let threshold = f64::from(ON) - 0.5;
        let [width, height] = [self.map.width() as usize, self.map.height() as usize];
        if !(-0.5..width as f64 - 0.5).contains(&x) || !(-0.5..height as f64 - 0.5).contains(&y) {
            return -threshold;
        }
        interpolated(place, width, height, |x, y| f64::from(self.map[(x as u32, y as u32)][0])) - threshold
    }
}

/// The photo's greys on a line across a crack. An *offset* is the distance from `place` along that line, and
/// is positive on the crack's right.
struct CrossSection<'a> {
    photo: &'a Grey,
    place: Point,
    along: Direction,
}

#[derive(Clone, Copy)]
struct Sample {
    offset: f64,
    grey: f64,
}

/// What is known of a crack's bottom at one place.
struct Bottom {
    darkest: Sample,
    /// The median grey in the middle half of the map's crack.
    middle_grey: f64,
    width_in_map: f64,
}

impl Bottom {
    /// The darkest of many noisy samples is too dark, so a flat bottom gets its median. A fine crack gets the
    /// darkest, since its map may be far wider than it is.
    fn grey(&self, surface: f64) -> f64 {
        let is_flat = surface - self.middle_grey > FLAT_SHARE * (surface - self.darkest.grey)
            && self.width_in_map > FLAT_WIDTH;
        if is_flat { self.middle_grey } else { self.darkest.grey }
    }
}

impl CrossSection<'_> {
    /// The width at half the crack's contrast, if the photo shows an edge on both sides.
    fn width(&self, in_map: Edges) -> Option<f64> {
        let bottom = self.bottom(in_map)?;
        let left = self.edge(-1.0, in_map.left, &bottom)?;
        let right = self.edge(1.0, in_map.right, &bottom)?;
        if left + right > 0.0 { Some(left + right) } else { None }
    }

    fn grey(&self, offset: f64) -> f64 {
        let Grey { width, height, .. } = *self.photo;
        let on_line = moved(self.place, rightwards(self.along), offset);
        let greys = ALONG_THE_CRACK.map(|distance| {
            let place = moved(on_line, self.along, distance);
            interpolated(place, width, height, |x, y| f64::from(self.photo.row(y)[x]))
        });
        greys.iter().sum::<f64>() / greys.len() as f64
    }

    fn bottom(&self, in_map: Edges) -> Option<Bottom> {
        let width = in_map.width();
        // The search goes half a pixel beyond each edge, which adds four steps.
        let offsets =
            evenly_spaced(-in_map.left - 0.5, in_map.right + 0.5, (width / SAMPLE_STEP) as usize + 4);
        let samples = offsets.map(|offset| Sample { offset, grey: self.grey(offset) });
        let darkest = samples.min_by(|a, b| a.grey.total_cmp(&b.grey))?;

        let middle = (in_map.right - in_map.left) / 2.0;
        let middle_half = evenly_spaced(middle - 0.25 * width, middle + 0.25 * width, 6);
        let middle_grey = median(middle_half.map(|offset| self.grey(offset)));
        Some(Bottom { darkest, middle_grey, width_in_map: width })
    }

    /// The distance to the edge on one side, whose `sign` is -1 for the left and 1 for the right. Of the
    /// places where the grey rises through the halfway level, it is the one nearest to the map's edge.
    fn edge(&self, sign: f64, edge_in_map: f64, bottom: &Bottom) -> Option<f64> {
        let grey_at = |distance: f64| self.grey(sign * distance);
        let surface_start = edge_in_map + SURFACE_GAP + SURFACE_GAP_PER_WIDTH * bottom.width_in_map;
        let surface = median(evenly_spaced(surface_start, surface_start + SURFACE_WIDTH, 4).map(grey_at));
        let halfway = surface.midpoint(bottom.grey(surface));

        let steps = ((surface_start + edge_in_map) / SAMPLE_STEP) as usize;
        let distances: Vec<f64> = evenly_spaced(sign * bottom.darkest.offset, surface_start, steps).collect();
        let excesses: Vec<f64> = distances.iter().map(|&distance| grey_at(distance) - halfway).collect();
        let mut crossings = Vec::new();
        for (&[inner, outer], &[below, above]) in distances.array_windows().zip(excesses.array_windows()) {
            if below < 0.0 && above >= 0.0 {
                crossings.push(inner + (outer - inner) * below / (below - above));
            }
        }
        crossings.into_iter().min_by(|a, b| (a - edge_in_map).abs().total_cmp(&(b - edge_in_map).abs()))
    }
}

/// The numbers from one to another in that many steps, with both ends.
fn evenly_spaced(from: f64, to: f64, steps: usize) -> impl Iterator<Item = f64> {
    (0..=steps).map(move |i| from + (to - from) * i as f64 / steps as f64)
}

/// A picture's value between its pixels, by Catmull-Rom's cubic. That blurs a fine crack less than straight
/// lines do. Beyond the picture, its edge is repeated.
fn interpolated([x, y]: Point, width: usize, height: usize, pixel: impl Fn(usize, usize) -> f64) -> f64 {
    let columns = taps(x, width);
    let along_row =
        |row: usize| columns.iter().map(|column| column.weight * pixel(column.index, row)).sum::<f64>();
    taps(y, height).iter().map(|row| row.weight * along_row(row.index)).sum()
}

/// One of the four columns or rows that an interpolated value is made of.
struct Tap {
    index: usize,
    weight: f64,
}

#[inline]
fn taps(coordinate: f64, count: usize) -> [Tap; 4] {
    let t = coordinate - coordinate.floor();
    let doubled_weights = [
        t * ((2.0 - t) * t - 1.0),
        t * t * (3.0 * t - 5.0) + 2.0,
        t * ((4.0 - 3.0 * t) * t + 1.0),
        t * t * (t - 1.0),
    ];
    // The cast makes a negative index 0.
    let index = |i: usize| ((coordinate.floor() + i as f64 - 1.0) as usize).min(count - 1);
    std::array::from_fn(|i| Tap { index: index(i), weight: doubled_weights[i] / 2.0 })
}
