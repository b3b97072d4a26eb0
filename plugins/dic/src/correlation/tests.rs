//! Correlation of speckles that are drawn from a formula, so that any motion of them is exact.

use pozzolan_imaging::pictures::Grey;
use pozzolan_sdk::Host;
use pozzolan_sdk::random::{self, RngExt};

use super::{Displacement, Options, Series};

const SIZE: usize = 260;
const OPTIONS: Options = Options { half: 12, step: 8, least_correlation: 0.9, search: 100 };

/// A blob in each cell of four pixels, in a place and of a strength that the seed gives.
fn speckle(seed: u64) -> impl Fn([f64; 2]) -> f64 {
    let mut random = random::seeded(seed);
    let blobs: Vec<[f64; 3]> = (0..256 * 256).map(|_| [0; 3].map(|_| random.random())).collect();
    move |[x, y]| {
        let blob = |(i, j): (i32, i32)| {
            let (i, j) = ((x / 4.0).floor() as i32 + i, (y / 4.0).floor() as i32 + j);
            let [dx, dy, strength] = blobs[((j & 255) * 256 + (i & 255)) as usize];
            let gap = (x - 4.0 * (f64::from(i) + dx)).powi(2) + (y - 4.0 * (f64::from(j) + dy)).powi(2);
            (strength - 0.5) * (-gap / 5.0).exp()
        };
        128.0 + 150.0 * (-2..=2).flat_map(|i| (-2..=2).map(move |j| (i, j))).map(blob).sum::<f64>()
    }
}

fn picture(noise: f64, grey: impl Fn([f64; 2]) -> f64) -> Grey {
    let mut random = random::seeded(grey([50.0; 2]).to_bits() ^ noise.to_bits());
    let pixel = |i: usize| {
        (grey([(i % SIZE) as f64, (i / SIZE) as f64]) + noise * random::normal(&mut random)) as f32
    };
    Grey { width: SIZE, height: SIZE, values: (0..SIZE * SIZE).map(pixel).collect() }
}

/// Each point, with its error if it was found.
fn errors(
    series: &Series,
    found: &[Option<Displacement>],
    truth: impl Fn([f64; 2]) -> [f64; 2],
) -> Vec<([f64; 2], Option<f64>)> {
    let error = |(centre, found): (&Option<[i32; 2]>, &Option<Displacement>)| {
        let at = (*centre)?.map(f64::from);
        Some((at, found.map(|own| (own.by[0] - truth(at)[0]).hypot(own.by[1] - truth(at)[1]))))
    };
    series.points.centres.iter().zip(found).filter_map(error).collect()
}

fn run(reference: &Grey, frame: Grey, truth: impl Fn([f64; 2]) -> [f64; 2]) -> Vec<([f64; 2], Option<f64>)> {
    let mut series = Series::new(reference, None, OPTIONS).unwrap();
    let found = series.follow(frame, Host::NONE).unwrap();
    errors(&series, &found, truth)
}

fn turned([x, y]: [f64; 2], degrees: f64) -> [f64; 2] {
    let ((sin, cos), x, y) = (degrees.to_radians().sin_cos(), x - 130.0, y - 130.0);
    [130.0 + cos * x - sin * y, 130.0 + sin * x + cos * y]
}

#[test]
fn a_shift_and_a_stretch_are_found_whatever_the_contrast() {
    let pattern = speckle(1);
    let frame = picture(0.0, |[x, y]| 20.0 + 0.6 * pattern([(x - 0.3) / 1.01, y + 0.25]));
    let all = run(&picture(0.0, &pattern), frame, |[x, _]| [0.3 + 0.01 * x, -0.25]);
    assert!(all.iter().all(|(at, error)| error.map_or(at[0] > 240.0, |error| error < 0.003)), "{all:?}");
}

#[test]
fn a_far_shift_with_a_rotation_is_found() {
    let pattern = speckle(2);
    for degrees in [5.0, 10.0] {
        let frame = picture(1.0, |[x, y]| pattern(turned([x - 60.0, y], -degrees)));
        let truth = |at: [f64; 2]| [turned(at, degrees)[0] + 60.0 - at[0], turned(at, degrees)[1] - at[1]];
        let is_in_view =
            |at: [f64; 2]| (0..2).all(|axis| (16.0..243.0).contains(&(at[axis] + truth(at)[axis])));
        let all = run(&picture(1.0, &pattern), frame, truth);
        assert!(
            all.iter().all(|(at, error)| error.map_or(!is_in_view(*at), |error| error < 0.05)),
            "{degrees}"
        );
    }
}

#[test]
fn both_sides_of_a_crack_are_found_and_nothing_between() {
    let pattern = speckle(3);
    let grey = |[x, y]: [f64; 2]| match x {
        ..120.0 => pattern([x, y]),
        ..140.4 => 10.0,
        _ => pattern([x - 20.4, y - 3.0]),
    };
    let all =
        run(
            &picture(1.0, &pattern),
            picture(1.1, grey),
            |[x, _]| if x < 120.0 { [0.0; 2] } else { [20.4, 3.0] },
        );
    let may_be_lost = |[x, y]: [f64; 2]| (x - 120.0).abs() < 14.0 || x > 224.0 || y > 242.0;
    assert!(all.iter().all(|(at, error)| error.map_or(may_be_lost(*at), |error| error < 0.2)), "{all:?}");
}

#[test]
fn a_plain_ground_an_edge_and_another_pattern_give_no_numbers() {
    let (first, second) = (speckle(4), speckle(5));
    let scene = |other: &dyn Fn([f64; 2]) -> f64, at @ [x, y]: [f64; 2]| match (x < 100.0, y < 130.0) {
        (true, _) => first(at),
        (_, true) => 130.0 + 100.0 * ((x - 180.0) / 2.0).tanh(),
        _ => other(at),
    };
    let frame = picture(1.1, |[x, y]| scene(&second, [x - 1.5, y - 2.5]));
    let all = run(&picture(1.0, |at| scene(&first, at)), frame, |_| [1.5, 2.5]);
    assert!(all.iter().all(|(_, error)| error.is_none_or(|error| error < 0.5)), "{all:?}");
    assert!(all.iter().all(|([x, y], error)| *x < 115.0 || (y - 130.0).abs() < 15.0 || error.is_none()));
    assert!(all.iter().all(|([x, y], error)| *x > 85.0 || *y > 240.0 || error.is_some()));
}

#[test]
fn a_new_reference_follows_a_pattern_that_changes_bit_by_bit() {
    let (first, second) = (speckle(6), speckle(7));
    let frame = |i: f64| {
        let (sin, cos) = (0.2 * i).sin_cos();
        picture(0.0, |[x, y]| [[x - 0.7 * i, y]].map(|at| cos * first(at) + sin * second(at))[0])
    };
    let mut series = Series::new(&frame(0.0), None, OPTIONS).unwrap();
    let found = (1..=8).map(|i| series.follow(frame(f64::from(i)), Host::NONE).unwrap()).last().unwrap();
    let all = errors(&series, &found, |_| [5.6, 0.0]);
    let errors: Vec<f64> = all.iter().filter_map(|own| own.1).collect();
    assert!(series.updates > 1 && errors.len() > all.len() * 8 / 10, "{} of {}", errors.len(), all.len());
    assert!(pozzolan_sdk::statistics::median(errors) < 0.8);
    assert!(Series::new(&frame(0.0), None, OPTIONS).unwrap().follow(frame(8.0), Host::NONE).is_err());
}
