//! This module lets the `image` crate read a TIFF with a palette, the form in which some DIC images come.
//! It is the only place where the bytes of an image file are handled by hand.
//!
//! The `tiff` crate (0.11) reads such a file's tags, but refuses its pixels. The crates that do read them are
//! whole second TIFF decoders, which every plugin that opens images would have to carry: `tiff-reader` and
//! `oxideav-tiff` bring further codecs with them, and `gamut-tiff` lacks Deflate.
//!
//! Indices into a palette are stored exactly as greys are. So one tag is changed in a copy of the file, the
//! copy is decoded as a grey image, and each grey is looked up in the palette. This file can go once `tiff`
//! supports `PhotometricInterpretation::RGBPalette`.

use std::io::Cursor;

use image::{GrayImage, Rgb, RgbImage};
use tiff::decoder::Decoder;
use tiff::tags::{ByteOrder, PhotometricInterpretation, Tag, Type};

/// The number of colours for indices of 8 bits, which is the only depth that is read.
const COLORS: usize = 256;
/// A TIFF directory starts with the number of its entries in two bytes. Each entry then takes twelve.
const ENTRY_COUNT_BYTES: usize = 2;
const ENTRY_BYTES: usize = 12;

pub struct PaletteTiff {
    /// A copy of the file that calls its indices greys.
    pub as_greys: Vec<u8>,
    /// All the reds, then all the greens, then all the blues, in 16 bits.
    color_map: Vec<u16>,
}

impl PaletteTiff {
    /// `None` means that the file's first page has no palette of 256 colours.
    pub fn open(file: &[u8]) -> Option<Self> {
        let mut decoder = Decoder::new(Cursor::new(file)).ok()?;
        let color_map = decoder.get_tag_u16_vec(Tag::ColorMap).ok()?;
        if color_map.len() != 3 * COLORS {
            return None;
        }
        let says_palette = interpretation_entry(PhotometricInterpretation::RGBPalette, decoder.byte_order());
        let says_greys = interpretation_entry(PhotometricInterpretation::BlackIsZero, decoder.byte_order());
        let first_entry = usize::try_from(decoder.ifd_pointer()?.0).ok()? + ENTRY_COUNT_BYTES;

        let mut as_greys = file.to_vec();
        let mut entries = as_greys.get_mut(first_entry..)?.chunks_mut(ENTRY_BYTES);
        let entry = entries.find(|entry| entry.starts_with(&says_palette))?;
        entry[..says_greys.len()].copy_from_slice(&says_greys);
        Some(Self { as_greys, color_map })
    }

    /// The picture, from the decoded pixels of [`as_greys`](Self::as_greys).
    pub fn colored(&self, indices: &GrayImage) -> RgbImage {
        RgbImage::from_fn(indices.width(), indices.height(), |x, y| {
            let index = usize::from(indices[(x, y)][0]);
            Rgb([0, 1, 2].map(|channel| (self.color_map[channel * COLORS + index] >> 8) as u8))
        })
    }
}

/// The directory entry that says what the pixels mean: its tag, its type, a count of one, and its value.
fn interpretation_entry(interpretation: PhotometricInterpretation, byte_order: ByteOrder) -> Vec<u8> {
    let tag = Tag::PhotometricInterpretation.to_u16();
    let value = interpretation.to_u16();
    // The count has 32 bits, so the byte order also decides which of its halves comes first.
    match byte_order {
        ByteOrder::LittleEndian => [tag, Type::SHORT.to_u16(), 1, 0, value].map(u16::to_le_bytes).concat(),
        ByteOrder::BigEndian => [tag, Type::SHORT.to_u16(), 0, 1, value].map(u16::to_be_bytes).concat(),
    }
}
