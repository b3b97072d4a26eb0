//! `crack.detect`: dark ridges in a photo, found with no training.

use image::{GrayImage, imageops};
use pozzolan_imaging::cracks::{self as cracks, Piece};
use pozzolan_imaging::pictures::{self as pictures, Grey};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, quantile};

/// A line is averaged over this many pixels on each side.
const ALONG: i32 = 4;
/// In standard deviations of the surface's own texture: where a crack may go on, and what its typical pixel must reach.
const WEAK: f32 = 2.6;
const STRONG: f32 = 3.6;
/// From this darkness on, a short thing is a crack too. A fainter one must be the more slender.
const DEEP: f64 = 0.35;
const SLENDER: f64 = 2.5;
/// This is slender enough for a faint thing that stands so far out of the texture.
const PLAIN: (f64, f32) = (7.0, 12.0);
const WIDEST: usize = 50;
/// Wider cracks are sought in a photo that is so many times smaller, and must be so dark, since shadows look alike.
const COARSER: (u32, f64) = (4, 0.45);

/// Finds cracks as long, dark ridges, with no training.
///
/// A pixel's *darkness* is how far it lies below the photo with all narrow dark things filled in, as a share of that. So
/// shadows and uneven light do not count. The darkness is averaged along short lines in eight directions, and compared
/// with that of the surface's own texture. A crack reaches out to 40 % of its depth. Pores and stains are told apart by their
/// shape. Joints, scratches and wires are not: where the photos have such things, train a `learn.segmenter`.
///
/// The result is a crack map, like a segmenter's. A `mask` that the table has is kept as `mask_measured`, for
/// `model.score` to compare.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Detect {
    /// The widest crack to look for, in pixels. By default that is 50, and wider ones are found if they are very dark.
    #[schemars(range(min = 3, max = 1000))]
    widest: Option<usize>,
    /// The shortest, in pixels.
    #[schemars(range(min = 5))]
    least_length: f64,
    /// The least share by which a crack is darker than the surface beside it.
    #[schemars(range(min = 0, max = 1))]
    #[schemars(extend("unit" = "1"))]
    least_contrast: f64,
    /// Above 1 it finds fainter cracks, and more that are none.
    #[schemars(range(min = 0.1, max = 10))]
    sensitivity: f64,
}

impl Default for Detect {
    fn default() -> Self {
        Self { widest: None, least_length: 50.0, least_contrast: 0.08, sensitivity: 1.0 }
    }
}

/// Each value becomes the mean of those at these offsets. The picture's edge is repeated.
fn averaged(values: &[f32], width: usize, offsets: &[[i32; 2]], mut take: impl FnMut(usize, &[f32])) {
    let (height, mut sums) = ((values.len() / width) as i32, vec![0.0; width]);
    for y in 0..height {
        sums.fill(0.0);
        for &[right, down] in offsets {
            let (row, by) = (
                &values[(y + down).clamp(0, height - 1) as usize * width..][..width],
                (right.unsigned_abs() as usize).min(width),
            );
            let (inner, outer, source, edge) = match right < 0 {
                true => (by..width, 0..by, row, row[0]),
                false => (0..width - by, width - by..width, &row[by..], row[width - 1]),
            };
            sums[inner].iter_mut().zip(source).for_each(|(sum, own)| *sum += own);
            sums[outer].iter_mut().for_each(|sum| *sum += edge);
        }
        sums.iter_mut().for_each(|sum| *sum /= offsets.len() as f32);
        take(y as usize * width, &sums);
    }
}

/// The median and the spread below it, which cracks do not reach.
fn usual(values: &[f32]) -> [f32; 2] {
    let sample = pozzolan_sdk::statistics::sorted(
        values.iter().step_by((values.len() / 100_000) | 1).map(|&own| own.into()),
    );
    let middle = quantile(&sample, 0.5);
    [middle as f32, (middle - quantile(&sample, 0.16)).max(0.004) as f32]
}

impl Detect {
    /// The picture with its narrow dark things filled in. Its edge is repeated, or a shadow along that would be one.
    fn filled(&self, values: &[f32], width: usize) -> Vec<f32> {
        let (reach, height) = (self.widest.unwrap_or(WIDEST).div_ceil(2), values.len() / width);
        let (wider, within) =
            (width + 2 * reach, |i: usize, size: usize| i.saturating_sub(reach).min(size - 1));
        let mut padded = Vec::with_capacity(wider * (height + 2 * reach));
        for y in 0..height + 2 * reach {
            // A crack that runs into a corner would fill all that lies beyond it.
            let is_corner = |x: usize| within(x, width) + reach != x && within(y, height) + reach != y;
            padded.extend((0..wider).map(|x| {
                if is_corner(x) { f32::MAX } else { values[within(y, height) * width + within(x, width)] }
            }));
        }
        for grows in [true, false] {
            cracks::spread(&mut padded, wider, reach, grows);
        }
        padded
            .chunks(wider)
            .skip(reach)
            .take(height)
            .flat_map(|row| &row[reach..][..width])
            .copied()
            .collect()
    }

    fn darkness(&self, Grey { width, values, .. }: &Grey) -> Vec<f32> {
        let mut smooth = vec![0.0; values.len()];
        let binomial: Vec<[i32; 2]> =
            [-1, 0, 0, 1].into_iter().flat_map(|x| [-1, 0, 0, 1].map(|y| [x, y])).collect();
        averaged(values, *width, &binomial, |first, row| smooth[first..][..row.len()].copy_from_slice(row));
        let filled = self.filled(&smooth, *width);
        // In what is nearly black, the camera's noise would be a large share.
        let floor = 0.25 * usual(&filled)[0] + 1e-6;
        smooth.iter_mut().zip(filled).for_each(|(own, filled)| *own = (filled - *own) / filled.max(floor));
        let [level, _] = usual(&smooth);
        smooth.iter_mut().for_each(|own| *own -= level);
        smooth
    }

    pub(super) fn map(&self, photo: &Grey, host: Host) -> Result<GrayImage> {
        self.map_of_depth(photo, 0.0, host)
    }

    fn map_of_depth(&self, photo: &Grey, least_depth: f64, host: Host) -> Result<GrayImage> {
        let (mut map, by) = (self.narrow(photo, least_depth, host)?, COARSER.0 as usize);
        if self.widest.is_some() || photo.width.min(photo.height) < by * WIDEST {
            return Ok(map);
        }
        let (width, height) = (photo.width / by, photo.height / by);
        let mean = |i: usize| {
            (0..by).flat_map(|y| &photo.row(i / width * by + y)[i % width * by..][..by]).sum::<f32>()
                / (by * by) as f32
        };
        let small = Grey { width, height, values: (0..width * height).map(mean).collect() };
        let coarse =
            Self { least_length: self.least_length / 2.0, ..*self }.map_of_depth(&small, COARSER.1, host)?;
        let (mut cores, mut wide) = (coarse.clone(), GrayImage::new(coarse.width(), coarse.height()));
        cracks::spread(&mut cores, width, 2 * WIDEST / (5 * by), false);
        let all = cracks::pieces(&coarse, cracks::ON, 1);
        let is_wide = |piece: &&Piece| piece.pixels().any(|[x, y]| cores[(x, y)][0] >= cracks::ON);
        all.iter().filter(is_wide).flat_map(Piece::pixels).for_each(|[x, y]| wide[(x, y)][0] = 255);
        if wide.contains(&255) {
            let wide = imageops::resize(&wide, map.width(), map.height(), imageops::Triangle);
            map.iter_mut()
                .zip(wide.iter())
                .filter(|(_, wide)| **wide >= cracks::ON)
                .for_each(|(own, _)| *own = 255);
        }
        Ok(map)
    }

    /// The cracks up to the widest.
    fn narrow(&self, photo: &Grey, least_depth: f64, host: Host) -> Result<GrayImage> {
        let (width, darkness) = (photo.width, self.darkness(photo));
        let mut ridges = vec![f32::MIN; darkness.len()];
        for (sin, cos) in (0..8).map(|i| (f64::from(i) * std::f64::consts::FRAC_PI_8).sin_cos()) {
            host.proceed()?;
            let line: Vec<[i32; 2]> =
                (-ALONG..=ALONG).map(|i| [cos, sin].map(|own| (own * f64::from(i)).round() as i32)).collect();
            averaged(&darkness, width, &line, |first, row| {
                ridges[first..].iter_mut().zip(row).for_each(|(most, own)| *most = most.max(*own))
            });
        }
        let ([level, spread], mut deepest) = (usual(&ridges), darkness.clone());
        cracks::spread(&mut deepest, width, 3, true);
        let unit = spread / self.sensitivity as f32;
        let is_on = |i: usize| {
            ridges[i] > level + (WEAK * unit).max(self.least_contrast as f32)
                && darkness[i] > 0.4 * deepest[i]
        };
        let mut map = GrayImage::from_fn(width as u32, photo.height as u32, |x, y| {
            [255 * u8::from(is_on(y as usize * width + x as usize))].into()
        });
        let is_crack = |piece: &&Piece| {
            let (span, at) = (piece.bounds.diagonal(), |[x, y]: [u32; 2]| y as usize * width + x as usize);
            let mean = |values: &[f32]| {
                (piece.pixels().map(|own| f64::from(values[at(own)])).sum::<f64>() / piece.area as f64) as f32
            };
            span >= self.least_length && mean(&ridges) > level + STRONG * unit && {
                let depth = f64::from(mean(&deepest));
                let enough = if mean(&ridges) > level + PLAIN.1 * unit { PLAIN.0 } else { f64::INFINITY };
                depth >= least_depth
                    && super::axis::slenderness(piece)
                        >= enough.min(SLENDER / if depth > DEEP { 1.0 } else { depth })
            }
        };
        let all = cracks::pieces(&map, cracks::ON, 3);
        map.fill(0);
        all.iter().filter(is_crack).flat_map(Piece::pixels).for_each(|[x, y]| map[(x, y)][0] = 255);
        Ok(map)
    }
}

fn mask() -> Column {
    Column::new("mask", ColumnKind::Image)
}

impl Operator for Detect {
    const NAME: &str = "crack.detect";
    const INPUTS: &[Port] = &[Port::table("data", "The photos.").by_part()];
    const OUTPUTS: &[Port] = &[Port::table("maps", "Each photo with its `mask`.")];
    const EXAMPLE: &str = "uses: crack.detect\nin: { data: test }\nwith: { widest: 30, sensitivity: 1.2 }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let layout = plan.layout("data")?;
        plan.check(Place::port("data"), pictures::column_of(&layout))?;
        Some(vec![layout.followed_by(&[mask()]).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (data, host) = (task.input::<Table>("data")?, task.host);
        let files = pictures::cells(&data, &pictures::column_of(&data.layout())?.name)?;
        let maps =
            host.map(files.len(), |i| pictures::png(&self.map(&Grey::decode(files[i])?, host)?.into()))?;
        host.method(
            "Cracks in {data} were found as dark ridges, by a morphological top-hat and line filters.",
        );
        Ok(vec![data.followed_by(&Table::new(maps.len()).with(mask(), pictures::column(&maps))).into()])
    }
}
