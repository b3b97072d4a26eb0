//! `image.prepare`: photos in grey, resized, normalised or cut into tiles.

use image::{DynamicImage, GrayImage, imageops};
use pozzolan_imaging::pictures::{self as pictures, Grey};
use pozzolan_sdk::Place;
use pozzolan_sdk::prelude::*;

/// The column of the factor by which a photo has been resized. It is empty for one that has lost its shape.
pub const RESIZED: &str = "resized_by";
const MOST_TILES: usize = 100_000;

/// Turns photos grey, resizes them, normalises their contrast and cuts them into tiles, in that order.
///
/// Masks are resized and cut with their photos. Each tile keeps its photo's `file`, by which `model.dataset` groups, so
/// the tiles of one photo never straddle a split. It also gets its `left` and `top`, and `cracked`, the share of its
/// pixels that a `mask` marks. The last tile of a row is moved back to fit. Augmentation is left to the learners, which
/// apply it in training only. A resized photo gets `resized_by`, so that `crack.measure` can take its original scale.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Prepare {
    /// Whether to keep only the brightness, `0.299 R + 0.587 G + 0.114 B`.
    grey: bool,
    /// The width and the height to squeeze each photo into.
    #[schemars(inner(range(min = 8, max = 10_000)))]
    size: Option<[u32; 2]>,
    /// The most pixels along the longer side. A larger photo is scaled down, and keeps its shape.
    #[schemars(range(min = 8))]
    longest: Option<u32>,
    /// Whether to stretch each photo's greys so that its darkest and brightest 0.5 % become black and white.
    normalise: bool,
    /// The side of a square tile in pixels.
    #[schemars(range(min = 8))]
    tile: Option<u32>,
    /// The pixels that neighbouring tiles share.
    overlap: u32,
}

fn normalised(photo: DynamicImage) -> DynamicImage {
    let stretch = |values: &mut [u8]| {
        let mut counts = [0; 256];
        values.iter().for_each(|&own| counts[usize::from(own)] += 1);
        let rank = |rank: usize| {
            counts
                .iter()
                .scan(0, |sum, count| Some(*sum + count).inspect(|new| *sum = *new))
                .take_while(|sum| *sum <= rank)
                .count() as f32
        };
        let (low, high) = (rank(values.len() / 200), rank(values.len() - 1 - values.len() / 200));
        values
            .iter_mut()
            .filter(|_| high > low)
            .for_each(|own| *own = (255.0 * (f32::from(*own) - low) / (high - low)).round() as u8);
    };
    if photo.color().has_color() {
        let mut colors = photo.into_rgb8();
        stretch(&mut colors);
        return colors.into();
    }
    let mut greys = photo.into_luma8();
    stretch(&mut greys);
    greys.into()
}

impl Prepare {
    fn prepared(&self, mut picture: DynamicImage, is_photo: bool) -> DynamicImage {
        if self.grey && is_photo {
            let grey = Grey::of(picture);
            picture = GrayImage::from_fn(grey.width as u32, grey.height as u32, |x, y| {
                [grey.row(y as usize)[x as usize].round() as u8].into()
            })
            .into();
        }
        picture = match (self.size, self.longest) {
            (Some([width, height]), _) => picture.resize_exact(width, height, imageops::Triangle),
            (_, Some(most)) if picture.width().max(picture.height()) > most => {
                picture.resize(most, most, imageops::Triangle)
            }
            _ => picture,
        };
        if self.normalise && is_photo { normalised(picture) } else { picture }
    }

    /// Each tile's left, top, width and height.
    fn tiles(&self, sides: [u32; 2]) -> Result<Vec<[u32; 4]>> {
        let Some(tile) = self.tile else { return Ok(vec![[0, 0, sides[0], sides[1]]]) };
        let starts = |side: u32| {
            let (last, step) = (side.saturating_sub(tile), tile - self.overlap);
            (0..=last.div_ceil(step)).map(|i| (i * step).min(last)).collect::<Vec<_>>()
        };
        let [across, down] = sides.map(starts);
        if across.len() * down.len() > MOST_TILES {
            bail!("that makes more than {MOST_TILES} tiles of one photo");
        }
        Ok(down
            .iter()
            .flat_map(|&top| {
                across.iter().map(move |&left| [left, top, tile.min(sides[0]), tile.min(sides[1])])
            })
            .collect())
    }

    fn placed(&self, mut table: Table, tiles: &[[u32; 4]], cracked: Option<Vec<f64>>, factor: f64) -> Table {
        if self.size.is_some() || self.longest.is_some() {
            let earlier = table.numbers(RESIZED).unwrap_or(vec![1.0; tiles.len()]);
            table = table.with(RESIZED, earlier.iter().map(|own| own * factor).collect::<Vec<_>>());
        }
        let table =
            pictures::with_sizes(table, &tiles.iter().map(|own| [own[2], own[3]]).collect::<Vec<_>>());
        if self.tile.is_none() {
            return table;
        }
        let place = |i: usize| tiles.iter().map(|own| i64::from(own[i])).collect::<Vec<_>>();
        cracked.into_iter().fold(table.with("left", place(0)).with("top", place(1)), |table, shares| {
            table.with("cracked", shares)
        })
    }

    fn of_row(&self, row: &Table, host: Host) -> Result<Table> {
        let columns: Vec<Column> =
            row.layout().columns.into_iter().filter(|own| own.kind == ColumnKind::Image).collect();
        let decode = |(i, column): (usize, &Column)| {
            let picture = pictures::decode(pictures::cells(row, &column.name)?[0])?;
            Ok(([picture.width(), picture.height()], self.prepared(picture, i == 0)))
        };
        let (sizes, all): (Vec<_>, Vec<_>) = columns.iter().enumerate().map(decode).collect::<Result<_>>()?;
        let [across, down] =
            [0, 1].map(|i| f64::from([all[0].width(), all[0].height()][i]) / f64::from(sizes[0][i]));
        let factor =
            if self.size.is_none() || (across / down - 1.0).abs() < 0.01 { across } else { f64::NAN };
        let tiles = self.tiles([all[0].width(), all[0].height()])?;
        let (mut table, mut cracked) = (
            row.select(row.layout().names().filter(|name| columns.iter().all(|own| own.name != *name)))?
                .take(&vec![0; tiles.len()])?,
            None,
        );
        for (column, picture) in columns.iter().zip(&all) {
            let cut = |&[left, top, width, height]: &[u32; 4]| picture.crop_imm(left, top, width, height);
            table = table
                .with(column, pictures::column(&host.map(tiles.len(), |i| pictures::png(&cut(&tiles[i])))?));
            if column.name == "mask" {
                let share = |mask: GrayImage| {
                    mask.iter().filter(|own| **own >= pozzolan_imaging::cracks::ON).count() as f64
                        / mask.len() as f64
                };
                cracked = Some(tiles.iter().map(|tile| share(cut(tile).into_luma8())).collect());
            }
        }
        Ok(self.placed(table.select(row.layout().names())?, &tiles, cracked, factor))
    }
}

impl Operator for Prepare {
    const NAME: &str = "image.prepare";
    const INPUTS: &[Port] = &[Port::table("data", "Photos, with any masks.").by_part()];
    const OUTPUTS: &[Port] = &[Port::table("images", "A row for each photo, or for each tile.")];
    const EXAMPLE: &str = "uses: image.prepare\nin: { data: test }\nwith: { grey: true, size: [256, 256] }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        if self.size.is_some() && self.longest.is_some() {
            plan.problem(at!("longest"), Error::new("set either `size` or `longest`"));
        }
        if self.overlap > 0 && self.tile.is_none_or(|tile| tile <= self.overlap) {
            plan.problem(at!("overlap"), Error::new("an overlap needs a larger `tile`"));
        }
        let layout = plan.layout("data")?;
        plan.check(Place::port("data"), pictures::column_of(&layout))?;
        let added =
            self.placed(Table::new(0), &[], layout.get("mask").map(|_| Vec::new()), 1.0).layout().columns;
        Some(vec![added.into_iter().fold(layout, Layout::with).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let data: Table = task.input("data")?;
        let all = task.host.map(data.rows(), |row| self.of_row(&data.take(&[row])?, task.host))?;
        let Some(first) = all.first() else { return Ok(vec![self.placed(data, &[], None, 1.0).into()]) };
        Ok(vec![Table::concat(first.batch().schema_ref(), &all)?.into()])
    }
}
