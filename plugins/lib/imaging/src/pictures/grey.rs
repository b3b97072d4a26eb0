//! A picture's brightness.

use image::DynamicImage;
use pozzolan_sdk::Result;

/// From 0 to 255 whatever the file's depth, row after row.
#[derive(Clone)]
pub struct Grey {
    pub width: usize,
    pub height: usize,
    pub values: Vec<f32>,
}

impl Grey {
    pub fn decode(file: &[u8]) -> Result<Self> {
        Ok(Self::of(crate::pictures::decode(file)?))
    }

    /// Colours are weighed as in ITU-R BT.601.
    pub fn of(picture: DynamicImage) -> Self {
        let (width, height) = (picture.width() as usize, picture.height() as usize);
        let weighed = |[red, green, blue]: [f32; 3]| 0.299 * red + 0.587 * green + 0.114 * blue;
        let values = match picture {
            DynamicImage::ImageLuma8(greys) => greys.iter().map(|&grey| f32::from(grey)).collect(),
            DynamicImage::ImageLuma16(greys) => greys.iter().map(|&grey| f32::from(grey) / 257.0).collect(),
            DynamicImage::ImageRgb8(colors) => {
                colors.pixels().map(|own| weighed(own.0.map(f32::from))).collect()
            }
            other => other.into_rgb16().pixels().map(|own| weighed(own.0.map(f32::from)) / 257.0).collect(),
        };
        Self { width, height, values }
    }

    pub fn row(&self, y: usize) -> &[f32] {
        &self.values[y * self.width..][..self.width]
    }

    pub fn is_blank(&self) -> bool {
        self.values.iter().all(|value| *value == self.values[0])
    }
}
