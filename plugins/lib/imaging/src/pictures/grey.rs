//! This module gives a picture's brightness on one scale, whatever its file's colours and depth. The values
//! are floating-point numbers, so that a file of 16 bits keeps its finer steps.

use image::DynamicImage;
use pozzolan_sdk::Result;

use super::file::decode;

/// The white of 16 bits over that of 8 bits, which is 65,535 over 255.
const DEEP_STEPS: f32 = 257.0;

#[derive(Clone)]
pub struct Grey {
    pub width: usize,
    pub height: usize,
    /// The brightness from 0 to 255, row after row from the top.
    pub values: Vec<f32>,
}

impl Grey {
    pub fn decode(file: &[u8]) -> Result<Self> {
        Ok(Self::of(decode(file)?))
    }

    pub fn of(picture: DynamicImage) -> Self {
        let width = picture.width() as usize;
        let height = picture.height() as usize;
        let values = match picture {
            DynamicImage::ImageLuma8(greys) => greys.iter().map(|&grey| f32::from(grey)).collect(),
            DynamicImage::ImageLuma16(greys) => {
                greys.iter().map(|&grey| f32::from(grey) / DEEP_STEPS).collect()
            }
            DynamicImage::ImageRgb8(colors) => {
                colors.pixels().map(|pixel| luma(pixel.0.map(f32::from))).collect()
            }
            other => {
                other.into_rgb16().pixels().map(|pixel| luma(pixel.0.map(f32::from)) / DEEP_STEPS).collect()
            }
        };
        Self { width, height, values }
    }

    pub fn row(&self, y: usize) -> &[f32] {
        &self.values[y * self.width..][..self.width]
    }

    /// Whether every pixel is equally bright.
    pub fn is_blank(&self) -> bool {
        self.values.iter().all(|value| *value == self.values[0])
    }
}

/// The brightness of a colour, with the weights of ITU-R BT.601.
fn luma([red, green, blue]: [f32; 3]) -> f32 {
    0.299 * red + 0.587 * green + 0.114 * blue
}
