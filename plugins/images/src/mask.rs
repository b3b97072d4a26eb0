//! This module turns a user's mask into a crack map, which is 255 on a crack and 0 elsewhere.
//!
//! People save masks in any two colours, on a transparent layer, or with a number for each crack. In all of
//! these most pixels are background, so a crack is whatever differs from the commonest colour.

use image::{DynamicImage, GrayImage, ImageBuffer, Rgba};
use pozzolan_sdk::{Error, Result};

/// One step of an 8-bit image, in 16 bits.
const STEP: u16 = 257;
/// A mask whose values all lie this close to the background numbers its cracks, and has no shades. It was
/// chosen by trial: a larger limit allows more numbers, but takes the soft edges of a faint mask for cracks.
const HIGHEST_NUMBER: u16 = 30 * STEP;

/// The red, the green, the blue and the opacity of a pixel.
type Channels = [u16; 4];

pub fn crack_map(mask: DynamicImage) -> Result<GrayImage> {
    let mask = mask.into_rgba16();
    let histogram = Histogram::of(&mask);
    // In segmentation data sets, 255 beside the class numbers often marks pixels that are to be ignored.
    if histogram.reds() == [0, STEP, u16::MAX] {
        let error =
            Error::new("the mask has the values 0, 1 and 255, and either of the last two may mean a crack");
        return Err(error.help("save it with one value for the cracks, and 0 for the rest"));
    }

    let background = histogram.commonest();
    let farthest = mask.pixels().map(|pixel| distance(visible(pixel), background)).max().unwrap_or(0);
    // Shades are cut halfway, which removes soft edges and the noise of a JPEG.
    let threshold = if farthest <= HIGHEST_NUMBER { 0 } else { farthest / 2 };
    let mut map = GrayImage::new(mask.width(), mask.height());
    for (value, pixel) in map.iter_mut().zip(mask.pixels()) {
        *value = 255 * u8::from(distance(visible(pixel), background) > threshold);
    }
    Ok(map)
}

/// A pixel with its colour multiplied by its opacity, since what is transparent may have any colour.
fn visible(&Rgba([red, green, blue, alpha]): &Rgba<u16>) -> Channels {
    let dimmed = |value: u16| (u32::from(value) * u32::from(alpha) / u32::from(u16::MAX)) as u16;
    [dimmed(red), dimmed(green), dimmed(blue), alpha]
}

/// The greatest difference in any one channel.
fn distance(pixel: Channels, other: Channels) -> u16 {
    pixel.into_iter().zip(other).map(|(value, other)| value.abs_diff(other)).max().unwrap_or(0)
}

/// For each 16-bit value, the number of [`visible`] pixels that have it in each channel.
struct Histogram(Vec<[u32; 4]>);

impl Histogram {
    fn of(mask: &ImageBuffer<Rgba<u16>, Vec<u16>>) -> Self {
        let mut counts = vec![[0; 4]; 1 << 16];
        for pixel in mask.pixels() {
            for (channel, value) in visible(pixel).into_iter().enumerate() {
                counts[usize::from(value)][channel] += 1;
            }
        }
        Self(counts)
    }

    fn count(&self, value: u16, channel: usize) -> u32 {
        self.0[usize::from(value)][channel]
    }

    /// The commonest value of each channel.
    fn commonest(&self) -> Channels {
        std::array::from_fn(|channel| {
            (0..=u16::MAX).max_by_key(|&value| self.count(value, channel)).unwrap_or(0)
        })
    }

    /// The values that occur in the red channel, rising. In a grey mask these are its greys.
    fn reds(&self) -> Vec<u16> {
        (0..=u16::MAX).filter(|&value| self.count(value, 0) > 0).collect()
    }
}

#[cfg(test)]
mod tests {
    use image::{Luma, RgbaImage};

    use super::*;

    /// Four pixels of background, and then three of a crack.
    fn in_colors(background: [u8; 4], crack: [u8; 4]) -> DynamicImage {
        RgbaImage::from_fn(7, 1, |x, _| Rgba(if x < 4 { background } else { crack })).into()
    }

    fn in_greys(values: [u8; 7]) -> DynamicImage {
        GrayImage::from_raw(7, 1, values.into()).unwrap().into()
    }

    #[test]
    fn every_way_to_mark_a_crack_gives_the_same_map() {
        let masks = [
            in_colors([0, 0, 0, 0], [0, 0, 0, 255]),
            in_colors([255, 255, 255, 0], [255; 4]),
            in_colors([255; 4], [255, 255, 0, 255]),
            in_greys([0, 0, 0, 0, 1, 2, 3]),
            in_greys([255, 255, 250, 255, 9, 0, 40]),
            ImageBuffer::from_fn(7, 1, |x, _| Luma([u16::from(x >= 4)])).into(),
        ];
        for mask in masks {
            assert_eq!(*crack_map(mask).unwrap(), [0, 0, 0, 0, 255, 255, 255]);
        }
    }

    #[test]
    fn a_mask_with_both_1_and_255_is_refused() {
        assert!(crack_map(in_greys([0, 0, 0, 0, 255, 1, 255])).is_err());
    }
}
