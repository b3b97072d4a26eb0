//! Crack maps: grey images that are 128 or more on a crack.

mod morphology;
mod overlap;
mod pieces;

use image::GrayImage;
pub use morphology::spread;
pub use overlap::Overlap;
pub use pieces::{Bounds, Piece, pieces};
use pozzolan_sdk::{Result, bail, names};

/// From this value on, a pixel is on a crack.
pub const ON: u8 = 128;
/// Pixels that are no further apart than this along either axis belong to one crack, unless the user says otherwise.
pub const GAP: u32 = 4;

pub fn decode(file: &[u8]) -> Result<GrayImage> {
    Ok(crate::pictures::decode(file)?.into_luma8())
}

/// The map of a photo of that size.
pub fn decode_for(file: &[u8], photo: [u32; 2]) -> Result<GrayImage> {
    let map = decode(file)?;
    check_size([map.width(), map.height()], photo).map(|()| map)
}

pub fn check_size(map: [u32; 2], [width, height]: [u32; 2]) -> Result<()> {
    if map != [width, height] {
        bail!("the mask has {} by {} pixels, and its photo {width} by {height}", map[0], map[1]);
    }
    Ok(())
}

/// Of two classes, the one whose name says that it is what is sought.
pub fn positive_class(classes: &[String]) -> Option<usize> {
    let usual = ["crack", "cracks", "cracked", "positive", "pos", "damaged", "defect", "yes", "true", "1"];
    classes.iter().position(|name| usual.contains(&names::fold(name).as_str())).filter(|_| classes.len() == 2)
}
