//! This module decodes a JPEG in a way that notices when the file is cut short.
//!
//! The `image` crate fills the missing part of such a file with grey, and has no setting against that. So its
//! decoder, `zune-jpeg`, is called directly, in the incremental mode that reports the end of the data. Its
//! strict mode would do so too, but also refuses harmless flaws such as stray bytes between the headers.

use image::metadata::Orientation;
use image::{DynamicImage, GrayImage, RgbImage};
use pozzolan_sdk::{Result, bail};
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::limit::check_pixel_count;

/// The picture, turned as its EXIF data says. A file that is cut short or too large is an error.
///
/// `None` means that the file has some other flaw. The `image` crate should then try it, since that forgives
/// a few more, such as a stray marker after the last pixel.
pub fn decode(file: &[u8]) -> Result<Option<DynamicImage>> {
    let options =
        DecoderOptions::default().set_strict_mode(false).set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(file), options);
    decoder.set_incremental_mode(true);
    if let Err(error) = decoder.decode_headers() {
        return refuse_if_cut_short(&error);
    }

    let Some(header) = decoder.info() else { return Ok(None) };
    let width = u32::from(header.width);
    let height = u32::from(header.height);
    check_pixel_count(width, height)?;
    let orientation = decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif));
    let is_grey = decoder.input_colorspace() == Some(ColorSpace::Luma);
    decoder.set_options(options.jpeg_set_out_colorspace(if is_grey {
        ColorSpace::Luma
    } else {
        ColorSpace::RGB
    }));

    let pixels = match decoder.decode() {
        Ok(pixels) => pixels,
        Err(error) => return refuse_if_cut_short(&error),
    };
    let mut picture = if is_grey {
        GrayImage::from_raw(width, height, pixels).map(DynamicImage::from)
    } else {
        RgbImage::from_raw(width, height, pixels).map(DynamicImage::from)
    };
    if let (Some(picture), Some(orientation)) = (&mut picture, orientation) {
        picture.apply_orientation(orientation);
    }
    Ok(picture)
}

fn refuse_if_cut_short(error: &DecodeErrors) -> Result<Option<DynamicImage>> {
    if error.is_recoverable_eof() {
        bail!("the image is cut short");
    }
    Ok(None)
}
