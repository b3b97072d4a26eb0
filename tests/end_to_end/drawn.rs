//! Simulated photos of cracked concrete, with their masks.

use std::fs;
use std::path::Path;

use image::{GrayImage, Luma, imageops};
use pozzolan_sdk::random::{self, RngExt};

use crate::lab::checkout;

/// A crack of one width, which wanders to the right from its start.
#[derive(Clone, Copy)]
pub struct Crack {
    pub start: [f64; 2],
    /// In radians, downwards from the horizontal.
    pub heading: f64,
    pub length: f64,
    pub width: f64,
}

/// The photo and its mask. One seed gives one surface, and one course for the crack.
pub fn photo(seed: u64, [width, height]: [u32; 2], crack: Option<Crack>) -> [GrayImage; 2] {
    let mut random = random::seeded(seed);
    let mut texture = |cell: u32| {
        let coarse = GrayImage::from_fn(width / cell + 2, height / cell + 2, |_, _| Luma([random.random()]));
        imageops::resize(&coarse, width, height, imageops::CatmullRom)
    };
    let layers = [(texture(70), 0.12), (texture(9), 0.05), (texture(2), 0.07)];
    let (light, depth, phase) =
        (random.random_range(140.0..200.0), random.random_range(0.5..0.75), random.random_range(0.0..6.0));
    let pores: Vec<[f64; 3]> = (0..8)
        .map(|_| [f64::from(width), f64::from(height), 3.5].map(|most| random.random_range(0.0..most)))
        .collect();
    let mut course = Vec::from_iter(crack.map(|own| own.start));
    for (own, step) in
        crack.iter().flat_map(|own| (0..2 * own.length as usize).map(move |step| (own, step as f64 / 2.0)))
    {
        let ([x, y], heading) = (
            course[course.len() - 1],
            own.heading + 0.35 * (step / 23.0 + phase).sin() + 0.2 * (step / 9.0).sin(),
        );
        course.push([x + 0.5 * heading.cos(), y + 0.5 * heading.sin()]);
    }
    let covered = |x: u32, y: u32, at: &[f64], radius: f64| {
        (radius + 0.5 - ((f64::from(x) - at[0]).powi(2) + (f64::from(y) - at[1]).powi(2)).sqrt())
            .clamp(0.0, 1.0)
    };
    let cracked = |x, y| {
        course
            .iter()
            .map(|at| covered(x, y, at, crack.map_or(0.0, |own| own.width / 2.0)))
            .fold(0.0, f64::max)
    };
    let grey = |x, y| {
        let surface = light
            + layers.iter().map(|(layer, size)| size * (f64::from(layer[(x, y)][0]) - 128.0)).sum::<f64>();
        Luma([(surface
            * (1.0
                - depth * pores.iter().map(|own| covered(x, y, own, own[2])).fold(cracked(x, y), f64::max)))
            as u8])
    };
    [
        GrayImage::from_fn(width, height, grey),
        GrayImage::from_fn(width, height, |x, y| Luma([if cracked(x, y) >= 0.5 { 255 } else { 0 }])),
    ]
}

fn save(picture: &GrayImage, path: &Path) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    picture.save(path).unwrap();
}

/// The crack in the photos of a fibre mix, or of a place.
pub fn level(length: f64, width: f64) -> Option<Crack> {
    Some(Crack { start: [20.0, 80.0], heading: 0.05, length, width })
}

#[test]
#[ignore = "writes the simulated data of the shipped studies"]
fn the_shipped_data_is_drawn_anew() {
    let mut random = random::seeded(1);
    for i in 0..24 {
        let (start, heading) = (
            [random.random_range(20.0..250.0), random.random_range(20.0..60.0)],
            random.random_range(0.3..1.3),
        );
        let crack = Crack {
            start,
            heading,
            length: random.random_range(110.0..170.0),
            width: [2.4, 6.0, 12.0][i % 3],
        };
        let [picture, mask] = photo(i as u64, [384, 192], Some(crack).filter(|_| i % 8 != 7));
        let folder = checkout("pipelines/crack-inspection/data").join(if i < 18 { "train" } else { "test" });
        save(&picture, &folder.join(format!("images/{i:02}.jpg")));
        save(&mask, &folder.join(format!("masks/{i:02}.png")));
    }
    let dated = [
        ("beam_2027-01-10", level(150.0, 3.0)),
        ("beam_2027-04-12", level(220.0, 5.0)),
        ("beam_2027-07-09", level(280.0, 8.0)),
        ("slab_2027-01-10", None),
    ];
    for (name, crack) in dated {
        save(
            &photo(name.as_bytes()[0].into(), [320, 180], crack)[0],
            &checkout(&format!("pipelines/crack-widths/data/photos/{name}.jpg")),
        );
    }
    for (mix, width) in (1..).zip([0.12, 0.09, 0.18, 0.11, 0.07]) {
        save(
            &photo(mix, [320, 180], level(270.0, width / 0.02))[0],
            &checkout(&format!("pipelines/fibre-mix/data/photos/FRC_0{mix}/1.jpg")),
        );
    }
    assert!(checkout("pipelines/fibre-mix/data/photos/FRC_05/1.jpg").exists());
}
