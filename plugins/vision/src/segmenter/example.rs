//! The photos and masks that a segmenter learns from, and the random crops that it sees of them.

use image::GrayImage;
use pozzolan_imaging::{cracks, pictures};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{Random, RngExt};

use crate::augment::{self, View};
use crate::photos::{self, COLOURS, Photo};

/// A mask's pixel is on a crack if it is at least this bright.
pub const MARKED: u8 = 128;
/// A crop is scaled by up to this factor either way. It was chosen by trial: a larger one prepares the
/// network for more distances of the camera, and blurs more of the finest cracks away.
const GREATEST_ZOOM: f32 = 1.6;

pub struct Example {
    pub photo: Photo,
    /// It has the size of the photo.
    pub mask: GrayImage,
}

/// A square of an example, row after row.
pub struct Crop {
    /// The photo's standardised values.
    pub values: Vec<f32>,
    /// For each pixel, 1 on a crack and 0 elsewhere.
    pub marks: Vec<f32>,
}

impl Example {
    pub fn decode_all(data: &Training, host: Host) -> Result<Vec<Self>> {
        let files = photos::files(&data.features)?;
        let masks = pictures::cells(&data.targets, &photos::target_name(data))?;
        photos::check_memory(files.iter().map(|file| decoded_bytes(file)).sum())?;
        let examples = host.map(files.len(), |i| {
            let photo = Photo::decode(files[i])?;
            let mask = cracks::decode_for(masks[i], photo.pixels.dimensions().into())
                .map_err(|error| error.context(format!("row {}", i + 1)))?;
            Ok(Self { photo, mask })
        })?;
        if !examples.iter().any(|example| example.mask.iter().any(|value| *value >= MARKED)) {
            bail!("every mask is empty, so there is only one class to learn");
        }
        Ok(examples)
    }

    /// A square from anywhere in the photo, which is flipped, turned, scaled and relit at random.
    pub fn random_crop(&self, size: usize, random: &mut Random) -> Crop {
        let sides = [self.mask.width(), self.mask.height()];
        let corner = sides.map(|side| random.random_range(0..=(side as i32 - size as i32).max(0)));
        let view = View::random(corner, size, GREATEST_ZOOM, random);
        let mut values = self.photo.centred(view.sample(&self.photo.pixels));
        augment::relight(&mut values, random);
        // An interpolated value counts as marked if it is nearer to white than to black.
        let marks = view.sample(&self.mask).into_iter().map(|value| f32::from(value > 127.5)).collect();
        Crop { values, marks }
    }
}

/// The memory that a photo and its mask will take. A file that cannot be read is reported when it is decoded.
fn decoded_bytes(file: &[u8]) -> usize {
    pictures::size(file).map_or(0, |[width, height]| (COLOURS + 1) * width as usize * height as usize)
}
