//! This module reads a crack map from an image file, and says which of its pixels count as cracked.

use image::GrayImage;
use pozzolan_sdk::{Result, bail};

use crate::pictures;

/// From this value on, a pixel is on a crack.
pub const ON: u8 = 128;
/// Pixels that are no further apart than this along either axis belong to one crack, unless the user says
/// otherwise. It was chosen by trial: a smaller gap breaks faint cracks up, and a larger one joins
/// neighbours.
pub const GAP: u32 = 4;

pub fn decode(file: &[u8]) -> Result<GrayImage> {
    Ok(pictures::decode(file)?.into_luma8())
}

/// Decodes the map of a photo that has this width and height.
pub fn decode_for(file: &[u8], photo_size: [u32; 2]) -> Result<GrayImage> {
    let map = decode(file)?;
    check_size([map.width(), map.height()], photo_size)?;
    Ok(map)
}

/// Fails unless a map has the width and the height of its photo.
pub fn check_size(map_size: [u32; 2], photo_size: [u32; 2]) -> Result<()> {
    if map_size != photo_size {
        let [map_width, map_height] = map_size;
        let [width, height] = photo_size;
        bail!("the mask has {map_width} by {map_height} pixels, and its photo {width} by {height}");
    }
    Ok(())
}
