//! Decoding and encoding image files.

use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits, Rgb, RgbImage};
use pozzolan_sdk::{Error, Result, bail};
use tiff::tags::Tag;

const MOST_PIXELS: u64 = 200_000_000;

/// The picture as a viewer shows it, turned as its EXIF data says.
pub fn decode(file: &[u8]) -> Result<DynamicImage> {
    let format = image::guess_format(file).ok().filter(|format| format.reading_enabled());
    let format = format.ok_or_else(|| Error::new("this is no PNG, JPEG, BMP or TIFF image"))?;
    if format == ImageFormat::Jpeg && !has_its_end(file) {
        bail!("the image is cut short");
    }
    match (format == ImageFormat::Tiff).then(|| as_indices(file)).flatten() {
        Some((indices, palette)) => {
            let indices = read(&indices, format)?.into_luma8();
            let color = |x, y| Rgb(palette[usize::from(indices[(x, y)][0])]);
            Ok(RgbImage::from_fn(indices.width(), indices.height(), color).into())
        }
        None => read(file, format),
    }
}

fn read(file: &[u8], format: ImageFormat) -> Result<DynamicImage> {
    let damaged = |error| Error::new(format!("the image is damaged, cut short or of a rare kind ({error})"));
    let mut reader = ImageReader::with_format(Cursor::new(file), format);
    reader.limits(Limits::no_limits());
    let mut decoder = reader.into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    if !(1..=MOST_PIXELS).contains(&(u64::from(width) * u64::from(height))) {
        bail!(
            "the image has {width} by {height} pixels, and the limit is {} megapixels",
            MOST_PIXELS / 1_000_000
        );
    }
    let orientation = decoder.orientation().map_err(damaged)?;
    let mut picture = DynamicImage::from_decoder(decoder).map_err(damaged)?;
    picture.apply_orientation(orientation);
    Ok(picture)
}

/// The decoder fills what is missing of a JPEG with grey, so the marker that ends the image is looked for. A thumbnail
/// has its own, inside a segment that is stepped over.
fn has_its_end(file: &[u8]) -> bool {
    let mut at = 2;
    while let Some(&[first, marker]) = file.get(at..at + 2) {
        at += match (first, marker) {
            (0xFF, 0xD9) => return true,
            (0xFF, 0xC0..=0xCF | 0xDA..=0xFE) => {
                2 + file
                    .get(at + 2..at + 4)
                    .map_or(0, |size| usize::from(size[0]) << 8 | usize::from(size[1]))
            }
            _ => 1,
        };
    }
    false
}

/// The `tiff` crate reads no palette. This gives a copy of such a file that calls its indices greys, and their colours.
fn as_indices(file: &[u8]) -> Option<(Vec<u8>, Vec<[u8; 3]>)> {
    let mut decoder = tiff::decoder::Decoder::new(Cursor::new(file)).ok()?;
    let map = decoder.get_tag_u16_vec(Tag::ColorMap).ok().filter(|map| map.len() == 3 * 256)?;
    // The entry for the photometric interpretation: its tag, type and count, and the value for a palette.
    let (entry, value): ([u8; 10], _) = match file[0] {
        b'I' => ([6, 1, 3, 0, 1, 0, 0, 0, 3, 0], 8),
        _ => ([1, 6, 0, 3, 0, 0, 0, 1, 0, 3], 9),
    };
    let first = usize::try_from(decoder.ifd_pointer()?.0).ok()? + 2;
    let place = first + 12 * file.get(first..)?.chunks(12).position(|own| own.starts_with(&entry))?;
    let mut copy = file.to_vec();
    copy[place + value] = 1;
    Some((copy, (0..256).map(|i| [0, 256, 512].map(|channel| (map[channel + i] >> 8) as u8)).collect()))
}

/// The width and the height of what [`decode`] gives, where possible without decoding.
pub fn size(file: &[u8]) -> Result<[u32; 2]> {
    let told = || {
        let mut decoder =
            ImageReader::new(Cursor::new(file)).with_guessed_format().ok()?.into_decoder().ok()?;
        (decoder.orientation().ok()? == image::metadata::Orientation::NoTransforms)
            .then(|| decoder.dimensions().into())
    };
    told().map_or_else(|| decode(file).map(|own| [own.width(), own.height()]), Ok)
}

pub fn jpeg(picture: &DynamicImage) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    picture.write_with_encoder(image::codecs::jpeg::JpegEncoder::new_with_quality(&mut file, 85))?;
    Ok(file)
}

pub fn png(picture: &DynamicImage) -> Result<Vec<u8>> {
    let mut file = Cursor::new(Vec::new());
    picture.write_to(&mut file, ImageFormat::Png)?;
    Ok(file.into_inner())
}

#[cfg(test)]
mod tests {
    use image::{GrayImage, ImageBuffer, ImageEncoder, Luma};
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;
    use crate::pictures::Grey;

    const FORMATS: [ImageFormat; 4] =
        [ImageFormat::Png, ImageFormat::Bmp, ImageFormat::Tiff, ImageFormat::Jpeg];

    fn saved(picture: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
        let mut file = Cursor::new(Vec::new());
        picture.into().write_to(&mut file, format).unwrap();
        file.into_inner()
    }

    fn ramp() -> GrayImage {
        GrayImage::from_fn(40, 24, |x, y| Luma([(5 * x + 2 * y) as u8]))
    }

    #[test]
    fn every_format_and_depth_gives_the_same_greys() {
        let deep = ImageBuffer::from_fn(40, 24, |x, y| Luma([257 * u16::from(ramp()[(x, y)][0])]));
        let deep = [ImageFormat::Png, ImageFormat::Tiff].map(|format| saved(deep.clone(), format));
        for file in FORMATS.map(|format| saved(ramp(), format)).iter().chain(&deep) {
            let (grey, slack) = (Grey::decode(file).unwrap(), if file[0] == 0xFF { 3.0 } else { 1e-3 });
            assert_eq!((grey.width, grey.height), (40, 24));
            assert!(grey.values.iter().zip(ramp().as_raw()).all(|(a, b)| (a - f32::from(*b)).abs() <= slack));
        }
    }

    #[test]
    fn a_tiffs_palette_is_applied() {
        let mut file = Cursor::new(Vec::new());
        let mut encoder = tiff::encoder::TiffEncoder::new(&mut file).unwrap();
        let mut page = encoder.new_image::<tiff::encoder::colortype::Gray8>(2, 1).unwrap();
        let inverted: Vec<u16> = (0..768).map(|i| 257 * (255 - i % 256)).collect();
        page.encoder().write_tag(Tag::ColorMap, &inverted[..]).unwrap();
        page.encoder().write_tag(Tag::PhotometricInterpretation, 3u16).unwrap();
        page.write_data(&[0, 200]).unwrap();
        assert_eq!(decode(file.get_ref()).unwrap().into_luma8().as_raw(), &[255, 55]);
    }

    #[test]
    fn a_photo_is_turned_as_its_camera_says() {
        let mut file = Vec::new();
        let mut encoder = image::codecs::jpeg::JpegEncoder::new(&mut file);
        encoder
            .set_exif_metadata(b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0".into())
            .unwrap();
        encoder.encode_image(&ramp()).unwrap();
        let turned = decode(&file).unwrap().into_luma8();
        assert_eq!(turned.dimensions(), (24, 40));
        assert!(turned[(23, 0)][0] < 5 && turned[(0, 39)][0] > 235);
    }

    #[test]
    fn a_file_that_is_cut_short_is_refused() {
        let mut random = random::seeded(1);
        for file in FORMATS.map(|format| saved(ramp(), format)) {
            for _ in 0..50 {
                let cut = &file[..random.random_range(0..file.len() * 9 / 10)];
                assert!(decode(cut).is_err(), "{} of {} bytes of {:?}", cut.len(), file.len(), &file[..4]);
            }
        }
    }
}
