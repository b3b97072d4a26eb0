//! `learn.segmenter`: a U-Net that marks the cracks in a photo.

use image::GrayImage;
use pozzolan_autodiff::on_one_thread;
use pozzolan_imaging::pictures;
use pozzolan_sdk::names;
use pozzolan_sdk::offers::{self, Call, Holding, Trace};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{Random, RngExt};

use crate::augment::{self, View};
use crate::pass::{Pass, check_sizes};
use crate::photos::{self, Photo};
use crate::schedule::Schedule;
use crate::unet;
use crate::weights::Weights;

/// The side of the squares in which a photo is predicted, and what they see beyond that.
const TILE: usize = 576;
const MARGIN: usize = 64;
/// The threshold is chosen on training photos with about so many pixels in all.
const SAMPLE: usize = 12_000_000;

/// Trains a U-Net to mark the pixels of cracks, or of anything else that the masks show.
///
/// The feature is a photo, and the target its mask, as `image.read` gives them. Photos may have any size: it trains on
/// random crops, which are flipped, turned, scaled and relit, and predicts in overlapping tiles. The loss is the
/// cross-entropy plus one less the Dice overlap.
///
/// It predicts a *crack map*: a grey image that is 128 or more on a crack, and brighter the surer. That threshold is
/// the lowest whose F1 on the training photos is within 0.005 of the best, since it is less sure of photos that it has
/// not seen.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Segmenter {
    /// The filters at each level, each of which halves the size. They are rounded up to multiples of 8.
    #[schemars(inner(range(min = 1, max = 512)), length(min = 1, max = 6))]
    filters: Vec<usize>,
    /// The steps of training.
    #[schemars(range(min = 1, max = 10_000_000))]
    steps: usize,
    /// The crops in one step.
    #[schemars(range(min = 1, max = 1024))]
    batch: usize,
    /// The side of a crop in pixels, which is rounded up to suit the levels.
    #[schemars(range(min = 16, max = 1024))]
    crop: usize,
    /// Adam's greatest learning rate.
    #[schemars(range(min = 0, max = 1))]
    rate: f64,
    /// The orientations of a photo whose predictions are averaged. Each takes the same time again.
    #[schemars(range(min = 1, max = 8))]
    views: usize,
}

impl Default for Segmenter {
    fn default() -> Self {
        Self { filters: vec![8, 16, 32, 48, 64], steps: 1500, batch: 8, crop: 128, rate: 0.002, views: 1 }
    }
}

impl Segmenter {
    fn rounded(&self, side: usize) -> usize {
        side.next_multiple_of(1 << self.filters.len().clamp(1, 6) >> 1)
    }

    /// The values of a random crop, and of its mask.
    fn crop(&self, (photo, mask): &(Photo, GrayImage), random: &mut Random) -> (Vec<f32>, Vec<f32>) {
        let size = self.rounded(self.crop);
        let corner = [mask.width(), mask.height()]
            .map(|side| random.random_range(0..=(side as i32 - size as i32).max(0)));
        let view = View::drawn(corner, size, 1.6, random);
        let mut values: Vec<f32> =
            view.of(&photo.pixels).into_iter().map(|value| photo.centred(value)).collect();
        augment::relight(&mut values, random);
        (values, view.of(mask).into_iter().map(|value| f32::from(value > 127.5)).collect())
    }

    /// The logit of each pixel.
    fn logits(&self, weights: &[f32], photo: &Photo, host: Host) -> Result<Vec<f32>> {
        let sides @ [width, height] = [photo.pixels.width(), photo.pixels.height()].map(|own| own as usize);
        let longest = width.max(height);
        let (kept, margin) = if longest <= TILE + MARGIN {
            (longest, 8)
        } else {
            (longest.div_ceil(longest.div_ceil(TILE)), MARGIN)
        };
        let (size, [across, down]) = (self.rounded(kept + 2 * margin), sides.map(|side| side.div_ceil(kept)));
        let tile = |i: usize| {
            let (first, mut sums) = ([i % across * kept, i / across * kept], vec![0.0; kept * kept]);
            for orientation in 0..self.views {
                host.proceed()?;
                let (view, mut pass) = (
                    View::exact(first.map(|own| own as i32 - margin as i32), size, orientation),
                    Pass::new(weights),
                );
                let x = pass.tensor(
                    view.of(&photo.pixels).into_iter().map(|value| photo.centred(value)).collect(),
                    [1, size, size, 3],
                );
                let logits = unet::forward(&mut pass, x, &self.filters);
                for (place, logit) in view.places().zip(pass.values(logits)?) {
                    let [x, y] = [0, 1].map(|axis| (place[axis] as i64 - first[axis] as i64) as usize);
                    if x < kept && y < kept {
                        sums[y * kept + x] += logit / self.views as f32;
                    }
                }
            }
            Ok(sums)
        };
        let tiles = host.map(across * down, |i| on_one_thread(|| tile(i)))?;
        let row = |y: usize| {
            tiles[y / kept * across..][..across]
                .iter()
                .flat_map(move |tile| &tile[y % kept * kept..][..kept])
                .take(width)
        };
        Ok((0..height).flat_map(row).copied().collect())
    }

    /// The logit above which a pixel counts, in steps of a quarter.
    fn threshold(&self, weights: &[f32], examples: &[(Photo, GrayImage)], host: Host) -> Result<f32> {
        let stride = examples.iter().map(|own| own.1.len()).sum::<usize>().div_ceil(SAMPLE);
        let count = |i: usize| {
            let ((photo, mask), mut counts) = (&examples[i * stride], [[0.0_f64; 2]; 26]);
            for (logit, truth) in
                (Self { views: 1, ..self.clone() }).logits(weights, photo, host)?.into_iter().zip(mask.iter())
            {
                counts[((4.0 * logit + 13.0) as usize).min(25)][usize::from(*truth >= 128)] += 1.0;
            }
            Ok(counts)
        };
        let all = host.map(examples.len().div_ceil(stride), count)?;
        let from = |first: usize, truth: usize| {
            all.iter().flat_map(|counts| &counts[first..]).map(|own| own[truth]).sum::<f64>()
        };
        let f1 =
            |first: usize| (2.0 * from(first, 1) / (from(first, 0) + from(first, 1) + from(0, 1))).max(0.0);
        let best = (1..26).map(f1).fold(0.0, f64::max);
        Ok((1..26).find(|&first| f1(first) >= best - 0.005).map_or(0.0, |first| (first as f32 - 13.0) / 4.0))
    }
}

impl Learner for Segmenter {
    const NAME: &str = "learn.segmenter";
    const PHRASE: &str = "a U-Net with {filters} filters, trained for {steps} steps on {batch} augmented crops of {crop} pixels";
    const EXAMPLE: &str = "uses: learn.segmenter\nwith: { steps: 4000, views: 4 }";
    const CITATIONS: &[&str] = &[
        "Ronneberger, Fischer and Brox (2015). U-Net: convolutional networks for biomedical image segmentation. MICCAI, 234-241.",
        pozzolan_numerics::descent::ADAM,
    ];
    const TARGETS: &[TargetKind] = &[TargetKind::Mask];
    type Fitted = Fitted;

    fn fit(&self, data: &Training, task: &Task) -> Result<Fitted> {
        let (files, host) = (photos::files(&data.features)?, task.host);
        let masks = pictures::cells(&data.targets, &photos::target(&data.targets, ColumnKind::Image)?)?;
        photos::check_memory(
            files
                .iter()
                .map(|file| pictures::size(file).map_or(0, |[x, y]| 4 * x as usize * y as usize))
                .sum(),
        )?;
        let example = |i: usize| {
            let photo = Photo::decode(files[i], None)?;
            let mask = pozzolan_imaging::cracks::decode_for(masks[i], photo.pixels.dimensions().into())
                .map_err(|error| error.context(format!("row {}", i + 1)))?;
            Ok((photo, mask))
        };
        let examples = host.map(files.len(), example)?;
        if !examples.iter().any(|(_, mask)| mask.iter().any(|value| *value >= 128)) {
            bail!("every mask is empty, so there is only one class to learn");
        }
        let loss = |pass: &mut Pass, rows: &[usize], random: &mut Random| {
            let (values, masks): (Vec<_>, Vec<_>) =
                rows.iter().map(|&row| self.crop(&examples[row], random)).unzip();
            let size = self.rounded(self.crop);
            let logits =
                unet::forward(pass, pass.tensor(values.concat(), [rows.len(), size, size, 3]), &self.filters);
            unet::loss(logits, pass.tensor(masks.concat(), [rows.len() * size * size, 1]))
        };
        let schedule = Schedule { steps: self.steps, batch: self.batch, shard: 4, rate: self.rate };
        let (weights, history) = schedule.train(
            examples.len().max(self.batch),
            None,
            |pass, rows, random| {
                loss(pass, &rows.iter().map(|row| row % examples.len()).collect::<Vec<_>>(), random)
            },
            task,
        )?;
        let threshold = self.threshold(&weights, &examples, host)?;
        Ok(Fitted { settings: self.clone(), weights: weights.into(), threshold, history })
    }
}

#[derive(Serialize, Deserialize)]
pub struct Fitted {
    settings: Segmenter,
    weights: Weights,
    threshold: f32,
    history: Trace,
}

fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

impl Predictor for Fitted {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        check_sizes(&self.settings.filters, 1..=512, 6).and(check_sizes(&[self.settings.views], 1..=8, 1))?;
        let files = photos::files(rows)?;
        let map = |i: usize| {
            let photo = Photo::decode(files[i], None)?;
            let values = self
                .settings
                .logits(&self.weights, &photo, host)?
                .into_iter()
                .map(|logit| (256.0 * sigmoid(logit - self.threshold)) as u8);
            let map = GrayImage::from_raw(photo.pixels.width(), photo.pixels.height(), values.collect());
            pictures::png(&map.ok_or_else(|| Error::new("the map lacks pixels"))?.into())
        };
        let maps = pictures::column(&host.map(files.len(), map)?);
        Ok(Table::new(files.len()).with(Column::new("map", ColumnKind::Image), maps))
    }

    fn offer(&self, call: &mut Call, _: Host) -> Result<()> {
        call.answer::<offers::History>(|()| Ok(vec![vec![self.history.clone()]]))?;
        call.answer::<offers::Choices>(|()| {
            Ok(vec![("threshold".into(), names::round(sigmoid(self.threshold).into()))])
        })
    }
}
