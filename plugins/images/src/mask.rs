//! Masks as people save them: in any two colours, on a transparent layer, or with a number for each crack.

use image::{DynamicImage, GrayImage, Rgba};
use pozzolan_sdk::{Error, Result};

/// One step of an 8-bit image, in 16 bits.
const STEP: u16 = 257;
/// Values up to this number the cracks, and are no shades.
const NUMBERS: u16 = 30 * STEP;

/// The crack map of what differs from the ground.
pub fn marked(picture: DynamicImage) -> Result<GrayImage> {
    let picture = picture.into_rgba16();
    // What is transparent may have any colour.
    let seen = |&Rgba([red, green, blue, alpha]): &Rgba<u16>| {
        let [red, green, blue] =
            [red, green, blue].map(|own| (u32::from(own) * u32::from(alpha) / 0xffff) as u16);
        [red, green, blue, alpha]
    };
    let mut counts = vec![[0_u32; 4]; 1 << 16];
    picture
        .pixels()
        .for_each(|pixel| (0..4).zip(seen(pixel)).for_each(|(i, own)| counts[usize::from(own)][i] += 1));
    let ground =
        [0, 1, 2, 3].map(|i| (0..=u16::MAX).max_by_key(|own| counts[usize::from(*own)][i]).unwrap_or(0));
    let distance =
        |pixel| seen(pixel).iter().zip(ground).map(|(own, ground)| own.abs_diff(ground)).max().unwrap_or(0);
    let levels: Vec<u16> = (0..=u16::MAX).filter(|own| counts[usize::from(*own)][0] > 0).collect();
    if levels == [0, STEP, u16::MAX] {
        let error =
            Error::new("the mask has the values 0, 1 and 255, and either of the last two may mean a crack");
        return Err(error.help("save it with one value for the cracks, and 0 for the rest"));
    }
    let most = picture.pixels().map(distance).max().unwrap_or(0);
    let least = if most <= NUMBERS { 0 } else { most / 2 };
    let mut map = GrayImage::new(picture.width(), picture.height());
    map.iter_mut()
        .zip(picture.pixels())
        .for_each(|(own, pixel)| *own = 255 * u8::from(distance(pixel) > least));
    Ok(map)
}

#[cfg(test)]
mod tests {
    use image::{ImageBuffer, Luma, RgbaImage};

    use super::*;

    #[test]
    fn every_way_to_mark_a_crack_gives_the_same_map() {
        let colours =
            |ground, crack| RgbaImage::from_fn(7, 1, |x, _| Rgba(if x < 4 { ground } else { crack })).into();
        let greys = |values: [u8; 7]| GrayImage::from_raw(7, 1, values.into()).unwrap().into();
        for mask in [
            colours([0, 0, 0, 0], [0, 0, 0, 255]),
            colours([255, 255, 255, 0], [255; 4]),
            colours([255; 4], [255, 255, 0, 255]),
            greys([0, 0, 0, 0, 1, 2, 3]),
            greys([255, 255, 250, 255, 9, 0, 40]),
            ImageBuffer::from_fn(7, 1, |x, _| Luma([u16::from(x >= 4)])).into(),
        ] {
            assert_eq!(*marked(mask).unwrap(), [0, 0, 0, 0, 255, 255, 255]);
        }
        assert!(marked(greys([0, 0, 0, 0, 255, 1, 255])).is_err());
    }
}
