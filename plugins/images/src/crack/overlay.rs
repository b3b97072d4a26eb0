//! `crack.overlay`: photos with their cracks marked.

use image::{DynamicImage, GrayImage, Rgb, RgbImage, imageops};
use pozzolan_imaging::cracks::{self as cracks, Bounds, ON};
use pozzolan_imaging::pictures;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use super::{Finder, MAPS, Scene, labels};

/// The longer side of a thumbnail.
const SMALL: u32 = 480;
/// Two of Okabe and Ito's colours, which colour-blind readers tell apart, and a third for the heat.
const FOUND: [u8; 3] = [230, 90, 0];
const MISSED: [u8; 3] = [0, 114, 178];
const HOT: [u8; 3] = [255, 220, 0];

/// Draws each crack map over its photo, for the report's gallery and as JPEG files.
///
/// Cracks are orange, each in a box. True ones that were missed are blue, if the table has `mask_measured`. If it has
/// the `heat` of `explain.gradcam`, that is drawn in yellow instead, with the mask's outline.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Overlay {
    /// The most pixels along a picture's longer side.
    #[schemars(range(min = 64, max = 20_000))]
    longest: u32,
    #[serde(flatten)]
    finder: Finder,
}

impl Default for Overlay {
    fn default() -> Self {
        Self { longest: 1600, finder: Finder::default() }
    }
}

fn tint(picture: &mut RgbImage, color: [u8; 3], share: impl Fn(usize) -> f32) {
    for (i, Rgb(own)) in picture.pixels_mut().enumerate() {
        *own = [0, 1, 2].map(|channel| {
            (f32::from(own[channel]) + share(i) * (f32::from(color[channel]) - f32::from(own[channel]))) as u8
        });
    }
}

impl Overlay {
    fn draw(&self, row: &Table, Scene { photo, map, cracks: all, .. }: Scene) -> Result<DynamicImage> {
        let (size, photo) = ([map.width(), map.height()], photo.unwrap_or_else(|| map.clone().into()));
        let shrink = f64::from(size[0].max(size[1]).max(self.longest)) / f64::from(self.longest);
        let [width, height] = size.map(|side| (f64::from(side) / shrink).ceil() as u32);
        let mut picture = photo.thumbnail_exact(width, height).into_rgb8();
        // A fine crack must not fade as the picture shrinks.
        let shrunk = |mut map: GrayImage| {
            cracks::spread(
                &mut map,
                size[0] as usize,
                (shrink / 2.0).round() as usize - usize::from(shrink < 1.5),
                true,
            );
            imageops::thumbnail(&map, width, height).into_raw()
        };
        let other = |name: &str| {
            pictures::cells(row, name)
                .ok()
                .map(|files| cracks::decode_for(files[0], size).map(shrunk))
                .transpose()
        };
        let found = shrunk(map);
        if let Some(heat) = other("heat")? {
            let mut inner = found.clone();
            cracks::spread(&mut inner, width as usize, 1, false);
            tint(&mut picture, HOT, |i| 0.55 * (f32::from(heat[i]) / 255.0).powi(2));
            tint(&mut picture, FOUND, |i| f32::from(found[i] >= ON && inner[i] < ON));
            return Ok(picture.into());
        }
        other("mask_measured")?.into_iter().for_each(|truth| {
            tint(&mut picture, MISSED, |i| 0.8 * f32::from(truth[i] >= ON && found[i] < ON))
        });
        tint(&mut picture, FOUND, |i| 0.7 * f32::from(found[i] >= ON));
        for Bounds { first, last } in all.iter().map(|own| own.bounds) {
            let [[left, top], [right, bottom]] =
                [first, last].map(|corner| corner.map(|own| (f64::from(own) / shrink) as u32));
            let outline = (left..=right)
                .flat_map(|x| [(x, top), (x, bottom)])
                .chain((top..=bottom).flat_map(|y| [(left, y), (right, y)]));
            outline.filter(|&(x, y)| x < width && y < height).for_each(|at| picture[at] = Rgb(FOUND));
        }
        Ok(picture.into())
    }
}

/// A file's name, after those of its folders that label it.
fn called(file: &str, row: &Table) -> String {
    let texts = row
        .columns()
        .enumerate()
        .filter(|(_, (own, _))| matches!(own.kind, ColumnKind::Text | ColumnKind::Number));
    let labels: Vec<String> = texts.filter_map(|(i, _)| row.texts_at(i).ok()?.pop()?).collect();
    let (folders, name) = file.rsplit_once('/').unwrap_or(("", file));
    folders
        .split('/')
        .filter(|folder| labels.iter().any(|own| own == folder))
        .chain([name])
        .collect::<Vec<_>>()
        .join("/")
}

fn added() -> [Column; 3] {
    [
        Column::text("caption"),
        Column::new("picture", ColumnKind::Image),
        Column::new("thumbnail", ColumnKind::Image),
    ]
}

impl Operator for Overlay {
    const NAME: &str = "crack.overlay";
    const INPUTS: &[Port] = &[MAPS];
    const OUTPUTS: &[Port] =
        &[Port::table("pictures", "Each photo with its cracks marked.").tagged(Tag::Gallery)];
    const EXAMPLE: &str = "uses: crack.overlay\nin: { data: maps }\nwith: { longest: 800 }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        Some(vec![added().into_iter().fold(labels(&self.finder.plan(plan)?), Layout::with).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        self.finder.each(self, task, |row, scene| {
            let cell = |name: &str| row.texts(name).ok().and_then(|mut own| own.pop()?).unwrap_or_default();
            let found = match row.numbers("probability").ok().filter(|_| row.column("heat").is_ok()) {
                Some(chance) => format!("{} at {:.0} %", cell("class"), 100.0 * chance[0]),
                None => names::count(scene.cracks.len(), "crack"),
            };
            let (table, [caption, whole, small]) = (scene.labels.clone(), added());
            let picture = self.draw(row, scene)?;
            let thumbnail = picture.thumbnail(SMALL.min(picture.width()), SMALL.min(picture.height()));
            let table = table.with(caption, vec![format!("{}: {found}", called(&cell("file"), row))]);
            Ok(table
                .with(whole, pictures::column(&[pictures::jpeg(&picture)?]))
                .with(small, pictures::column(&[pictures::jpeg(&thumbnail)?])))
        })
    }
}
