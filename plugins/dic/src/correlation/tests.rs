//! These tests correlate speckles that are drawn from a formula. A moved image is then drawn exactly, with no
//! interpolation, and so every error that is found belongs to the correlation.

use pozzolan_imaging::pictures::Grey;
use pozzolan_sdk::Host;
use pozzolan_sdk::random::{self, RngExt};
use pozzolan_sdk::statistics::median;

use super::{Displacement, Options, Series};

/// The side of each image, in pixels.
const SIZE: usize = 260;
const OPTIONS: Options = Options { half: 12, step: 8, least_correlation: 0.9, search: 100 };

/// A pattern with one bright or dark blob in each square cell of four pixels. It repeats after 256 cells.
struct Speckles {
    blobs: Vec<Blob>,
}

/// Each number is from 0 to 1. The place is that within the blob's cell.
struct Blob {
    x: f64,
    y: f64,
    brightness: f64,
}

impl Speckles {
    fn new(seed: u64) -> Self {
        let mut random = random::seeded(seed);
        let blob = |_| Blob { x: random.random(), y: random.random(), brightness: random.random() };
        Self { blobs: (0..256 * 256).map(blob).collect() }
    }

    fn grey(&self, [x, y]: [f64; 2]) -> f64 {
        let cell_column = (x / 4.0).floor() as i32;
        let cell_row = (y / 4.0).floor() as i32;
        let mut sum = 0.0;
        for column in cell_column - 2..=cell_column + 2 {
            for row in cell_row - 2..=cell_row + 2 {
                let blob = &self.blobs[(row.rem_euclid(256) * 256 + column.rem_euclid(256)) as usize];
                let squared_distance = (x - 4.0 * (f64::from(column) + blob.x)).powi(2)
                    + (y - 4.0 * (f64::from(row) + blob.y)).powi(2);
                sum += (blob.brightness - 0.5) * (-squared_distance / 5.0).exp();
            }
        }
        128.0 + 150.0 * sum
    }
}

/// An image of a scene, with noise of that standard deviation. Different scenes get different noise.
fn image(noise: f64, scene: impl Fn([f64; 2]) -> f64) -> Grey {
    let mut random = random::seeded(scene([50.0; 2]).to_bits() ^ noise.to_bits());
    let pixel = |i: usize| {
        let place = [(i % SIZE) as f64, (i / SIZE) as f64];
        (scene(place) + noise * random::normal(&mut random)) as f32
    };
    Grey { width: SIZE, height: SIZE, values: (0..SIZE * SIZE).map(pixel).collect() }
}

/// What became of one point.
#[derive(Debug)]
struct Outcome {
    place: [f64; 2],
    /// The distance from the true displacement, or `None` if the point was lost.
    error: Option<f64>,
}

fn outcomes(
    series: &Series,
    found: &[Option<Displacement>],
    truth: impl Fn([f64; 2]) -> [f64; 2],
) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    for (centre, displacement) in series.centres().iter().zip(found) {
        let place = centre.unwrap().map(f64::from);
        let [true_u, true_v] = truth(place);
        let error = displacement.map(|Displacement { shift: [u, v], .. }| (u - true_u).hypot(v - true_v));
        outcomes.push(Outcome { place, error });
    }
    outcomes
}

fn correlate(reference: &Grey, frame: Grey, truth: impl Fn([f64; 2]) -> [f64; 2]) -> Vec<Outcome> {
    let mut series = Series::new(reference, None, OPTIONS).unwrap();
    let found = series.follow(frame, Host::NONE).unwrap();
    outcomes(&series, &found, truth)
}

/// Every point must be found within `tolerance` pixels, or else be lost at a place where that is allowed.
fn assert_accurate(outcomes: &[Outcome], tolerance: f64, may_be_lost: impl Fn([f64; 2]) -> bool) {
    for outcome in outcomes {
        match outcome.error {
            Some(error) => assert!(error < tolerance, "{outcome:?}"),
            None => assert!(may_be_lost(outcome.place), "{outcome:?}"),
        }
    }
}

/// A place after a rotation about the middle of the image.
fn turned([x, y]: [f64; 2], degrees: f64) -> [f64; 2] {
    let middle = SIZE as f64 / 2.0;
    let (sin, cos) = degrees.to_radians().sin_cos();
    let [x, y] = [x - middle, y - middle];
    [middle + cos * x - sin * y, middle + sin * x + cos * y]
}

#[test]
fn a_shift_and_a_stretch_are_found_whatever_the_contrast() {
    let speckles = Speckles::new(1);
    let reference = image(0.0, |place| speckles.grey(place));
    let frame = image(0.0, |[x, y]| 20.0 + 0.6 * speckles.grey([(x - 0.3) / 1.01, y + 0.25]));
    let outcomes = correlate(&reference, frame, |[x, _]| [0.3 + 0.01 * x, -0.25]);
    assert_accurate(&outcomes, 0.003, |[x, _]| x > 240.0);
}

#[test]
fn a_far_shift_with_a_rotation_is_found() {
    let speckles = Speckles::new(2);
    let reference = image(1.0, |place| speckles.grey(place));
    for degrees in [5.0, 10.0] {
        let moved = |place: [f64; 2]| {
            let [x, y] = turned(place, degrees);
            [x + 60.0, y]
        };
        let frame = image(1.0, |[x, y]| speckles.grey(turned([x - 60.0, y], -degrees)));
        let outcomes =
            correlate(&reference, frame, |place| [0, 1].map(|axis| moved(place)[axis] - place[axis]));
        let leaves_the_image =
            |place| moved(place).iter().any(|coordinate| !(16.0..243.0).contains(coordinate));
        assert_accurate(&outcomes, 0.05, leaves_the_image);
    }
}

#[test]
fn both_sides_of_a_crack_are_found_and_nothing_between() {
    let speckles = Speckles::new(3);
    let reference = image(1.0, |place| speckles.grey(place));
    let frame = image(1.1, |[x, y]| match x {
        ..120.0 => speckles.grey([x, y]),
        ..140.4 => 10.0,
        _ => speckles.grey([x - 20.4, y - 3.0]),
    });
    let outcomes = correlate(&reference, frame, |[x, _]| if x < 120.0 { [0.0; 2] } else { [20.4, 3.0] });
    assert_accurate(&outcomes, 0.2, |[x, y]| (x - 120.0).abs() < 14.0 || x > 224.0 || y > 242.0);
}

#[test]
fn a_plain_ground_an_edge_and_another_pattern_give_no_numbers() {
    let speckles = Speckles::new(4);
    let other_speckles = Speckles::new(5);
    // The left has speckles, and the top right is plain but for one upright edge.
    let scene = |bottom_right: &Speckles, [x, y]: [f64; 2]| {
        if x < 100.0 {
            speckles.grey([x, y])
        } else if y < 130.0 {
            130.0 + 100.0 * ((x - 180.0) / 2.0).tanh()
        } else {
            bottom_right.grey([x, y])
        }
    };
    let reference = image(1.0, |place| scene(&speckles, place));
    let frame = image(1.1, |[x, y]| scene(&other_speckles, [x - 1.5, y - 2.5]));
    let outcomes = correlate(&reference, frame, |_| [1.5, 2.5]);

    assert_accurate(&outcomes, 0.5, |[x, y]| x > 85.0 || y > 240.0);
    for outcome in outcomes.iter().filter(|outcome| outcome.error.is_some()) {
        let [x, y] = outcome.place;
        assert!(x < 115.0 || (y - 130.0).abs() < 15.0, "{outcome:?}");
    }
}

#[test]
fn a_new_reference_follows_a_pattern_that_changes_bit_by_bit() {
    let first_speckles = Speckles::new(6);
    let last_speckles = Speckles::new(7);
    // Each frame moves on by 0.7 pixels, and fades further from the first pattern to the last.
    let frame = |number: u32| {
        let (sin, cos) = (0.2 * f64::from(number)).sin_cos();
        image(0.0, |[x, y]| {
            let place = [x - 0.7 * f64::from(number), y];
            cos * first_speckles.grey(place) + sin * last_speckles.grey(place)
        })
    };
    let mut series = Series::new(&frame(0), None, OPTIONS).unwrap();
    let mut found = Vec::new();
    for number in 1..=8 {
        found = series.follow(frame(number), Host::NONE).unwrap();
    }
    let outcomes = outcomes(&series, &found, |_| [5.6, 0.0]);
    let errors: Vec<f64> = outcomes.iter().filter_map(|outcome| outcome.error).collect();
    assert!(series.reference_updates() > 1);
    assert!(errors.len() > outcomes.len() * 8 / 10, "{} of {}", errors.len(), outcomes.len());
    assert!(median(errors) < 0.8);

    let mut in_one_step = Series::new(&frame(0), None, OPTIONS).unwrap();
    assert!(in_one_step.follow(frame(8), Host::NONE).is_err());
}
