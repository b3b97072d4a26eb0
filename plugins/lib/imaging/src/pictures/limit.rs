//! This module limits the size of an image. A small file can declare a huge one, so the size in its header
//! is checked before any memory is taken for the pixels.

use pozzolan_sdk::{Result, bail};

const MOST_MEGAPIXELS: u64 = 200;

/// Fails for an image with no pixels, or with too many.
pub fn check_pixel_count(width: u32, height: u32) -> Result<()> {
    let pixels = u64::from(width) * u64::from(height);
    if !(1..=MOST_MEGAPIXELS * 1_000_000).contains(&pixels) {
        bail!("the image has {width} by {height} pixels, and the limit is {MOST_MEGAPIXELS} megapixels");
    }
    Ok(())
}
