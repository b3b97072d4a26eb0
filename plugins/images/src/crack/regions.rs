//! `crack.regions`: a box round each crack, and a close-up of it.

use image::{DynamicImage, imageops};
use pozzolan_imaging::cracks::{self as cracks, Bounds, Piece};
use pozzolan_imaging::pictures;
use pozzolan_sdk::prelude::*;

use super::size::Ruler;
use super::{Finder, MAPS, box_columns, labels, with_boxes};

/// Proposes a box round each crack in a crack map, and refines it.
///
/// A box first fits the pixels that are surely a crack. It then grows over the fainter ones that join those, such as a
/// crack's tips. `confidence` is the mean of the map on the crack. The cracks have the numbers that `crack.measure` gives
/// them, so the two tables join on `file` and `crack`.
///
/// `image` is a square of the photo round the crack's widest place, at the photo's own scale. A
/// `learn.image_classifier` can learn severity from that.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Regions {
    /// The value of the map, from 0 to 1, down to which a box grows.
    #[schemars(range(min = 0.01, max = 0.5))]
    faint: f64,
    /// The side of the close-up, in pixels.
    #[schemars(range(min = 16, max = 2048))]
    close_up: u32,
    #[serde(flatten)]
    finder: Finder,
}

impl Default for Regions {
    fn default() -> Self {
        Self { faint: 0.25, close_up: 64, finder: Finder::default() }
    }
}

fn image() -> Column {
    Column::new("image", ColumnKind::Image)
}

impl Operator for Regions {
    const NAME: &str = "crack.regions";
    const INPUTS: &[Port] = &[MAPS];
    const OUTPUTS: &[Port] = &[Port::table(
        "boxes",
        "For each photo and `crack`: `left`, `top`, `right`, `bottom`, `confidence` and an `image`.",
    )];
    const EXAMPLE: &str = "uses: crack.regions\nin: { data: maps }\nwith: { close_up: 96 }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let own = [Column::number("crack", None)]
            .into_iter()
            .chain(box_columns())
            .chain([Column::number("confidence", None), image()]);
        Some(vec![own.fold(labels(&self.finder.plan(plan)?), Layout::with).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        self.finder.each(self, task, |_, scene| {
            let (map, faint) =
                (&scene.map, cracks::pieces(&scene.map, (256.0 * self.faint) as u8, self.finder.gap));
            let refined = |own: &Piece| {
                let first = own.pixels().next();
                let wider = faint.iter().find(|wider| {
                    wider.bounds.with(own.bounds) == wider.bounds
                        && wider.pixels().any(|pixel| Some(pixel) == first)
                });
                // Where faint pixels join several cracks, each takes no more than a tip's length of them.
                let (tip, Bounds { first, last }) =
                    (self.finder.least_length as u32, wider.map_or(own.bounds, |wider| wider.bounds));
                Bounds {
                    first: [0, 1].map(|i| first[i].max(own.bounds.first[i].saturating_sub(tip))),
                    last: [0, 1].map(|i| last[i].min(own.bounds.last[i].saturating_add(tip))),
                }
            };
            let confidence = |own: &Piece| {
                own.pixels().map(|[x, y]| f64::from(map[(x, y)][0])).sum::<f64>() / (255 * own.area) as f64
            };
            let close_up = |i: usize| {
                let (middle, side) = (
                    Ruler { map, photo: None }.measure(&scene.cracks[i], self.finder.gap).widest,
                    self.close_up,
                );
                let [left, top] =
                    [(middle[0], map.width()), (middle[1], map.height())].map(|(middle, size)| {
                        (middle as u32).saturating_sub(side / 2).min(size.saturating_sub(side))
                    });
                let alone = || DynamicImage::from(imageops::crop_imm(map, left, top, side, side).to_image());
                pictures::png(
                    &scene.photo.as_ref().map_or_else(alone, |photo| photo.crop_imm(left, top, side, side)),
                )
            };
            let table = with_boxes(scene.rows()?, &scene.cracks.iter().map(refined).collect::<Vec<_>>());
            let close_ups = pictures::column(&task.host.map(scene.cracks.len(), close_up)?);
            Ok(table
                .with("confidence", scene.cracks.iter().map(confidence).collect::<Vec<_>>())
                .with(image(), close_ups))
        })
    }
}
