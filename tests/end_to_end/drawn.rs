//! Draws photos of cracked concrete, with masks that say which pixels are cracked.
//!
//! The example `simulate_data` draws the shipped photos with this module, so any change to the arithmetic or
//! to the order of the random draws changes those. The constants were chosen to look like concrete.

use image::{GrayImage, Luma, imageops};
use pozzolan_sdk::random::{self, Random, RngExt};

/// A crack of one width, which wanders to the right from its start. Its sizes are in pixels.
#[derive(Clone, Copy)]
pub struct Crack {
    pub start: [f64; 2],
    /// The direction is in radians, downwards from the horizontal.
    pub heading: f64,
    pub length: f64,
    pub width: f64,
}

impl Crack {
    /// Returns overlapping discs, half a pixel apart, that together make the crack. `phase` sets its bends.
    fn discs(self, phase: f64) -> Vec<Disc> {
        let radius = self.width / 2.0;
        let [mut x, mut y] = self.start;
        let mut discs = vec![Disc { x, y, radius }];
        for step in 0..2 * self.length as usize {
            let distance = step as f64 / 2.0;
            let heading =
                self.heading + 0.35 * (distance / 23.0 + phase).sin() + 0.2 * (distance / 9.0).sin();
            x += 0.5 * heading.cos();
            y += 0.5 * heading.sin();
            discs.push(Disc { x, y, radius });
        }
        discs
    }
}

/// A dark spot, which is either a pore or a piece of a crack.
struct Disc {
    x: f64,
    y: f64,
    radius: f64,
}

/// Returns the greatest share of a pixel that any of the discs covers.
fn coverage(discs: &[Disc], x: u32, y: u32) -> f64 {
    let share = |disc: &Disc| {
        let distance = ((f64::from(x) - disc.x).powi(2) + (f64::from(y) - disc.y).powi(2)).sqrt();
        (disc.radius + 0.5 - distance).clamp(0.0, 1.0)
    };
    discs.iter().map(share).fold(0.0, f64::max)
}

/// Returns smooth noise whose blotches are about `cell` pixels wide.
fn texture(cell: u32, [width, height]: [u32; 2], random: &mut Random) -> GrayImage {
    let coarse = GrayImage::from_fn(width / cell + 2, height / cell + 2, |_, _| Luma([random.random()]));
    imageops::resize(&coarse, width, height, imageops::CatmullRom)
}

/// Returns a photo and its mask. The same seed gives the same surface, and the same course of the crack.
pub fn photo(seed: u64, [width, height]: [u32; 2], crack: Option<Crack>) -> [GrayImage; 2] {
    let mut random = random::seeded(seed);
    let layers = [(70, 0.12), (9, 0.05), (2, 0.07)]
        .map(|(cell, contrast)| (texture(cell, [width, height], &mut random), contrast));
    let brightness = random.random_range(140.0..200.0);
    let darkening = random.random_range(0.5..0.75);
    let phase = random.random_range(0.0..6.0);
    let pores = [(); 8].map(|()| Disc {
        x: random.random_range(0.0..f64::from(width)),
        y: random.random_range(0.0..f64::from(height)),
        radius: random.random_range(0.0..3.5),
    });
    let crack = crack.map(|crack| crack.discs(phase)).unwrap_or_default();

    let picture = GrayImage::from_fn(width, height, |x, y| {
        let blotches =
            layers.iter().map(|(layer, contrast)| contrast * (f64::from(layer[(x, y)][0]) - 128.0));
        let surface = brightness + blotches.sum::<f64>();
        let covered = coverage(&crack, x, y).max(coverage(&pores, x, y));
        Luma([(surface * (1.0 - darkening * covered)) as u8])
    });
    let mask =
        GrayImage::from_fn(width, height, |x, y| Luma([if coverage(&crack, x, y) >= 0.5 { 255 } else { 0 }]));
    [picture, mask]
}

/// Returns a nearly level crack that starts near the left edge, in the form that `photo` takes.
pub fn level(length: f64, width: f64) -> Option<Crack> {
    Some(Crack { start: [20.0, 80.0], heading: 0.05, length, width })
}
