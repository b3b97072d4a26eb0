//! The photos that a network is given.

use image::{RgbImage, imageops};
use pozzolan_imaging::pictures;
use pozzolan_sdk::prelude::*;

/// The decoded training photos may take this many bytes.
const MOST_BYTES: usize = 8 << 30;

/// The files of the one feature, which must be images.
pub fn files(features: &Table) -> Result<Vec<&[u8]>> {
    match &features.layout().columns[..] {
        [Column { name, kind: ColumnKind::Image, .. }] => pictures::cells(features, name),
        _ => Err(Error::new("it takes one feature, which is an image")
            .help("set `features: image` in the dataset")),
    }
}

/// The one target, which must hold that kind.
pub fn target(targets: &Table, kind: ColumnKind) -> Result<String> {
    match &targets.layout().columns[..] {
        [only] if only.kind == kind => Ok(only.name.clone()),
        _ => bail!("it takes one target, which holds {}", kind.contents()),
    }
}

pub fn check_memory(bytes: usize) -> Result<()> {
    if bytes > MOST_BYTES {
        let error = Error::new(format!(
            "the decoded photos would take {} GB, and the limit is {}",
            bytes >> 30,
            MOST_BYTES >> 30
        ));
        return Err(error.help("make them smaller with `image.prepare`"));
    }
    Ok(())
}

pub struct Photo {
    pub pixels: RgbImage,
    /// Over all pixels and colours.
    pub mean: f32,
}

impl Photo {
    /// With a `size`, it is squeezed into that square.
    pub fn decode(file: &[u8], size: Option<usize>) -> Result<Self> {
        let mut pixels = pictures::decode(file)?.into_rgb8();
        if let Some(size) = size.map(|size| size as u32).filter(|&size| pixels.dimensions() != (size, size)) {
            pixels = imageops::resize(&pixels, size, size, imageops::Triangle);
        }
        let mean = pixels.iter().map(|&value| u64::from(value)).sum::<u64>() as f32 / pixels.len() as f32;
        Ok(Self { pixels, mean })
    }

    /// A value as our own networks take it, whatever the exposure.
    pub fn centred(&self, value: f32) -> f32 {
        (value - self.mean) / 51.0
    }
}
