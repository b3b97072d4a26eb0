//! A crack's length and widths in pixels, from its centre lines.

use image::GrayImage;
use pozzolan_imaging::cracks::{ON, Piece};
use pozzolan_imaging::pictures::Grey;
use pozzolan_sdk::statistics::median;

use super::skeleton::{self, Branch};

/// Between the samples of a profile, in pixels.
const STEP: f64 = 0.25;

type Xy = [f64; 2];

pub struct Size {
    pub length: f64,
    pub mean_width: f64,
    pub max_width: f64,
    /// Where it is widest.
    pub widest: Xy,
}

pub struct Ruler<'a> {
    pub map: &'a GrayImage,
    pub photo: Option<&'a Grey>,
}

fn moved(at: Xy, way: Xy, by: f64) -> Xy {
    [at[0] + way[0] * by, at[1] + way[1] * by]
}

fn distance(a: Xy, b: Xy) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

/// By Catmull-Rom's cubic, which blurs a fine crack less than straight lines do.
fn sampled([x, y]: Xy, [width, height]: [usize; 2], value: impl Fn(usize, usize) -> f64) -> f64 {
    let taps = |place: f64, count: usize| {
        let t = place - place.floor();
        let weights = [
            t * ((2.0 - t) * t - 1.0),
            t * t * (3.0 * t - 5.0) + 2.0,
            t * ((4.0 - 3.0 * t) * t + 1.0),
            t * t * (t - 1.0),
        ];
        [0, 1, 2, 3].map(|i| (((place.floor() + i as f64 - 1.0) as usize).min(count - 1), weights[i] / 2.0))
    };
    let across = taps(x, width);
    taps(y, height)
        .iter()
        .map(|&(y, down)| down * across.iter().map(|&(x, own)| own * value(x, y)).sum::<f64>())
        .sum()
}

/// The centre line without the pixels' stairs, and without its turn into a corner at a free end.
fn smoothed(Branch { points, is_stem }: &Branch) -> Vec<Xy> {
    let turn = |ends: &mut dyn Iterator<Item = &(Xy, f64)>| {
        let depths =
            ends.map(|own| own.1).enumerate().take_while(|(step, depth)| (*step as f64) < 4.0 + 3.0 * depth);
        ((1.2 * depths.fold(0.0, |most, own| own.1.max(most))) as usize).min((points.len() - 1) / 3)
    };
    let kept = &points
        [turn(&mut points.iter())..points.len() - if *is_stem { turn(&mut points.iter().rev()) } else { 0 }];
    let mean = |i: usize| {
        let reach = (3 + kept[i].1 as usize / 2).min(i).min(kept.len() - 1 - i);
        [0, 1].map(|axis| {
            kept[i - reach..=i + reach].iter().map(|own| own.0[axis]).sum::<f64>() / (2 * reach + 1) as f64
        })
    };
    (0..kept.len()).map(mean).collect()
}

fn tangent(line: &[Xy], i: usize, reach: usize) -> Xy {
    let (from, to) = (line[i.saturating_sub(reach)], line[(i + reach).min(line.len() - 1)]);
    if from == to { [1.0, 0.0] } else { [0, 1].map(|axis| (to[axis] - from[axis]) / distance(from, to)) }
}

impl Ruler<'_> {
    fn sides(&self) -> [usize; 2] {
        [self.map.width() as usize, self.map.height() as usize]
    }

    /// How far the map's crack reaches that way, up to `most` or the photo's edge.
    fn reach(&self, at: Xy, way: Xy, most: f64) -> f64 {
        let value = |by: f64| {
            let place = moved(at, way, by);
            let is_inside = (0..2).all(|axis| (-0.5..self.sides()[axis] as f64 - 0.5).contains(&place[axis]));
            if is_inside {
                sampled(place, self.sides(), |x, y| self.map[(x as u32, y as u32)][0].into())
                    - (f64::from(ON) - 0.5)
            } else {
                -127.5
            }
        };
        match (0..(most / STEP) as usize).map(|i| i as f64 * STEP).find(|by| value(*by) < 0.0) {
            Some(0.0) => 0.0,
            Some(by) => by - STEP * value(by) / (value(by) - value(by - STEP)),
            None => most,
        }
    }

    /// The width at half the crack's depth in the photo. `edges` are those of the map, on each side of `at`.
    fn in_photo(&self, photo: &Grey, at: Xy, along: Xy, edges: [f64; 2]) -> Option<f64> {
        let grey = |by: f64| {
            let place = |aside: f64| moved(moved(at, [-along[1], along[0]], by), along, aside);
            [-1.5, 0.0, 1.5]
                .map(|aside| sampled(place(aside), self.sides(), |x, y| photo.row(y)[x].into()))
                .iter()
                .sum::<f64>()
                / 3.0
        };
        let (width, middle) = (edges[0] + edges[1], (edges[1] - edges[0]) / 2.0);
        let between = |from: f64, to: f64, count: usize| {
            (0..=count).map(move |i| from + (to - from) * i as f64 / count as f64)
        };
        let darkest = between(-edges[0] - 0.5, edges[1] + 0.5, (width / STEP) as usize + 4)
            .map(|by| (grey(by), by))
            .min_by(|a, b| a.0.total_cmp(&b.0))?;
        // The darkest of many noisy pixels is too dark, and a map may be far wider than a fine crack.
        let core = median(between(middle - 0.25 * width, middle + 0.25 * width, 6).map(grey));
        let side = |sign: f64, edge: f64| {
            let beyond = edge + 2.5 + 0.15 * width;
            let surface = median(between(beyond, beyond + 4.0, 4).map(|by| grey(sign * by)));
            let half = surface.midpoint(if surface - core > 0.8 * (surface - darkest.0) && width > 4.0 {
                core
            } else {
                darkest.0
            });
            let profile: Vec<(f64, f64)> =
                between(sign * darkest.1, beyond, ((beyond + edge) / STEP) as usize)
                    .map(|by| (by, grey(sign * by) - half))
                    .collect();
            let rises = profile.windows(2).filter(|pair| pair[0].1 < 0.0 && pair[1].1 >= 0.0);
            let crossings =
                rises.map(|pair| pair[0].0 + (pair[1].0 - pair[0].0) * pair[0].1 / (pair[0].1 - pair[1].1));
            crossings.min_by(|a, b| (a - edge).abs().total_cmp(&(b - edge).abs()))
        };
        Some(side(-1.0, edges[0])? + side(1.0, edges[1])?).filter(|own| *own > 0.0)
    }

    pub fn measure(&self, piece: &Piece, gap: u32) -> Size {
        let (mut length, mut all, mut widest) = (0.0, Vec::new(), (0.0, [0.0; 2]));
        for branch in skeleton::branches(piece, gap) {
            let (line, depth) = (smoothed(&branch), median(branch.points.iter().map(|own| own.1)));
            let most = 2.0 * branch.points.iter().fold(2.0, |most, own| own.1.max(most));
            let width = |i: usize| {
                let (at, along) = (line[i], tangent(&line, i, 4 + depth as usize));
                let edges = [-1.0, 1.0].map(|sign| self.reach(at, [-sign * along[1], sign * along[0]], most));
                // In a gap there is no width, and at a junction the line across runs along the other branch.
                let own = Some(edges[0] + edges[1])
                    .filter(|own| *own > 0.0 && edges.iter().all(|edge| *edge < most))?;
                Some((self.photo.and_then(|photo| self.in_photo(photo, at, along, edges)).unwrap_or(own), at))
            };
            let widths: Vec<(f64, Xy)> =
                (0..line.len()).step_by(2 + depth as usize / 8).filter_map(width).collect();
            for near in widths.windows((5 + 2 * (depth as usize / 2)).min(widths.len()).max(1)) {
                let own = median(near.iter().map(|own| own.0));
                widest = if own > widest.0 { (own, near[near.len() / 2].1) } else { widest };
            }
            // A free end goes on as far as both its shoulders do, so a square end counts whole, and a round one by half.
            let tip = |i: usize, sign: f64| {
                let [x, y] = tangent(&line, i, 6 + 2 * depth as usize);
                let half = (self.reach(line[i], [-y, x], most) + self.reach(line[i], [y, -x], most)) / 2.0;
                [-0.7, 0.7]
                    .map(|share| {
                        self.reach(
                            moved(line[i], [-y, x], share * (half - 0.5).max(0.0)),
                            [sign * x, sign * y],
                            2.0 * most,
                        ) / 2.0
                    })
                    .iter()
                    .sum::<f64>()
            };
            length += line.windows(2).map(|pair| distance(pair[0], pair[1])).sum::<f64>() + tip(0, -1.0);
            length += if branch.is_stem { tip(line.len() - 1, 1.0) } else { 0.0 };
            all.extend(widths.into_iter().map(|own| own.0));
        }
        let mean_width = if all.is_empty() {
            piece.area as f64 / length
        } else {
            pozzolan_sdk::statistics::mean(all.iter().copied())
        };
        let middle = [0, 1].map(|axis| f64::from(piece.bounds.first[axis].midpoint(piece.bounds.last[axis])));
        Size {
            length,
            mean_width,
            max_width: widest.0.max(mean_width),
            widest: if all.is_empty() { middle } else { widest.1 },
        }
    }
}
